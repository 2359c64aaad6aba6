/* Maps, sets and immutable values. */
#include <ark/immutable.h>
#include <math.h>

#include "methods_of_maps.h"

#define CONFLICT "BusinessError: Concurrent modification exception"
#define UNSENDABLE "BusinessError: Parameter error. Only accept sendable value."

static const char *const map_classes[] = {"Map", "SendableMap", "ConcurrentMap"};
#define EACH_MAP(name)                                                                             \
    for (size_t which = 0; which < 3; which++)                                                     \
        for (napi_value name = instance_of(env, map_classes[which], NO_ARGS); name; name = NULL)

static void put_range(napi_env env, napi_value map, int from, int to) {
    for (int i = from; i < to; i++)
        OK(napi_map_set_property(env, map, new_int(env, i), new_int(env, -i)));
}

static void delete_range(napi_env env, napi_value map, int from, int to) {
    for (int i = from; i < to; i++) OK(napi_map_delete_property(env, map, new_int(env, i)));
}

static napi_value next_of(napi_env env, napi_value iterator) {
    napi_value step;
    OK(napi_map_iterator_get_next(env, iterator, &step));
    return get_named(env, step, "value");
}

static napi_value tuple_of(napi_env env, size_t count, const napi_value *items) {
    napi_value result;
    OK(ark_create_tuple(env, NULL, count, items, &result));
    return result;
}

static napi_value set_of(napi_env env, napi_value item) {
    return method(env, instance_of(env, "Set", NO_ARGS), "add", ARGS(item));
}

TEST(entries_are_set_read_and_deleted_by_key_or_name) {
    EACH_MAP(map) {
        napi_value found;
        bool has;
        uint32_t size;
        OK(napi_map_set_named_property(env, map, "née", new_int(env, 1)));
        OK(napi_map_set_property(env, map, new_string(env, "a"), new_int(env, 2)));
        OK(napi_map_set_named_property(env, map, "a", new_int(env, 3)));
        CHECK_TEXT(value_at(env, map, new_string(env, "née")), "1");
        OK(napi_map_get_named_property(env, map, "a", &found));
        CHECK_TEXT(found, "3");
        OK(napi_map_delete_property(env, map, new_string(env, "a")));
        OK(napi_map_delete_property(env, map, new_string(env, "a")));
        OK(napi_map_has_named_property(env, map, "a", &has));
        CHECK(!has);
        CHECK_TEXT(value_at(env, map, new_string(env, "a")), "undefined");
        OK(napi_map_get_size(env, map, &size));
        CHECK(size == 1);
        OK(napi_map_clear(env, map));
        CHECK(size_of(env, map) == 0);
    }
}

TEST(keys_compare_by_same_value_zero) {
    napi_value map = made_by(env, napi_create_sendable_map), big, truth;
    OK(napi_create_bigint_int64(env, 1, &big));
    OK(napi_get_boolean(env, true, &truth));
    napi_value keys[] = {new_int(env, 1),
                         big,
                         truth,
                         new_string(env, "1"),
                         new_double(env, NAN),
                         new_int(env, 0),
                         new_int(env, 1LL << 52)};
    for (int i = 0; i < 7; i++) OK(napi_map_set_property(env, map, keys[i], new_int(env, i)));
    CHECK(size_of(env, map) == 7);
    CHECK_TEXT(value_at(env, map, new_double(env, 1.0)), "0");
    CHECK_TEXT(value_at(env, map, new_double(env, -NAN)), "4");
    CHECK_TEXT(value_at(env, map, new_double(env, -0.0)), "5");
    CHECK_TEXT(value_at(env, map, new_double(env, 0x1p52)), "6");
}

