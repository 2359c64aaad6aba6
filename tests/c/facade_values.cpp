/* The facade's handles, primitives, objects and errors. */
#include <thread>

#include "facade.h"

VM_TEST(constants_and_numbers_answer_without_a_vm) {
    CHECK(JSValueRef::Undefined(vm)->IsUndefined() && !JSValueRef::Undefined(vm)->IsNull());
    CHECK(JSValueRef::Null(vm)->IsNull() && !JSValueRef::Null(vm).IsNull());
    CHECK(JSValueRef::Hole(vm)->IsHole() && JSValueRef::Hole(vm).IsNull() &&
          !JSValueRef::Hole(vm).IsEmpty());
    CHECK(!JSValueRef::Hole(vm)->IsUndefined() && !JSValueRef::Hole(vm)->IsObject(vm));
    CHECK(JSValueRef::True(vm)->IsTrue() && JSValueRef::False(vm)->IsFalse() &&
          BooleanRef::New(vm, true)->Value());
    CHECK(IntegerRef::New(vm, -7)->IsInt() && IntegerRef::New(vm, -7)->Value() == -7);
    CHECK(!IntegerRef::NewFromUnsigned(vm, 1U << 31)->IsInt());
    CHECK(NumberRef::New(vm, 3.0)->WithinInt32() && !NumberRef::New(vm, 3.0)->IsInt());
    CHECK(!NumberRef::New(vm, -0.0)->WithinInt32() && !NumberRef::New(vm, 0.5)->WithinInt32());
    CHECK(!Text(vm, "1")->IsNumber() && Text(vm, "1")->IsHeapObject());
    for (double number : {0.25, -1e300, 1e300, 0x1p52}) {
        CHECK(NumberRef::New(vm, number)->IsNumber() &&
              NumberRef::New(vm, number)->Value() == number);
        CHECK(NumberRef::New(vm, number) == NumberRef::New(vm, number));
    }
    for (int bits = 0; bits <= 52; bits++)
        for (int64_t integer :
             {int64_t{1} << bits, -(int64_t{1} << bits), (int64_t{1} << bits) - 1})
            CHECK(NumberRef::New(vm, integer)->Value() == static_cast<double>(integer));
    CHECK(std::isnan(NumberRef::New(vm, -std::nan(""))->Value()) &&
          NumberRef::New(vm, -HUGE_VAL)->Value() == -HUGE_VAL);
}

VM_TEST(a_large_integer_becomes_the_nearest_number_as_on_a_device) {
    for (int64_t exact : {int64_t{1} << 53, int64_t{1} << 62, INT64_MIN})
        CHECK(NumberRef::New(vm, exact)->IntegerValue(vm) == exact);
    for (int64_t inexact : {(int64_t{1} << 53) + 1, int64_t{1798899110123456789}, INT64_MAX})
        CHECK(NumberRef::New(vm, inexact)->Value() == static_cast<double>(inexact));
}

VM_TEST(values_convert_as_in_ecmascript) {
    CHECK(Text(vm, "12.9")->Int32Value(vm) == 12 && Text(vm, "-1")->Uint32Value(vm) == UINT32_MAX);
    CHECK(NumberRef::New(vm, HUGE_VAL)->IntegerValue(vm) == 0 && !Text(vm, "")->BooleaValue(vm));
    bool ok = false;
    CHECK(NumberRef::New(vm, 0x1p32 + 5)->GetValueInt32(ok) == 5 && ok);
    CHECK(NumberRef::New(vm, -1e30)->GetValueInt64(ok) == INT64_MIN);
    CHECK(Text(vm, "5")->GetValueDouble(ok) == 0 && !ok);
    CHECK(JSValueRef::Null(vm)->ToObject(vm)->IsUndefined());
    CHECK_VALUE(Local<PrimitiveRef>(Text(vm, "boxed")->ToObject(vm))->GetValue(vm), "boxed");
    CHECK(Value(NumberRef::New(vm, 1.5))->ToString(vm)->ToString(vm) == "1.5");
    CHECK_VALUE(JSValueRef::Null(vm)->Typeof(vm), "object");
    CHECK_VALUE(JSValueRef::True(vm)->ToBigInt(vm)->Typeof(vm), "bigint");
}

