"""``napi-py lint``."""

import argparse
import gc
import os
import sys
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TextIO

from napi_py.lint import InputError, Settings, check, fix, load_settings
from napi_py.lint._output import printable, render, render_error
from napi_py.lint._settings import find_settings

_REPLACED_LISTS = ("maps", "headers", "baseline_headers")  # other lists add to the file's


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 when clean, 1 on drift, 2 when an input cannot be used."
    add = parser.add_argument

    def repeated(flag: str, dest: str, metavar: str, summary: str) -> None:
        add(flag, dest=dest, metavar=metavar, action="append", help=f"{summary}; repeatable")

    add("maps", metavar="MAP", nargs="*", help="version script; several are joined in order")
    repeated("--header", "headers", "FILE_OR_DIR", "public header, or a directory of them")
    add("--library", metavar="SO", help="the linked library, best before it is stripped")
    add("--baseline", metavar="MAP_OR_SO", help="the last release's map or library")
    repeated("--baseline-header", "baseline_headers", "FILE_OR_DIR", "the last release's headers")
    add("--linker", choices=["ld", "lld"], help="whose rules to match by (default: ld)")
    repeated("-I", "include_dirs", "DIR", "include directory for the headers")
    repeated("-D", "defines", "NAME[=VALUE]", "macro for the headers")
    repeated("--exclude-header", "exclude_headers", "GLOB", "file to leave out of directories")
    add("--compiler", metavar="COMMAND", help="compiler for the headers (default: $CC or $CXX)")
    repeated("--cflag", "cflags", "FLAG", "another compiler flag, as in --cflag=-std=c11")
    add("--compile-commands", metavar="JSON_OR_DIR", help="take the headers' flags from the build")
    add("--language", choices=["auto", "c++"], help="c++ reads every header as C++ (default: auto)")
    repeated("--optional", "optional", "GLOB", "symbol that only some builds have")
    repeated("--allow", "allow", "CODE=GLOB", "let one kind of finding pass for these symbols")
    repeated("--ignore", "ignore", "CODE", "let one kind of finding pass everywhere")
    repeated("--unstable-node", "unstable_nodes", "GLOB", "private node: unreleased, in no header")
    add("--fix", action="store_true", help="add missing entries and remove dead ones")
    add("--node", metavar="NAME", help="node that --fix adds to, made if the map lacks it")
    add("--format", choices=["text", "json", "github"], default="text", help="(default: text)")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--config", metavar="TOML", help="(default: the nearest pyproject.toml)")
    source.add_argument("--no-config", action="store_true", help="read no settings file")


def run(arguments: argparse.Namespace) -> int:
    was_collecting = gc.isenabled()
    gc.disable()  # a run makes many objects and next to no garbage
    try:
        report = (fix if arguments.fix else check)(_settings(arguments))
    except InputError as error:
        if for_programs := render_error(error, arguments.format):
            _print(for_programs, sys.stdout)
        _print(printable(f"napi-py lint: error: {error}"), sys.stderr)
        return 2
    finally:
        if was_collecting:
            gc.enable()
    _print(render(report, arguments.format), sys.stdout)
    return 0 if report.ok else 1


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:  # as under `| head`; the exit status still stands
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _settings(arguments: argparse.Namespace) -> Settings:
    stored = _stored_settings(arguments)
    if stored.maps and arguments.maps and _real(stored.maps) != _real(arguments.maps):
        # Another map, so another library: the stored inputs would only give false findings.
        stored = replace(
            stored, headers=(), library=None, baseline=None, baseline_headers=(), node=None
        )
    options: dict[str, Any] = {}
    for name in (option.name for option in fields(Settings)):
        if value := getattr(arguments, name):
            if name == "allow":
                value = _allow_lists(stored, value)
            elif isinstance(value, list) and name not in _REPLACED_LISTS:
                value = [*getattr(stored, name), *value]
            options[name] = value
        elif value == "":  # an unset shell variable must not quietly turn a check off
            raise InputError(f"--{name.replace('_', '-')} is empty")
    return replace(stored, **options)


def _stored_settings(arguments: argparse.Namespace) -> Settings:
    if arguments.config is not None:
        return load_settings(arguments.config)
    for directory in () if arguments.no_config else (Path.cwd(), *Path.cwd().parents):
        if os.path.isfile(file := directory / "pyproject.toml"):
            return find_settings(os.path.relpath(file)) or Settings()
    return Settings()


def _real(paths: Any) -> set[str]:
    return {os.path.realpath(path) for path in paths}


def _allow_lists(stored: Settings, options: list[str]) -> dict[str, list[str]]:
    allow = {code: list(names) for code, names in stored.allow.items()}
    for option in options:
        code, _, glob = option.partition("=")
        if not glob:
            raise InputError(f"--allow takes CODE=GLOB, not {option!r}")
        allow.setdefault(code, []).append(glob)
    return allow
