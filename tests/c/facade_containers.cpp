/* The facade's maps, sets, buffers, serialization, JSON and promises. */
#include "facade.h"

template <typename Map> static void CheckMap(napi_env env, EcmaVM *vm) {
    Local<Map> map = Map::New(vm);
    for (const char *key : {"a", "b", "c"}) map->Set(vm, key, Text(vm, key));
    map->Set(vm, IntegerRef::New(vm, 1), Text(vm, "one"));
    map->Delete(vm, Text(vm, "b"));
    CHECK(map->GetSize(vm) == 3 && map->GetTotalElements(vm) == 4);
    CHECK(map->Has(vm, "a") && !map->Has(vm, Text(vm, "b")) && map->Get(vm, "b")->IsUndefined());
    CHECK(map->GetKey(vm, 1)->IsHole() && map->GetValue(vm, -1)->IsHole());
    CHECK_VALUE(map->GetKey(vm, 3), "1");
    CHECK_VALUE(map->GetValue(vm, 3), "one");
    CHECK_VALUE(map->Get(vm, NumberRef::New(vm, 1.0)), "one");

    auto entries = map->GetEntries(vm);
    CHECK(entries->IsSharedMapIterator(vm) == map->IsSharedMap(vm) &&
          entries->IsMapIterator(vm) == map->IsMap(vm));
    CHECK_VALUE(ArrayRef::GetValueAt(vm, Local<ObjectRef>(entries->Next(vm))->Get(vm, "value"), 0),
                "a");
    map->Clear(vm);
    CHECK(Local<ObjectRef>(entries->Next(vm))->Get(vm, "done")->IsTrue());
}

VM_TEST(both_kinds_of_map_keep_their_entries_in_order) {
    CheckMap<MapRef>(env, vm);
    CheckMap<SendableMapRef>(env, vm);
}

VM_TEST(sendable_maps_and_sets_refuse_local_values) {
    Local<SendableSetRef> set = SendableSetRef::New(vm);
    for (int i = 0; i < 2; i++) set->Add(vm, Text(vm, "once"));
    set->Add(vm, ObjectRef::New(vm));
    CHECK_THROWN_WITH("Only accept sendable value");
    CHECK(set->IsSharedSet(vm) && set->GetSize(vm) == 1);
    CHECK_VALUE(set->GetValue(vm, 0), "once");
    SendableMapRef::New(vm)->Set(vm, "key", SetRef::New(vm));
    CHECK_THROWN_WITH("Only accept sendable value");
    CHECK(Local<SendableMapRef>(SendableArrayRef::New(vm))->GetSize(vm) == 0);
    CHECK_THROWN_WITH("TypeError");
}

VM_TEST(json_builds_local_objects_and_writes_any) {
    Local<ObjectRef> parsed = JSON::Parse(vm, Text(vm, R"({"a": [1, "x"]})"));
    CHECK(!parsed->IsSendable(vm) && parsed->Get(vm, "a")->IsArray(vm));
    ObjectRef::SendablePropertiesInfo info;
    Add(vm, info, "x", NumberRef::New(vm, 1.5));
    parsed->Set(vm, "b", ObjectRef::NewSWithProperties(vm, info));
    CHECK_VALUE(JSON::Stringify(vm, parsed), R"({"a":[1,"x"],"b":{"x":1.5}})");
    CHECK(JSON::Parse(vm, Text(vm, "{"))->IsUndefined());
    CHECK_THROWN_WITH("SyntaxError");
}

VM_TEST(promise_callbacks_run_as_pending_jobs) {
    Local<PromiseCapabilityRef> capability = PromiseCapabilityRef::New(vm);
    auto recover = [](JsiRuntimeCallInfo *info) { return info->GetCallArgRef(0); };
    Local<PromiseRef> recovered =
        capability->GetPromise(vm)->Catch(vm, FunctionRef::New(vm, recover));
    recovered = recovered->Finally(vm, FunctionRef::New(vm, recover));
    CHECK(capability->Reject(vm, Text(vm, "reason")) && recovered->IsPromise(vm));
    CHECK_VALUE(recovered->GetPromiseState(vm), "Pending");
    JSNApi::ExecutePendingJob(vm);
    CHECK_VALUE(recovered->GetPromiseState(vm), "Fulfilled");
    CHECK_VALUE(recovered->GetPromiseResult(vm), "reason");
}