VM_TEST(strings_count_and_copy_as_upstream_does) {
    Local<StringRef> text = StringRef::NewFromUtf16(vm, u"h\u00e9\U0001F600");
    CHECK(text->Length(vm) == 4 && text->Utf8Length(vm) == 8);
    char bytes[8];
    CHECK(text->WriteUtf8(vm, bytes, sizeof bytes) == 8 && text->ToString(vm) == bytes);
    char16_t units[3] = {0, 0, u'!'};
    CHECK(text->WriteUtf16(vm, units, 2) == 2 && units[1] == u'\u00e9' && units[2] == u'!');
    CHECK(StringRef::NewFromUtf8(vm, "a\0b", 3)->ToString(vm) == std::string("a\0b", 3));
}

VM_TEST(bigints_and_symbols_keep_their_contents) {
    uint64_t words[] = {1, 2}, read[2] = {};
    Local<BigIntRef> big = BigIntRef::CreateBigWords(vm, true, 2, words);
    bool sign = false, lossless = true;
    big->GetWordsArray(vm, &sign, big->GetWordsArraySize(vm), read);
    CHECK(sign && read[0] == 1 && read[1] == 2 && big->IsJSShared(vm) &&
          !big->IsSendableObject(vm));
    int64_t low = 0;
    big->BigIntToInt64(vm, &low, &lossless);
    CHECK(low == -1 && !lossless);
    Local<SymbolRef> symbol = SymbolRef::New(vm, Text(vm, "tag"));
    CHECK(symbol->IsSymbol(vm) && !symbol->IsSendable(vm));
    CHECK_VALUE(symbol->GetDescription(vm), "tag");
}

VM_TEST(a_local_is_a_napi_value) {
    Local<ObjectRef> object = ObjectRef::New(vm);
    OK(napi_set_named_property(env, reinterpret_cast<napi_value>(*object), "x", new_int(env, 4)));
    CHECK(object->Get(vm, "x")->Int32Value(vm) == 4);
    CHECK(LocalValueFromJsValue(JsValueFromLocalValue(object)) == Value(object));
    auto address = reinterpret_cast<uintptr_t>(*object);
    CHECK(Value(address) == Value(object) && ObjectRef::Cast(*object)->Has(vm, Text(vm, "x")));
    CHECK_VALUE(JSNApi::NapiGetNamedProperty(vm, address, "x"), "4");
    CHECK(JSNApi::NapiGetNamedProperty(vm, reinterpret_cast<uintptr_t>(*Text(vm, "")), "x")
              ->IsHole());
    JSValueRef copy = **object;
    CHECK(copy.IsObject(vm) && JSNApi::CreateLocal(vm, copy) == Value(object));
}

TEST(a_handle_finds_its_vm_among_many) {
    napi_env envs[12];
    napi_value pointers[12];
    for (int i = 0; i < 12; i++) {
        OK(napi_create_ark_runtime(&envs[i]));
        OK(napi_create_external(envs[i], &envs[i], nullptr, nullptr, &pointers[i]));
    }
    for (int i = 0; i < 24; i++)
        CHECK(Local<NativePointerRef>(LocalValueFromJsValue(pointers[i % 12]))->Value() ==
              &envs[i % 12]);
    for (napi_env other : envs) OK(napi_destroy_ark_runtime(&other));
}

TEST(an_engine_made_for_a_vm_is_its_env) {
    RuntimeOption option;
    option.SetLogLevel(RuntimeOption::LOG_LEVEL::ERROR);
    EcmaVM *vm = JSNApi::CreateJSVM(option);
    NativeEngine *engine = new ArkNativeEngine(vm, nullptr);
    CHECK(engine->GetEcmaVm() == vm && JSNApi::GetEnv(vm) == engine);
    CHECK(LocalValueFromJsValue(new_string(reinterpret_cast<napi_env>(engine), "x"))->IsString(vm));
    JSNApi::SetEnv(vm, &option);
    delete engine;
    CHECK(JSNApi::GetEnv(vm) == &option && !JSNApi::HasPendingException(vm));
    JSNApi::DestroyJSVM(vm);
    JSNApi::DestroyJSVM(nullptr);
}

