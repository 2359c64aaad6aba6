/* The facade's functions, classes, references and native data. */
#include <stdexcept>
#include <thread>

#include "facade.h"

static JSValueRef Construct(JsiRuntimeCallInfo *info) {
    EcmaVM *vm = info->GetVM();
    LocalScope scope(vm);
    Local<ObjectRef> self = info->GetThisRef();
    CHECK(info->GetNewTargetRef() == info->GetFunctionRef());
    if (info->GetArgsNumber() > 0) self->Set(vm, "name", info->GetCallArgRef(0));
    return **self;
}

static JSValueRef Greet(JsiRuntimeCallInfo *info) {
    EcmaVM *vm = info->GetVM();
    LocalScope scope(vm);
    Local<StringRef> name = Local<ObjectRef>(info->GetThisRef())->Get(vm, "name");
    Local<StringRef> greeting =
        Text(vm, (static_cast<const char *>(info->GetData()) + name->ToString(vm)).c_str());
    return **greeting;
}

static char hello[] = "hello ";

static Local<FunctionRef> DefinePerson(EcmaVM *vm, NativePointerCallback deleter = nullptr,
                                       void *data = nullptr) {
    FunctionRef::SendablePropertiesInfos infos;
    Local<FunctionRef> greet = FunctionRef::NewSendable(vm, Greet, nullptr, hello);
    Add(vm, infos.instancePropertiesInfo, "name", Text(vm, ""));
    Add(vm, infos.staticPropertiesInfo, "legs", IntegerRef::New(vm, 2));
    Add(vm, infos.nonStaticPropertiesInfo, "greet", greet, SendableType::OBJECT);
    Add(vm, infos.nonStaticPropertiesInfo, "greeting",
        ObjectRef::CreateSendableAccessorData(vm, greet, JSValueRef::Undefined(vm)),
        SendableType::OBJECT);
    return FunctionRef::NewSendableClassFunction(vm, Construct, deleter, data, Text(vm, "Person"),
                                                 infos, JSValueRef::Hole(vm));
}

VM_TEST(a_sendable_class_has_fields_statics_methods_and_accessors) {
    Local<FunctionRef> person = DefinePerson(vm);
    Value arguments[] = {Text(vm, "ada")};
    Local<ObjectRef> ada = person->Constructor(vm, arguments, 1);
    CHECK(person->IsClassConstructor(vm) && ada->InstanceOf(vm, person));
    CHECK(ada->GetPrototype(vm) == person->GetFunctionPrototype(vm) &&
          person->Get(vm, "prototype")->IsNull());
    CHECK_VALUE(Local<FunctionRef>(ada->Get(vm, "greet"))->Call(vm, ada, nullptr, 0), "hello ada");
    CHECK_VALUE(ada->Get(vm, "greeting"), "hello ada");
    CHECK_VALUE(person->Get(vm, "legs"), "2");
    CHECK_VALUE(person->GetName(vm), "Person");
    CHECK(Local<ObjectRef>(person->Constructor(vm, nullptr, 0))->Get(vm, "name")->IsUndefined());
    arguments[0] = IntegerRef::New(vm, 1);
    CHECK(person->Constructor(vm, arguments, 1)->IsUndefined());
    CHECK_THROWN_WITH("mismatched type");
}

VM_TEST(a_child_class_inherits_only_from_a_sendable_class) {
    FunctionRef::SendablePropertiesInfos infos;
    Local<FunctionRef> person = DefinePerson(vm);
    Local<FunctionRef> child = FunctionRef::NewSendableClassFunction(
        vm, Construct, nullptr, nullptr, Text(vm, "Child"), infos, person);
    Value name = Text(vm, "bo");
    Local<ObjectRef> bo = child->Constructor(vm, &name, 1);
    CHECK(bo->InstanceOf(vm, person));
    CHECK_VALUE(bo->Get(vm, "greeting"), "hello bo");

    int deleted = 0;
    Local<FunctionRef> local = FunctionRef::NewClassFunction(vm, Construct, nullptr, nullptr);
    CHECK(FunctionRef::NewSendableClassFunction(vm, Construct, Count, &deleted, name, infos, local)
              ->IsUndefined());
    CHECK_THROWN_WITH("TypeError");
    JSNApi::TriggerGC(vm);
    CHECK(deleted == 0);
    Local<FunctionRef> derived = FunctionRef::NewClassFunction(vm, Construct, nullptr, nullptr);
    CHECK(derived->Inherit(vm, local) && derived->Constructor(vm, &name, 1)->InstanceOf(vm, local));
}

