#include "binding/compiled/text.h"

#include "heap/collector.h"

enum {
    /* Below this, copying the whole text costs no more than a builder does. */
    SHORTEST_BUILDER = 256,
    /* Up to this many bytes, counting code points is quick enough, however many texts are in use.
     */
    LONGEST_UNMAPPED = 512,
    POINTS_PER_MILESTONE = 16,
};

/* ---- Indices and offsets ---- */

/* How many code points start in eight bytes. */
INLINE size_t points_in_word(const char *start) {
    const uint64_t ones = UINT64_C(0x0101010101010101), word = load_word(start);
    return ((~word >> 7 | word >> 6) & ones) * ones >> 56;
}

size_t jit_count_points(const char *start, size_t length) {
    size_t points = 0, at = 0;
    for (; at + 8 <= length; at += 8) points += points_in_word(start + at);
    for (; at < length; at++) points += !utf8_continues(start[at]);
    return points;
}

static size_t skip_points(jit_text t, size_t offset, size_t count) {
    for (; count >= 8; offset += 8) count -= points_in_word(t.bytes + offset);
    while (offset < t.length && utf8_continues(t.bytes[offset])) offset++;
    for (; count > 0; count--) offset = jit_offset_after(t, offset);
    return offset;
}

/* The offsets of every so many code points of one text. Nothing keeps either of the two alive. */
typedef struct {
    value text;
    uint64_t epoch;
    size_t points;
    const uint32_t *milestones;
} text_map;

static const text_map *map_of(jit_run *run, value s) {
    static _Thread_local struct {
        text_map maps[4];
        size_t made;
    } own;
    uint64_t now = heap_epoch();
    for (size_t i = 0; i < COUNT_OF(own.maps); i++)
        if (own.maps[i].text == s && own.maps[i].epoch == now) return &own.maps[i];
    jit_text t = jit_text_in(s);
    if (!jit_may_work(run, t.length)) return NULL;
    uint32_t *milestones =
        env_scratch(run->env, t.length / POINTS_PER_MILESTONE + 1, sizeof *milestones);
    if (milestones == NULL) return NULL;
    size_t points = 0;
    for (size_t at = 0;; at = jit_offset_after(t, at), points++) {
        if (points % POINTS_PER_MILESTONE == 0)
            milestones[points / POINTS_PER_MILESTONE] = (uint32_t)at;
        if (at == t.length) break;
    }
    text_map *made = &own.maps[own.made++ % COUNT_OF(own.maps)];
    *made = (text_map){s, now, points, milestones};
    return made;
}

size_t jit_text_points(jit_run *run, value s) {
    jit_text t = jit_text_in(s);
    if (t.is_ascii || t.length <= LONGEST_UNMAPPED) return jit_points_in(t);
    if (value_is(s, KIND_JIT_BUILDER)) return ((const jit_builder *)value_cell(s))->points;
    const text_map *known = map_of(run, s);
    return known != NULL ? known->points : SIZE_MAX;
}

size_t jit_text_offset(jit_run *run, value s, size_t index) {
    jit_text t = jit_text_in(s);
    if (LIKELY(t.is_ascii)) return index;
    if (index <= POINTS_PER_MILESTONE || t.length <= LONGEST_UNMAPPED)
        return skip_points(t, 0, index);
    size_t points = jit_text_points(run, s), offset = t.length;
    if (points == SIZE_MAX) return SIZE_MAX;
    if (points - index <= POINTS_PER_MILESTONE) {
        for (; points > index; points--) offset = jit_offset_before(t, offset);
        return offset;
    }
    const text_map *known = map_of(run, s);
    return known != NULL ? skip_points(t, known->milestones[index / POINTS_PER_MILESTONE],
                                       index % POINTS_PER_MILESTONE)
                         : SIZE_MAX;
}

size_t jit_text_index(jit_run *run, value s, size_t offset) {
    jit_text t = jit_text_in(s);
    if (LIKELY(t.is_ascii) || offset <= LONGEST_UNMAPPED)
        return jit_points_in(jit_text_part(t, 0, offset));
    const text_map *known = map_of(run, s);
    if (known == NULL) return SIZE_MAX;
    size_t low = 0, high = known->points / POINTS_PER_MILESTONE;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (known->milestones[middle] <= offset) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low * POINTS_PER_MILESTONE +
           jit_points_in(jit_text_part(t, known->milestones[low], offset));
}

