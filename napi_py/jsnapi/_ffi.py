"""The shim's ``ffi``, as something that a `cffi.FFI` can include."""

import threading
from functools import cached_property
from typing import Any, NoReturn

from cffi import FFI, cparser, model  # type: ignore[import-untyped, unused-ignore]

from . import _shim


class IncludableFFI(FFI):  # type: ignore[misc, unused-ignore]
    """It works as the compiled ``ffi`` does, and to ``include`` it is the FFI that built that one.

    A module in API mode takes the types from the shim when it is imported. In-line and ABI modes
    would make their own, which no handle of ours matches, so each is pinned to the shim's.
    """

    def __init__(self) -> None:
        compiled = _shim.ffi
        vars(self).update((name, getattr(compiled, name)) for name in _COMPILED_NAMES)
        self._assigned_source = _shim.__name__, "", ".c", dict[str, object]()
        self._lock = threading.Lock()
        self._included_ffis: list[object] = []

    errno: Any = property(
        lambda _: _shim.ffi.errno, lambda _, number: setattr(_shim.ffi, "errno", number)
    )

    @cached_property
    def _cdefsources(self) -> list[str]:
        return [_shim.ffi.string(_shim.lib.glue_types).decode()]

    @cached_property
    def _parser(self) -> Any:
        parser: Any = cparser.Parser()
        parser.parse(*self._cdefsources)
        for declared, _ in parser._declarations.values():
            if isinstance(declared, model.StructOrUnion):
                _pin(declared)
        return parser

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(
            "napi_py.jsnapi.ffi is compiled, and takes no more declarations: make a cffi.FFI(), "
            "and call its include(napi_py.jsnapi.ffi) first"
        )

    cdef = include = set_source = compile = verify = _refuse


_COMPILED_NAMES = [name for name in dir(_shim.ffi) if name[0] != "_" and name != "errno"]


def _pin(declared: Any) -> None:
    declared.build_backend_type = lambda *_: _shim.ffi.typeof(declared.get_c_name())
    declared.finish_backend_type = lambda *_: None


ffi: Any = IncludableFFI()
