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

VM_TEST(serialization_clones_shared_objects_unless_told_not_to) {
    Local<ObjectRef> message = ObjectRef::New(vm);
    Local<SendableArrayRef> shared = SendableArrayRef::New(vm, 3);
    message->Set(vm, "shared", shared);
    Value none = JSValueRef::Undefined(vm);
    for (bool clone : {true, false}) {
        void *data =
            clone ? JSNApi::SerializeValue(vm, message, none, none)
                  : JSNApi::SerializeValue(vm, message, none, none, SerializeOptions(false, false));
        Local<ObjectRef> copy = JSNApi::DeserializeValue(vm, data, nullptr);
        JSNApi::DeleteSerializationData(data);
        Local<SendableArrayRef> inside = copy->Get(vm, "shared");
        CHECK(!(copy == message) && (inside == shared) != clone && inside->Length(vm) == 3);
    }
    JSNApi::DeleteSerializationData(nullptr);
}

VM_TEST(a_failed_serialization_gives_null_and_throws_nothing) {
    Value none = JSValueRef::Undefined(vm);
    std::string error;
    CHECK(JSNApi::SerializeValue(vm, SymbolRef::New(vm), none, none) == nullptr);
    CHECK(JSNApi::SerializeValue(vm, none, Text(vm, "no list"), none) == nullptr);
    CHECK(JSNApi::SerializeValueWithError(vm, SymbolRef::New(vm), none, none, error) == nullptr);
    CHECK(error.find("ymbol") != std::string::npos && !JSNApi::HasPendingException(vm));
    CHECK(JSNApi::DeserializeValue(vm, nullptr, nullptr)->IsUndefined());
    CHECK_THROWN_WITH("null pointer");
}

VM_TEST(a_shared_view_sees_the_hosts_memory) {
    int32_t numbers[4] = {1, 2, 3, 4};
    int deleted = 0;
    {
        LocalScope scope(vm);
        Local<SendableArrayBufferRef> buffer =
            SendableArrayBufferRef::New(vm, numbers, sizeof numbers, Count, &deleted);
        Local<SharedInt32ArrayRef> view = SharedInt32ArrayRef::New(vm, buffer, 4, 2);
        CHECK(view->IsJSSharedInt32Array(vm) && !view->IsJSSharedUint32Array(vm) &&
              !view->IsInt32Array(vm));
        CHECK(view->ArrayLength(vm) == 2 && view->ByteLength(vm) == 8 && view->ByteOffset(vm) == 4);
        CHECK(view->GetArrayBuffer(vm) == buffer && buffer->GetBuffer(vm) == numbers);
        CHECK(view->Set(vm, 1, IntegerRef::New(vm, 9)) && numbers[2] == 9);

        CHECK(SharedInt32ArrayRef::New(vm, buffer, 1, 1)->IsUndefined());
        CHECK_THROWN("RangeError: The offset cannot be an integral multiple of elementSize.");
        CHECK(SharedUint8ArrayRef::New(vm, buffer, 0, 17)->IsUndefined());
        CHECK_THROWN("RangeError: The newByteLength is out of range.");
        CHECK(SharedUint8ArrayRef::New(vm, ArrayBufferRef::New(vm, 1), 0, 1)->IsUndefined());
        CHECK_THROWN("TypeError: Need arraybuffer");
        CHECK(SendableArrayBufferRef::New(vm, -1)->IsUndefined());
        CHECK_THROWN_WITH("negative");

        for (int i = 0; i < 2; i++) buffer->Detach(vm);
        CHECK(buffer->IsDetach(vm) && buffer->ByteLength(vm) == 0 && view->ArrayLength(vm) == 0);
        CHECK(SendableArrayBufferRef::New(vm, nullptr, 8, Count, &deleted)->ByteLength(vm) == 0);
    }
    JSNApi::TriggerGC(vm);
    CHECK(deleted == 1);
}

VM_TEST(serialization_moves_a_local_buffer_with_its_views) {
    Local<ArrayBufferRef> buffer = ArrayBufferRef::New(vm, 16);
    static_cast<double *>(buffer->GetBuffer(vm))[1] = 2.5;
    Local<DataViewRef> bytes = DataViewRef::New(vm, buffer, 3, 5);
    CHECK(bytes->ByteOffset() == 3 && bytes->ByteLength() == 5 &&
          bytes->GetArrayBuffer(vm) == buffer);
    Local<ArrayRef> transfer = ArrayRef::New(vm), message = ArrayRef::New(vm);
    ArrayRef::SetValueAt(vm, transfer, 0, buffer);
    ArrayRef::SetValueAt(vm, message, 0, Float64ArrayRef::New(vm, buffer, 8, 1));
    ArrayRef::SetValueAt(vm, message, 1, DateRef::New(vm, 1000));

    void *data = JSNApi::SerializeValue(vm, message, transfer, JSValueRef::Undefined(vm));
    Value copy = JSNApi::DeserializeValue(vm, data, nullptr);
    JSNApi::DeleteSerializationData(data);
    Local<TypedArrayRef> view = ArrayRef::GetValueAt(vm, copy, 0);
    CHECK(buffer->IsDetach(vm) && view->IsFloat64Array(vm) && !view->IsSharedTypedArray(vm));
    CHECK_VALUE(view->Get(vm, 0), "2.5");
    CHECK(Local<DateRef>(ArrayRef::GetValueAt(vm, copy, 1))->GetTime(vm) == 1000);
}
