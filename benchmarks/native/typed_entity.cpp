// A class on the typed C++ layer, and loops over it beside the same loops on the C API.
#include <ark/python.hpp>

#include <napi/native_api.h>

#include "clock.h"

struct Entity : ark::Class<Entity> {
    ARK_FIELD(id, int64_t);
    ARK_FIELD(x, double);
    ARK_FIELD(vx, double);
    ARK_FIELD(name, std::string);
    double step(double dt) { return x += vx * dt; }
    ARK_METHOD(step, "dt");
    int64_t key() const { return id; }
    ARK_METHOD(key);
    double gap(const Entity &other) const { return other.x - x; }
    ARK_METHOD(gap, "other");
    std::string greet(const std::string &word) const { return word + name.get(); }
    ARK_METHOD(greet, "word");
};

namespace {

constexpr int CALLS = 500000;

void require(napi_status status) {
    if (status != napi_ok) throw std::runtime_error("a call of the C API failed");
}

template <typename F> double ns_per_call(F body) {
    double start = now_ns();
    for (int i = 0; i < CALLS; i++) body(i);
    return (now_ns() - start) / CALLS;
}

template <typename T> void use(T value) { __asm__ volatile("" : : "g"(value)); }

/** What a user of the C API sets up once. */
struct ByHand {
    ByHand() {
        require(napi_create_ark_runtime(&env));
        require(ark_field_create(env, "id", 2, &id));
        require(ark_field_create(env, "x", 1, &x));
        require(ark_field_create(env, "vx", 2, &vx));
    }
    ~ByHand() {
        for (ark_field field : {id, x, vx}) ark_field_delete(field);
        napi_destroy_ark_runtime(&env);
    }
    napi_env env;
    ark_field id, x, vx;
};

double typed_field(Entity &entity, const std::string &what) {
    if (what == "get double") return ns_per_call([&](int) { use(entity.x.get()); });
    if (what == "get int64") return ns_per_call([&](int) { use(entity.id.get()); });
    if (what == "set double") return ns_per_call([&](int i) { entity.x = i; });
    return ns_per_call([&](int i) { entity.id = i; });
}

double c_field(Entity &entity, const std::string &what) {
    ByHand c;
    napi_value object = ark::Value::of(entity).to_handle(c.env);
    double x;
    int64_t id;
    if (what == "get double")
        return ns_per_call([&](int) { require(ark_field_get_double(c.env, object, c.x, &x)); });
    if (what == "get int64")
        return ns_per_call([&](int) { require(ark_field_get_int64(c.env, object, c.id, &id)); });
    if (what == "set double")
        return ns_per_call([&](int i) { require(ark_field_set_double(c.env, object, c.x, i)); });
    return ns_per_call([&](int i) { require(ark_field_set_int64(c.env, object, c.id, i)); });
}

using Entities = ark::Array<ark::Ref<Entity>>;

double typed_frame(const Entities &entities) {
    double start = now_ns();
    for (const auto &entity : entities) entity->step(0.5);
    return (now_ns() - start) / entities.size();
}

double vector_frame(const Entities &entities) {
    std::vector<ark::Ref<Entity>> held(entities.begin(), entities.end());
    double start = now_ns();
    for (const auto &entity : held) entity->step(0.5);
    return (now_ns() - start) / held.size();
}

double c_frame(const Entities &entities) {
    ByHand c;
    napi_value array = ark::Value::of(entities).to_handle(c.env), entity;
    size_t count = entities.size();
    double start = now_ns(), x, vx;
    for (uint32_t i = 0; i < count; i++) {
        require(napi_get_element(c.env, array, i, &entity));
        require(ark_field_get_double(c.env, entity, c.x, &x));
        require(ark_field_get_double(c.env, entity, c.vx, &vx));
        require(ark_field_set_double(c.env, entity, c.x, x + vx * 0.5));
        require(ark_delete_local(c.env, entity));
    }
    return (now_ns() - start) / count;
}

} // namespace

ARK_PYTHON_MODULE(typed_entity, m) {
    m.add<Entity>().def("add", [](int64_t a, int64_t b) { return a + b; });
    m.def("typed_field", typed_field).def("c_field", c_field);
    m.def("typed_frame", typed_frame).def("vector_frame", vector_frame).def("c_frame", c_frame);
}
