"""Arithmetic, the built-in functions on numbers, and `math`, beside CPython's."""

import builtins
import itertools
import math
import operator
import random

import pytest
from native_checks import check

EDGES = [0, 1, 2, 3, 7, 10, 63, 64, 127, 128]
EDGES += [2**bits + step for bits in (31, 49, 53, 63, 64, 126, 127) for step in (-1, 0, 1)]
INTS = [True, False, *EDGES, *(-n for n in EDGES)]
FLOATS = [0.0, 0.1, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 5e-324, 1e-300, 1e308, 2.0**53, 2.0**63, 2.0**127]
FLOATS = [math.nan, math.inf, -math.inf, *FLOATS, *(-x for x in FLOATS)]
OTHERS = [None, "2", (1,), 1j]
OPERATORS = {
    name: getattr(operator, name)
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "iadd", "isub", "imul")
} | {"builtin_divmod": divmod, "operator_sub": operator.sub}
BITWISE = {"bit_and": operator.and_, "bit_or": operator.or_, "bit_xor": operator.xor}
BITWISE |= {name: getattr(operator, name) for name in ("iand", "ior", "ixor", "rshift")}
OF_ONE = """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh erf erfc fabs degrees radians ulp isfinite isinf isnan floor ceil trunc frexp
    modf hypot""".split()  # noqa: SIM905
OF_TWO = ["atan2", "copysign", "fmod", "nextafter", "remainder", "pow", "log", "hypot", "isclose"]


@pytest.fixture
def rng():
    return random.Random(17)


def some_int(rng, most_bits):
    return rng.getrandbits(rng.randint(1, most_bits)) * rng.choice((1, -1))


def some_float(rng):
    x = rng.uniform(-10, 10) * 10.0 ** rng.randint(-6, 6)
    return rng.choice((x, x, round(x, 2), round(x * 8) / 8))


def pairs(values, scale, seconds=None):
    every = list(itertools.product(values, seconds or values))
    return random.Random(1).sample(every, scale(len(every), 40))


@pytest.mark.parametrize("name", OPERATORS | BITWISE)
def test_an_operator_at_the_edges(name, scale):
    function = (OPERATORS | BITWISE)[name]
    for a, b in pairs(INTS + FLOATS + [None, 1j], scale):
        check(name, function, a, b)


@pytest.mark.parametrize("name", OPERATORS | BITWISE)
def test_an_operator_takes_ordinary_numbers(name, rng, scale):
    function = (OPERATORS | BITWISE)[name]
    for _ in range(scale(500, 10)):
        a, b, x, y = some_int(rng, 62), some_int(rng, 62), some_float(rng), some_float(rng)
        for operands in (a, b), (x, y), (a, y), (x, b), (True, b):
            check(name, function, *operands, must=True)
        check(name, function, some_int(rng, 126), some_int(rng, 70), must="mul" not in name)


@pytest.mark.parametrize(("name", "function"), [("lshift", operator.lshift), ("pow", pow)])
def test_a_result_is_native_up_to_128_bits(name, function, scale):
    for a, b in pairs(INTS, scale, range(-2, 131)):
        fits = b >= 0 and max(abs(a), abs(function(a, b))) < 2**127
        check(name, function, a, b, must=fits)
    assert not check(name, function, 2, 2**100)
    assert not check(name, function, 2.0, None)


def test_powers_of_floats(rng, scale):
    for a, b in pairs([*FLOATS, 0, 1, -1, 2, -3, True], scale):
        check("pow", pow, a, b)
        check("builtin_pow", pow, a, b)
    for _ in range(scale(3000, 10)):
        x = some_float(rng)
        for a, b in (x, 2), (x, 3), (abs(x), 0.5), (x, -1), (abs(x), rng.random()):
            check("pow", pow, a, b, must=True)


def test_squares_and_roots_where_pow_does_not_give_the_nearest_double(rng, scale):
    numbers = [rng.uniform(0, 100) for _ in range(scale(200_000, 5000))]
    for x in numbers:
        if x**2 != x * x or x**0.5 != math.sqrt(x) or x == numbers[0]:
            check("pow", pow, x, 2, must=True)
            check("pow", pow, x, 0.5, must=True)


def test_powers_with_a_modulus(rng, scale):
    for _ in range(scale(1000, 10)):
        modulus = some_int(rng, 64)
        operands = some_int(rng, 120), some_int(rng, 120), modulus
        check("builtin_pow", pow, *operands, must=modulus > 0)
    for operands in itertools.product((0, 1, -1, 2, 2.0, None), repeat=3):
        check("builtin_pow", pow, *operands)


@pytest.mark.parametrize(
    "name", ["abs", "int", "float", "round", "str", "repr", "hex", "oct", "bin", "chr", "format"]
)
def test_a_built_in_function_of_one_number(name, rng, scale):
    function = getattr(builtins, name)
    for x in INTS + FLOATS + OTHERS + [0xD800, 0x10FFFF, 0x110000]:
        check(f"builtin_{name}", function, x)
    for _ in range(scale(500, 10)):
        for x in some_int(rng, 126), some_int(rng, 20), some_float(rng):
            check(f"builtin_{name}", function, x, must=True)
        check(f"builtin_{name}", function, math.ldexp(rng.random(), rng.randint(-1074, 1023)))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["neg", "pos", "invert", "index"])
