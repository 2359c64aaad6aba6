/* Records to columns, in one pass. It is a safepoint, and changes nothing in the heap. */
#pragma once

#include "columns/column.h"
#include "containers/array/array.h"

/*
 * A finished table, which the caller releases; or NULL, and in `*row` the record that it had
 * reached. `declared` is a tuple of a name, a column_kind and such a tuple for each child. Columns
 * that it leaves out or gives no kind take theirs from their values.
 */
column *gather_columns(napi_env env, array *records, value declared, size_t *row);
