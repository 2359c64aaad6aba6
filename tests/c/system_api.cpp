/* What napi/native_node_api.h adds, and the facade's weak collections and iterators. */
#include <napi/native_node_api.h>

#include <atomic>
#include <thread>

#include "facade.h"

namespace {

const napi_type_tag TAG = {1, UINT64_MAX}, OTHER_TAG = {1, UINT32_MAX};
int datum;

void CountFinalized(napi_env, void *, void *counter) { ++*static_cast<int *>(counter); }

template <typename F> bool Is(napi_env env, F test, napi_value value) {
    bool result = false;
    OK(test(env, value, &result));
    return result;
}

napi_value Construct(napi_env env, const char *name) {
    napi_value result;
    OK(napi_new_instance(env, get_named(env, made_by(env, napi_get_global), name), 0, nullptr,
                         &result));
    return result;
}

napi_value CallMethod(napi_env env, napi_value self, const char *name,
                      std::vector<napi_value> arguments) {
    napi_value result;
    OK(napi_call_function(env, self, get_named(env, self, name), arguments.size(), arguments.data(),
                          &result));
    return result;
}

void Collect(napi_env env) {
    collected(env);
    OK(napi_run_event_loop(env, napi_event_mode_nowait));
}

} // namespace

TEST(events_run_by_priority_and_then_in_order) {
    std::string order;
    std::thread([&] {
        const char *names = "vIhli";
        for (int round = 0; round < 2; round++)
            for (int priority = napi_eprio_idle; priority >= napi_eprio_vip; priority--) {
                auto note = [=, &order] {
                    order += names[priority] + std::to_string(round);
                    made_by(env, napi_create_object);
                };
                CHECK(napi_send_event(env, note, napi_event_priority(priority)) == napi_ok);
            }
    }).join();
    CHECK(order.empty());
    OK(napi_run_event_loop(env, napi_event_mode_default));
    CHECK(order == "v0v1I0I1h0h1l0l1i0i1");
    ark_env_stats stats;
    OK(ark_get_env_stats(env, &stats));
    CHECK(stats.local_handles == 0);
}

TEST(an_event_is_cancelled_until_it_runs) {
    auto held = std::make_shared<int>(0);
    uint64_t first = 0, second = 0;
    {
        auto add = [held](void *amount) { *held += *static_cast<int *>(amount); };
        static int one = 1, ten = 10;
        OK(napi_send_cancelable_event(env, add, &one, napi_eprio_high, &first, "a"));
        OK(napi_send_cancelable_event(env, add, &ten, napi_eprio_high, &second, nullptr));
        STATUS(napi_send_cancelable_event(env, add, &ten, napi_eprio_high, nullptr, "a"),
               napi_invalid_arg);
    }
    OK(napi_cancel_event(env, first, "a"));
    CHECK(held.use_count() == 2);
    OK(napi_run_event_loop(env, napi_event_mode_default));
    CHECK(*held == 10 && held.use_count() == 1);
    STATUS(napi_cancel_event(env, second, nullptr), napi_generic_failure);
    STATUS(napi_cancel_event(env, 0, nullptr), napi_invalid_arg);
    STATUS(napi_send_event(env, nullptr, napi_eprio_high), napi_invalid_arg);
    STATUS(napi_send_event(nullptr, [] {}, napi_eprio_high), napi_invalid_arg);
    STATUS(napi_send_event(env, [] {}, napi_event_priority(5)), napi_invalid_arg);
    STATUS(napi_send_event(
               env, [] {}, napi_eprio_low, "a", napi_event_barrier_option(3)),
           napi_invalid_arg);
}

TEST(senders_may_race_with_the_end_of_a_runtime) {
    auto held = std::make_shared<int>(0);
    napi_env worker;
    OK(napi_create_runtime(env, &worker));
    std::atomic<int> sent{0};
    auto send = [&] {
        napi_status status;
        while ((status = napi_send_event(worker, [held] { ++*held; }, napi_eprio_low)) == napi_ok)
            if (++sent > 100) std::this_thread::yield();
        CHECK(status == napi_closing);
    };
    std::thread one(send), other(send);
    while (*held < 50) CHECK(napi_run_event_loop(worker, napi_event_mode_nowait) == napi_ok);
    OK(napi_destroy_runtime(worker));
    one.join();
    other.join();
    CHECK(*held <= sent && held.use_count() == 1);
    STATUS(napi_cancel_event(worker, 1, nullptr), napi_closing);
}

