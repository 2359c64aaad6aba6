/* The methods of str that look for a text in another, or cut one up. */
#include "binding/compiled/cursor.h"
#include "binding/compiled/local.h"
#include "binding/compiled/native.h"
#include "binding/compiled/text_writer.h"

INLINE bool has_at(jit_text t, size_t offset, jit_text wanted) {
    return offset <= t.length && wanted.length <= t.length - offset &&
           text_bytes_equal(t.bytes + offset, wanted.bytes, wanted.length);
}

INLINE jit_text rest_of(jit_text t, size_t from) { return jit_text_part(t, from, t.length); }

/* The offset of the last `wanted`, or SIZE_MAX. */
static size_t find_last(jit_run *run, jit_text t, jit_text wanted) {
    for (size_t at = t.length + 1; at-- > 0;) {
        if (has_at(t, at, wanted)) return at;
        if (at % JIT_SHORT_WORK == 0) jit_breathe(run);
    }
    return SIZE_MAX;
}

/* find_last compares at every offset, which only a short text makes sure to be quick. */
enum { LONGEST_SOUGHT_BACKWARDS = 64 };

INLINE bool read_sought(value v, bool backwards, jit_text *result) {
    return jit_text_of(v, result) && (!backwards || result->length <= LONGEST_SOUGHT_BACKWARDS);
}

/* The part between the optional third and fourth arguments. One that is inside out is declined. */
INLINE bool read_range(jit_run *run, const value *args, size_t count, jit_text *part) {
    *part = jit_text_in(args[0]);
    if (LIKELY(count <= 2)) return true;
    size_t points = jit_text_points(run, args[0]);
    jit_slice slice;
    if (points == SIZE_MAX ||
        !jit_slice_of((value[]){args[2], count > 3 ? args[3] : VALUE_NULL, VALUE_NULL}, points,
                      &slice))
        return false;
    /* Python then finds not even the empty text. */
    if (slice.count == 0 && (!jit_is_text(args[1]) || jit_text_in(args[1]).length == 0))
        return false;
    size_t from = jit_text_offset(run, args[0], (size_t)slice.start),
           to = jit_text_offset(run, args[0], (size_t)slice.start + slice.count);
    return from != SIZE_MAX && to != SIZE_MAX && (*part = jit_text_part(*part, from, to), true);
}

static value position_of(jit_run *run, const value *args, size_t count, bool backwards,
                         value if_absent) {
    jit_text t, wanted;
    if (!read_sought(args[1], backwards, &wanted) || !read_range(run, args, count, &t))
        return VALUE_EMPTY;
    /* A loop that goes from one match to the next looks at little of a long text. */
    size_t near = SMALLER(t.length, (size_t)JIT_SHORT_WORK);
    size_t at = backwards ? SIZE_MAX : jit_text_find(run, jit_text_part(t, 0, near), wanted);
    if (at == SIZE_MAX && (backwards || near < t.length)) {
        if (!jit_may_scan(run, t.length)) return VALUE_EMPTY;
        at = backwards ? find_last(run, t, wanted) : jit_text_find(run, t, wanted);
    }
    if (at == SIZE_MAX) return if_absent;
    at = jit_text_index(run, args[0], at + (size_t)(t.bytes - jit_text_in(args[0]).bytes));
    return at != SIZE_MAX ? jit_size(at) : VALUE_EMPTY;
}

#define NOT_FOUND small_integer_value(-1)

JIT_NATIVE(str_find, 2, 4) { return position_of(run, args, count, false, NOT_FOUND); }
JIT_NATIVE(str_rfind, 2, 4) { return position_of(run, args, count, true, NOT_FOUND); }
JIT_NATIVE(str_index, 2, 4) { return position_of(run, args, count, false, VALUE_EMPTY); }
JIT_NATIVE(str_rindex, 2, 4) { return position_of(run, args, count, true, VALUE_EMPTY); }

