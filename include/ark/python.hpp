/**
 * The typed C++ layer with Python's part: modules that `import` finds, and calls of plug-ins.
 * Include it first, as you would `Python.h`.
 */
#ifndef ARK_PYTHON_HPP
#define ARK_PYTHON_HPP

#include "../napi_py.h"

#include "typed.hpp"

/**
 * Defines the Python module `name`: an extension module in a library, and a built-in one in a
 * program that starts Python. The body that follows fills the `ark::Module` called `variable`,
 * once for each interpreter that imports it.
 */
#define ARK_PYTHON_MODULE(name, variable)                                                          \
    static void ark_fill_##name(::ark::Module &variable);                                          \
    PyMODINIT_FUNC PyInit_##name();                                                                \
    PyMODINIT_FUNC PyInit_##name() {                                                               \
        return ::ark::detail::python_module<ark_fill_##name>(#name);                               \
    }                                                                                              \
    __attribute__((constructor)) static void ark_offer_##name() {                                  \
        if (!Py_IsInitialized()) PyImport_AppendInittab(#name, PyInit_##name);                     \
    }                                                                                              \
    static void ark_fill_##name([[maybe_unused]] ::ark::Module &variable)

namespace ark {

namespace detail {

/** The first module to export a class is where pickle looks for it. */
inline int adopt_class(PyObject *target, PyObject *member) {
    if (!PyType_Check(member)) return 0;
    PyObject *home = PyObject_GetAttrString(member, "__module__");
    if (home == nullptr) return -1;
    bool is_homeless =
        PyUnicode_Check(home) && PyUnicode_CompareWithASCIIString(home, "napi_py.native") == 0;
    Py_DECREF(home);
    if (!is_homeless) return 0;
    PyObject *name = PyModule_GetNameObject(target);
    int status = name != nullptr ? PyObject_SetAttrString(member, "__module__", name) : -1;
    Py_XDECREF(name);
    return status;
}

inline int fill_python_module(PyObject *target, void (*fill)(Module &)) {
    napi_env env = napi_py_env();
    if (env == nullptr) return -1;
    Scope scope(env);
    napi_value exports = nullptr, names = nullptr, name = nullptr;
    uint32_t count = 0;
    if (napi_create_object(env, &exports) != napi_ok || !detail::init_module(env, exports, fill) ||
        napi_get_property_names(env, exports, &names) != napi_ok ||
        napi_get_array_length(env, names, &count) != napi_ok) {
        napi_py_raise(env, napi_pending_exception);
        return -1;
    }
    for (uint32_t i = 0; i < count; i++) {
        napi_get_element(env, names, i, &name);
        std::string key = detail::text_of(env, name);
        PyObject *member = napi_py_from_value(env, detail::property_of(env, exports, key.c_str()));
        bool failed = PyModule_AddObjectRef(target, key.c_str(), member) < 0 ||
                      adopt_class(target, member) < 0;
        Py_XDECREF(member);
        if (failed) return -1;
    }
    return 0;
}

template <void (*Fill)(Module &)> PyObject *python_module(const char *name) {
    int (*exec)(PyObject *) = [](PyObject *target) { return fill_python_module(target, Fill); };
    static PyModuleDef_Slot slots[] = {
        {Py_mod_exec, reinterpret_cast<void *>(exec)},
#if PY_VERSION_HEX >= 0x030C0000
        {Py_mod_multiple_interpreters, Py_MOD_PER_INTERPRETER_GIL_SUPPORTED},
#endif
#if PY_VERSION_HEX >= 0x030D0000
        {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
        {0, nullptr}};
    static PyModuleDef definition = {
        PyModuleDef_HEAD_INIT, name, nullptr, 0, nullptr, slots, nullptr, nullptr, nullptr};
    return PyModuleDef_Init(&definition);
}

/** Takes the Python exception that is set. It needs nothing of napi_py, which may be missing. */
inline Error python_error() {
    PyObject *type = nullptr, *value = nullptr, *traceback = nullptr;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    PyObject *text = PyObject_Str(value);
    const char *message = text != nullptr ? PyUnicode_AsUTF8(text) : nullptr;
    Error error(message != nullptr ? message : "Python failed", ark_cause_none,
                type != nullptr ? PyExceptionClass_Name(type) : "Error");
    for (PyObject *each : {text, type, value, traceback}) Py_XDECREF(each);
    PyErr_Clear();
    return error;
}

} // namespace detail

/** An interpreter. Any thread may call through it, with or without the GIL. */
class Python {
public:
    /**
     * Starts Python, and lets go of the GIL. The result ends Python when it is destroyed, which
     * must be on this thread.
     */
    static Result<Python> start(std::nothrow_t) {
        if (Py_IsInitialized())
            return Error("Python is running already; use ark::Python::current",
                         ark_cause_bad_argument);
        Py_InitializeEx(0); // signals stay the host's
        Result<Python> python = current(std::nothrow);
        if (python) {
            python.value().main_thread_ = PyEval_SaveThread();
        } else {
            Py_FinalizeEx();
        }
        return python;
    }
    static Python start() { return start(std::nothrow).value(); }
    /** The interpreter whose GIL this thread holds. */
    static Result<Python> current(std::nothrow_t) {
        // The first test is off once there are sub-interpreters, and in 3.11 the second is not
        // enough.
        if (!PyGILState_Check() || PyThreadState_GetDict() == nullptr)
            return Error("ark::Python::current needs the GIL; keep its result for other threads",
                         ark_cause_bad_argument);
        Python python;
        python.interpreter_ = napi_py_this_interpreter();
        if (python.interpreter_ == nullptr) return detail::python_error();
        return python;
    }
    static Python current() { return current(std::nothrow).value(); }

