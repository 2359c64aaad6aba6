/* The arithmetic and bitwise operators. */
#include "binding/compiled/operators.h"

#include "binding/compiled/local.h"
#include "binding/compiled/native.h"
#include "binding/compiled/shared_kinds.h"
#include "binding/compiled/text_writer.h"

typedef enum { ADD, SUB, MUL, TRUEDIV, FLOORDIV, MOD, POW, LSHIFT, RSHIFT, AND, OR, XOR } operation;

INLINE value on_floats(operation op, double a, double b) {
    double result = 0;
    bool done = true;
    switch (op) {
    case ADD: result = a + b; break;
    case SUB: result = a - b; break;
    case MUL: result = a * b; break;
    case TRUEDIV: return b != 0 ? double_value(a / b) : VALUE_EMPTY;
    case FLOORDIV: done = jit_float_floordiv(a, b, &result); break;
    case MOD: done = jit_float_mod(a, b, &result); break;
    case POW: done = jit_float_pow(a, b, &result); break;
    default: done = false;
    }
    return done ? double_value(result) : VALUE_EMPTY;
}

static value on_longs(jit_run *run, operation op, jit_long a, jit_long b) {
    jit_long result = 0;
    double quotient;
    bool done = true;
    switch (op) {
    case ADD: done = !__builtin_add_overflow(a, b, &result); break;
    case SUB: done = !__builtin_sub_overflow(a, b, &result); break;
    case MUL: done = jit_long_mul(a, b, &result); break;
    case TRUEDIV: return jit_long_truediv(a, b, &quotient) ? double_value(quotient) : VALUE_EMPTY;
    case FLOORDIV: done = jit_long_floordiv(a, b, &result); break;
    case MOD: done = jit_long_mod(a, b, &result); break;
    case POW:
        if (b < 0) return on_floats(POW, jit_long_as_double(a), jit_long_as_double(b));
        done = jit_long_pow(a, b, &result);
        break;
    case LSHIFT: done = jit_long_lshift(a, b, &result); break;
    case RSHIFT: done = jit_long_rshift(a, b, &result); break;
    case AND: result = a & b; break;
    case OR: result = a | b; break;
    case XOR: result = a ^ b; break;
    }
    return done ? jit_long_int(run->env, result) : VALUE_EMPTY;
}

INLINE value on_small_ints(jit_run *run, operation op, int64_t a, int64_t b) {
    int64_t result = 0;
    bool done = true;
    switch (op) {
    case ADD: result = a + b; break;
    case SUB: result = a - b; break;
    case MUL: done = !__builtin_mul_overflow(a, b, &result); break;
    case TRUEDIV: return on_floats(TRUEDIV, (double)a, (double)b);
    case FLOORDIV: done = jit_int_floordiv(a, b, &result); break;
    case MOD: done = jit_int_mod(a, b, &result); break;
    case POW: done = jit_int_pow(a, b, &result); break;
    case LSHIFT: done = jit_int_lshift(a, b, &result); break;
    case RSHIFT: done = jit_int_rshift(a, b, &result); break;
    case AND: result = a & b; break;
    case OR: result = a | b; break;
    case XOR: result = a ^ b; break;
    }
    return LIKELY(done) ? jit_int(run->env, result) : on_longs(run, op, a, b);
}

static value on_text(jit_run *run, operation op, value s, value other) {
    switch (op) {
    case ADD: return jit_text_add(run, s, other);
    case MUL: return jit_text_repeat(run, s, other);
    case MOD: return jit_text_interpolate(run, s, other);
    default: return VALUE_EMPTY;
    }
}

static value on_containers(jit_run *run, operation op, bool in_place, value a, value b) {
    static const char signs[] = {[SUB] = '-', [AND] = '&', [OR] = '|', [XOR] = '^'};
    if (op == ADD)
        return jit_is_array(a) ? jit_array_add(run, in_place, value_cell(a), b)
                               : (in_place ? jit_local_iadd : jit_local_add)(run, a, b);
    if (op == MUL && jit_is_array(b)) return jit_array_mul(run, false, value_cell(b), a);
    if (op == MUL)
        return jit_is_array(a) ? jit_array_mul(run, in_place, value_cell(a), b)
                               : (in_place ? jit_local_imul : jit_local_mul)(run, a, b);
    if (signs[op] == 0) return VALUE_EMPTY;
    return (jit_is_shared_set(a) ? jit_shared_set_combine : jit_local_combine)(run, signs[op],
                                                                               in_place, a, b);
}

