/* Datums as the keys of maps and sets. They compare as in Python. */
#pragma once

#include "binding/datum.h"
#include "containers/map/map.h"

INLINE bool datum_is_text(const ark_datum *datum) {
    return datum->type == ark_datum_ascii || datum->type == ark_datum_utf8;
}

/* Text is looked up as it is, with no string made for it. */
INLINE bool datum_key(napi_env env, const ark_datum *datum, table_key *key) {
    if (datum_is_text(datum)) {
        key_set_text(key, datum->as.text.bytes, datum->as.text.length,
                     datum->type == ark_datum_ascii);
        key->as_python = true;
        return true;
    }
    value v = datum_value(env, datum);
    key_set_value(key, v != VALUE_REMOVED ? v : VALUE_UNDEFINED);
    key->as_python = true;
    return v != VALUE_EMPTY;
}