VM_TEST(local_objects_take_attributes) {
    Value keys[] = {Text(vm, "a"), Text(vm, "b")};
    PropertyAttribute attributes[] = {{IntegerRef::New(vm, 1), true, true, true},
                                      {IntegerRef::New(vm, 2), false, false, false}};
    Local<ObjectRef> object = ObjectRef::NewWithProperties(vm, 2, keys, attributes);
    CHECK(object->GetOwnPropertyNames(vm)->Length(vm) == 2 &&
          object->GetOwnEnumerablePropertyNames(vm)->Length(vm) == 1);
    PropertyAttribute found;
    CHECK(object->GetOwnProperty(vm, keys[1], found) && found.HasWritable() && !found.IsWritable());
    CHECK(!object->Set(vm, "b", keys[0]));
    CHECK_THROWN("TypeError: Cannot assign to read only property");
    CHECK(object->Delete(vm, keys[0]) && !object->HasOwnProperty(vm, keys[0]));
    CHECK(object->Set(vm, 3, keys[0]) && object->HasOwnProperty(vm, IntegerRef::New(vm, 3)));
    CHECK(object->Freeze(vm) == Value(object) && !object->Set(vm, 3, keys[1]));
    CHECK_THROWN_WITH("TypeError");
}

VM_TEST(a_shared_object_keeps_its_layout_and_types) {
    ObjectRef::SendablePropertiesInfo info;
    Add(vm, info, "count", IntegerRef::New(vm, 1));
    Add(vm, info, "any", JSValueRef::Null(vm), SendableType::GENERIC);
    for (int i = 0; i < 40; i++)
        Add(vm, info, ("f" + std::to_string(i)).c_str(), IntegerRef::New(vm, i));
    Local<ObjectRef> object = ObjectRef::NewSWithProperties(vm, info);
    CHECK(object->IsSendableObject(vm) && object->Get(vm, "f39")->Int32Value(vm) == 39);
    CHECK(object->Set(vm, "any", ObjectRef::NewS(vm)) &&
          !object->Set(vm, "count", Text(vm, "two")));
    CHECK_THROWN("TypeError: Cannot set sendable property with mismatched type");
    CHECK(!object->Set(vm, "other", IntegerRef::New(vm, 1)));
    CHECK_THROWN_WITH("in prevent extensions");

    Add(vm, info, "local", ObjectRef::New(vm));
    CHECK(ObjectRef::NewSWithProperties(vm, info)->IsUndefined());
    CHECK_THROWN("TypeError: Unknown SharedFieldType");
    info.types.pop_back();
    CHECK(ObjectRef::NewSWithProperties(vm, info)->IsUndefined());
    CHECK_THROWN_WITH("differ in length");
}

VM_TEST(a_sendable_array_grows_only_through_set) {
    Local<SendableArrayRef> array = SendableArrayRef::New(vm, 2);
    CHECK(array->IsSharedArray(vm) && !array->IsArray(vm) && ArrayRef::New(vm)->IsArray(vm));
    CHECK(SendableArrayRef::SetProperty(vm, array, 1, Text(vm, "one")));
    CHECK_VALUE(SendableArrayRef::GetValueAt(vm, array, 1), "one");
    CHECK(SendableArrayRef::GetValueAt(vm, array, 9)->IsUndefined());
    CHECK(!SendableArrayRef::SetProperty(vm, array, 2, Text(vm, "two")));
    CHECK_THROWN_WITH("The value of index is out of range.");
    CHECK(!SendableArrayRef::SetProperty(vm, IntegerRef::New(vm, 1), 0, array));
    CHECK_THROWN_WITH("TypeError");
    CHECK(array->Set(vm, 4, Text(vm, "four")) && array->Length(vm) == 5);
}

VM_TEST(the_first_exception_stays_until_it_is_taken) {
    Value first = Exception::ReferenceError(vm, Text(vm, "first")),
          second = Exception::TypeError(vm, Text(vm, "second"));
    CHECK_VALUE(second, "TypeError: second");
    CHECK(JSNApi::GetAndClearUncaughtException(vm).IsEmpty());
    {
        TryCatch guard(vm);
        JSNApi::ThrowException(vm, first);
        JSNApi::ThrowException(vm, second);
        CHECK(guard.HasCaught() && Value(guard.GetException()) == first && first->IsError(vm));
        CHECK(ObjectRef::New(vm)->IsUndefined() && SendableArrayRef::New(vm)->IsUndefined() &&
              ObjectRef::NewS(vm)->IsUndefined());
    }
    CHECK_THROWN("ReferenceError: first");
}

VM_TEST(an_empty_local_leaves_an_error) {
    Local<ObjectRef> empty;
    CHECK(*empty == nullptr && empty->Get(vm, "x")->IsUndefined());
    CHECK_THROWN_WITH("empty Local");
    CHECK(!ObjectRef::New(vm)->Set(vm, "x", empty));
    CHECK_THROWN_WITH("empty Local");
    CHECK(!empty->IsNumber());
    CHECK_THROWN_WITH("empty Local");
    CHECK(Local<StringRef>()->ToString(vm).empty());
    CHECK_THROWN_WITH("empty Local");
}

