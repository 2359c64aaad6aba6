/* JSON Lines. Each line is a text of its own, so no value runs on into the next. */
#include "ason/parse.h"

parsed read_lines(reader *r, value_reader read_value, const void *type, size_t *passed) {
    const char *line = r->start, *end = r->end;
    for (*passed = 0; line < end; ++*passed) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        r->end = end; /* so that one checkpoint serves many lines */
        if (!reader_poll(r, line)) break;
        reader_focus(r, line, newline != NULL ? newline : end);
        line = newline != NULL ? newline + 1 : end;
        const char *at = skip_space(r, r->start);
        if (at == r->end) continue;
        size_t top = r->top;
        value v = reader_finish(r, read_value(r, at, &r->space->first_step, type));
        r->top = top;
        if (v == VALUE_EMPTY) break;
        reader_stack(r)[r->top++] = v;
    }
    return (parsed){r->env->out_of_memory ? VALUE_EMPTY : pop_array(r, 0), r->end};
}
