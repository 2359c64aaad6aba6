/**
 * Classes, their fields, and references to their instances.
 *
 *     struct Entity : ark::Class<Entity> {
 *         ARK_FIELD(x, double);
 *         ARK_FIELD_DEFAULT(speed, 1.0, double);
 *         double step(double dt) { return x += speed * dt; }
 *         ARK_METHOD(step, "dt");
 *     };
 *
 * The struct is a view of one word, which points to the object. Its fields take no room in it.
 */
#ifndef ARK_TYPED_OBJECT_HPP
#define ARK_TYPED_OBJECT_HPP

#include <atomic>
#include <cstring>
#include <functional>
#include <tuple>

#include "../atomic.h"
#include "value.hpp"

/* Each member adds two overloads: one that counts it, and one that gives it by its number. */
#define ARK_DETAIL_MEMBER(tag)                                                                     \
    using tag##_index = decltype(ark_count(::ark::detail::Of<ArkSelf>{}, ::ark::detail::Most{}));  \
    static_assert(tag##_index::value < ::ark::detail::MAX_MEMBERS, "ark: too many members");       \
    [[maybe_unused]] friend ::ark::detail::Index<tag##_index::value + 1> ark_count(                \
        ::ark::detail::Of<ArkSelf>, ::ark::detail::Rank<tag##_index::value + 1>) {                 \
        return {};                                                                                 \
    }                                                                                              \
    [[maybe_unused]] friend tag ark_member(::ark::detail::Of<ArkSelf>, tag##_index) { return {}; }

#define ARK_DETAIL_FIELD(field, defaulted, value, ...)                                             \
    struct ark_field_##field {                                                                     \
        using ArkOwner = ArkSelf;                                                                  \
        using ArkType = __VA_ARGS__;                                                               \
        [[maybe_unused]] static constexpr bool ark_is_field = true, ark_has_default = defaulted;   \
        static const char *ark_name() { return #field; }                                           \
        [[maybe_unused]] static auto ark_default() { return value; }                               \
    };                                                                                             \
    ARK_DETAIL_MEMBER(ark_field_##field)                                                           \
    [[no_unique_address]] ::ark::Field<__VA_ARGS__, ark_field_##field> field

/** Declares a field by its name and its type. */
#define ARK_FIELD(name, ...) ARK_DETAIL_FIELD(name, false, 0, __VA_ARGS__)
/** Declares a field by its name, its default and its type. */
#define ARK_FIELD_DEFAULT(name, value, ...) ARK_DETAIL_FIELD(name, true, value, __VA_ARGS__)

/**
 * Gives Python and Node-API a member function, which may be static. The options are those of
 * `Module::def`.
 */
#define ARK_METHOD(name, ...)                                                                      \
    struct ark_method_##name {                                                                     \
        [[maybe_unused]] static constexpr bool ark_is_field = false;                               \
        static const char *ark_name() { return #name; }                                            \
        static constexpr auto ark_pointer() { return &ArkSelf::name; }                             \
        static auto ark_options() { return std::make_tuple(__VA_ARGS__); }                         \
    };                                                                                             \
    ARK_DETAIL_MEMBER(ark_method_##name) static_assert(true)

/** Says that Python defines the class, as "module:name". The struct may leave fields out. */
#define ARK_PYTHON_CLASS(name)                                                                     \
    [[maybe_unused]] friend constexpr std::string_view ark_python_name(                            \
        ::ark::detail::Of<ArkSelf>) {                                                              \
        return name;                                                                               \
    }                                                                                              \
    static_assert(std::string_view(name).find(':') != std::string_view::npos,                      \
                  "ark: name a Python class as \"module:name\"")

namespace ark {

/** What every class extends. An instance is made by `ark::make`, and held by a `Ref`. */
class Object {
public:
    Object() = default;
    Object(const Object &) = delete;
    Object &operator=(const Object &) = delete;

private:
    friend detail::Access;
    ark_root ark_root_ = nullptr;
};

/** The base of the class `Self`, which extends `Base`. */
template <typename Self, typename Base = Object> struct Class : Base {
    static_assert(std::is_base_of_v<Object, Base>, "ark: a class can extend only an ark::Class");
    using ArkSelf = Self;
    using ArkBase = Base;
};

template <typename T> class Ref;

namespace detail {

constexpr int MAX_MEMBERS = 128;
template <typename T> struct Of {};
template <int N> using Index = std::integral_constant<int, N>;
template <int N> struct Rank : Rank<N - 1> {};
template <> struct Rank<0> {};
using Most = Rank<MAX_MEMBERS>;
template <typename T> Index<0> ark_count(Of<T>, Rank<0>);
template <typename T> constexpr std::string_view ark_python_name(Of<T>) { return {}; }

template <typename T> constexpr bool is_class = std::is_base_of_v<Object, T>;
template <typename T> constexpr bool is_foreign() { return !ark_python_name(Of<T>{}).empty(); }

/** A field finds the view at its own address. That the view has not grown proves it to be there. */
template <typename T> constexpr bool is_well_formed() {
    static_assert(is_class<T>, "ark: a class must extend ark::Class");
    static_assert(std::is_same_v<typename T::ArkSelf, T>,
                  "ark: a class must extend ark::Class<Self> or ark::Class<Self, Base>");
    static_assert(sizeof(T) == sizeof(Object),
                  "ark: a class can have no virtual function, and no data but its ARK_FIELDs");
    return true;
}

/** The shared class that T stands for, or NULL as yet. It is never released. */
template <typename T> inline std::atomic<ark_root> shared_class{nullptr};

template <typename T> const std::string &brand_of();
template <typename T> std::string class_name();
/** Whether an object is a T. It defines or binds the class if need be. */
template <typename T> Result<bool> recognize(ark_root object);
template <typename T> Result<void> define_class();

/** Not `cold`, or GCC 12 takes all the code after an `is_instance` for cold too. */
template <typename T> __attribute__((noinline)) bool is_instance_slowly(ark_root object) {
    return recognize<T>(object).value_or(false);
}

template <typename T> ARK_DETAIL_HOT bool is_instance(ark_root object) {
    ark_root known = shared_class<T>.load(std::memory_order_acquire);
    return ARK_DETAIL_LIKELY(ark_root_peek_instance(object, known)) ||
           is_instance_slowly<T>(object);
}

ARK_DETAIL_HOT ark_root root_of(const Object &object) { return Access::root(object); }
ARK_DETAIL_HOT void point(Object &view, ark_root root) { Access::root(view) = root; }

ARK_DETAIL_COLD ark_field create_field(std::atomic<ark_field> &place, const char *name) {
    ark_field made = nullptr, first = nullptr;
    if (ark_field_create(env(), name, NAPI_AUTO_LENGTH, &made) != napi_ok) return nullptr;
    if (place.compare_exchange_strong(first, made)) return made;
    ark_field_delete(made);
    return first;
}

/** By its bits, since `-ffast-math` assumes that there is none. */
ARK_DETAIL_HOT bool is_nan(double number) {
    uint64_t bits;
    std::memcpy(&bits, &number, sizeof bits);
    return bits << 1 > uint64_t{0x7FF} << 53;
}

/* Arithmetic on integers. Each gives false unless the result is the true one. */
template <typename T, typename V> bool exactly(std::plus<>, T a, V b, T &result) {
    return !__builtin_add_overflow(a, b, &result);
}
template <typename T, typename V> bool exactly(std::minus<>, T a, V b, T &result) {
    return !__builtin_sub_overflow(a, b, &result);
}
template <typename T, typename V> bool exactly(std::multiplies<>, T a, V b, T &result) {
    return !__builtin_mul_overflow(a, b, &result);
}
template <typename T, typename V> bool exactly(std::divides<>, T a, V b, T &result) {
    return b != 0 && !__builtin_add_overflow(__int128_t{a} / b, 0, &result);
}

} // namespace detail

/**
 * A member that `ARK_FIELD` has declared. It reads and is assigned like a T. Each read and each
 * write is atomic, but `+=` and the like are one of each.
 */
template <typename T, typename Tag> class Field {
    static_assert(detail::is_storable<T>, "ark: a field cannot have this type");

public:
    Field() = default;
    /** To keep the value, name its type, or call `get`. */
    Field(const Field &) = delete;

    ARK_DETAIL_HOT Result<T> get(std::nothrow_t) const {
        ark_any any;
        if (ARK_DETAIL_LIKELY(peek(any))) return detail::Type<T>::get(any, false);
        return read(root());
    }
    ARK_DETAIL_HOT T get() const {
        ark_any any;
        if (ARK_DETAIL_LIKELY(peek(any))) return detail::Type<T>::get(any, false);
        return read_or_raise(root());
    }
    ARK_DETAIL_HOT operator T() const { return get(); }

    /** An integer field takes no double, and no integer that T would hold only in part. */
    template <typename V> ARK_DETAIL_HOT Result<void> set(std::nothrow_t, const V &value) {
        ark_any any;
        const auto &given = detail::plain(value);
        ARK_TRY(detail::lend<T>(given, any, place));
        if (ARK_DETAIL_LIKELY(poke(any))) return {};
        return write(root(), any);
    }
    template <typename V> ARK_DETAIL_HOT Field &operator=(const V &value) {
        set(std::nothrow, value).value();
        return *this;
    }
    Field &operator=(const Field &other) { return operator= <Field>(other); }

    /** These give the new value. An integer that would wrap is a failure. */
    template <typename V> ARK_DETAIL_HOT T operator+=(const V &other) {
        return update(std::plus<>(), detail::plain(other));
    }
    template <typename V> ARK_DETAIL_HOT T operator-=(const V &other) {
        return update(std::minus<>(), detail::plain(other));
    }
    template <typename V> ARK_DETAIL_HOT T operator*=(const V &other) {
        return update(std::multiplies<>(), detail::plain(other));
    }
    template <typename V> ARK_DETAIL_HOT T operator/=(const V &other) {
        return update(std::divides<>(), detail::plain(other));
    }
    T operator++() { return *this += 1; }
    T operator--() { return *this -= 1; }
    T operator++(int) { return (*this += 1) - 1; }
    T operator--(int) { return (*this -= 1) + 1; }

    /** Adds in one step, so that no thread's update is lost, and gives the sum. */
    template <typename V> Result<T> atomic_add(std::nothrow_t, const V &delta) {
        static_assert(detail::is_integer<T> || std::is_floating_point_v<T>,
                      "ark: only a number can be added to");
        const auto &amount = detail::plain(delta);
        detail::Scope scope;
        napi_env env = scope.env;
        napi_value key = ARK_TRY(detail::handle_of(env, detail::lend_text(Tag::ark_name())));
        napi_value object = nullptr, old = nullptr;
        if (ark_root_get_value(env, root(), &object) != napi_ok ||
            ark_field_get(env, object, handle(), &old) != napi_ok)
            return refusal(env, root());
        // The heap's own addition would store a sum that T cannot hold.
        for (bool stored = false;;) {
            T before = ARK_TRY(detail::take<T>(env, old, place));
            T sum = ARK_TRY(combine(std::plus<>(), before, amount));
            napi_value fresh = ARK_TRY(detail::handle_as<T>(env, sum, place));
            if (ark_atomic_compare_exchange(env, object, key, old, fresh, &stored, &old) != napi_ok)
                return refusal(env, root());
            if (stored) return sum;
        }
    }
    template <typename V> T atomic_add(const V &delta) {
        return atomic_add(std::nothrow, delta).value();
    }

    /** Reaches into a `Ref`, an array, a map, a channel or a lock. None is an empty one. */
    auto operator->() const {
        if constexpr (detail::is_optional<T>) {
            return get().value_or(typename T::value_type());
        } else {
            return get();
        }
    }
    /** Loop over `get()`. In `for (x : a->b->items)`, the `Ref` to `b` would end too soon. */
    template <typename U = T> typename U::iterator begin() const {
        static_assert(sizeof(U) == 0, "ark: loop over field.get(), which keeps the object alive");
        return {};
    }
    template <typename U = T> typename U::iterator end() const { return {}; }
    template <typename V> bool operator==(const V &other) const {
        return std::equal_to<>()(get(), detail::plain(other));
    }
    template <typename V> bool operator!=(const V &other) const { return !(*this == other); }

private:
    static inline std::atomic<ark_field> handle_{nullptr};

    static std::string place() {
        return detail::class_name<typename Tag::ArkOwner>() + "." + Tag::ark_name();
    }
    ARK_DETAIL_HOT static ark_field handle() {
        ark_field known = handle_.load(std::memory_order_acquire);
        return ARK_DETAIL_LIKELY(known) ? known : detail::create_field(handle_, Tag::ark_name());
    }
    ARK_DETAIL_HOT ark_root root() const {
        static_assert(detail::is_well_formed<typename Tag::ArkOwner>());
        return detail::root_of(*reinterpret_cast<const Object *>(this));
    }
    ARK_DETAIL_HOT bool peek([[maybe_unused]] ark_any &any) const {
        if constexpr (std::is_floating_point_v<T>) {
            any.type = ark_any_double;
            any.content.number =
                ark_root_peek_double(root(), handle_.load(std::memory_order_acquire));
            return !detail::is_nan(any.content.number);
        } else if constexpr (std::is_scalar_v<T> || detail::is_optional<T>) {
            return ark_root_peek_field(root(), handle_.load(std::memory_order_acquire), &any) &&
                   detail::Type<T>::fits(any);
        }
        return false;
    }
    ARK_DETAIL_HOT bool poke(const ark_any &any) const {
        napi_env env = detail::thread_envs.current;
        ark_field known = handle_.load(std::memory_order_acquire);
        if (any.type == ark_any_double)
            return ark_root_poke_double(env, root(), known, any.content.number);
        return any.type == ark_any_integer &&
               ark_root_poke_integer(env, root(), known, any.content.integer);
    }
    __attribute__((noinline)) static Result<void> write(ark_root object, const ark_any &any) {
        napi_env env = detail::env();
        if (ark_root_write_field(env, object, handle(), &any) == napi_ok) return {};
        return refusal(env, object);
    }
    ARK_DETAIL_COLD static Error refusal(napi_env env, ark_root object) {
        if (object != nullptr) return detail::failure(env, place());
        return Error(place() + " was used through an empty reference", ark_cause_null_argument,
                     "TypeError");
    }
    static Result<T> read(ark_root object) {
        napi_env env = detail::env();
        detail::Owned value;
        if (ark_root_read_field(env, object, handle(), &value.any) != napi_ok)
            return refusal(env, object);
        return detail::take<T>(value, place);
    }
    __attribute__((noinline)) static T read_or_raise(ark_root object) {
        return read(object).value();
    }
    ARK_DETAIL_COLD static Error inexact(bool is_by_zero) {
        if (!is_by_zero) return detail::out_of_range<T>(place());
        return Error(place() + " cannot be divided by zero", ark_cause_out_of_range, "RangeError");
    }
    template <typename Op, typename V>
    ARK_DETAIL_HOT static Result<T> combine(Op operation, T old, const V &other) {
        if constexpr (detail::is_integer<T> && detail::is_integer<V>) {
            if (ARK_DETAIL_LIKELY(detail::exactly(operation, old, other, old))) return old;
            return inexact(other == 0);
        } else {
            static_assert(detail::Type<T>::template takes<decltype(operation(old, other))>,
                          "ark: the value has the wrong type");
            return static_cast<T>(operation(old, other));
        }
    }
    template <typename Op, typename V> ARK_DETAIL_HOT T update(Op operation, const V &other) {
        T value = combine(operation, get(), other).value();
        *this = value;
        return value;
    }
};

/**
 * A reference to an instance, which it keeps alive. It is one word, belongs to no thread, and is
 * copied and moved like a `std::shared_ptr`. Using an empty one is a failure.
 */
template <typename T> class Ref {
public:
    Ref() = default;
    Ref(const Ref &other) : Ref(*other) {}
    Ref(Ref &&other) noexcept { swap(other); }
    /** From a view, such as `*this` in a method. */
    explicit Ref(const T &object) {
        detail::point(view_, detail::copy_of(detail::root_of(object)));
    }
    /** From a reference to a subclass. */
    template <typename S, typename = std::enable_if_t<std::is_convertible_v<S *, T *>>>
    Ref(Ref<S> other) noexcept {
        detail::point(view_, detail::root_of(*other));
        detail::point(*other, nullptr);
    }
    Ref &operator=(Ref other) noexcept {
        swap(other);
        return *this;
    }
    ARK_DETAIL_HOT ~Ref() { reset(); }

    ARK_DETAIL_HOT T &operator*() const { return view_; }
    ARK_DETAIL_HOT T *operator->() const { return &view_; }
    explicit operator bool() const { return detail::root_of(view_) != nullptr; }
    ARK_DETAIL_HOT void reset() noexcept {
        if (ark_root root = detail::root_of(view_)) ark_root_release(root);
        detail::point(view_, nullptr);
    }
    void swap(Ref &other) noexcept {
        ark_root mine = detail::root_of(view_);
        detail::point(view_, detail::root_of(other.view_));
        detail::point(other.view_, mine);
    }

    /** A reference to it as an S, which is empty if it is no instance of that class. */
    template <typename S> Ref<S> as() const {
        Ref<S> other;
        if (*this && detail::recognize<S>(detail::root_of(view_)).value())
            detail::point(*other, detail::copy_of(detail::root_of(view_)));
        return other;
    }
    /** Equal for two references exactly when they hold the same object. */
    uint64_t identity() const { return ark_root_peek_identity(detail::root_of(view_)); }
    template <typename S> bool operator==(const Ref<S> &other) const {
        return identity() == other.identity();
    }
    template <typename S> bool operator!=(const Ref<S> &other) const { return !(*this == other); }

private:
    mutable T view_;
};

namespace detail {

template <typename T> struct Type<Ref<T>> : Known {
    static std::string annotation() { return "'" + brand_of<T>() + "'"; }
    static FieldType field() { return {ark_field_sendable, ark_refine_exact, brand_of<T>()}; }
    static ARK_DETAIL_HOT bool fits(const ark_any &any) {
        return any.type == ark_any_root && is_instance<T>(any.content.root);
    }
    static ARK_DETAIL_HOT Ref<T> get(ark_any &any, bool owned) {
        Ref<T> reference;
        detail::point(*reference, detail::take_root(any, owned));
        return reference;
    }
    template <typename S> static constexpr bool extends(const Ref<S> *) {
        return std::is_base_of_v<T, S>;
    }
    template <typename V> static constexpr bool extends(const V *) {
        return std::is_base_of_v<T, V>;
    }
    template <typename V> static constexpr bool takes = extends(static_cast<const V *>(nullptr));
    static bool lend(const Object &object, ark_any &any) {
        any = detail::lend_root(detail::root_of(object));
        return any.type == ark_any_root;
    }
    template <typename S> static bool lend(const Ref<S> &reference, ark_any &any) {
        return lend(*reference, any);
    }
    static std::optional<Error> flaw(const ark_any &any, const std::string &) {
        if (any.type != ark_any_root) return {};
        Result<bool> outcome = recognize<T>(any.content.root);
        return outcome ? std::nullopt : std::optional(outcome.error());
    }
    static Result<void> define() { return define_class<T>(); }
};

template <typename T> struct NaturalOf<T, std::enable_if_t<is_class<T>>> {
    using type = Ref<T>;
};

} // namespace detail
} // namespace ark

/** By identity. */
template <typename T> struct std::hash<ark::Ref<T>> {
    size_t operator()(const ark::Ref<T> &reference) const { return reference.identity() / 8; }
};

#endif
