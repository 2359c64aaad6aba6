"""Random functions, each with the arguments to call it with."""

import ast
import random
import re
import textwrap
from typing import NamedTuple

from . import grammar

#: So many calls of each function come first and are tame. The last `PATCHED` run under a patch.
TAME, WILD, PATCHED = 2, 5, 2
_HOLE = re.compile(r"<(\$?[a-z]+)(?::([a-z,]+))?>")
_VARIABLES = grammar.PARAMETERS | {name: kind for name, (kind, _) in grammar.LOCALS.items()}
_ANNOTATIONS = {"int": "int", "float": "float", "str": "str", "node": "Node", "shelf": "Shelf"}


class Function(NamedTuple):
    #: It defines `f`.
    source: str
    #: The arguments of each call as text, and the numbers of the patches to apply first.
    calls: list[tuple[str, list[int]]]


class _Place(NamedTuple):
    depth: int
    nesting: int = 0
    in_loop: bool = False
    extra: tuple[str, ...] = ()


class _Writer:
    def __init__(self, chance: random.Random, patches: int) -> None:
        self._chance, self._patches = chance, patches

    def _fill(self, template: str, place: _Place) -> str:
        def hole(match: re.Match[str]) -> str:
            names = tuple(match[2].split(",")) if match[2] else ()
            return self._hole(match[1], place._replace(extra=place.extra + names))

        return _HOLE.sub(hole, template)

    def _hole(self, kind: str, place: _Place) -> str:
        choose = self._chance.choice
        if kind in grammar.WORDS:
            return choose(grammar.WORDS[kind])
        if kind.startswith("$"):
            return choose([name for name, each in _VARIABLES.items() if each == kind[1:]])
        if kind == "cases":
            patterns = self._chance.sample(grammar.PATTERNS, 3) + ["_:<block>"] * choose([0, 1])
            return _suite([self._fill(f"case {pattern}", place) for pattern in patterns])
        if kind in ("block", "loop"):
            inner = place._replace(
                nesting=place.nesting + 1, in_loop=place.in_loop or kind == "loop"
            )
            fuel = ["fuel -= 1\nif fuel < 0:\n    break"] * (kind == "loop")
            return _suite(fuel + self.statements(choose([1, 1, 2]), inner))
        return self._expression(kind, place)

    def _expression(self, kind: str, place: _Place) -> str:
        chance = self._chance
        if chance.random() < 0.01 and kind not in ("ints", "pairs"):
            kind = "value"
        while kind in grammar.UNIONS:
            kind = chance.choice(grammar.UNIONS[kind])
        if kind not in grammar.ATOMS or (place.depth > 0 and chance.random() < 0.6):
            template = chance.choice(grammar.EXPRESSIONS[kind])
            if self._patches and kind == "int" and chance.random() < 0.05:
                template = f"patch({chance.randrange(self._patches)}) + <int>"
            text = self._fill(template, place._replace(depth=place.depth - 1))
            # Line breaks put the parts of one statement on different lines of a traceback.
            return f"(\n{text})" if chance.random() < 0.1 else f"({text})"
        near = [name for name in place.extra if grammar.LOOP_TYPES.get(name, "int") == kind]
        names = near * 4 + [name for name, each in _VARIABLES.items() if each == kind]
        if names and chance.random() < 0.7:
            return chance.choice(names)
        atom = self._fill(chance.choice(grammar.ATOMS[kind]), place)
        return f"({atom})" if atom[0].isdigit() else atom

    def statements(self, count: int, place: _Place) -> list[str]:
        return [
            self._statement(place._replace(depth=self._chance.randint(1, 3))) for _ in range(count)
        ]

    def _statement(self, place: _Place) -> str:
        draw, choose = self._chance.random, self._chance.choice
        if place.nesting < 3 and draw() < 0.35 / (1 + place.nesting):
            template = choose(grammar.COMPOUND_STATEMENTS)
            place = place._replace(depth=min(place.depth, 2))
        elif place.nesting and draw() < 0.2:
            template = choose(grammar.ENDINGS + grammar.LOOP_ENDINGS * 6 * place.in_loop)
        else:
            template = choose(grammar.SIMPLE_STATEMENTS)
        text = self._fill(template, place)
        if template.startswith("with h.lock"):  # Taking it again inside would wait for ever.
            text = text.replace(" with h.lock", " with Lock()")
        if place.nesting == 0 and draw() < 0.4:  # So that more of the function runs.
            return f"try:{_suite([text])}\nexcept Exception as error:\n    spy(error)"
        return text


def _suite(statements: list[str]) -> str:
    return "\n" + textwrap.indent("\n".join(statements), "    ")


def _source(chance: random.Random, patches: int) -> str:
    body = _Writer(chance, patches).statements(chance.randint(2, 5), _Place(0))
    words = set(re.findall(r"\w+", "\n".join(body)))
    used = [name for name in grammar.LOCALS if name in words]
    start = ["global total"] * ("total" in words) + ["fuel = 12"] * ("fuel" in words)
    start += [f"{name} = {chance.choice(grammar.LOCALS[name][1])}" for name in used]
    parameters = [
        f"{name}: {_ANNOTATIONS[kind]}" if kind in _ANNOTATIONS and chance.random() < 0.6 else name
        for name, kind in grammar.PARAMETERS.items()
    ]
    end = f"return {', '.join(['i', 'j', 'x', 's', *used])}"
    return f"def f({', '.join(parameters)}):{_suite([*start, *body, end])}\n"


def is_valid(source: str) -> bool:
    """Some templates cannot be nested, such as `:=` in the iterable of a comprehension."""
    try:
        compile(ast.parse(source), "<random>", "exec")
    except SyntaxError:
        return False
    return True


def _arguments(chance: random.Random, wildness: float) -> str:
    def one(kind: str) -> str:
        if chance.random() >= wildness:
            return chance.choice(grammar.TAME_ARGUMENTS[kind])
        is_false = chance.random() < 0.1 and kind != "shelf"
        kind = chance.choice(["any", "float", "str"]) if is_false else kind
        return chance.choice(grammar.WILD_ARGUMENTS[kind])

    return ", ".join(map(one, grammar.PARAMETERS.values()))


def generate(seed: int, count: int, patches: int) -> list[Function]:
    """`patches` is how many the scene has. A patch may undo native code, so most seeds keep them
    for the last calls."""
    chance = random.Random(seed)
    functions: list[Function] = []
    while len(functions) < count:
        if is_valid(source := _source(chance, patches if seed % 4 == 3 else 0)):
            wildness = [0.0] * TAME + [0.2 + 0.6 * n / WILD for n in range(WILD)]
            calls: list[tuple[str, list[int]]] = [(_arguments(chance, w), []) for w in wildness]
            calls += [(calls[0][0], chance.sample(range(patches), 5)) for _ in range(PATCHED)]
            functions.append(Function(source, calls))
    return functions
