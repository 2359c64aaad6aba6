// The peer of bench_fields.py: its classes, bound with nanobind.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>

namespace nb = nanobind;
using namespace nb::literals;

struct Record {
    double x;
    int64_t n;
    std::string s;
};

// Named arguments slow all of a constructor's calls, so they get a class of their own.
struct NamedRecord : Record {};

struct Node {
    int64_t value;
    std::shared_ptr<Node> next;
    bool flag = false;
    std::optional<int64_t> limit;
};

NB_MODULE(nanobind_record, module) {
    nb::class_<Record>(module, "Record")
        .def(nb::init<double, int64_t, std::string>())
        .def_rw("x", &Record::x)
        .def_rw("n", &Record::n)
        .def_rw("s", &Record::s);
    nb::class_<NamedRecord>(module, "NamedRecord")
        .def(nb::init<double, int64_t, std::string>(), "x"_a, "n"_a, "s"_a);
    nb::class_<Node>(module, "Node")
        .def(nb::init<int64_t, std::shared_ptr<Node>>(), "value"_a, "next"_a.none())
        .def_rw("value", &Node::value)
        .def_rw("next", &Node::next, nb::for_setter(nb::arg().none()))
        .def_rw("flag", &Node::flag)
        .def_rw("limit", &Node::limit, nb::for_setter(nb::arg().none()));
}
