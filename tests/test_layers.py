"""Each layer of the C code includes only itself, the layers under it and the public headers."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["heap", "object", "containers", "builtins", "graph", "inspect", "ason", "loop", "sync"]
LAYERS += ["addon", "api", "binding"]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<](?:\.\./)*(?:csrc/)?(\w+)/', re.MULTILINE)


def core_layers_included_by(folder):
    sources = [file for file in folder.rglob("*") if file.suffix in {".c", ".h", ".cpp"}]
    assert sources
    return {
        (file.name, layer)
        for file in sources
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


@pytest.mark.parametrize("folder", ["include", "examples"])
def test_users_of_the_core_see_only_the_public_headers(folder):
    assert core_layers_included_by(ROOT / folder) == set()
