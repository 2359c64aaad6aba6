"""Write the API fuzzer's table of calls, one for each function of the public and private headers.

Usage: fuzz_calls.py OUTPUT. A function is left out if it takes a pointer that the library has to
trust, or is named below; the table's head lists those.
"""

import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

from pycparser import c_ast, c_generator  # type: ignore[import-untyped, unused-ignore]

ROOT = Path(__file__).resolve().parents[1]
# These end the process or an env, wait without bound, write files, or control the test itself.
UNFIT = re.compile(
    r"fatal|_runtime|abandon_calls|run_event_loop|gc_set_|gc_fail_|get_cb_info|delete_serial"
    r"|deserialize|heap_snapshot|condition_wait$"
)
ENTRY_POINT = re.compile(r"(static )?(inline )?(static )?napi_status (ark|napi|node)_")
# Checked by the library, so stale and foreign ones are fair game.
TOKENS = {
    "napi_value": "VALUES",
    "napi_ref": "REFERENCES",
    "napi_strong_ref": "REFERENCES",
    "napi_sendable_ref": "SENDABLE_REFERENCES",
    "napi_handle_scope": "SCOPES",
    "napi_escapable_handle_scope": "SCOPES",
    "napi_callback_info": "CALLBACK_INFOS",
}
# The functions of api_fuzzer/arguments.h that make each other type.
MAKERS = {
    "napi_env": "any_env(f)",
    "bool": "below(f, 2)",
    "double": "any_double(f)",
    "napi_callback": "any_callback(f)",
    "napi_finalize": "any_finalizer(f)",
    "void *": "any_bytes(f)",
    "const void *": "any_bytes(f)",
    "const char *": "any_text(f)",
    "const char16_t *": "any_bytes(f)",
    "const uint64_t *": "any_bytes(f)",
    "const napi_type_tag *": "any_bytes(f)",
    "const napi_value *": "any_values(f, (napi_value[FEW]){0})",
    "const napi_property_descriptor *": "any_descriptors(f, (napi_property_descriptor[FEW]){0})",
    "const ark_property *": "any_properties(f, &(property_room){0})",
    "const ark_class_definition *": "any_class(f, &(class_room){0})",
    "const ark_native_body *": "any_body(f, &(ark_native_body){0})",
    "const ark_datum *": "any_datums(f, (ark_datum[FEW]){0})",
}
INTEGERS = {"int", "int32_t", "uint32_t", "int64_t", "uint64_t", "size_t"}
# What a function may write without handing over something that must be released.
PLAIN_RESULTS = INTEGERS | {"bool", "double", "char", "char16_t", "void *", "const char *"}
PLAIN_STRUCTS = re.compile(r"^ark_\w+_(info|stats)$|napi_extended_error_info")


class Parameter(NamedTuple):
    name: str
    type: str


def spell(node: Any) -> str:
    declared = c_generator.CGenerator().visit(node)
    return str(declared.removesuffix(node.name or "").strip().replace("_Bool", "bool"))


def argument(parameter: Parameter, counts_items: bool, enums: dict[str, int]) -> str | None:
    kind, pointee = parameter.type, parameter.type.removesuffix("*").strip()
    if kind in TOKENS:
        return f"any_token(f, {TOKENS[kind]})"
    if kind in MAKERS:
        return MAKERS[kind]
    if kind in enums:
        return f"below(f, {enums[kind] + 1})"
    if kind in INTEGERS:
        if "timeout" in parameter.name:
            return "0"
        return "below(f, FEW)" if counts_items else "any_integer(f)"
    writable = pointee in PLAIN_RESULTS or pointee in enums or pointee in TOKENS
    if kind.endswith("*") and (writable or PLAIN_STRUCTS.search(pointee)):
        return f"or_null(f, ({pointee}[FEW]){{0}})"
    return None


def caller(name: str, parameters: list[Parameter], enums: dict[str, int]) -> str | None:
    buffers = ("const ", "char *", "char16_t *", "void *")
    counts_items = any(p.type.startswith(buffers) and p.type != "void **" for p in parameters)
    lines = [f"static napi_status call_{name}(fuzzer *f) {{"]
    for i, parameter in enumerate(parameters):
        if (made := argument(parameter, counts_items, enums)) is None:
            return None
        lines.append(f"    {parameter.type} a{i} = {made};")
    arguments = ", ".join(f"a{i}" for i in range(len(parameters)))
    lines.append(f"    napi_status status = {name}({arguments});")
    for i, parameter in enumerate(parameters):
        if parameter.type.endswith("*") and (pool := TOKENS.get(parameter.type[:-2])):
            lines.append(f"    if (status == napi_ok && a{i}) keep(f, {pool}, *a{i});")
    return "\n".join([*lines, "    return status;", "}"])


def main(output: Path) -> None:
    sys.path.insert(0, str(ROOT))  # the package may not be installed
    from napi_py._cheader import read_headers

    include, core = ROOT / "include", ROOT / "csrc"
    private = [file for file in (core / "binding").glob("*.h") if file.name != "build_id.h"]
    headers = read_headers(
        [include, *sorted(private)],
        include_dirs=[include, core],
        defines=["ARK_NODE_DIALECT"],
        exclude=["napi_py*"],
    )
    enums = {
        node.name: len(node.type.type.values.enumerators)
        for node in headers.nodes
        if isinstance(node, c_ast.Typedef) and isinstance(node.type.type, c_ast.Enum)
    }
    callers, left_out = {}, []
    for item in headers.nodes:
        node = item.decl if isinstance(item, c_ast.FuncDef) else item
        if not isinstance(node, c_ast.Decl) or not isinstance(node.type, c_ast.FuncDecl):
            continue
        listed = [p for p in node.type.args.params if not isinstance(p, c_ast.EllipsisParam)]
        parameters = [Parameter(p.name or "", spell(p)) for p in listed]
        fit = ENTRY_POINT.match(spell(node)) and not UNFIT.search(node.name)
        if fit and parameters[0].type == "napi_env" and (c := caller(node.name, parameters, enums)):
            callers[node.name] = c
        else:
            left_out.append(node.name)
    files = sorted({Path(d.file).resolve() for d in headers.declarations})
    lines = [
        f"/* Left out: {' '.join(left_out)} */",
        *(f'#include "{file}"' for file in files),
        *callers.values(),
        "static const operation api_calls[] = {",
        *(f'    {{"{name}", call_{name}}},' for name in callers),
        "};\n",
    ]
    output.write_text("\n".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
