/** C++ functions as shared functions, which have a signature in Python. */
#ifndef ARK_TYPED_EXPORTED_HPP
#define ARK_TYPED_EXPORTED_HPP

#include <stdexcept>

#include "object.hpp"

namespace ark {

namespace detail {

template <typename V> struct Defaulted {
    const char *name;
    V value;
};

struct ReleaseGil {};

} // namespace detail

/** Names a parameter that has a default: `ark::arg("dt") = 0.5`. */
struct arg {
    explicit arg(const char *its_name) : name(its_name) {}
    // NOLINTNEXTLINE(misc-unconventional-assign-operator)
    template <typename V> detail::Defaulted<V> operator=(V value) const { return {name, value}; }
    const char *name;
};

/** A function's docstring. */
struct doc {
    explicit doc(const char *its_text) : text(its_text) {}
    const char *text;
};

/** For a function that runs long: Python's other threads go on meanwhile. */
inline constexpr detail::ReleaseGil release_gil{};

namespace detail {

template <typename... Ts> struct List {};

/** A parameter's type and its argument. One that is a reference to a class borrows the object. */
template <typename P, typename Bare = std::remove_cv_t<std::remove_reference_t<P>>, typename = void>
struct Parameter {
    using type = Bare;
    static_assert(Type<Bare>::known, "ark: a parameter cannot have this type");
    static_assert(!std::is_same_v<P, Bare &>,
                  "ark: take this parameter by value or by const reference");
    ARK_DETAIL_HOT static Bare get(ark_any any) { return Type<Bare>::get(any, false); }
};

template <typename P, typename Bare> struct Parameter<P, Bare, std::enable_if_t<is_class<Bare>>> {
    using type = Ref<Bare>;
    static_assert(std::is_lvalue_reference_v<P>, "ark: take an object as T & or as ark::Ref<T>");
    struct Borrowed {
        ARK_DETAIL_HOT explicit Borrowed(ark_root root) { detail::point(view, root); }
        ARK_DETAIL_HOT operator Bare &() { return view; }
        Bare view;
    };
    ARK_DETAIL_HOT static Borrowed get(const ark_any &any) { return Borrowed(any.content.root); }
};

template <typename R> struct Returned {
    using type = Natural<R>;
};
template <> struct Returned<void> {
    using type = void;
};
template <typename R> struct Returned<Result<R>> : Returned<R> {};

template <typename T> std::string result_annotation() {
    if constexpr (std::is_void_v<T>) {
        return "None";
    } else {
        static_assert(Type<T>::known, "ark: a function cannot return this type");
        return Type<T>::annotation();
    }
}

template <typename T> Result<void> define_type() {
    if constexpr (!std::is_void_v<T>) return Type<T>::define();
    return {};
}

template <typename F> struct SignatureOf : SignatureOf<decltype(&F::operator())> {};
template <typename R, typename... Ps, bool N> struct SignatureOf<R (*)(Ps...) noexcept(N)> {
    using Returns = R;
    using Parameters = List<Ps...>;
};
template <typename R, typename C, typename... Ps, bool N>
struct SignatureOf<R (C::*)(Ps...) noexcept(N)> : SignatureOf<R (*)(Ps...)> {};
template <typename R, typename C, typename... Ps, bool N>
struct SignatureOf<R (C::*)(Ps...) const noexcept(N)> : SignatureOf<R (*)(Ps...)> {};

/** The C API's description, and all that it points to. */
struct Description {
    struct Row {
        std::string name, type;
        std::optional<Value> default_value;
    };

    virtual ~Description() = default;
    void add_row(std::string type) { rows.push_back({{}, std::move(type), {}}); }
    /** What tells it from another function of its name. */
    std::string summary() const {
        std::string text = name + "(";
        for (const Row &row : rows) text += row.name + ": " + row.type + ", ";
        return text + ") -> " + result_type;
    }
    std::string place(size_t index) const {
        const std::string &given = rows[index].name;
        return name + "() argument " +
               (given.empty()
                    ? (typed.is_method && index == 0 ? "'self'"
                                                     : std::to_string(index + !typed.is_method))
                    : "'" + given + "'");
    }
    template <typename T>
    ARK_DETAIL_COLD void refuse(napi_env env, const ark_any &argument, size_t index) const {
        auto where = [this, index] { return place(index); };
        detail::throw_in(env, mismatch<T>(argument, where, ark_cause_bad_argument));
    }
    void finish() {
        for (const Row &row : rows)
            parameters.push_back({row.name.empty() ? nullptr : row.name.c_str(), row.type.c_str(),
                                  row.default_value ? Access::any(*row.default_value) : absent()});
        typed.data = this;
        typed.finalize = [](napi_env, void *, void *self) {
            delete static_cast<Description *>(self);
        };
        typed.name = name.c_str();
        typed.doc = docstring.empty() ? nullptr : docstring.c_str();
        typed.count = parameters.size();
        typed.parameters = parameters.data();
        typed.result_type = result_type.c_str();
    }

