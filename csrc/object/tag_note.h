/*
 * The type tag of one native of a local object. A note is attached before its native exists, so
 * that nothing can fail once that is armed.
 */
#pragma once

#include "object/annex.h"

vector *tag_note_attach(napi_env env, object *o, const napi_type_tag *tag);
void tag_note_fill(napi_env env, vector *note, const native *record);
bool tag_note_matches(const object *o, const native *record, const napi_type_tag *tag);
