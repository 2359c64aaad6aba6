/** From the callbacks and finalizers of what Python has passed, back into its interpreter. */
#include "python/addon/pass.h"

int np_way_back_open(np_context *cx, napi_env env, np_way_back *result) {
    *result = (np_way_back){np_this_interpreter(), ark_envs_share_locals(env, cx->env) ? cx : NULL};
    return result->interpreter == NULL ? -1 : 0;
}

static void release_quietly(void (*release)(void *data), void *data) {
    PyObject *error = np_take_exception();
    release(data);
    np_restore_exception(error);
}

void np_way_back_close(const np_way_back *way, void (*release)(void *data), void *data) {
    napi_py_attachment attachment;
    if (way->owner != NULL && way->owner->closer != NULL) {
        // Attaching would give the thread a new env in place of the one that is ending.
        PyEval_RestoreThread(way->owner->closer);
        release_quietly(release, data);
        PyEval_SaveThread();
    } else if (napi_py_attach(way->interpreter, &attachment) != NULL) {
        release_quietly(release, data);
        napi_py_detach(&attachment);
    }
    napi_py_release_interpreter(way->interpreter);
}