TEST(bad_arguments_get_upstreams_statuses_and_errors) {
    napi_value map = made_by(env, napi_create_sendable_map), one = new_int(env, 1), result;
    napi_value local = made_by(env, napi_create_object);
    napi_value set = instance_of(env, "SendableSet", NO_ARGS);
    STATUS(napi_map_set_property(env, local, one, one), napi_object_expected);
    STATUS(napi_map_set_property(env, set, one, one), napi_object_expected);
    STATUS(napi_map_set_named_property(env, map, NULL, one), napi_invalid_arg);
    STATUS(ark_set_add(env, map, one), napi_object_expected);
    STATUS(napi_map_iterator_get_next(env, method(env, set, "keys", NO_ARGS), &result),
           napi_object_expected);
    THROWS(napi_map_set_property(env, map, local, one), UNSENDABLE);
    THROWS(napi_map_set_property(env, map, one, local), UNSENDABLE);
    THROWS(ark_set_add(env, set, local), UNSENDABLE);
    CHECK_TEXT(value_at(env, map, local), "undefined");
    THROWS(napi_call_function(env, set, get_named(env, map, "get"), NO_ARGS, &result),
           "BusinessError: The get method cannot be bound.");
    THROWS(napi_call_function(env, local, global_named(env, "SendableSet"), NO_ARGS, &result),
           "BusinessError: The ArkTS Set's constructor cannot be directly invoked.");
    THROWS(try_method(env, map, "forEach", ARGS(one)),
           "TypeError: the callbackfun is not callable.");
    THROWS(try_method(env, map, "putAll", ARGS(set)),
           "BusinessError: Parameter error.Only accept Map or SendableMap.");
}

TEST(constructors_take_iterables) {
    napi_value pair = local_array(env, ARGS(new_string(env, "k"), new_int(env, 7))), result;
    napi_value map = instance_of(env, "SendableMap", ARGS(set_of(env, pair)));
    CHECK_TEXT(value_at(env, instance_of(env, "Map", ARGS(map)), new_string(env, "k")), "7");
    CHECK(size_of(env, instance_of(env, "SendableSet", ARGS(new_string(env, "abca")))) == 3);
    THROWS(
        napi_new_instance(env, global_named(env, "SendableSet"), ARGS(set_of(env, pair)), &result),
        UNSENDABLE);
}

TEST(arkts_methods_give_what_they_replace) {
    napi_value map = made_by(env, napi_create_sendable_map), key = new_string(env, "k");
    CHECK_TEXT(method(env, map, "put", ARGS(key, new_int(env, 1))), "undefined");
    CHECK_TEXT(method(env, map, "put", ARGS(key, new_int(env, 2))), "1");
    CHECK_TEXT(method(env, map, "containsValue", ARGS(new_double(env, 2))), "true");
    CHECK_TEXT(method(env, map, "containsValue", ARGS(key)), "false");
    CHECK_TEXT(method(env, map, "remove", ARGS(key)), "2");
    CHECK_TEXT(method(env, map, "delete", ARGS(key)), "false");
    CHECK(are_same(env, method(env, map, "set", ARGS(key, key)), map));
}

TEST(put_all_copies_everything_or_nothing) {
    napi_value map = made_by(env, napi_create_sendable_map), source = made_by(env, napi_create_map);
    put_range(env, source, 0, 20);
    OK(napi_map_set_named_property(env, source, "last", source));
    THROWS(try_method(env, map, "putAll", ARGS(source)), UNSENDABLE);
    CHECK(size_of(env, map) == 0);
    OK(napi_map_set_named_property(env, source, "last", map));
    UNTIL_IT_FITS(ark_map_put_all(env, map, source), CHECK(size_of(env, map) == 0));
    method(env, map, "putAll", ARGS(map));
    CHECK(size_of(env, map) == 21);
}

