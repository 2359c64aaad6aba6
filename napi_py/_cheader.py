"""Read what C headers declare: the one reader behind the lint and the cffi shim.

The build loads this file by path before the package exists, so it imports only the standard
library and pycparser.

The project's compiler preprocesses the headers. Its output is cut into file-scope declarations,
and only the library's own, with the foreign typedefs that they need, are rewritten into plain C
and parsed. So system headers cost little time, and their extensions cannot stop the parser.
"""

import codecs
import fnmatch
import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from pycparser import c_ast, c_parser  # type: ignore[import-untyped, unused-ignore]

StrPath = str | os.PathLike[str]


class HeaderError(Exception):
    """The headers cannot be read. `file` and `line` give the place, where there is one."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(": ".join(filter(None, [f"{file}:{line}" if line else file, message])))
        self.message, self.file, self.line = message, file, line


class Declaration(NamedTuple):
    """A function or variable with external linkage."""

    name: str
    symbol: str  # the linker's name for it: its asm label, or else `name`
    kind: Literal["function", "variable"]
    file: str
    line: int
    hidden: bool  # by attribute or pragma
    inline: bool  # defined in the header, so the library may or may not hold a copy


class Headers(NamedTuple):
    """What a library's own headers declare, in the order in which the compiler meets it."""

    declarations: tuple[Declaration, ...]
    # pycparser's Typedef, Decl and FuncDef nodes, static ones included. They are plain C:
    # attributes, asm labels, initializers and the contents of function bodies are gone.
    nodes: tuple[Any, ...]
    cxx_files: tuple[str, ...]  # C++ headers, which were not read
    foreign_text: dict[str, str]  # preprocessed text of included files that are not the library's
    words: dict[str, frozenset[str]]  # the identifiers in each own file, whatever #if says


def read_headers(
    headers: Iterable[StrPath],
    *,
    include_dirs: Iterable[StrPath] = (),
    defines: Iterable[str] = (),
    exclude: Iterable[str] = (),
    compiler: str | Sequence[str] | None = None,
    flags: Iterable[str] = (),
) -> Headers:
    """Read the named header files, and every ``*.h`` below the named directories.

    These are the library's own files; whatever else they include only supplies types. `exclude`
    holds globs for files to leave out of the directories. `compiler` defaults to ``$CC``, then
    ``cc``. Raises `HeaderError`.
    """
    plan = _plan_includes([os.fspath(header) for header in headers], list(exclude))
    command = [*_compiler_command(compiler), "-E", "-x", "c", *flags]
    for directory in [*include_dirs, *plan.search_dirs]:
        command += ["-I", os.fspath(directory)]
    for define in defines:
        command += ["-D", define]

    included: list[str] = []
    pieces: list[_Piece] = []
    reached: set[str] = set()
    for stage in plan.stages:
        if unreached := [file for file in stage if file not in reached]:
            included += unreached
            pieces, reached = _split(_preprocess(command, included), plan.own)

    declarations, nodes = _parse(pieces)
    foreign: dict[str, list[str]] = {}
    for piece in pieces:
        if not piece.own:
            foreign.setdefault(piece.file, []).append(piece.text)
    foreign_text = {file: "".join(texts) for file, texts in foreign.items()}
    return Headers(declarations, nodes, tuple(plan.cxx_files), foreign_text, plan.words)


# Choosing what to include

_CXX_SUFFIXES = (".hpp", ".hh", ".hxx", ".h++")
_COMMENT_OR_STRING = re.compile(r'/\*.*?(?:\*/|\Z)|//[^\n]*|("(?:[^"\\\n]|\\.)*+")', re.S)
_CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(if|endif)(.*)", re.M)
_INCLUDE_GUARD = re.compile(r"(?:ndef\s|\s*!\s*defined\b)[\s(]*(\w+)[\s)]*#\s*define\s+\1\b")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*([<"])([^>"\n]+)', re.M)
_CXX_ONLY = re.compile(
    r"^[ \t]*(?:namespace\b[\w:\s]*+[{=]|template\s*<|class\s+\w[\w\s]*+[{:;]|using\s+\w"
    r'|extern\s*"C|(?:public|private|protected)\s*:|#\s*include\s*<\w+>)',
    re.M,
)
# A library may have a file of one of these names, yet mean the system's by <name>.
_SYSTEM_NAMES = re.compile(
    r"(assert|ctype|endian|err|errno|error|features|float|limits|locale|malloc|math|memory|poll"
    r"|regex|sched|search|semaphore|signal|std\w+|strings?|syslog|threads|time|wchar)\.h"
)