TEST(cleanup_finalizers_run_last_and_newest_first) {
    static std::string order;
    static char names[] = "abcdh";
    auto note = [](void *name) { order += *static_cast<char *>(name); };
    std::thread([&, host = env] {
        napi_env env;
        CHECK(napi_create_limit_runtime(host, &env) == napi_ok);
        for (int i : {0, 1, 2, 0}) OK(napi_add_cleanup_finalizer(env, note, &names[i]));
        OK(napi_remove_cleanup_finalizer(env, note, &names[1]));
        OK(napi_remove_cleanup_finalizer(env, free, &names[2]));
        OK(napi_set_instance_data(
            env, nullptr, [](napi_env, void *, void *) { order += 'd'; }, nullptr));
        OK(napi_add_env_cleanup_hook(env, note, &names[4]));
        CHECK(napi_destroy_runtime(env) == napi_ok);
    }).join();
    CHECK(order == "hdca");
}

VM_TEST(a_tagged_wrap_opens_only_to_its_tag) {
    int finalized = 0;
    void *found = nullptr;
    {
        LocalScope scope(vm);
        napi_value object = made_by(env, napi_create_object), sendable;
        OK(napi_unwrap_s(env, object, &TAG, &(found = &datum)));
        CHECK(found == nullptr);
        STATUS(napi_wrap_s(env, object, &datum, nullptr, nullptr, &TAG, nullptr), napi_invalid_arg);
        STATUS(napi_wrap_s(env, new_int(env, 1), &datum, CountFinalized, &finalized, &TAG, nullptr),
               napi_object_expected);
        OK(napi_create_sendable_object_with_properties(env, 0, nullptr, &sendable));
        STATUS(napi_wrap_s(env, sendable, &datum, CountFinalized, &finalized, &TAG, nullptr),
               napi_invalid_arg);
        OK(napi_wrap_s(env, object, &datum, CountFinalized, &finalized, &TAG, nullptr));
        STATUS(napi_wrap_s(env, object, &datum, CountFinalized, &finalized, &TAG, nullptr),
               napi_invalid_arg);
        OK(napi_unwrap_s(env, object, &TAG, &found));
        CHECK(found == &datum);
        STATUS(napi_unwrap_s(env, object, &OTHER_TAG, &found), napi_invalid_arg);
        CHECK(found == nullptr);
        OK(napi_remove_wrap(env, object, &found));
        CHECK(finalized == 1);

        OK(napi_wrap_enhance_s(env, object, &finalized, nullptr, true, nullptr, 8, &OTHER_TAG,
                               nullptr));
        STATUS(napi_unwrap_s(env, object, &TAG, &found), napi_invalid_arg);
        OK(napi_unwrap_s(env, object, &OTHER_TAG, &found));
        CHECK(found == &finalized);
        OK(napi_wrap_with_size(env, object, &datum, CountFinalized, &finalized, nullptr, 8));
        STATUS(napi_unwrap_s(env, object, &OTHER_TAG, &found), napi_invalid_arg);
        OK(napi_wrap_async_finalizer(env, object, &datum, CountFinalized, &finalized, nullptr, 8));
    }
    Collect(env);
    CHECK(finalized == 3);
}

VM_TEST(so_does_a_tagged_external) {
    int finalized = 0;
    {
        LocalScope scope(vm);
        napi_value tagged, sized;
        void *found = nullptr;
        OK(napi_create_external_s(env, &datum, CountFinalized, &finalized, &TAG, &tagged));
        OK(napi_create_external_with_size(env, &datum, CountFinalized, &finalized, &sized, 64));
        OK(napi_get_value_external_s(env, tagged, &TAG, &found));
        CHECK(found == &datum);
        STATUS(napi_get_value_external_s(env, tagged, &OTHER_TAG, &found), napi_invalid_arg);
        STATUS(napi_get_value_external_s(env, sized, &TAG, &found), napi_invalid_arg);
        STATUS(napi_get_value_external_s(env, new_int(env, 1), &TAG, &found), napi_invalid_arg);
    }
    Collect(env);
    CHECK(finalized == 2);
}

