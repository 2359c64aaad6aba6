/* Local deques. */
#include "binding/compiled/cursor.h"
#include "binding/compiled/native.h"

static jit_deque *deque_new(jit_run *run, size_t longest) {
    jit_deque *made = jit_local_new(run, KIND_JIT_DEQUE, sizeof *made, VALUE_EMPTY, 0);
    if (made == NULL) return NULL;
    made->items = NULL;
    made->capacity = made->first = made->changes = 0;
    made->longest = longest;
    made->has_had_cursor = false;
    jit_keep(run, cell_value(made));
    return made;
}

static bool append_left(jit_run *run, jit_deque *deque, value v) {
    if (deque->local.length == deque->capacity && !jit_deque_grow(run, deque, 1)) return false;
    jit_note_stored(run, v);
    deque->changes++;
    deque->first--;
    deque->local.length++;
    jit_put(run, &deque->local, jit_deque_place(deque, 0), v);
    if (deque->local.length > deque->longest) jit_deque_pop(run, deque);
    return true;
}

static bool extend(jit_run *run, jit_deque *deque, value iterable, bool on_the_left) {
    jit_items added;
    if (deque == NULL || !jit_all_items(run, iterable, &added) || !jit_may_work(run, added.count))
        return false;
    if (deque->longest == 0) return true;
    size_t more = SMALLER(added.count - 1, deque->longest - deque->local.length) + 1;
    if (added.count != 0 && more > deque->capacity - deque->local.length &&
        !jit_deque_grow(run, deque, more))
        return false;
    for (size_t i = 0; i < added.count; i++) {
        value item = jit_word(&added.items[i]);
        (void)(on_the_left ? append_left(run, deque, item) : jit_deque_append(run, deque, item));
        jit_pace(run, i);
    }
    return true;
}

/* `iterable` may be empty. */
static value construct(jit_run *run, value iterable, value longest) {
    int64_t limit = -1;
    if (longest != VALUE_NULL && !(jit_as_index(longest, &limit) && limit >= 0)) return VALUE_EMPTY;
    jit_deque *made = deque_new(run, (size_t)limit);
    return iterable == VALUE_EMPTY || extend(run, made, iterable, false) ? cell_value(made)
                                                                         : VALUE_EMPTY;
}

JIT_NATIVE(collections_deque, 0, 2) {
    return construct(run, count > 0 ? args[0] : VALUE_EMPTY, count > 1 ? args[1] : VALUE_NULL);
}

JIT_NATIVE(collections_deque__maxlen, 1, 2) {
    return construct(run, count > 1 ? args[0] : VALUE_EMPTY, args[count - 1]);
}

JIT_NATIVE(deque_copy, 1, 1) {
    jit_deque *made = deque_new(run, ((jit_deque *)value_cell(args[0]))->longest);
    return extend(run, made, args[0], false) ? cell_value(made) : VALUE_EMPTY;
}

JIT_NATIVE(deque_append, 2, 2) {
    return jit_none_if(jit_deque_append(run, value_cell(args[0]), args[1]));
}

JIT_NATIVE(deque_appendleft, 2, 2) {
    return jit_none_if(append_left(run, value_cell(args[0]), args[1]));
}

JIT_NATIVE(deque_pop, 1, 1) { return jit_deque_pop(run, value_cell(args[0])); }
JIT_NATIVE(deque_popleft, 1, 1) { return jit_deque_popleft(run, value_cell(args[0])); }

JIT_NATIVE(deque_extend, 2, 2) {
    return jit_none_if(extend(run, jit_local_as(args[0], KIND_JIT_DEQUE), args[1], false));
}

JIT_NATIVE(deque_extendleft, 2, 2) {
    return jit_none_if(extend(run, jit_local_as(args[0], KIND_JIT_DEQUE), args[1], true));
}

JIT_NATIVE(deque_clear, 1, 1) {
    jit_deque *deque = jit_local_as(args[0], KIND_JIT_DEQUE);
    if (deque == NULL) return VALUE_EMPTY;
    deque->changes += deque->local.length != 0;
    deque->local.length = deque->capacity = 0;
    heap_store(run->mutator, deque, &deque->local.store, VALUE_EMPTY);
    return VALUE_NULL;
}

JIT_NATIVE(deque_rotate, 1, 2) {
    jit_deque *deque = jit_local_as(args[0], KIND_JIT_DEQUE);
    int64_t steps = 1;
    if (deque == NULL || (count == 2 && !jit_as_index(args[1], &steps))) return VALUE_EMPTY;
    size_t length = deque->local.length;
    if (length <= 1) return VALUE_NULL;
    size_t right = jit_place(steps % (int64_t)length, length),
           fewer = SMALLER(right, length - right);
    if (!jit_may_work(run, fewer)) return VALUE_EMPTY;
    deque->changes++;
    for (size_t i = 0; i < fewer; i++) {
        (void)(fewer == right ? append_left(run, deque, jit_deque_pop(run, deque))
                              : jit_deque_append(run, deque, jit_deque_popleft(run, deque)));
        jit_pace(run, i);
    }
    return VALUE_NULL;
}

JIT_NATIVE(deque_reverse, 1, 1) {
    jit_deque *deque = jit_local_as(args[0], KIND_JIT_DEQUE);
    if (deque == NULL || !jit_may_work(run, deque->local.length)) return VALUE_EMPTY;
    for (size_t i = 0; i < deque->local.length / 2; i++) {
        jit_swap(run, &deque->local, jit_deque_place(deque, i),
                 jit_deque_place(deque, deque->local.length - 1 - i));
        jit_pace(run, i);
    }
    return VALUE_NULL;
}

jit_answer jit_deque_search(jit_run *run, value container, value item, size_t *at) {
    const jit_deque *deque = jit_local_as(container, KIND_JIT_DEQUE);
    if (deque == NULL) return JIT_UNDECIDED;
    if (deque->local.length == 0) return JIT_NO;
    const slot *first = jit_deque_place(deque, 0);
    size_t head = SMALLER(deque->local.length, (size_t)(deque->items + deque->capacity - first));
    size_t in_tail = 0;
    *at = 0;
    jit_answer answer = jit_search(run, first, head, item, at);
    if (answer == JIT_NO)
        answer = jit_search(run, deque->items, deque->local.length - head, item, &in_tail);
    *at += in_tail;
    return answer;
}

bool jit_deque_remove(jit_run *run, jit_deque *deque, size_t at) {
    size_t after = deque->local.length - 1 - at, moved = SMALLER(at, after);
    size_t step = at < after ? SIZE_MAX : 1;
    if (!jit_may_work(run, moved)) return false;
    for (size_t i = 0, to = at; i < moved; i++, to += step) {
        jit_put(run, &deque->local, jit_deque_place(deque, to),
                jit_word(jit_deque_place(deque, to + step)));
        jit_pace(run, i);
    }
    (void)(at < after ? jit_deque_popleft(run, deque) : jit_deque_pop(run, deque));
    return true;
}

JIT_NATIVE(deque_remove, 2, 2) {
    size_t at;
    return jit_none_if(jit_deque_search(run, args[0], args[1], &at) == JIT_YES &&
                       jit_deque_remove(run, value_cell(args[0]), at));
}
