"""The version-script grammar, as GNU ld and as lld have it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, NoReturn

from napi_py._cheader import StrPath
from napi_py.lint._findings import InputError
from napi_py.lint._glob import parse_glob
from napi_py.lint._script import (
    LINKER_NAMES,
    Block,
    Entry,
    Language,
    Linker,
    Node,
    Script,
    Section,
    other_linker,
)

BOM = "\ufeff"
_MAX_NESTING = 100


def _lexer(space: str, **kinds: str) -> re.Pattern[str]:
    tokens = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items())
    skipped = rf"(?:[{space}]++|#[^\n]*+|/\*.*?\*/)*+"
    return re.compile(rf"{skipped}(?:(?P<unclosed>/\*)|{tokens}|(?P<end>\Z))", re.S)


_QUOTED = r'"[^"]*+"'
_LD_BETWEEN_NODES = _lexer(r" \t\r\n", word=r"[.$_a-zA-Z][._a-zA-Z0-9]*", mark="[{}:,;]", stray=".")
_LD_IN_NODE = _lexer(
    r" \t\r\n",
    word=r"[-*?.$_a-zA-Z\[\]!^\\](?:[-*?.$_a-zA-Z0-9\[\]!^\\]++|::)*+",
    quoted=_QUOTED,
    mark="[{}:,;]",
    stray=".",
)
_LLD = _lexer(r" \t\r\n\v\f", word=r"[-*?.$_a-zA-Z0-9\[\]!^\\/~=+:]++", quoted=_QUOTED, mark=".")
_LD_GLOB = re.compile(r"(?:[^*?\[\\]++|\\.)*+[*?\[]")
_LLD_GLOB = re.compile(r"[^*?\[]*+.", re.S)
_LD_LANGUAGES: dict[str, Language] = {'"c"': "C", '"c++"': "C++", '"java"': "Java"}
_LLD_LANGUAGES: dict[str, Language] = {'"C"': "C", '"C++"': "C++"}


def read_script(paths: Iterable[StrPath], linker: Linker) -> Script:
    """Read map files as `linker` does. A syntax error says whether the other one accepts them."""
    sources = {str(path): _read_text(str(path)) for path in paths}
    try:
        return parse_script(sources, linker)
    except InputError as error:
        other = other_linker(linker)
        try:
            parse_script(sources, other)
        except InputError:
            raise error from None
        message = f"{error.message}; if you link with {LINKER_NAMES[other]}, use --linker {other}"
        raise InputError(message, error.file, error.line) from None


def parse_script(sources: dict[str, str], linker: Linker) -> Script:
    script = Script(linker, sources, [], {})
    for file in sources:
        nodes = _Parser(script, file).nodes()
        script.nodes += nodes
        # lld, unlike GNU ld, asks this of each file alone.
        together = script.nodes if linker == "ld" else nodes
        if len(together) > 1 and (anonymous := [node for node in together if not node.name]):
            message = "an anonymous node must be the only node; name it, or merge them"
            raise InputError(message, anonymous[-1].file, anonymous[-1].line)
    return script


def _read_text(file: str) -> str:
    try:
        with open(file, encoding="utf-8", errors="surrogateescape", newline="") as stream:
            text = stream.read()
    except OSError as error:
        raise InputError(f"cannot read the map: {error.strerror}", file) from None
    if text.startswith("\x7fELF"):
        raise InputError("this is an ELF file and not a map; pass it with --library", file)
    if "\0" in text:
        raise InputError("the map holds NUL bytes: it is binary, or UTF-16 and not UTF-8", file)
    if "\r" in text and "\n" not in text and "#" in text:
        message = "lines end in CR alone, so to a linker a # comment never ends; use LF or CRLF"
        raise InputError(message, file, 1)
    return text


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int
    line: int


class _Parser:
    def __init__(self, script: Script, file: str) -> None:
        self._script, self._file = script, file
        self._is_ld = script.linker == "ld"
        self._tokens = self._lex(script.sources[file])
        self._previous = self._token = next(self._tokens)
        self._next = next(self._tokens)

    def nodes(self) -> list[Node]:
        if self._token.kind == "end":
            raise InputError("the map has no node; the least is '{ local: *; };'", self._file, 1)
        nodes = []
        while self._token.kind != "end":
            nodes.append(self._node())
        return nodes

    def _lex(self, text: str) -> Iterator[_Token]:
        position = counted = len(BOM) if text.startswith(BOM) else 0
        line, depth = 1, 0
        between, inside = (_LD_BETWEEN_NODES, _LD_IN_NODE) if self._is_ld else (_LLD, _LLD)
        while match := (inside if depth > 0 else between).match(text, position):
            kind = match.lastgroup or ""
            start, position = match.span(kind)
            line += text.count("\n", counted, start)
            counted, word = start, text[start:position]
            if kind == "unclosed":
                raise InputError("this comment is never closed", self._file, line)
            if kind == "stray":
                ignored = self._script.ignored
                ignored[self._file, line] = ignored.get((self._file, line), "")[:16] + word
                continue
            depth += (word == "{") - (word == "}")
            yield _Token(kind, word, start, position, line)

    def _advance(self) -> _Token:
        self._previous, self._token, self._next = self._token, self._next, next(self._tokens)
        return self._previous

    def _expect(self, text: str) -> _Token:
        if self._token.text != text:
            self._expected(f"'{text}' after {self._previous.text!r}", self._previous.line)
        return self._advance()

    def _expected(self, what: str, line: int) -> NoReturn:
        found = "the end of the file" if self._token.kind == "end" else repr(self._token.text[:80])
        self._fail(f"expected {what}, found {found}", line)

    def _fail(self, reason: str, line: int) -> NoReturn:
        if ignored := self._script.ignored.get((self._file, line)):
            reason += f" (it drops {ignored!r} here: {advice_on_ignored(ignored)})"
        message = f"syntax error for {LINKER_NAMES[self._script.linker]}: {reason}"
        raise InputError(message, self._file, line)

    def _node(self) -> Node:
        first = self._token
        if first.text != "{" and first.kind not in ("word", "quoted"):
            self._expected("a node", first.line)
        name = "" if first.text == "{" else self._advance().text
        node = Node(name, self._file, first.line, self._expect("{").end)
        while self._token.text != "}":
            if not self._label(node):
                if not node.sections:
                    node.sections.append(Section(is_global=True, label=None))
                node.sections[-1].items.append(self._item(node, "C", nesting=0))
        self._refuse_empty_section(node)
        self._advance()
        while name and self._token.kind in ("word", "quoted") and self._next.text != "{":
            if node.parents and not self._is_ld:
                self._fail(f"{name} has more than one parent", self._token.line)
            node.parents.append(self._advance().text)
        self._expect(";")
        return node

    def _label(self, node: Node) -> bool:
        first = self._token
        if first.text in ("global", "local") and self._next.text == ":":
            self._advance()
        elif first.text not in ("global:", "local:"):
            return False
        section = Section(first.text.startswith("global"), (first.start, self._advance().end))
        self._refuse_empty_section(node)
        if self._is_ld and node.sections:
            if not node.sections[0].label:
                self._fail("the entries before this label need 'global:'", first.line)
            if section.is_global or not node.sections[-1].is_global:
                self._fail("a node has one 'global:' and then one 'local:'", first.line)
        node.sections.append(section)
        return True

    def _refuse_empty_section(self, node: Node) -> None:
        if self._is_ld and node.sections and not node.sections[-1].items:
            self._fail("a label needs at least one entry", self._token.line)

    def _item(self, node: Node, language: Language, nesting: int) -> Entry | Block:
        if self._token.kind not in ("word", "quoted"):
            self._expected("a name or '}'", self._token.line)
        if self._token.text == "extern" and (self._next.kind == "quoted" or not self._is_ld):
            return self._block(node, nesting)
        token = self._advance()
        pattern, is_glob = self._pattern(token, nesting)
        is_global = node.sections[-1].is_global
        end = self._end_of_item(nesting)
        entry = Entry(pattern, is_glob, language, is_global, node, token.line, token.start, end)
        node.entries.append(entry)
        return entry

    def _end_of_item(self, nesting: int) -> int:
        if nesting and self._token.text == "}":
            return self._previous.end
        return self._expect(";").end

    def _pattern(self, token: _Token, nesting: int) -> tuple[str, bool]:
        """An entry's text, and whether it is a glob."""
        quoted = token.kind == "quoted"
        text = token.text[1:-1] if quoted else token.text
        if quoted and (self._is_ld or nesting):
            return text, False
        if self._is_ld:
            if _LD_GLOB.match(text):
                return text, True
            return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text, False
        is_glob = _LLD_GLOB.match(text) is not None
        if is_glob and not parse_glob(text).well_formed:
            self._fail(f"{text!r} is not a valid glob", token.line)
        return text, is_glob

    def _block(self, node: Node, nesting: int) -> Block:
        keyword = self._advance()
        if nesting >= (_MAX_NESTING if self._is_ld else 1):
            self._fail("extern blocks are nested too deeply", keyword.line)
        name = self._token.text
        language = _LD_LANGUAGES.get(name.lower()) if self._is_ld else _LLD_LANGUAGES.get(name)
        if language is None:
            self._expected('"C" or "C++"', keyword.line)
        self._advance()
        opening = keyword.start, self._expect("{").end
        items = []
        while self._token.text != "}":
            items.append(self._item(node, language, nesting + 1))
        if self._is_ld and not items:
            self._fail("an extern block needs at least one entry", keyword.line)
        return Block(opening, (self._advance().start, self._end_of_item(nesting)), items)


def advice_on_ignored(characters: str) -> str:
    if "//" in characters:
        return "write comments with # or /* */"
    if "@" in characters:
        return "list the bare name, in the node of its version"
    if not characters.isascii():
        return "use plain ASCII spaces and quotes, and quote any name that is not ASCII"
    return "quote the name or write ? for such a character; node names use letters, digits, _ and ."
