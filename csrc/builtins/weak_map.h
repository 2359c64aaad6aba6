/*
 * `WeakMap` and `WeakSet`.
 *
 * - A key that is a local object holds its own entry, so the collector needs no ephemerons. A value
 *   lasts as long as its key, even if nothing else holds the map.
 * - Any other key, which only C can give, lasts as long as the collection.
 * - A collection lists its keys in slots, as weak references of its own, to be counted and walked.
 */
#pragma once

#include "object/builtin.h"

extern builtin_class weak_map_class, weak_set_class;

bool value_is_weak_map(value v);
bool value_is_weak_set(value v);

bool weak_put(napi_env env, object *collection, value key, value content);
/* VALUE_REMOVED if there is no entry. */
value weak_get(napi_env env, const object *collection, value key);
uint32_t weak_slot_count(const object *collection);
/* VALUE_REMOVED if the slot has no entry. */
value weak_key_at(napi_env env, const object *collection, uint32_t position);
