/* What upstream does and does not do while an exception is pending, and its rarer methods. */
#include "facade.h"

static JSValueRef Second(JsiRuntimeCallInfo *info) { return **info->GetCallArgRef(1); }

static void Throw(EcmaVM *vm) {
    JSNApi::ThrowException(vm, Exception::Error(vm, Text(vm, "first")));
}

VM_TEST(conversions_give_nothing_while_an_exception_is_pending) {
    Value seven = NumberRef::New(vm, 7), text = Text(vm, "7"), object = ObjectRef::New(vm);
    Local<PrimitiveRef> box = seven->ToObject(vm);
    Throw(vm);
    CHECK(seven->Int32Value(vm) == 0 && seven->Uint32Value(vm) == 0);
    CHECK(seven->IntegerValue(vm) == 0 && !seven->IsStrictEquals(vm, seven));
    for (Value result : std::initializer_list<Value>{
             seven->ToNumber(vm), seven->ToBoolean(vm), text->ToString(vm), text->ToBigInt(vm),
             object->ToObject(vm), object->ToEcmaObject(vm), object->ToNativePointer(vm),
             object->Typeof(vm), box->GetValue(vm)})
        CHECK(result->IsUndefined());
    CHECK_THROWN("Error: first");
}

VM_TEST(primitives_are_made_and_read_while_an_exception_is_pending) {
    const uint64_t words[] = {5};
    Value box = NumberRef::New(vm, 7)->ToObject(vm);
    Throw(vm);
    CHECK(NumberRef::New(vm, 7)->Value() == 7 && NumberRef::New(vm, 7)->BooleaValue(vm));
    CHECK(Text(vm, "é")->ToString(vm) == "é" && Text(vm, "é")->Length(vm) == 1);
    CHECK(Text(vm, "é")->Utf8Length(vm) == 3);
    CHECK(BigIntRef::New(vm, int64_t{1})->IsBigInt(vm) && box->IsJSPrimitiveInt(vm));
    CHECK(Local<BigIntRef>(BigIntRef::CreateBigWords(vm, true, 1, words))->GetWordsArraySize(vm) ==
          1);
    CHECK(SymbolRef::New(vm, Text(vm, "s"))->GetDescription(vm)->ToString(vm) == "s");
    CHECK_THROWN("Error: first");
}

VM_TEST(objects_are_left_alone_while_an_exception_is_pending) {
    static int native;
    Value key = Text(vm, "key");
    Local<ObjectRef> object = ObjectRef::New(vm);
    Local<SendableMapRef> map = SendableMapRef::New(vm);
    Local<SendableSetRef> set = SendableSetRef::New(vm);
    Local<SendableArrayRef> array = SendableArrayRef::New(vm, 2);
    Local<SendableArrayBufferRef> buffer = SendableArrayBufferRef::New(vm, 8);
    Local<SharedInt8ArrayRef> view = SharedInt8ArrayRef::New(vm, buffer, 2, 4);
    Local<FunctionRef> function = FunctionRef::NewSendable(vm, Second, nullptr, &native);
    PropertyAttribute found;
    ObjectRef::SendablePropertiesInfo none;
    object->Set(vm, key, key);
    object->SetNativePointerFieldCount(vm, 1);
    map->Set(vm, key, key);
    set->Add(vm, key);
    Throw(vm);
    CHECK(!object->Has(vm, key) && !object->HasOwnProperty(vm, key) && !object->Delete(vm, key));
    CHECK(!object->GetOwnProperty(vm, key, found) && !map->Has(vm, key));
    CHECK(map->GetSize(vm) + map->GetTotalElements(vm) + set->GetSize(vm) + array->Length(vm) == 0);
    CHECK(view->ByteLength(vm) + view->ByteOffset(vm) + view->ArrayLength(vm) == 0);
    CHECK(buffer->ByteLength(vm) == 0 && buffer->GetBuffer(vm) != nullptr);
    CHECK(function->GetData(vm) == nullptr && !function->IsNative(vm));
    for (Value result : std::initializer_list<Value>{
             ObjectRef::NewS(vm), ObjectRef::NewSWithProperties(vm, none),
             NativePointerRef::NewSendable(vm, &native), SendableArrayBufferRef::New(vm, 1),
             SharedInt8ArrayRef::New(vm, buffer, 0, 1),
             FunctionRef::NewSendable(vm, Second, nullptr), object->GetPrototype(vm),
             object->GetOwnPropertyNames(vm), object->Freeze(vm),
             object->GetOwnEnumerablePropertyNames(vm), map->Get(vm, key), map->GetKey(vm, 0),
             map->GetEntries(vm), set->GetValue(vm, 0), view->GetArrayBuffer(vm)})
        CHECK(result->IsUndefined());
    object->SetNativePointerField(vm, 0, &native);
    buffer->Detach(vm);
    map->Clear(vm);
    set->Add(vm, array);
    CHECK_THROWN("Error: first");
    CHECK(object->GetNativePointerField(vm, 0) == nullptr && !buffer->IsDetach(vm));
    CHECK(map->GetSize(vm) == 1 && set->GetSize(vm) == 1 && object->Has(vm, key));
}

