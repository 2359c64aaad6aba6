/** Booleans, numbers, strings, BigInts and symbols. */
#ifndef ARK_PANDA_PRIMITIVES_H
#define ARK_PANDA_PRIMITIVES_H

#include <algorithm>
#include <string>

#include "value.h"

namespace panda {

class PrimitiveRef : public JSValueRef {
public:
    /** The primitive in a box from `ToObject`; empty for any other value. */
    Local<JSValueRef> GetValue(const EcmaVM *vm) const {
        if (detail::IsPending(vm)) return Undefined(vm);
        return IsJSPrimitiveRef(vm) ? Unboxed(vm) : Local<JSValueRef>();
    }
};

class BooleanRef : public PrimitiveRef {
public:
    static Local<BooleanRef> New(const EcmaVM *vm, bool input) {
        return detail::Make(vm, napi_get_boolean, input);
    }
    bool Value() const { return Boolean(); }
};

class IntegerRef : public PrimitiveRef {
public:
    static Local<IntegerRef> New(const EcmaVM *vm, int input) {
        return detail::Make(vm, napi_create_int32, input);
    }
    static Local<IntegerRef> NewFromUnsigned(const EcmaVM *vm, unsigned input) {
        return detail::Make(vm, napi_create_uint32, input);
    }
    int Value() const { return static_cast<int>(Wrap32(Number())); }
};

class NumberRef : public PrimitiveRef {
public:
    static Local<NumberRef> New(const EcmaVM *vm, double input) {
        return detail::Make(vm, napi_create_double, input);
    }
    static Local<NumberRef> New(const EcmaVM *vm, int32_t input) {
        return detail::Make(vm, napi_create_int32, input);
    }
    static Local<NumberRef> New(const EcmaVM *vm, uint32_t input) {
        return detail::Make(vm, napi_create_uint32, input);
    }
    /** Rounds beyond 2^53, as upstream does. `BigIntRef` and `ark_field_set_int64` are exact. */
    static Local<NumberRef> New(const EcmaVM *vm, int64_t input) {
        return detail::Make(vm, napi_create_int64, input);
    }
    ARK_INLINE double Value() const { return Number(); }
};

class StringRef : public PrimitiveRef {
public:
    static StringRef *Cast(JSValueRef *value) { return static_cast<StringRef *>(value); }

    /** A negative length means that the text ends at its first NUL. */
    static Local<StringRef> NewFromUtf8(const EcmaVM *vm, const char *utf8, int length = -1) {
        return detail::Make(vm, napi_create_string_utf8, length != 0 ? utf8 : "", Extent(length));
    }
    static Local<StringRef> NewFromUtf16(const EcmaVM *vm, const char16_t *utf16, int length = -1) {
        return detail::Make(vm, napi_create_string_utf16, length != 0 ? utf16 : u"",
                            Extent(length));
    }
    static Local<StringRef> NewFromUtf8WithoutStringTable(const EcmaVM *vm, const char *utf8,
                                                          int length = -1) {
        return NewFromUtf8(vm, utf8, length);
    }
    static Local<StringRef> NewFromUtf16WithoutStringTable(const EcmaVM *vm, const char16_t *utf16,
                                                           int length = -1) {
        return NewFromUtf16(vm, utf16, length);
    }
    /** Malformed UTF-8 becomes U+FFFD, as it does in `NewFromUtf8`. */
    static Local<StringRef> NewFromUtf8Replacement(const EcmaVM *vm, const char *utf8,
                                                   int length = -1) {
        return NewFromUtf8(vm, utf8, length);
    }
    static Local<StringRef>
    NewFromUtf8WithoutStringTableReplacement(const EcmaVM *vm, const char *utf8, int length = -1) {
        return NewFromUtf8(vm, utf8, length);
    }
    static Local<StringRef> GetNapiWrapperString(const EcmaVM *vm) {
        return NewFromUtf8(vm, "_napiwrapper");
    }

