"""The extension finds every Python name that it uses."""

import re
from pathlib import Path

from napi_py import _native

EXTENSION = Path(__file__).parents[2] / "csrc/python"


def sources():
    return {file: file.read_text("utf-8") for file in EXTENSION.rglob("*.[ch]")}


def test_every_name_in_the_table_is_a_function_or_a_class():
    found = _native.import_python_names()
    assert len(found) > 50
    assert [item for item in found if not callable(item)] == []


def test_every_name_in_the_table_is_used():
    table = next(EXTENSION.rglob("python_names.h"))
    listed = set(re.findall(r"NAME\((py_\w+),", table.read_text("utf-8")))
    rest = "".join(text for file, text in sources().items() if file != table)
    assert listed
    assert listed - set(re.findall(r"\bpy_\w+", rest)) == set()


def test_only_the_table_names_a_private_python_module():
    naming = re.compile(r'"napi_py(?:\.\w+)*\._(?!native)')
    assert [file.name for file, text in sources().items() if naming.search(text)] == [
        "python_names.h"
    ]