VM_TEST(a_returned_value_outlives_its_scope_and_a_collection) {
    auto callback = [](JsiRuntimeCallInfo *info) -> JSValueRef {
        JSValueRef result;
        {
            LocalScope scope(info->GetVM());
            result = **Text(info->GetVM(), "survivor");
        }
        JSNApi::TriggerGC(info->GetVM());
        CHECK(result.IsString(info->GetVM()) && !result.IsNumber());
        return result;
    };
    Local<FunctionRef> function = FunctionRef::New(vm, callback, nullptr);
    CHECK_VALUE(function->Call(vm, JSValueRef::Undefined(vm), nullptr, 0), "survivor");
    size_t references = 1;
    OK(napi_get_global_handle_count(env, &references));
    CHECK(references == 0);
}

VM_TEST(a_callback_sees_every_argument) {
    Local<FunctionRef> sum = FunctionRef::New(vm, [](JsiRuntimeCallInfo *info) -> Value {
        int total = 0;
        for (uint32_t i = 0; i < info->GetArgsNumber(); i++)
            total += info->GetCallArgRef(i)->Int32Value(info->GetVM());
        CHECK(info->GetCallArgRef(info->GetArgsNumber()).IsEmpty() &&
              info->GetNewTargetRef()->IsUndefined());
        return IntegerRef::New(info->GetVM(), total);
    });
    std::vector<Value> arguments;
    for (int i = 1; i <= 100; i++) arguments.push_back(IntegerRef::New(vm, i));
    CHECK_VALUE(sum->Call(vm, sum, arguments.data(), 100), "5050");
    CHECK(sum->Call(vm, sum, arguments.data(), -1)->IsUndefined());
    CHECK_THROWN_WITH("RangeError");
}

VM_TEST(a_cxx_exception_becomes_a_pending_error) {
    Local<FunctionRef> thrower = FunctionRef::New(vm, [](JsiRuntimeCallInfo *info) -> Value {
        LocalScope scope(info->GetVM());
        if (info->GetArgsNumber() == 0) throw std::runtime_error("out of cheese");
        throw 42;
    });
    Value self = thrower;
    CHECK(thrower->Call(vm, self, nullptr, 0)->IsUndefined());
    CHECK_THROWN("Error: out of cheese");
    thrower->Call(vm, self, &self, 1);
    CHECK_THROWN_WITH("C++ exception");
    {
        LocalScope scope(vm);
        NativePointerRef::New(vm, vm, [](void *, void *, void *) { throw 1; }, nullptr);
    }
    JSNApi::TriggerGC(vm);
}

VM_TEST(runaway_recursion_throws) {
    Local<FunctionRef> again = FunctionRef::New(vm, [](JsiRuntimeCallInfo *info) -> Value {
        return Local<FunctionRef>(info->GetFunctionRef())
            ->Call(info->GetVM(), info->GetThisRef(), nullptr, 0);
    });
    pthread_attr_t small;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 1 << 20) == 0);
    std::function<void()> call = [&] { again->Call(vm, again, nullptr, 0); };
    auto run = [](void *body) { return (*static_cast<decltype(call) *>(body))(), body; };
    pthread_t thread;
    CHECK(pthread_create(&thread, &small, run, &call) == 0 && pthread_join(thread, nullptr) == 0);
    pthread_attr_destroy(&small);
    CHECK_THROWN("RangeError: Maximum call stack size exceeded");
}

VM_TEST(deleters_run_once_their_owners_die) {
    int local = 0, shared = 0, replaced = 0;
    {
        LocalScope scope(vm);
        CHECK(NativePointerRef::New(vm, &local, Count, &local)->Value() == &local);
        CHECK(NativePointerRef::NewSendable(vm, &shared, Count, &shared)->IsSendable(vm));
        Local<FunctionRef> person = DefinePerson(vm, Count, &shared);
        CHECK(person->GetData(vm) == &shared);
        person->SetData(vm, &replaced, Count);
        person->SetName(vm, Text(vm, "Human"));
        CHECK(person->GetData(vm) == &replaced && person->GetName(vm)->ToString(vm) == "Human");

        Local<ObjectRef> object = ObjectRef::NewS(vm);
        object->SetNativePointerFieldCount(vm, 1);
        object->SetNativePointerField(vm, 0, &shared, Count, &shared);
        object->SetNativePointerField(vm, 1, &shared, Count, &shared);
        void *wrapped = nullptr;
        OK(napi_unwrap_sendable(env, JsValueFromLocalValue(object), &wrapped));
        CHECK(wrapped == &shared && object->GetNativePointerField(vm, 1) == nullptr);
        JSNApi::TriggerGC(vm);
        CHECK(local + shared + replaced == 0);
    }
    JSNApi::TriggerGC(vm, ecmascript::GCReason::OTHER, JSNApi::TRIGGER_GC_TYPE::SHARED_FULL_GC);
    CHECK(local == 1 && shared == 3 && replaced == 1);
}

