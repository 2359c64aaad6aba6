import array
import asyncio
import collections
import contextlib
import ctypes
import dataclasses
import weakref
from pathlib import Path

import numpy as np
import pytest

import napi_py
from napi_py import UNDEFINED, BigInt, unshare


class Point(napi_py.Sendable):
    stored: int = 0


@dataclasses.dataclass
class Options:
    depth: int


@napi_py.sendable
def shared_function():
    return 1


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (None, "null"),
        (UNDEFINED, "undefined"),
        (True, "boolean"),
        (2**53 - 1, "number"),
        (np.int64(3), "number"),
        (np.float32(3), "number"),
        (np.bool_(True), "boolean"),
        (2**53, "bigint"),
        (BigInt(1), "bigint"),
        (BigInt(-(2**70)), "bigint"),
        (Path("a"), "string"),
        ({}, "object"),
        (Options(1), "object"),
        ([], "array"),
        (collections.deque(), "array"),
        (b"", "buffer"),
        (bytearray(), "buffer"),
        (len, "function"),
    ],
)
def test_what_a_value_becomes(probe, value, kind):
    assert probe.kind(value) == kind


def test_nested_data_comes_back_through_unshare(probe):
    data = {"a": [1, 2.5, {"é": None}], "toString": BigInt(5), "0": collections.OrderedDict(x="y")}
    assert unshare(probe.echo(data)) == data


def test_cycles_and_aliases_are_kept(probe):
    inner = []
    outer = {"first": inner, "second": inner}
    inner.append(outer)
    copy = probe.echo(outer)
    assert napi_py.same(copy.first, copy.second)
    assert napi_py.same(copy.first[0], copy)


def test_aliases_are_kept_among_many_containers(probe):
    rows = [[number] for number in range(100)]
    copy = probe.echo(rows + rows)
    assert copy == rows + rows
    assert all(napi_py.same(copy[i], copy[i + 100]) for i in range(100))


def test_a_cycle_is_closed_through_containers_that_nothing_else_holds(probe):
    def make():
        inner = []
        inner.append({"back": [inner]})
        return [[inner]]

    inner = probe.echo(make())[0][0]
    assert napi_py.same(inner[0].back[0], inner)


def test_any_str_or_int_names_a_property(probe):
    class Name(str):
        pass

    keys = [7, -1, 2**32, 2**70, "8", "", "a\0b", "é" * 2000, "\ud800", Name("own"), "__proto__"]
    data = {key: place for place, key in enumerate(keys)}
    assert unshare(probe.echo(data)) == {str(key): place for key, place in data.items()}


def test_a_list_that_changes_while_it_is_passed_does_no_harm(probe):
    class Meddler:
        def __init__(self, change):
            self.change = change

        def __fspath__(self):
            self.change()
            return "path"

    shrinking, growing = [], []
    shrinking += [Meddler(shrinking.clear), [1], [2]]
    growing += [Meddler(lambda: growing.extend(growing))]
    assert probe.echo(shrinking)[0] == "path"
    assert probe.echo(growing) == ["path"]


@pytest.mark.bulky
def test_what_cannot_be_passed_is_refused(probe):
    deep = []
    for _ in range(200_000):
        deep = [deep]
    with pytest.raises(RecursionError):
        probe.echo(deep)
    with pytest.raises(TypeError, match=r"key \(1, 2\)"):
        probe.echo({(1, 2): 3})
    with pytest.raises(TypeError, match="object is not sendable"):
        probe.echo([object()])
    with pytest.raises(TypeError, match="format 'Zd'"):
        probe.echo(np.zeros(2, complex))
    with pytest.raises(BufferError, match="not contiguous"):
        probe.echo(np.zeros(4)[::2])


def test_a_returned_array_is_a_sequence(probe):
    items = probe.echo([1, "b", [3]])
    assert (len(items), items[-1], items[:2], items) == (3, [3], [1, "b"], [1, "b", [3]])
    with pytest.raises(IndexError):
        items[3]
    items.length = 4
    assert list(items)[2:] == [[3], None]


def test_sendables_pass_by_reference(probe):
    point = Point()
    probe.store(point, 5)
    assert point.stored == 5
    assert probe.echo({"p": point}).p == point
    assert probe.echo(shared_function) is shared_function


def test_bytes_are_copied_and_a_result_has_the_buffer_protocol(probe):
    data = bytes([1, 2])
    assert (bytes(probe.increment(data)), list(data)) == (b"\2\3", [1, 2])


