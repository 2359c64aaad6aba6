#include "object/function.h"

#include "heap/os.h"
#include "object/annex.h"
#include "object/error.h"
#include "object/members.h"
#include "object/property.h"

enum {
    STACK_RESERVE = 256 << 10, /* for the last callback, and for throwing */
    LARGEST_STACK = 256 << 20, /* an unlimited one would otherwise take all memory */
    MAX_DEPTH_ON_FOREIGN_STACK = 64,
    /* An env may move to a thread whose smaller stack lies where that of its last one did. So the
       bounds that it keeps reach only this far from where they were checked. */
    TRUSTED_STACK_REACH = 16 << 10,
};

void function_init(napi_env env, function *f, value name, function_body body) {
    f->callback = body.callback;
    f->builtin = body.builtin;
    f->data = body.data;
    f->module = running_module(env);
    slot_init(&f->name, name);
}

function *function_new_from(napi_env env, shape *root, value name, function_body body) {
    member_list members;
    unsigned attributes = cell_has(root, CELL_LOCAL) ? PROPERTY_CONFIGURABLE : 0;
    if (!members_start(env, &members, 1) ||
        !members_add_plain(&members, key_from_c_string(env, "name"), name, attributes))
        return NULL;
    function *f = members_object(env, root, &members);
    if (f != NULL) function_init(env, f, name, body);
    return f;
}

function *function_new(napi_env env, value name, function_body body, bool is_local) {
    shape *root = function_root_shape(env, is_local);
    return root != NULL ? function_new_from(env, root, name, body) : NULL;
}

bool function_own_data(napi_env env, function *f, native_data data) {
    if (data.finalize == NULL && data.size == 0) return true;
    native *record = native_new(env, data, object_is_local(f));
    if (record == NULL) return false;
    env_store(env, f, &f->owned, cell_value(record));
    native_arm(env, record);
    return true;
}

bool function_complete(napi_env env, object *o) {
    const function *f = (function *)o;
    if (LIKELY(cell_kind(o) != ark_kind_function) || !object_is_local(o) || f->callback == NULL)
        return true;
    value key = key_from_c_string(env, "prototype");
    if (key == VALUE_EMPTY) return false;
    if (object_has_own(env, o, key)) return true;
    value length = key_from_c_string(env, "length");
    object *prototype = length != VALUE_EMPTY ? plain_object_new(env, true) : NULL;
    return prototype != NULL &&
           object_define_named(env, prototype, "constructor", cell_value(o), napi_default_method) &&
           (object_has_own(env, o, length) ||
            object_put(env, o, length, small_integer_value(0), PROPERTY_CONFIGURABLE)) &&
           object_put(env, o, key, cell_value(prototype), PROPERTY_WRITABLE);
}

bool function_complete_for(napi_env env, object *o, value key) {
    if (LIKELY(cell_kind(o) != ark_kind_function) || !value_is(key, ark_kind_string)) return true;
    const char *name = ((const string *)value_cell(key))->bytes;
    return (strcmp(name, "length") != 0 && strcmp(name, "prototype") != 0) ||
           function_complete(env, o);
}

bool stack_check_slowly(napi_env env) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), low, high;
    if (!env->has_own_stack) {
        os_stack_bounds(&low, &high);
        if (here < low || here >= high) {
            /* A host's own coroutine: its size is unknown, so only the depth can be limited. */
            if (env->call == NULL || env->call->depth < MAX_DEPTH_ON_FOREIGN_STACK) return true;
        } else {
            size_t size = SMALLER(high - low, LARGEST_STACK);
            uintptr_t floor = high - size + SMALLER(size / 4, STACK_RESERVE);
            env->stack_floor = LARGER(floor, here - TRUSTED_STACK_REACH);
            env->stack_span = 2 * (size_t)TRUSTED_STACK_REACH;
            if (here >= env->stack_floor) return true;
        }
    }
    return throw_error(env, ERROR_RANGE, ark_cause_stack_overflow,
                       "Maximum call stack size exceeded");
}

INLINE value run_callback(napi_env env, call *frame) {
    mutator_leave(env_mutator(env));
    napi_value returned = frame->callee->callback(env, frame);
    env_resume(env);
    if (UNLIKELY(env->exception != VALUE_EMPTY)) return VALUE_EMPTY;
    value result = returned != NULL ? handle_value(env, returned) : VALUE_UNDEFINED;
    if (LIKELY(result != VALUE_EMPTY)) return result;
    return throw_type_error(
        env, ark_cause_stale_handle,
        "A callback returned a handle whose scope has closed, or one of another env");
}

static NOINLINE bool admit_stranger(napi_env env, const function *method, value receiver) {
    const function *home = value_cell(slot_load(&method->owned));
    const object *o = value_is_object(receiver) ? value_cell(receiver) : NULL;
    const function *maker = o != NULL ? object_shape(o)->class_function : NULL;
    bool is_lenient = !cell_has(method, FUNCTION_AS_NODE);
    /* Each thread may have defined the class again, with the same constructor. */
    for (const function *f = maker; f != NULL; f = value_cell(slot_load(&f->parent)))
        if (f == home || (is_lenient && f->callback == home->callback)) return true;
    bool is_harmless = is_lenient && (maker == NULL || object_wrapped(o) == NULL ||
                                      object_inherits(o, class_instance_shape(home)->prototype));
    return is_harmless || throw_type_error(env, ark_cause_bad_argument, "Illegal invocation");
}