    Python(Python &&other) noexcept
        : interpreter_(std::exchange(other.interpreter_, nullptr)),
          main_thread_(std::exchange(other.main_thread_, nullptr)) {}
    ~Python() {
        detail::report(stop(std::nothrow));
        if (interpreter_ != nullptr) napi_py_release_interpreter(interpreter_);
    }

    /** Ends a Python that `start` began. Shared objects live on, and later calls fail. */
    Result<void> stop(std::nothrow_t) {
        if (main_thread_ == nullptr) return {};
        PyEval_RestoreThread(std::exchange(main_thread_, nullptr));
        if (Py_FinalizeEx() < 0) return Error("Python could not write its buffered output");
        return {};
    }
    void stop() { stop(std::nothrow).value(); }

    /** Calls the function "module:name", as `napi_py_call` does, and checks that it gives an R. */
    template <typename R = void, typename... Vs>
    Result<R> call(std::nothrow_t, const char *target, const Vs &...values) const {
        auto run = [&](napi_env env, const napi_value *arguments, napi_value *result) {
            return napi_py_call(interpreter_, env, target, sizeof...(Vs), arguments, result);
        };
        if (interpreter_ == nullptr || target == nullptr) return unusable();
        return detail::call_out<R, detail::Natural<Vs>...>(target, run, values...);
    }
    template <typename R = void, typename... Vs>
    R call(const char *target, const Vs &...values) const {
        return call<R>(std::nothrow, target, values...).value();
    }

    /** Calls a method of the object as Python sees it, such as one from `methods_of`. */
    template <typename R = void, typename O, typename... Vs>
    Result<R> call_method(std::nothrow_t, const O &object, const char *name,
                          const Vs &...values) const {
        auto run = [&](napi_env env, const napi_value *all, napi_value *result) {
            return napi_py_call_method(interpreter_, env, all[0], name, sizeof...(Vs), all + 1,
                                       result);
        };
        if (interpreter_ == nullptr || name == nullptr) return unusable();
        return detail::call_out<R, detail::Natural<O>, detail::Natural<Vs>...>(name, run, object,
                                                                               values...);
    }
    template <typename R = void, typename O, typename... Vs>
    R call_method(const O &object, const char *name, const Vs &...values) const {
        return call_method<R>(std::nothrow, object, name, values...).value();
    }

    /** Imports the class that T's `ARK_PYTHON_CLASS` names, and checks T against it. */
    template <typename T> Result<void> bind(std::nothrow_t) const {
        std::string_view name = ark_python_name(detail::Of<T>{});
        Value found = ARK_TRY(call<Value>(std::nothrow, "pkgutil:resolve_name", name));
        return ark::bind<T>(std::nothrow, found);
    }
    template <typename T> void bind() const { bind<T>(std::nothrow).value(); }

    /** For the functions of `napi_py.h`. */
    napi_py_interpreter *interpreter() const { return interpreter_; }

private:
    Python() = default;
    static Error unusable() {
        return Error("The name is null, or the ark::Python was moved from",
                     ark_cause_null_argument);
    }

    napi_py_interpreter *interpreter_ = nullptr;
    PyThreadState *main_thread_ = nullptr;
};

} // namespace ark

#endif
