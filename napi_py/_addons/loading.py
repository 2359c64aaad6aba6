"""`load`, and the reasons for which it fails."""

from __future__ import annotations

import os
import re
import struct
import threading
from typing import Any, BinaryIO

from .. import _native
from .._core.errors import Error

_MACHINES = {3: "x86", 8: "MIPS", 21: "ppc64", 22: "s390x", 40: "32-bit ARM", 62: "x86_64"}
_MACHINES |= {183: "aarch64", 243: "riscv64", 258: "loongarch64"}
_OTHER_SYSTEMS = {b"MZ": "Windows", b"\xcf\xfa\xed\xfe": "macOS", b"\xca\xfe\xba\xbe": "macOS"}
#: Reads an ELF file's machine, and the offset and number of its program headers.
_ELF_HEADER = struct.Struct("<18xH12xQ16xH6x")
#: Reads a segment's offset and size in the file.
_PROGRAM_HEADER = struct.Struct("<8xQ16xQ16x")
_HINTS = {
    r"undefined symbol: (_ZN?K?(2v8|4node)|node_module_)": "it uses the C++ API of V8 or Node.js, "
    "and only Node-API is supported",
    r"libc\.musl|libc\.so:": "it was built for musl; take the glibc build",
    r"\.z\.so": "it was built for an OpenHarmony device; build it with napi_py's toolchain file",
}
#: The names by which a module gets at the event loop of Node.js, as its table of symbols has them.
_UV_LOOP = re.compile(rb"\0(napi_get_uv_event_loop|uv_default_loop)\0")


class _Loaded(threading.local):
    def __init__(self) -> None:
        self.by_path: dict[str, Any] = {}


_loaded = _Loaded()


def _flaw(file: BinaryIO) -> str | None:
    """The dynamic loader calls a file for another machine missing, and crashes on a short one."""
    header = file.read(_ELF_HEADER.size)
    if len(header) < _ELF_HEADER.size or not header.startswith(b"\x7fELF"):
        for magic, system in _OTHER_SYSTEMS.items():
            if header.startswith(magic):
                return f"it was built for {system}"
        return "it is not a shared library"
    machine, table, count = _ELF_HEADER.unpack(header)
    built_for, wanted = _MACHINES.get(machine, f"ELF machine {machine}"), os.uname().machine
    if built_for != wanted:
        return f"it was built for another architecture ({built_for}, not {wanted})"
    size = file.seek(0, os.SEEK_END)
    if table + count * _PROGRAM_HEADER.size <= size:
        file.seek(table)
        segments = _PROGRAM_HEADER.iter_unpack(file.read(count * _PROGRAM_HEADER.size))
        if all(offset + length <= size for offset, length in segments):
            return None
    return "the file is truncated"


def _libuv_hint(path: str) -> str:
    with open(path, "rb") as file:
        if _UV_LOOP.search(file.read()):
            return "it uses libuv's event loop, which napi_py does not have"
    return (
        "it uses only libuv's helpers, such as threads and locks: install libuv, and start Python "
        'with LD_PRELOAD=libuv.so.1 or call ctypes.CDLL("libuv.so.1", os.RTLD_GLOBAL) first'
    )


def _reason(error: Exception, path: str) -> str:
    code = error.code if isinstance(error, Error) else None
    if code == "ERR_NOT_A_MODULE":
        return str(error).replace(path, "it", 1)
    if code != "ERR_DLOPEN_FAILED":
        return f"its Init threw {getattr(error, 'name', None) or type(error).__name__}: {error}"
    text = str(error).removeprefix(f"{path}: ")
    hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, text)]
    if "undefined symbol: uv_" in text:
        hints.append(_libuv_hint(path))
    return "; ".join([text, *hints])


def _open(path: str) -> Any:
    def failure(reason: str | None, cls: type[ImportError] = ImportError) -> ImportError:
        return cls(f"cannot load {path}: {reason}", path=path)

    if not os.path.isfile(path):
        problem = "it is not a file" if os.path.exists(path) else "no such file"
        raise failure(problem, ModuleNotFoundError)
    try:
        with open(path, "rb") as file:
            flaw = _flaw(file)
    except OSError as error:
        raise failure(error.strerror) from error
    if flaw is not None:
        raise failure(flaw)
    try:
        return _native.load_module(path)
    except Exception as error:
        raise failure(_reason(error, path)) from error


def load(path: str | os.PathLike[str], /) -> Any:
    """Loads a Node-API addon or an OpenHarmony native module, and gives its exports.

    Its Init runs once per thread. The result works on every thread and can be sent to a pool's
    workers: each has its own instance of the module. Any failure is an `ImportError`.
    """
    file = os.path.abspath(os.fsdecode(path))
    if file not in _loaded.by_path:
        _loaded.by_path[file] = _open(file)
    return _loaded.by_path[file]


load.__module__ = "napi_py"
