/* The methods that call a function for each element. All hold the read scope throughout. */
#include "containers/array/sequence.h"

enum {
    BACKWARDS = 1,
    FINDS = 2,        /* it visits holes too */
    WITHOUT_THIS = 4, /* on a SendableArray, as upstream */
    ACCUMULATES = 8,
};

typedef struct {
    const call *c;
    void *self;
    unsigned manner;
    function *callback;
    size_t length, visited, index;
    value element;
    uint32_t kept; /* two locals: the element, and the accumulator */
} walk;

static bool walk_begin(napi_env env, const call *c, unsigned manner, walk *w) {
    void *self = value_cell(c->receiver);
    *w = (walk){c, self, manner, .length = sequence_length(self), .kept = env->top};
    w->callback = callback_argument(env, call_arg(c, 0),
                                    manner & FINDS ? "the predicate is not callable."
                                                   : "the callbackfun is not callable.");
    return w->callback != NULL && env_keep(env, VALUE_UNDEFINED) && env_keep(env, call_arg(c, 1));
}

#define WALK(w, manner)                                                                            \
    SEQUENCE_RECEIVER(void, READ_SCOPE);                                                           \
    walk w;                                                                                        \
    if (!walk_begin(env, c, manner, &(w))) return VALUE_EMPTY

/* False at the end. The element may be a failure. */
static bool walk_next(napi_env env, walk *w) {
    do {
        if (w->visited == w->length) return false;
        w->index = w->manner & BACKWARDS ? w->length - 1 - w->visited : w->visited;
        w->visited++;
        w->element = w->manner & FINDS ? sequence_at(env, w->self, w->index)
                                       : sequence_entry(env, w->self, w->index);
    } while (w->element == VALUE_REMOVED);
    local_set(env, w->kept, w->element);
    return true;
}

static value walk_call(napi_env env, const walk *w) {
    if (w->element == VALUE_EMPTY) return VALUE_EMPTY;
    bool accumulates = w->manner & ACCUMULATES,
         ignores_this = (w->manner & WITHOUT_THIS) && call_family(w->c) == &array_families[false];
    value arguments[] = {env->locals[w->kept + 1].content, w->element,
                         small_integer_value((int64_t)w->index), cell_value(w->self)};
    env_poll(env);
    return function_call(env, w->callback,
                         accumulates || ignores_this ? VALUE_UNDEFINED : arguments[0],
                         3 + accumulates, arguments + !accumulates);
}

value sequence_for_each(napi_env env, const call *c) {
    WALK(w, 0);
    while (walk_next(env, &w))
        if (walk_call(env, &w) == VALUE_EMPTY) return VALUE_EMPTY;
    return VALUE_UNDEFINED;
}

typedef enum { WHETHER_ALL, WHETHER_ANY, WHICH_ELEMENT, WHICH_INDEX } question;

static value ask(napi_env env, const call *c, unsigned manner, question asked) {
    WALK(w, manner);
    bool stopped = false;
    while (!stopped && walk_next(env, &w)) {
        value answer = walk_call(env, &w);
        if (answer == VALUE_EMPTY) return VALUE_EMPTY;
        stopped = value_is_truthy(answer) != (asked == WHETHER_ALL);
    }
    if (asked == WHICH_ELEMENT) return stopped ? w.element : VALUE_UNDEFINED;
    if (asked == WHICH_INDEX) return small_integer_value(stopped ? (int64_t)w.index : -1);
    return boolean_value(stopped == (asked == WHETHER_ANY));
}

value sequence_every(napi_env env, const call *c) { return ask(env, c, WITHOUT_THIS, WHETHER_ALL); }
value sequence_some(napi_env env, const call *c) { return ask(env, c, WITHOUT_THIS, WHETHER_ANY); }
value sequence_find(napi_env env, const call *c) { return ask(env, c, FINDS, WHICH_ELEMENT); }
value sequence_find_index(napi_env env, const call *c) {
    return ask(env, c, FINDS | WITHOUT_THIS, WHICH_INDEX);
}
value sequence_find_last(napi_env env, const call *c) {
    return ask(env, c, FINDS | BACKWARDS, WHICH_ELEMENT);
}
value sequence_find_last_index(napi_env env, const call *c) {
    return ask(env, c, FINDS | BACKWARDS, WHICH_INDEX);
}

value sequence_map(napi_env env, const call *c) {
    WALK(w, 0);
    void *mapped = sequence_like(env, self, w.length);
    if (mapped == NULL) return VALUE_EMPTY;
    while (walk_next(env, &w)) {
        value answer = walk_call(env, &w);
        if (answer == VALUE_EMPTY || !sequence_put(env, mapped, w.index, answer))
            return VALUE_EMPTY;
    }
    return cell_value(mapped);
}

value sequence_filter(napi_env env, const call *c) {
    WALK(w, 0);
    void *chosen = sequence_like(env, self, w.length);
    if (chosen == NULL) return VALUE_EMPTY;
    size_t count = 0;
    while (walk_next(env, &w)) {
        value answer = walk_call(env, &w);
        if (answer == VALUE_EMPTY ||
            (value_is_truthy(answer) && !sequence_put(env, chosen, count++, w.element)))
            return VALUE_EMPTY;
    }
    return cell_value(count == w.length ? chosen
                                        : sequence_slice(env, chosen, (index_range){0, count}));
}

static value reduce(napi_env env, const call *c, unsigned manner) {
    WALK(w, manner | ACCUMULATES);
    value total = call_arg(c, 1);
    if (c->argc < 2)
        total = walk_next(env, &w) ? w.element
                                   : throw_type_error(env, ark_cause_bad_argument, "out of range.");
    while (total != VALUE_EMPTY && walk_next(env, &w)) {
        local_set(env, w.kept + 1, total);
        total = walk_call(env, &w);
    }
    return total;
}

value sequence_reduce(napi_env env, const call *c) { return reduce(env, c, 0); }
value sequence_reduce_right(napi_env env, const call *c) { return reduce(env, c, BACKWARDS); }
