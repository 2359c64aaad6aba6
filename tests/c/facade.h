/* What the facade's tests share. They are written as code for upstream is. */
#pragma once

#include <string>

#include "check.h"
#include "ecmascript/napi/include/jsnapi.h"
#include "native_engine/impl/ark/ark_native_engine.h"

using namespace panda;
using Value = Local<JSValueRef>;
using SendableType = ObjectRef::SendableType;

/* A test with a `vm` over the harness's `env`. A last collection frees its functions' data. */
#define VM_TEST(name)                                                                              \
    static void name##_body(napi_env env, EcmaVM *vm);                                             \
    TEST(name) {                                                                                   \
        auto *vm = const_cast<EcmaVM *>(reinterpret_cast<NativeEngine *>(env)->GetEcmaVm());       \
        {                                                                                          \
            LocalScope scope(vm);                                                                  \
            name##_body(env, vm);                                                                  \
        }                                                                                          \
        JSNApi::TriggerGC(vm);                                                                     \
    }                                                                                              \
    static void name##_body([[maybe_unused]] napi_env env, [[maybe_unused]] EcmaVM *vm)

#define CHECK_VALUE(local, expected) CHECK_TEXT(JsValueFromLocalValue(local), expected)
#define CHECK_THROWN_WITH(part) CHECK(strstr(take_exception(env), part) != nullptr)

inline Local<StringRef> Text(const EcmaVM *vm, const char *text) {
    return StringRef::NewFromUtf8(vm, text);
}

inline void Add(const EcmaVM *vm, ObjectRef::SendablePropertiesInfo &info, const char *key,
                Value value, SendableType type = SendableType::NONE) {
    info.keys.push_back(Text(vm, key));
    info.types.push_back(type);
    info.attributes.emplace_back(value, true, true, false);
}

/* A deleter whose hint is the counter. */
inline void Count(void *, void *, void *counter) { ++*static_cast<int *>(counter); }
