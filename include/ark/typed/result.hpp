/**
 * Failures. A call that can fail has two forms. The plain one throws `ark::Error`, and without
 * exceptions it ends the process with the message. With `std::nothrow` as its first argument, it
 * gives a `Result` instead.
 */
#ifndef ARK_TYPED_RESULT_HPP
#define ARK_TYPED_RESULT_HPP

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include "../values.h"

#ifdef __OPTIMIZE__
#define ARK_DETAIL_HOT inline __attribute__((always_inline))
#else
#define ARK_DETAIL_HOT inline
#endif
#define ARK_DETAIL_COLD inline __attribute__((cold, noinline))
#define ARK_DETAIL_LIKELY(condition) __builtin_expect(!!(condition), 1)

/** Gives the value of a `Result`, or else returns its error from the enclosing function. */
#define ARK_TRY(...)                                                                               \
    __extension__({                                                                                \
        auto ark_tried = (__VA_ARGS__);                                                            \
        if (!ark_tried) return ark_tried.error();                                                  \
        std::move(ark_tried).value();                                                              \
    })

namespace ark {

namespace detail {
struct Thrown;
struct Access;
} // namespace detail

/** Why a call failed. Any thread may keep it. One that leaves a method is raised in Python. */
class Error : public std::exception {
public:
    /** The cause chooses the exception in Python. With none, a name such as "TypeError" does. */
    explicit Error(std::string message, ark_cause cause = ark_cause_none,
                   std::string name = "Error")
        : state_(std::make_shared<State>(
              State{std::move(message), std::move(name), {}, cause, nullptr})) {}

    const char *what() const noexcept override { return state_->message.c_str(); }
    /** For a Python exception, the name of its type. */
    const std::string &name() const noexcept { return state_->name; }
    /** The traceback of a Python exception, which ends with its name and message; or else empty. */
    const std::string &stack() const noexcept { return state_->stack; }
    ark_cause cause() const noexcept { return state_->cause; }

private:
    friend detail::Access;
    struct State {
        std::string message, name, stack;
        ark_cause cause;
        std::shared_ptr<const detail::Thrown> thrown;
    };
    std::shared_ptr<State> state_;
};

namespace detail {

[[noreturn]] ARK_DETAIL_COLD void die(const char *why, const Error &error) {
    (void)std::fprintf(stderr, "ark: %s: %s: %s\n%s", why, error.name().c_str(), error.what(),
                       error.stack().c_str());
    std::abort();
}

[[noreturn]] ARK_DETAIL_COLD void raise(const Error &error) {
#ifdef __cpp_exceptions
    throw error;
#else
    die("a call failed, and exceptions are off", error);
#endif
}

/** What all results have: the error, if there is one, and whether anyone has looked. */
class Outcome {
public:
    /** Whether the call succeeded. */
    bool ok() const {
        if (ARK_DETAIL_LIKELY(failure_ == nullptr)) return true;
        failure_->seen = true;
        return false;
    }
    explicit operator bool() const { return ok(); }
    /** Only for a call that failed. */
    const Error &error() const {
        if (ok()) raise(Error("error() was called on a Result that is ok", ark_cause_bad_argument));
        return failure_->error;
    }
    /** Drops a failure on purpose. */
    void ignore() const { (void)ok(); }

protected:
    Outcome() = default;
    explicit Outcome(const Error &error) : failure_(fail(error)) {}
    void require() const {
        if (!ok()) raise(failure_->error);
    }

private:
    struct Failure {
        Error error;
        bool seen;
    };
    struct Drop {
        ARK_DETAIL_COLD void operator()(Failure *failure) const {
            if (!failure->seen && std::uncaught_exceptions() == 0)
                die("a failure was dropped unchecked", failure->error);
            delete failure;
        }
    };
    ARK_DETAIL_COLD static Failure *fail(const Error &error) { return new Failure{error, false}; }

    std::unique_ptr<Failure, Drop> failure_;
};

} // namespace detail

/**
 * A value or an `Error`. The compiler warns of one that is discarded, and a failure that nobody has
 * looked at ends the process when it is destroyed.
 */
template <typename T> class [[nodiscard]] Result : public detail::Outcome {
public:
    template <typename V = T, typename = std::enable_if_t<std::is_convertible_v<V, T>>>
    Result(V &&value) : value_(std::in_place, std::forward<V>(value)) {}
    Result(const Error &error) : Outcome(error) {}

    /** After a failure, it acts as the plain form of the call would. */
    T &value() & { return held(); }
    const T &value() const & { return const_cast<Result *>(this)->held(); }
    T value() && { return std::move(held()); }
    T &operator*() & { return held(); }
    const T &operator*() const & { return value(); }
    T operator*() && { return std::move(held()); }
    T value_or(T otherwise) && { return ok() ? std::move(held()) : std::move(otherwise); }

private:
    T &held() {
        require();
        if (!value_) detail::raise(Error("A Result was used after a move", ark_cause_bad_argument));
        return *value_;
    }

    std::optional<T> value_;
};

/** Success is `{}`. */
template <> class [[nodiscard]] Result<void> : public detail::Outcome {
public:
    Result() {} // NOLINT(modernize-use-equals-default): an aggregate could not use its base
    Result(const Error &error) : Outcome(error) {}
    void value() const { require(); }
};

namespace detail {

/** For a destructor, which has nobody to tell. */
inline void report(const Result<void> &outcome) {
    if (!outcome) (void)std::fprintf(stderr, "ark: in a destructor: %s\n", outcome.error().what());
}

} // namespace detail

} // namespace ark

#endif
