"""No sequence of Python calls crashes the process. Each case runs in a process of its own."""

import textwrap

import pytest

PRELUDE = """
import contextlib, copy, functools, gc, importlib.util, operator, os, sys, threading, warnings
import napi_py
from napi_py import *

spec = importlib.util.spec_from_file_location("native_host", {host_path!r})
host = importlib.util.module_from_spec(spec)
spec.loader.exec_module(host)
native = host.exports()

class Node(Sendable):
    number: int = 0
    next: object = None

class Row(SendableArray):
    label: str = ""

class Pixels(Uint8Array):
    width: int = 0

def specimens():
    native = host.exports()
    return [
        Node(), Row([1]), Pixels(2), SendableArray([2, "a", Node()]), SendableArrayBuffer(8),
        Float64Array(2), BigInt64Array(2), BitVector(3), ason.loads('{{"number": 1}}'),
        native, native.last, native.local_bytes(), napi_py.arkts(SendableArray([1])).values(),
    ]

def attempt(function, *args):
    with contextlib.suppress(Exception):
        return function(*args)

def use(x):
    for function in (len, list, repr, hash, bytes, dir, memoryview, reversed, copy.copy, unshare):
        attempt(function, x)
    for key in (0, -1, "number", slice(None), slice(None, None, 2)):
        attempt(operator.getitem, x, key)
        attempt(operator.setitem, x, key, 1)
        attempt(operator.setitem, x, key, x)
        attempt(atomic.add, x, key, 1)
        attempt(atomic.compare_exchange, x, key, 1, 2)
        attempt(operator.delitem, x, key)
    for name in ("number", "label", "buffer", "length", "byteLength"):
        attempt(getattr, x, name)
        attempt(setattr, x, name, 1)
    attempt(operator.eq, x, x)
    attempt(operator.contains, x, 1)

def methods(cls):
    skipped = {{"__class__", "__init_subclass__", "__subclasshook__", "__class_getitem__"}}
    found = (attempt(getattr, cls, name) for name in dir(cls) if name not in skipped)
    return [method for method in found if callable(method)]

def raises(expected, function, *args):
    try:
        function(*args)
    except expected:
        return
    raise AssertionError(f"{{function}} did not raise {{expected}}")
"""

pytestmark = pytest.mark.bulky


@pytest.fixture
def survives(run_python, host_path):
    def run(source):
        prelude = PRELUDE.format(host_path=str(host_path))
        ending = "\nnapi_py._native.gc_verify()\nprint('alive')"
        assert run_python(prelude + textwrap.dedent(source) + ending) == "alive\n"

    return run


def test_instances_whose_init_never_ran_or_runs_again(survives):
    survives("""
        for cls in map(type, specimens()):
            raises(TypeError, object.__new__, cls)
            for base in cls.__mro__:
                use(attempt(base.__new__, cls))
            for method in methods(cls):
                for args in ((), (1,), (0, 1), (1, 0, 1), (print,)):
                    attempt(method, attempt(cls.__new__, cls), *args)
        for x in specimens():
            view = attempt(memoryview, x)
            for source in (1000, [1, 2], *specimens()):
                attempt(x.__init__, source)
                use(x)
            attempt(bytes, view)
    """)


def test_methods_with_wrong_receivers_and_arguments(survives):
    survives("""
        for cls in map(type, specimens()):
            for method in methods(cls):
                others = [*specimens(), None, 1, "a", Node]
                for other in others:
                    attempt(method, other)
                    attempt(method, other, 0)
                    attempt(method, other, 0, other)
                    for own in (x for x in others if type(x) is cls):
                        attempt(method, own, other)
                        attempt(method, own, 0, other)
        for other in [*specimens(), 1, object()]:
            attempt(Node.number.__get__, other)
            attempt(Node.number.__set__, other, 1)
    """)


def test_class_assignment(survives):
    survives("""
        class Disguise(napi_py._native.Array):
            __slots__ = ()
        napi_py._native.slim_type(Disguise)

        assign = vars(object)["__class__"].__set__
        for cls in (*map(type, specimens()), Sendable, Disguise):
            for x in specimens():
                attempt(assign, x, cls)
                use(x)
        local, array = host.exports(), SendableArray([1, 2])
        assign(local, Disguise)
        raises(TypeError, array.__setitem__, slice(None), local)
        assert array == [1, 2]
    """)


def test_conversions_that_empty_their_container_and_collect(survives):
    survives("""
        class Saboteur:
            def strike(self, *_):
                if victim := unharmed and unharmed.pop():
                    attempt(lambda: victim.clear())
                    attempt(lambda: victim.detach())
                    attempt(lambda: victim.buffer.detach())
                    napi_py.gc.collect()
                return 1
            __index__ = __hash__ = __eq__ = __lt__ = __call__ = __del__ = strike
            def __float__(self):
                return float(self.strike())
            def __iter__(self):
                yield self.strike()
                yield Saboteur()

        makers = [
            lambda: SendableArray(["a" * 9, Node(), 2**70] * 30), lambda: Float64Array(90),
            lambda: BigInt64Array(90), lambda: BitVector(90), lambda: SendableArrayBuffer(90),
        ]
        for make in makers:
            for method in (*methods(type(make())), atomic.add, atomic.compare_exchange):
                bad = Saboteur()
                for args in ((bad,), (80, bad), (bad, 1), (1, 2, bad), (slice(bad, 80), bad)):
                    unharmed = [make()]
                    attempt(method, unharmed[0], *args)
        del bad, args
    """)