TEST(a_map_that_was_filled_whole_shares_nothing_with_its_source) {
    EACH_MAP(map) {
        napi_value source = made_by(env, napi_create_sendable_map), keys;
        put_range(env, source, 0, 8);
        delete_range(env, source, 0, 3);
        put_range(env, source, 8, 12); /* the rebuild lists serial numbers */
        OK(napi_map_get_keys(env, map, &keys));
        UNTIL_IT_FITS(ark_map_put_all(env, map, source), CHECK(size_of(env, map) == 0));
        OK(napi_map_clear(env, source));
        CHECK_TEXT(next_of(env, keys), "3");
        delete_range(env, map, 4, 6);
        put_range(env, map, 12, 40);
        for (int i = 6; i < 40; i++) {
            CHECK(int_of(env, next_of(env, keys)) == i);
            CHECK(int_of(env, value_at(env, map, new_int(env, i))) == -i);
        }
    }
}

static napi_value set_of_digits(napi_env env, bool sendable, const char *digits) {
    napi_value set;
    OK(ark_create_set(env, sendable, &set));
    for (; *digits; digits++) OK(ark_set_add(env, set, new_int(env, *digits - '0')));
    return set;
}

static bool has_digits(napi_env env, napi_value set, const char *digits) {
    ark_map_cursor cursor = {0};
    for (napi_value item;; digits++) {
        OK(ark_map_next(env, set, &cursor, &item, NULL));
        if (item == NULL) return *digits == '\0';
        bool has;
        OK(ark_set_has(env, set, item, &has));
        if (!has || int_of(env, item) != *digits - '0') return false;
    }
}

TEST(two_sets_combine_by_any_of_their_parts) {
    const char *const expected[] = {"", "14", "32", "1234", "5", "145", "235", "12345"};
    for (uint32_t i = 0; i < 16; i++) {
        napi_value first = set_of_digits(env, true, "1234"), result;
        napi_value second = set_of_digits(env, i < 8, "532");
        bool sendable;
        UNTIL_IT_FITS(ark_set_combine(env, first, second, i % 8, &result), (void)0);
        OK(napi_is_sendable(env, result, &sendable));
        CHECK(has_digits(env, result, expected[i % 8]) && sendable == (i < 8));
        STATUS(ark_set_combine(env, first, second, 8, &result), napi_invalid_arg);
        OK(ark_map_delete_all(env, first, second));
        CHECK(has_digits(env, first, "14"));
        OK(ark_set_clear(env, first));
        CHECK(has_digits(env, first, ""));
    }
}

TEST(differences_are_the_entries_that_are_missing_or_unequal) {
    EACH_MAP(map) {
        napi_value other = made_by(env, napi_create_sendable_map), own, theirs;
        ark_map_cursor cursor = {0};
        put_range(env, map, 0, 9);
        put_range(env, other, 1, 20);
        OK(napi_map_set_property(env, other, new_int(env, 5), new_int(env, 50)));
        OK(ark_map_next_difference(env, map, other, &cursor, &own, &theirs));
        CHECK(int_of(env, own) == 0 && theirs == NULL);
        OK(ark_map_next_difference(env, map, other, &cursor, &own, &theirs));
        CHECK(int_of(env, own) == -5 && int_of(env, theirs) == 50);
        OK(ark_map_next_difference(env, map, other, &cursor, &own, &theirs));
        CHECK(own == NULL);
    }
}

TEST(iterators_survive_growth_shrinking_and_clearing) {
    EACH_MAP(map) {
        napi_value keys;
        put_range(env, map, 0, 100);
        OK(napi_map_get_keys(env, map, &keys));
        for (int i = 0; i < 50; i++) CHECK(int_of(env, next_of(env, keys)) == i);
        delete_range(env, map, 1, 49);
        delete_range(env, map, 50, 95);
        CHECK_TEXT(next_of(env, keys), "95");
        put_range(env, map, 100, 300);
        delete_range(env, map, 96, 98);
        put_range(env, map, 300, 600);
        CHECK_TEXT(next_of(env, keys), "98");
        OK(napi_map_clear(env, map));
        put_range(env, map, 7, 8);
        CHECK_TEXT(next_of(env, keys), "7");
        CHECK_TEXT(next_of(env, keys), "undefined");
        put_range(env, map, 8, 9);
        CHECK_TEXT(next_of(env, keys), "undefined");
    }
}