/* ---- Copies ---- */

/* A rooted string for the caller to fill. */
INLINE string *start_string(jit_run *run, size_t length, bool is_ascii) {
    if (!jit_may_scan(run, length)) return NULL;
    string *made = string_allocate(run->env, length, is_ascii ? STRING_ASCII : 0);
    jit_keep(run, cell_value(made));
    return made;
}

value jit_text_copy(jit_run *run, jit_text t) {
    string *made = start_string(run, t.length, jit_text_is_ascii(t));
    if (made != NULL) jit_copy_text(run, made->bytes, t);
    return cell_value(made);
}

value jit_text_getitem(jit_run *run, value s, value key) {
    jit_text t = jit_text_in(s);
    int64_t index;
    size_t points = LIKELY(t.is_ascii) ? t.length : jit_text_points(run, s);
    if (points == SIZE_MAX || !jit_as_index(key, &index)) return VALUE_EMPTY;
    size_t at = (size_t)index + (index < 0 ? points : 0);
    if (at >= points || (!t.is_ascii && (at = jit_text_offset(run, s, at)) == SIZE_MAX))
        return VALUE_EMPTY;
    return jit_character_at(run, t, at);
}

/* With NULL for `out`, it only measures. It is no safepoint, so a map that it needs stays. */
static size_t pick_points(jit_run *run, value s, jit_slice slice, char *out) {
    jit_text t = jit_text_in(s);
    size_t length = 0;
    for (size_t i = 0; i < slice.count; i++) {
        size_t at = jit_text_offset(run, s, (size_t)(slice.start + (int64_t)i * slice.step));
        if (at == SIZE_MAX) return SIZE_MAX;
        size_t width = jit_offset_after(t, at) - at;
        if (out != NULL) copy_bytes(out + length, t.bytes + at, width);
        length += width;
    }
    return length;
}

static value stepped_slice(jit_run *run, value s, jit_slice slice) {
    jit_text t = jit_text_in(s);
    if (!jit_may_work(run, slice.count)) return VALUE_EMPTY;
    size_t length = t.is_ascii ? slice.count : pick_points(run, s, slice, NULL);
    string *made = length != SIZE_MAX ? start_string(run, length, length == slice.count) : NULL;
    if (made == NULL) return VALUE_EMPTY;
    if (!t.is_ascii)
        return pick_points(run, s, slice, made->bytes) == length ? cell_value(made) : VALUE_EMPTY;
    for (size_t i = 0; i < length; i++) {
        made->bytes[i] = t.bytes[slice.start + (int64_t)i * slice.step];
        if (i % JIT_BYTES_PER_BREATH == 0) jit_breathe(run);
    }
    return cell_value(made);
}

value jit_text_getslice(jit_run *run, value s, const value bounds[3]) {
    size_t points = jit_text_points(run, s);
    jit_slice slice;
    if (points == SIZE_MAX || !jit_slice_of(bounds, points, &slice)) return VALUE_EMPTY;
    if (slice.step != 1) return stepped_slice(run, s, slice);
    size_t from = jit_text_offset(run, s, (size_t)slice.start),
           to = jit_text_offset(run, s, (size_t)slice.start + slice.count);
    if (from == SIZE_MAX || to == SIZE_MAX) return VALUE_EMPTY;
    return jit_substring(run, s, jit_text_part(jit_text_in(s), from, to));
}

value jit_text_repeat(jit_run *run, value s, value times) {
    jit_text t = jit_text_in(s);
    int64_t count;
    size_t length;
    if (!jit_as_index(times, &count) ||
        __builtin_mul_overflow(t.length, (size_t)LARGER(count, 0), &length) ||
        length > MAX_STRING_BYTES)
        return VALUE_EMPTY;
    string *made = start_string(run, length, t.is_ascii);
    if (made == NULL || length == 0) return cell_value(made);
    jit_copy_text(run, made->bytes, t);
    for (size_t done = t.length; done < length; done *= 2)
        jit_copy_text(run, made->bytes + done,
                      (jit_text){made->bytes, SMALLER(done, length - done), false});
    return cell_value(made);
}

/* ---- Searching ---- */