@pytest.mark.parametrize("make", [bytearray, lambda b: array.array("H", b), np.array])
def test_a_writable_buffer_is_written_through(probe, make):
    data = make(bytearray([1, 2]))
    probe.increment(data)
    assert bytes(data) == b"\2\3"


@pytest.mark.parametrize("members", [[], [("number", ctypes.c_int32)]])
def test_read_only_records_that_call_themselves_bytes_pass_whole(probe, members):
    records = (type("Record", (ctypes.Union,), {"_fields_": members}) * 3)()
    assert bytes(probe.echo(memoryview(records).toreadonly())) == bytes(records)


def test_a_misaligned_buffer_is_copied_or_refused(probe):
    doubles = memoryview(bytearray(17))[1:].cast("d")
    doubles[1] = 2.5
    assert memoryview(probe.echo(doubles.toreadonly())).tolist() == [0, 2.5]
    with pytest.raises(BufferError, match="not aligned"):
        probe.echo(doubles)
    assert len(memoryview(probe.echo(doubles[:0]))) == 0


def test_a_typed_buffer_keeps_its_type(probe):
    assert memoryview(probe.echo(np.array([1.5]))).tolist() == [1.5]
    assert memoryview(probe.echo(np.array([-1]))).format == "q"


def test_a_bytearray_can_be_resized_after_a_call_that_kept_nothing(probe):
    data = bytearray(1)
    result = probe.increment(data)
    data += bytes(1000)
    assert bytes(result) == b"\1"


@pytest.mark.parametrize("make", [bytearray, lambda size: array.array("d", bytes(size))])
def test_a_large_buffer_that_is_taken_back_costs_no_collection(probe, make):
    def collections_in_passing(data):
        before = napi_py.gc.stats().collections
        for _ in range(10):
            probe.kind(data)
        data.append(0)
        return napi_py.gc.stats().collections - before

    napi_py.gc.collect()
    assert collections_in_passing(make(2**25)) <= collections_in_passing(make(8))


@pytest.mark.parametrize("how", ["returned", "nested", "thrown", "refused"])
def test_large_buffers_that_stay_lent_do_not_pile_up(probe, how):
    def pass_one():
        data = np.zeros(2**28, "u1")
        with contextlib.suppress(TypeError):
            {
                "returned": lambda: probe.echo(data),
                "nested": lambda: probe.kind([data]),
                "thrown": lambda: probe.fail(data),
                "refused": lambda: probe.kind(data, object()),
            }[how]()
        return weakref.ref(data)

    lent = [pass_one() for _ in range(20)]
    assert sum(data() is not None for data in lent) < 10


def test_reading_an_option_does_not_prolong_a_loan(build_module):
    source = """
        static napi_value level(napi_env env, napi_callback_info info) {
            napi_value arg[2], result = NULL;
            napi_get_cb_info(env, info, &(size_t){2}, arg, NULL, NULL);
            napi_get_named_property(env, arg[1], "level", &result);
            return result;
        }
        NAPI_MODULE_INIT() {
            napi_create_function(env, NULL, 0, level, NULL, &exports);
            return exports;
        }
    """
    data = bytearray(1)
    data.append(napi_py.load(build_module(source))(data, {"level": 3}))
    assert data == b"\0\3"


def by_property(probe, data):
    holder = probe.echo({})
    probe.store(holder, data)
    return lambda: holder.stored


def by_result(probe, data):
    view = probe.echo(data)
    return lambda: view


def by_builtin(probe, data):
    holder = probe.echo([])
    holder.push(data)
    return lambda: holder[0]


def by_callback(probe, data):
    kept = []
    probe.call(lambda view: kept.append(view), data)
    return lambda: kept[0]


@pytest.mark.parametrize("keep", [by_property, by_result, by_builtin, by_callback])
def test_a_bytearray_stays_lent_while_native_code_can_reach_it(probe, keep):
    data = bytearray(1)
    view = keep(probe, data)
    napi_py.gc.collect()
    probe.increment(view())
    assert data == b"\1"
    with pytest.raises(BufferError):
        data.clear()
    del view
    for _ in range(2):
        napi_py.gc.collect()
    data.clear()


