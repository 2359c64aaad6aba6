/*
 * Python's str: a string of object/string.h, or a builder.
 *
 * - A builder is what adding to a long text gives. It never changes, but shares its room with the
 *   builder that it grew from, so a loop of `s += piece` takes linear time. It is a local cell.
 * - An index counts code points, and an offset bytes. Both take constant time, once a long text
 *   that is not ASCII has been read through.
 * - A function that takes a text `s` needs one. Its other operands may be anything.
 */
#pragma once

#include "binding/compiled/numbers.h"
#include "binding/compiled/run.h"
#include "object/unicode.h"

enum { KIND_JIT_ROOM = KIND_JIT_TUPLE - 1, KIND_JIT_BUILDER = KIND_JIT_FIRST_OTHER };

typedef struct {
    cell cell; /* the payload is the capacity */
    size_t used;
    char bytes[];
} jit_room;

typedef struct {
    cell cell; /* the payload is the length in bytes, and it may have STRING_ASCII */
    slot room, flat;
    size_t points;
} jit_builder;

/* Some bytes of a text, good as long as that is. */
typedef struct {
    const char *bytes;
    size_t length;
    bool is_ascii; /* its absence promises nothing */
} jit_text;

#define JIT_LITERAL(text) ((jit_text){text, sizeof(text) - 1, true})

INLINE bool jit_is_text(value v) {
    return value_is(v, ark_kind_string) || value_is(v, KIND_JIT_BUILDER);
}

INLINE jit_text jit_text_in(value s) {
    uint64_t header = cell_header(value_cell(s));
    const char *start = ((const string *)value_cell(s))->bytes;
    if (UNLIKELY((uint8_t)header == KIND_JIT_BUILDER))
        start = ((jit_room *)value_cell(slot_load(&((jit_builder *)value_cell(s))->room)))->bytes;
    return (jit_text){start, header >> CELL_PAYLOAD_SHIFT, (header & STRING_ASCII) != 0};
}

INLINE bool jit_text_of(value v, jit_text *result) {
    return jit_is_text(v) && (*result = jit_text_in(v), true);
}

INLINE jit_text jit_text_part(jit_text t, size_t from, size_t to) {
    return (jit_text){t.bytes + from, to - from, t.is_ascii};
}

INLINE bool jit_text_is_ascii(jit_text t) {
    return t.is_ascii || bytes_are_ascii(t.bytes, t.length);
}

/* A string for a builder, and any other value as it is. It is no safepoint. */
value jit_flattened(jit_run *run, value v) ARK_PRIVATE(jit_flattened);

/* It is no safepoint. */
INLINE value jit_text_new(jit_run *run, jit_text t) {
    return cell_value(
        string_new(run->env, t.bytes, t.length, jit_text_is_ascii(t) ? STRING_ASCII : 0));
}

/* As jit_may_work, for copying or searching so many bytes. */
INLINE bool jit_may_scan(jit_run *run, size_t length) { return jit_may_work(run, length / 16); }

enum { JIT_BYTES_PER_BREATH = 16 * JIT_SHORT_WORK };

/* It breathes, so both ends are rooted, or else outside the heap. */
INLINE void jit_copy_text(jit_run *run, char *to, jit_text from) {
    size_t at = 0;
    for (; UNLIKELY(from.length - at > JIT_BYTES_PER_BREATH); at += JIT_BYTES_PER_BREATH) {
        memcpy(to + at, from.bytes + at, JIT_BYTES_PER_BREATH);
        jit_breathe(run);
    }
    copy_bytes(to + at, from.bytes + at, from.length - at);
}

