"""``napi-py config``: where the installed headers and library are."""

import argparse
import shlex
import sys
import sysconfig
from pathlib import Path

import napi_py

_OPTIONS = {
    "--cflags": "compiler flags, quoted for a shell",
    "--libs": "linker flags, with the run path, quoted for a shell",
    "--cmake-dir": "the directory for CMake's ark_jsruntime_DIR",
    "--pkgconfig-dir": "the directory for PKG_CONFIG_PATH",
    "--toolchain": "the CMake toolchain file for an OpenHarmony module",
    "--gdb": "the script that makes gdb print a napi_value",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for option, summary in _OPTIONS.items():
        parser.add_argument(option, action="store_true", help=summary)
    parser.add_argument("--embed", action="store_true", help="add the flags to embed this Python")


def run(arguments: argparse.Namespace) -> int:
    """Print the flags on one line, then each directory, unquoted, on a line of its own."""
    flags: list[str] = []
    directories: list[Path] = []
    try:
        if arguments.cflags:
            flags.append(f"-I{_installed('include/js_native_api.h').parent}")
            flags += [f"-I{sysconfig.get_path('include')}"] if arguments.embed else []
        if arguments.libs:
            flags += _link_flags(_installed("lib/libark_jsruntime.so").parent, "ark_jsruntime")
            flags += _python_link_flags() if arguments.embed else []
        if arguments.cmake_dir:
            directories.append(_installed("lib/cmake/ark_jsruntime"))
        if arguments.pkgconfig_dir:
            directories.append(_installed("lib/pkgconfig"))
        if arguments.toolchain:
            directories.append(_installed("lib/cmake/ark_jsruntime/ohos.toolchain.cmake"))
        if arguments.gdb:
            directories.append(_installed("lib/libark_jsruntime.so.0-gdb.py"))
    except FileNotFoundError as error:
        return _fail(str(error))
    if not flags and not directories:
        return _fail(f"give at least one of {', '.join(_OPTIONS)}")
    if flags:
        print(" ".join(map(_quote, flags)))
    for directory in directories:
        print(directory)
    return 0


def _installed(relative: str) -> Path:
    # An editable install spreads the package over the source tree and site-packages.
    for root in napi_py.__path__:
        if (path := Path(root, relative)).exists():
            return path.absolute()
    raise FileNotFoundError(f"this copy of napi_py has no {relative}; install it with pip")


def _link_flags(directory: Path, name: str) -> list[str]:
    if "," in str(directory):  # -Wl would cut the path there
        return [f"-L{directory}", "-Xlinker", f"-rpath={directory}", f"-l{name}"]
    return [f"-L{directory}", f"-Wl,-rpath,{directory}", f"-l{name}"]


def _python_link_flags() -> list[str]:
    def variable(key: str) -> str:
        return str(sysconfig.get_config_var(key) or "")

    name = f"python{variable('LDVERSION')}"
    # Go by the files: conda's Python reports a static library, and ships only the shared one.
    if (shared := Path(variable("LIBDIR"), f"lib{name}.so")).exists():
        return _link_flags(shared.parent, name)
    if not (archive := Path(variable("LIBPL"), f"lib{name}.a")).exists():
        raise FileNotFoundError(f"this Python has no lib{name}; install its development package")
    # Extension modules take Python's symbols from the program, which must hold and export them all.
    flags = ["-Wl,--whole-archive", str(archive), "-Wl,--no-whole-archive"]
    # MODLIBS also names files in the tree that Python was built in.
    flags += [word for word in shlex.split(variable("MODLIBS")) if word.startswith("-")]
    return flags + shlex.split(" ".join(map(variable, ("LINKFORSHARED", "LIBS", "SYSLIBS"))))


def _quote(flag: str) -> str:
    """Quote only where a shell needs it, since a bare ``$(...)`` keeps the quotes."""
    plain = "".join(character for character in flag if character.isascii() and character != "~")
    return flag if shlex.quote(plain) == plain else shlex.quote(flag)


def _fail(message: str) -> int:
    print(f"napi-py config: error: {message}", file=sys.stderr)
    return 2
