"""Describe the shim to ``cffi-gen-src``: all that the C headers declare. Only the build runs it."""

import json
import re
import sys
from pathlib import Path

from cffi import FFI  # type: ignore[import-untyped, unused-ignore]
from pycparser import c_ast, c_generator  # type: ignore[import-untyped, unused-ignore]

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"
# It needs Python.h, and Python code has `to_python` and `from_python` in its place.
PYTHON_BRIDGE = "napi_py.h"
INTEGER_MACRO = re.compile(r"^#define (\w+) (?:\d+|SIZE_MAX)$", re.MULTILINE)


def outline(typedef: c_ast.Typedef) -> str:
    """The type with no members or enumerators, which cffi would check against every header."""
    generator, named = c_generator.CGenerator(), typedef.type.type
    if isinstance(named, c_ast.Enum):
        is_signed = "-" in generator.visit(named)
        return f"typedef {'int' if is_signed else 'unsigned'} {typedef.name};"
    if isinstance(typedef.type, c_ast.TypeDecl) and isinstance(named, c_ast.Struct):
        return f"typedef {f'struct {named.name}' if named.name else '...'} {typedef.name};"
    return f"{generator.visit(typedef)};"


def describe() -> FFI:
    sys.path.insert(0, str(HERE.parents[1]))  # the package is not installed yet
    from napi_py._cheader import read_headers

    headers = read_headers(
        [INCLUDE, HERE / "_glue.h"],
        include_dirs=[INCLUDE],
        defines=["ARK_NODE_DIALECT"],
        exclude=[PYTHON_BRIDGE],
    )
    skipped = {INCLUDE / PYTHON_BRIDGE, *map(Path, headers.cxx_files)}
    files = sorted(set(INCLUDE.rglob("*.h")) - skipped)

    generator = c_generator.CGenerator()
    nodes = (node.decl if isinstance(node, c_ast.FuncDef) else node for node in headers.nodes)
    lines = [f"{generator.visit(node)};" for node in nodes]
    for file in files:
        lines += [f"#define {name} ..." for name in INTEGER_MACRO.findall(file.read_text("utf-8"))]
    includes = [*(file.relative_to(INCLUDE).as_posix() for file in files), "_glue.h"]

    # For those who include the compiled ffi in their own, the shim carries its types as text.
    typedefs = (node for node in headers.nodes if isinstance(node, c_ast.Typedef))
    text = "\n".join(dict.fromkeys(map(outline, typedefs)))
    lines.append("static const char *const glue_types;")
    source = [f'#include "{name}"' for name in includes]
    source.append(f"static const char *const glue_types = {json.dumps(text)};")

    builder = FFI()
    builder.cdef("\n".join(dict.fromkeys(lines)))
    builder.set_source("napi_py.jsnapi._shim", "\n".join(source))
    return builder


ffibuilder = describe()