/* UTF-8 sorts as its code points do. */
INLINE int jit_text_compare(jit_text a, jit_text b) {
    size_t common = SMALLER(a.length, b.length);
    if (common != 0 && a.bytes[0] != b.bytes[0]) return (uint8_t)a.bytes[0] - (uint8_t)b.bytes[0];
    int order = memcmp(a.bytes, b.bytes, common);
    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

/* As `str.isspace`. It is the same in every version that we support. */
INLINE bool jit_is_space(uint32_t point) {
    if (LIKELY(point < 0x80)) return point - '\t' < 5 || point - 0x1C < 5;
    return point == 0x85 || point == 0xA0 || point == 0x1680 || point - 0x2000 <= 0xA ||
           point == 0x2028 || point == 0x2029 || point == 0x202F || point == 0x205F ||
           point == 0x3000;
}

size_t jit_count_points(const char *start, size_t length) ARK_PRIVATE(jit_count_points);

INLINE size_t jit_points_in(jit_text t) {
    return t.is_ascii ? t.length : jit_count_points(t.bytes, t.length);
}

/* These three give SIZE_MAX to decline. The index and the offset are within the text. */
size_t jit_text_points(jit_run *run, value s) ARK_PRIVATE(jit_text_points);
size_t jit_text_offset(jit_run *run, value s, size_t index);
size_t jit_text_index(jit_run *run, value s, size_t offset);

INLINE value jit_text_length(jit_run *run, value s) {
    size_t points = LIKELY(cell_has(value_cell(s), STRING_ASCII)) ? cell_payload(value_cell(s))
                                                                  : jit_text_points(run, s);
    return points != SIZE_MAX ? jit_size(points) : VALUE_EMPTY;
}

/* Where the code point ends that starts at `offset`; and where the one starts that ends there. */
INLINE size_t jit_offset_after(jit_text t, size_t offset) {
    uint8_t lead = (uint8_t)t.bytes[offset];
    return offset + (LIKELY(lead < 0x80) ? 1 : 2 + (size_t)(lead >= 0xE0) + (lead >= 0xF0));
}

INLINE size_t jit_offset_before(jit_text t, size_t offset) {
    while (utf8_continues(t.bytes[--offset])) continue;
    return offset;
}

INLINE value jit_character_at(jit_run *run, jit_text t, size_t offset) {
    uint8_t lead = (uint8_t)t.bytes[offset];
    if (LIKELY(lead < 0x80)) {
        const string **known = &run->env->runner->caches.characters[lead];
        if (UNLIKELY(*known == NULL))
            *known = string_new(run->env, t.bytes + offset, 1, STRING_ASCII);
        return cell_value(*known);
    }
    return cell_value(
        string_new(run->env, t.bytes + offset, jit_offset_after(t, offset) - offset, 0));
}

INLINE value jit_text_next(jit_run *run, value s, size_t *offset) {
    jit_text t = jit_text_in(s);
    if (*offset >= t.length) return JIT_END;
    value character = jit_character_at(run, t, *offset);
    if (LIKELY(character != VALUE_EMPTY)) *offset = jit_offset_after(t, *offset);
    return character;
}

INLINE value jit_text_previous(jit_run *run, value s, size_t *offset) {
    if (*offset == 0) return JIT_END;
    size_t start = jit_offset_before(jit_text_in(s), *offset);
    value character = jit_character_at(run, jit_text_in(s), start);
    if (LIKELY(character != VALUE_EMPTY)) *offset = start;
    return character;
}

value jit_text_getitem(jit_run *run, value s, value key) ARK_PRIVATE(jit_text_getitem);

INLINE value jit_text_get(jit_run *run, value s, int64_t index) {
    jit_text t = jit_text_in(s);
    size_t at = (size_t)index + (index < 0 ? t.length : 0);
    if (LIKELY(t.is_ascii)) return at < t.length ? jit_character_at(run, t, at) : VALUE_EMPTY;
    return integer_is_small(index) ? jit_text_getitem(run, s, small_integer_value(index))
                                   : VALUE_EMPTY;
}

value jit_text_getslice(jit_run *run, value s, const value bounds[3]);
value jit_text_contains(jit_run *run, value s, value item);
value jit_text_add(jit_run *run, value s, value other);
value jit_text_repeat(jit_run *run, value s, value times);

/* The offset of the first `wanted`, or SIZE_MAX. It breathes, so `t` is of a rooted text. */
size_t jit_text_find(jit_run *run, jit_text t, jit_text wanted);
/* As jit_text_new, for a text of any length. It breathes, and keeps its result. */
value jit_text_copy(jit_run *run, jit_text t);

/* The same for a part of `s`, which may be all of it. */
INLINE value jit_substring(jit_run *run, value s, jit_text part) {
    if (part.length == cell_payload(value_cell(s))) return s;
    return LIKELY(part.length <= 16 && !run->may_poll) ? jit_text_new(run, part)
                                                       : jit_text_copy(run, part);
}
