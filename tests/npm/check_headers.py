"""Our headers agree with the package ``node-api-headers``. npm_addons.sh runs this."""

import os
import subprocess
from pathlib import Path

import pytest
from pycparser import c_ast, c_generator

import toolchain
from napi_py._cheader import read_headers

OURS = toolchain.ROOT / "include"
VERSION = "NAPI_VERSION=10"
#: Node.js added it later, under no version of Node-API.
NEWER_THAN_OURS = {"napi_float16_array"}


@pytest.fixture(scope="module")
def theirs():
    return Path(os.environ["NODE_MODULES"], "node-api-headers", "include")


@pytest.fixture(scope="module")
def nodes(theirs):
    return read_headers([theirs], include_dirs=[theirs], defines=[VERSION]).nodes


def descendants(node):
    yield node
    for child in node:
        yield from descendants(child)


def run_against(include, source, folder):
    (folder / "main.c").write_text(source)
    command = ["cc", f"-D{VERSION}", f"-I{include}", "-Werror", "main.c", "-o", "main"]
    subprocess.run(command, cwd=folder, check=True)
    return subprocess.check_output(folder / "main", text=True).splitlines()


def numbers(nodes):
    """An expression for each enumerator, each type's size, and each member's place and size."""
    for node in nodes:
        if not isinstance(node, c_ast.Typedef) or node.name == "char16_t":
            continue
        yield f"sizeof({node.name})"
        for part in descendants(node):
            if isinstance(part, c_ast.Enumerator) and part.name not in NEWER_THAN_OURS:
                yield part.name
            for member in (isinstance(part, c_ast.Struct) and part.decls) or ():
                yield f"offsetof({node.name}, {member.name})"
                yield f"sizeof((({node.name} *)0)->{member.name})"


def test_layouts_and_enumerators_are_the_same(theirs, nodes, tmp_path):
    lines = [f'printf("{number} %ld\\n", (long){number});' for number in numbers(nodes)]
    source = "#include <stdio.h>\n#include <node_api.h>\nint main(void) {" + "\n".join(lines) + "}"
    expected = run_against(theirs, source, tmp_path)
    assert {"napi_bigint_expected 17", "offsetof(napi_module, reserved) 40"} <= set(expected)
    assert run_against(OURS, source, tmp_path) == expected


def test_every_function_is_declared_with_the_same_type(nodes, tmp_path):
    functions = [node for node in nodes if isinstance(getattr(node, "type", 0), c_ast.FuncDecl)]
    functions = [node for node in functions if isinstance(node, c_ast.Decl)]
    assert len(functions) > 140
    # A use needs our declaration, and theirs must then be compatible with it.
    uses = "".join(f"typedef __typeof__({node.name}) {node.name}_type;\n" for node in functions)
    again = ";\n".join(c_generator.CGenerator().visit(node) for node in functions)
    run_against(OURS, f"#include <node_api.h>\n{uses}{again};\nint main(void) {{}}", tmp_path)
