"""The sorts of value that compiled code tells apart, as masks. The order is that of words.h."""

(
    UNBOUND,
    ENDED,
    NONE,
    BOOL,
    INT,
    LONG,
    FLOAT,
    STR,
    TUPLE,
    LIST,
    DICT,
    SET,
    DEQUE,
    CURSOR,
    RECORD,
    ARRAY,
    MAP,
    SHARED_SET,
    SHARED_TUPLE,
    CODED,
    FOREIGN,
    TARGET,
    OTHER,
    FIRST_TYPED,
) = (1 << bit for bit in range(24))

#: The typed arrays, in the order of `napi_typedarray_type`.
TYPED_NAMES = [
    f"{name}Array"
    for name in (
        *("Int8", "Uint8", "Uint8Clamped", "Int16", "Uint16", "Int32", "Uint32"),
        *("Float32", "Float64", "BigInt64", "BigUint64"),
    )
]
TYPED = (FIRST_TYPED << len(TYPED_NAMES)) - FIRST_TYPED
ANY = TYPED | (FIRST_TYPED - 1)

WHOLE = BOOL | INT | LONG
NUMBER = WHOLE | FLOAT
LOCAL = TUPLE | LIST | DICT | SET | DEQUE | CURSOR
SHARED_OBJECT = RECORD | ARRAY | MAP | SHARED_SET | SHARED_TUPLE | CODED | TYPED
#: What can be read from the shared heap.
SHARED = NONE | NUMBER | STR | SHARED_OBJECT | OTHER
#: What is never a cell or a Python object, and so needs no root.
IMMEDIATE = UNBOUND | ENDED | NONE | BOOL | FLOAT | TARGET


def within(sorts: int, allowed: int) -> bool:
    return sorts != 0 and sorts & ~allowed == 0
