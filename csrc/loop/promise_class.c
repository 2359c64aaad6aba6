/* The class Promise. */
#include "containers/array/array.h"
#include "loop/promise.h"
#include "object/property.h"
#include "object/unicode.h"

static value construct_promise(napi_env env, const call *c) {
    if (c->new_target == VALUE_EMPTY)
        return throw_type_error(env, ark_cause_bad_argument,
                                "Promise constructor cannot be invoked without 'new'");
    if (!value_is_function(call_arg(c, 0)))
        return throw_type_error(env, ark_cause_bad_argument, "Promise resolver is not a function");
    promise *p = value_cell(c->receiver);
    value resolvers[2];
    if (!promise_make_resolvers(env, p, resolvers)) return VALUE_EMPTY;
    bool fine = function_call(env, value_cell(call_arg(c, 0)), VALUE_UNDEFINED, 2, resolvers) ||
                promise_conclude(env, p, VALUE_EMPTY);
    return fine ? c->receiver : VALUE_EMPTY;
}

/* An empty handler is a failure passing through. */
static value chain(napi_env env, const call *c, value on_fulfilled, value on_rejected) {
    if (on_fulfilled == VALUE_EMPTY || on_rejected == VALUE_EMPTY) return VALUE_EMPTY;
    if (!value_is_promise(c->receiver))
        return throw_type_error(env, ark_cause_bad_argument, "The receiver is not a promise");
    return cell_value(promise_then(env, value_cell(c->receiver), on_fulfilled, on_rejected));
}

static value then(napi_env env, const call *c) {
    return chain(env, c, call_arg(c, 0), call_arg(c, 1));
}

static value catch_rejection(napi_env env, const call *c) {
    return chain(env, c, VALUE_UNDEFINED, call_arg(c, 0));
}

static value give_captured(napi_env env, const call *c) {
    (void)env;
    return closure_value(c);
}

/* Calls the captured function, waits for its result, and then gives the captured promise. */
static value clean_up(napi_env env, const call *c) {
    const vector *captured = value_cell(closure_value(c));
    value result =
        function_call(env, value_cell(slot_load(&captured->items[0])), VALUE_UNDEFINED, 0, NULL);
    promise *cleaned = result != VALUE_EMPTY ? promise_from(env, result) : NULL;
    value resume = cleaned != NULL ? closure_new(env, give_captured, slot_load(&captured->items[1]))
                                   : VALUE_EMPTY;
    return resume != VALUE_EMPTY ? cell_value(promise_then(env, cleaned, resume, VALUE_UNDEFINED))
                                 : VALUE_EMPTY;
}

static value finally(napi_env env, const call *c) {
    if (!value_is_function(call_arg(c, 0))) return chain(env, c, VALUE_UNDEFINED, VALUE_UNDEFINED);
    vector *captured = vector_new(env, 2, true);
    if (captured == NULL) return VALUE_EMPTY;
    slot_init(&captured->items[0], call_arg(c, 0));
    slot_init(&captured->items[1], c->receiver);
    value handler = closure_new(env, clean_up, cell_value(captured));
    return chain(env, c, handler, handler);
}

static value resolved_with(napi_env env, const call *c) {
    return cell_value(promise_from(env, call_arg(c, 0)));
}

static value rejected_with(napi_env env, const call *c) {
    promise *p = promise_new(env);
    if (p != NULL) promise_settle(env, p, ark_promise_rejected, call_arg(c, 0));
    return cell_value(p);
}

static value with_resolvers(napi_env env, const call *c) {
    (void)c;
    promise *p = promise_new(env);
    object *result = p != NULL ? plain_object_new(env, true) : NULL;
    value parts[3] = {cell_value(p)};
    if (result == NULL || !promise_make_resolvers(env, p, &parts[1])) return VALUE_EMPTY;
    static const char *const names[] = {"promise", "resolve", "reject"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!object_define_named(env, result, names[i], parts[i], napi_default_jsproperty))
            return VALUE_EMPTY;
    return cell_value(result);
}

/* The values of a reaction to one of several promises. A tally is a count, then the results. */
enum { COMBINED, TALLY, POSITION };
enum { OUTSTANDING, RESULTS };

static void take_first(napi_env env, job *reaction) {
    const promise *source = value_cell(reaction->values[REACTION_SOURCE]);
    promise_settle(env, value_cell(reaction->values[COMBINED]), source->state,
                   promise_result(source));
}

