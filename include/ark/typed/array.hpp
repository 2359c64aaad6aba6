/** `SendableArray`. */
#ifndef ARK_TYPED_ARRAY_HPP
#define ARK_TYPED_ARRAY_HPP

#include "../../napi/ohos/sendable.h"
#include "reference.hpp"

namespace ark {

/**
 * A reference to a shared array. Each call is one step, which any thread may take at any time.
 * Python may store anything in the array, so each read checks the element's type.
 */
template <typename T> class Array : public detail::Reference<Array<T>> {
    struct Walk {
        ARK_DETAIL_HOT void next(std::optional<T> &item) {
            detail::Owned value;
            array.read(index, value).value();
            if (ARK_DETAIL_LIKELY(detail::Type<T>::fits(value.any))) {
                item.emplace(detail::Type<T>::get(value.any, true));
                index++;
            } else if (value.any.type == ark_any_absent) {
                item.reset();
            } else {
                detail::raise(detail::mismatch<T>(value.any, Place{index}));
            }
        }
        Array array;
        size_t index;
    };

public:
    /** It goes by index, as a loop in Python does, so it sees what is appended meanwhile. */
    using iterator = detail::Iterator<T, Walk>;

    /** A new array of these values. */
    template <typename... Vs> static Result<Array> make(std::nothrow_t, const Vs &...values) {
        static_assert(detail::is_storable<T>, "ark: an element cannot have this type");
        Array made = ARK_TRY(Array::create(napi_create_sendable_array));
        Result<void> outcome;
        if (!((outcome = made.push_back(std::nothrow, values)).ok() && ...)) return outcome.error();
        return made;
    }
    template <typename... Vs> static Array make(const Vs &...values) {
        return make(std::nothrow, values...).value();
    }

    Result<size_t> size(std::nothrow_t) const {
        napi_env env = detail::env();
        size_t count = 0;
        ARK_TRY(this->check_call(env, ark_root_count_elements(env, this->ark_root_, &count)));
        return count;
    }
    size_t size() const { return size(std::nothrow).value(); }

    /** An index past the end is a failure. */
    Result<T> get(std::nothrow_t, size_t index) const {
        detail::Owned value;
        ARK_TRY(read(index, value));
        if (value.any.type == ark_any_absent) return out_of_range(index);
        return detail::take<T>(value, Place{index});
    }
    T get(size_t index) const { return get(std::nothrow, index).value(); }
    /** As `get`. The result is a copy, and `const` so that assigning to it does not compile. */
    const T operator[](size_t index) const { return get(index); }

    template <typename V> Result<void> set(std::nothrow_t, size_t index, const V &value) const {
        ark_any any;
        const auto &given = detail::plain(value);
        ARK_TRY(detail::lend<T>(given, any, Place{index}));
        napi_env env = detail::env();
        return this->check_call(env, ark_root_write_element(env, this->ark_root_, at(index), &any));
    }
    template <typename V> void set(size_t index, const V &value) const {
        set(std::nothrow, index, value).value();
    }

    template <typename V> Result<void> push_back(std::nothrow_t, const V &value) const {
        ark_any any;
        const auto &given = detail::plain(value);
        ARK_TRY(detail::lend<T>(given, any, [] { return "A new element"; }));
        napi_env env = detail::env();
        return this->check_call(env, ark_root_append_element(env, this->ark_root_, &any));
    }
    template <typename V> void push_back(const V &value) const {
        push_back(std::nothrow, value).value();
    }

    /** Removes an element and gives it. Those after it move up. */
    Result<T> erase(std::nothrow_t, size_t index) const {
        std::optional<T> item = ARK_TRY(remove(at(index)));
        if (!item) return out_of_range(index);
        return std::move(*item);
    }
    T erase(size_t index) const { return erase(std::nothrow, index).value(); }
    /** Removes the last element and gives it, if there is one. */
    Result<std::optional<T>> pop_back(std::nothrow_t) const { return remove(-1); }
    std::optional<T> pop_back() const { return remove(-1).value(); }

    iterator begin() const { return iterator(Walk{*this, 0}); }
    iterator end() const { return {}; }

private:
    struct Place {
        std::string operator()() const { return "Element " + std::to_string(index); }
        size_t index;
    };

    /** No array is this long, and a larger index would count from the end. */
    static int64_t at(size_t index) { return index < UINT32_MAX ? int64_t(index) : UINT32_MAX; }
    ARK_DETAIL_COLD static Error out_of_range(size_t index) {
        return Error(Place{index}() + " is past the end of the array", ark_cause_out_of_range,
                     "RangeError");
    }
    ARK_DETAIL_HOT Result<void> read(size_t index, detail::Owned &value) const {
        napi_env env = detail::env();
        return this->check_call(env,
                                ark_root_read_element(env, this->ark_root_, at(index), &value.any));
    }
    Result<std::optional<T>> remove(int64_t index) const {
        napi_env env = detail::env();
        auto place = [] { return "The element to remove"; };
        detail::Owned seen, value; // one of the wrong type stays in the array
        ARK_TRY(
            this->check_call(env, ark_root_read_element(env, this->ark_root_, index, &seen.any)));
        if (seen.any.type != ark_any_absent && !detail::Type<T>::fits(seen.any))
            return detail::mismatch<T>(seen.any, place);
        ARK_TRY(
            this->check_call(env, ark_root_take_element(env, this->ark_root_, index, &value.any)));
        if (value.any.type == ark_any_absent) return std::optional<T>();
        T item = ARK_TRY(detail::take<T>(value, place));
        return std::optional<T>(std::in_place, std::move(item));
    }
};

namespace detail {

template <typename T> struct Type<Array<T>> : ReferenceType<Array<T>, ark_kind_array, T> {
    static constexpr const char *brand = "SendableArray";
};

} // namespace detail
} // namespace ark

#endif
