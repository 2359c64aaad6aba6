/** Makes instances. A class is defined, or checked against Python's, when it is first needed. */
#ifndef ARK_TYPED_DEFINITION_HPP
#define ARK_TYPED_DEFINITION_HPP

#include "layout.hpp"

namespace ark {

namespace detail {

template <typename T, int... Is>
auto members_in(std::integer_sequence<int, Is...>)
    -> List<decltype(ark_member(Of<T>{}, Index<Is>{}))...>;

/** The tags of the class's own fields and methods, in order. */
template <typename T>
using Members = decltype(members_in<T>(
    std::make_integer_sequence<int, decltype(ark_count(Of<T>{}, Most{}))::value>{}));

template <typename Fields, typename Tags> struct AddFields {
    using type = Fields;
};
template <typename... Fs, typename Tag, typename... Tags>
struct AddFields<List<Fs...>, List<Tag, Tags...>>
    : AddFields<std::conditional_t<Tag::ark_is_field, List<Fs..., Tag>, List<Fs...>>,
                List<Tags...>> {};

/** Those of all its fields, inherited ones first. */
template <typename T>
struct FieldsOf : AddFields<typename FieldsOf<typename T::ArkBase>::type, Members<T>> {};
template <> struct FieldsOf<Object> {
    using type = List<>;
};

template <typename... Tags> constexpr size_t count_of(List<Tags...>) { return sizeof...(Tags); }
template <typename... Tags> constexpr size_t count_required(List<Tags...>) {
    return (size_t{0} + ... + !Tags::ark_has_default);
}
template <typename... Tags> constexpr bool required_come_first(List<Tags...>) {
    return defaults_come_last<std::conditional_t<Tags::ark_has_default, Defaulted<int>, arg>...>();
}

template <typename T> const char *spelling() { return __PRETTY_FUNCTION__; }

template <typename T> const std::string &brand_of() {
    // Never destroyed, since other threads may still run when the process exits.
    static const std::string &brand =
        *new std::string(is_foreign<T>() ? "python:" + std::string(ark_python_name(Of<T>{}))
                                         : dotted_name(spelling<T>(), &shared_class<T>));
    return brand;
}

template <typename T> std::string class_name() { return name_in_words<Ref<T>>(); }

template <typename T, typename Tag, typename R, typename... Ps>
Result<Export> export_method(List<Ps...>) {
    auto define = [](const auto &...options) {
        if constexpr (std::is_member_pointer_v<decltype(Tag::ark_pointer())>) {
            auto body = [](T &self, Ps... args) -> R {
                constexpr auto method = Tag::ark_pointer();
                return (self.*method)(std::forward<Ps>(args)...);
            };
            return export_function<true, R>(Tag::ark_name(), body, List<T &, Ps...>{}, options...);
        } else {
            return export_function<false, R>(Tag::ark_name(), Tag::ark_pointer(), List<Ps...>{},
                                             options...);
        }
    };
    return std::apply(define, Tag::ark_options());
}

template <typename Tag> std::string field_place() {
    return class_name<typename Tag::ArkOwner>() + "." + Tag::ark_name();
}

template <typename T, typename Tag> Result<void> add_member(Layout &layout) {
    if constexpr (Tag::ark_is_field) {
        using F = typename Tag::ArkType;
        layout.fields.push_back({Tag::ark_name(), Type<F>::annotation(), Type<F>::field(), {}});
        if constexpr (Tag::ark_has_default) {
            using V = decltype(Tag::ark_default());
            static_assert(!is_foreign<T>(), "ark: Python gives the defaults of its class");
            static_assert(std::is_scalar_v<V> || std::is_same_v<Natural<V>, std::string> ||
                              std::is_same_v<V, std::nullopt_t>,
                          "ark: every instance would share this default; pass it to make");
            layout.fields.back().default_value =
                ARK_TRY(Value::of_type<F>(Tag::ark_default(), field_place<Tag>));
        }
    } else {
        static_assert(!is_foreign<T>(), "ark: only Python can give its class methods");
        using Pointer = decltype(Tag::ark_pointer());
        using Signature = SignatureOf<Pointer>;
        Export exported = ARK_TRY(
            export_method<T, Tag, typename Signature::Returns>(typename Signature::Parameters{}));
        layout.methods.push_back(
            {Tag::ark_name(), !std::is_member_pointer_v<Pointer>, std::move(exported)});
    }
    return {};
}

template <typename T, typename... Tags> Result<Layout> layout_of(List<Tags...>) {
    static_assert(is_well_formed<T>());
    using Base = typename T::ArkBase;
    static_assert(std::is_same_v<Base, Object> || is_foreign<Base>() == is_foreign<T>(),
                  "ark: a class and its base must both be C++'s, or both Python's");
    Layout layout{class_name<T>(), brand_of<T>(), nullptr, {}, {}};
    for (auto add : std::initializer_list<Result<void> (*)(Layout &)>{&add_member<T, Tags>...})
        ARK_TRY(add(layout));
    return layout;
}

template <typename... Tags> Result<void> define_field_types(List<Tags...>) {
    return define_types<void, typename Tags::ArkType...>();
}

template <typename T> Result<void> define_class() {
    if constexpr (!is_foreign<T>()) {
        using Base = typename T::ArkBase;
        using Fields = typename FieldsOf<T>::type;
        static_assert(required_come_first(Fields{}), "ark: fields with defaults must come last");
        if (shared_class<T>.load() != nullptr) return {};
        Layout layout = ARK_TRY(layout_of<T>(Members<T>{}));
        if constexpr (!std::is_same_v<Base, Object>) {
            ARK_TRY(define_class<Base>());
            layout.parent = shared_class<Base>.load();
        }
        ark_root root = ARK_TRY(publish(layout)), first = nullptr;
        if (!shared_class<T>.compare_exchange_strong(first, root)) ark_root_release(root);
        // Only now, since the classes that it names may name it in turn.
        ARK_TRY(define_field_types(Fields{}));
        for (const MethodRow &method : layout.methods) ARK_TRY(method.exported.define_types());
    }
    return {};
}

/** The newest first. A module that Python reloads, or a restarted Python, can add another. */
template <typename T> inline std::atomic<const Binding *> bindings{nullptr};

template <typename T> Result<void> bind_class(napi_env env, napi_value found) {
    ark_class_info info{};
    ark_get_class_info(env, found, &info);
    for (const Binding *known = bindings<T>.load(); known != nullptr; known = known->older)
        if (known->id == info.id) return {};
    Layout layout = ARK_TRY(layout_of<T>(typename FieldsOf<T>::type{}));
    Binding checked = ARK_TRY(detail::check_class(env, found, layout));
    auto *binding = new Binding(std::move(checked));
    while (!bindings<T>.compare_exchange_weak(binding->older, binding)) continue;
    shared_class<T>.store(binding->shared_class);
    return {};
}

template <typename T> Result<bool> recognize(ark_root object) {
    if constexpr (is_foreign<T>()) {
        for (const Binding *known = bindings<T>.load(); known != nullptr; known = known->older)
            if (ark_root_peek_instance(object, known->shared_class)) return true;
        Scope scope;
        napi_value found = detail::class_with_brand(scope.env, object, brand_of<T>());
        if (found != nullptr) ARK_TRY(bind_class<T>(scope.env, found));
        return found != nullptr;
    } else {
        ARK_TRY(define_class<T>());
        return ark_root_peek_instance(object, shared_class<T>.load());
    }
}

inline Result<void> lend_fields(List<>, ark_any *) { return {}; }
template <typename Tag, typename... Tags> Result<void> lend_fields(List<Tag, Tags...>, ark_any *) {
    return {};
}
template <typename Tag, typename... Tags, typename V, typename... Vs>
ARK_DETAIL_HOT Result<void> lend_fields(List<Tag, Tags...>, ark_any *lent, const V &value,
                                        const Vs &...rest) {
    ARK_TRY(lend<typename Tag::ArkType>(value, *lent, field_place<Tag>));
    return lend_fields(List<Tags...>{}, lent + 1, rest...);
}

template <typename T>
Result<Ref<T>> make_record(ark_root shared, size_t count, const ark_any *lent) {
    napi_env here = env();
    Ref<T> made;
    ark_root root = nullptr;
    ARK_TRY(detail::check(here, ark_root_make_record(here, shared, count, lent, &root)));
    detail::point(*made, root);
    return made;
}

template <typename T, typename... Vs> Result<Ref<T>> make_from(const Vs &...values) {
    ark_any lent[sizeof...(Vs) + 1] = {};
    ARK_TRY(lend_fields(typename FieldsOf<T>::type{}, lent, values...));
    if constexpr (is_foreign<T>()) {
        const Binding *binding = bindings<T>.load();
        if (binding == nullptr)
            return Error(class_name<T>() + " has not met Python's class yet; call bind first",
                         ark_cause_bad_argument, "TypeError");
        std::vector<ark_any> placed(binding->field_count, absent());
        for (size_t i = 0; i != sizeof...(Vs); i++) placed[binding->positions[i]] = lent[i];
        return make_record<T>(binding->shared_class, placed.size(), placed.data());
    } else {
        if (!ARK_DETAIL_LIKELY(shared_class<T>.load())) ARK_TRY(define_class<T>());
        return make_record<T>(shared_class<T>.load(), sizeof...(Vs), lent);
    }
}

} // namespace detail

/**
 * A new instance, from the values of its fields in the order of the struct, inherited ones first.
 * For a class of Python's it runs no Python code: no `__post_init__`, and no `default_factory`.
 */
template <typename T, typename... Vs> Result<Ref<T>> make(std::nothrow_t, const Vs &...values) {
    constexpr typename detail::FieldsOf<T>::type fields{};
    static_assert(sizeof...(Vs) <= detail::count_of(fields), "ark: more values than fields");
    static_assert(detail::is_foreign<T>() || sizeof...(Vs) >= detail::count_required(fields),
                  "ark: a field that has no default needs a value");
    return detail::make_from<T>(detail::plain(values)...);
}
template <typename T, typename... Vs> Ref<T> make(const Vs &...values) {
    return make<T>(std::nothrow, values...).value();
}

/** The shared class of T, which this defines if need be. Python sees it as a `Sendable` class. */
template <typename T> Result<Value> class_of(std::nothrow_t) {
    static_assert(!detail::is_foreign<T>(), "ark: Python defines this class");
    ARK_TRY(detail::define_class<T>());
    ark_any lent = detail::lend_root(detail::shared_class<T>.load());
    return detail::Type<Value>::get(lent, false);
}
template <typename T> Value class_of() { return class_of<T>(std::nothrow).value(); }

/**
 * Checks a struct that has `ARK_PYTHON_CLASS` against this class now, instead of at its first
 * instance. The class may also be one that the C API has defined.
 */
template <typename T> Result<void> bind(std::nothrow_t, const Value &shared_class) {
    static_assert(detail::is_foreign<T>(), "ark: only a struct with ARK_PYTHON_CLASS is bound");
    detail::Scope scope;
    napi_value found = ARK_TRY(shared_class.to_handle(std::nothrow, scope.env));
    return detail::bind_class<T>(scope.env, found);
}
template <typename T> void bind(const Value &shared_class) {
    ark::bind<T>(std::nothrow, shared_class).value();
}

} // namespace ark

#endif