@pytest.mark.parametrize("holder", ["work", "function"])
def test_an_async_resource_stays_lent_as_long_as_its_holder_lasts(build_module, holder):
    source = """
        static napi_async_work work;
        static napi_threadsafe_function function;
        static void execute(napi_env env, void *data) {}
        static void call(napi_env env, napi_value callee, void *context, void *data) {}

        static napi_value hold(napi_env env, napi_callback_info info) {
            napi_value resource;
            size_t count = 1;
            napi_get_cb_info(env, info, &count, &resource, NULL, NULL);
            if (count == 0 && work) napi_delete_async_work(env, work);
            else if (count == 0) napi_release_threadsafe_function(function, napi_tsfn_release);
            else if (HOLDER_IS_WORK)
                napi_create_async_work(env, resource, resource, execute, NULL, NULL, &work);
            else napi_create_threadsafe_function(env, NULL, resource, resource, 0, 1, 0, 0, 0,
                                                 call, &function);
            return NULL;
        }
        NAPI_MODULE_INIT() {
            napi_create_function(env, NULL, 0, hold, NULL, &exports);
            return exports;
        }
    """
    hold = napi_py.load(build_module(source, f"-DHOLDER_IS_WORK={int(holder == 'work')}"))
    data = bytearray(1)
    hold(data)
    napi_py.gc.collect()
    with pytest.raises(BufferError):
        data.clear()
    hold()
    napi_py._native.loop_run_once(0)
    napi_py.gc.collect()
    data.clear()


def test_async_work_writes_through_and_settles_a_promise(probe):
    async def main():
        await asyncio.gather(*(probe.increment_later(data, 5) for data in buffers))
        with pytest.raises(TypeError, match="as asked"):
            await probe.increment_later(b"")

    buffers = [bytearray([n]) for n in range(8)]
    asyncio.run(main())
    assert [data[0] for data in buffers] == list(range(1, 9))


def test_a_promise_takes_python_callbacks(probe):
    assert probe.increment_later(b"x").then(str.upper).result() == "PROBE"


def test_a_callback_gets_as_many_arguments_as_it_takes(probe):
    assert probe.call(lambda: "none", 1, 2) == "none"
    assert probe.call(lambda a, b, c, d=4: [a, b, c, d], 1, 2) == [1, 2, None, 4]
    assert probe.echo(lambda *rest: sum(rest))(*range(20)) == 190
    assert probe.call(lambda *rest: len(rest), 1, 2) == 2
    assert probe.call(max, 1, 2) == 2


def test_a_callback_exception_comes_back_as_itself(probe):
    def fail():
        raise error

    error = KeyError("mine")
    with pytest.raises(KeyError) as caught:
        probe.call(fail)
    assert caught.value is error


def test_endless_recursion_through_native_code_is_an_error(probe):
    def again():
        return probe.call(again)

    with pytest.raises(RecursionError):
        again()


def test_a_coroutine_becomes_a_promise(probe):
    async def double(number):
        await asyncio.sleep(0)
        return 2 / number

    async def main():
        with pytest.raises(ZeroDivisionError):
            await probe.call(double, 0)
        return await probe.call(double, 4)

    assert asyncio.run(main()) == 0.5
    with pytest.raises(TypeError, match="only while asyncio is running"):
        probe.call(double, 1)


def test_a_callable_is_one_function_and_is_let_go(probe):
    class Listener:
        def hear(self):
            pass

    listener, items = Listener(), []
    assert probe.same(listener.hear, listener.hear)
    assert probe.same(items.append, items.append)
    assert probe.same(probe.echo, probe.echo)
    assert not probe.same(listener.hear, Listener().hear)
    gone = weakref.ref(listener)
    del listener
    napi_py.gc.collect()
    assert gone() is None


def test_only_keep_gil_keeps_the_gil(build_module):
    module = napi_py.load(
        build_module(
            """
            static napi_value attached(napi_env env, napi_callback_info info) {
                napi_value result;
                PyThreadState *own = PyGILState_GetThisThreadState();
                napi_get_boolean(env, _PyThreadState_UncheckedGet() == own, &result);
                return result;
            }
            NAPI_MODULE_INIT() {
                napi_property_descriptor member = {.utf8name = "attached", .method = attached};
                napi_define_properties(env, exports, 1, &member);
                return exports;
            }
        """,
            "-includePython.h",
            "-Wno-deprecated-declarations",
        )
    )
    assert (napi_py.keep_gil(module.attached)(), module.attached()) == (True, False)


def test_a_function_that_keeps_the_gil_works_like_any_other(probe):
    data = bytearray(1)
    napi_py.keep_gil(probe.increment)(data)
    assert data.pop() == 1
    assert napi_py.keep_gil(probe.call)(lambda number: number + 1, 1) == 2
    assert napi_py.keep_gil(napi_py.keep_gil(probe.Box)([1]).whose)() == "probe"
    with pytest.raises(TypeError, match="is not a native function"):
        napi_py.keep_gil(len)


