"""Checked calls: the one way in which this package uses an env.

``make.napi_get_element(vm, array, 0)`` checks the VM and its thread, converts the arguments that
are values, raises if the call fails, and wraps its result. Python's frames cost more than the C
does, so each such function is compiled on first use, from its C type, with all those steps inline.
"""

import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeVar

from .. import _native
from ._shim import ffi, lib

if TYPE_CHECKING:
    from ._vm import VM

_Result = TypeVar("_Result")
_HANDLE, _ADDRESS = ffi.typeof("napi_value"), ffi.typeof("uintptr_t")
_cast = ffi.cast


def address_of(pointer: Any) -> int:
    """The number behind a cffi pointer or an int."""
    return int(_cast(_ADDRESS, pointer))


class Local(_native.LocalBase):
    """A local handle: good in its VM until the scope that was innermost at its creation closes."""

    __slots__ = ()

    @property
    def address(self) -> int:
        """The ``napi_value`` as an int, for `ctypes`."""
        return address_of(self.handle)

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot copy or pickle a handle: use a Global, or to_python()")


class _Classes(dict[int, type[Local]]):
    def __missing__(self, code: int) -> type[Local]:
        return self.setdefault(code, self[lib.ark_kind_object])


#: The class for each result of ``glue_classify``. That of objects is the default.
local_classes = _Classes()

# A use is counted before it reads the env, so that no `__del__` or signal handler can close the VM
# under it. Only the VM's own thread may count, which leaves a gap that the second test covers.
_TEMPLATE = """
def checked(vm, {parameters}):
    if not use_env(vm._address, vm._thread):
        vm._check_usable()
    vm._calls += 1
    try:
        if vm._thread is None:
            vm._check_usable()
        env = vm._env
{body}
    finally:
        vm._calls -= 1
"""
_TO_HANDLE = """
if isinstance({0}, Local):
    if {0}.vm is not vm:
        vm._check_twin({0}.vm)
    {0} = {0}.handle
else:
    {0} = cast(HANDLE, to_handle(vm._address, {0}))
"""
_CALL = """
if status := function(env, {arguments}):
    native.raise_status(vm._address, status)
"""
# The pointer is the call's own while it is out of `_outputs`; a nested call makes another.
_TAKE_OUT = """
outputs = vm._outputs
if (out := outputs[{place}]) is None:
    out = new(OUT)
outputs[{place}] = None
"""
_READ_OUT = """
result = out[0]
outputs[{place}] = out
"""
_CLASSIFY = """
if (code := classify(env, result)) < 0:
    native.raise_status(vm._address, INVALID_ARGUMENT)
"""
_WRAP = f"""
if not result:
    return None
{_CLASSIFY}
return classes[code](vm, result)
"""
_NAMES = {
    "__name__": __name__,
    "HANDLE": _HANDLE,
    "INVALID_ARGUMENT": lib.napi_invalid_arg,
    "Local": Local,
    "cast": ffi.cast,
    "classes": local_classes,
    "classify": lib.glue_classify,
    "native": _native,
    "new": ffi.new,
    "to_handle": _native.to_handle,
    "use_env": _native.use_env,
}
#: What a function may give through its last parameter. A VM keeps an idle pointer to each.
RESULT_TYPES = [
    ffi.typeof(f"{name} *")
    for name in (
        *("napi_value", "bool", "double", "int32_t", "uint32_t", "int64_t", "size_t", "void *"),
        *("napi_valuetype", "napi_ref", "ark_root"),
        *("napi_handle_scope", "napi_escapable_handle_scope"),
    )
]


class Checked(Protocol):
    def __call__(self, vm: "VM", /, *arguments: object) -> _Result: ...  # type: ignore[type-var]


def _compile(name: str, parameters: str, body: str, **names: object) -> Any:
    source = _TEMPLATE.format(parameters=parameters, body=textwrap.indent(body, " " * 8))
    scope: dict[str, Any] = _NAMES | names
    exec(compile(source, f"<napi_py.jsnapi: {name}>", "exec"), scope)
    return scope["checked"]


class _Functions:
    """The functions of `lib` that take an env, with a VM in its place.

    For a ``napi_value`` they take a `Local` or a sendable Python value. With an `ending`, the last
    parameter is left out, and what it receives is `result` there. The function must write it.
    """

    def __init__(self, ending: str | None) -> None:
        self._ending = ending

    def __getattr__(self, name: str) -> Checked:
        function = getattr(lib, name)
        _, *types = ffi.typeof(function).args
        out = types.pop() if self._ending else None
        parameters = [f"argument_{number}" for number in range(len(types))]
        pairs = zip(parameters, types, strict=True)
        body = "".join(_TO_HANDLE.format(word) for word, ctype in pairs if ctype is _HANDLE)
        if self._ending:
            place, arguments = RESULT_TYPES.index(out), ", ".join([*parameters, "out"])
            body += (_TAKE_OUT + _CALL + _READ_OUT).format(place=place, arguments=arguments)
            body += self._ending
        else:
            body += _CALL.format(arguments=", ".join(parameters))
        checked: Checked = _compile(name, ", ".join(parameters), body, function=function, OUT=out)
        setattr(self, name, checked)
        return checked


#: These give nothing.
call = _Functions(None)
#: These give their result as cffi does.
get = _Functions("return result")
#: These give a value, as the most specific `Local`, or None for NULL.
make = _Functions(_WRAP)

#: The handle of a `Local` of this VM, or a new one for a sendable Python value.
to_handle: Callable[["VM", object], Any] = _compile(
    "to_handle", "value", _TO_HANDLE.format("value") + "return value"
)
#: The most specific `Local` for a handle, or None for NULL.
wrap: Callable[["VM", Any], Any] = _compile("wrap", "result", _WRAP)
#: `wrap` of `to_handle`.
to_local: Callable[["VM", object], Any] = _compile(
    "to_local", "result", _TO_HANDLE.format("result") + _WRAP
)
#: What ``glue_classify`` says of a value; -1 for the hole.
code_of: Callable[["VM", object], int] = _compile(
    "code_of",
    "result",
    _TO_HANDLE.format("result") + f"if not result: return -1{_CLASSIFY}return code",
)
#: Call one of the extension's functions, which take the env as an int.
bridge: Callable[["VM", Callable[[int, Any], Any], object], Any] = _compile(
    "bridge", "function, argument", "return function(vm._address, argument)"
)
