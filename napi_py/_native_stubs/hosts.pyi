# What `_native` has for embedding hosts and for finding leaks.

import os
from typing import TypeAlias

_Path: TypeAlias = tuple[str, int, list[tuple[str, str]]]

def take_census() -> tuple[
    list[tuple[str, bool, int, int, int]],
    list[tuple[int, int, int, int, int, int]],
    list[tuple[str, int]],
]: ...
def find_path(proxy: object, /) -> _Path | None: ...
def find_class_path(name: str, /) -> _Path | None: ...
def write_heap_snapshot(file: str | os.PathLike[str], /) -> None: ...
