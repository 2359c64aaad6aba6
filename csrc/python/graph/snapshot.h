/**
 * The `data` of a snapshot. It is a stored format, which docs/snapshots.rst specifies: nothing here
 * may change without a new version.
 */
#ifndef NAPI_PY_SNAPSHOT_H
#define NAPI_PY_SNAPSHOT_H

#include "python/graph/deep.h"

/** An item starts with one number: a tag, under an operand. */
typedef enum {
    TAG_CONSTANT,
    TAG_INTEGER,
    TAG_NODE,
    TAG_VALUE,
    TAG_TEXT,
    TAG_KEPT_TEXT,
    TAG_REPEATED_TEXT,
    TAG_DOUBLE,
} item_tag;

enum { TAG_BITS = 3, LONGEST_NUMBER = 9 };
enum { CONSTANT_UNDEFINED, CONSTANT_NULL, CONSTANT_FALSE, CONSTANT_TRUE };

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "doubles are stored as they lie");

#endif