    ark_typed_function typed{};
    std::string name, docstring, result_type;
    std::vector<Row> rows;
    std::vector<ark_parameter> parameters;
};

#ifdef __cpp_exceptions
/** For a `catch (...)`. What is no C++ exception, such as a thread's exit, goes on. */
ARK_DETAIL_COLD Error current_error() {
    if (!std::current_exception()) throw;
    try {
        throw;
    } catch (const Error &error) {
        return error;
    } catch (const std::bad_alloc &error) {
        return Error(error.what(), ark_cause_out_of_memory);
    } catch (const std::overflow_error &error) {
        return Error(error.what(), ark_cause_overflow, "RangeError");
    } catch (const std::out_of_range &error) {
        return Error(error.what(), ark_cause_out_of_range, "RangeError");
    } catch (const std::invalid_argument &error) {
        return Error(error.what(), ark_cause_out_of_range, "RangeError");
    } catch (const std::exception &error) {
        return Error(error.what());
    } catch (...) {
        return Error("C++ threw something that is no std::exception");
    }
}
#endif

/** Runs `body`, and makes an exception that leaves it the pending one of `env`. */
template <typename F> ARK_DETAIL_HOT bool guarded([[maybe_unused]] napi_env env, F body) {
#ifdef __cpp_exceptions
    try {
        return body();
    } catch (...) {
        return detail::throw_in(env, current_error());
    }
#else
    return body();
#endif
}

template <typename O> constexpr bool is_defaulted = false;
template <typename V> constexpr bool is_defaulted<Defaulted<V>> = true;
template <typename O>
constexpr bool is_name =
    is_defaulted<O> || std::is_same_v<O, const char *> || std::is_same_v<O, arg>;

template <typename... Os> constexpr bool defaults_come_last() {
    [[maybe_unused]] bool seen = false, fine = true;
    ((fine = fine && !(seen && is_name<Os> && !is_defaulted<Os>), seen = seen || is_defaulted<Os>),
     ...);
    return fine;
}

template <typename F, typename R, typename... Ps> struct Exported : Description {
    explicit Exported(F its_body) : body(std::move(its_body)) {}

    template <size_t I>
    using TypeAt = typename Parameter<std::tuple_element_t<I, std::tuple<Ps...>>>::type;

    template <size_t I> ARK_DETAIL_HOT bool admit(napi_env env, const ark_any &argument) const {
        if (ARK_DETAIL_LIKELY(Type<TypeAt<I>>::fits(argument))) return true;
        refuse<TypeAt<I>>(env, argument, I);
        return false;
    }

    template <typename V>
    ARK_DETAIL_HOT bool give(napi_env env, const V &value, ark_typed_result &result) {
        const auto &given = detail::plain(value);
        ark_any lent;
        if (!ARK_DETAIL_LIKELY(Type<Natural<V>>::lend(given, lent))) {
            auto where = [this] { return "The result of " + name + "()"; };
            return detail::throw_in(env, mismatch<Natural<V>>(lent, where));
        }
        if constexpr (std::is_arithmetic_v<Natural<V>>) {
            result.value.type = lent.type;
            if constexpr (std::is_same_v<Natural<V>, bool>) {
                result.value.content.boolean = lent.content.boolean;
            } else {
                result.value.content.integer = lent.content.integer;
            }
            return true;
        }
        if (lent.type == ark_any_text && lent.content.text.length <= sizeof result.room) {
            std::string_view text(lent.content.text.bytes, lent.content.text.length);
            result.value = lend_text({result.room, text.copy(result.room, text.size())});
            return true;
        }
        return ark_any_copy(env, &lent, &result.value) == napi_ok ||
               detail::throw_in(env, detail::failure(env));
    }
    template <typename V>
    bool give(napi_env env, const Result<V> &outcome, ark_typed_result &result) {
        if (!outcome) return detail::throw_in(env, outcome.error());
        if constexpr (!std::is_void_v<V>) return give(env, outcome.value(), result);
        return true;
    }

    template <size_t... Is>
    ARK_DETAIL_HOT bool run([[maybe_unused]] napi_env env,
                            [[maybe_unused]] const ark_any *arguments, ark_typed_result &result,
                            std::index_sequence<Is...>) {
        if (!(admit<Is>(env, arguments[Is]) && ...)) return false;
        result.value.type = ark_any_undefined;
        if constexpr (std::is_void_v<R>) {
            body(Parameter<Ps>::get(arguments[Is])...);
            return true;
        } else {
            return give(env, body(Parameter<Ps>::get(arguments[Is])...), result);
        }
    }

    static bool call(napi_env env, void *data, const ark_any *arguments, ark_typed_result *result) {
        auto *self = static_cast<Exported *>(static_cast<Description *>(data));
        return detail::guarded(env, [=] {
            return self->run(env, arguments, *result, std::index_sequence_for<Ps...>{});
        });
    }

    /** `I` is the parameter that the next name is for. */
    template <size_t I> Result<void> apply() { return {}; }
    template <size_t I, typename O, typename... Os>
    Result<void> apply(const O &option, const Os &...rest) {
        if constexpr (std::is_same_v<O, doc>) {
            docstring = option.text;
        } else if constexpr (std::is_same_v<O, ReleaseGil>) {
            typed.releases_gil = true;
        } else if constexpr (std::is_same_v<O, const char *>) {
            rows[I].name = option;
        } else {
            static_assert(is_name<O>, "ark: an option is a name, an arg, a doc or release_gil");
            rows[I].name = option.name;
        }
        if constexpr (is_defaulted<O> && I < sizeof...(Ps)) {
            auto where = [this] { return "The default of " + place(I); };
            rows[I].default_value = ARK_TRY(Value::of_type<TypeAt<I>>(option.value, where));
        }
        return apply<I + is_name<O>>(rest...);
    }

    F body;
};

/** A shared function, and what is still to do once its class, if any, exists. */
struct Export {
    Value function;
    std::string summary;
    Result<void> (*define_types)();
};

template <typename... Ts> Result<void> define_types() {
    for (auto each : {&define_type<Ts>...}) ARK_TRY(each());
    return {};
}

inline Result<Export> create_function(std::unique_ptr<Description> description,
                                      Result<void> (*define_types)()) {
    const std::vector<Description::Row> &rows = description->rows;
    for (size_t i = 0; i < rows.size(); i++)
        for (size_t j = 0; j < i && !rows[i].name.empty(); j++)
            if (rows[i].name == rows[j].name)
                return Error(description->place(i) + " is named twice", ark_cause_bad_argument);
    description->finish();
    Scope scope;
    napi_env env = scope.env;
    napi_value handle = nullptr;
    ARK_TRY(detail::check(env, ark_create_typed_function(env, &description->typed, &handle)));
    std::string summary = description.release()->summary(); // the function owns it now
    Value function = ARK_TRY(take<Value>(env, handle, the_value));
    return Export{std::move(function), std::move(summary), define_types};
}

template <bool IsMethod, typename R, typename F, typename... Ps, typename... Os>
Result<Export> export_function(const char *name, F body, List<Ps...>, const Os &...options) {
    constexpr size_t names = (size_t{0} + ... + is_name<Os>);
    static_assert(names == 0 || names + IsMethod == sizeof...(Ps),
                  "ark: name all of the parameters, or none");
    static_assert(defaults_come_last<Os...>(), "ark: parameters with defaults must come last");
    static_assert(sizeof...(Ps) <= ARK_MAX_PARAMETERS, "ark: too many parameters");
    using Self = Exported<F, R, Ps...>;
    using Gives = typename Returned<R>::type;
    auto *self = new Self(std::move(body));
    std::unique_ptr<Description> owner(self);
    self->name = name;
    self->result_type = result_annotation<Gives>();
    (self->add_row(Type<typename Parameter<Ps>::type>::annotation()), ...);
    self->typed.is_method = IsMethod;
    self->typed.callback = Self::call;
    ARK_TRY(self->template apply<IsMethod>(options...));
    return create_function(std::move(owner), define_types<Gives, typename Parameter<Ps>::type...>);
}

} // namespace detail
} // namespace ark

#endif
