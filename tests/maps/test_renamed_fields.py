import pickle

import pytest

from napi_py import SendableMap, by_value


def define(body, options=""):
    exec(f"from napi_py import Sendable, field\nclass Row(Sendable{options}):\n {body}", globals())
    return globals()["Row"]


@pytest.mark.parametrize("former", ["'ms'", "('millis', 'ms')"])
def test_an_older_snapshot_loads_into_the_new_name(former):
    stored = pickle.dumps(by_value(define("ms: float")(1.5)))
    cls = define(f"latency: float = field(renamed_from={former})")
    assert pickle.loads(stored).latency == 1.5
    assert pickle.loads(pickle.dumps(by_value(cls(2.5)))).latency == 2.5


def test_the_error_for_a_lost_field_names_the_remedy():
    stored = pickle.dumps(by_value(define("ms: float")(1.5)))
    define("latency: float = 0.0")
    with pytest.raises(ValueError, match="renamed_from='ms'"):
        pickle.loads(stored)


def test_two_fields_cannot_become_one():
    stored = pickle.dumps(by_value(define("ms: float; latency: float")(1.5, 2.5)))
    define("latency: float = field(renamed_from='ms')")
    with pytest.raises(ValueError, match="two of its names"):
        pickle.loads(stored)


def test_a_key_is_found_after_its_class_has_changed():
    options = ", frozen=True, eq=True"
    stored = pickle.dumps(by_value(SendableMap({define("a: int", options)(1): "found"})))
    cls = define("b: int = field(renamed_from='a'); c: int = 7", options)
    assert pickle.loads(stored)[cls(1, 7)] == "found"