VM_TEST(rejections_reach_the_envs_callbacks) {
    static std::string heard;
    auto hear = [](napi_env env, napi_callback_info info) -> napi_value {
        size_t count = 3;
        napi_value arguments[3];
        OK(napi_get_cb_info(env, info, &count, arguments, nullptr, nullptr));
        if (count == 0) return heard += "check;", nullptr;
        CHECK(Is(env, napi_is_promise, arguments[1]));
        heard += std::to_string(int_of(env, arguments[0])) + text_of(env, arguments[2]) + ";";
        return nullptr;
    };
    napi_value listener, promise;
    napi_ref held;
    napi_deferred deferred;
    OK(napi_create_function(env, "hear", NAPI_AUTO_LENGTH, hear, nullptr, &listener));
    OK(napi_create_reference(env, listener, 1, &held));
    OK(napi_set_promise_rejection_callback(env, held, held));
    OK(napi_create_promise(env, &deferred, &promise));
    OK(napi_reject_deferred(env, deferred, new_string(env, "why")));
    CallMethod(env, promise, "catch", {get_named(env, made_by(env, napi_get_global), "Object")});
    OK(napi_run_event_loop(env, napi_event_mode_default));
    CHECK(heard == "0why;1undefined;check;");
    OK(napi_delete_reference(env, held));
    STATUS(napi_set_promise_rejection_callback(env, held, held), napi_invalid_arg);
}

VM_TEST(each_test_holds_for_its_own_sort_alone) {
    auto boxed = [&](napi_value primitive) {
        OK(napi_coerce_to_object(env, primitive, &primitive));
        return primitive;
    };
    napi_value symbol, truth;
    OK(napi_create_symbol(env, nullptr, &symbol));
    OK(napi_get_boolean(env, true, &truth));
    std::vector<std::pair<decltype(&napi_is_proxy), napi_value>> sorts = {
        {napi_is_boolean_object, boxed(truth)},
        {napi_is_number_object, boxed(new_int(env, 1))},
        {napi_is_string_object, boxed(new_string(env, "a"))},
        {napi_is_symbol_object, boxed(symbol)},
        {napi_is_reg_exp, Construct(env, "RegExp")},
        {napi_is_weak_map, Construct(env, "WeakMap")},
        {napi_is_weak_set, Construct(env, "WeakSet")},
        {napi_is_big_int64_array, Construct(env, "BigInt64Array")},
        {napi_is_big_uint64_array, Construct(env, "BigUint64Array")},
        {napi_is_set_iterator, CallMethod(env, Construct(env, "Set"), "values", {})},
        {nullptr, CallMethod(env, Construct(env, "SendableSet"), "values", {})},
        {nullptr, truth},
    };
    for (auto [its_test, value] : sorts) {
        for (auto [test, unused] : sorts)
            CHECK(test == nullptr || Is(env, test, value) == (test == its_test));
        for (auto test : {napi_is_arguments_object, napi_is_async_function, napi_is_proxy,
                          napi_is_generator_function, napi_is_generator_object,
                          napi_is_module_namespace_object})
            CHECK(!Is(env, test, value));
    }
}

VM_TEST(texts_and_own_values) {
    napi_value text, found, object = made_by(env, napi_create_array);
    OK(napi_create_string_utf8_with_replacement(env, "a\xff", NAPI_AUTO_LENGTH, &text));
    std::string printed = "kept";
    OK(napi_get_print_string(env, object, printed));
    CHECK(printed == "kept");
    OK(napi_get_print_string(env, text, printed));
    CHECK(printed == "a\xef\xbf\xbd");
    OK(napi_encode(env, text, &found));
    CHECK_TEXT(found, "97,239,191,189");
    OK(napi_encode(env, new_string(env, ""), &found));
    CHECK_TEXT(found, "undefined");
    STATUS(napi_encode(env, object, &found), napi_string_expected);

    napi_property_descriptor getter{};
    getter.utf8name = "computed";
    getter.getter = [](napi_env, napi_callback_info) -> napi_value { abort(); };
    OK(napi_define_properties(env, object, 1, &getter));
    OK(napi_set_named_property(env, object, "own", new_int(env, 1)));
    OK(napi_set_element(env, object, 0, new_int(env, 2)));
    for (auto [name, expected] :
         {std::pair{"own", "1"}, {"0", "2"}, {"push", "undefined"}, {"computed", "undefined"}}) {
        OK(napi_get_own_property_descriptor(env, object, name, &found));
        CHECK_TEXT(found, expected);
    }
}

