/** `SendableMap` and `ConcurrentMap`. */
#ifndef ARK_TYPED_MAP_HPP
#define ARK_TYPED_MAP_HPP

#include "../../napi/ohos/containers.h"
#include "../maps.h"
#include "reference.hpp"

namespace ark {

/**
 * A reference to a shared map, which keeps its entries in the order of their insertion. Each read
 * checks the types. Unless it is concurrent, a write fails if it meets another thread's call.
 */
template <typename K, typename T, bool Concurrent = false>
class Map : public detail::Reference<Map<K, T, Concurrent>> {
    struct Walk {
        void next(std::optional<std::pair<K, T>> &entry) { step(entry).value(); }
        Result<void> step(std::optional<std::pair<K, T>> &entry) {
            detail::Scope scope;
            napi_env env = scope.env;
            napi_value self = ARK_TRY(map.handle(env)), key = nullptr, value = nullptr;
            ARK_TRY(detail::check(env, ark_map_next(env, self, &cursor, &key, &value)));
            entry.reset();
            if (key == nullptr) return {};
            K first = ARK_TRY(detail::take<K>(env, key, a_key));
            T second = ARK_TRY(detail::take<T>(env, value, a_value));
            entry.emplace(std::move(first), std::move(second));
            return {};
        }
        Map map;
        ark_map_cursor cursor;
    };

public:
    /** It gives pairs, and stays good whatever is done to the map. */
    using iterator = detail::Iterator<std::pair<K, T>, Walk>;

    static Result<Map> make(std::nothrow_t) {
        static_assert(detail::is_storable<K> && detail::is_storable<T>,
                      "ark: a key or a value cannot have this type");
        return Map::create(Concurrent ? ark_create_concurrent_map : napi_create_sendable_map);
    }
    static Map make() { return make(std::nothrow).value(); }

    Result<size_t> size(std::nothrow_t) const {
        uint32_t count = 0;
        ARK_TRY(this->call(napi_map_get_size, &count));
        return count;
    }
    size_t size() const { return size(std::nothrow).value(); }

    /** The key's value, if it has one. */
    template <typename Q> Result<std::optional<T>> find(std::nothrow_t, const Q &key) const {
        detail::Scope scope;
        napi_env env = scope.env;
        napi_value self = ARK_TRY(this->handle(env)), value = nullptr;
        napi_value wanted = ARK_TRY(detail::handle_as<K>(env, key, a_key));
        detail::Owned found;
        ARK_TRY(detail::check(env, napi_map_get_property(env, self, wanted, &value)));
        ARK_TRY(detail::check(env, ark_any_from_value(env, value, &found.any)));
        if (found.any.type == ark_any_undefined) return std::optional<T>();
        T item = ARK_TRY(detail::take<T>(found, a_value));
        return std::optional<T>(std::in_place, std::move(item));
    }
    template <typename Q> std::optional<T> find(const Q &key) const {
        return find(std::nothrow, key).value();
    }
    /** A missing key is a failure. */
    template <typename Q> Result<T> at(std::nothrow_t, const Q &key) const {
        std::optional<T> found = ARK_TRY(find(std::nothrow, key));
        if (!found) return Error("The map has no such key", ark_cause_out_of_range, "RangeError");
        return std::move(*found);
    }
    template <typename Q> T at(const Q &key) const { return at(std::nothrow, key).value(); }

    template <typename Q> Result<bool> contains(std::nothrow_t, const Q &key) const {
        bool found = false;
        ARK_TRY(call_with_key(napi_map_has_property, key, &found));
        return found;
    }
    template <typename Q> bool contains(const Q &key) const {
        return contains(std::nothrow, key).value();
    }

    template <typename Q, typename V>
    Result<void> set(std::nothrow_t, const Q &key, const V &value) const {
        detail::Scope scope;
        napi_value item = ARK_TRY(detail::handle_as<T>(scope.env, value, a_value));
        return call_with_key(napi_map_set_property, key, item);
    }
    template <typename Q, typename V> void set(const Q &key, const V &value) const {
        set(std::nothrow, key, value).value();
    }
    /** Adds an entry unless the key has one, in one step. Gives whether it did. */
    template <typename Q, typename V>
    Result<bool> insert(std::nothrow_t, const Q &key, const V &value) const {
        detail::Scope scope;
        napi_value item = ARK_TRY(detail::handle_as<T>(scope.env, value, a_value));
        bool added = false;
        ARK_TRY(call_with_key(ark_map_compare_exchange, key, nullptr, item, nullptr, &added));
        return added;
    }
    template <typename Q, typename V> bool insert(const Q &key, const V &value) const {
        return insert(std::nothrow, key, value).value();
    }

    /** A missing key is no failure. */
    template <typename Q> Result<void> erase(std::nothrow_t, const Q &key) const {
        return call_with_key(napi_map_delete_property, key);
    }
    template <typename Q> void erase(const Q &key) const { erase(std::nothrow, key).value(); }
    Result<void> clear(std::nothrow_t) const { return this->call(napi_map_clear); }
    void clear() const { clear(std::nothrow).value(); }

    iterator begin() const { return iterator(Walk{*this, {}}); }
    iterator end() const { return {}; }

private:
    static const char *a_key() { return "A key of the map"; }
    static const char *a_value() { return "A value of the map"; }

    template <typename F, typename Q, typename... Args>
    Result<void> call_with_key(F function, const Q &key, Args... args) const {
        detail::Scope scope;
        napi_env env = scope.env;
        napi_value self = ARK_TRY(this->handle(env));
        napi_value wanted = ARK_TRY(detail::handle_as<K>(env, key, a_key));
        return detail::check(env, function(env, self, wanted, args...));
    }
};

/** A map that any number of threads may read, write and loop over at once. */
template <typename K, typename T> using ConcurrentMap = Map<K, T, true>;

namespace detail {

template <typename K, typename T, bool Concurrent>
struct Type<Map<K, T, Concurrent>>
    : ReferenceType<Map<K, T, Concurrent>, Concurrent ? ark_kind_concurrent_map : ark_kind_map, K,
                    T> {
    static constexpr const char *brand = Concurrent ? "ConcurrentMap" : "SendableMap";
};

} // namespace detail
} // namespace ark

#endif
