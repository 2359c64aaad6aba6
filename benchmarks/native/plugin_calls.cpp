// A thread that Python did not start calls a plug-in, and holds no GIL between calls.
#include <napi_py.h>

#include <napi/native_api.h>
#include <pybind11/pybind11.h>

#include <thread>

#include "clock.h"

#define OK(call) ((call) == napi_ok ? (void)0 : abort())

namespace py = pybind11;

namespace {

constexpr int CALLS = 2000, ROUNDS = 40;
constexpr double GAIN = 2, ANSWER = 7;

struct Reading {
    double level = 3;
};

template <class Call> double time_calls(Call call) {
    double start = now_ns();
    for (int i = 0; i < CALLS; i++)
        if (call() != ANSWER) abort();
    return (now_ns() - start) / CALLS;
}

template <class Call> double least_time(Call call) {
    double least = INFINITY;
    for (int round = 0; round < ROUNDS; round++) least = std::min(least, time_calls(call));
    return least;
}

template <class Work> double on_native_thread(Work work) {
    double ns;
    py::gil_scoped_release released;
    std::thread([&] { ns = work(); }).join();
    return ns;
}

// Each call has its scope, makes its number and reads its result, as the manual's does.
double time_ours(const std::string &target, py::handle make) {
    napi_py_interpreter *python = napi_py_this_interpreter();
    napi_sendable_ref held;
    napi_env own = napi_py_env();
    OK(napi_create_strong_sendable_reference(own, napi_py_to_value(own, make().ptr()), &held));
    double ns = on_native_thread([&] {
        napi_env env;
        napi_value arguments[2];
        OK(napi_create_ark_runtime(&env));
        OK(napi_get_strong_sendable_reference_value(env, held, &arguments[0]));
        double least = least_time([&] {
            napi_handle_scope scope;
            napi_value result;
            double answer;
            OK(napi_open_handle_scope(env, &scope));
            OK(napi_create_double(env, GAIN, &arguments[1]));
            OK(napi_py_call(python, env, target.c_str(), 2, arguments, &result));
            OK(napi_get_value_double(env, result, &answer));
            OK(napi_close_handle_scope(env, scope));
            return answer;
        });
        OK(napi_delete_strong_sendable_reference(env, held));
        OK(napi_destroy_ark_runtime(&env));
        return least;
    });
    napi_py_release_interpreter(python);
    return ns;
}

// The thread keeps its state and the function. With `keeps_wrapper`, also the argument's wrapper.
double time_pybind11(py::handle function, bool keeps_wrapper) {
    Reading reading;
    py::object wrapper;
    if (keeps_wrapper) wrapper = py::cast(&reading, py::return_value_policy::reference);
    return on_native_thread([&] {
        py::gil_scoped_acquire state;
        py::gil_scoped_release released;
        return least_time([&] {
            py::gil_scoped_acquire gil;
            return (keeps_wrapper ? function(wrapper, GAIN) : function(&reading, GAIN))
                .cast<double>();
        });
    });
}

} // namespace

PYBIND11_MODULE(plugin_calls, module, py::mod_gil_not_used()) {
    py::class_<Reading>(module, "Reading").def_readwrite("level", &Reading::level);
    module.def("time_ours", time_ours).def("time_pybind11", time_pybind11);
}