VM_TEST(text_converts_to_a_bigint_as_in_ecmascript) {
    const char *huge = "-340282366920938463463374607431768211457";
    const char *cases[][2] = {{" 12\n", "12"}, {"", "0"},
                              {"-0", "0"},     {"+007", "7"},
                              {"0o17", "15"},  {"0B101", "5"},
                              {huge, huge},    {"0xFFffFFffFFffFFffF", "295147905179352825855"}};
    for (auto [text, expected] : cases) CHECK_VALUE(Text(vm, text)->ToBigInt(vm), expected);
    CHECK_VALUE(Text(vm, "9")->ToObject(vm)->ToBigInt(vm), "9");
    for (const char *text : {"1.5", "1e3", "-", "0x", "-0x1", "0b2", "1n", "1 2", "Infinity"}) {
        CHECK(Text(vm, text)->ToBigInt(vm)->IsUndefined());
        CHECK_THROWN_WITH("SyntaxError");
    }
    Text(vm, std::string(320001, '1').c_str())->ToBigInt(vm);
    CHECK_THROWN_WITH("RangeError");
    NumberRef::New(vm, 1)->ToBigInt(vm);
    CHECK_THROWN_WITH("TypeError");
}

VM_TEST(buffers_and_views_answer_the_queries_of_upstreams_node_api) {
    Local<BufferRef> buffer = BufferRef::New(vm, 3);
    CHECK(buffer->ByteLength(vm) == 3 && buffer->IsArrayBuffer(vm) && buffer->GetBuffer(vm));
    Local<ArrayBufferRef> bytes = Text(vm, "hé!")->EncodeIntoUint8Array(vm)->GetArrayBuffer(vm);
    CHECK(bytes->ByteLength(vm) == 4 && memcmp(bytes->GetBuffer(vm), "hé!", 4) == 0);
    bool is = false, pending = true;
    size_t length = 0, offset = 0;
    void *data = nullptr;
    JSValueRef *viewed = nullptr;
    DataViewRef::New(vm, bytes, 1, 2)->GetDataViewInfo(vm, is, &length, &data, &viewed, &offset);
    CHECK(is && length == 2 && offset == 1 && data == bytes->GetBuffer(vm) && viewed->IsBuffer(vm));
    CHECK(!bytes->IsDetachedArraybuffer(vm, is) && is);
    bytes->DetachedArraybuffer(vm, is);
    CHECK(bytes->IsDetachedArraybuffer(vm, is) && !bytes->IsHashMap(vm));
    uint32_t count = 0;
    SendableArrayRef::New(vm, 5)->TryGetArrayLength(vm, &pending, &is, &count);
    CHECK(!pending && is && count == 5);
}

VM_TEST(functions_are_called_on_bare_pointers) {
    Local<FunctionRef> function = FunctionRef::NewConcurrentWithName(vm, JSValueRef::Undefined(vm),
                                                                     Second, nullptr, "second");
    CHECK_VALUE(function->GetName(vm), "second");
    JSValueRef copy = **Text(vm, "b"),
               *arguments[] = {*Local<ObjectRef>(ObjectRef::NewObject(vm)), &copy};
    CHECK(function->CallForNapi(vm, nullptr, arguments, 2)->ToString(vm)->ToString(vm) == "b");
    CHECK(function->CallForNapi(vm, nullptr, nullptr, 2)->IsHole());
    CHECK_THROWN_WITH("TypeError");
    Local<FunctionRef> cls = FunctionRef::NewClassFunction(vm, Second, nullptr, nullptr);
    CHECK(cls->ConstructorOptimize(vm, arguments, 2)->InstanceOf(vm, cls));
    size_t before = JSNApi::GetGlobalHandleCount(vm);
    CopyableGlobal<FunctionRef> global(vm, cls);
    CHECK(JSNApi::GetGlobalHandleCount(vm) == before + 1);
}
