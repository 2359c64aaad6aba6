"""Cut a formatted C or C++ header into its declarations and their ``/** */`` comments.

This works on the text, since a parser would drop the comments and the macros.
"""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""/\*.*?\*/ | //[^\n]* | ^[ \t]*\#(?:\\\n|[^\n])* | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\])'
    | \b(?:public|protected|private): | \w+ | \s+ | .""",
    re.S | re.M | re.X,
)
_MARKERS = {"EXTERN_C_START", "EXTERN_C_END"}
_ACCESS = {"public:", "protected:", "private:"}
_TYPE_HEAD = re.compile(r"(?:template\s*<.*>\s*)?(?:typedef\s+)?(class|struct|union|enum)\b", re.S)


class Item(NamedTuple):
    comment: str
    head: str  # All of it, or what comes before its braces.
    body: str | None = None
    tail: str = ""  # What follows the braces of a type.

    @property
    def keyword(self) -> str | None:
        """``class``, ``struct``, ``union`` or ``enum``, if this defines such a type."""
        match = _TYPE_HEAD.match(self.head)
        return match[1] if match and self.body is not None else None


def split_summary(text: str) -> tuple[str, str]:
    """The comment that opens a header, and the rest of it."""
    match = re.match(r"\s*(/\*.*?\*/)", text, re.S)
    return (_comment_text(match[1]), text[match.end() :]) if match else ("", text)


def outline(text: str) -> Iterator[Item]:
    """The items at the top level of a file, a namespace or a class."""
    tokens = iter(_TOKEN.findall(text))
    comment, head, parentheses = "", "", 0
    for token in tokens:
        if token.startswith(("/*", "//")):
            if token.startswith("/**") and not head:
                comment = _comment_text(token)
        elif token.lstrip().startswith("#") or token in _ACCESS:
            if not head:
                yield Item(comment, token.strip())
                comment = ""
        elif token in _MARKERS or (not head and (token.isspace() or token in ";,")):
            continue
        elif token in "{;" and not parentheses:
            item = Item(comment, head.strip(), _until("}", tokens) if token == "{" else None)
            if item.keyword:
                item = item._replace(tail=_until(";", tokens).strip())
            yield item
            comment, head = "", ""
        else:
            head += token
            parentheses += (token == "(") - (token == ")")


def _until(end: str, tokens: Iterator[str]) -> str:
    text, depth = "", 0
    for token in tokens:
        if token == end and not depth:
            break
        text += token
        depth += (token == "{") - (token == "}")
    return text


def _comment_text(comment: str) -> str:
    text = re.sub(r"^[ \t]*\*(?= |$)", "", comment[2:-2].lstrip("*"), flags=re.M)
    return textwrap.dedent(text).strip()
