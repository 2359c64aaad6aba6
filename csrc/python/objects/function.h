/** Proxies of native functions (function.c), and of those with a signature (typed_function.c). */
#ifndef NAPI_PY_FUNCTION_H
#define NAPI_PY_FUNCTION_H

#include "python/objects/proxy.h"
#include "typed/function.h"

typedef struct {
    np_proxy proxy;
    vectorcallfunc vectorcall;
    /** Calling it constructs. */
    bool is_class;
    /** Its first argument is `this`. */
    bool is_method;
    bool keeps_gil;
    /** It was read from the object that holds it, so native code gets it back unbound. */
    bool stands_alone;
} function_proxy;

/** A new proxy of `value`, whose description is `typed`. */
PyObject *np_wrap_typed_function(np_context *cx, napi_value value, const ark_typed_function *typed);

#endif