TEST(slots_count_deleted_entries_and_cursors_skip_them) {
    napi_value set, key, value;
    OK(ark_create_set(env, true, &set));
    for (int i = 0; i < 3; i++) OK(ark_set_add(env, set, new_int(env, i)));
    bool deleted;
    OK(ark_set_delete(env, set, new_int(env, 0), &deleted));
    uint32_t slots, size;
    OK(ark_map_get_slot_count(env, set, &slots));
    OK(ark_set_get_size(env, set, &size));
    CHECK(deleted && slots == 3 && size == 2);
    OK(ark_map_get_slot(env, set, 0, &key, NULL));
    CHECK(key == NULL);
    ark_map_cursor cursor = {0};
    OK(ark_map_next(env, set, &cursor, &key, &value));
    CHECK(int_of(env, key) == 1 && int_of(env, value) == 1);
}

TEST(a_failed_allocation_changes_nothing_and_never_stops_a_removal) {
    EACH_MAP(map) {
        for (int i = 0; i < 80; i++) {
            char name[16];
            (void)snprintf(name, sizeof name, "key %d", i);
            UNTIL_IT_FITS(napi_map_set_named_property(env, map, name, map),
                          CHECK(size_of(env, map) == i));
        }
        OK(ark_gc_fail_allocation(env, 1));
        OK(napi_map_clear(env, map));
        CHECK(size_of(env, map) == 0);
    }
}

TEST(compare_exchange_adds_replaces_and_deletes) {
    EACH_MAP(map) {
        napi_value key = new_string(env, "k"), one = new_int(env, 1), found;
        bool done;
        OK(ark_map_compare_exchange(env, map, key, NULL, one, &found, &done));
        CHECK(done && found == NULL);
        OK(ark_map_compare_exchange(env, map, key, NULL, key, &found, &done));
        CHECK(!done && int_of(env, found) == 1);
        OK(ark_map_compare_exchange(env, map, key, key, NULL, NULL, &done));
        CHECK(!done && size_of(env, map) == 1);
        OK(ark_map_compare_exchange(env, map, key, one, NULL, NULL, &done));
        CHECK(done && size_of(env, map) == 0);
    }
}

TEST(a_sendable_class_can_extend_a_map) {
    ark_property label = {.key = new_string(env, "label"),
                          .value = new_string(env, "mine"),
                          .attributes = napi_default_jsproperty};
    ark_class_definition definition = {.name = new_string(env, "Registry"),
                                       .parent = global_named(env, "SendableMap"),
                                       .instance = {1, &label}};
    napi_value its_class, registry;
    OK(ark_define_record_class(env, &definition, &its_class));
    OK(napi_new_instance(env, its_class, NO_ARGS, &registry));
    put_range(env, registry, 0, 9);
    collected(env);
    CHECK_TEXT(method(env, registry, "get", ARGS(new_int(env, 8))), "-8");
    CHECK_TEXT(get_named(env, registry, "label"), "mine");
}

static napi_value do_nothing(napi_env env, napi_callback_info info) {
    (void)env, (void)info;
    return NULL;
}

static const struct {
    const char *name;
    bool writes;
} scoped_methods[] = {
    {"get", false},     {"has", false},   {"containsValue", false}, {"forEach", false},
    {"entries", false}, {"keys", false},  {"values", false},        {"set", true},
    {"put", true},      {"putAll", true}, {"delete", true},         {"remove", true},
    {"add", true},      {"clear", true},
};

