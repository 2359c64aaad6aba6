/*
 * A host whose native threads move Sendable bodies without the GIL, while an embedded Python script
 * reads and steers the same objects.
 *
 *     cc host.c -o host -pthread $(napi-py config --cflags --libs --embed)
 *     ./host steer.py
 *
 * A field is one atomic word, and here each field has one writer. So nothing needs a lock.
 */
#include <napi_py.h>

#include <ark/field.h>
#include <napi/native_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, #call)

enum { THREADS = 2, BODIES_PER_THREAD = 24 };

/* The threads write the fields before GOAL_X, and Python writes the goal. */
enum { X, Y, SPEED_X, SPEED_Y, STEPS, GOAL_X, GOAL_Y, FIELD_COUNT };
static const char *const field_names[FIELD_COUNT] = {"x",     "y",      "speed_x", "speed_y",
                                                     "steps", "goal_x", "goal_y"};
static ark_field fields[FIELD_COUNT];

static atomic_bool running = true;

typedef struct {
    pthread_t thread;
    napi_sendable_ref bodies;
    uint32_t first;
} worker;

static void check(napi_status status, const char *call) {
    if (status == napi_ok) return;
    fprintf(stderr, "%s failed with status %d\n", call, status);
    exit(EXIT_FAILURE);
}

static double get(napi_env env, napi_value body, int field) {
    double value;
    CHECK(ark_field_get_double(env, body, fields[field], &value));
    return value;
}

static void set(napi_env env, napi_value body, int field, double value) {
    CHECK(ark_field_set_double(env, body, fields[field], value));
}

static napi_value construct_body(napi_env env, napi_callback_info info) {
    napi_value body;
    CHECK(napi_get_cb_info(env, info, NULL, NULL, &body, NULL));
    for (int field = 0; field < FIELD_COUNT; field++) set(env, body, field, 0);
    return body;
}

/* Defines the class Body, and gives a SendableArray of its instances. */
static napi_value create_bodies(napi_env env) {
    napi_value number, body_class, bodies;
    napi_property_descriptor members[FIELD_COUNT];
    CHECK(napi_create_double(env, 0, &number));
    for (int field = 0; field < FIELD_COUNT; field++) {
        /* The value gives the field its type: it will refuse anything but a number. */
        members[field] = (napi_property_descriptor){
            .utf8name = field_names[field],
            .value = number,
            .attributes = NATIVE_INSTANCE | NATIVE_DEFAULT_PROPERTY,
        };
        CHECK(ark_field_create(env, field_names[field], NAPI_AUTO_LENGTH, &fields[field]));
    }
    CHECK(napi_define_sendable_class(env, "Body", NAPI_AUTO_LENGTH, construct_body, NULL,
                                     FIELD_COUNT, members, NULL, &body_class));
    CHECK(napi_create_sendable_array(env, &bodies));
    for (uint32_t i = 0; i < THREADS * BODIES_PER_THREAD; i++) {
        napi_value body;
        CHECK(napi_new_instance(env, body_class, 0, NULL, &body));
        CHECK(napi_set_element(env, bodies, i, body));
    }
    return bodies;
}

/* A damped spring pulls the body toward its goal. */
static void step(napi_env env, napi_value body) {
    const double seconds = 1e-4, damping = 2;
    for (int axis = 0; axis < 2; axis++) {
        double position = get(env, body, X + axis), speed = get(env, body, SPEED_X + axis);
        speed += (get(env, body, GOAL_X + axis) - position - damping * speed) * seconds;
        set(env, body, SPEED_X + axis, speed);
        set(env, body, X + axis, position + speed * seconds);
    }
    set(env, body, STEPS, get(env, body, STEPS) + 1);
}

/* Handles belong to one env, so each thread makes an env and takes its own from the reference. */
static void *run_worker(void *data) {
    const worker *self = data;
    napi_env env;
    napi_handle_scope scope;
    napi_value bodies, mine[BODIES_PER_THREAD];
    CHECK(napi_create_ark_runtime(&env));
    CHECK(napi_open_handle_scope(env, &scope));
    CHECK(napi_get_strong_sendable_reference_value(env, self->bodies, &bodies));
    for (uint32_t i = 0; i < BODIES_PER_THREAD; i++) {
        CHECK(napi_get_element(env, bodies, self->first + i, &mine[i]));
    }
    while (running) {
        for (int i = 0; i < BODIES_PER_THREAD; i++) step(env, mine[i]);
    }
    CHECK(napi_close_handle_scope(env, scope));
    CHECK(napi_destroy_ark_runtime(&env));
    return NULL;
}

/* Runs the script, then calls its `steer(bodies)`. False means that Python has raised. */
static bool call_script(const char *path, napi_env env, napi_value bodies) {
    PyObject *runpy = NULL, *names = NULL, *steer = NULL, *proxy = NULL, *result = NULL;
    bool ok =
        (runpy = PyImport_ImportModule("runpy")) &&
        (names = PyObject_CallMethod(runpy, "run_path", "N", PyUnicode_DecodeFSDefault(path))) &&
        (steer = PyMapping_GetItemString(names, "steer")) &&
        (proxy = napi_py_from_value(env, bodies)) && (result = PyObject_CallOneArg(steer, proxy));
    Py_XDECREF(result);
    Py_XDECREF(proxy);
    Py_XDECREF(steer);
    Py_XDECREF(names);
    Py_XDECREF(runpy);
    return ok;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s SCRIPT.py\n", argv[0]);
        return EXIT_FAILURE;
    }
    napi_env env;
    napi_handle_scope scope;
    napi_sendable_ref shared;
    CHECK(napi_create_ark_runtime(&env));
    CHECK(napi_open_handle_scope(env, &scope));
    napi_value bodies = create_bodies(env);
    CHECK(napi_create_strong_sendable_reference(env, bodies, &shared));

    worker workers[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        workers[i] = (worker){.bodies = shared, .first = i * BODIES_PER_THREAD};
        if (pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]) != 0) abort();
    }

    /* Python takes its packages from the environment of the first `python3` on the PATH. */
    Py_Initialize();
    bool ok = call_script(argv[1], env, bodies);
    if (!ok) PyErr_Print();
    if (Py_FinalizeEx() < 0) ok = false;

    running = false;
    for (int i = 0; i < THREADS; i++) pthread_join(workers[i].thread, NULL);
    napi_value first;
    CHECK(napi_get_element(env, bodies, 0, &first));
    printf("The host finds the first body at (%.1f, %.1f).\n", get(env, first, X),
           get(env, first, Y));

    for (int field = 0; field < FIELD_COUNT; field++) ark_field_delete(fields[field]);
    CHECK(napi_delete_strong_sendable_reference(env, shared));
    CHECK(napi_close_handle_scope(env, scope));
    CHECK(napi_destroy_ark_runtime(&env));
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
