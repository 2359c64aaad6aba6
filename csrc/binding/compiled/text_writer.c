#include "binding/compiled/text_writer.h"

bool jit_writer_grow(jit_writer *w, size_t more) {
    if (more > MAX_STRING_BYTES - w->length || !jit_may_scan(w->run, w->length + more) ||
        !heap_may_malloc(w->run->mutator))
        return false;
    size_t capacity = SMALLER(LARGER(w->length + more, 2 * w->capacity), MAX_STRING_BYTES);
    char *larger = realloc(w->bytes != w->first ? w->bytes : NULL, capacity);
    if (larger == NULL) return false;
    if (w->bytes == w->first) memcpy(larger, w->first, w->length);
    w->bytes = larger;
    w->capacity = capacity;
    return true;
}

static bool write_fill(jit_writer *w, jit_text fill, size_t times) {
    if (times > MAX_STRING_BYTES || !jit_writer_reserve(w, times * fill.length)) return false;
    for (; times > 0; times--, w->length += fill.length) {
        copy_bytes(w->bytes + w->length, fill.bytes, fill.length);
        if (times % JIT_SHORT_WORK == 0) jit_breathe(w->run);
    }
    return true;
}

bool jit_write_padded(jit_writer *w, jit_text t, jit_text fill, size_t before, size_t after) {
    return write_fill(w, fill, before) && jit_write(w, t) && write_fill(w, fill, after);
}
