"""What to check and what to let pass, from Python or from ``[tool.napi-py.lint]``."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from fnmatch import translate
from typing import Any, Literal

from napi_py._cheader import StrPath
from napi_py.lint._findings import Code, InputError
from napi_py.lint._script import LINKER_NAMES, Linker
from napi_py.lint._suggest import did_you_mean

_TABLE = "[tool.napi-py.lint]"
_SINGLE = ("library", "baseline", "linker", "compiler", "compile_commands", "language", "node")
_PATHS = (
    "maps",
    "headers",
    "library",
    "baseline",
    "baseline_headers",
    "include_dirs",
    "compile_commands",
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The inputs and options of one check. Any one of the first three is enough."""

    maps: Sequence[StrPath] = ()
    headers: Sequence[StrPath] = ()
    library: StrPath | None = None
    baseline: StrPath | None = None
    baseline_headers: Sequence[StrPath] = ()
    linker: Linker = "ld"
    include_dirs: Sequence[StrPath] = ()
    defines: Sequence[str] = ()
    exclude_headers: Sequence[str] = ()
    compiler: str | None = None
    cflags: Sequence[str] = ()
    compile_commands: StrPath | None = None
    language: Literal["auto", "c++"] = "auto"
    optional: Sequence[str] = ()
    allow: Mapping[str, Sequence[str]] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    unstable_nodes: Sequence[str] = ()
    node: str | None = None

    def __post_init__(self) -> None:
        lists = {f.name: getattr(self, f.name) for f in fields(self) if f.default == ()}
        for name, value in [*lists.items(), *self.allow.items()]:
            if isinstance(value, str | os.PathLike):
                raise TypeError(f"{name} takes a list, not one {type(value).__name__}")
        if self.linker not in LINKER_NAMES:
            raise InputError(f"the linker is 'ld' or 'lld', not {self.linker!r}")
        if self.language not in ("auto", "c++"):
            raise InputError(f"the language is 'auto' or 'c++', not {self.language!r}")
        codes = [code.value for code in Code]
        for code in [*self.allow, *self.ignore]:
            if code not in codes:
                raise InputError(f"no finding has the code {code!r}{did_you_mean(code, codes)}")
        if self.node is not None and not re.fullmatch(r"[._a-zA-Z][._a-zA-Z0-9]*", self.node):
            raise InputError(f"{self.node!r} cannot name a node: use letters, digits, _ and .")


class NameList:
    """Names and globs from the settings."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._exact = set(patterns)
        globs = [translate(pattern) for pattern in self._exact if re.search(r"[*?\[]", pattern)]
        self._globs = re.compile("|".join(globs) or "(?!)")

    def __bool__(self) -> bool:
        return bool(self._exact)

    def __contains__(self, name: str) -> bool:
        return name in self._exact or self._globs.match(name) is not None


def load_settings(path: StrPath = "pyproject.toml") -> Settings:
    """Read ``[tool.napi-py.lint]`` from a TOML file. Its paths are relative to that file."""
    settings = find_settings(os.fspath(path))
    if settings is None:
        raise InputError(f"the file has no {_TABLE} table", os.fspath(path))
    return settings


def find_settings(file: str) -> Settings | None:
    """The same, or None if the file has no such table."""
    try:
        with open(file, encoding="utf-8-sig") as stream:
            table: Any = tomllib.loads(stream.read())
    except OSError as error:
        raise InputError(f"cannot read the settings: {error.strerror}", file) from None
    except ValueError as error:
        raise InputError(f"not valid TOML: {error}", file) from None
    for key in ("tool", "napi-py", "lint"):
        if not isinstance(table := table.get(key), dict):
            return None
    try:
        directory = os.path.dirname(file)
        return Settings(**dict(_option(key, value, directory) for key, value in table.items()))
    except InputError as error:
        raise InputError(f"in {_TABLE}, {error.message}", file) from None


def _option(key: str, value: object, directory: str) -> tuple[str, Any]:
    keys = [option.name.replace("_", "-") for option in fields(Settings)]
    if key not in keys:
        raise InputError(f"{key!r} is not a setting{did_you_mean(key, keys)}")
    name = key.replace("-", "_")
    if name == "allow":
        if not isinstance(value, dict):
            raise InputError("'allow' is a table that gives a list of names for each code")
        return name, {code: _strings(f"allow.{code}", names) for code, names in value.items()}
    if name in _SINGLE and not isinstance(value, str):
        raise InputError(f"{key!r} is one string")
    values = _strings(key, value)
    if name in _PATHS:
        values = [os.path.join(directory, path) for path in values]
    return name, values[0] if name in _SINGLE else values


def _strings(key: str, value: object) -> list[str]:
    values: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and "\0" not in item for item in values):
        raise InputError(f"{key!r} is a list of strings")
    return values
