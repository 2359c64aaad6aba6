"""Classes of a script under the real cloudpickle, joblib and Dask."""

import pickle
import subprocess
import sys
from pathlib import Path
from typing import ClassVar

import pytest

from napi_py import Lock, Sendable, by_value

cloudpickle = pytest.importorskip("cloudpickle")
pytestmark = pytest.mark.bulky

EXAMPLE = Path(__file__).parents[2] / "examples" / "partitions" / "partitions.py"
CLASSES = """
import abc, dataclasses, enum, sys
from typing import *
import cloudpickle
from napi_py import *

T = TypeVar("T", bound="Shape")

class Colour(enum.Enum):
    RED = 1

class Point(NamedTuple):
    x: int
    y: int

class Shape(Sendable):
    made: ClassVar[int] = 0
    colour: Colour = Colour.RED
    tags: SendableArray[str] = freeze(share(["plain"]))

    def __post_init__(self):
        Shape.made += 1

    @abc.abstractmethod
    def area(self): ...

    def twin(self):
        return Square(side=2)

class Square(Shape, kw_only=True):
    side: float
    at: Point = Point(0, 0)
    owner: "Drawing[Square] | None" = None

    def area(self):
        return self.side**2

    def twin(self):
        return super().twin()

class Drawing(Sendable, Generic[T]):
    shapes: SendableArray["Square"] = field(default_factory=lambda: SendableArray())
    best: Optional[T] = None

class Names(SendableArray[str]):
    limit: int = 3
    before: Self | None = None

class Key(Sendable, frozen=True, order=True):
    n: int
    scale: dataclasses.InitVar[int] = 1

    def __post_init__(self, scale):
        object.__setattr__(self, "n", self.n * scale)

def local_class():
    class Inner(Sendable):
        next: "Inner | None" = None
    return Inner

Inner = local_class()

def refuses(work, error=TypeError):
    try:
        work()
    except error:
        return True

def paint(square, colours):
    return Point(int(square.side), colours[0].value)

def check(drawing, names, inner):
    square = drawing.shapes[0]
    assert (type(square), square.area(), square.owner is drawing) == (Square, 9.0, True)
    assert (square.colour, square.at.y, square.twin().area()) == (Colour.RED, 0, 4.0)
    assert Shape.made > 0 and is_frozen(Square(side=1).tags)
    assert refuses(Shape) and refuses(lambda: Square(side="1")) and refuses(lambda: Drawing(best=1))
    assert refuses(lambda: Names(before=square)) and refuses(lambda: Inner(square))
    assert (type(names), names, names.limit) == (Names, ["a"], 3)
    assert type(Inner(inner).next.next) is Inner
    assert ason.loads('{"shapes": [{"side": 2}]}', type=Drawing[Square]).shapes[0].area() == 4.0
    assert SendableMap({Key(2): 1})[Key(1, 2)] and Key(1) < Key(2) == Key(2)
    assert refuses(lambda: setattr(Key(1), "n", 2), AttributeError)
    assert dataclasses.asdict(Square(side=1))["tags"] == ["plain"]
    with TaskPool(1) as pool:
        assert pool.submit(paint, square, [Colour.RED]).result() == Point(3, 1)
    return drawing, names, inner

def sample():
    drawing = Drawing()
    drawing.shapes.append(Square(side=3, owner=drawing))
    return by_value((drawing, Names(["a"]), Inner(Inner())))
"""
RELAY = """
import sys, cloudpickle
work, arguments = cloudpickle.load(sys.stdin.buffer)
cloudpickle.dump((work, work(*arguments)), sys.stdout.buffer)
"""


@pytest.mark.parametrize("header", ["", "from __future__ import annotations"])
def test_a_scripts_classes_cross_two_processes_and_come_home(run_python, header):
    main = f"""
import subprocess
message = cloudpickle.dumps((check, sample()))
for _ in range(2):
    relay = [sys.executable, "-c", {RELAY!r}]
    message = subprocess.run(relay, input=message, stdout=subprocess.PIPE, check=True).stdout
print(type(check(*cloudpickle.loads(message)[1])[0]) is Drawing)
"""
    assert run_python(header + CLASSES + main) == "True\n"


def test_a_class_that_comes_home_keeps_its_statics():
    class Counter(Sendable):
        total: ClassVar[int] = 0
        n: int

    message = cloudpickle.dumps(by_value(Counter(1)))
    Counter.total = 5
    arrived = pickle.loads(message)
    assert (type(arrived), arrived.n, Counter.total) == (Counter, 1, 5)


@pytest.mark.keeps_objects
def test_a_default_that_cannot_leave_the_process_is_named():
    class Guarded(Sendable):
        lock: ClassVar[Lock] = Lock()

    with pytest.raises(TypeError, match=r"Guarded\.lock.*default_factory"):
        cloudpickle.dumps(Guarded)


def test_joblib(run_python):
    pytest.importorskip("joblib")
    main = """
from joblib import Parallel, delayed
for jobs in (1, 2):
    results = Parallel(jobs)(delayed(check)(*sample()) for _ in range(3))
    print([type(each[0]) is Drawing for each in results])
"""
    assert run_python(CLASSES + main) == "[True, True, True]\n" * 2


def test_dask(run_python):
    pytest.importorskip("distributed")
    main = """
if __name__ == "__main__":
    import dask, logging
    from distributed import Client, LocalCluster

    with LocalCluster(
        n_workers=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    ) as cluster, Client(cluster) as client:
        numbers = share([1, 2, 3])
        print(client.submit(sum, by_value(numbers)).result(60))
        print(client.submit(sum, client.scatter(by_value(numbers))).result(60))
        print(client.submit(sum, Snapshot(numbers)).result(60))
        first = client.submit(check, *sample())
        print(type(check(*client.submit(lambda it: check(*it), first).result(60))[0]) is Drawing)
        task = dask.delayed(lambda it: type(it).__name__)(by_value(numbers))
        print(*{task.compute(scheduler=each) for each in ("sync", "threads", client)})
"""
    assert run_python(CLASSES + main).split() == ["6", "6", "6", "True", "SendableArray"]


def test_the_worked_example():
    pytest.importorskip("distributed")
    result = subprocess.run([sys.executable, EXAMPLE], capture_output=True, text=True, timeout=200)
    assert (result.returncode, result.stdout) == (0, "40000 trips on 7 routes, 1020000 km\n")
