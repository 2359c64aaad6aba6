"""Directives that generate the reference from the public headers and from the package."""

import functools
import pkgutil
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective
from sphinx.util.typing import ExtensionMetadata

import napi_py
from header_outline import Item, outline, split_summary
from napi_py._cheader import read_headers

INCLUDE = Path(__file__).resolve().parents[2] / "include"
_PRIVATE_NAMESPACE = re.compile(r"\b(detail|internal)$")


class HeaderReference(SphinxDirective):
    """Documents each header of one group: node-api, openharmony, ark or c++."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        self.env.note_reread()  # A new header must appear, and no dependency can name it yet.
        blocks: list[str] = []
        seen: set[str] = set()
        for path in sorted(INCLUDE.rglob("*.h*"), key=lambda path: (len(path.parts), path)):
            name, text = path.relative_to(INCLUDE).as_posix(), path.read_text(encoding="utf-8")
            if _group(path) == self.arguments[0]:
                summary, rest = split_summary(text)
                blocks += [_title(name), _prose(summary)]
                blocks += _cxx(rest) if self.arguments[0] == "c++" else _c(rest, seen)
        return self.parse_text_to_nodes("\n\n".join(blocks), allow_section_headings=True)


class PythonReference(SphinxDirective):
    """Documents each public module of the package."""

    def run(self) -> list[nodes.Node]:
        self.env.note_reread()
        names = [module.name for module in pkgutil.iter_modules(napi_py.__path__)]
        modules = ["napi_py", *(f"napi_py.{name}" for name in names if not name.startswith("_"))]
        text = "\n\n".join(
            f"{_title(module)}\n\n.. automodule:: {module}\n   :members:\n   :undoc-members:"
            for module in modules
        )
        return self.parse_text_to_nodes(text, allow_section_headings=True)


@functools.cache
def _cxx_headers() -> list[Path]:
    return [Path(file) for file in read_headers([INCLUDE], exclude=["*napi_py.h"]).cxx_files]


@functools.cache
def _private_classes() -> dict[str, Item]:
    """The classes of private namespaces, whose members show in the classes that inherit them."""

    def walk(text: str, private: bool) -> Iterator[tuple[str, Item]]:
        for item in outline(text):
            if item.head.startswith("namespace"):
                yield from walk(item.body or "", bool(_PRIVATE_NAMESPACE.search(item.head)))
            elif private and item.keyword:
                yield re.findall(r"\w+", item.head.split(" :")[0])[-1], item

    texts = (path.read_text(encoding="utf-8") for path in _cxx_headers())
    return dict(entry for text in texts for entry in walk(text, False))


def _group(path: Path) -> str:
    name = path.relative_to(INCLUDE).as_posix()
    if path in _cxx_headers():
        return "c++"
    if name.startswith(("js_native_api", "node_api")):
        return "node-api"
    return "openharmony" if name.startswith(("napi/", "native_engine/")) else "ark"


def _c(text: str, seen: set[str]) -> Iterator[str]:
    for item in outline(text):
        if (entry := _c_entry(item)) and entry[0] not in seen:
            name, directive, code = entry
            seen.add(name)
            yield _directive(directive, _prose(item.comment), _code("c", code))


def _c_entry(item: Item) -> tuple[str, str, str] | None:
    """The name that an item declares, its directive, and the source to show beneath that."""
    if item.head.startswith("#"):
        match = re.match(r"#\s*define (\w+)(\(.*?\))?\s+\S", item.head, re.S)
        if not match or match[1] in ("NAPI_EXTERN", "EXTERN_C_START", "EXTERN_C_END"):
            return None
        if match[1].islower() or " ark_ohos_" in item.head:  # It renames what has its own entry.
            return match[1], f"describe:: {' '.join(item.head.split())}", ""
        return match[1], f"c:macro:: {match[1]}", "" if "\n" in item.head else item.head
    head = " ".join(item.head.split())
    if item.keyword:
        source = f"{head} {{{item.body}}} {item.tail}".rstrip() + ";"
        name = re.findall(r"\w+", item.tail or head)[-1]
        if name == item.keyword:  # It has no name.
            return source, f"describe:: {name}", source
        return name, f"c:type:: {name}", source
    head = re.sub(r"\b(NAPI_[A-Z_]+|static|inline|extern) |__attribute__\(\(.*?\)\)\)* ?", "", head)
    if head.startswith("typedef "):
        match = re.search(r"\( ?\*(\w+)\)|(\w+)$", head)
        assert match, head
        return match[match.lastindex or 0], f"c:type:: {head.removeprefix('typedef ')}", ""
    if match := re.match(r"[\w *]+[ *](\w+)\(", head):
        domain = "cpp" if "::" in head else "c"  # A C header may have a part for C++ alone.
        return match[1], f"{domain}:function:: {head}", ""
    return None


def _cxx(text: str) -> Iterator[str]:
    """Describes what is public, and leaves out the bodies of functions."""
    for item in _public(text):
        head = " ".join(item.head.replace("ARK_DETAIL_HOT", "").split())
        if head.startswith("namespace"):
            if item.body and not _PRIVATE_NAMESPACE.search(head):
                yield from _cxx(item.body)
        elif item.keyword == "enum":
            source = f"{head} {{{item.body}}};"
            yield _directive(f"describe:: {head}", _prose(item.comment), _code("cpp", source))
        elif item.keyword:
            yield _directive(f"describe:: {head}", _prose(item.comment), *_members(item))
        elif _declares_something(head, item):
            signature = re.sub(r"(\)(?: noexcept)?) : .*", r"\1", head)
            yield _directive(f"describe:: {signature}", _prose(item.comment))


def _members(item: Item) -> Iterator[str]:
    start = "private:" if item.keyword == "class" else ""
    yield from _cxx(f"{start}{item.body}")
    for base in re.findall(r"public (?:\w+::)*(\w+)", item.head):
        if base in _private_classes():
            yield from _members(_private_classes()[base])


def _public(text: str) -> Iterator[Item]:
    public = True
    for item in outline(text):
        if item.head in ("public:", "protected:", "private:"):
            public = item.head == "public:"
        elif public:
            yield item


def _declares_something(head: str, item: Item) -> bool:
    if item.comment:
        return True
    forward = re.fullmatch(r"(template <.*> )?(class|struct) \w+", head)
    defined_out_of_line = re.match(r"[^(]*::(~?\w+|operator[^(]*)\(", head)
    other = re.match(r"#|friend |static_assert|[A-Z_]+\(", head)
    return not (forward or defined_out_of_line or other)


def _title(text: str) -> str:
    return f"{text}\n{'-' * len(text)}"


def _directive(line: str, *blocks: str) -> str:
    return f".. {line}\n\n" + textwrap.indent("\n\n".join(filter(None, blocks)), "   ")


def _code(language: str, source: str) -> str:
    return source and _directive(f"code-block:: {language}", source).replace(
        "\n", "\n   :force:\n", 1
    )


def _prose(comment: str) -> str:
    """Turns a comment into reStructuredText. It may hold `code`, lists and indented examples."""
    blocks = []
    for paragraph in filter(None, re.split(r"\n\s*\n", comment)):
        if paragraph.startswith("  "):
            blocks.append(_code("cpp", textwrap.dedent(paragraph)))
        else:
            for part in re.split(r"\n(?=- )", paragraph):
                blocks.append(re.sub(r"`+([^`]+)`+|[*_|\\`]", _markup, " ".join(part.split())))
    return "\n\n".join(blocks)


def _markup(match: re.Match[str]) -> str:
    if not match[1]:
        return "\\" + match[0]
    is_symbol = re.fullmatch(r"(napi|ark|node_api|NAPI|ARK|NATIVE)_\w+", match[1])
    return rf"\ :c:data:`{match[1]}`\ " if is_symbol else rf"\ ``{match[1].strip()}``\ "


def _skip_alias(_app: Sphinx, owner: str, _name: str, member: object, *_: object) -> bool | None:
    """A class that is also an attribute of another class is described once, in its module."""
    is_alias = owner == "class" and isinstance(member, type) and "." not in member.__qualname__
    return is_alias or None


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("header-reference", HeaderReference)
    app.add_directive("python-reference", PythonReference)
    app.connect("autodoc-skip-member", _skip_alias)
    return {"parallel_read_safe": True}
