// A C++ host whose worker threads have Python plug-ins price its Sendable orders.
//
//     c++ -std=c++17 host.cpp -o host -pthread $(napi-py config --cflags --libs --embed)
//     PYTHONPATH=. ./host pricing:discount pricing:check
#include <napi_py.h>

#include <ark/shared_module.h>
#include <jsnapi.h>

#include <cstdio>
#include <string>
#include <thread>
#include <vector>

using namespace panda;

namespace {

constexpr uint32_t WORKERS = 3, ORDERS = 9;

napi_env EnvOf(EcmaVM *vm) { return reinterpret_cast<napi_env>(vm); }

JSValueRef ConstructOrder(JsiRuntimeCallInfo *info) {
    EcmaVM *vm = info->GetVM();
    Local<ObjectRef> order = info->GetThisRef();
    order->Set(vm, "quantity", info->GetCallArgRef(0));
    order->Set(vm, "price", info->GetCallArgRef(1));
    return **order;
}

// The one schema. Each field keeps the type of the value that it is declared with.
napi_value DefineOrder(napi_env env, void *) {
    const EcmaVM *vm = reinterpret_cast<NativeEngine *>(env)->GetEcmaVm();
    FunctionRef::SendablePropertiesInfos members;
    ObjectRef::SendablePropertiesInfo &fields = members.instancePropertiesInfo;
    for (const char *name : {"quantity", "price"}) {
        fields.keys.push_back(StringRef::NewFromUtf8(vm, name));
        fields.types.push_back(ObjectRef::SendableType::NONE);
        fields.attributes.emplace_back(NumberRef::New(vm, 0), true, true, false);
    }
    return JsValueFromLocalValue(FunctionRef::NewSendableClassFunction(
        vm, ConstructOrder, nullptr, nullptr, StringRef::NewFromUtf8(vm, "Order"), members,
        JSValueRef::Hole(vm)));
}

// Every VM gets the same class by this name, and so does Python.
Local<FunctionRef> OrderClass(EcmaVM *vm) {
    napi_value result = nullptr;
    ark_shared_module(EnvOf(vm), "shop.Order", NAPI_AUTO_LENGTH, DefineOrder, nullptr, &result);
    return LocalValueFromJsValue(result);
}

struct Shop {
    napi_py_interpreter *python;
    std::vector<const char *> plugins;
    SendableGlobal<SendableArrayRef> orders;
    std::vector<std::string> reports = std::vector<std::string>(ORDERS);
};

// The thread holds the GIL only inside the two kinds of napi_py call.
std::string Price(const Shop &shop, EcmaVM *vm, napi_value order) {
    TryCatch failure(vm);
    napi_value summary = nullptr;
    // Once an exception is pending, further calls do nothing.
    for (const char *plugin : shop.plugins)
        napi_py_call(shop.python, EnvOf(vm), plugin, 1, &order, nullptr);
    napi_py_call_method(shop.python, EnvOf(vm), order, "summary", 0, nullptr, &summary);
    Local<JSValueRef> text = failure.HasCaught() ? failure.GetAndClearException()->Get(vm, "stack")
                                                 : LocalValueFromJsValue(summary);
    return text->ToString(vm)->ToString(vm);
}

void Work(Shop &shop, uint32_t first) {
    EcmaVM *vm = JSNApi::CreateJSVM(RuntimeOption());
    for (uint32_t i = first; i < ORDERS; i += WORKERS) {
        LocalScope scope(vm);
        Local<JSValueRef> order = SendableArrayRef::GetValueAt(vm, shop.orders.ToLocal(vm), i);
        shop.reports[i] = Price(shop, vm, JsValueFromLocalValue(order));
    }
    JSNApi::DestroyJSVM(vm);
}

Local<SendableArrayRef> TakeOrders(EcmaVM *vm) {
    Local<SendableArrayRef> orders = SendableArrayRef::New(vm, ORDERS);
    for (uint32_t i = 0; i < ORDERS; i++) {
        Local<JSValueRef> arguments[] = {NumberRef::New(vm, 5 * i), NumberRef::New(vm, 2.5)};
        SendableArrayRef::SetProperty(vm, orders, i, OrderClass(vm)->Constructor(vm, arguments, 2));
    }
    return orders;
}

double Revenue(EcmaVM *vm, Local<SendableArrayRef> orders) {
    double sum = 0;
    for (uint32_t i = 0; i < orders->Length(vm); i++) {
        Local<ObjectRef> order = SendableArrayRef::GetValueAt(vm, orders, i);
        Local<NumberRef> quantity = order->Get(vm, "quantity"), price = order->Get(vm, "price");
        sum += quantity->Value() * price->Value();
    }
    return sum;
}

} // namespace

int main(int argc, char **argv) {
    Py_Initialize();
    napi_py_interpreter *python = napi_py_this_interpreter();
    if (python == nullptr) {
        PyErr_Print();
        return 1;
    }
    PyThreadState *mainThread = PyEval_SaveThread(); // so that the workers can take the GIL

    EcmaVM *vm = JSNApi::CreateJSVM(RuntimeOption());
    Shop shop{python, {argv + 1, argv + argc}, {vm, TakeOrders(vm)}};
    std::vector<std::thread> workers;
    for (uint32_t i = 0; i < WORKERS; i++) workers.emplace_back(Work, std::ref(shop), i);
    for (std::thread &worker : workers) worker.join();

    PyEval_RestoreThread(mainThread);
    int status = Py_FinalizeEx() < 0;
    napi_py_release_interpreter(python);

    // The orders outlive Python, with the prices that it set.
    for (uint32_t i = 0; i < ORDERS; i++) std::printf("Order %u: %s\n", i, shop.reports[i].c_str());
    std::printf("Revenue: %.2f\n", Revenue(vm, shop.orders.ToLocal(vm)));
    shop.orders.FreeSendableGlobalHandleAddr(vm);
    JSNApi::DestroyJSVM(vm);
    return status;
}
