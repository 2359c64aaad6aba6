"""One C file: a program, and those that it calls."""

from __future__ import annotations

import inspect
import math
import os
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

from ... import _native
from ..._classes.sendable import SendableMeta
from .. import _programs, _sorts
from .._hints import Hint, hint_of
from .._meanings import Receiver
from .._programs import Profile, Program, Site
from .._targets import Link
from . import calls
from .control import Walker
from .values import Form, Known, Value, unboxed
from .writer import Exit, Writer

#: Callees beyond so many instructions in all are called through the extension.
_MOST_INSTRUCTIONS = 4000
_MOST_NESTING = 24
_SHARED = object()


def _escaped(text: str) -> str:
    """For a C string. Nothing of the user's text can end it."""
    data = text.encode(errors="surrogateescape")
    return "".join(
        chr(byte) if (chr(byte).isalnum() and byte < 128) or byte in b"/._-" else f"\\{byte:03o}"
        for byte in data
    )


class Unit:
    def __init__(self, roots: list[Program], profile_of: Callable[[Program], Profile]) -> None:
        self.profile_of = profile_of
        #: What the extension needs to load it.
        self.words: list[object] = []
        self.assumptions: dict[int, tuple[Link, int]] = {}
        self.exits: list[tuple[Writer, Exit, tuple[object, ...]]] = []
        self.writers: dict[Program, Writer] = {}
        self.roots = roots
        #: They keep the constants of the code alive, whatever becomes of the variables.
        self.pins: dict[int, Link] = {}
        self._indices: dict[object, int] = {}
        self._readings: dict[int, tuple[Link, int, Any, int, int]] = {}
        self._literals: dict[object, Link] = {}
        self._functions: dict[Writer, str] = {}
        self._nesting = 0
        for root in roots:
            self.writer_for(root, None)
        self.text = self._whole_text()
        assumed = {key for key, (_, word) in self.assumptions.items() if word}
        self.pins = {key: pin for key, pin in self.pins.items() if key in assumed}
        self._readings.clear()

    def writer_for(self, program: Program, caller: Writer | None) -> Writer | None:
        """None if the program is not to be in this unit."""
        if (writer := self.writers.get(program)) is not None:
            writer.is_recursive |= not self.is_finished(writer)
            return writer
        size = sum(len(each.sites) for each in (*self.writers, program))
        is_too_much = size > _MOST_INSTRUCTIONS or self._nesting > _MOST_NESTING
        if caller is not None and (is_too_much or not program.is_current()):
            return None
        plain_name = "".join(
            c if c.isascii() and c.isalnum() else "_" for c in program.function.__qualname__
        )
        writer = self.writers[program] = Writer(
            self, program, f"py{len(self.writers)}_{plain_name[-60:]}"
        )
        self._nesting += 1
        self._functions[writer] = Walker(writer).function()
        self._nesting -= 1
        return writer

    def is_finished(self, writer: Writer) -> bool:
        return writer in self._functions

    def is_exported(self, program: Program) -> bool:
        """A callee with a loop needs an entry too, to come back after an exit."""
        return program in self.roots or program.has_loop

    def load(self, path: str) -> _native.JitHandle | None:
        """Gives the programs their native code. None if the file serves another unit already."""
        return _native.jit_load(
            os.fsencode(path),
            tuple(self.words),
            tuple(self.assumptions.values()),
            tuple(program.handle for program in self.writers),
            tuple((w.program.handle, e.position, e.fresh, saved) for w, e, saved in self.exits),
        )

    def _whole_text(self) -> str:
        writers = list(self.writers.values())
        parts = [
            '#include "binding/compiled/unit.h"',
            f"static uint64_t W[{len(self.words) + 1}];",
            *(f"{calls.signature(writer)};" for writer in writers),
            *(self._functions[writer] for writer in writers),
        ]
        entries = []
        for writer in writers:
            program = writer.program
            entries.append(f"enter_{writer.name}" if self.is_exported(program) else "NULL")
            if self.is_exported(program):
                arguments = ["run", "frame", "depth", *["position"] * program.has_loop]
                arguments += [f"frame[{index}]" for index in range(program.parameter_count)]
                parts.append(
                    f"static value {entries[-1]}"
                    "(jit_run *run, value *frame, int depth, int position)"
                    f" {{ return {writer.name}({', '.join(arguments)}); }}"
                )
        parts.append(f"static jit_entry *const entries[] = {{{', '.join(entries)}}};")
        parts.append("jit_unit_head jit_unit = {ARK_BUILD_ID, W, entries};\n")
        return "\n".join(parts)

    def line_mark(self, program: Program, line: int) -> str:
        return f'#line {line} "{_escaped(program.code.co_filename)}"'

    def add_exit(self, writer: Writer, each: Exit, saved: tuple[object, ...]) -> int:
        self.exits.append((writer, each, saved))
        return len(self.exits) - 1

    def _word_at(self, key: object, content: object) -> str:
        if key not in self._indices:
            self._indices[key] = len(self.words)
            self.words.append(content)
        return f"W[{self._indices[key]}]"

    def address(self, address: int) -> str:
        return self._word_at(address, address)

    def word_of(self, word: int) -> str:
        """An address differs from one process to the next, so it never stands in the text."""
        return self.address(word) if 8 <= word < 1 << 50 else f"{word:#x}ull"

    def site(self, site: Site) -> str:
        return f"(void *){self._word_at(site, (site.program.handle, site.position))}"

    def content_of(self, link: Link) -> str:
        self.assumptions.setdefault(id(link), (link, 0))
        return f"(_Atomic value *){self._word_at(('content', id(link)), link)}"

    def look_at(self, link: Link) -> tuple[int, int, int]:
        """Its word, its sort and how often it has changed, as they were when first asked."""
        if id(link) not in self._readings:
            pin = self.pins[id(link)] = _native.jit_pin_link(link)
            word, content, sort, changes = _native.jit_read_link(pin)
            # Only a pin may hold a shared object, so that `_leftovers` can let go of it.
            content = _SHARED if isinstance(content, _native.Proxy) else content
            self._readings[id(link)] = link, word, content, sort, changes
        _, word, _, sort, changes = self._readings[id(link)]
        return word, 1 << sort, changes

    def constant(self, link: Link, *, is_assumed: bool = False) -> Value:
        word, sort, _ = self.look_at(link)
        content = self._readings[id(link)][2]
        if is_assumed:
            self.assumptions[id(link)] = link, word
        if sort == _sorts.INT and content != -(1 << 63):
            value = unboxed(f"INT64_C({content})", Form.INT)
        elif sort == _sorts.LONG:
            high, low = divmod(content, 1 << 64)
            value = unboxed(f"jit_long_of(INT64_C({high}), {low:#x}ull)", Form.LONG)
        elif sort == _sorts.FLOAT and math.isfinite(content):
            value = unboxed(f"({content.hex()})", Form.FLOAT)
        elif sort == _sorts.FLOAT:
            value = unboxed(f"value_double({word:#x}ull)", Form.FLOAT)
        elif sort == _sorts.BOOL:
            value = unboxed(str(content).lower(), Form.BOOL)
        else:
            value = Value(self.word_of(word), sorts=sort)
        return value._replace(known=Known(word, content), hint=Hint(sort))

    def literal(self, content: object) -> Value:
        key = type(content), content
        if key not in self._literals:
            self._literals[key] = _native.jit_link_constant(content)
        return self.constant(self._literals[key])

    def hint_for(self, sorts: int, receiver: Receiver | None = None) -> Hint | None:
        return Hint(sorts, receiver and receiver.subject) if sorts & (sorts - 1) == 0 else None

    def parameter_hints(self, program: Program) -> dict[str, Hint | None]:
        function, namespace = program.function, program.function.__globals__
        try:
            annotations = dict(inspect.get_annotations(function))
        except Exception:  # from Python 3.14 on, this evaluates them
            annotations = {}
        owner = namespace.get(function.__qualname__.rpartition(".")[0])
        if isinstance(owner, SendableMeta) and program.code.co_varnames[:1] == ("self",):
            annotations.setdefault("self", owner)
        return {name: hint_of(annotation, namespace) for name, annotation in annotations.items()}

    @staticmethod
    def name_of(receiver: Receiver) -> tuple[int, str, str]:
        """What another process can find it by."""
        subject = receiver.subject
        if subject is None or isinstance(subject, type(sys)):
            return receiver.sort, getattr(subject, "__name__", ""), ""
        return receiver.sort, str(subject.__module__), str(subject.__qualname__)

    @staticmethod
    def why_python_calls(callee: object) -> str:
        name = getattr(callee, "__qualname__", type(callee).__name__)
        if type(callee) is not FunctionType:
            return f"it calls {name}, which only CPython can run; call it outside the hot loop"
        found = _programs.program_or_reason(callee)
        reason = found if isinstance(found, str) else found.refusal or "the arguments do not fit"
        return f"it calls {name}, which is not compiled: {reason}"
