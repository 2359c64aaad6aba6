import json
import pickle
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import pytest

import napi_py
from napi_py import FieldTypeError, FrozenError, LayoutError, Sendable, SendableArray, same


class Point(Sendable):
    x: float
    y: float = 0.0

    def poke(self):
        if self.x < 0:
            raise KeyError("negative")
        return self.x + self.y


def test_a_class_from_c_is_a_python_class(native):
    body = native.Body(2.0)
    assert type(body) is native.Body is napi_py.shared_module("tests.Body")
    assert isinstance(body, Sendable)
    assert repr(body) == "Body(mass=2.0, label=None)"
    assert (body.secret(), native.Body.secret(body)) == (42, 42)


def test_fields_and_accessors_of_a_class_from_c(native):
    body = native.Body(2.0, label="moon")
    body.weight = 50
    assert (body.mass, body.weight, body.label) == (5, 50, "moon")
    with pytest.raises(FieldTypeError, match=r"Body\.mass takes float, not str"):
        body.mass = "heavy"
    with pytest.raises(FrozenError, match=r"Body\.heft"):
        body.heft = 1


def test_statics_of_a_class_from_c(native):
    native.Body.count = 3
    assert native.read(native.Body, "count") == native.Body(1).count == 3
    assert native.Body.itself() is native.Body


def test_python_extends_a_class_from_c(native):
    class Planet(native.Body):
        moons: int
        ringed: bool = False

    class Earth(Planet):
        def __init__(self):
            super().__init__(6.0, moons=1)

    planet = SendableArray([Planet(2.0, moons=3)])[0]
    assert (type(planet), planet.weight, planet.secret(), planet.moons) == (Planet, 20, 42, 3)
    assert repr(Earth()) == "Earth(mass=6.0, label=None, moons=1, ringed=False)"
    with pytest.raises(TypeError, match="moons"):
        Planet(2.0)


def test_a_class_from_c_can_be_a_field_type(native):
    class Orbit(Sendable):
        centre: native.Body

    assert Orbit(native.Body(1.0)).centre.secret() == 42
    with pytest.raises(FieldTypeError, match="takes Body, not Point"):
        Orbit(Point(1))


def test_c_uses_a_class_from_python(native):
    point = native.construct(Point, 1.5)
    native.write(point, "y", 2)
    assert (type(point), point.y, native.read(point, "x")) == (Point, 2.0, 1.5)
    with pytest.raises(FieldTypeError):
        native.write(point, "x", "text")
    with pytest.raises(LayoutError):
        native.write(point, "z", 1)


def test_c_calls_python_and_its_exception_comes_back(native):
    assert native.poke(Point(1, 2)) == 3
    with pytest.raises(KeyError, match="negative") as caught:
        native.poke(Point(-1))
    assert caught.traceback[-1].name == "poke"


def test_an_object_with_no_class_is_a_mapping(native):
    shared = native.shared_object()
    assert isinstance(shared, Mapping)
    assert shared == {"size": 1.5, "items": "data"}
    assert (shared.size, shared["items"], next(iter(shared.items()))) == (
        1.5,
        "data",
        ("size", 1.5),
    )
    shared.size = 2.5
    shared["items"] = "more"
    assert repr(shared) == "PlainObject({'size': 2.5, 'items': 'more'})"
    assert "size" in dir(shared)
    assert "nothing" not in shared
    assert 1 not in shared
    assert "toString" not in shared
    assert (shared.get("size"), shared.get("é", 0)) == (2.5, 0)
    assert not hasattr(shared, "nothing")


def test_a_shared_object_with_no_class_keeps_its_layout_and_types(native):
    shared = native.shared_object()
    with pytest.raises(FieldTypeError, match=r"object\.size takes float, not str"):
        shared.size = "big"
    with pytest.raises(LayoutError, match="other"):
        shared["other"] = 1
    with pytest.raises(AttributeError):
        del shared.size
    assert shared == {"size": 1.5, "items": "data"}


def test_any_text_is_a_key_of_an_object_with_no_class():
    keys = ["a", "a\0b", "", "7", "é", "x" * 40, "é" * 70_000]
    shared = napi_py.ason.loads(json.dumps(dict.fromkeys([*keys, "\ud800"], 0)))
    for number, key in enumerate(keys):
        shared[key] = number
    for number, key in enumerate(keys):
        assert key in shared
        assert shared[key] == shared.get(key, default=-1) == getattr(shared, key) == number
    assert (shared["\ud800"], len(shared)) == (0, len(keys) + 1)
    expected = {key: number for number, key in enumerate(keys)} | {"\ud800": 0}
    assert (list(shared), list(shared.values())) == (list(expected), list(expected.values()))
    assert list(shared.items()) == list(expected.items())
    for key in keys:  # each new string is likely to get the address of the last
        assert key + "?" not in shared
        assert shared[(key + "?")[:-1]] == keys.index(key)
    with pytest.raises(TypeError, match="str, not int"):
        shared[7] = 1
    with pytest.raises(TypeError, match="deletion"):
        del shared["a"]


