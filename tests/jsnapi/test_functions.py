import operator
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import napi_py
from napi_py import FieldTypeError, Sendable, StaleHandleError, jsnapi
from napi_py.jsnapi import (
    VM,
    FunctionRef,
    JSNApi,
    LocalScope,
    NativePointerRef,
    ObjectRef,
    PropertyDescriptor,
    SendableGlobal,
    SendablePropertiesInfos,
    TryCatch,
    ffi,
)
from napi_py.jsnapi import Exception as Errors


def construct(info):
    info.GetThisRef().Set(info.GetVM(), "total", info.GetCallArgRef(0))


def add(info):
    vm, this = info.GetVM(), info.GetThisRef()
    this.Set(vm, "total", this.Get(vm, "total").Value() + info.GetCallArgRef(0).Value())
    return this


def define_counter(vm, **options):
    infos = SendablePropertiesInfos(
        {"total": 0},
        {"unit": "clicks"},
        [
            PropertyDescriptor("add", method=add),
            PropertyDescriptor(
                "current",
                getter=lambda info: info.GetThisRef().Get(info.GetVM(), info.GetData()),
                setter=construct,
                data="total",
            ),
        ],
    )
    return FunctionRef.NewSendableClassFunction(
        vm, construct, name="Counter", infos=infos, **options
    )


def test_python_callables_serve_as_constructor_method_and_accessor(vm):
    cls = define_counter(vm)
    counter = cls.Constructor(vm, [1])
    assert counter.Get(vm, "add").Call(vm, counter, [2]).IsStrictEquals(vm, counter)
    assert counter.Get(vm, "current").Value() == 3
    counter.Set(vm, "current", 9)
    assert counter.Get(vm, "total").Value() == 9
    assert (cls.GetName(vm).to_python(), cls.Get(vm, "unit").to_python()) == ("Counter", "clicks")
    assert counter.GetPrototype(vm).IsStrictEquals(vm, cls.GetFunctionPrototype(vm))
    with pytest.raises(FieldTypeError):
        cls.Constructor(vm, ["one"])
    with pytest.raises(TypeError, match="class constructor cannot call"):
        cls.Call(vm)


def test_its_class_works_through_proxies(vm):
    counter = define_counter(vm).to_python()(1)
    counter.add(2).add(3)
    assert counter.current == 6


class Base(Sendable):
    label: str = ""


def test_a_class_extends_a_sendable_class_of_either_layer(vm):
    for parent in (define_counter(vm), Base):
        child = FunctionRef.NewSendableClassFunction(vm, name="Child", parent=parent)
        assert child.Constructor(vm).InstanceOf(vm, parent)
    deleted = []
    with pytest.raises(TypeError):
        define_counter(vm, parent=FunctionRef.New(vm, print), deleter=deleted.append)
    JSNApi.TriggerGC(vm)
    assert deleted == []


def test_a_callback_is_told_about_its_call(vm):
    seen = []

    def callback(info):
        assert (info.GetVM(), info.GetData(), info.GetArgsNumber()) == (vm, "data", 20)
        assert info.GetCallArgRef(19).Value() == 19
        assert info.GetCallArgRef(20) is None
        assert info.GetNewTargetRef().IsUndefined()
        assert info.GetFunctionRef().IsStrictEquals(vm, function)
        for ended in seen:
            with pytest.raises(StaleHandleError, match="its call has returned"):
                ended.GetThisRef()
        seen.append(info)

    function = FunctionRef.New(vm, callback, data="data")
    for _ in range(2):
        assert function.Call(vm, None, range(20)).IsUndefined()
    assert function.GetData(vm) == "data"


@pytest.mark.parametrize("error", [KeyError("lost"), KeyboardInterrupt(), SystemExit(3)])
def test_an_exception_crosses_c_frames_as_itself(vm, error):
    def fail(info):
        raise error

    inner = FunctionRef.NewSendable(vm, fail)
    outer = FunctionRef.New(vm, lambda info: inner.Call(vm))
    for call in (lambda: outer.Call(vm), inner.to_python()):
        with pytest.raises(type(error)) as caught:
            call()
        assert caught.value is error
        assert caught.traceback[-1].name == "fail"


def test_a_callback_may_throw_as_upstream_does(vm):
    function = FunctionRef.New(
        vm, lambda info: JSNApi.ThrowException(vm, Errors.TypeError(vm, "no"))
    )
    with pytest.raises(TypeError, match="no"):
        function.Call(vm)
    with TryCatch(vm) as guard:
        JSNApi.ThrowException(vm, "thrown")
        assert guard.HasCaught()
        assert guard.GetAndClearException().to_python() == "thrown"
        assert guard.GetException() is None


def test_a_bad_result_raises(vm):
    def stale(info):
        with LocalScope(vm):
            return ObjectRef.New(vm)

    with pytest.raises(StaleHandleError):
        FunctionRef.New(vm, stale).Call(vm)
    with pytest.raises(FieldTypeError, match="list is not sendable"):
        FunctionRef.New(vm, lambda info: []).Call(vm)


@pytest.mark.bulky
@pytest.mark.parametrize("padding", range(4))
def test_runaway_recursion_raises_recursion_error(vm, padding, capfd):
    again = FunctionRef.New(vm, lambda info: again.Call(vm))

    def descend(levels):
        return descend(levels - 1) if levels else again.Call(vm)

    with pytest.raises(RecursionError):
        descend(padding)
    assert capfd.readouterr().err == ""