def test_an_operator_of_one_number(name):
    for x in INTS + FLOATS + OTHERS:
        is_usual = type(x) is float or (type(x) is int and abs(x) < 2**127)
        check(name, getattr(operator, name), x, must=is_usual)


def test_methods_of_numbers():
    for n in (n for n in INTS if abs(n) < 2**127):
        for name in "bit_length", "bit_count", "conjugate":
            check(f"int_{name}", operator.methodcaller(name), n, must=True)
        check("int_is_integer", operator.methodcaller("is_integer"), n, must=True)
    for x in FLOATS:
        check("float_is_integer", float.is_integer, x, must=True)


def test_rounding_to_places(rng, scale):
    for x, places in pairs(INTS + FLOATS, scale, (None, -40, -1, 0, 1, 21, 400)):
        check("builtin_round", round, x, places)
    for _ in range(scale(4000, 10)):
        tie = (rng.randint(-9999, 9999) * 10 + 5) / 1000
        check("builtin_round", round, tie, 2, must=True)
        check("builtin_round", round, some_float(rng), rng.randint(0, 21), must=True)
        check("builtin_round", round, some_int(rng, 20) * 5, rng.randint(-8, 1), must=True)


def test_numerals(rng, scale):
    pieces = [*"0019.eE+-_ \n\0xb\x1c\u0663", "inf", "NaN", "inity", "e400", "e-320", "9" * 30]
    for _ in range(scale(5000, 20)):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 5)))
        check("builtin_float", float, text)
        check("builtin_int", int, text)
        check("builtin_int", int, text, rng.choice((0, 1, 2, 16, 36, 37)))
    for _ in range(scale(500, 10)):
        check("builtin_int", int, f" {some_int(rng, 126)}\n", must=True)
        check("builtin_int", int, f"{some_int(rng, 126):X}", 16, must=True)
        check("builtin_float", float, repr(some_float(rng)), must=True)
    for text in "inf", "-Infinity", "nan", "-0.0", "5.", ".5":
        check("builtin_float", float, text, must=True)


@pytest.mark.parametrize("name", OF_ONE)
def test_math_of_one_number(name, rng, scale):
    function = getattr(math, name)
    for x in INTS + FLOATS + OTHERS:
        check(f"math_{name}", function, x)
    for _ in range(scale(200, 5)):
        for x in some_float(rng), rng.uniform(-1, 1), some_int(rng, 100):
            check(f"math_{name}", function, x, must=True)


@pytest.mark.parametrize("name", OF_TWO)
def test_math_of_two_numbers(name, rng, scale):
    function = getattr(math, name)
    for x, y in pairs([*FLOATS, 0, 1, -3, 2**64, None], scale):
        check(f"math_{name}", function, x, y)
    for _ in range(scale(1000, 5)):
        x, y = some_float(rng), some_float(rng)
        check(f"math_{name}", function, x, y, must=True)
        check(f"math_{name}", function, x, x * (1 + rng.random() * 2e-9), must=True)


def test_tolerances():
    for gap, relative, absolute in itertools.product((0, 1e-9, 0.5), (0, 0.4, -1), (0, 0.5, -1)):
        check(
            "math_isclose__rel_tol__abs_tol",
            lambda a, b, r, s: math.isclose(a, b, rel_tol=r, abs_tol=s),
            *(1.0, 1 + gap, relative, absolute),
            must=True,
        )


@pytest.mark.parametrize("name", ["gcd", "lcm", "comb", "perm", "ldexp", "isqrt", "factorial"])
def test_math_of_whole_numbers(name, rng, scale):
    function, count = getattr(math, name), 1 if name in ("isqrt", "factorial") else 2
    for _ in range(scale(500, 10)):
        check(f"math_{name}", function, *(rng.randint(-2, 30) for _ in range(count)), must=True)
        wide = some_int(rng, 60) ** 2 + rng.randint(-1, 1), some_int(rng, 127)
        check(f"math_{name}", function, *wide[:count], must=name in ("gcd", "isqrt"))
    check(f"math_{name}", function, *(2.0, 2.0)[:count])


def test_sums_and_distances(rng, scale):
    ties = [1.0, 2.0**-53, 2.0**-106, 2.0**53, 1e100, 3.0, 0.0]
    for _ in range(scale(1500, 10)):
        p, q = ([some_float(rng) for _ in range(3)] for _ in "pq")
        check("math_dist", math.dist, tuple(p), tuple(q), must=True)
        check("math_hypot", math.hypot, *p, *q, must=True)
        check("math_fsum", math.fsum, (*p, *q, 3), must=True)
        check("math_prod", math.prod, (some_int(rng, 60), 3, *p), must=True)
        terms = [rng.choice(ties) * rng.choice((1, -1)) for _ in range(rng.randint(0, 6))]
        check("math_fsum", math.fsum, tuple(terms), must=True)
        check("math_fsum", math.fsum, tuple(rng.choices(FLOATS, k=3)))
    assert not check("math_dist", math.dist, (1, 2), (1,))


def test_a_distance_halfway_between_two_doubles_is_left_to_cpython():
    m, n = 2**26 + 3, 2**26 + 2
    assert (m * m + n * n).bit_length() == 54
    assert not check("math_hypot", math.hypot, float(m * m - n * n), float(2 * m * n))
