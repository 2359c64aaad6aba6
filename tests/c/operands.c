/* Calls for bindings, and the memory that is lent to them. */
#include "binding/operands.h"
#include "binding/map_algebra.h"
#include "binding/sync.h"
#include <ark/continuation.h>
#include <ark/gc.h>

#include "check.h"

static uint8_t bytes[8];
static int ended;
static napi_ref kept;
static napi_env outer; /* if any, it is given a handle of the view */

static void end(napi_env env, void *data, void *hint) {
    (void)env, (void)data;
    ++*(int *)hint;
}

/* Takes a view, and whether to keep it. */
static napi_value visit(napi_env env, napi_callback_info info) {
    napi_value arg[2];
    bool keeps;
    OK(napi_get_cb_info(env, info, &(size_t){2}, arg, NULL, NULL));
    OK(napi_get_value_bool(env, arg[1], &keeps));
    if (outer != NULL) OK(ark_copy_handle(outer, env, arg[0], &(napi_value){0}));
    OK(napi_create_reference(env, arg[0], 1, &kept));
    if (!keeps) OK(napi_delete_reference(env, kept));
    return NULL;
}

static napi_ref visitor(napi_env env) {
    napi_value function;
    napi_ref result;
    OK(napi_create_function(env, NULL, 0, visit, NULL, &function));
    OK(napi_create_reference(env, function, 1, &result));
    return result;
}

static void *lend(napi_env env, bool keeps) {
    ark_operand operands[] = {{.reference = visitor(env)},
                              {.datum.type = ark_datum_undefined},
                              {.datum.type = ark_datum_handle, .is_lent = true},
                              {.datum = {.type = ark_datum_boolean, .as.boolean = keeps}}};
    napi_handle_scope scope;
    ark_datum result;
    OK(napi_open_handle_scope(env, &scope));
    OK(ark_create_loan(env, napi_uint8_array, bytes, sizeof bytes, end, &ended,
                       &operands[2].datum.as.handle));
    OK(ark_invoke(env, ark_invoke_function, 4, operands, &result));
    OK(napi_close_handle_scope(env, scope));
    OK(napi_delete_reference(env, operands[0].reference));
    OK(ark_gc_collect(env));
    return operands[2].taken_back;
}

TEST(a_loan_ends_once_by_its_call_or_by_a_collection) {
    CHECK(lend(env, false) == &ended && ended == 0);
    CHECK(lend(env, true) == NULL && ended == 0);
    OK(napi_delete_reference(env, kept));
    OK(ark_gc_collect(env));
    CHECK(ended == 1);
}

static napi_value lend_in_body(napi_env env, napi_callback_info info) {
    (void)info;
    CHECK(lend(env, false) == NULL);
    outer = NULL;
    return NULL;
}

TEST(a_handle_in_another_env_keeps_a_loan) {
    napi_value function;
    outer = env;
    OK(ark_create_async_function(env, NULL, 0, lend_in_body, NULL, &function));
    OK(napi_call_function(env, function, function, 0, NULL, NULL));
    CHECK(outer == NULL);
}

TEST(a_deleted_reference_is_refused_in_any_place) {
    napi_ref function = visitor(env), deleted = visitor(env);
    OK(napi_delete_reference(env, deleted));
    for (size_t place = 0; place < 3; place++) {
        ark_operand operands[3] = {{.reference = function}};
        operands[place].reference = deleted;
        CHECK(ark_invoke(env, ark_invoke_function, 3, operands, &(ark_datum){0}) ==
              napi_invalid_arg);
    }
    OK(napi_delete_reference(env, function));
}

TEST(a_missing_place_for_a_result_is_refused) {
    napi_value set, found;
    OK(ark_create_set(env, true, &set));
    STATUS(ark_python_combine(env, set, set, 1, NULL), napi_invalid_arg);
    STATUS(ark_python_next_difference(env, set, set, &(ark_map_cursor){0}, NULL, &found),
           napi_invalid_arg);
}