JIT_NATIVE(str_count, 2, 4) {
    jit_text t, wanted;
    if (!jit_text_of(args[1], &wanted) || !read_range(run, args, count, &t) ||
        !jit_may_work(run, t.length))
        return VALUE_EMPTY;
    if (wanted.length == 0) return jit_size(jit_points_in(t) + 1);
    size_t found = 0;
    for (size_t at; (at = jit_text_find(run, t, wanted)) != SIZE_MAX; found++, jit_breathe(run))
        t = rest_of(t, at + wanted.length);
    return jit_size(found);
}

INLINE bool has_end(jit_text t, jit_text end, bool is_last) {
    return has_at(t, is_last ? t.length - end.length : 0, end);
}

INLINE value match_end(jit_run *run, const value *args, size_t count, bool is_last) {
    jit_text t, end;
    jit_items choices;
    if (!read_range(run, args, count, &t)) return VALUE_EMPTY;
    if (LIKELY(jit_text_of(args[1], &end))) return boolean_value(has_end(t, end, is_last));
    if (!jit_tuple_items(run, args[1], &choices)) return VALUE_EMPTY;
    for (size_t i = 0; i < choices.count; i++) {
        if (!jit_text_of(jit_item(choices, i), &end)) return VALUE_EMPTY;
        if (has_end(t, end, is_last)) return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

JIT_NATIVE(str_startswith, 2, 4) { return match_end(run, args, count, false); }
JIT_NATIVE(str_endswith, 2, 4) { return match_end(run, args, count, true); }

static value remove_end(jit_run *run, const value *args, bool is_last) {
    jit_text t = jit_text_in(args[0]), end;
    if (!jit_text_of(args[1], &end)) return VALUE_EMPTY;
    if (!has_end(t, end, is_last)) return args[0];
    return jit_substring(run, args[0],
                         is_last ? jit_text_part(t, 0, t.length - end.length)
                                 : rest_of(t, end.length));
}

JIT_NATIVE(str_removeprefix, 2, 2) { return remove_end(run, args, false); }
JIT_NATIVE(str_removesuffix, 2, 2) { return remove_end(run, args, true); }

JIT_NATIVE(str_replace, 3, 4) {
    jit_text t = jit_text_in(args[0]), old, fresh;
    int64_t left = -1;
    if (!jit_text_of(args[1], &old) || !jit_text_of(args[2], &fresh) || old.length == 0 ||
        (count > 3 && !jit_as_index(args[3], &left)) || !jit_may_work(run, t.length))
        return VALUE_EMPTY;
    JIT_WRITER(w);
    for (size_t at; left != 0 && (at = jit_text_find(run, t, old)) != SIZE_MAX; left -= left > 0) {
        if (!jit_write(&w, jit_text_part(t, 0, at)) || !jit_write(&w, fresh)) return VALUE_EMPTY;
        t = rest_of(t, at + old.length);
        jit_breathe(run);
    }
    if (t.length == jit_text_in(args[0]).length) return args[0];
    return jit_write(&w, t) ? jit_written(&w) : VALUE_EMPTY;
}

static value partition(jit_run *run, const value *args, bool backwards) {
    jit_text t = jit_text_in(args[0]), mark;
    if (!read_sought(args[1], backwards, &mark) || mark.length == 0 || !jit_may_scan(run, t.length))
        return VALUE_EMPTY;
    size_t at = backwards ? find_last(run, t, mark) : jit_text_find(run, t, mark);
    if (at == SIZE_MAX) {
        at = backwards ? 0 : t.length;
        mark.length = 0;
    }
    size_t ends[] = {0, at, at + mark.length, t.length};
    value parts[3];
    for (size_t i = 0; i < 3; i++)
        if (!(parts[i] = jit_substring(run, args[0], jit_text_part(t, ends[i], ends[i + 1]))))
            return VALUE_EMPTY;
    return jit_tuple_new(run, parts, 3);
}

JIT_NATIVE(str_partition, 2, 2) { return partition(run, args, false); }
JIT_NATIVE(str_rpartition, 2, 2) { return partition(run, args, true); }

/* ---- Stripping ---- */

/* Whether the code point at the offset is among `unwanted`; or, with no bytes there, is space. */
INLINE bool is_unwanted(jit_text t, size_t offset, jit_text unwanted) {
    const char *first = t.bytes + offset;
    if (unwanted.bytes == NULL) return jit_is_space(utf8_next(&first));
    return memmem(unwanted.bytes, unwanted.length, first, jit_offset_after(t, offset) - offset);
}

#define SPACE ((jit_text){0})

/* From `at`, passes the code points that are unwanted, or else those that are not. */
INLINE size_t pass(jit_run *run, jit_text t, size_t at, jit_text unwanted, bool over_unwanted) {
    for (size_t steps = 1; at < t.length && is_unwanted(t, at, unwanted) == over_unwanted;
         steps++) {
        at = jit_offset_after(t, at);
        if (UNLIKELY(steps % JIT_SHORT_WORK == 0)) jit_breathe(run);
    }
    return at;
}

INLINE size_t pass_back(jit_run *run, jit_text t, size_t at, jit_text unwanted,
                        bool over_unwanted) {
    for (size_t steps = 1;
         at > 0 && is_unwanted(t, jit_offset_before(t, at), unwanted) == over_unwanted; steps++) {
        at = jit_offset_before(t, at);
        if (UNLIKELY(steps % JIT_SHORT_WORK == 0)) jit_breathe(run);
    }
    return at;
}

static value strip(jit_run *run, const value *args, size_t count, bool left, bool right) {
    jit_text t = jit_text_in(args[0]), unwanted = SPACE;
    if ((count > 1 && args[1] != VALUE_NULL && !jit_text_of(args[1], &unwanted)) ||
        !jit_may_work(run, t.length))
        return VALUE_EMPTY;
    if (left) t = rest_of(t, pass(run, t, 0, unwanted, true));
    if (right) t.length = pass_back(run, t, t.length, unwanted, true);
    return jit_substring(run, args[0], t);
}

JIT_NATIVE(str_strip, 1, 2) { return strip(run, args, count, true, true); }
JIT_NATIVE(str_lstrip, 1, 2) { return strip(run, args, count, true, false); }
JIT_NATIVE(str_rstrip, 1, 2) { return strip(run, args, count, false, true); }

/* ---- Splitting and joining ---- */

static bool add_piece(jit_run *run, jit_list *pieces, jit_text piece) {
    value *top = run->top;
    value made = jit_text_copy(run, piece);
    bool added = made != VALUE_EMPTY && jit_list_append(run, pieces, made);
    if (run->may_poll) run->top = top;
    jit_breathe(run);
    return added;
}

/* In each of these four, `cuts` is negative for no limit. */
static bool split_at_space(jit_run *run, jit_list *pieces, jit_text t, int64_t cuts) {
    for (size_t at = 0; (at = pass(run, t, at, SPACE, true)) < t.length; cuts -= cuts > 0) {
        size_t end = cuts != 0 ? pass(run, t, at, SPACE, false) : t.length;
        if (!add_piece(run, pieces, jit_text_part(t, at, end))) return false;
        at = end;
    }
    return true;
}

static bool split_at_mark(jit_run *run, jit_list *pieces, jit_text t, jit_text mark, int64_t cuts) {
    for (size_t at; cuts != 0 && (at = jit_text_find(run, t, mark)) != SIZE_MAX; cuts -= cuts > 0) {
        if (!add_piece(run, pieces, jit_text_part(t, 0, at))) return false;
        t = rest_of(t, at + mark.length);
    }
    return add_piece(run, pieces, t);
}

static bool split_back_at_space(jit_run *run, jit_list *pieces, jit_text t, int64_t cuts) {
    for (; (t.length = pass_back(run, t, t.length, SPACE, true)) > 0; cuts -= cuts > 0) {
        size_t start = cuts != 0 ? pass_back(run, t, t.length, SPACE, false) : 0;
        if (!add_piece(run, pieces, rest_of(t, start))) return false;
        t.length = start;
    }
    return true;
}

static bool split_back_at_mark(jit_run *run, jit_list *pieces, jit_text t, jit_text mark,
                               int64_t cuts) {
    for (size_t at; cuts != 0 && (at = find_last(run, t, mark)) != SIZE_MAX; cuts -= cuts > 0) {
        if (!add_piece(run, pieces, rest_of(t, at + mark.length))) return false;
        t.length = at;
    }
    return add_piece(run, pieces, t);
}

enum { USUAL_PIECES = 8 };

static value split(jit_run *run, value s, value separator, value most, bool backwards) {
    jit_text t = jit_text_in(s), mark = SPACE;
    int64_t cuts;
    if ((separator != VALUE_NULL &&
         (!read_sought(separator, backwards, &mark) || mark.length == 0)) ||
        !jit_as_index(most, &cuts) || !jit_may_work(run, t.length))
        return VALUE_EMPTY;
    jit_list *pieces = jit_list_new(run, USUAL_PIECES);
    if (pieces == NULL) return VALUE_EMPTY;
    bool done = mark.bytes == NULL
                    ? (backwards ? split_back_at_space : split_at_space)(run, pieces, t, cuts)
                    : (backwards ? split_back_at_mark : split_at_mark)(run, pieces, t, mark, cuts);
    if (done && backwards) jit_list_reverse(run, pieces);
    return done ? cell_value(pieces) : VALUE_EMPTY;
}

#define NO_LIMIT small_integer_value(-1)

JIT_NATIVE(str_split, 1, 3) {
    return split(run, args[0], count > 1 ? args[1] : VALUE_NULL, count > 2 ? args[2] : NO_LIMIT,
                 false);
}

JIT_NATIVE(str_rsplit, 1, 3) {
    return split(run, args[0], count > 1 ? args[1] : VALUE_NULL, count > 2 ? args[2] : NO_LIMIT,
                 true);
}

JIT_NATIVE(str_split__maxsplit, 2, 3) {
    return split(run, args[0], count > 2 ? args[1] : VALUE_NULL, args[count - 1], false);
}

JIT_NATIVE(str_rsplit__maxsplit, 2, 3) {
    return split(run, args[0], count > 2 ? args[1] : VALUE_NULL, args[count - 1], true);
}

INLINE bool breaks_line(uint32_t point) {
    return (point >= '\n' && point <= '\r') || (point >= 0x1C && point <= 0x1E) || point == 0x85 ||
           point == 0x2028 || point == 0x2029;
}

JIT_NATIVE(str_splitlines, 1, 1) {
    jit_text t = jit_text_in(args[0]);
    jit_list *lines = jit_may_work(run, t.length) ? jit_list_new(run, USUAL_PIECES) : NULL;
    if (lines == NULL) return VALUE_EMPTY;
    for (size_t start = 0, at = 0; start < t.length;) {
        const char *next = t.bytes + at;
        size_t end = at;
        bool ends_line = at == t.length || breaks_line(utf8_next(&next));
        at = (size_t)(next - t.bytes);
        if (at % JIT_SHORT_WORK < 4) jit_breathe(run);
        if (!ends_line) continue;
        if (!add_piece(run, lines, jit_text_part(t, start, end))) return VALUE_EMPTY;
        start = at += has_at(t, end, JIT_LITERAL("\r\n"));
    }
    return cell_value(lines);
}

JIT_NATIVE(str_join, 2, 2) {
    jit_text separator = jit_text_in(args[0]), piece;
    jit_items pieces;
    if (!jit_all_items(run, args[1], &pieces) || !jit_may_work(run, pieces.count))
        return VALUE_EMPTY;
    JIT_WRITER(w);
    for (size_t i = 0; i < pieces.count; i++, jit_breathe(run))
        if (!jit_text_of(jit_item(pieces, i), &piece) || (i != 0 && !jit_write(&w, separator)) ||
            !jit_write(&w, piece))
            return VALUE_EMPTY;
    return jit_written(&w);
}
