"""Cut the preprocessor's output into file-scope declarations."""

import codecs
import os
import re
from typing import NamedTuple

from .results import HeaderError
from .rewriting import rewrite

_LANDMARK = re.compile(r"""\n#[^\n]*|[{};]|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""")
LINE_MARKER = re.compile(r'\n# (\d+) "(.*)"(?: ([12]))?')
_VISIBILITY_PRAGMA = re.compile(r"\n#\s*pragma\s+GCC\s+visibility\s+(?:push\s*\(\s*(\w+)|pop)")
HIDDEN = ("hidden", "internal")


class Piece(NamedTuple):
    """One file-scope declaration, or a function definition with its body emptied."""

    text: str
    file: str
    line: int
    own: bool
    hidden_by_pragma: bool


def split(text: str, own: dict[str, str]) -> tuple[list[Piece], set[str]]:
    """The declarations in preprocessed `text`, and the real paths of the files it came from."""
    text = "\n" + text
    pieces: list[Piece] = []
    real_paths: dict[str, str] = {}
    in_own_file, visibility = [False], ["default"]
    file, line, counted = "", 0, 0  # text[counted] is on `line` of `file`
    start, start_file, start_line = 0, "", 0
    depth, body = 0, None

    def cut(declaration: str) -> None:
        hidden = visibility[-1] in HIDDEN
        pieces.append(Piece(declaration, start_file, start_line, in_own_file[-1], hidden))

    for match in _LANDMARK.finditer(text):
        landmark, finished = match[0], False
        if landmark == ";":
            if finished := depth == 0:
                cut(text[start : match.end()])
        elif landmark == "{":
            if depth == 0 and _opens_function_body(text[start : match.start()]):
                body = match.end()
            depth += 1
        elif landmark == "}":
            if (depth := depth - 1) < 0:
                at = line + text.count("\n", counted, match.start())
                raise HeaderError("cannot parse the header: this '}' closes nothing", file, at)
            if finished := depth == 0 and body is not None:
                cut(text[start:body] + "}")
                body = None
        elif landmark[0] == "\n":
            finished = not text[start : match.start()].strip() if depth == 0 else False
            if marker := LINE_MARKER.match(landmark):
                if marker[2] not in real_paths:
                    real_paths[marker[2]] = os.path.realpath(_unescape(marker[2]))
                real = real_paths[marker[2]]
                file, line, counted = own.get(real, real), int(marker[1]) - 1, match.end()
                if marker[3] == "1":
                    in_own_file.append(real in own)
                elif marker[3] == "2" and len(in_own_file) > 1:
                    if in_own_file[-2:] == [False, True] and not finished:
                        message = "the header ends inside this declaration"
                        raise HeaderError(message, start_file, first_line(text, start, start_line))
                    in_own_file.pop()
            elif pragma := _VISIBILITY_PRAGMA.match(landmark):
                visibility = (
                    [*visibility, pragma[1]] if pragma[1] else visibility[:-1] or ["default"]
                )
        if finished:
            start = match.end()
            line += text.count("\n", counted, start)
            counted, start_file, start_line = start, file, line
    return pieces, set(real_paths.values())


def first_line(text: str, start: int, line: int) -> int:
    rest = text[start:]
    return line + rest.count("\n", 0, len(rest) - len(rest.lstrip()))


def _unescape(literal: str) -> str:
    return os.fsdecode(codecs.decode(os.fsencode(literal), "unicode_escape").encode("latin-1"))


def _opens_function_body(head: str) -> bool:
    if ")" not in head:
        return False
    tokens = [token for token in rewrite(head).tokens if token[0] != "\n"]
    return bool(tokens) and tokens[-1] in (")", "]") and "=" not in tokens
