"""Parse the library's own declarations, with the foreign typedefs that they need."""

import re
from typing import Any

from pycparser import c_ast, c_parser  # type: ignore[import-untyped, unused-ignore]

from .pieces import HIDDEN, LINE_MARKER, Piece, first_line
from .results import Declaration, HeaderError
from .rewriting import BUILTIN_TYPES, KEYWORDS, Rewritten, rewrite, simplify, spell_in_unicode


def parse(pieces: list[Piece]) -> tuple[tuple[Declaration, ...], tuple[Any, ...]]:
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
            name = spell_in_unicode(decl.name)
            visibility = rewritten.visibility.get(declarator) or rewritten.visibility.get(-1)
            new = Declaration(
                name,
                rewritten.labels.get(declarator, name),
                "function" if decl.name in function_names else "variable",
                piece.file,
                decl.coord.line,
                hidden=visibility in HIDDEN if visibility else piece.hidden_by_pragma,
                inline=decl is not node,
            )
            old = found.get(decl.name, new)
            found[decl.name] = old._replace(
                symbol=new.symbol if old.symbol == name else old.symbol,
                hidden=old.hidden or (visibility in HIDDEN),
                inline=old.inline or new.inline,
            )
    return tuple(found[name] for name in found if name not in static), tuple(nodes)


def _select(pieces: list[Piece]) -> list[tuple[Piece, Rewritten]]:
    """The library's own declarations, and the foreign typedefs that share a name with them."""
    selected = []
    names: set[str] = set()
    for piece in reversed(pieces):
        if piece.own or "typedef" in piece.text:
            rewritten = rewrite(piece.text)
            tokens = simplify(rewritten.tokens, opaque=not piece.own)
            words = {token for token in tokens if token[0].isalpha() or token[0] in "_$"}
            words -= {*KEYWORDS, "_opaque"}
            if piece.own or not names.isdisjoint(words):
                names |= words
                selected.append((piece, rewritten._replace(tokens=tokens)))
    return selected[::-1]


def _parse_each(selected: list[tuple[Piece, Rewritten]]) -> list[list[Any]]:
    """The nodes of each declaration. One parse serves all, with a pragma before each."""
    source = [BUILTIN_TYPES]
    for number, (piece, rewritten) in enumerate(selected):
        source.append(f'\n#pragma next\n# {piece.line} "{number}"\n')
        for token in rewritten.tokens:
            if token.startswith("\n#"):
                marker = LINE_MARKER.match(token)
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


def _explain(message: str, pieces: list[Piece]) -> HeaderError:
    number, line, reason = re.findall(r"(?s)^(\d*)(?::(\d+))?(?::\d+)?:? *(.*)", message)[0]
    piece = pieces[int(number or -1)]
    return HeaderError(
        f"cannot parse this declaration as C ({reason}); is an #include or a -D missing, "
        "or is it C++?",
        piece.file,
        int(line or first_line(piece.text, 0, piece.line)),
    )


def _is_function(type_node: Any, type_of: str | None, function_names: set[str | None]) -> bool:
    if isinstance(type_node, c_ast.TypeDecl) and isinstance(type_node.type, c_ast.IdentifierType):
        return (type_of or type_node.type.names[0]) in function_names
    return isinstance(type_node, c_ast.FuncDecl)