def test_recursion_with_no_python_frame_in_it(survives):
    survives("""
        factory = functools.partial(int)

        class Endless(Sendable):
            next: object = field(default_factory=factory)

        factory.__setstate__((Endless, (), {}, None))
        raises(RecursionError, Endless)

        class Again(Sendable):
            def __post_init__(self): ...

        Again.__post_init__ = Again
        raises(RecursionError, Again)
        Again.__post_init__ = napi_py._native.Record.__init__
        raises(RecursionError, Again)
        Again.__new__ = Again
        raises(RecursionError, Again)
    """)


def test_million_deep_nesting(survives):
    survives("""
        def nest(wrap):
            return functools.reduce(lambda inner, _: wrap(inner), range(1_000_000), None)

        array, twin = (nest(lambda inner: SendableArray([inner])) for _ in range(2))
        raises(RecursionError, repr, array)
        raises(RecursionError, operator.eq, array, twin)
        raises(RecursionError, operator.contains, array, twin)
        raises(RecursionError, SendableArray([array, twin]).sort)
        raises((RecursionError, ValueError), array.toString)
        raises(RecursionError, repr, nest(lambda inner: Node(0, inner)))
    """)


def test_huge_sizes(survives):
    survives("""
        napi_py.gc.set_limit(1 << 26)
        refusals = MemoryError, OverflowError, ValueError, IndexError, TypeError
        for size in (2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**53, 2**61, 2**63 - 1, 2**63, 2**200):
            for make in (SendableArrayBuffer, Uint8Array, Float64Array, BitVector):
                raises(refusals, make, size)
            raises(refusals, SendableArray.create, size, 0)
            raises(refusals, Int32Array, SendableArrayBuffer(8), size)
            raises(refusals, Int32Array, SendableArrayBuffer(8), 4, size)
            array = SendableArray(range(8))
            raises(refusals, operator.imul, array, size)
            raises(refusals, array.extendTo, size, 0)
            assert array == list(range(8))
            for x in specimens():
                for n in (size, -size):
                    attempt(operator.getitem, x, slice(n, -n, -n))
                    attempt(operator.delitem, x, slice(-n, n, n))
                    attempt(atomic.add, x, n, n)
                    for method in methods(type(x)):
                        for args in ((n,), (n, n), (1, n, n), (0, 1, n)):
                            attempt(method, x, *args)
    """)


def test_racing_threads_and_forks(survives):
    survives("""
        warnings.simplefilter("ignore", DeprecationWarning)
        sys.setswitchinterval(1e-5)
        shared = specimens()

        def churn():
            for _ in range(15):
                for x in shared:
                    use(x)
                blank = shared[5] = Float64Array.__new__(Float64Array)
                attempt(blank.__init__, 40_000)
                attempt(shared[5].__init__, 10)
                attempt(shared[5].sort)
                attempt(lambda: shared[5].buffer.detach())
                attempt(shared[3].extend, range(100))
                Node.method = lambda self: 1
                attempt(atomic.add, shared[0], "method", 1)
                napi_py.gc.collect()

        threads = [threading.Thread(target=churn) for _ in range(3)]
        churn()  # so that no fork falls within an import
        for thread in threads:
            thread.start()
        for _ in range(5):
            if (child := os.fork()) == 0:
                for x in shared:
                    use(x)
                napi_py._native.gc_verify()
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
        for thread in threads:
            thread.join()
    """)


def test_finalizers_that_use_the_heap_as_a_thread_or_the_process_ends(survives):
    survives("""
        class Late:
            def __init__(self):
                self.held = specimens()
            def __del__(self, use=use, attempt=attempt, specimens=specimens):
                with contextlib.suppress(Exception):
                    for x in self.held + specimens():
                        use(x)

        storage = threading.local()
        for _ in range(3):
            thread = threading.Thread(target=lambda: setattr(storage, "late", Late()))
            thread.start()
            thread.join()
        Node.late = sys.late = storage.late = Late()
    """)


def test_a_view_of_a_hosts_bytes_outlives_the_thread_that_took_it(survives):
    survives("""
        def on_a_thread(function):
            thread = threading.Thread(target=function)
            thread.start()
            thread.join()
            napi_py.gc.collect()

        views = []
        on_a_thread(lambda: views.append(memoryview(host.exports().local_bytes())))
        assert bytes(views[0]) == b"host" and native.freed_bytes() == 0
        views.clear()
        while native.freed_bytes() == 0:  # `join` may return before the thread has quite ended
            napi_py.gc.collect()
    """)
