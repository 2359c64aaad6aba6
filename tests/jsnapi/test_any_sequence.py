"""Random calls of every public method, with any arguments, end in a result or a clear error."""

import inspect
import random

import pytest

import napi_py
from napi_py import jsnapi
from napi_py.jsnapi import VM, JSValueRef, LocalScope, PropertyDescriptor, lib

CLASSES = [getattr(jsnapi, name) for name in jsnapi.__all__ if name.endswith("Ref")]
CLASSES += [jsnapi.JSNApi, jsnapi.JSON, jsnapi.Exception]
HOLDERS = [jsnapi.Global, jsnapi.SendableGlobal, jsnapi.LocalScope, jsnapi.EscapeLocalScope]
PLAIN = [0, 1, 2, 8, -1, 2**70, 1.5, "x", "", "length", None, True, (1, 2), [], {"x": 1}, b"ab"]

EXPECTED = (
    TypeError,
    ValueError,
    OverflowError,
    KeyError,
    RuntimeError,
    BufferError,
    napi_py.Error,
)
# These parameters take one of this package's own types, not a value.
TYPED = {
    "attribute": jsnapi.PropertyAttribute,
    "infos": lambda: jsnapi.SendablePropertiesInfos({"x": 1}),
    "info": lambda: [PropertyDescriptor("x", 1)],
    "properties": lambda: {"x": 1},
    "deleter": lambda: id,
}


class Walk:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.vms, self.things, self.depth, self.successes = [VM(), VM()], [], 0, 0

    def argument(self, name, vm):
        if name == "vm":
            return vm
        if name == "callback":
            return self.callback
        if name in TYPED:
            return TYPED[name]()
        values = [thing for thing in self.things if isinstance(thing, JSValueRef)]
        return self.random.choice(values if values and self.random.random() < 0.5 else PLAIN)

    def callback(self, info):
        self.depth += 1
        for _ in range(3 * (self.depth < 3)):
            self.step()
        self.depth -= 1
        return self.argument("result", None)

    def pick(self):
        choose, dice = self.random.choice, self.random.random()
        if dice < 0.03:
            return choose(HOLDERS)
        owner = choose(self.things) if self.things and dice < 0.7 else choose(CLASSES)
        names = [name for name in dir(owner) if name[0].isupper() or name in ("close", "to_python")]
        return getattr(owner, choose(names or ["__repr__"]))

    def step(self):
        function = self.pick()
        if function not in HOLDERS and not inspect.isroutine(function):
            return
        names = list(inspect.signature(function).parameters)
        spares_the_vm = function is jsnapi.JSNApi.DestroyJSVM and self.random.random() < 0.8
        if "self" in names or spares_the_vm:
            return
        vm = self.vms[self.random.random() < 0.05]
        try:
            result = function(*(self.argument(name, vm) for name in names))
        except EXPECTED:
            return
        finally:
            if vm.closed and vm in self.vms:
                self.vms[self.vms.index(vm)] = VM()
        self.successes += 1
        if type(result).__module__.startswith("napi_py.jsnapi") and not isinstance(result, VM):
            self.things = [*self.things[-30:], result]


@pytest.mark.parametrize("seed", range(4))
def test_no_sequence_of_calls_breaks_the_runtime(seed, scale):
    walk = Walk(seed)
    for _ in range(scale(4000, 300)):
        walk.step()
    assert walk.successes > scale(400)
    walk.things.clear()
    with VM() as vm, LocalScope(vm):
        vm.check(lib.ark_gc_verify(vm.env))
    for vm in walk.vms:
        vm.close()