/* Runs inside forEach: calls each method, and checks which of them conflict. */
static napi_value call_every_method(napi_env env, napi_callback_info info) {
    napi_value arguments[3];
    size_t count = 3;
    void *fails_fast;
    OK(napi_get_cb_info(env, info, &count, arguments, NULL, &fails_fast));
    for (size_t i = 0; i < sizeof scoped_methods / sizeof *scoped_methods; i++) {
        const char *name = scoped_methods[i].name;
        bool exists;
        OK(napi_has_named_property(env, arguments[2], name, &exists));
        if (!exists) continue;
        napi_value argument = strcmp(name, "forEach") == 0 ? function_of(env, do_nothing, NULL)
                                                           : made_by(env, napi_create_sendable_map);
        try_method(env, arguments[2], name, ARGS(argument));
        CHECK_THROWN(fails_fast && scoped_methods[i].writes ? CONFLICT : "");
    }
    OK(napi_throw_error(env, NULL, "done"));
    return NULL;
}

TEST(for_each_lets_readers_in_and_keeps_writers_out_until_it_throws) {
    const char *const names[] = {"SendableMap", "SendableSet", "ConcurrentMap", "Map", "Set"};
    for (size_t i = 0; i < 5; i++) {
        napi_value pairs = set_of(env, tuple_of(env, ARGS(new_int(env, 1), new_int(env, 2))));
        napi_value target = instance_of(env, names[i], ARGS(pairs));
        napi_value visit = function_of(env, call_every_method, i < 2 ? env : NULL);
        THROWS(try_method(env, target, "forEach", ARGS(visit)), "Error: done");
        method(env, target, "clear", NO_ARGS);
    }
}

TEST(tuples_and_bytes_are_keys_by_value) {
    napi_value map = made_by(env, napi_create_sendable_map), data[2], result;
    for (int i = 0; i < 2; i++) OK(ark_create_bytes(env, "a\0b", 3, &data[i]));
    OK(napi_map_set_property(env, map, tuple_of(env, ARGS(new_int(env, 1), data[0])), map));
    napi_value equal = tuple_of(env, ARGS(new_double(env, 1), data[1]));
    CHECK(are_same(env, value_at(env, map, equal), map));
    CHECK_TEXT(value_at(env, map, tuple_of(env, ARGS(data[0], new_int(env, 1)))), "undefined");
    CHECK_TEXT(element(env, element(env, equal, 1), 2), "98");
    THROWS(napi_set_element(env, equal, 0, map), "TypeError: Cannot assign to read only property");
    THROWS(ark_create_tuple(env, NULL, ARGS(made_by(env, napi_create_map)), &result),
           "TypeError: A tuple's items must be sendable");
}

TEST(deep_tuples_compare_without_recursion) {
    napi_value chains[2];
    for (int i = 0; i < 2; i++) {
        chains[i] = new_int(env, 0);
        for (int depth = 0; depth < scaled(300000); depth++)
            chains[i] = tuple_of(env, ARGS(chains[i], new_int(env, depth)));
    }
    CHECK(are_same(env, chains[0], chains[1]));
}

TEST(coded_values_compare_by_tag_and_key) {
    napi_value tags[3], coded[3], key = new_int(env, 5), result;
    const char *const names[] = {"unit:m", "unit:m", "unit:s"};
    for (int i = 0; i < 3; i++) {
        OK(ark_get_tag(env, ark_kind_coded, new_string(env, names[i]), &tags[i]));
        OK(ark_create_tuple(env, tags[i], ARGS(key, new_int(env, i), key), &coded[i]));
    }
    CHECK(are_same(env, coded[0], coded[1]) && !are_same(env, coded[0], coded[2]));
    size_t length;
    OK(ark_get_tuple_length(env, coded[1], &length));
    CHECK(length == ark_coded_parts);
    OK(ark_get_tuple_item(env, coded[1], ark_coded_plain, &result));
    CHECK_TEXT(result, "1");
    STATUS(ark_create_tuple(env, tags[0], ARGS(key), &result), napi_invalid_arg);
    THROWS(ark_get_tag(env, ark_kind_tuple, new_string(env, "unit"), &result),
           "TypeError: A tag serves either tuples or coded values, not both");
}