static void record(napi_env env, job *reaction, value result) {
    vector *tally = value_cell(reaction->values[TALLY]);
    value results = slot_load(&tally->items[RESULTS]);
    int64_t outstanding = value_integer(slot_load(&tally->items[OUTSTANDING])) - 1;
    vector_store(env, tally, OUTSTANDING, small_integer_value(outstanding));
    if (array_set(env, value_cell(results), value_integer(reaction->values[POSITION]), result,
                  ELEMENT_MUST_EXIST) &&
        outstanding == 0)
        promise_settle(env, value_cell(reaction->values[COMBINED]), ark_promise_fulfilled, results);
}

static void record_value(napi_env env, job *reaction) {
    const promise *source = value_cell(reaction->values[REACTION_SOURCE]);
    if (source->state == ark_promise_fulfilled) {
        record(env, reaction, promise_result(source));
    } else {
        take_first(env, reaction);
    }
}

static void record_outcome(napi_env env, job *reaction) {
    const promise *source = value_cell(reaction->values[REACTION_SOURCE]);
    bool fulfilled = source->state == ark_promise_fulfilled;
    object *outcome = plain_object_new(env, true);
    if (outcome != NULL &&
        object_define_named(env, outcome, "status",
                            cell_value(string_from_c(env, fulfilled ? "fulfilled" : "rejected")),
                            napi_default_jsproperty) &&
        object_define_named(env, outcome, fulfilled ? "value" : "reason", promise_result(source),
                            napi_default_jsproperty))
        record(env, reaction, cell_value(outcome));
}

static value combine(napi_env env, const call *c, void (*react)(napi_env env, job *reaction)) {
    if (!value_is(call_arg(c, 0), ark_kind_array))
        return throw_type_error(env, ark_cause_bad_argument, "The promises must be in an array");
    const array *inputs = value_cell(call_arg(c, 0));
    size_t count = array_length(inputs);
    promise *combined = promise_new(env);
    vector *tally = vector_new(env, 2, true);
    value results = cell_value(array_new(env, count, true));
    if (combined == NULL || tally == NULL || results == VALUE_EMPTY ||
        !env_keep(env, cell_value(combined)) || !env_keep(env, cell_value(tally)))
        return VALUE_EMPTY;
    slot_init(&tally->items[OUTSTANDING], small_integer_value((int64_t)count));
    slot_init(&tally->items[RESULTS], results);
    if (count == 0 && react != take_first)
        promise_settle(env, combined, ark_promise_fulfilled, results);
    mutator_commit(env_mutator(env));
    for (uint32_t i = 0, mark = env->top; i < count; i++, env->top = mark) {
        promise *input = promise_from(env, array_at(inputs, i));
        job *reaction = input != NULL ? job_new(env, react) : NULL;
        if (reaction == NULL) return VALUE_EMPTY;
        reaction->values[COMBINED] = cell_value(combined);
        reaction->values[TALLY] = cell_value(tally);
        reaction->values[POSITION] = small_integer_value(i);
        promise_add_reaction(env, input, reaction);
    }
    return cell_value(combined);
}

static value all(napi_env env, const call *c) { return combine(env, c, record_value); }
static value all_settled(napi_env env, const call *c) { return combine(env, c, record_outcome); }
static value race(napi_env env, const call *c) { return combine(env, c, take_first); }

static const builtin_member members[] = {
    {.name = "then", .method = then},
    {.name = "catch", .method = catch_rejection},
    {.name = "finally", .method = finally},
    {.name = "resolve", .method = resolved_with, .is_static = true},
    {.name = "reject", .method = rejected_with, .is_static = true},
    {.name = "withResolvers", .method = with_resolvers, .is_static = true},
    {.name = "all", .method = all, .is_static = true},
    {.name = "allSettled", .method = all_settled, .is_static = true},
    {.name = "race", .method = race, .is_static = true},
    {0},
};

builtin_class promise_class = {
    .intrinsic = BUILTIN_LOCAL,
    .name = "Promise",
    .layout = {ark_kind_promise, 0, sizeof(promise), offsetof(promise, outcome)},
    .construct = construct_promise,
    .members = members,
};

AT_LOAD void register_promises(void) {
    static object_descriptor descriptor = {.cell.name = "promise"};
    static global_entry entry = {.name = "Promise", .content = &promise_class.intrinsic};
    object_register_kind(ark_kind_promise, &descriptor);
    global_add(&entry);
}