size_t jit_text_find(jit_run *run, jit_text t, jit_text wanted) {
    size_t stretch = LARGER((size_t)JIT_BYTES_PER_BREATH, wanted.length);
    for (size_t at = 0; at + wanted.length <= t.length; at += stretch) {
        if (at != 0) jit_breathe(run);
        size_t length = SMALLER(t.length - at, stretch + wanted.length);
        const char *found = wanted.length == 1
                                ? memchr(t.bytes + at, wanted.bytes[0], length)
                                : memmem(t.bytes + at, length, wanted.bytes, wanted.length);
        if (found != NULL) return (size_t)(found - t.bytes);
    }
    return SIZE_MAX;
}

value jit_text_contains(jit_run *run, value s, value item) {
    jit_text t = jit_text_in(s), wanted;
    if (!jit_text_of(item, &wanted) || !jit_may_scan(run, t.length)) return VALUE_EMPTY;
    return boolean_value(jit_text_find(run, t, wanted) != SIZE_MAX);
}

/* ---- Builders ---- */

/* A room that ends with the text, and can take `more` bytes. */
static jit_room *room_after(jit_run *run, value s, size_t more) {
    jit_text t = jit_text_in(s);
    /* A text that has been added to twice is probably in a loop. */
    size_t capacity = t.length + more + t.length / 8;
    if (value_is(s, KIND_JIT_BUILDER)) {
        jit_room *room = value_cell(slot_load(&((const jit_builder *)value_cell(s))->room));
        if (room->used == t.length && more <= cell_payload(room) - room->used) return room;
        if (room->used == t.length) capacity += t.length;
    }
    if (!jit_may_scan(run, t.length)) return NULL;
    jit_room *room = env_allocate(run->env, sizeof *room + capacity, LEAF);
    if (room == NULL) return NULL;
    cell_init(room, KIND_JIT_ROOM | CELL_LOCAL, capacity);
    room->used = t.length;
    jit_keep(run, cell_value(room));
    jit_copy_text(run, room->bytes, t);
    return room;
}

static value extended(jit_run *run, value s, jit_text tail) {
    size_t length = jit_text_in(s).length + tail.length, points = jit_text_points(run, s);
    if (points == SIZE_MAX || length > MAX_STRING_BYTES || !jit_may_scan(run, tail.length))
        return VALUE_EMPTY;
    jit_room *room = room_after(run, s, tail.length);
    if (room == NULL) return VALUE_EMPTY;
    jit_copy_text(run, room->bytes + room->used, tail);
    jit_builder *made = env_allocate(run->env, sizeof *made, WITH_REFERENCES);
    if (made == NULL) return VALUE_EMPTY;
    room->used = length;
    made->points = points + jit_points_in(tail);
    cell_init(made, KIND_JIT_BUILDER | CELL_LOCAL | (made->points == length ? STRING_ASCII : 0),
              length);
    slot_init(&made->room, cell_value(room));
    slot_init(&made->flat, VALUE_EMPTY);
    return cell_value(made);
}

value jit_text_add(jit_run *run, value s, value other) {
    jit_text head = jit_text_in(s), tail;
    if (!jit_text_of(other, &tail)) return VALUE_EMPTY;
    if (head.length == 0 || tail.length == 0) return head.length == 0 ? other : s;
    if (head.length >= SHORTEST_BUILDER && tail.length < head.length) return extended(run, s, tail);
    string *made = start_string(run, head.length + tail.length, head.is_ascii && tail.is_ascii);
    if (made == NULL) return VALUE_EMPTY;
    jit_copy_text(run, made->bytes, head);
    jit_copy_text(run, made->bytes + head.length, tail);
    return cell_value(made);
}

value jit_flattened(jit_run *run, value v) {
    if (LIKELY(!value_is(v, KIND_JIT_BUILDER))) return v;
    jit_builder *builder = value_cell(v);
    if (slot_load(&builder->flat) == VALUE_EMPTY)
        heap_store(run->mutator, builder, &builder->flat, jit_text_new(run, jit_text_in(v)));
    return slot_load(&builder->flat);
}

static void trace_builder(const void *c, tracer *t) {
    trace_slots(t, &((const jit_builder *)c)->room, 2);
}

AT_LOAD void register_texts(void) {
    static const cell_descriptor rooms = {.name = "text room"},
                                 builders = {.name = "text builder", .trace = trace_builder};
    cell_descriptors[KIND_JIT_ROOM] = &rooms;
    cell_descriptors[KIND_JIT_BUILDER] = &builders;
}
