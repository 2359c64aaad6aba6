/* What takes a whole map or set at a time. Each takes the scopes itself, of maps that are rooted.
 */
#pragma once

#include "containers/map/map.h"

enum { ALL_SET_PARTS = ark_set_only_first | ark_set_in_both | ark_set_only_second };

/* How the keys of one are looked up in the other. */
typedef enum { KEYS_AS_IN_ARKTS, KEYS_AS_IN_PYTHON } key_rule;

/* All or nothing. Both are maps, or both sets. */
bool map_put_all(napi_env env, bulk_pace pace, map *m, map *source, key_rule rule);
/* A safepoint. */
bool map_delete_all(napi_env env, map *m, map *source, key_rule rule);
/* As ark_set_combine. A safepoint. */
map *set_combine(napi_env env, map *first, map *second, unsigned parts, key_rule rule);
/* As ark_map_next_difference, with VALUE_REMOVED for NULL. A safepoint. */
value map_next_difference(napi_env env, const map *m, const map *other, ark_map_cursor *cursor,
                          value *theirs, key_rule rule);
