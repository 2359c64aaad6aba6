/** Shared functions that C++ calls, such as those that Python has marked `@sendable`. */
#ifndef ARK_TYPED_FUNCTION_HPP
#define ARK_TYPED_FUNCTION_HPP

#include "exported.hpp"
#include "reference.hpp"

namespace ark {

namespace detail {

template <typename T, typename V>
Result<void> add_argument(napi_env env, napi_value *&next, const V &value) {
    *next++ = ARK_TRY(handle_as<T>(env, value, [] { return "An argument"; }));
    return {};
}

/**
 * Runs other code. `call` gets the env, the arguments as handles, and the place for the result,
 * which is NULL if R is void. `name` is for an error.
 */
template <typename R, typename... Ts, typename F, typename... Vs>
Result<R> call_out([[maybe_unused]] const char *name, F call, const Vs &...values) {
    Lease lease;
    Scope scope(lease.env);
    napi_env env = scope.env;
    napi_value arguments[sizeof...(Vs) + 1] = {}, result = nullptr;
    [[maybe_unused]] napi_value *next = arguments;
    Result<void> outcome;
    if (!((outcome = add_argument<Ts>(env, next, values)).ok() && ...)) return outcome.error();
    ARK_TRY(detail::check(env, call(env, arguments, std::is_void_v<R> ? nullptr : &result)));
    if constexpr (std::is_void_v<R>) {
        return {};
    } else {
        return take<R>(env, result, [name] { return std::string("The result of ") + name; });
    }
}

} // namespace detail

template <typename Signature> class Function;

/** A reference to a shared function. Its result is checked at each call. */
template <typename R, typename... Ps>
class Function<R(Ps...)> : public detail::Reference<Function<R(Ps...)>> {
public:
    /** From a C++ function or lambda, which any thread may then call, and any may destroy. */
    template <typename F> static Result<Function> make(std::nothrow_t, F body) {
        detail::Export made =
            ARK_TRY(detail::export_function<false, std::invoke_result_t<F &, Ps...>>(
                "function", std::move(body), detail::List<Ps...>{}));
        return made.function.as<Function>(std::nothrow);
    }
    template <typename F> static Function make(F body) {
        return make(std::nothrow, std::move(body)).value();
    }

    template <typename... Vs> Result<R> operator()(std::nothrow_t, const Vs &...values) const {
        static_assert(sizeof...(Vs) == sizeof...(Ps), "ark: wrong number of arguments");
        if (!*this) return this->empty();
        auto call = [this](napi_env env, const napi_value *arguments, napi_value *result) {
            napi_value function = nullptr, receiver = nullptr, unused = nullptr;
            napi_get_undefined(env, &receiver);
            napi_status status = ark_root_get_value(env, this->ark_root_, &function);
            if (status != napi_ok) return status;
            return napi_call_function(env, receiver, function, sizeof...(Ps), arguments,
                                      result != nullptr ? result : &unused);
        };
        return detail::call_out<R, detail::Natural<Ps>...>("the function", call, values...);
    }
    template <typename... Vs> R operator()(const Vs &...values) const {
        return (*this)(std::nothrow, values...).value();
    }
};

namespace detail {

template <typename R, typename... Ps>
struct Type<Function<R(Ps...)>> : ReferenceType<Function<R(Ps...)>, ark_kind_function> {
    static constexpr const char *brand = "";
    static std::string annotation() {
        std::string types;
        ((types += (types.empty() ? "" : ", ") + Type<Natural<Ps>>::annotation()), ...);
        return "Callable[[" + types + "], " + result_annotation<R>() + "]";
    }
    static Result<void> define() { return define_types<R, Natural<Ps>...>(); }
};

} // namespace detail
} // namespace ark

#endif
