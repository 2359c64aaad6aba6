/* A host that does what its arguments say, in their order, and prints what each call gives. */
#include <napi_py.h>

#include <ark/shared_module.h>
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#define main run_the_harness_tests
#include "check.h"
#undef main

enum { RACERS = 3, WARM_UP_CALLS = 50 };

static napi_py_interpreter *python;
static atomic_int calls_of_racers;

static napi_value construct(napi_env env, napi_callback_info info) {
    napi_value self;
    OK(napi_get_cb_info(env, info, NULL, NULL, &self, NULL));
    OK(napi_set_named_property(env, self, "x", new_double(env, 3)));
    OK(napi_set_named_property(env, self, "y", new_double(env, 4)));
    return self;
}

static napi_value origin(napi_env env, napi_callback_info info) {
    (void)info;
    return new_string(env, "C");
}

static napi_value define_point(napi_env env, void *unused) {
    (void)unused;
    napi_property_attributes field = NATIVE_INSTANCE | NATIVE_DEFAULT_PROPERTY;
    napi_property_descriptor members[] = {
        {.utf8name = "x", .value = new_double(env, 0), .attributes = field},
        {.utf8name = "y", .value = new_double(env, 0), .attributes = field},
        {.utf8name = "origin", .method = origin},
    };
    napi_value result;
    OK(napi_define_sendable_class(env, "Point", NAPI_AUTO_LENGTH, construct, NULL, 3, members, NULL,
                                  &result));
    return result;
}

static napi_value create_point(napi_env env, void *unused) {
    napi_value point_class, result;
    OK(ark_shared_module(env, "host.Point", NAPI_AUTO_LENGTH, define_point, unused, &point_class));
    OK(napi_new_instance(env, point_class, 0, NULL, &result));
    return result;
}

/* "module:name" gets the process's one point as its argument, and ".name" is a method of that. */
static napi_status call(napi_env env, const char *target, napi_value *result) {
    napi_value point;
    OK(ark_shared_module(env, "host.point", NAPI_AUTO_LENGTH, create_point, NULL, &point));
    return target[0] == '.' ? napi_py_call_method(python, env, point, target + 1, 0, NULL, result)
                            : napi_py_call(python, env, target, 1, &point, result);
}

static void print_outcome(napi_env env, napi_status status, napi_value value) {
    char stack[4096] = "";
    if (status != napi_ok) {
        CHECK(status == napi_pending_exception);
        OK(napi_get_and_clear_last_exception(env, &value));
        napi_get_value_string_utf8(env, get_named(env, value, "stack"), stack, sizeof stack, NULL);
    }
    printf("%s%s\n", status == napi_ok ? "" : "error ", text_of(env, value));
    if (getenv("SHOW_STACKS") != NULL) printf("%s", stack);
    fflush(stdout);
}

static void call_and_print(napi_env env, const char *target) {
    napi_value result = NULL;
    napi_status status = call(env, target, &result);
    print_outcome(env, status, result);
}

static void *call_on_thread(void *target) {
    napi_env env;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    call_and_print(env, target);
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return NULL;
}

static void *call_until_refused(void *target) {
    napi_env env;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    napi_status status;
    while ((status = call(env, target, NULL)) == napi_ok) calls_of_racers++;
    print_outcome(env, status, NULL);
    calls_of_racers += WARM_UP_CALLS; /* so that an early failure leaves nobody waiting */
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return NULL;
}

/* A thread that lasts from the first order to one that is NULL. */
static struct {
    pthread_t thread;
    bool is_hired;
    sem_t ordered, done;
    const char *manner, *target;
} worker;

/* Forks while attached. The child detaches, calls again, here and on a new thread, and ends Python.
 */
static void call_in_child(napi_env env, const char *target) {
    napi_py_attachment attachment;
    CHECK(napi_py_attach(python, &attachment) != NULL);
    PyOS_BeforeFork();
    pid_t child = fork();
    child == 0 ? PyOS_AfterFork_Child() : PyOS_AfterFork_Parent();
    napi_py_detach(&attachment);
    int status;
    if (child != 0) {
        CHECK(waitpid(child, &status, 0) == child && status == 0);
        return;
    }
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, call_on_thread, (void *)target) == 0);
    pthread_join(thread, NULL);
    call_and_print(env, target);
    PyGILState_Ensure();
    PyRun_SimpleString("import atexit; atexit._run_exitfuncs()");
    _exit(0);
}

static void *work(void *unused) {
    napi_env env;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    while (sem_wait(&worker.ordered), worker.target != NULL) {
        if (strcmp(worker.manner, "fork") == 0) {
            call_in_child(env, worker.target);
        } else if (strcmp(worker.manner, "ensure") == 0) {
            PyGILState_STATE state = PyGILState_Ensure();
            call_and_print(env, worker.target);
            PyGILState_Release(state);
        } else if (strcmp(worker.manner, "script") == 0) {
            napi_py_attachment attachment;
            CHECK(napi_py_attach(python, &attachment) != NULL);
            CHECK(PyErr_Occurred() == NULL && PyRun_SimpleString(worker.target) == 0);
            PyErr_SetString(PyExc_KeyError, "left behind");
            napi_py_detach(&attachment);
        } else {
            call_and_print(env, worker.target);
        }
        sem_post(&worker.done);
    }
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return unused;
}

