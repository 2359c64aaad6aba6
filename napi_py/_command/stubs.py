"""``napi-py stubs``: a ``.pyi`` file for a native module."""

import argparse
import sys
from pathlib import Path

from .._stubs import typescript, writer
from .._stubs.model import Declaration, SourceError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", type=Path, help="the module's Index.d.ts, or a .so on the typed C++ layer"
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="the file to write, or - for standard output (default: NAME.pyi in this folder)",
    )


def _warn(message: str) -> None:
    print(f"napi-py stubs: {message}", file=sys.stderr)


def _read(source: Path) -> tuple[str, list[Declaration]]:
    """The module's name, and what it declares."""
    if source.suffix in typescript.SUFFIXES:
        return typescript.module_name(source), typescript.read(source, _warn)
    if source.suffix in (".so", ".node"):
        from .._stubs import typed_module  # it loads the runtime

        return typed_module.module_name(source), typed_module.read(source)
    raise SourceError(
        f"{source}: expected a TypeScript declaration file, such as Index.d.ts, or a module that "
        "was built on the typed C++ layer"
    )


def run(arguments: argparse.Namespace) -> int:
    try:
        name, declarations = _read(arguments.source)
        text = writer.write(declarations)
        if arguments.output == "-":
            sys.stdout.write(text)
        else:
            output = Path(arguments.output or f"{name}.pyi")
            output.write_text(text, "utf-8")
            print(f"wrote {output}")
    except (SourceError, OSError) as error:
        _warn(str(error))
        return 1
    return 0
