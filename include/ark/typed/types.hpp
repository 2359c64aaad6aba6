/** The C++ types that stand for values of the heap. */
#ifndef ARK_TYPED_TYPES_HPP
#define ARK_TYPED_TYPES_HPP

#include <limits>
#include <string_view>
#include <type_traits>

#include "env.hpp"

namespace ark {

template <typename T, typename Tag> class Field;
class Value;

namespace detail {

struct FieldType {
    uint32_t mask, refinements;
    /** That of the class which an object must have, or empty. */
    std::string brand;
};

/**
 * All that the layer knows about a type. A specialization has these:
 *
 * - `annotation` and `field` describe it to Python and to the heap.
 * - `fits` tells whether a value is one, and `get` then converts it. If the value is `owned`, that
 *   may take its root.
 * - `takes<V>` tells whether a V may be stored as one, and `lend` then converts it, or gives false.
 */
template <typename T, typename = void> struct Type {
    static constexpr bool known = false;
    template <typename V> static constexpr bool takes = false;
};

struct Known {
    static constexpr bool known = true;
    /** Why a value does not fit, if there is more to say than that its type is wrong. */
    static std::optional<Error> flaw(const ark_any &, const std::string &) { return {}; }
    /** Defines the classes that it names. */
    static Result<void> define() { return {}; }
};

inline ark_any absent() { return {ark_any_absent, {}}; }

ARK_DETAIL_HOT ark_any lend_root(ark_root root) {
    ark_any any{root != nullptr ? ark_any_root : ark_any_absent, {}};
    any.content.root = root;
    return any;
}

inline ark_any lend_text(std::string_view text) {
    ark_any any{ark_any_text, {}};
    any.content.text = {text.data(), text.size()};
    return any;
}

ARK_DETAIL_HOT bool holds(const ark_any &any, ark_kind kind) {
    return any.type == ark_any_root && ark_root_peek_kind(any.content.root) == kind;
}

/** Like an allocation, it fails only if memory has run out. */
inline ark_any copy_of(const ark_any &any) {
    if (any.type != ark_any_root && any.type != ark_any_text) return any;
    napi_env here = env();
    ark_any copy;
    if (ark_any_copy(here, &any, &copy) != napi_ok) raise(detail::failure(here));
    return copy;
}

inline ark_root copy_of(ark_root root) {
    return detail::copy_of(detail::lend_root(root)).content.root;
}

ARK_DETAIL_HOT ark_root take_root(ark_any &any, bool owned) {
    if (!owned) return detail::copy_of(any.content.root);
    any.type = ark_any_undefined;
    return any.content.root;
}

/** A result of the C API. */
struct Owned {
    Owned() { any.type = ark_any_undefined; }
    Owned(const Owned &) = delete;
    Owned &operator=(const Owned &) = delete;
    ARK_DETAIL_HOT ~Owned() { detail::release(any); }
    ark_any any;
};

template <typename T>
constexpr bool is_integer =
    std::is_integral_v<T> && !std::is_same_v<T, bool> &&
    sizeof(std::conditional_t<std::is_integral_v<T>, T, int>) <= 8; // T may be incomplete

template <> struct Type<bool> : Known {
    static std::string annotation() { return "bool"; }
    static FieldType field() { return {ark_field_boolean, ark_refine_exact, {}}; }
    static bool fits(const ark_any &any) { return any.type == ark_any_boolean; }
    static bool get(ark_any &any, bool) { return any.content.boolean; }
    template <typename V> static constexpr bool takes = std::is_same_v<V, bool>;
    static bool lend(bool value, ark_any &any) {
        any.type = ark_any_boolean;
        any.content.boolean = value;
        return true;
    }
};

template <typename T> Error out_of_range(const std::string &place) {
    return Error(place + " must be from " + std::to_string(std::numeric_limits<T>::min()) + " to " +
                     std::to_string(std::numeric_limits<T>::max()),
                 ark_cause_overflow, "RangeError");
}

template <typename T> struct Type<T, std::enable_if_t<is_integer<T>>> : Known {
    using Limits = std::numeric_limits<T>;
    static std::string annotation() { return "int"; }
    static FieldType field() {
        return {ark_field_number | ark_field_big_int, ark_refine_integer | ark_refine_exact, {}};
    }
    static ARK_DETAIL_HOT bool fits(const ark_any &any) {
        if (any.type != ark_any_integer && any.type != ark_any_unsigned) return false;
        if (any.type == ark_any_integer && any.content.integer < 0)
            return any.content.integer >= static_cast<int64_t>(Limits::min());
        return static_cast<uint64_t>(any.content.integer) <= static_cast<uint64_t>(Limits::max());
    }
    static T get(ark_any &any, bool) { return static_cast<T>(any.content.integer); }
    template <typename V> static constexpr bool takes = is_integer<V>;
    template <typename V> static ARK_DETAIL_HOT bool lend(V value, ark_any &any) {
        any.content.integer = static_cast<int64_t>(value);
        bool wraps = std::is_unsigned_v<V> && any.content.integer < 0;
        any.type = wraps ? ark_any_unsigned : ark_any_integer;
        return fits(any);
    }
    static std::optional<Error> flaw(const ark_any &any, const std::string &place) {
        if (any.type != ark_any_integer && any.type != ark_any_unsigned &&
            !detail::holds(any, ark_kind_bigint))
            return {};
        return out_of_range<T>(place);
    }
};

template <typename T>
struct Type<T, std::enable_if_t<std::is_enum_v<T>>> : Type<std::underlying_type_t<T>> {
    using Integer = std::underlying_type_t<T>;
    static T get(ark_any &any, bool owned) {
        return static_cast<T>(Type<Integer>::get(any, owned));
    }
    template <typename V> static constexpr bool takes = std::is_same_v<V, T>;
    static bool lend(T value, ark_any &any) {
        return Type<Integer>::lend(static_cast<Integer>(value), any);
    }
};

template <typename T>
struct Type<T, std::enable_if_t<std::is_same_v<T, double> || std::is_same_v<T, float>>> : Known {
    static std::string annotation() { return "float"; }
    static FieldType field() { return {ark_field_number, ark_refine_float | ark_refine_exact, {}}; }
    static ARK_DETAIL_HOT bool fits(const ark_any &any) {
        return ARK_DETAIL_LIKELY(any.type == ark_any_double) || any.type == ark_any_integer ||
               any.type == ark_any_unsigned;
    }
    static ARK_DETAIL_HOT T get(ark_any &any, bool) {
        if (ARK_DETAIL_LIKELY(any.type == ark_any_double))
            return static_cast<T>(any.content.number);
        return any.type == ark_any_integer ? static_cast<T>(any.content.integer)
                                           : static_cast<T>(any.content.large);
    }
    template <typename V>
    static constexpr bool takes = std::is_floating_point_v<V> || is_integer<V>;
    template <typename V> static ARK_DETAIL_HOT bool lend(V value, ark_any &any) {
        any.type = ark_any_double;
        any.content.number = static_cast<T>(value);
        return true;
    }
    static std::optional<Error> flaw(const ark_any &any, const std::string &place) {
        if (!detail::holds(any, ark_kind_bigint)) return {};
        return Error(place + " takes no int of over 64 bits; convert it with float()",
                     ark_cause_overflow, "RangeError");
    }
};

/** A view is good only while the value is, so it serves only as a parameter. */
template <typename T>
struct Type<T,
            std::enable_if_t<std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>>>
    : Known {
    static std::string annotation() { return "str"; }
    static FieldType field() { return {ark_field_string, ark_refine_exact, {}}; }
    static bool fits(const ark_any &any) {
        return any.type == ark_any_text || detail::holds(any, ark_kind_string);
    }
    static ARK_DETAIL_HOT T get(ark_any &any, bool) {
        ark_any_bytes text =
            any.type == ark_any_text ? any.content.text : ark_root_peek_text(any.content.root);
        return T(text.bytes, text.length);
    }
    template <typename V>
    static constexpr bool takes =
        std::is_convertible_v<const V &, std::string_view> && !std::is_null_pointer_v<V>;
    template <typename V> static bool lend(const V &value, ark_any &any) {
        if constexpr (std::is_pointer_v<V>) {
            any = value != nullptr ? lend_text(value) : ark_any{ark_any_null, {}};
        } else {
            any = lend_text(value);
        }
        return any.type == ark_any_text;
    }
};

template <typename T> constexpr bool is_optional = false;
template <typename T> constexpr bool is_optional<std::optional<T>> = true;

template <typename T>
struct Type<std::optional<T>, std::enable_if_t<Type<T>::known && !is_optional<T>>> : Type<T> {
    static std::string annotation() { return Type<T>::annotation() + " | None"; }
    static FieldType field() {
        FieldType type = Type<T>::field();
        type.mask |= ark_field_null | ark_field_undefined;
        return type;
    }
    static bool fits(const ark_any &any) { return any.type <= ark_any_null || Type<T>::fits(any); }
    static std::optional<T> get(ark_any &any, bool owned) {
        if (any.type <= ark_any_null) return std::nullopt;
        return Type<T>::get(any, owned);
    }
    template <typename V> static constexpr bool takes_optional(const std::optional<V> *) {
        return Type<T>::template takes<V>;
    }
    template <typename V> static constexpr bool takes_optional(const V *) {
        return std::is_same_v<V, std::nullopt_t> || Type<T>::template takes<V>;
    }
    template <typename V>
    static constexpr bool takes = takes_optional(static_cast<const V *>(nullptr));
    template <typename V> static bool lend(const V &value, ark_any &any) {
        any.type = ark_any_null;
        if constexpr (is_optional<V>) {
            return !value || Type<T>::lend(*value, any);
        } else if constexpr (!std::is_same_v<V, std::nullopt_t>) {
            return Type<T>::lend(value, any);
        }
        return true;
    }
};

/** The type as which a V goes into the heap, where none has been declared. */
template <typename V, typename = void> struct NaturalOf {
    using type = std::conditional_t<Type<std::string>::takes<V>, std::string, V>;
};
template <typename T, typename Tag> struct NaturalOf<Field<T, Tag>> {
    using type = T;
};
template <> struct NaturalOf<std::nullopt_t> {
    using type = std::optional<Value>;
};
template <typename V>
using Natural = typename NaturalOf<std::remove_cv_t<std::remove_reference_t<V>>>::type;

/** A field that is given as a value is read first. */
// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): each caller passes its own parameter
template <typename V> ARK_DETAIL_HOT const V &plain(const V &value) { return value; }
template <typename T, typename Tag> ARK_DETAIL_HOT T plain(const Field<T, Tag> &field) {
    return field.get();
}
template <typename V>
using Plain =
    std::remove_cv_t<std::remove_reference_t<decltype(detail::plain(std::declval<V &>()))>>;

template <typename T> constexpr bool is_storable = Type<T>::known;
template <> inline constexpr bool is_storable<std::string_view> = false;
template <typename T>
constexpr bool is_storable<std::optional<T>> = Type<std::optional<T>>::known && is_storable<T>;

/** In Python's words. */
ARK_DETAIL_COLD std::string type_name(const ark_any &any) {
    if (any.type == ark_any_absent) return "an empty reference";
    if (any.type <= ark_any_null) return "None";
    if (any.type == ark_any_boolean) return "bool";
    if (any.type == ark_any_double) return "float";
    if (Type<std::string>::fits(any)) return "str";
    if (any.type != ark_any_root || detail::holds(any, ark_kind_bigint)) return "int";
    if (detail::holds(any, ark_kind_function)) return "a function";
    Scope scope;
    napi_value object = nullptr, its_class = nullptr;
    ark_class_info info{};
    ark_any_to_value(scope.env, &any, &object);
    ark_get_class(scope.env, object, &its_class);
    if (ark_get_class_info(scope.env, its_class, &info) != napi_ok) return "an object";
    return detail::text_of(scope.env, info.name);
}

/** An annotation for people: each quoted class goes by the last part of its name. */
inline std::string without_quotes(std::string text) {
    for (size_t open; (open = text.find('\'')) != std::string::npos;) {
        size_t close = text.find('\'', open + 1);
        size_t last = text.find_last_of("'.:", close - 1);
        text.erase(close, 1).erase(open, last + 1 - open);
    }
    return text;
}

template <typename T> std::string name_in_words() { return without_quotes(Type<T>::annotation()); }

/** The error for a value that does not fit. `place` gives the words for where it is. */
template <typename T, typename Place>
ARK_DETAIL_COLD Error mismatch(const ark_any &any, Place place,
                               ark_cause cause = ark_cause_field_type) {
    std::string where = place();
    if (std::optional<Error> error = Type<T>::flaw(any, where)) return *error;
    return Error(where + " must be " + name_in_words<T>() + ", not " + detail::type_name(any),
                 cause, "TypeError");
}

template <typename T, typename Place> ARK_DETAIL_HOT Result<T> take(Owned &value, Place place) {
    static_assert(is_storable<T>, "ark: the heap has no values of this type");
    if (ARK_DETAIL_LIKELY(Type<T>::fits(value.any))) return Type<T>::get(value.any, true);
    return mismatch<T>(value.any, place);
}

template <typename T, typename Place> Result<T> take(napi_env env, napi_value handle, Place place) {
    Owned value;
    ARK_TRY(detail::check(env, ark_any_from_value(env, handle, &value.any)));
    return take<T>(value, place);
}

/** `any` is good while `value` is. */
template <typename T, typename V, typename Place>
ARK_DETAIL_HOT Result<void> lend(const V &value, ark_any &any, Place place) {
    static_assert(Type<T>::template takes<V>, "ark: the value has the wrong type");
    if constexpr (Type<T>::template takes<V>) {
        if (!ARK_DETAIL_LIKELY(Type<T>::lend(value, any))) return mismatch<T>(any, place);
    }
    return {};
}

template <typename T, typename V, typename Place>
Result<napi_value> handle_as(napi_env env, const V &value, Place place) {
    ark_any any;
    const auto &given = detail::plain(value);
    ARK_TRY(lend<T>(given, any, place));
    return detail::handle_of(env, any);
}

inline const char *the_value() { return "The value"; }

} // namespace detail
} // namespace ark

#endif
