// The peer of bench_fields.py: a three-field record bound with nanobind.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

namespace nb = nanobind;

struct Record {
    double x;
    int64_t n;
    std::string s;
};

NB_MODULE(nanobind_record, module) {
    nb::class_<Record>(module, "Record")
        .def(nb::init<double, int64_t, std::string>())
        .def_rw("x", &Record::x)
        .def_rw("n", &Record::n)
        .def_rw("s", &Record::s);
}
