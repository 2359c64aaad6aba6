"""The C++ facade and `napi_py.jsnapi` offer one Sendable surface, and the shim all of the C API."""

import re
from pathlib import Path

import pytest

from napi_py import jsnapi
from napi_py._cheader import read_headers

INCLUDE = Path(__file__).parents[2] / "include"
SENDABLE = re.compile(r"Sendable|Shared|NewS|BitVector")
# A class's head, and its body up to the closing brace in the first column.
CLASS = re.compile(r"^(?:template <.*> )?class (\w+)([^;{]*)\{(\};|(?s:.*?)\n\};)", re.MULTILINE)
MEMBER = re.compile(
    r"^    (?:(?:struct|enum class) (\w+)|(?=[\w<])[^=(\n]*?\b([A-Z]\w*)\(|([A-Z]\w*)\(const)",
    re.MULTILINE,
)
# What each language says in its own way.
CXX_ONLY = {"Handle", "Empty", "IsSharedArrayBuffer"}


@pytest.fixture(scope="module")
def cxx():
    """The public members of each class in namespace panda, inherited ones included."""
    files = [INCLUDE / "jsnapi.h", *INCLUDE.glob("panda/*.h")]
    text, parsed = "".join(file.read_text() for file in files), {}
    for name, head, body in CLASS.findall(text):
        public = re.split(r"^(?:private|protected):", body, flags=re.MULTILINE)[0]
        members = {"".join(groups) for groups in MEMBER.findall(public)}
        members = {member for member in members if not member.isupper()} - {name} - CXX_ONLY
        parsed[name] = members, re.findall(r"public (?:detail::)?(\w+)", head)

    def everything(name):
        members, bases = parsed[name]
        return members.union(*map(everything, bases))

    return {name: everything(name) for name in parsed if f"detail::{name}" not in text}


def python_members(cls):
    return {name for name in dir(cls) if name[0].isupper() and not name.isupper()}


def test_both_have_the_same_sendable_classes(cxx):
    in_cxx = {name for name in cxx if SENDABLE.search(name)}
    nested = {member for members in cxx.values() for member in members}
    assert "SendableArrayRef" in in_cxx
    assert in_cxx == {name for name in jsnapi.__all__ if SENDABLE.search(name)} - nested - {
        "SharedFieldType"
    }


def test_sendable_classes_have_the_same_methods(cxx):
    for name in filter(SENDABLE.search, cxx):
        inherited = cxx["ObjectRef"] | python_members(jsnapi.ObjectRef)
        assert cxx[name] - inherited == python_members(getattr(jsnapi, name)) - inherited, name


def test_other_classes_have_the_same_sendable_members(cxx):
    assert "NewSendableClassFunction" in cxx["FunctionRef"]
    for name in ("JSValueRef", "ObjectRef", "FunctionRef", "NativePointerRef"):
        in_python = python_members(getattr(jsnapi, name))
        assert {*filter(SENDABLE.search, cxx[name])} == {*filter(SENDABLE.search, in_python)}, name


def test_python_invents_no_method_in_upstreams_style(cxx):
    for name in cxx.keys() & {*jsnapi.__all__, "Exception"}:
        assert python_members(getattr(jsnapi, name)) - {"Cast"} <= cxx[name], name


def test_the_shim_has_every_function_of_the_headers():
    headers = read_headers([INCLUDE], defines=["ARK_NODE_DIALECT"], exclude=["napi_py.h"])
    declared = {declaration.name for declaration in headers.declarations}
    assert "napi_define_sendable_class" in declared
    assert declared <= set(dir(jsnapi.lib))
