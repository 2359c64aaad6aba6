/** A value whose type is known only at run time. */
#ifndef ARK_TYPED_VALUE_HPP
#define ARK_TYPED_VALUE_HPP

#include "types.hpp"

namespace ark {

/** Any sendable value, as `Any` is in Python. It is also the way to and from Node-API. */
class Value {
public:
    /** None. */
    Value() = default;
    Value(const Value &other) : any_(detail::copy_of(other.any_)) {}
    Value(Value &&other) noexcept { std::swap(any_, other.any_); }
    Value &operator=(Value other) noexcept {
        std::swap(any_, other.any_);
        return *this;
    }
    ~Value() { detail::release(any_); }

    /** From any type that this layer knows. */
    template <typename V> static Result<Value> of(std::nothrow_t, const V &value) {
        return of_type<detail::Natural<V>>(detail::plain(value), detail::the_value);
    }
    template <typename V> static Value of(const V &value) {
        return of(std::nothrow, value).value();
    }
    /** From a handle of any env of this thread. */
    static Result<Value> from_handle(std::nothrow_t, napi_env env, napi_value handle) {
        Value value;
        if (ark_any_from_value(env, handle, &value.any_) == napi_ok) return value;
        return Error("The handle is stale, or its value is not sendable", ark_cause_not_sendable);
    }
    static Value from_handle(napi_env env, napi_value handle) {
        return from_handle(std::nothrow, env, handle).value();
    }
    /** A handle in the innermost scope of `env`. */
    Result<napi_value> to_handle(std::nothrow_t, napi_env env) const {
        napi_value handle = nullptr;
        if (ark_any_to_value(env, &any_, &handle) == napi_ok) return handle;
        return Error("The env has ended, or memory has run out", ark_cause_bad_argument);
    }
    napi_value to_handle(napi_env env) const { return to_handle(std::nothrow, env).value(); }

    bool is_none() const { return any_.type <= ark_any_null; }
    template <typename T> bool is() const { return detail::Type<T>::fits(any_); }
    template <typename T> Result<T> as(std::nothrow_t) const {
        static_assert(detail::is_storable<T>, "ark: the heap has no values of this type");
        if (!is<T>()) return detail::mismatch<T>(any_, detail::the_value);
        ark_any lent = any_;
        return detail::Type<T>::get(lent, false);
    }
    template <typename T> T as() const { return as<T>(std::nothrow).value(); }

    /** As `of`, but checked and converted as a T. `place` gives the words for it in an error. */
    template <typename T, typename V, typename Place>
    static Result<Value> of_type(const V &given, Place place) {
        ark_any lent{};
        ARK_TRY(detail::lend<T>(given, lent, place));
        Value value;
        napi_env env = detail::env();
        ARK_TRY(detail::check(env, ark_any_copy(env, &lent, &value.any_)));
        return value;
    }

private:
    friend detail::Access;
    ark_any any_{ark_any_null, {}};
};

namespace detail {

template <> struct Type<Value> : Known {
    static std::string annotation() { return "Any"; }
    static FieldType field() { return {ark_field_generic, 0, {}}; }
    static bool fits(const ark_any &any) { return any.type != ark_any_absent; }
    static Value get(ark_any &any, bool owned) {
        Value value;
        Access::any(value) = owned ? std::exchange(any, ark_any{}) : detail::copy_of(any);
        return value;
    }
    template <typename V> static constexpr bool takes = Type<Natural<V>>::known;
    template <typename V> static bool lend(const V &value, ark_any &any) {
        if constexpr (std::is_same_v<V, Value>) {
            any = Access::any(value);
            return true;
        } else {
            return Type<Natural<V>>::lend(value, any);
        }
    }
};

} // namespace detail
} // namespace ark

#endif
