/** Defines a shared class from a list of members, or checks one against such a list. */
#ifndef ARK_TYPED_LAYOUT_HPP
#define ARK_TYPED_LAYOUT_HPP

#include "../shared_module.h"
#include "exported.hpp"

namespace ark {
namespace detail {

/** The static property in which Python finds the fields' annotations. */
constexpr const char *TYPES_PROPERTY = "__ark_types__";

struct FieldRow {
    const char *name;
    std::string annotation;
    FieldType type;
    std::optional<Value> default_value;
};

struct MethodRow {
    const char *name;
    bool is_static;
    Export exported;
};

struct Layout {
    /** In Python's syntax. Two definitions agree if these do. */
    std::string types() const {
        std::string text;
        for (const FieldRow &field : fields)
            text += std::string(field.name) + ": " + field.annotation + "\n";
        for (const MethodRow &method : methods) text += "# " + method.exported.summary + "\n";
        return text;
    }

    std::string name, brand;
    ark_root parent = nullptr;
    std::vector<FieldRow> fields;
    std::vector<MethodRow> methods;
};

/** "shop.Order", from the `__PRETTY_FUNCTION__` of a template whose one parameter is T. */
inline std::string dotted_name(std::string text, const void *unique) {
    text.erase(0, text.find("T = ") + 4);
    text.pop_back();
    bool is_private = false;
    for (std::string_view anonymous : {"{anonymous}::", "(anonymous namespace)::"})
        for (size_t at; (at = text.find(anonymous)) != std::string::npos; is_private = true)
            text.erase(at, anonymous.size());
    for (size_t at; (at = text.find("::")) != std::string::npos;) text.replace(at, 2, ".");
    // Another file may have a class of this very name.
    return is_private ? std::to_string(reinterpret_cast<uintptr_t>(unique)) + "." + text : text;
}

inline Result<napi_value> create_class(napi_env env, const Layout &layout) {
    auto text = [env](std::string_view content) {
        return detail::handle_of(env, lend_text(content));
    };
    std::vector<ark_field_type> types;
    std::vector<ark_property> fields, statics, methods;
    types.reserve(layout.fields.size());
    for (const FieldRow &field : layout.fields) {
        ark_property property{};
        property.key = ARK_TRY(text(field.name));
        if (field.default_value)
            property.value = ARK_TRY(detail::handle_of(env, Access::any(*field.default_value)));
        property.attributes =
            static_cast<napi_property_attributes>(napi_writable | napi_enumerable);
        types.push_back({field.type.mask, field.type.refinements, nullptr});
        if (!field.type.brand.empty()) types.back().classes = ARK_TRY(text(field.type.brand));
        property.type = &types.back();
        fields.push_back(property);
    }
    for (const MethodRow &method : layout.methods) {
        ark_property property{};
        property.key = ARK_TRY(text(method.name));
        property.value = ARK_TRY(detail::handle_of(env, Access::any(method.exported.function)));
        (method.is_static ? statics : methods).push_back(property);
    }
    statics.emplace_back();
    statics.back().key = ARK_TRY(text(TYPES_PROPERTY));
    statics.back().value = ARK_TRY(text(layout.types()));
    ark_class_definition definition{};
    definition.name = ARK_TRY(text(layout.name));
    definition.brand = ARK_TRY(text(layout.brand));
    if (layout.parent != nullptr)
        definition.parent = ARK_TRY(detail::handle_of(env, detail::lend_root(layout.parent)));
    definition.instance = {fields.size(), fields.data()};
    definition.statics = {statics.size(), statics.data()};
    definition.prototype = {methods.size(), methods.data()};
    napi_value made = nullptr;
    ARK_TRY(detail::check(env, ark_define_record_class(env, &definition, &made)));
    return made;
}

/** The process's one class of this name. Another thread or library may have defined it first. */
inline Result<ark_root> publish(const Layout &layout) {
    Scope scope;
    napi_env env = scope.env;
    napi_value mine = ARK_TRY(detail::create_class(env, layout)), first = nullptr;
    auto offer = [](napi_env, void *data) { return static_cast<napi_value>(data); };
    const std::string &name = layout.brand;
    ARK_TRY(
        detail::check(env, ark_shared_module(env, name.data(), name.size(), offer, mine, &first)));
    if (detail::text_of(env, detail::property_of(env, first, TYPES_PROPERTY)) != layout.types())
        return Error("This process already has a " + name +
                         " with other members; rename the class, or put it in a namespace",
                     ark_cause_fixed_layout, "TypeError");
    ark_root root = nullptr;
    ARK_TRY(detail::check(env, ark_root_create(env, first, &root)));
    return root;
}

/** A class that was defined elsewhere, and has been checked. It lasts as long as the process. */
struct Binding {
    ark_root shared_class;
    uint64_t id;
    /** How many fields it has, and where among them those of the struct are. */
    size_t field_count;
    std::vector<uint32_t> positions;
    const Binding *older;
};

inline std::string brand_in(napi_env env, napi_value class_or_brand) {
    ark_class_info info{};
    bool is_class = ark_get_class_info(env, class_or_brand, &info) == napi_ok;
    return detail::text_of(env, is_class ? info.brand : class_or_brand);
}

/** Whether the field takes just the values of the C++ type. Upstream's fields take more. */
inline bool agree(napi_env env, const FieldType &wanted, const ark_field_type &actual) {
    constexpr uint32_t none = ark_field_null | ark_field_undefined;
    if (wanted.mask & ark_field_generic) return true;
    if (!(actual.refinements & ark_refine_exact) || (actual.mask & ark_field_generic)) {
        bool takes_all = actual.mask == ark_field_none || (actual.mask & ark_field_generic);
        bool is_function = wanted.brand.empty() && (wanted.mask & ark_field_sendable);
        return takes_all ? is_function : (wanted.mask & actual.mask & ~none) != 0;
    }
    return (wanted.mask & ~none) == (actual.mask & ~none) &&
           !(wanted.mask & none) == !(actual.mask & none) &&
           wanted.refinements == actual.refinements &&
           wanted.brand == detail::brand_in(env, actual.classes);
}

/** In Python's words. */
inline std::string describe(napi_env env, const ark_field_type &type) {
    if (type.mask == ark_field_none || (type.mask & ark_field_generic)) return "Any";
    std::string brand = detail::brand_in(env, type.classes), text;
    bool is_int = type.refinements & ark_refine_integer;
    const std::pair<uint32_t, std::string> words[] = {
        {ark_field_number, is_int ? "int" : "float"},
        {is_int ? 0 : ark_field_big_int, "int"},
        {ark_field_string, "str"},
        {ark_field_boolean, "bool"},
        {ark_field_sendable, brand.empty() ? "an object" : brand},
        {ark_field_null, "None"}};
    for (const auto &[bit, word] : words)
        if (type.mask & bit) text += (text.empty() ? "" : " | ") + word;
    return text;
}

/** Finds each field of the layout in the class. The error names all that are missing or differ. */
inline Result<Binding> check_class(napi_env env, napi_value found, const Layout &layout) {
    ark_class_info info{};
    if (ark_get_class_info(env, found, &info) != napi_ok || info.prototype == nullptr)
        return Error(layout.name + " can be bound only to a Sendable class", ark_cause_bad_argument,
                     "TypeError");
    std::vector<ark_property_info> actual(info.field_count);
    for (uint32_t i = 0; i < info.field_count; i++)
        ARK_TRY(detail::check(env, ark_get_class_field(env, found, i, &actual[i])));
    Binding binding{nullptr, info.id, actual.size(), {}, nullptr};
    std::string faults;
    for (const FieldRow &field : layout.fields) {
        uint32_t at = 0;
        while (at < actual.size() && detail::text_of(env, actual[at].key) != field.name) at++;
        binding.positions.push_back(at);
        if (at == actual.size()) {
            faults += std::string("; it has no field ") + field.name;
        } else if (!detail::agree(env, field.type, actual[at].type)) {
            faults += std::string("; its ") + field.name + " is " +
                      detail::describe(env, actual[at].type) + ", not " +
                      without_quotes(field.annotation);
        }
    }
    if (!faults.empty())
        return Error("The class " + detail::text_of(env, info.name) +
                         " does not match the C++ struct " + layout.name + ":" + faults.substr(1),
                     ark_cause_field_type, "TypeError");
    ARK_TRY(detail::check(env, ark_root_create(env, found, &binding.shared_class)));
    return binding;
}

/** The object's class or one of its ancestors, or NULL if none has the brand. */
inline napi_value class_with_brand(napi_env env, ark_root object, const std::string &brand) {
    napi_value handle = nullptr, candidate = nullptr;
    ark_class_info info{};
    ark_root_get_value(env, object, &handle);
    ark_get_class(env, handle, &candidate);
    for (; ark_get_class_info(env, candidate, &info) == napi_ok; candidate = info.parent)
        if (detail::text_of(env, info.brand) == brand) return candidate;
    return nullptr;
}

} // namespace detail
} // namespace ark

#endif
