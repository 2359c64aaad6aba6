/**
 * Native code may keep a Python callable, buffer or exception, and later call or finalize it on a
 * thread that holds no GIL. Each of them records its origin: the interpreter to enter for that.
 */
#include "python/addon/pass.h"

int np_origin_hold(np_context *cx, napi_env env, np_origin *result) {
    *result = (np_origin){np_this_interpreter(), ark_envs_share_locals(env, cx->env) ? cx : NULL};
    return result->interpreter == NULL ? -1 : 0;
}

static void release_quietly(void (*release)(void *data), void *data) {
    PyObject *error = np_take_exception();
    release(data);
    np_restore_exception(error);
}

void np_origin_release(const np_origin *origin, void (*release)(void *data), void *data) {
    napi_py_attachment attachment;
    if (origin->owner != NULL) np_note_callback(origin->owner->env);
    if (origin->owner != NULL && origin->owner->closer != NULL) {
        // Attaching would give the thread a new env in place of the one that is ending.
        PyEval_RestoreThread(origin->owner->closer);
        release_quietly(release, data);
        PyEval_SaveThread();
    } else if (np_attach(origin->interpreter, &attachment) != NULL) {
        release_quietly(release, data);
        napi_py_detach(&attachment);
    }
    napi_py_release_interpreter(origin->interpreter);
}