class _Plan(NamedTuple):
    own: dict[str, str]  # real path -> the path as the user gave it
    # Some headers refuse to be included alone, so each stage adds only those not yet reached.
    stages: list[list[str]]
    search_dirs: list[str]
    cxx_files: list[str]
    words: dict[str, frozenset[str]]


def _plan_includes(paths: list[str], exclude: list[str]) -> _Plan:
    own = {os.path.realpath(file): file for file in _header_files(paths, exclude)}
    by_name: dict[str, list[str]] = {}
    for file in own.values():
        by_name.setdefault(os.path.basename(file), []).append(os.path.abspath(file))

    search_dirs: dict[str, None] = {}

    def own_includes(file: str, text: str) -> Iterator[str]:
        for opener, name in _INCLUDE.findall(text):
            beside = os.path.join(os.path.dirname(file), name)
            if opener == '"' and os.path.exists(beside):
                yield os.path.realpath(beside)
            elif not _SYSTEM_NAMES.fullmatch(name):
                namesakes = sorted(
                    {*by_name.get(os.path.basename(name), ())} - {os.path.abspath(file)}
                )
                if found := next((path for path in namesakes if path.endswith("/" + name)), None):
                    search_dirs[found.removesuffix(name)] = None
                    yield os.path.realpath(found)

    includes, always_includes, words, cxx = {}, {}, {}, set()
    for real, file in own.items():
        text = _read_without_comments(file)
        certain = _unconditional_part(text)
        words[file] = frozenset(re.findall(r"[\w$]+", text))
        includes[real] = set(own_includes(file, text))
        always_includes[real] = set(own_includes(file, certain))
        if file.endswith(_CXX_SUFFIXES) or _CXX_ONLY.search(certain):
            cxx.add(real)
    while users := {real for real in own if real not in cxx and always_includes[real] & cxx}:
        cxx |= users

    c_files = [real for real in own if real not in cxx]
    included = {target for real in c_files for target in includes[real] if target != real}
    roots = [real for real in c_files if real not in included]
    return _Plan(
        own,
        stages=[[real for real in roots if own[real] in paths], roots, c_files],
        search_dirs=list(search_dirs),
        cxx_files=[file for real, file in own.items() if real in cxx],
        words=words,
    )


def _header_files(paths: list[str], exclude: list[str]) -> Iterator[str]:
    for path in paths:
        if not os.path.isdir(path):
            yield path
            continue
        found = sorted(
            os.path.join(directory, name)
            for directory, _, names in os.walk(path)
            for name in names
            if name.endswith((".h", *_CXX_SUFFIXES))
        )
        if not found:
            raise HeaderError("the directory holds no header", path)
        for file in found:
            whole = os.path.abspath(file)
            if not any(fnmatch.fnmatchcase(whole, "*/" + glob.lstrip("/")) for glob in exclude):
                yield file


