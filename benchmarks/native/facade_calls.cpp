// The same work through the facade and through the C API. Prints: case, C ns, facade ns.
#include <jsnapi.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

using namespace panda;
using Value = Local<JSValueRef>;

namespace {

constexpr int BATCH = 500, ROUNDS = 1500;

// Careful C looks at every status, as the facade does.
#define OK(call) (__builtin_expect((call) == napi_ok, 1) ? void() : std::abort())

template <typename T> void Use(T value) { asm volatile("" : : "g"(value)); }
void Use(double value) { asm volatile("" : : "X"(value)); }
template <typename T> void Use(Local<T> local) { Use(*local); }

template <typename F>
__attribute__((noinline, aligned(64))) double Sample(const EcmaVM *vm, F body) {
    LocalScope scope(vm);
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < BATCH; i++) body(i);
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
               .count() /
           BATCH;
}

template <typename C, typename F>
void Compare(const EcmaVM *vm, const char *name, C inC, F inFacade) {
    double c = 1e9, facade = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        c = std::min(c, Sample(vm, inC));
        facade = std::min(facade, Sample(vm, inFacade));
    }
    if (JSNApi::HasPendingException(vm)) std::abort();
    std::printf("%s\t%f\t%f\n", name, c, facade);
}

napi_value DoubleInC(napi_env env, napi_callback_info info) {
    size_t count = 1;
    napi_value value;
    double number;
    OK(napi_get_cb_info(env, info, &count, &value, nullptr, nullptr));
    OK(napi_get_value_double(env, value, &number));
    OK(napi_create_double(env, 2 * number, &value));
    return value;
}

JSValueRef DoubleInFacade(JsiRuntimeCallInfo *info) {
    return **NumberRef::New(info->GetVM(), 2 * Local<NumberRef>(info->GetCallArgRef(0))->Value());
}

napi_value ConstructInC(napi_env env, napi_callback_info info) {
    size_t count = 3;
    napi_value arguments[3], self;
    OK(napi_get_cb_info(env, info, &count, arguments, &self, nullptr));
    OK(napi_set_named_property(env, self, "x", arguments[0]));
    OK(napi_set_named_property(env, self, "id", arguments[1]));
    OK(napi_set_named_property(env, self, "name", arguments[2]));
    return self;
}

JSValueRef ConstructInFacade(JsiRuntimeCallInfo *info) {
    EcmaVM *vm = info->GetVM();
    Local<ObjectRef> self = info->GetThisRef();
    self->Set(vm, "x", info->GetCallArgRef(0));
    self->Set(vm, "id", info->GetCallArgRef(1));
    self->Set(vm, "name", info->GetCallArgRef(2));
    return **self;
}

} // namespace

