import copy
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from napi_py import StaleHandleError
from napi_py.jsnapi import (
    VM,
    EscapeLocalScope,
    FunctionRef,
    Global,
    JSNApi,
    LocalScope,
    ObjectRef,
    SendableGlobal,
    StringRef,
)


def on_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_a_handle_ends_with_its_scope(vm, env_stats):
    with LocalScope(vm):
        shared = ObjectRef.NewS(vm)
    assert env_stats(vm).local_handles == 0
    ObjectRef.New(vm)
    for use in (shared.to_python, shared.IsNull, lambda: shared.Get(vm, "x")):
        with pytest.raises(StaleHandleError, match="scope has closed"):
            use()
    assert repr(shared) == "<ObjectRef (not usable here)>"


def test_one_value_escapes_its_scope(vm):
    with EscapeLocalScope(vm) as scope:
        text = scope.Escape(StringRef.NewFromUtf8(vm, "kept"))
        with pytest.raises(Exception, match="Escape called twice"):
            scope.Escape(text)
    assert text.ToString(vm) == "kept"
    with pytest.raises(RuntimeError, match="closed"):
        scope.Escape(text)


def test_scopes_close_only_in_order(vm):
    outer, inner = LocalScope(vm), LocalScope(vm)
    local = ObjectRef.New(vm)
    with pytest.raises(Exception, match="scope mismatch"):
        outer.close()
    with pytest.raises(Exception, match="scope mismatch"):
        FunctionRef.New(vm, lambda info: inner.close()).Call(vm)
    assert local.IsObject(vm)
    for scope in (inner, inner, outer):
        scope.close()


def test_a_handle_serves_only_its_own_vm(vm):
    shared = ObjectRef.NewS(vm)
    with VM() as other:
        with pytest.raises(StaleHandleError, match="another VM"):
            shared.Get(other, "x")
        with pytest.raises(StaleHandleError, match="another env"):
            ObjectRef.from_handle(other, shared.handle)
        foreign = ObjectRef.NewS(other)
    with pytest.raises(StaleHandleError, match="VM is closed"):
        shared.IsStrictEquals(vm, foreign)


def test_a_closed_vm_refuses_every_use():
    with VM() as vm:
        scope, local = LocalScope(vm), ObjectRef.New(vm)
        held = Global(vm, local)
    uses = (
        local.to_python,
        held.ToLocal,
        lambda: vm.env,
        lambda: local.Set(vm, "x", 1),
        lambda: FunctionRef.New(vm, print),
        lambda: LocalScope(vm),
    )
    for use in uses:
        with pytest.raises(StaleHandleError, match="VM is closed"):
            use()
    for closable in (scope, held, vm):
        closable.close()


def test_a_vm_refuses_other_threads(vm):
    local, scope = ObjectRef.New(vm), LocalScope(vm)
    for use in (vm.close, scope.close, local.to_python, lambda: local.Get(vm, "x")):
        with pytest.raises(RuntimeError, match="another thread"):
            on_another_thread(use)
    scope.close()


def test_a_vm_cannot_close_under_its_own_call(vm):
    with pytest.raises(RuntimeError, match="during one of its own"):
        FunctionRef.New(vm, lambda info: vm.close()).Call(vm)
    assert ObjectRef.New(vm).IsObject(vm)


def test_handles_and_vms_cannot_be_copied(vm):
    for thing in (vm, ObjectRef.New(vm)):
        with pytest.raises(TypeError, match="cannot copy"):
            copy.copy(thing)


def test_a_forgotten_vm_is_collected_despite_its_closures():
    def forget():
        vm = VM()
        FunctionRef.New(vm, lambda info: vm, deleted.append, "gone")
        return weakref.ref(vm)

    deleted = []
    alive = forget()
    gc.collect()
    assert (alive(), deleted) == (None, ["gone"])


def test_the_current_vm_is_that_of_the_proxies_and_ends_with_its_thread():
    vm = VM.current()
    with LocalScope(vm):
        local = ObjectRef.NewWithNamedProperties(vm, {"x": 1})
        assert ObjectRef.from_python(vm, local.to_python()).IsStrictEquals(vm, local)
        seen = []
        FunctionRef.NewSendable(vm, lambda info: seen.append(info.GetVM())).to_python()()
    assert seen == [vm]
    assert on_another_thread(VM.current).closed


def test_a_global_holds_until_it_is_weak_freed_or_dropped(vm, env_stats):
    died = []
    with LocalScope(vm):
        strong, weak, dropped = (Global(vm, ObjectRef.New(vm)) for _ in range(3))
        strong.SetWeakCallback("cancelled", died.append)
        strong.ClearWeak()
        weak.SetWeakCallback("weak", died.append)
    del dropped
    JSNApi.TriggerGC(vm)
    assert (weak.ToLocal(), weak.IsWeak(), died) == (None, True, ["weak"])
    with copy.copy(strong) as twin:
        strong.FreeGlobalHandleAddr()
        assert (strong.ToLocal(), twin.ToLocal(vm).IsObject(vm)) == (None, True)
    JSNApi.TriggerGC(vm)
    assert (env_stats(vm).strong_references, died) == (0, ["weak"])


def test_a_sendable_global_outlives_its_vm(vm):
    with VM() as first:
        held = SendableGlobal(first, ObjectRef.NewSWithProperties(first, {"x": 1}))
    JSNApi.TriggerGC(vm)
    assert held.ToLocal(vm).Get(vm, "x").Value() == 1
    on_another_thread(held.close)
    assert (held.IsEmpty(), held.ToLocal(vm)) == (True, None)
    with pytest.raises(TypeError, match="non-sendable variable"):
        SendableGlobal(vm, ObjectRef.New(vm))


def test_python_exits_cleanly_with_everything_open(run_python):
    source = """
        import sys, threading
        from napi_py.jsnapi import *
        print(getattr(sys, "_is_gil_enabled", lambda: True)() == ("t" not in sys.abiflags))
        vm = VM()
        LocalScope(vm)
        function = FunctionRef.NewSendable(vm, lambda info: 1)
        held, proxy = Global(vm, function), function.to_python()
        called = threading.Event()
        def spin():
            while True:
                try:
                    proxy()
                except Exception:
                    return
                called.set()
        threading.Thread(target=spin, daemon=True).start()
        called.wait()
    """
    assert run_python(source) == "True\n"