def _read_without_comments(file: str) -> str:
    try:
        with open(file, encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read()
    except OSError as error:
        raise HeaderError(f"cannot read the header: {error.strerror}", file) from None
    if "\0" in text:
        raise HeaderError("the header holds NUL bytes: it is binary, or UTF-16 and not UTF-8", file)
    return _COMMENT_OR_STRING.sub(lambda match: match[1] or " ", text)


def _unconditional_part(text: str) -> str:
    """The text outside all conditionals but include guards."""
    kept, start, depth = [], 0, 0
    for match in _CONDITIONAL.finditer(text):
        if depth:
            depth += 1 if match[1] == "if" else -1
            start = match.end()
        elif match[1] == "if" and not _INCLUDE_GUARD.match(text, match.start(2)):
            kept.append(text[start : match.start()])
            depth = 1
    return "".join([*kept, text[start:]])


# Preprocessing

_COMPILER_ERROR = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", re.M)


def _compiler_command(compiler: str | Sequence[str] | None) -> list[str]:
    compiler = compiler or os.environ.get("CC", "")
    try:
        return (shlex.split(compiler) if isinstance(compiler, str) else list(compiler)) or ["cc"]
    except ValueError as error:
        raise HeaderError(f"cannot read the compiler command {compiler!r}: {error}") from None


def _preprocess(command: list[str], files: list[str]) -> str:
    includes = [word for file in files for word in ("-include", file)]
    try:
        run = subprocess.run(
            [*command, *includes, "-"],
            input="",
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env={**os.environ, "LC_ALL": "C"},
        )
    except OSError as error:
        raise HeaderError(
            f"cannot run the C compiler {command[0]!r} to read the headers: {error.strerror}; "
            "install one, or name it in CC"
        ) from None
    if run.returncode == 0:
        return run.stdout
    if place := _COMPILER_ERROR.search(run.stderr):
        raise HeaderError(f"the header does not preprocess: {place[3]}", place[1], int(place[2]))
    reason = run.stderr.strip().partition("\n")[0] or f"exit status {run.returncode}"
    raise HeaderError(f"{command[0]} cannot preprocess the headers: {reason}")


# Cutting the compiler's output into declarations

_LITERAL = r"""(?:u8|[uUL])?(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_LANDMARK = re.compile(r"""\n#[^\n]*|[{};]|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""")
_LINE_MARKER = re.compile(r'\n# (\d+) "(.*)"(?: ([12]))?')
_VISIBILITY_PRAGMA = re.compile(r"\n#\s*pragma\s+GCC\s+visibility\s+(?:push\s*\(\s*(\w+)|pop)")
_HIDDEN = ("hidden", "internal")


class _Piece(NamedTuple):
    """One file-scope declaration, or a function definition with its body emptied."""

    text: str
    file: str
    line: int
    own: bool
    hidden_by_pragma: bool


def _split(text: str, own: dict[str, str]) -> tuple[list[_Piece], set[str]]:
    """The declarations in preprocessed `text`, and the real paths of the files it came from."""
    text = "\n" + text
    pieces: list[_Piece] = []
    real_paths: dict[str, str] = {}
    in_own_file, visibility = [False], ["default"]
    file, line, counted = "", 0, 0  # text[counted] is on `line` of `file`
    start, start_file, start_line = 0, "", 0
    depth, body = 0, None

    def cut(declaration: str) -> None:
        hidden = visibility[-1] in _HIDDEN
        pieces.append(_Piece(declaration, start_file, start_line, in_own_file[-1], hidden))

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
            if marker := _LINE_MARKER.match(landmark):
                if marker[2] not in real_paths:
                    real_paths[marker[2]] = os.path.realpath(_unescape(marker[2]))
                real = real_paths[marker[2]]
                file, line, counted = own.get(real, real), int(marker[1]) - 1, match.end()
                if marker[3] == "1":
                    in_own_file.append(real in own)
                elif marker[3] == "2" and len(in_own_file) > 1:
                    if in_own_file[-2:] == [False, True] and not finished:
                        message = "the header ends inside this declaration"
                        raise HeaderError(message, start_file, _first_line(text, start, start_line))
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


def _first_line(text: str, start: int, line: int) -> int:
    rest = text[start:]
    return line + rest.count("\n", 0, len(rest) - len(rest.lstrip()))


def _unescape(literal: str) -> str:
    return os.fsdecode(codecs.decode(os.fsencode(literal), "unicode_escape").encode("latin-1"))


def _opens_function_body(head: str) -> bool:
    if ")" not in head:
        return False
    tokens = [token for token in _rewrite(head).tokens if token[0] != "\n"]
    return bool(tokens) and tokens[-1] in (")", "]") and "=" not in tokens


# Rewriting GNU C and C23 as the C that pycparser reads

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
_KEYWORDS = {*_TAGS, "typedef", "const", "volatile", "void", "signed", "unsigned"}
_KEYWORDS |= {"char", "short", "int", "long", "float", "double"}
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_BUILTIN_TYPES = "typedef int __builtin_va_list, __int128_t, __uint128_t, bool;"


class _Rewritten(NamedTuple):
    """A declaration in plain C, and what its extensions said about each of its declarators."""

    tokens: list[str]
    labels: dict[int, str]
    visibility: dict[int, str]  # under -1 when it is among the specifiers, which all share
    type_of: str | None


def _rewrite(text: str) -> _Rewritten:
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
    return _Rewritten(out, labels, visibility, type_of)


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


def _spell_in_unicode(name: str) -> str:
    return re.sub(r"\$U([0-9a-f]{8})", lambda match: chr(int(match[1], 16)), name)


def _simplify(tokens: list[str], *, opaque: bool) -> list[str]:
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


# Parsing


def _parse(pieces: list[_Piece]) -> tuple[tuple[Declaration, ...], tuple[Any, ...]]:
    selected = _select(pieces)
    function_names: set[str | None] = set()  # of functions and of function typedefs
    static, nodes = set(), []
    found: dict[str, Declaration] = {}
    for (piece, rewritten), group in zip(selected, _parse_each(selected), strict=True):
        for declarator, node in enumerate(group):
            if piece.own:
                nodes.append(node)
            decl = node.decl if isinstance(node, c_ast.FuncDef) else node
            if not getattr(decl, "name", None):
                continue
            if _is_function(decl.type, rewritten.type_of, function_names):
                function_names.add(decl.name)
            if "static" in decl.storage:
                static.add(decl.name)
            if not isinstance(decl, c_ast.Decl):
                continue
            name = _spell_in_unicode(decl.name)
            visibility = rewritten.visibility.get(declarator) or rewritten.visibility.get(-1)
            new = Declaration(
                name,
                rewritten.labels.get(declarator, name),
                "function" if decl.name in function_names else "variable",
                piece.file,
                decl.coord.line,
                hidden=visibility in _HIDDEN if visibility else piece.hidden_by_pragma,
                inline=decl is not node,
            )
            old = found.get(decl.name, new)
            found[decl.name] = old._replace(
                symbol=new.symbol if old.symbol == name else old.symbol,
                hidden=old.hidden or (visibility in _HIDDEN),
                inline=old.inline or new.inline,
            )
    return tuple(found[name] for name in found if name not in static), tuple(nodes)


def _select(pieces: list[_Piece]) -> list[tuple[_Piece, _Rewritten]]:
    """The library's own declarations, and the foreign typedefs that share a name with them."""
    selected = []
    names: set[str] = set()
    for piece in reversed(pieces):
        if piece.own or "typedef" in piece.text:
            rewritten = _rewrite(piece.text)
            tokens = _simplify(rewritten.tokens, opaque=not piece.own)
            words = {token for token in tokens if token[0].isalpha() or token[0] in "_$"}
            words -= {*_KEYWORDS, "_opaque"}
            if piece.own or not names.isdisjoint(words):
                names |= words
                selected.append((piece, rewritten._replace(tokens=tokens)))
    return selected[::-1]


def _parse_each(selected: list[tuple[_Piece, _Rewritten]]) -> list[list[Any]]:
    """The nodes of each declaration. One parse serves all, with a pragma before each."""
    source = [_BUILTIN_TYPES]
    for number, (piece, rewritten) in enumerate(selected):
        source.append(f'\n#pragma next\n# {piece.line} "{number}"\n')
        for token in rewritten.tokens:
            if token.startswith("\n#"):
                marker = _LINE_MARKER.match(token)
                token = f"\n# {marker[1]}" if marker else "\n"
            source.append(token if token[0] == "\n" else " " + token)
    try:
        tree = c_parser.CParser().parse("".join(source) + "\n")
    except c_parser.ParseError as error:
        raise _explain(str(error), [piece for piece, _ in selected]) from None
    except RecursionError:
        raise HeaderError("a declaration in the headers is nested too deeply") from None
    groups: list[list[Any]] = [[]]
    for node in tree.ext:
        if isinstance(node, c_ast.Pragma):
            groups.append([])
        else:
            groups[-1].append(node)
    return groups[1:]


def _explain(message: str, pieces: list[_Piece]) -> HeaderError:
    number, line, reason = re.findall(r"(?s)^(\d*)(?::(\d+))?(?::\d+)?:? *(.*)", message)[0]
    piece = pieces[int(number or -1)]
    return HeaderError(
        f"cannot parse this declaration as C ({reason}); is an #include or a -D missing?",
        piece.file,
        int(line or _first_line(piece.text, 0, piece.line)),
    )


def _is_function(type_node: Any, type_of: str | None, function_names: set[str | None]) -> bool:
    if isinstance(type_node, c_ast.TypeDecl) and isinstance(type_node.type, c_ast.IdentifierType):
        return (type_of or type_node.type.names[0]) in function_names
    return isinstance(type_node, c_ast.FuncDecl)