static NOINLINE value on_others(jit_run *run, operation op, bool in_place, value a, value b) {
    jit_long left, right;
    double x, y;
    if (jit_is_text(a)) return on_text(run, op, a, b);
    if (jit_as_whole(a, &left) && jit_as_whole(b, &right)) {
        value result = on_longs(run, op, left, right);
        return op >= AND && value_is_boolean(a) && value_is_boolean(b)
                   ? boolean_value(result != ZERO_WORD)
                   : result;
    }
    if (jit_as_double(a, &x) && jit_as_double(b, &y)) return on_floats(op, x, y);
    if (op == MUL && jit_is_text(b)) return jit_text_repeat(run, b, a);
    return on_containers(run, op, in_place, a, b);
}

INLINE value operate(jit_run *run, operation op, bool in_place, value a, value b) {
    if (value_is_small_integer(a) && value_is_small_integer(b))
        return on_small_ints(run, op, value_integer(a), value_integer(b));
    if (a >= FIRST_INTEGER_WORD && b >= FIRST_INTEGER_WORD)
        return on_floats(op, value_number(a), value_number(b));
    return on_others(run, op, in_place, a, b);
}

value jit_mul(jit_run *run, value a, value b) { return operate(run, MUL, false, a, b); }
value jit_floordiv(jit_run *run, value a, value b) { return operate(run, FLOORDIV, false, a, b); }
value jit_mod(jit_run *run, value a, value b) { return operate(run, MOD, false, a, b); }
value jit_pow(jit_run *run, value a, value b) { return operate(run, POW, false, a, b); }

#define OPERATOR(name, op, in_place)                                                               \
    JIT_NATIVE(name, 2, 2) { return operate(run, op, in_place, args[0], args[1]); }

OPERATOR(add, ADD, false)
OPERATOR(sub, SUB, false)
OPERATOR(mul, MUL, false)
OPERATOR(truediv, TRUEDIV, false)
OPERATOR(floordiv, FLOORDIV, false)
OPERATOR(mod, MOD, false)
OPERATOR(pow, POW, false)
OPERATOR(lshift, LSHIFT, false)
OPERATOR(rshift, RSHIFT, false)
OPERATOR(bit_and, AND, false)
OPERATOR(bit_or, OR, false)
OPERATOR(bit_xor, XOR, false)
OPERATOR(iadd, ADD, true)
OPERATOR(isub, SUB, true)
OPERATOR(imul, MUL, true)
OPERATOR(iand, AND, true)
OPERATOR(ior, OR, true)
OPERATOR(ixor, XOR, true)
OPERATOR(operator_add, ADD, false)
OPERATOR(operator_sub, SUB, false)
OPERATOR(operator_mul, MUL, false)
OPERATOR(operator_truediv, TRUEDIV, false)
OPERATOR(operator_floordiv, FLOORDIV, false)
OPERATOR(operator_mod, MOD, false)

JIT_NATIVE(index, 1, 1) { return jit_plain_int(args[0]); }
JIT_NATIVE(operator_index, 1, 1) { return jit_plain_int(args[0]); }
JIT_NATIVE(pos, 1, 1) { return value_is_double(args[0]) ? args[0] : jit_plain_int(args[0]); }

JIT_NATIVE(neg, 1, 1) {
    jit_long whole;
    if (value_is_double(args[0])) return double_value(-value_double(args[0]));
    return jit_as_whole(args[0], &whole) ? jit_long_int(run->env, -whole) : VALUE_EMPTY;
}

/* Inverting a bool warns from 3.12 on. */
JIT_NATIVE(invert, 1, 1) {
    jit_long whole;
    return jit_as_long(args[0], &whole) ? jit_long_int(run->env, ~whole) : VALUE_EMPTY;
}
