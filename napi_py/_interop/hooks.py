"""The places where pydantic, FastAPI and cloudpickle meet our types. Each loads the rest on use."""

from __future__ import annotations

import copyreg
import importlib
import sys
from collections.abc import Sequence
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

_ENCODERS = "fastapi.encoders"


class StayedBehind:
    """What cloudpickle sends for a class's descriptor, which the class will make for itself."""


def leave_behind(*descriptor_types: type) -> None:
    for each in descriptor_types:
        copyreg.pickle(each, lambda _: (StayedBehind, ()))


def is_cloudpickle_calling() -> bool:
    """Whether the class being made is cloudpickle's empty one. Its pickles name that function."""
    frame: FrameType | None = sys._getframe(2)
    while frame is not None and frame.f_code.co_name in ("__new__", "__call__", "new_class"):
        frame = frame.f_back
    return frame is not None and frame.f_code.co_name == "_make_skeleton_class"


def _core_schema(cls: type, source: object, handler: object) -> object:
    return importlib.import_module(".pydantic_types", __package__).schema_of(cls, source, handler)


def _serializer(_: object) -> object:
    """What pydantic writes a value by, where no type is declared."""
    if "pydantic_core" not in sys.modules:
        raise AttributeError("__pydantic_serializer__")
    return importlib.import_module(".plain_forms", __package__).pydantic_serializer()


_PYDANTIC_HOOKS: dict[str, Any] = {
    "__get_pydantic_core_schema__": classmethod(_core_schema),
    "__pydantic_serializer__": property(_serializer),
}


def add_pydantic_hooks(cls: type) -> None:
    for name, member in _PYDANTIC_HOOKS.items():
        type.__setattr__(cls, name, member)


def _add_encoder(encoders: ModuleType) -> None:
    importlib.import_module(".plain_forms", __package__).add_fastapi_encoder(encoders)


class _EncoderWatch:
    """Adds our encoder once the program imports FastAPI, which asks an object itself for nothing.

    Without one, FastAPI calls `dict` on a typed array or on a subclass of a container, which do
    not pass for lists. Then ``["US"]`` comes out as ``{"U": "S"}``.
    """

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != _ENCODERS:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is not None:
            spec.loader = _EncoderLoader(spec.loader)  # type: ignore[assignment]
        return spec


class _EncoderLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _add_encoder(module)


if _ENCODERS in sys.modules:
    _add_encoder(importlib.import_module(_ENCODERS))  # it waits for a thread that is importing it
else:
    sys.meta_path.insert(0, _EncoderWatch())
