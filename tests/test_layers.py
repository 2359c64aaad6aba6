"""Each layer of the C code includes and calls only itself and the layers under it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["heap", "object", "containers", "builtins", "graph", "inspect", "ason", "columns"]
LAYERS += ["loop", "sync", "addon", "api", "binding", "typed"]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<](?:\.\./)*(?:csrc/)?(\w+)/', re.MULTILINE)
COMMENT_OR_TEXT = re.compile(r'/\*.*?\*/|//[^\n]*|\'(?:\\.|[^\'])\'|"(?:\\.|[^"\\])*"', re.DOTALL)
DEFINITION = re.compile(r"^(?!static|INLINE|NP_|AT_LOAD|RACY)\w[^(\n=;]*[ *](\w+)\([^;{]*\{", re.M)


def sources_in(folder):
    sources = [file for file in folder.rglob("*") if file.suffix in {".c", ".h", ".cpp"}]
    assert sources
    return sources


def code_of(layer):
    files = sources_in(ROOT / "csrc" / layer)
    return {file.name: COMMENT_OR_TEXT.sub("", file.read_text("utf-8")) for file in files}


def functions_of(layer):
    names = {name for code in code_of(layer).values() for name in DEFINITION.findall(code)}
    assert names
    return names


def core_layers_included_by(folder):
    return {
        (file.name, layer)
        for file in sources_in(folder)
        for layer in INCLUDE.findall(file.read_text("utf-8"))
        if layer in LAYERS
    }


def test_every_folder_of_the_core_is_a_layer():
    assert {folder.name for folder in (ROOT / "csrc").iterdir()} == {*LAYERS, "python"}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_nothing_built_on_it(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    included = core_layers_included_by(ROOT / "csrc" / layer)
    assert {(file, other) for file, other in included if other not in allowed} == set()


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_calls_nothing_built_on_it(layer):
    """The public headers declare the functions of api/ to every layer, so includes do not tell."""
    above = set().union(*map(functions_of, [*LAYERS, "python"][LAYERS.index(layer) + 1 :]))
    used = {
        (file, name)
        for file, code in code_of(layer).items()
        for name in above.intersection(re.findall(r"\w+", code))
        if not re.search(rf"^(static|INLINE) [^(\n]*\b{name}\(", code, re.M)
    }
    assert used == set()


@pytest.mark.parametrize("folder", ["include", "examples"])
def test_users_of_the_core_see_only_the_public_headers(folder):
    assert core_layers_included_by(ROOT / folder) == set()