static size_t References(napi_env env) {
    size_t count = 0;
    OK(napi_get_global_handle_count(env, &count));
    return count;
}

VM_TEST(globals_are_freed_by_hand_and_copyable_ones_by_themselves) {
    Global<ObjectRef> global;
    {
        LocalScope scope(vm);
        global = Global<ObjectRef>(vm, ObjectRef::New(vm));
        CopyableGlobal<StringRef> first(vm, Text(vm, "held")), second = first;
        CopyableGlobal<JSValueRef> third(second), moved = std::move(third);
        CHECK(References(env) == 4 && second->ToString(vm) == "held");
        first = second;
        first.Reset();
        CHECK(References(env) == 3 && first.ToLocal().IsEmpty());
    }
    JSNApi::TriggerGC(vm);
    Global<ObjectRef> alias = global;
    CHECK(References(env) == 1 && alias->IsObject(vm) &&
          Local<ObjectRef>(vm, global) == alias.ToLocal());
    global.FreeGlobalHandleAddr();
    CHECK(References(env) == 0 && global.IsEmpty() && alias.ToLocal()->IsUndefined());
    CHECK_THROWN_WITH("Stale reference");
}

VM_TEST(a_weak_global_calls_back_on_its_own_thread_unless_cancelled) {
    static std::thread::id thread;
    WeakRefClearCallBack count = [](void *counter) {
        thread = std::this_thread::get_id();
        ++*static_cast<int *>(counter);
    };
    for (auto make : {ObjectRef::New, ObjectRef::NewS}) {
        int calls = 0;
        Global<ObjectRef> weak, freed, strong;
        {
            LocalScope scope(vm);
            for (Global<ObjectRef> *global : {&weak, &freed, &strong}) {
                *global = Global<ObjectRef>(vm, make(vm));
                global->SetWeakCallback(&calls, count, count);
            }
            freed.FreeGlobalHandleAddr();
            strong.ClearWeak();
            JSNApi::TriggerGC(vm);
            CHECK(calls == 0 && weak.IsWeak() && !strong.IsWeak());
        }
        JSNApi::TriggerGC(vm);
        CHECK(calls == 2 && thread == std::this_thread::get_id());
        CHECK(weak.ToLocal()->IsUndefined() && strong->IsObject(vm));
        strong.FreeGlobalHandleAddr();
    }
}

TEST(ending_a_vm_calls_back_for_shared_objects_that_live_on) {
    EcmaVM *vm = JSNApi::CreateJSVM(RuntimeOption());
    int calls = 0;
    Global<ObjectRef>(vm, ObjectRef::NewS(vm)).SetWeakCallback(&calls, nullptr, [](void *counter) {
        ++*static_cast<int *>(counter);
    });
    JSNApi::DestroyJSVM(vm);
    CHECK(calls == 1);
}

VM_TEST(a_sendable_global_serves_every_thread) {
    SendableGlobal<FunctionRef> person(vm, DefinePerson(vm));
    auto work = [&] {
        EcmaVM *mine = JSNApi::CreateJSVM(RuntimeOption());
        for (int i = 0; i < scaled(2000); i++) {
            LocalScope scope(mine);
            Value name = Text(mine, "cy");
            Local<ObjectRef> cy = person->Constructor(mine, &name, 1);
            CHECK(Local<StringRef>(cy->Get(mine, "greeting"))->ToString(mine) == "hello cy" &&
                  !cy->IsNull());
        }
        JSNApi::DestroyJSVM(mine);
    };
    std::thread first(work), second(work);
    first.join();
    second.join();
    person.FreeSendableGlobalHandleAddr(vm);
    CHECK(*person == nullptr && person.ToLocal(vm).IsEmpty());
    CHECK(SendableGlobal<ObjectRef>(vm, ObjectRef::New(vm)).IsEmpty());
    CHECK_THROWN("TypeError: Cannot create a sendable reference with a non-sendable variable.");
}
