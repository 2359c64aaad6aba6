/** Locks that C++ and Python share. */
#ifndef ARK_TYPED_LOCK_HPP
#define ARK_TYPED_LOCK_HPP

#include "wait.hpp"

namespace ark {

class Lock;
class Guard;

namespace detail {

template <> struct Type<Lock> : ReferenceType<Lock, ark_kind_lock> {
    static constexpr const char *brand = "Lock";
};

} // namespace detail

/** A reference to a lock, which is fair and not reentrant. */
class Lock : public detail::Reference<Lock> {
public:
    static Result<Lock> make(std::nothrow_t) { return create(ark_lock_create, nullptr); }
    static Lock make() { return make(std::nothrow).value(); }
    /** The process's one lock of this name. */
    static Result<Lock> named(std::nothrow_t, std::string_view name) {
        detail::Scope scope;
        napi_value text = ARK_TRY(detail::handle_of(scope.env, detail::lend_text(name)));
        return create(ark_lock_create, text);
    }
    static Lock named(std::string_view name) { return named(std::nothrow, name).value(); }

    /** Holds it alone, until the guard ends. */
    Result<Guard> acquire(std::nothrow_t, Timeout timeout = forever) const;
    Guard acquire(Timeout timeout = forever) const;
    /** Holds it along with other readers. */
    Result<Guard> acquire_shared(std::nothrow_t, Timeout timeout = forever) const;
    Guard acquire_shared(Timeout timeout = forever) const;

private:
    friend Guard;
    Result<Guard> hold(ark_lock_mode mode, Timeout timeout) const;
};

/** A hold on a lock. It can be moved, even to another thread. */
class [[nodiscard]] Guard {
public:
    Guard() = default;
    Guard(Guard &&other) noexcept = default;
    Guard &operator=(Guard other) noexcept {
        std::swap(lock_, other.lock_);
        std::swap(mode_, other.mode_);
        return *this;
    }
    // NOLINTNEXTLINE(bugprone-exception-escape): only a Result that is misused throws
    ~Guard() { detail::report(release(std::nothrow)); }

    /** Ends the hold early. It fails if other code has released the lock meanwhile. */
    Result<void> release(std::nothrow_t) {
        Lock held = std::move(lock_);
        lock_.reset();
        return held ? held.call(ark_lock_release, mode_) : Result<void>();
    }
    void release() { release(std::nothrow).value(); }

private:
    friend Lock;
    Lock lock_;
    ark_lock_mode mode_ = ark_lock_exclusive;
};

inline Result<Guard> Lock::hold(ark_lock_mode mode, Timeout timeout) const {
    detail::Scope scope;
    napi_value self = ARK_TRY(handle(scope.env));
    Lock copy = *this; // first, since nothing may fail once the lock is held
    ark_awaited goal =
        mode == ark_lock_shared ? ark_awaited_shared_hold : ark_awaited_exclusive_hold;
    auto step = [&](napi_env env, int64_t ns) { return ark_lock_acquire(env, self, mode, ns); };
    ARK_TRY(detail::check(scope.env, detail::wait(ark_root_, goal, timeout, step)));
    Guard guard;
    guard.lock_ = std::move(copy);
    guard.mode_ = mode;
    return guard;
}

inline Result<Guard> Lock::acquire(std::nothrow_t, Timeout timeout) const {
    return hold(ark_lock_exclusive, timeout);
}
inline Guard Lock::acquire(Timeout timeout) const { return acquire(std::nothrow, timeout).value(); }
inline Result<Guard> Lock::acquire_shared(std::nothrow_t, Timeout timeout) const {
    return hold(ark_lock_shared, timeout);
}
inline Guard Lock::acquire_shared(Timeout timeout) const {
    return acquire_shared(std::nothrow, timeout).value();
}

} // namespace ark

#endif
