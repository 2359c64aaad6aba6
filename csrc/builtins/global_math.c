/* `Math`. */
#include <math.h>

#include "builtins/globals.h"
#include "heap/os.h"
#include "object/convert.h"

typedef struct {
    double (*of_one)(double);
    double (*of_two)(double, double);
    double start; /* for one that folds any number of arguments */
} operation;

static bool number_argument(napi_env env, const call *c, size_t index, double *result) {
    value number = value_to_number(env, call_arg(c, index));
    if (number != VALUE_EMPTY) *result = value_number(number);
    return number != VALUE_EMPTY;
}

static value compute(napi_env env, const call *c) {
    const operation *o = c->callee->data;
    double x, y;
    if (!number_argument(env, c, 0, &x)) return VALUE_EMPTY;
    if (o->of_one != NULL) return double_value(o->of_one(x));
    return number_argument(env, c, 1, &y) ? double_value(o->of_two(x, y)) : VALUE_EMPTY;
}

static value fold(napi_env env, const call *c) {
    const operation *o = c->callee->data;
    double total = o->start, next;
    for (size_t i = 0; i < c->argc; i++) {
        if (!number_argument(env, c, i, &next)) return VALUE_EMPTY;
        total = o->of_two(total, next);
    }
    return double_value(total);
}

static value random_fraction(napi_env env, const call *c) {
    (void)env, (void)c;
    return double_value((double)(os_random() >> 11) * 0x1p-53);
}

/* Where ECMAScript differs from C. */
static double round_half_up(double x) {
    return copysign(x - floor(x) >= 0.5 ? ceil(x) : floor(x), x);
}
static double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
static double to_single(double x) { return (float)x; }
static double power(double x, double y) { return fabs(x) == 1 && !isfinite(y) ? NAN : pow(x, y); }
static double larger(double x, double y) {
    return isnan(x) || x > y || (x == y && signbit(y)) ? x : y;
}
static double smaller(double x, double y) { return -larger(-x, -y); }

#define ROW(its_name, body, ...)                                                                   \
    {                                                                                              \
        .name = its_name, .method = body, .data = &(const operation) { __VA_ARGS__ }               \
    }
#define AS_IN_C(function) ROW(#function, compute, .of_one = function)

static const builtin_member methods[] = {
    AS_IN_C(acos),
    AS_IN_C(acosh),
    AS_IN_C(asin),
    AS_IN_C(asinh),
    AS_IN_C(atan),
    AS_IN_C(atanh),
    AS_IN_C(cbrt),
    AS_IN_C(ceil),
    AS_IN_C(cos),
    AS_IN_C(cosh),
    AS_IN_C(exp),
    AS_IN_C(expm1),
    AS_IN_C(floor),
    AS_IN_C(log),
    AS_IN_C(log10),
    AS_IN_C(log1p),
    AS_IN_C(log2),
    AS_IN_C(sin),
    AS_IN_C(sinh),
    AS_IN_C(sqrt),
    AS_IN_C(tan),
    AS_IN_C(tanh),
    AS_IN_C(trunc),
    ROW("abs", compute, .of_one = fabs),
    ROW("fround", compute, .of_one = to_single),
    ROW("round", compute, .of_one = round_half_up),
    ROW("sign", compute, .of_one = sign),
    ROW("atan2", compute, .of_two = atan2),
    ROW("pow", compute, .of_two = power),
    ROW("hypot", fold, .of_two = hypot),
    ROW("max", fold, .of_two = larger, .start = -INFINITY),
    ROW("min", fold, .of_two = smaller, .start = INFINITY),
    {.name = "random", .method = random_fraction},
    {0},
};

static value build_math(napi_env env, intrinsic *self) {
    (void)self;
    static const global_constant constants[] = {{"E", M_E},
                                                {"LN10", M_LN10},
                                                {"LN2", M_LN2},
                                                {"LOG10E", M_LOG10E},
                                                {"LOG2E", M_LOG2E},
                                                {"PI", M_PI},
                                                {"SQRT1_2", M_SQRT1_2},
                                                {"SQRT2", M_SQRT2},
                                                {0}};
    object *o = plain_object_new(env, true);
    return global_add_methods(env, o, methods) && global_add_constants(env, o, constants)
               ? cell_value(o)
               : VALUE_EMPTY;
}

AT_LOAD void register_math(void) {
    static intrinsic built = {.build = build_math};
    static global_entry entry = {.name = "Math", .content = &built};
    global_add(&entry);
}
