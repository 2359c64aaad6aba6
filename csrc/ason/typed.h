/*
 * Parsing under a schema. A mismatch is not thrown where it is found: its reason is noted, each
 * container adds to its path on the way out, and the outermost call throws.
 */
#pragma once

#include "ason/parse.h"
#include "ason/path.h"
#include "ason/schema.h"

typedef struct {
    reader base;
    const ark_ason_typing *typing;
    ark_ason_big_int_mode untyped_big_ints;
    const string *mismatch; /* no safepoint comes between noting and throwing it */
    json_path path;
} typed_reader;

/* Each of these gives a failure. */
__attribute__((cold, format(printf, 2, 3))) value note_mismatch(reader *r, const char *format, ...);
COLD parsed wrong_token(reader *r, const schema_type *type, token_sort sort);
COLD value wrong_value(reader *r, const schema_type *type, value v);
COLD value missing_field(reader *r, const schema_type *type, value key);
/* `at` is where the step to the key begins. */
COLD parsed unknown_field(reader *r, const schema_type *type, const char *at, bool is_first);
COLD parsed failed_at_index(reader *r, size_t index);
COLD parsed failed_at_key(reader *r, value key);

/* Odd, so never a shape. The first step differs from the others, which start with a comma. */
INLINE uint64_t record_origin(uint64_t id, bool is_first) { return id << 2 | is_first << 1 | 1; }

/* Checks a value as strictly as any other, but builds no string or container: those give null. */
parsed skip_value(reader *r, const char *at, step **guess, const void *type);
/* Looks ahead in an object for its tag, and gives the member that this stands for, or NULL. */
const schema_type *choose_by_tag(reader *r, const char *brace, const schema_type *type);
