#include "binding/places.h"

#include "binding/elements.h"
#include "binding/keyed_datum.h"
#include "binding/objects.h"
#include "containers/array/item.h"
#include "containers/map/entry.h"
#include "object/field.h"

static bool suits(const ark_place *place) {
    value holder = root_value(place->holder);
    return place->sort == PLACE_ITEM    ? value_is(holder, ark_kind_array)
           : place->sort == PLACE_ENTRY ? value_is_map(holder)
                                        : value_is_object(holder);
}

static value key_of_place(napi_env env, const ark_place *place) {
    return place->sort == PLACE_FIELD ? place->field->key : key_from_name(env, place->name);
}

static value read_value(napi_env env, const ark_place *place) {
    void *holder = value_cell(root_value(place->holder));
    if (place->sort == PLACE_ITEM) return array_item_get(env, holder, place->index);
    if (place->sort == PLACE_ENTRY) {
        table_key key = {0};
        return datum_key(env, place->key, &key) ? map_entry_get(env, holder, &key) : VALUE_EMPTY;
    }
    value key = key_of_place(env, place);
    if (key == VALUE_EMPTY) return VALUE_EMPTY;
    const shape *s = object_shape(holder);
    if (place->sort == PLACE_FIELD) field_learn(env, place->field, s);
    const property *p = shape_find(env, s, key);
    if (p == NULL || (p->flags & PROPERTY_ACCESSOR)) return VALUE_REMOVED;
    value v = slot_load(property_slot(holder, s, p));
    return value_is(v, ark_kind_function) ? VALUE_REMOVED : v;
}

static bool give_seen(napi_env env, value v, ark_seen *seen, ark_datum *result) {
    ark_root root = value_is_cell(v) ? root_for(env, v) : NULL;
    if ((value_is_cell(v) && root == NULL) || !datum_set(env, v, result)) {
        root_drop(root);
        return false;
    }
    *seen = (ark_seen){v, root};
    return true;
}

napi_status ark_place_read(napi_env env, const ark_place *place, ark_seen *seen,
                           ark_datum *result) {
    *seen = (ark_seen){0};
    if (place->sort == PLACE_ELEMENT)
        return root_element_read(env, place->holder, place->index, &seen->word, result);
    API_ENTER_INSPECTING(env);
    API_REQUIRE(suits(place), napi_object_expected);
    API_TRY(give_seen(env, read_value(env, place), seen, result));
    return api_ok(env);
}

static update_outcome update_value(napi_env env, const ark_place *place, value expected, value v) {
    void *holder = value_cell(root_value(place->holder));
    if (place->sort == PLACE_ITEM) return array_item_update(env, holder, place->index, expected, v);
    if (place->sort == PLACE_ENTRY) {
        table_key key = {0};
        return datum_key(env, place->key, &key) ? map_entry_update(env, holder, &key, expected, v)
                                                : UPDATE_FAILED;
    }
    value key = key_of_place(env, place);
    return key != VALUE_EMPTY ? object_update(env, holder, key, expected, v) : UPDATE_FAILED;
}

napi_status ark_place_update(napi_env env, const ark_place *place, uint64_t expected,
                             const ark_datum *datum, bool *updated) {
    if (place->sort == PLACE_ELEMENT)
        return root_element_update(env, place->holder, place->index, expected, datum, updated);
    API_ENTER_GUARDED(env);
    API_REQUIRE(suits(place), napi_object_expected);
    API_DATUM(v, datum);
    update_outcome outcome = update_value(env, place, expected, v);
    API_TRY(outcome != UPDATE_FAILED);
    API_RETURN(updated, outcome == UPDATE_DONE);
}
