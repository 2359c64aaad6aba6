// The peer of typed_entity.cpp. Named arguments slow nanobind's calls, so only one method has them.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

namespace nb = nanobind;

struct Entity {
    int64_t id;
    double x, vx;
    std::string name;
    double step(double dt) { return x += vx * dt; }
    int64_t key() const { return id; }
    double gap(const Entity &other) const { return other.x - x; }
    std::string greet(const std::string &word) const { return word + name; }
};

NB_MODULE(nanobind_entity, m) {
    nb::class_<Entity>(m, "Entity")
        .def(nb::init<int64_t, double, double, std::string>())
        .def_rw("x", &Entity::x)
        .def("step", &Entity::step)
        .def("named_step", &Entity::step, nb::arg("dt"))
        .def("key", &Entity::key)
        .def("gap", &Entity::gap)
        .def("greet", &Entity::greet);
    m.def("add", [](int64_t a, int64_t b) { return a + b; });
}