/* A method would take whatever its receiver wraps for an object of its own class. */
INLINE bool admit_receiver(napi_env env, const function *method, value receiver) {
    return LIKELY(value_is_object(receiver) &&
                  cell_value(object_shape(value_cell(receiver))->class_function) ==
                      slot_load(&method->owned)) ||
           admit_stranger(env, method, receiver);
}

/* The first of the locals that call_begin pushed. */
INLINE uint32_t call_base(napi_env env, size_t argc) { return env->top - (uint32_t)argc - 2; }

/* Leaves the callee, receiver and arguments on the stack. */
INLINE value invoke(napi_env env, size_t argc, value new_target) {
    if (UNLIKELY(!stack_check(env))) return VALUE_EMPTY;
    const local *base = &env->locals[call_base(env, argc)];
    if (cell_has(value_cell(base[0].content), FUNCTION_IS_METHOD) &&
        UNLIKELY(!admit_receiver(env, value_cell(base[0].content), base[1].content)))
        return VALUE_EMPTY;
    call frame;
    frame_open(env, &frame);
    frame.callee = value_cell(base[0].content);
    frame.module = frame.callee->module;
    frame.receiver = base[1].content;
    frame.new_target = new_target;
    frame.argc = (uint32_t)argc;
    value result = frame.callee->callback != NULL ? run_callback(env, &frame)
                                                  : frame.callee->builtin(env, &frame);
    frame_close(env, &frame);
    return result;
}

value call_finish(napi_env env, size_t argc) {
    uint32_t base = call_base(env, argc);
    const function *f = value_cell(env->locals[base].content);
    /* A builtin class words its own refusal, and Node.js lets a local one be called. */
    bool refused = UNLIKELY(f->class_id != 0) && f->builtin == NULL && !object_is_local(f);
    value result =
        refused ? throw_type_error(env, ark_cause_bad_argument, "class constructor cannot call")
                : invoke(env, argc, VALUE_EMPTY);
    env->top = base;
    return result;
}

value call_initialize(napi_env env, size_t argc, value new_target) {
    uint32_t base = call_base(env, argc);
    value result = invoke(env, argc, new_target);
    env->top = base;
    return result == VALUE_EMPTY || value_is_object(result) ? result
                                                            : env->locals[base + 1].content;
}

/* A function that is no class constructs if it has its own `prototype`. */
static NOINLINE const shape *shape_from_prototype(napi_env env, function *f) {
    value key = key_from_c_string(env, "prototype");
    if (key == VALUE_EMPTY || !function_complete(env, &f->base)) return NULL;
    const property *own = object_is_local(f) ? shape_find(env, object_shape(f), key) : NULL;
    if (own == NULL) {
        throw_type_error(env, ark_cause_bad_argument, "The function is not a constructor");
        return NULL;
    }
    value prototype = slot_load(property_slot(f, object_shape(f), own));
    if (!value_is_object(prototype) || value_is_shared_object(prototype))
        return plain_shape(env, true);
    shape *s = value_cell(slot_load(&f->constructed));
    if (s != NULL && s->prototype == prototype) return s;
    s = shape_new_root(env, PLAIN_LAYOUT, prototype, true);
    if (s != NULL) env_store(env, f, &f->constructed, cell_value(s));
    return s;
}

static const shape *shape_to_construct(napi_env env, function *f) {
    return LIKELY(f->class_id != 0) ? class_instance_shape(f) : shape_from_prototype(env, f);
}

value call_construct(napi_env env, size_t argc) {
    uint32_t base = call_base(env, argc);
    value target = env->locals[base].content;
    const shape *s = shape_to_construct(env, value_cell(target));
    local_set(env, base + 1, cell_value(s != NULL ? object_new(env, s) : NULL));
    if (LIKELY(env->locals[base + 1].content != VALUE_EMPTY))
        return call_initialize(env, argc, target);
    env->top = base;
    return VALUE_EMPTY;
}

static bool begin_with(napi_env env, function *f, value receiver, size_t argc, const value *argv) {
    if (!call_begin(env, f, receiver, argc)) return false;
    for (size_t i = 0; i < argc; i++) locals_push(env, argv[i]);
    return true;
}

value function_call(napi_env env, function *f, value receiver, size_t argc, const value *argv) {
    return begin_with(env, f, receiver, argc, argv) ? call_finish(env, argc) : VALUE_EMPTY;
}

value function_construct(napi_env env, function *f, size_t argc, const value *argv) {
    return begin_with(env, f, VALUE_UNDEFINED, argc, argv) ? call_construct(env, argc)
                                                           : VALUE_EMPTY;
}

AT_LOAD void register_functions(void) {
    static object_descriptor descriptor = {.cell.name = "function"};
    object_register_kind(ark_kind_function, &descriptor);
}

bool function_rename(napi_env env, function *f, value name) {
    if (cell_has(f, CELL_FROZEN))
        return throw_type_error(env, ark_cause_frozen, "Cannot rename a frozen function");
    value key = key_from_c_string(env, "name");
    if (key == VALUE_EMPTY) return false;
    object *holder = NULL;
    const property *own = object_lookup(env, &f->base, key, &holder);
    /* The property is read-only, so this skips admission; a static member may have replaced
     * it. */
    if (own != NULL && holder == &f->base)
        heap_replace(env_mutator(env), property_holder(holder, object_shape(holder), own),
                     property_slot(holder, object_shape(holder), own), slot_load(&f->name), name);
    env_store(env, f, &f->name, name);
    return true;
}
