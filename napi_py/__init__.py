"""Sendable objects: one typed heap that every thread and interpreter shares."""

_FOLDER = __file__.rpartition("/")[0]


def _read_exports() -> dict[str, str]:
    """The module of each public name, or "" for a submodule. It is imported on first use."""
    with open(f"{_FOLDER}/__init__.pyi", encoding="utf-8") as stub:
        imports = [line.split() for line in stub if line.startswith("from .")]
    return {name: module[1:] for _, module, _, name, *_ in imports}


_EXPORTS = _read_exports()
__all__ = sorted(_EXPORTS.keys() - {"__version__"})


def __getattr__(name: str) -> object:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        native = __import__(f"{__name__}._native", fromlist=["__name__"])
    except ModuleNotFoundError:
        raise ImportError(
            f"{_FOLDER} has no extension built for this Python. If that is the source folder, "
            "install the package and run Python from another folder"
        ) from None
    except ImportError as error:
        # The dynamic linker refuses a library that lacks a symbol, before any check of ours.
        if "ark_private" not in str(error).lower() and "`ARK_" not in str(error):
            raise
        raise ImportError(
            "napi_py needs the libark_jsruntime that it was built with, but the process has "
            "another. Link the host against the library that `napi-py config` names"
        ) from error
    native.jit_prepare()
    module = __import__(f"{__name__}.{_EXPORTS[name] or name}", fromlist=["__name__"])
    value = globals()[name] = getattr(module, name) if _EXPORTS[name] else module
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_EXPORTS})