def test_objects_of_many_layouts_each_know_their_length(native):
    shared = [napi_py.ason.loads(json.dumps(dict.fromkeys(range(n)))) for n in range(40)]
    assert [len(item) for item in shared * 2] == [*range(40)] * 2
    local = native.local_object()
    before = len(local)
    local.added = 1
    assert len(local) == before + 1
    assert (list(local.items())[-1], list(local.values())[-1]) == (("added", 1), 1)


def test_a_local_object_takes_anything_but_is_not_sendable(native):
    local = native.local_object()
    local.inner = native.local_object()
    local.point = Point(1)
    del local.point
    assert list(local) == ["inner"]
    assert same(local.inner, local["inner"])
    assert not same(local, local.inner)
    assert not napi_py.is_sendable(local)
    with pytest.raises(FieldTypeError):
        SendableArray([local])


def test_a_local_class(native):
    local = native.Local(2)
    assert isinstance(local, native.Local)
    assert not isinstance(Point(1), native.Local)
    assert (local.weight, local.itself(), repr(local)) == (20, local, "<local Local>")
    assert repr(native.Local) == "<local function Local>"


def test_a_local_object_raises_on_another_thread(native):
    local = native.Local(2)
    with ThreadPoolExecutor(1) as pool:
        for use in (lambda: local.mass, lambda: setattr(local, "mass", 1), lambda: native["last"]):
            with pytest.raises(napi_py.StaleHandleError, match="another thread"):
                pool.submit(use).result()
        assert "another thread" in pool.submit(repr, local).result()


def test_a_local_object_outlives_its_thread_harmlessly(host):
    with ThreadPoolExecutor(1) as pool:
        orphan = pool.submit(host.exports).result()
    with pytest.raises(napi_py.StaleHandleError):
        orphan["last"]


def test_a_local_proxy_may_be_dropped_on_another_thread(native):
    napi_py.gc.collect()
    references = napi_py._native.env_stats()["strong_references"]
    held = [native.local_object() for _ in range(5)]
    with ThreadPoolExecutor(1) as pool:
        pool.submit(held.clear).result()
    napi_py.gc.collect()
    assert napi_py._native.env_stats()["strong_references"] <= references


def test_a_native_thread_keeps_its_env_between_visits(host):
    seen = []

    def visit():
        seen.append(seen[0].last(2) if seen else host.exports())

    host.call_twice_on_native_thread(visit)
    assert seen[1] == 2


def test_calls_take_any_number_of_arguments_but_no_keywords(native):
    assert (native.last(), native.last(1), native["last"](*range(12))) == (None, 1, 11)
    with pytest.raises(TypeError, match="keyword"):
        native.last(a=1)


def test_thrown_errors_keep_their_code_and_kind(native):
    with pytest.raises(napi_py.Error, match="bad parameter") as business:
        native.throw_business()
    with pytest.raises(ValueError, match="too far") as far:
        native.throw_range()
    assert (business.value.code, far.value.code, far.value.name) == (401, "E_FAR", "RangeError")
    assert pickle.loads(pickle.dumps(far.value)).code == "E_FAR"


def test_any_value_can_be_thrown(native):
    with pytest.raises(napi_py.Error, match="oops"):
        native.throw_value("oops")
    with pytest.raises(napi_py.Error) as caught:
        native.throw_value(Point(4))
    assert caught.value.value.x == caught.value.x == 4


@pytest.mark.bulky
def test_runaway_recursion_is_a_recursion_error(native):
    with pytest.raises(RecursionError):
        native.recurse(native["recurse"])


@pytest.mark.parametrize("value", [1, 2**200, "é\ud800", Point], ids=ascii)
def test_sendable_values_convert_in_any_env(host, value):
    assert host.through_other_env(value) == value


def test_local_objects_do_not_cross_envs(host, native):
    with pytest.raises(TypeError, match="local object"):
        host.through_other_env(None)
    with pytest.raises(napi_py.Error):
        host.through_other_env(native.local_object())
