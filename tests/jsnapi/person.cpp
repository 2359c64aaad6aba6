#include <jsnapi.h>

#include <iostream>
#include <thread>

using namespace panda;

static JSValueRef Construct(JsiRuntimeCallInfo *info) {
    EcmaVM *vm = info->GetVM();
    LocalScope scope(vm);
    Local<ObjectRef> self = info->GetThisRef();
    self->Set(vm, "name", info->GetCallArgRef(0));
    return **self; // outlives `scope`
}

int main() {
    EcmaVM *vm = JSNApi::CreateJSVM(RuntimeOption());
    {
        LocalScope scope(vm);
        FunctionRef::SendablePropertiesInfos infos;
        ObjectRef::SendablePropertiesInfo &fields = infos.instancePropertiesInfo;
        fields.keys.push_back(StringRef::NewFromUtf8(vm, "name"));
        fields.types.push_back(ObjectRef::SendableType::NONE); // typed after its value: a string
        fields.attributes.emplace_back(StringRef::NewFromUtf8(vm, ""), true, true, false);
        Local<FunctionRef> person = FunctionRef::NewSendableClassFunction(
            vm, Construct, nullptr, nullptr, StringRef::NewFromUtf8(vm, "Person"), infos,
            JSValueRef::Hole(vm));

        Local<JSValueRef> arguments[] = {StringRef::NewFromUtf8(vm, "ada")};
        Local<ObjectRef> ada = person->Constructor(vm, arguments, 1);

        SendableGlobal<ObjectRef> shared(vm, ada);
        std::thread([&shared] {
            EcmaVM *worker = JSNApi::CreateJSVM(RuntimeOption());
            shared.ToLocal(worker)->Set(worker, "name", StringRef::NewFromUtf8(worker, "Ada"));
            JSNApi::DestroyJSVM(worker);
        }).join();
        shared.FreeSendableGlobalHandleAddr(vm);

        std::cout << ada->Get(vm, "name")->ToString(vm)->ToString(vm) << '\n'; // Ada
    }
    JSNApi::DestroyJSVM(vm);
}