def test_calling_a_class_constructs_it(probe):
    box = probe.Box([1])
    assert isinstance(box, probe.Box)
    assert box.content == [1]


def test_a_method_that_is_replaced_or_hidden_is_seen(probe):
    box = probe.Box()
    assert box.whose() == box.whose() == "probe"
    other = napi_py.global_object().Object.create({"whose": probe.keys})
    assert (other.whose(), box.whose()) == ("the module's own", "probe")
    box.whose = 5
    assert box.whose == 5


def test_an_error_has_its_code_and_properties(probe):
    with pytest.raises(TypeError, match="as asked") as caught:
        probe.fail()
    assert (caught.value.code, caught.value.line) == ("E_PROBE", 7)


def test_a_fatal_exception_comes_out_of_the_loop(probe):
    probe.fail_later()
    with pytest.raises(TypeError, match="as asked"):
        napi_py.run_event_loop()


def test_a_script_is_refused_with_the_reason(probe):
    with pytest.raises(NotImplementedError, match=r"napi_run_script .* no script engine"):
        probe.run_script("1 + 1")


def test_a_native_thread_calls_back_in_order_past_an_exception(probe, scale):
    def hear(number):
        heard.append(number)
        return 1 / (number - 3)

    heard, count = [], scale(2000)
    probe.count_in_thread(hear, count)
    with pytest.raises(ZeroDivisionError):
        napi_py.run_event_loop(60)
    napi_py.run_event_loop(60)
    assert heard == list(range(count))


def test_the_global_object_has_what_addons_look_up(probe):
    js = napi_py.global_object()
    data = probe.echo({"a": 1})
    js.Object.defineProperty(data, "b", {"get": lambda: 2, "enumerable": True})
    js.Object.defineProperty(data, "a", {"enumerable": False})
    assert (js.Object.entries(data), data.a) == ([["b", 2]], 1)
    assert js.Object.getOwnPropertyNames(data) == ["a", "b"]
    assert js.Object.values(js.Object.assign({"x": 0}, data, None)) == [0, 2]
    assert js.Object.create(data).b == 2
    assert js.Object.prototype.isPrototypeOf(data)
    with pytest.raises(napi_py.FrozenError):
        js.Object.freeze(data).a = 5
    assert probe.kind(js.Symbol("x")) == probe.kind(js.Symbol.asyncIterator) == "symbol"
    assert probe.same(getattr(js.Symbol, "for")("x"), getattr(js.Symbol, "for")("x"))
    assert js.Buffer.isBuffer(probe.echo(b""))
    assert isinstance(probe.echo(b""), js.Uint8Array)
    assert getattr(js.Buffer, "from")("héllo").toString("utf8", 1, 3) == "é"
    assert bytes(getattr(js.Buffer, "from")([1, 2])) + bytes(js.Buffer.alloc(1)) == b"\1\2\0"
    assert js.JSON.stringify(js.Object.keys(data)) == '["b"]'


def test_functions_can_be_bound_and_applied(probe):
    js, listed = napi_py.global_object(), probe.echo(lambda *items: list(items))
    assert listed.bind(None, 1).apply(None, [2, 3]) == [1, 2, 3]
    assert probe.echo(probe.receiver).bind("me")().valueOf() == "me"
    assert js.Function.prototype.isPrototypeOf(listed)


@pytest.mark.parametrize(
    ("text", "ends", "part"),
    [("abc", (1,), "bc"), ("abc", (2, 1), ""), ("é😀z", (1, -1), "😀"), ("é😀", (0, 2), "é\ud83d")],
)
def test_a_string_is_sliced_by_utf16_units(probe, text, ends, part):
    assert napi_py.global_object().Object(text).slice(*ends) == part


def test_a_weak_map_holds_a_value_as_long_as_its_key(probe, caplog):
    first, second = (napi_py.global_object().WeakMap() for _ in range(2))
    key = probe.echo({})
    first.set(key, [probe.finalizable(), key])
    second.set(key, 2)
    assert (second.get(key), second.delete(key), second.has(key)) == (2, True, False)
    napi_py.gc.collect()
    assert (first.has(key), caplog.messages) == (True, [])
    del key
    napi_py.gc.collect()
    assert caplog.messages == ["finalizer of probe"]


def test_a_weak_map_refuses_a_plain_call(probe):
    with pytest.raises(TypeError, match="WeakMap"):
        probe.call(napi_py.global_object().WeakMap)
