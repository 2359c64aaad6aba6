"""What a shared library exports, and what else it defines."""

import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from napi_py.lint._findings import InputError

_MAGIC = b"\x7fELF"
_STUB = re.compile(rb'^(?:INPUT|GROUP)\s*\(\s*"?([^\s\0",()]+)', re.M)
_UNDEFINED, _ABSOLUTE = 0, 0xFFF1
_LOCAL, _GLOBAL = 0, 1
_FUNCTION, _SECTION, _FILE = 2, 3, 4
_VISIBLE = (0, 3)  # default and protected
_BASE_VERSION = 1
_NOT_DEFAULT = 0x8000


@dataclass(frozen=True)
class Library:
    file: str
    # For each name its versions ("" for none), and whether new programs link to that one.
    exports: dict[str, dict[str, bool]]
    versions: dict[str, list[str]]  # each with its parents, which only GNU ld records
    unexported: set[str]  # empty when stripped
    is_stripped: bool
    has_rtti: bool
    weak: set[str]  # the exports that may be copies of inline code

    @property
    def records_parents(self) -> bool:
        return any(self.versions.values())


def is_library(file: str) -> bool:
    # A pipe, as from <(git show ...), can be read only once, so it is not looked into.
    return os.path.isfile(file) and _head(_behind_stub(file)).startswith(_MAGIC)


def _head(file: str) -> bytes:
    try:
        with open(file, "rb") as stream:
            return stream.read(4096)
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", file) from None


def _behind_stub(file: str) -> str:
    """``libx.so`` may be a linker script that stands in for a link: ``INPUT(libx.so.1)``."""
    head = _head(file)
    if not head.startswith(_MAGIC) and (stub := _STUB.search(head)):
        return os.path.join(os.path.dirname(file), os.fsdecode(stub[1]))
    return file


def read_library(file: str) -> Library:
    file = _behind_stub(file)
    if not _head(file).startswith(_MAGIC):
        raise InputError("not an ELF file; pass the linked shared library", file)
    try:
        with open(file, "rb") as stream:
            return _read_guarded(stream, file)
    except OSError as error:
        raise InputError(f"cannot read the library: {error.strerror or error}", file) from None


def _read_guarded(stream: BinaryIO, file: str) -> Library:
    from elftools.elf.elffile import ELFFile  # slow to import, and many runs have no library

    try:
        return _Reader(ELFFile(stream), file, os.fstat(stream.fileno()).st_size).library()
    except InputError:
        raise
    except Exception as error:  # pyelftools meets damage with errors of many types
        raise InputError(f"the ELF file is truncated or damaged ({error})", file) from None


class _Reader:
    """pyelftools finds the tables. Symbols are unpacked here, some thirty times faster."""

    def __init__(self, elf: Any, file: str, size: int) -> None:
        self._elf, self._file, self._size = elf, file, size
        self._order = "<" if elf.little_endian else ">"
        self._check_extent(elf["e_shoff"], elf["e_shnum"] * elf["e_shentsize"])
        self._sections = {section["sh_type"]: section for section in elf.iter_sections()}

    def library(self) -> Library:
        if "SHT_DYNSYM" not in self._sections:
            raise InputError(
                "the ELF file has no dynamic symbol section; pass the linked shared library, "
                "not an object, a static program or a debug file",
                self._file,
            )
        version_names, versions = self._versions()
        exports: dict[str, dict[str, bool]] = {}
        has_rtti, weak = False, set()
        symbols = list(self._symbols("SHT_DYNSYM"))
        for symbol, index in zip(symbols, self._version_indexes(len(symbols)), strict=True):
            name, info, other, section = symbol
            has_rtti = has_rtti or name.startswith("_ZTVN10__cxxabiv1")
            # A version that is not defined here marks a program's copy of a library's variable.
            version = version_names.get(index & ~_NOT_DEFAULT)
            if section == _UNDEFINED or info >> 4 == _LOCAL or version is None:
                continue
            if other & 3 in _VISIBLE and not (section == _ABSOLUTE and name in versions):
                exports.setdefault(name, {})[version] = not index & _NOT_DEFAULT
                if info >> 4 != _GLOBAL:
                    weak.add(name)

        unexported, is_stripped = set(), True
        for name, info, _, section in self._symbols("SHT_SYMTAB"):
            if section != _UNDEFINED and info >> 4 == _LOCAL and info not in (_SECTION, _FILE):
                unexported.add(name)
                is_stripped = is_stripped and info != _FUNCTION  # strip -x leaves no such symbol
        unexported -= {"", *exports}
        return Library(self._file, exports, versions, unexported, is_stripped, has_rtti, weak)

    def _versions(self) -> tuple[dict[int, str], dict[str, list[str]]]:
        names, parents = {0: "", 1: ""}, {}
        if (section := self._sections.get("SHT_GNU_verdef")) is not None:
            room = len(self._data(section)) // 8
            for definition, auxiliaries in section.iter_versions():
                if (room := room - definition["vd_cnt"]) < 0:
                    raise ValueError("more versions than their section holds")
                name, *parent_names = (auxiliary.name for auxiliary in auxiliaries)
                if not definition["vd_flags"] & _BASE_VERSION:
                    names[definition["vd_ndx"]], parents[name] = name, parent_names
        return names, parents

    def _version_indexes(self, count: int) -> tuple[int, ...]:
        if (section := self._sections.get("SHT_GNU_versym")) is None:
            return (1,) * count
        return struct.unpack(f"{self._order}{count}H", self._data(section))

    def _symbols(self, kind: str) -> Iterator[tuple[str, int, int, int]]:
        """Each symbol's name, st_info, st_other and st_shndx."""
        if (section := self._sections.get(kind)) is None:
            return
        strings = self._data(section.stringtable)
        layout = self._order + ("IBBH16x" if self._elf.elfclass == 64 else "I8xBBH")
        for start, info, other, index in struct.iter_unpack(layout, self._data(section)):
            name = strings[start : strings.index(0, start)]
            yield name.decode("utf-8", "surrogateescape"), info, other, index

    def _data(self, section: Any) -> bytes:
        self._check_extent(section["sh_offset"], section["sh_size"])
        data: bytes = section.data()
        return data

    def _check_extent(self, offset: int, size: int) -> None:
        if offset + size > self._size:
            raise ValueError(f"it has {self._size} bytes, and its tables need {offset + size}")