    std::string ToString(const EcmaVM *vm) const {
        const char *bytes = nullptr;
        size_t length = 0;
        return detail::Call(vm, ark_get_string_bytes, Handle(), &bytes, &length)
                   ? std::string(bytes, length)
                   : std::string();
    }
    /** In UTF-16 units. */
    uint32_t Length(const EcmaVM *vm) const {
        return Copy<char16_t>(vm, napi_get_value_string_utf16, nullptr, 0);
    }
    /** Counts the terminator. Unless `plain` is set, a NUL in the text takes two bytes. */
    size_t Utf8Length(const EcmaVM *vm, bool plain = false) const {
        size_t size = Copy<char>(vm, napi_get_value_string_utf8, nullptr, 0) + size_t{1};
        return plain ? size : size + CountNuls(vm);
    }
    /** Writes a terminator, and counts it. Unless `plain` is set, a NUL in the text is C0 80. */
    uint32_t WriteUtf8(const EcmaVM *vm, char *buffer, uint32_t length, bool plain = false) const {
        if (length == 0) return 1;
        uint32_t count = Copy(vm, napi_get_value_string_utf8, buffer, length);
        return (plain || count == 0 || std::strlen(buffer) == count
                    ? count
                    : WidenNuls(buffer, count, length)) +
               1;
    }
    /** Writes up to `length` units and no terminator; likewise `WriteLatin1`. */
    uint32_t WriteUtf16(const EcmaVM *vm, char16_t *buffer, uint32_t length) const {
        return CopyUnterminated(vm, napi_get_value_string_utf16, buffer, length);
    }
    uint32_t WriteLatin1(const EcmaVM *vm, char *buffer, uint32_t length) const {
        return CopyUnterminated(vm, napi_get_value_string_latin1, buffer, length);
    }
    uint32_t WriteLatin1WithoutSwitchState(const EcmaVM *vm, char *buffer, uint32_t length) const {
        return WriteLatin1(vm, buffer, length);
    }
    /** A local Uint8Array of its UTF-8. As upstream, the empty string gives `undefined`. */
    Local<TypedArrayRef> EncodeIntoUint8Array(const EcmaVM *vm) const {
        std::string text(Utf8Length(vm, true), '\0');
        size_t size = Copy(vm, napi_get_value_string_utf8, text.data(), text.size());
        void *bytes = nullptr;
        if (size == 0) return Undefined(vm);
        Local<JSValueRef> buffer = detail::Create(vm, napi_create_arraybuffer, size, &bytes);
        if (bytes != nullptr) std::memcpy(bytes, text.data(), size);
        return detail::Create(vm, ark_ohos_create_typedarray, napi_uint8_array, size, buffer,
                              size_t{0});
    }

private:
    static size_t Extent(int length) {
        return length < 0 ? NAPI_AUTO_LENGTH : static_cast<size_t>(length);
    }

    size_t CountNuls(const EcmaVM *vm) const {
        const char *bytes = nullptr;
        size_t length = 0;
        detail::Call(vm, ark_get_string_bytes, Handle(), &bytes, &length);
        return static_cast<size_t>(std::count(bytes, bytes + length, '\0'));
    }
    /** Gives the new count. What no longer fits in `room` is cut off, between two characters. */
    static uint32_t WidenNuls(char *buffer, uint32_t count, uint32_t room) {
        std::string wide;
        for (char byte : std::string(buffer, count))
            byte != '\0' ? wide.append(1, byte) : wide.append("\xC0\x80");
        size_t kept = std::min(wide.size(), size_t{room} - 1);
        while ((wide[kept] & 0xC0) == 0x80) kept--;
        buffer[wide.copy(buffer, kept)] = '\0';
        return static_cast<uint32_t>(kept);
    }

    template <typename C, typename F>
    uint32_t Copy(const EcmaVM *vm, F copy, C *buffer, size_t room) const {
        return static_cast<uint32_t>(detail::Read<size_t>(vm, copy, Handle(), buffer, room));
    }
    template <typename C, typename F>
    uint32_t CopyUnterminated(const EcmaVM *vm, F copy, C *buffer, uint32_t length) const {
        std::basic_string<C> units(std::min(length, Length(vm)) + size_t{1}, C{});
        uint32_t count = Copy(vm, copy, units.data(), units.size());
        std::copy_n(units.data(), count, buffer);
        return count;
    }
};

class BigIntRef : public PrimitiveRef {
public:
    static Local<BigIntRef> New(const EcmaVM *vm, uint64_t input) {
        return detail::Make(vm, napi_create_bigint_uint64, input);
    }
    static Local<BigIntRef> New(const EcmaVM *vm, int64_t input) {
        return detail::Make(vm, napi_create_bigint_int64, input);
    }
    static Local<JSValueRef> CreateBigWords(const EcmaVM *vm, bool sign, uint32_t size,
                                            const uint64_t *words) {
        return detail::MakeRegardless(vm, ark_ohos_create_bigint_words, int{sign}, size_t{size},
                                      words);
    }

    void BigIntToInt64(const EcmaVM *vm, int64_t *value, bool *lossless) const {
        detail::Call(vm, napi_get_value_bigint_int64, Handle(), value, lossless);
    }
    void BigIntToUint64(const EcmaVM *vm, uint64_t *value, bool *lossless) const {
        detail::Call(vm, napi_get_value_bigint_uint64, Handle(), value, lossless);
    }
    uint32_t GetWordsArraySize(const EcmaVM *vm) const {
        size_t count = 0;
        detail::Call(vm, ark_ohos_get_value_bigint_words, Handle(), nullptr, &count, nullptr);
        return static_cast<uint32_t>(count);
    }
    void GetWordsArray(const EcmaVM *vm, bool *signBit, size_t wordCount, uint64_t *words) const {
        int sign = 0;
        if (detail::Call(vm, ark_ohos_get_value_bigint_words, Handle(), &sign, &wordCount, words))
            *signBit = sign != 0;
    }
};

class SymbolRef : public PrimitiveRef {
public:
    static Local<SymbolRef> New(const EcmaVM *vm, Local<StringRef> description = {}) {
        return detail::MakeRegardless(vm, ark_ohos_create_symbol, description);
    }
    Local<StringRef> GetDescription(const EcmaVM *vm) const {
        Local<StringRef> text = detail::Make(vm, ark_get_symbol_description, Handle());
        return text->IsString(vm) ? text : StringRef::NewFromUtf8(vm, "");
    }
};

} // namespace panda

#endif
