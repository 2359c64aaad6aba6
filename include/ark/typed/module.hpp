/** Modules: classes, functions and constants under their names. */
#ifndef ARK_TYPED_MODULE_HPP
#define ARK_TYPED_MODULE_HPP

#include "../../node_api.h"
#include "definition.hpp"

/**
 * Makes the library a Node-API module, for `napi_py.load`. The body that follows fills the
 * `ark::Module` called `variable`, once for each thread that loads it.
 */
#define ARK_MODULE(variable)                                                                       \
    static void ark_fill_module(::ark::Module &variable);                                          \
    NAPI_MODULE_INIT() { return ::ark::detail::init_module(env, exports, ark_fill_module); }       \
    static void ark_fill_module([[maybe_unused]] ::ark::Module &variable)

namespace ark {

/** What a module exports. If a step fails, so does the import, with or without exceptions. */
class Module {
public:
    /** Exports a class under its own name. */
    template <typename T> Module &add() {
        return put(detail::class_name<T>(), class_of<T>(std::nothrow));
    }
    /**
     * Exports a function or a lambda, which any thread may call. The options are a name for each
     * parameter, as a string or an `ark::arg`; an `ark::doc`; and `ark::release_gil`.
     */
    template <typename F, typename... Options>
    Module &def(const char *name, F function, Options... options) {
        using Signature = detail::SignatureOf<F>;
        return put(name,
                   defined(detail::export_function<false, typename Signature::Returns>(
                       name, std::move(function), typename Signature::Parameters{}, options...)));
    }
    /** Exports a constant or a shared object. */
    template <typename V> Module &set(const char *name, const V &value) {
        return put(name, Value::of(std::nothrow, value));
    }

    /** Sets each export as a property of `exports`, or else throws in `env` and gives false. */
    bool write_to(napi_env env, napi_value exports) const {
        if (error_) return detail::throw_in(env, *error_);
        for (const auto &[name, value] : members_) {
            napi_value handle = nullptr;
            if (ark_any_to_value(env, &detail::Access::any(value), &handle) != napi_ok ||
                napi_set_named_property(env, exports, name.c_str(), handle) != napi_ok)
                return detail::throw_in(env, Error("Cannot export " + name));
        }
        return true;
    }

private:
    static Result<Value> defined(Result<detail::Export> outcome) {
        detail::Export made = ARK_TRY(std::move(outcome));
        ARK_TRY(made.define_types());
        return std::move(made.function);
    }
    Module &put(const std::string &name, Result<Value> outcome) {
        for (const auto &member : members_)
            if (member.first == name && !error_)
                error_.emplace(name + " is exported twice; there are no overloads");
        if (outcome) {
            members_.emplace_back(name, std::move(outcome).value());
        } else if (!error_) {
            error_ = outcome.error();
        }
        return *this;
    }

    std::vector<std::pair<std::string, Value>> members_;
    std::optional<Error> error_;
};

namespace detail {

/** NULL if it has thrown. */
inline napi_value init_module(napi_env env, napi_value exports, void (*fill)(Module &)) {
    bool succeeded = detail::guarded(env, [&] {
        Module made;
        fill(made);
        return made.write_to(env, exports);
    });
    return succeeded ? exports : nullptr;
}

} // namespace detail
} // namespace ark

#endif
