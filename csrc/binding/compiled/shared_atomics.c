/* The module `napi_py.atomic`. */
#include "binding/compiled/native.h"
#include "binding/compiled/shared_kinds.h"
#include "containers/atomics.h"
#include "containers/immutable.h"

static bool find_place(jit_run *run, value target, value key, atomic_place *place) {
    if (!value_is_shared_object(target) || kind_is_immutable(value_kind(target))) return false;
    *place = (atomic_place){.holder = value_cell(target)};
    if (jit_find_property(run, target, key, &place->property) && place->property != NULL)
        return true;
    if (!value_is(key, ark_kind_string)) key = jit_shareable(run, jit_plain_int(key));
    return key != VALUE_EMPTY && atomic_place_of(run->env, value_cell(target), key, place);
}

JIT_NATIVE(atomic_add, 3, 3) {
    atomic_place place;
    value delta = value_is_double(args[2]) ? args[2] : jit_shareable(run, jit_plain_int(args[2]));
    if (delta != VALUE_EMPTY && jit_is_map(args[0]))
        return jit_map_add(run, value_cell(args[0]), args[1], delta);
    return delta != VALUE_EMPTY && find_place(run, args[0], args[1], &place)
               ? atomic_add(run->env, &place, delta, NUMBERS_EXACT)
               : VALUE_EMPTY;
}

JIT_NATIVE(atomic_compare_exchange, 4, 4) {
    atomic_place place;
    value expected = jit_shareable(run, args[2]), desired = jit_shareable(run, args[3]);
    bool exchanged;
    if (expected == VALUE_EMPTY || desired == VALUE_EMPTY ||
        !find_place(run, args[0], args[1], &place) ||
        !atomic_compare_exchange(run->env, &place, expected, desired, NUMBERS_EXACT, &exchanged))
        return VALUE_EMPTY;
    return boolean_value(exchanged);
}