static void order(const char *manner, const char *target) {
    if (!worker.is_hired) {
        sem_init(&worker.ordered, 0, 0);
        sem_init(&worker.done, 0, 0);
        CHECK(pthread_create(&worker.thread, NULL, work, NULL) == 0);
    }
    worker.manner = manner;
    worker.target = target;
    worker.is_hired = target != NULL;
    sem_post(&worker.ordered);
    if (target == NULL) {
        pthread_join(worker.thread, NULL);
    } else if (strcmp(manner, "later") != 0) {
        sem_wait(&worker.done);
    }
}

static napi_value print_settled(napi_env env, napi_callback_info info) {
    size_t count = 1;
    napi_value value;
    OK(napi_get_cb_info(env, info, &count, &value, NULL, NULL));
    print_outcome(env, napi_ok, value);
    return NULL;
}

static void await_and_print(napi_env env, const char *target) {
    napi_value promise, reaction;
    OK(call(env, target, &promise));
    OK(napi_create_function(env, NULL, 0, print_settled, NULL, &reaction));
    OK(napi_call_function(env, promise, get_named(env, promise, "then"), 1, &reaction, NULL));
    OK(napi_run_event_loop(env, napi_event_mode_default));
}

TEST(misuse) {
    napi_value local = made_by(env, napi_create_object), stale, result = NULL;
    napi_handle_scope scope;
    OK(napi_open_handle_scope(env, &scope));
    stale = new_string(env, "gone");
    OK(napi_close_handle_scope(env, scope));
    print_outcome(env, napi_py_call(python, env, "builtins:repr", 1, &local, &result), NULL);
    print_outcome(env, napi_py_call(python, env, "builtins:repr", 1, &stale, &result), NULL);
    CHECK(napi_py_call(NULL, env, "builtins:int", 0, NULL, &result) == napi_invalid_arg);
    CHECK(napi_py_call(python, NULL, "builtins:int", 0, NULL, &result) == napi_invalid_arg);
    CHECK(napi_py_call(python, env, NULL, 0, NULL, &result) == napi_invalid_arg);
    CHECK(napi_py_call(python, env, "builtins:int", 1, NULL, &result) == napi_invalid_arg);
    OK(napi_throw_error(env, NULL, "earlier"));
    THROWS(napi_py_call(python, env, "os:abort", 0, NULL, &result), "Error: earlier");
    CHECK(result == NULL);
}

static PyThreadState *start_python(void) {
    Py_Initialize();
    if (python != NULL) napi_py_release_interpreter(python);
    if ((python = napi_py_this_interpreter()) == NULL) PyErr_Print();
    return PyEval_SaveThread();
}

static void try_other_copy(const char *file) {
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    CHECK(library != NULL);
    napi_status (*create)(napi_env *);
    *(void **)&create = dlsym(library, "napi_create_ark_runtime");
    napi_env env;
    printf("the copy %s\n", create(&env) == napi_ok ? "works" : "refuses");
    napi_status (*make)(napi_env, napi_value *);
    *(void **)&make = dlsym(library, "napi_create_sendable_array");
    napi_value array;
    if (napi_create_ark_runtime(&env) != napi_ok) return;
    CHECK(make(env, &array) == napi_invalid_arg);
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
}

int main(int argc, char **argv) {
    napi_env env = NULL;
    PyThreadState *main_thread = NULL;
    pthread_t threads[RACERS];
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        if (strcmp(word, "start") == 0) {
            main_thread = start_python();
        } else if (strcmp(word, "end") == 0) {
            PyEval_RestoreThread(main_thread);
            CHECK(Py_FinalizeEx() == 0);
        } else if (strcmp(word, "create") == 0) {
            CHECK(napi_create_ark_runtime(&env) == napi_ok);
        } else if (strcmp(word, "destroy") == 0) {
            OK(ark_gc_verify(env));
            CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
        } else if (strcmp(word, "call") == 0) {
            call_and_print(env, argv[++i]);
        } else if (strcmp(word, "await") == 0) {
            await_and_print(env, argv[++i]);
        } else if (strcmp(word, "thread") == 0) {
            CHECK(pthread_create(&threads[0], NULL, call_on_thread, argv[++i]) == 0);
            pthread_join(threads[0], NULL);
        } else if (strcmp(word, "worker") == 0) {
            order(argv[i + 1], argv[i + 2]);
            i += 2;
        } else if (strcmp(word, "finished") == 0) {
            sem_wait(&worker.done);
        } else if (strcmp(word, "dismiss") == 0) {
            order("", NULL);
        } else if (strcmp(word, "hold") == 0) {
            PyEval_RestoreThread(main_thread);
        } else if (strcmp(word, "release") == 0) {
            PyEval_SaveThread();
        } else if (strcmp(word, "read") == 0) {
            CHECK(getchar() == EOF);
        } else if (strcmp(word, "race") == 0) {
            calls_of_racers = 0;
            i++;
            for (int t = 0; t < RACERS; t++)
                CHECK(pthread_create(&threads[t], NULL, call_until_refused, argv[i]) == 0);
            while (calls_of_racers < WARM_UP_CALLS) usleep(1000);
        } else if (strcmp(word, "join") == 0) {
            for (int t = 0; t < RACERS; t++) pthread_join(threads[t], NULL);
        } else if (strcmp(word, "misuse") == 0) {
            misuse(env);
        } else {
            CHECK(strcmp(word, "load") == 0);
            try_other_copy(argv[++i]);
        }
    }
    return 0;
}
