/* Finding a key by Python's ==. Equal keys have one hash, so they lie on one probe sequence. */
#include "containers/immutable.h"
#include "containers/map/table.h"

int64_t table_find_equal(const table *t, value v, const char *bytes, size_t length, uint32_t hash) {
    const table_key key = {.v = v, .bytes = bytes, .length = length};
    int64_t equal = -1;
    for (uint32_t at = hash, word; (word = LOAD_ACQUIRE(index_word(t, at))) != INDEX_FREE; at++) {
        if ((word ^ hash) > t->mask || word < INDEX_FIRST_POSITION) continue;
        uint32_t position = (word & t->mask) - INDEX_FIRST_POSITION;
        value stored = slot_load(table_key_slot(t, position));
        /* C may have stored both 1 and true, and then each must find its own. */
        if (key_matches(&key, stored)) return position;
        if (v != VALUE_EMPTY ? python_keys_equal(v, stored)
                             : key_matches(&key, twin_or_self(stored)))
            equal = position;
    }
    return equal;
}