@pytest.mark.bulky
def test_recursion_stops_before_a_small_stack_ends(run_python):
    source = """
        import sys, threading
        from napi_py.jsnapi import VM, FunctionRef
        def run():
            with VM() as vm:
                again = FunctionRef.New(vm, lambda info: again.Call(vm))
                try:
                    again.Call(vm)
                except RecursionError:
                    print("stopped")
        sys.setrecursionlimit(10**6)
        threading.stack_size(512 * 1024)
        threading.Thread(target=run).start()
    """
    assert run_python(source) == "stopped\n"


def test_a_closure_is_released_with_its_function(vm):
    def callback(info):
        pass

    deleted, alive = [], weakref.ref(callback)
    with LocalScope(vm):
        FunctionRef.NewSendable(vm, callback, deleted.append, "data")
        del callback
        JSNApi.TriggerGC(vm)
        assert (alive() is not None, deleted) == (True, [])
    JSNApi.TriggerGC(vm)
    assert (alive(), deleted) == (None, ["data"])


def test_a_closure_is_released_with_its_vm_but_the_data_lives_on():
    deleted = []
    with VM() as vm:
        counter = define_counter(vm, deleter=deleted.append).Constructor(vm, [5]).to_python()
    assert (deleted, counter.total) == ([None], 5)
    with pytest.raises(StaleHandleError, match="VM is closed"):
        counter.add(1)


def test_other_threads_call_with_their_own_vms(vm, scale):
    cls = SendableGlobal(vm, define_counter(vm))

    def work(start):
        with VM() as mine:
            counter = cls.ToLocal(mine).Constructor(mine, [start])
            for _ in range(scale(200)):
                with LocalScope(mine):
                    counter.Get(mine, "add").Call(mine, counter, [1])
            return counter.to_python().add(1).total

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [scale(200) + 1 + n for n in range(4)]


def test_native_pointers_keep_their_memory_and_run_their_deleters(vm):
    deleted = []
    with LocalScope(vm):
        shared = ObjectRef.NewS(vm)
        shared.SetNativePointerFieldCount(vm, 1)
        shared.SetNativePointerField(vm, 0, ffi.new("int *", 42), deleted.append, "field")
        shared.SetNativePointerField(vm, 1, 8, deleted.append, "ignored")
        pointer = NativePointerRef.NewSendable(
            vm, 16, lambda data: deleted.append(threading.current_thread().name)
        )
        JSNApi.TriggerGC(vm)
        assert ffi.cast("int *", shared.GetNativePointerField(vm, 0))[0] == 42
        assert (pointer.Value(), pointer.IsSendable(vm), deleted) == (16, True, [])
    JSNApi.TriggerGC(vm)
    assert sorted(deleted) == ["MainThread", "field"]


def test_a_failing_deleter_is_reported_and_stops_no_other(vm, monkeypatch):
    reported, deleted = [], []
    monkeypatch.setattr(sys, "unraisablehook", lambda event: reported.append(event.exc_type))
    with LocalScope(vm):
        for deleter in (deleted.append, lambda data: 1 / 0, deleted.append):
            NativePointerRef.New(vm, 8, deleter)
    JSNApi.TriggerGC(vm)
    assert (reported, deleted) == ([ZeroDivisionError], [None, None])


@pytest.mark.skipif(sys.version_info < (3, 14), reason="needs concurrent.interpreters")
def test_a_pool_of_sub_interpreters_calls_constructors_and_methods(run_python):
    source = """
        import operator
        import napi_py
        from napi_py.jsnapi import *
        def construct(info):
            info.GetThisRef().Set(info.GetVM(), "n", info.GetCallArgRef(0))
        def invert(info):
            return 1 / info.GetThisRef().Get(info.GetVM(), "n").to_python()
        infos = SendablePropertiesInfos({"n": 0}, (), [PropertyDescriptor("invert", method=invert)])
        cls = FunctionRef.NewSendableClassFunction(VM.current(), construct, name="N", infos=infos)
        with napi_py.TaskPool(1, backend="interpreters") as pool:
            for n in 4, 0:
                made = pool.submit(operator.call, cls.to_python(), n).result()
                future = pool.submit(operator.methodcaller("invert"), made)
                print(future.exception() or future.result())
    """
    quarter, error = run_python(source).splitlines()
    assert quarter == "0.25"
    assert "division by zero" in error


def test_a_class_works_on_the_default_pool_and_outlives_a_vm_that_nobody_closed():
    def define(vm):
        return define_counter(vm).to_python()

    with ThreadPoolExecutor(1) as thread:
        classes = [define(VM()), thread.submit(lambda: define(VM.current())).result()]
    with napi_py.TaskPool(1) as pool:
        counters = pool.map(operator.call, classes, [5, 5])
        totals = [counter.total for counter in pool.map(operator.methodcaller("add", 1), counters)]
    assert totals == [6, 6]


def test_an_exhausted_heap_raises_memory_error(vm):
    napi_py.gc.set_limit(8 << 20)
    with pytest.raises(MemoryError):
        ObjectRef.NewSWithProperties(vm, {"text": "x" * (16 << 20)})
    napi_py.gc.set_limit(0)


def test_a_call_keeps_its_result_from_calls_that_interrupt_it(vm):
    """A signal handler or a `__del__` may run between a call's return and the reading of it."""
    array = jsnapi.SendableArrayRef.New(vm, 1)
    array.Set(vm, 0, "wanted")
    interruptions = []

    def interrupt(frame, event, argument):
        if event == "c_return":
            interruptions.append(ObjectRef.New(vm))

    sys.setprofile(interrupt)
    try:
        element = array.GetValueAt(vm, array, 0)
    finally:
        sys.setprofile(None)
    assert interruptions
    assert element.to_python() == "wanted"


def test_taking_an_exception_gives_none_when_there_is_none(vm):
    ObjectRef.New(vm)
    assert JSNApi.GetAndClearUncaughtException(vm) is None