VM_TEST(a_wrong_cast_leaves_an_error) {
    Value text = Text(vm, "text");
    CHECK(Local<NumberRef>(text)->Value() == 0);
    CHECK_THROWN("TypeError: Need number");
    CHECK(Local<NativePointerRef>(text)->Value() == nullptr);
    CHECK_THROWN_WITH("TypeError");
    CHECK(Local<SendableArrayRef>(text)->Length(vm) == 0);
    CHECK_THROWN("TypeError: Need array");
    CHECK(Local<FunctionRef>(text)->Call(vm, text, nullptr, 0)->IsUndefined());
    CHECK_THROWN("TypeError: Need function");
    CHECK(Local<StringRef>(ObjectRef::New(vm))->Length(vm) == 0);
    CHECK_THROWN("TypeError: Need string");
}

VM_TEST(a_stale_or_foreign_handle_leaves_an_error) {
    Local<ObjectRef> object;
    {
        LocalScope scope(vm);
        object = ObjectRef::NewS(vm);
    }
    CHECK(!object->IsObject(vm));
    CHECK_THROWN_WITH("Stale handle");
    CHECK(!object->IsNumber());
    CHECK_THROWN_WITH("Stale handle");

    object = ObjectRef::NewS(vm);
    std::thread([object] {
        EcmaVM *other = JSNApi::CreateJSVM(RuntimeOption());
        napi_env env = static_cast<napi_env>(JSNApi::GetEnv(other));
        CHECK(object->Get(other, "x")->IsUndefined());
        CHECK_THROWN_WITH("another env");
        CHECK(Local<NumberRef>(object)->Value() == 0);
        CHECK_THROWN_WITH("another env");
        JSNApi::DestroyJSVM(other);
    }).join();
}

VM_TEST(a_scope_lets_one_value_escape) {
    Value escaped;
    {
        JsiFastNativeScope fast(vm);
        EscapeLocalScope scope(vm);
        escaped = scope.Escape(Text(vm, "kept"));
        CHECK(scope.Escape(Text(vm, "again"))->IsUndefined());
        CHECK_THROWN_WITH("Escape called twice");
    }
    CHECK_VALUE(escaped, "kept");
}

TEST(an_engine_is_the_env_of_whichever_vm_it_is_given) {
    NativeEngine *first = new ArkNativeEngine(JSNApi::CreateJSVM(RuntimeOption()), nullptr);
    EcmaVM *vm = JSNApi::CreateJSVM(RuntimeOption());
    auto *older = const_cast<EcmaVM *>(first->GetEcmaVm());
    CHECK(older != vm && (new ArkNativeEngine(vm, nullptr, false))->GetEcmaVm() == vm);
    JSNApi::DestroyJSVM(vm);
    JSNApi::DestroyJSVM(older);
}

VM_TEST(a_nul_takes_two_bytes_unless_the_text_is_asked_for_plain) {
    Local<StringRef> text = StringRef::NewFromUtf8(vm, "x\0y", 3);
    char bytes[8];
    CHECK(text->Utf8Length(vm) == 5 && text->Utf8Length(vm, true) == 4);
    CHECK(text->WriteUtf8(vm, bytes, 8) == 5 && strcmp(bytes, "x\xC0\x80y") == 0);
    CHECK(text->WriteUtf8(vm, bytes, 3) == 2 && strcmp(bytes, "x") == 0);
    CHECK(text->WriteUtf8(vm, bytes, 8, true) == 4 && memcmp(bytes, "x\0y", 4) == 0);
}

VM_TEST(upstream_lets_these_pass) {
    CHECK(BufferRef::New(vm, 8)->IsBuffer(vm) && BufferRef::New(vm, 8)->ByteLength(vm) == 8);
    CHECK(DateRef::New(vm, 2.5)->GetTime(vm) == 2.5);
    CHECK(SymbolRef::New(vm)->GetDescription(vm)->IsString(vm));
    CHECK(NumberRef::New(vm, 3)->ToEcmaObjectWithoutSwitchState(vm)->IsNumber());
    CHECK(DataViewRef::NewWithoutSwitchState(vm, ArrayBufferRef::New(vm, 4), 2, 9)->IsHole());
    Local<FunctionRef> empty = FunctionRef::New(vm, nullptr);
    CHECK(empty->IsFunction(vm));
    empty->Call(vm, empty, nullptr, 0);
    CHECK_THROWN_WITH("no callback");
}
