/** What arrays, maps, channels, locks and functions have in common: each is a reference. */
#ifndef ARK_TYPED_REFERENCE_HPP
#define ARK_TYPED_REFERENCE_HPP

#include <iterator>

#include "value.hpp"

namespace ark {
namespace detail {

/** It keeps its object alive. A copy refers to the same object. */
template <typename Self> class Reference {
public:
    Reference() = default;
    Reference(const Reference &other) : ark_root_(detail::copy_of(other.ark_root_)) {}
    Reference(Reference &&other) noexcept : ark_root_(std::exchange(other.ark_root_, nullptr)) {}
    Reference &operator=(Reference other) noexcept {
        std::swap(ark_root_, other.ark_root_);
        return *this;
    }
    ~Reference() { reset(); }

    /** False if it is empty, as it is when made by default or moved from. */
    explicit operator bool() const { return ark_root_ != nullptr; }
    void reset() noexcept {
        if (ark_root_ != nullptr) ark_root_release(std::exchange(ark_root_, nullptr));
    }
    /** Whether both refer to the same object. */
    bool operator==(const Self &other) const {
        return ark_root_peek_identity(ark_root_) == ark_root_peek_identity(other.ark_root_);
    }
    bool operator!=(const Self &other) const { return !(*this == other); }
    /** So that `->` works on a field of this type. */
    const Self *operator->() const { return static_cast<const Self *>(this); }

protected:
    friend Access;

    ARK_DETAIL_COLD static Error empty() {
        return Error("This " + name_in_words<Self>() + " is an empty reference",
                     ark_cause_null_argument, "TypeError");
    }
    ARK_DETAIL_HOT Result<void> check_call(napi_env env, napi_status status) const {
        if (ARK_DETAIL_LIKELY(status == napi_ok)) return {};
        return ark_root_ != nullptr ? detail::failure(env) : empty();
    }
    Result<napi_value> handle(napi_env env) const {
        napi_value value = nullptr;
        ARK_TRY(check_call(env, ark_root_get_value(env, ark_root_, &value)));
        return value;
    }
    /** Calls a function of the C API on the object. */
    template <typename F, typename... Args> Result<void> call(F function, Args... args) const {
        Scope scope;
        napi_value self = ARK_TRY(handle(scope.env));
        return detail::check(scope.env, function(scope.env, self, args...));
    }
    /** Calls a function of the C API whose last parameter gets the new object. */
    template <typename F, typename... Args> static Result<Self> create(F function, Args... args) {
        Scope scope;
        napi_value made = nullptr;
        ARK_TRY(detail::check(scope.env, function(scope.env, args..., &made)));
        return take<Self>(scope.env, made, the_value);
    }

    ark_root ark_root_ = nullptr;
};

/** The `Type` of such a reference, whose objects are of one kind and hold `Items`. */
template <typename Self, ark_kind Kind, typename... Items> struct ReferenceType : Known {
    static std::string annotation() {
        std::string items;
        ((items += (items.empty() ? "[" : ", ") + Type<Items>::annotation()), ...);
        return Type<Self>::brand + items + (items.empty() ? "" : "]");
    }
    static FieldType field() { return {ark_field_sendable, ark_refine_exact, Type<Self>::brand}; }
    static bool fits(const ark_any &any) { return detail::holds(any, Kind); }
    static Self get(ark_any &any, bool owned) {
        Self reference;
        Access::root(static_cast<Reference<Self> &>(reference)) = detail::take_root(any, owned);
        return reference;
    }
    template <typename V> static constexpr bool takes = std::is_same_v<V, Self>;
    static bool lend(const Reference<Self> &reference, ark_any &any) {
        any = detail::lend_root(Access::root(reference));
        return any.type == ark_any_root;
    }
    static Result<void> define() {
        for (auto each : {&Known::define, &Type<Items>::define...}) ARK_TRY(each());
        return {};
    }
};

/**
 * An input iterator. It holds what it walks, so a temporary may be looped over. A failure is that
 * of a plain call. `Walk::next` sets the optional item, and at the end clears it.
 */
template <typename Item, typename Walk> class Iterator {
public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Item;
    using difference_type = std::ptrdiff_t;
    using pointer = const Item *;
    using reference = const Item &;

    Iterator() = default;
    explicit Iterator(Walk walk) : walk_(std::move(walk)) { ++*this; }
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): as with any iterator, not at the end
    reference operator*() const { return *item_; }
    pointer operator->() const { return &**this; }
    ARK_DETAIL_HOT Iterator &operator++() {
        walk_.next(item_);
        return *this;
    }
    Iterator operator++(int) {
        Iterator before = *this;
        ++*this;
        return before;
    }
    bool operator==(const Iterator &other) const { return !item_ == !other.item_; }
    bool operator!=(const Iterator &other) const { return !(*this == other); }

private:
    Walk walk_{};
    std::optional<Item> item_;
};

} // namespace detail
} // namespace ark

#endif