int main() {
    EcmaVM *vm = JSNApi::CreateJSVM(RuntimeOption());
    auto env = reinterpret_cast<napi_env>(vm);

    Value values[] = {NumberRef::New(vm, 1.5), IntegerRef::New(vm, 7),
                      StringRef::NewFromUtf8(vm, "hello world")};
    napi_value handles[3];
    ark_property properties[3];
    FunctionRef::SendablePropertiesInfos infos;
    ObjectRef::SendablePropertiesInfo &fields = infos.instancePropertiesInfo;
    const char *names[] = {"x", "id", "name"};
    for (int i = 0; i < 3; i++) {
        fields.keys.push_back(StringRef::NewFromUtf8(vm, names[i]));
        fields.types.push_back(ObjectRef::SendableType::NONE);
        fields.attributes.emplace_back(values[i], true, true, true);
        handles[i] = JsValueFromLocalValue(values[i]);
        properties[i] = {JsValueFromLocalValue(fields.keys[i]), handles[i], napi_default_jsproperty,
                         ark_sendable_none, nullptr};
    }
    Local<ObjectRef> object = ObjectRef::NewSWithProperties(vm, fields);
    Local<SendableArrayRef> array = SendableArrayRef::New(vm, BATCH);
    Local<StringRef> key = fields.keys[0];
    Local<NumberRef> number = values[0];
    Local<FunctionRef> function = FunctionRef::NewSendable(vm, DoubleInFacade, nullptr);
    Local<FunctionRef> cls = FunctionRef::NewSendableClassFunction(
        vm, ConstructInFacade, nullptr, nullptr, key, infos, JSValueRef::Hole(vm));
    napi_value cObject = JsValueFromLocalValue(object), cArray = JsValueFromLocalValue(array),
               cKey = JsValueFromLocalValue(key), cNumber = handles[0], cFunction, cClass;
    ark_native_body body{DoubleInC, nullptr, nullptr, nullptr, 0};
    OK(ark_create_function(env, nullptr, &body, true, &cFunction));
    body.callback = ConstructInC;
    ark_class_definition definition{cKey, nullptr, nullptr, body, {3, properties}, {}, {}};
    OK(ark_new_sendable_class_function(env, &definition, &cClass));

// The C side of a case, whose last argument is `&result`.
#define IN_C(type, call)                                                                           \
    [=]([[maybe_unused]] int i) {                                                                  \
        type result;                                                                               \
        OK(call);                                                                                  \
        Use(result);                                                                               \
    }
#define DO_C(call) [=]([[maybe_unused]] int i) { OK(call); }
#define IN_FACADE(expression)                                                                      \
    [=, &fields]([[maybe_unused]] int i) {                                                         \
        (void)fields;                                                                              \
        Use(expression);                                                                           \
    }

    Compare(
        vm, "open and close a scope",
        [=](int) {
            napi_handle_scope scope;
            OK(napi_open_handle_scope(env, &scope));
            OK(napi_close_handle_scope(env, scope));
        },
        [=](int) { LocalScope scope(vm); });
    Compare(vm, "create a double", IN_C(napi_value, napi_create_double(env, i + 0.5, &result)),
            IN_FACADE(NumberRef::New(vm, i + 0.5)));
    Compare(vm, "read a double", IN_C(double, napi_get_value_double(env, cNumber, &result)),
            IN_FACADE(number->Value()));
    Compare(vm, "create an 11-byte string",
            IN_C(napi_value, napi_create_string_utf8(env, "hello world", 11, &result)),
            IN_FACADE(StringRef::NewFromUtf8(vm, "hello world", 11)));
    Compare(vm, "test a type", IN_C(napi_valuetype, napi_typeof(env, cKey, &result)),
            IN_FACADE(key->IsString(vm)));
    Compare(vm, "test an object for null", IN_C(napi_valuetype, napi_typeof(env, cObject, &result)),
            IN_FACADE(object->IsNull()));
    Compare(vm, "get by C string",
            IN_C(napi_value, napi_get_named_property(env, cObject, "x", &result)),
            IN_FACADE(object->Get(vm, "x")));
    Compare(vm, "set by C string", DO_C(napi_set_named_property(env, cObject, "x", cNumber)),
            IN_FACADE(object->Set(vm, "x", number)));
    Compare(vm, "get by kept key", IN_C(napi_value, napi_get_property(env, cObject, cKey, &result)),
            IN_FACADE(object->Get(vm, key)));
    Compare(vm, "set by kept key", DO_C(napi_set_property(env, cObject, cKey, cNumber)),
            IN_FACADE(object->Set(vm, key, number)));
    Compare(vm, "get an element", IN_C(napi_value, napi_get_element(env, cArray, i, &result)),
            IN_FACADE(SendableArrayRef::GetValueAt(vm, array, i)));
    Compare(vm, "set an element", DO_C(napi_set_element(env, cArray, i, cNumber)),
            IN_FACADE(SendableArrayRef::SetProperty(vm, array, i, number)));
    Compare(vm, "empty array",
            IN_C(napi_value, napi_create_sendable_array_with_length(env, 0, &result)),
            IN_FACADE(SendableArrayRef::New(vm)));
    Compare(vm, "object with 3 properties",
            IN_C(napi_value, ark_new_s_with_properties(env, 3, properties, &result)),
            IN_FACADE(ObjectRef::NewSWithProperties(vm, fields)));
    Compare(vm, "instance with 3 fields",
            IN_C(napi_value, napi_new_instance(env, cClass, 3, handles, &result)),
            IN_FACADE(cls->Constructor(vm, values, 3)));
    Compare(vm, "call a native function",
            IN_C(napi_value, napi_call_function(env, cObject, cFunction, 1, handles, &result)),
            IN_FACADE(function->Call(vm, object, values, 1)));
    Compare(
        vm, "create and delete a reference",
        [=](int) {
            napi_ref reference;
            OK(napi_create_reference(env, cObject, 1, &reference));
            OK(napi_delete_reference(env, reference));
        },
        [=](int) { CopyableGlobal<ObjectRef> global(vm, object); });
    JSNApi::DestroyJSVM(vm);
}