VM_TEST(what_belongs_to_scripts_links_and_says_so) {
    napi_fast_native_scope scope;
    OK(napi_open_fast_native_scope(env, &scope));
    OK(napi_close_fast_native_scope(env, scope));
    OK(napi_set_store_global_ref(env, true));
    auto allow = [](const char *) { return true; };
    OK(napi_set_module_validate_callback(allow));
    STATUS(napi_set_module_validate_callback(allow), napi_generic_failure);
    napi_value result;
    size_t length;
    std::string stack = "old";
    STATUS(napi_get_shared_array_buffer_info(env, Construct(env, "Set"), nullptr, &length),
           napi_arraybuffer_expected);
    OK(napi_get_stack_trace(env, stack));
    CHECK(stack.empty());
    STATUS(napi_get_hybrid_stack_trace(env, stack), napi_generic_failure);
    THROWS(napi_run_actor(env, "a.abc", nullptr, &result),
           "Error: napi_run_actor is not supported: there is no script engine");
    STATUS(napi_load_module_with_path(env, "ets/a", &result), napi_pending_exception);
    CHECK_THROWN_WITH("nothing stands in for it");
}

VM_TEST(a_weak_map_forgets_keys_that_die) {
    Local<WeakMapRef> map = WeakMapRef::New(vm);
    Local<ObjectRef> kept = ObjectRef::New(vm);
    CHECK(map->IsWeakMap(vm) && !map->IsWeakSet(vm) && !kept->IsWeakMap(vm));
    map->Set(vm, kept, Text(vm, "first"));
    map->Set(vm, kept, Text(vm, "kept"));
    for (int round = 0; round < 10; round++) {
        {
            LocalScope scope(vm);
            map->Set(vm, Text(vm, "text"), NumberRef::New(vm, round));
            for (int i = 0; i < 10; i++) {
                Local<ObjectRef> key = ObjectRef::New(vm);
                map->Set(vm, key, key); // its own value does not keep it
            }
            CHECK(map->GetSize(vm) == 12);
        }
        collected(env);
        CHECK(map->GetSize(vm) == 2);
    }
    CHECK(map->GetTotalElements(vm) < 30);
    CHECK(map->GetKey(vm, 0) == Value(kept) && map->Has(vm, Text(vm, "text")));
    CHECK_VALUE(map->GetValue(vm, 0), "kept");
    CHECK_VALUE(map->GetKey(vm, 1), "text");
    CHECK_VALUE(map->GetValue(vm, 1), "9");
    CHECK(map->GetKey(vm, 2)->IsHole() && map->GetValue(vm, -1)->IsHole());
    CHECK_TEXT(CallMethod(env, map.ToNapiValue(), "delete", {kept.ToNapiValue()}), "true");
    CHECK(!map->Has(vm, kept) && map->GetSize(vm) == 1 && map->GetKey(vm, 0)->IsHole());
}

VM_TEST(a_weak_set_is_the_global_class) {
    Local<WeakSetRef> set = WeakSetRef::New(vm);
    napi_value self = set.ToNapiValue(), item = made_by(env, napi_create_object), result;
    set->Add(vm, Text(vm, "text"));
    CallMethod(env, self, "add", {item});
    CHECK(set->IsWeakSet(vm) && set->GetSize(vm) == 2 && set->GetTotalElements(vm) == 2);
    CHECK_VALUE(set->GetValue(vm, 0), "text");
    CHECK(are_same(env, set->GetValue(vm, 1).ToNapiValue(), item));
    CHECK_TEXT(CallMethod(env, self, "has", {item}), "true");
    THROWS(napi_call_function(env, item, get_named(env, self, "add"), 1, &item, &result),
           "TypeError: The receiver is not a WeakSet");
}

VM_TEST(a_set_iterator_gives_pairs) {
    Local<SetRef> set = SetRef::New(vm);
    for (const char *item : {"a", "b"}) set->Add(vm, Text(vm, item));
    Local<SetIteratorRef> iterator = SetIteratorRef::New(vm, set);
    CHECK(iterator->IsSetIterator(vm) && iterator->GetIndex() == 0);
    CHECK_VALUE(iterator->GetKind(vm), "entries");
    ecmascript::EcmaRuntimeCallInfo *info = iterator->GetEcmaRuntimeCallInfo(vm);
    CHECK_VALUE(SetIteratorRef::Next(vm, info), "a,a");
    CHECK(iterator->GetIndex() == 1);
    CHECK_VALUE(SetIteratorRef::Next(vm, info), "b,b");
    CHECK(SetIteratorRef::Next(vm, info)->IsUndefined());

    Local<MapRef> map = MapRef::New(vm);
    map->Set(vm, "key", Text(vm, "value"));
    Local<MapIteratorRef> keys = map->GetKeys(vm);
    CHECK_VALUE(keys->GetKind(vm), "keys");
    CHECK_VALUE(MapIteratorRef::Next(vm, keys->GetEcmaRuntimeCallInfo(vm)), "key");
}
