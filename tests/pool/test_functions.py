"""Sendable functions: what they may capture, and calls from workers and from C."""

import asyncio
import ctypes
import inspect
import textwrap
from pathlib import Path

import pool_functions as functions
import pytest
from pool_functions import Rule

from napi_py import FieldTypeError, SendableArray, is_sendable, sendable, shared_module


def define(source):
    namespace = {"__name__": "made_up", "sendable": sendable}
    exec(textwrap.dedent(source), namespace)
    return namespace


def test_a_field_gives_back_the_function_itself():
    assert is_sendable(functions.hypotenuse)
    assert Rule(functions.hypotenuse).apply is functions.hypotenuse
    assert SendableArray([functions.Tools.double])[0] is functions.Tools.double
    assert sendable(functions.hypotenuse) is functions.hypotenuse


def test_it_is_still_a_python_function():
    assert functions.hypotenuse(b=3, a=4) == 5
    assert functions.factorial(5) == 120
    assert functions.has_variable("PATH")
    assert str(inspect.signature(functions.divide)) == "(a, b)"
    assert inspect.iscoroutinefunction(functions.divide_later)
    assert asyncio.run(Rule(functions.divide_later).apply(1, 2)) == 0.5


def test_an_unmarked_function_is_refused_with_the_remedy():
    with pytest.raises(FieldTypeError, match=r"Rule.apply.*@napi_py.sendable"):
        Rule(functions.square)


def test_workers_call_functions_that_fields_hold(pool):
    assert pool.submit(functions.use, Rule(functions.hypotenuse), 3, 4).result() == 5
    assert pool.submit(functions.use, Rule(functions.Tools.double), 4).result() == 8
    assert pool.submit(functions.use, Rule(functions.divide_later), 1, 4).result() == 0.25
    rule = pool.submit(Rule, functions.factorial).result()
    assert rule.apply is functions.factorial


def test_every_worker_sees_the_same_captured_objects(pool):
    before, captured = functions.counter.count, functions.tick(0)
    assert list(pool.map(functions.tick, [1] * 10)) == [captured] * 10
    assert functions.counter.count == before + 10
    assert pool.submit(functions.module_counter).result() == functions.counter
    env = functions.tick.__sendable_env__
    assert dict(zip(env.names, env.values, strict=True))["counter"] == functions.counter


def test_names_are_captured_at_definition():
    module = define("""
        limit = 1
        @sendable
        def first():
            return limit
        limit = 2
    """)
    assert module["first"]() == 1


def test_each_redefinition_is_a_function_of_its_own():
    module = define("""
        versions = []
        for number in range(3):
            @sendable
            def version():
                return number
            versions.append(version)
    """)
    assert [Rule(function).apply() for function in module["versions"]] == [0, 1, 2]


@pytest.mark.parametrize(
    ("definition", "why"),
    [
        ("def f(): return cache", "a dict, which is not sendable"),
        ("def f(): return [lambda: cache for _ in 'a']", "a dict"),
        ("def f():\n class Inner: x = cache", "a dict"),
        ("async def f(): cache.clear()", "a dict"),
        ("def f(cache=[]): pass", "a list"),
        ("def f(*, cache=(1, [])): pass", "a tuple"),
        ("def f():\n global cache\n cache = 1", "which it assigns to"),
    ],
)
def test_capturing_a_variable_that_is_not_sendable_is_refused_by_name(definition, why):
    with pytest.raises(FieldTypeError, match=f"sendable function f captures 'cache', {why}"):
        define(f"cache = {{}}\n@sendable\n{definition}")


def test_a_closure_over_a_local_variable_is_refused_by_name():
    seen = []
    with pytest.raises(FieldTypeError, match="captures 'seen', a list"):
        sendable(lambda: seen)


@pytest.mark.parametrize("name", ["late", "max"])
@pytest.mark.parametrize("data", ["1", "'a'", "(1, 2)", "[1, 2, 3]", "{}", "{'a': 1}", "{1, 2, 3}"])
def test_data_defined_below_the_function_is_refused_at_definition(name, data):
    with pytest.raises(FieldTypeError, match=f"captures '{name}', which must be defined above"):
        define(f"@sendable\ndef f(): return {name}\n{name} = {data}")


@pytest.mark.parametrize(
    "definition",
    [
        "def {0}(number): return 2",
        "from math import isqrt as {0}",
        "{0} = (lambda number: 2) if sendable else None",
        "try: from math import isqrt as {0}\nexcept ImportError: {0} = None",
    ],
)
@pytest.mark.parametrize("name", ["late", "abs"])
def test_a_function_defined_below_is_found_even_if_it_hides_a_built_in(name, definition):
    assert define(f"@sendable\ndef f(): return {name}(4)\n{definition.format(name)}")["f"]() == 2


def test_a_computed_variable_below_the_function_is_refused_when_it_is_read():
    with pytest.raises(FieldTypeError, match="captures 'late', which must be defined above"):
        functions.read_late()
    with pytest.raises(NameError, match="nowhere"):
        define("@sendable\ndef f(): return nowhere")["f"]()


def test_only_named_plain_or_async_functions_can_be_sendable():
    with pytest.raises(TypeError, match="top level"):
        sendable(lambda: None)
    with pytest.raises(TypeError, match="generator"):
        define("@sendable\ndef f(): yield")
    with pytest.raises(TypeError, match="takes a Python function"):
        sendable(len)


@pytest.fixture(scope="module")
def call_from_c(build_native):
    library = ctypes.CDLL(build_native(Path(__file__).with_name("function_caller.c"), shared=True))
    library.call_on_new_thread.argtypes = [ctypes.c_double] * 2
    library.call_on_new_thread.restype = ctypes.c_char_p

    def call(function, a, b):
        shared_module("pool.rule", lambda: Rule(function)).apply = function
        return library.call_on_new_thread(a, b).decode()

    return call


@pytest.mark.keeps_objects({"Rule": 1})  # the shared module
def test_a_c_thread_gets_the_result_or_the_exception(call_from_c):
    assert call_from_c(functions.hypotenuse, 3, 4) == "returned 5"
    assert call_from_c(functions.divide, 1, 0).startswith("threw ZeroDivisionError: ")


@pytest.mark.keeps_objects({"Rule": 1})  # the shared module
def test_a_c_thread_gets_a_promise_from_an_async_function(call_from_c):
    assert call_from_c(functions.divide_later, 1, 4) == "fulfilled 0.25"
    assert call_from_c(functions.divide_later, 1, 0).startswith("rejected ZeroDivisionError: ")


def test_native_code_calls_it_in_the_interpreter_of_the_calling_thread(pool):
    numbers = SendableArray([1, 2, 3])
    assert list(functions.native_map(numbers, functions.Tools.double)) == [2, 4, 6]
    ids = pool.submit(functions.interpreters_seen, numbers).result()
    assert ids[0] == ids[1]
