"""Rewrite GNU C and C23 as the C that pycparser reads."""

import re
from typing import NamedTuple

_LITERAL = r"""(?:u8|[uUL])?(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_TOKEN = re.compile(
    rf"\n#[^\n]*|\n|{_LITERAL}|(?:[\w$]|\\[uU])++|\.\.\.|<<|>>|[<>=!]=|&&|\|\||->|\S"
)
_WIDE_CHARACTER = re.compile(r"\\U([0-9a-fA-F]{8})|\\u([0-9a-fA-F]{4})|[^\0-\x7f]")
_VISIBILITY = re.compile(r'visibility_*\("(\w+)"')
_ASM = {"asm", "__asm", "__asm__"}
_TYPEOF = {"typeof", "__typeof", "__typeof__", "typeof_unqual", "__typeof_unqual__"}
_TAKES_ARGUMENTS = {
    *_ASM,
    *_TYPEOF,
    *("__attribute__", "__attribute", "__declspec", "_Alignas", "alignas", "_BitInt"),
    *("_Static_assert", "static_assert"),
}
_RESPELLED = {
    **{
        spelling: word
        for word in ("inline", "signed", "const", "volatile")
        for spelling in (f"__{word}", f"__{word}__")
    },
    **dict.fromkeys(("__extension__", "__restrict", "__restrict__"), ""),
    **dict.fromkeys(("_Nullable", "_Nonnull", "_Null_unspecified"), ""),
    **{f"_Float{size}": "double" for size in ("16", "32", "64", "128", "32x", "64x", "128x")},
    **{f"_Decimal{size}": "double" for size in (32, 64, 128)},
    **dict.fromkeys(("__float80", "__float128", "__fp16", "__bf16"), "double"),
    **dict.fromkeys(("__thread", "thread_local"), "_Thread_local"),
    **dict.fromkeys(("__alignof", "__alignof__", "alignof"), "_Alignof"),
    "__builtin_offsetof": "offsetof",
    "__complex__": "_Complex",
    "constexpr": "static",
}
_TAGS = ("struct", "union", "enum")
KEYWORDS = {*_TAGS, "typedef", "const", "volatile", "void", "signed", "unsigned"}
KEYWORDS |= {"char", "short", "int", "long", "float", "double"}
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
BUILTIN_TYPES = "typedef int __builtin_va_list, __int128_t, __uint128_t, bool;"


class Rewritten(NamedTuple):
    """A declaration in plain C, and what its extensions said about each of its declarators."""

    tokens: list[str]
    labels: dict[int, str]
    visibility: dict[int, str]  # under -1 when it is among the specifiers, which all share
    type_of: str | None


def rewrite(text: str) -> Rewritten:
    tokens = _TOKEN.findall(text)
    out: list[str] = []
    labels: dict[int, str] = {}
    visibility: dict[int, str] = {}
    type_of, previous = None, ""
    depth = declarator = index = 0
    past_specifiers = False
    while index < len(tokens):
        token = tokens[index]
        if token in _TAKES_ARGUMENTS or (token == "[" and tokens[index + 1 : index + 2] == ["["]):
            end = _group_end(tokens, index)
            words = [word for word in tokens[index:end] if word[0] != "\n"]
            if token in _TYPEOF or token == "_BitInt":
                out.append("int")
                type_of = type_of if depth else "".join(words[2:-1])
            elif depth == 0 and token in _ASM:
                labels[declarator] = "".join(word[1:-1] for word in words if word[0] == '"')
            elif depth == 0 and previous not in (*_TAGS, "}"):
                shared = not past_specifiers and not _ends_declarator(tokens, end)
                for kind in _VISIBILITY.findall("".join(words)):
                    visibility[-1 if shared else declarator] = kind
            out += [word for word in tokens[index:end] if word[0] == "\n"]
            index = end
            continue
        index += 1
        if token[0] == "\n":
            out.append(token)
        elif token := _RESPELLED.get(token, token):
            if depth == 0 and token in (",", "("):
                past_specifiers = True
                declarator += token == ","
            depth += _DEPTH.get(token, 0)
            if token[-1] not in "\"'" and (not token.isascii() or "\\" in token):
                token = _WIDE_CHARACTER.sub(_spell_in_ascii, token)
            out.append(token)
            previous = token
    return Rewritten(out, labels, visibility, type_of)


def _group_end(tokens: list[str], start: int) -> int:
    """The index after the first bracketed group at or after `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        step = _DEPTH.get(tokens[index], 0)
        depth += step
        if step < 0 and depth <= 0:
            return index + 1
    return len(tokens)


def _ends_declarator(tokens: list[str], index: int) -> bool:
    return next((word for word in tokens[index:] if word[0] != "\n"), ";") in (",", ";", "=")


def _spell_in_ascii(match: re.Match[str]) -> str:
    digits = match[1] or match[2]
    return f"$U{int(digits, 16) if digits else ord(match[0]):08x}"


def spell_in_unicode(name: str) -> str:
    return re.sub(r"\$U([0-9a-f]{8})", lambda match: chr(int(match[1], 16)), name)


def simplify(tokens: list[str], *, opaque: bool) -> list[str]:
    """Drop initializers and enums' underlying types; if `opaque`, the bodies of types too."""
    out: list[str] = []
    recent = ["", ""]
    depth, until = 0, None
    for token in tokens:
        if token[0] == "\n":
            out.append(token)
            continue
        if until and depth == until[0] and token in until[1]:
            until = None
        if until is None:
            if token == "=" and depth == 0:
                until = (0, ",;")
            elif token == ":" and "enum" in recent and recent[1] != "{":
                until = (depth, "{,;")
            elif token == "{" and opaque:
                until = (1, "}")
                out += ["_opaque"] * (recent[1] in _TAGS)
            elif not (token == "}" and opaque):
                out.append(token)
        depth += _DEPTH.get(token, 0)
        recent = [recent[1], token]
    return out
