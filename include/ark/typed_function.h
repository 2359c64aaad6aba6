/** Shared functions that have a signature, and that Python calls with no handle in between. */
#ifndef ARK_TYPED_FUNCTION_H
#define ARK_TYPED_FUNCTION_H

#include "any.h"

EXTERN_C_START

/** The most parameters of a typed function, a method's receiver included. */
#define ARK_MAX_PARAMETERS 32

typedef struct {
    /** Its root is handed over. If it is text, that lies in `room`. */
    ark_any value;
    char room[256];
} ark_typed_result;

/**
 * Gets one argument for each parameter, and checks their types itself. It gives true and a result,
 * or else it throws and gives false. It may have no handle scope. Any thread may call it.
 */
typedef bool (*ark_typed_callback)(napi_env env, void *data, const ark_any *arguments,
                                   ark_typed_result *result);

typedef struct {
    /** NULL if it is only positional. */
    const char *name;
    /**
     * A Python annotation, which is parsed and never run. It consists of `None`, `bool`, `int`,
     * `float`, `str`, `Any`, `Callable`, napi_py's classes, subscripts and `|`. A quoted name is
     * the shared module that holds a class, or the brand of one that Python defines.
     */
    const char *type;
    /** `ark_any_absent` if an argument is required. */
    ark_any default_value;
} ark_parameter;

typedef struct ark_typed_function {
    const char *name;
    /** May be NULL. */
    const char *doc;
    size_t count;
    const ark_parameter *parameters;
    const char *result_type;
    /** The first parameter is the receiver. */
    bool is_method;
    /** Otherwise a call from Python keeps the GIL. */
    bool releases_gil;
    ark_typed_callback callback;
    void *data;
    /** If not NULL, gets this description and `data` once the function has been collected. */
    napi_finalize finalize;
} ark_typed_function;

/**
 * The description is not copied, and must last as long as the function. Through Node-API, an
 * argument that is missing or `undefined` takes its default.
 */
NAPI_EXTERN napi_status ark_create_typed_function(napi_env env,
                                                  const ark_typed_function *description,
                                                  napi_value *result);

typedef struct {
    const char *name;
    ark_any value;
} ark_error_detail;

/**
 * Throws an error that has a cause, and with the details as further properties. `name` is that of a
 * built-in class such as "TypeError", or any other. It needs no handle scope.
 */
NAPI_EXTERN napi_status ark_throw_error(napi_env env, ark_cause cause, const char *name,
                                        const char *message, size_t count,
                                        const ark_error_detail *details);

/** A wait of `ark/sync.h`. */
typedef napi_status (*ark_wait_callback)(napi_env env, void *data, int64_t timeout_ns);
/** What such a wait is for: an item of a channel, a hold on a lock, or room in a channel. */
typedef enum {
    ark_awaited_item,
    ark_awaited_shared_hold,
    ark_awaited_exclusive_hold,
    ark_awaited_room,
} ark_awaited;
/**
 * Runs a wait on a channel or a lock. A thread that holds a GIL only tries, and in between waits as
 * Python's own calls do: it lets go of the GIL, lets greenlets run, and ends with a pending
 * exception at Ctrl-C.
 */
NAPI_EXTERN napi_status ark_wait_without_gil(napi_env env, ark_root awaitable, ark_awaited awaited,
                                             ark_wait_callback wait, void *data,
                                             int64_t timeout_ns);

EXTERN_C_END

#endif
