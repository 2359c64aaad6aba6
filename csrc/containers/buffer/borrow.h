/*
 * Lending a buffer's or view's elements to a host, directly or as a copy.
 *
 * - A direct borrow roots the memory, so it outlives a detach. If it is writable it is a loan,
 * which makes deep freeze fail.
 * - A copy roots the object. It is taken under the read scope, and committed under the write scope.
 */
#pragma once

#include "ark/elements.h"
#include "containers/buffer/typed_array.h"

bool elements_borrow(napi_env env, object *source, size_t start, size_t count, ark_borrow_mode mode,
                     ark_elements *result);
bool elements_commit(napi_env env, const ark_elements *borrowed);
/* From any thread in any state. */
void elements_give_back(ark_elements *borrowed);
