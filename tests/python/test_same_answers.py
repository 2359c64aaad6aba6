"""Random programs give the same answers on plain objects and on shared ones.

A program is a series of statements. After each, both worlds must have given the same value or the
same kind of error, and must hold the same data with the same aliasing.
"""

import array
import bisect
import collections
import copy
import dataclasses
import datetime
import decimal
import enum
import operator
import random
import re

import pytest

from napi_py import ConcurrentMap, Int16Array, Sendable, SendableArray, SendableMap, SendableSet


class Level(enum.IntEnum):
    LOW = 1


class Color(enum.StrEnum):
    RED = "a"


@dataclasses.dataclass(eq=False, slots=True)
class PlainNode:
    count: int = 0
    link: object = None


class SharedNode(Sendable):
    count: int = 0
    link: object = None


Pair = collections.namedtuple("Pair", "x y")
NAMES = {
    "Level": Level, "Color": Color, "Pair": Pair, "Decimal": decimal.Decimal, "copy": copy,
    "date": datetime.date, "bisect": bisect, "operator": operator, "Random": random.Random,
    "Counter": collections.Counter, "deque": collections.deque,
}  # fmt: skip
PLAIN = {"L": list, "D": dict, "S": set, "R": PlainNode, "T": lambda items: array.array("h", items)}
SHARED = {"L": SendableArray, "D": SendableMap, "S": SendableSet, "R": SharedNode, "T": Int16Array}
START = """
l0, l1, n0 = L([1, "a", 2.5]), L(), L([3, 1, 2])
d0, d1, s0, s1 = D({1: 2, "a": 0}), D(), S([1, "a"]), S()
r0, r1, t0, plain = R(), R(1), T([1, 2, 3, 4]), {1, 2}
plain_alias = plain
"""
VARIABLES = ["l0", "l1", "n0", "d0", "d1", "s0", "s1", "r0", "r1", "t0", "plain", "plain_alias"]

# Each capital between angle brackets stands for one of its lines, or of its `;`-separated choices.
# Only a record closes a cycle, so that comparisons end.
GRAMMAR = {
    "I": "0; 1; 2; -1; -2; 5; -7; True; Level.LOW",
    "N": "<I>; <I>; 1.0; -0.0; 2.5; 2**53; 2.0**53; 2**53 + 1; 2**70; 40000; False; Decimal('2.5')",
    "K": "<N>; <N>; <N>; 'a'; 'é'; ''; Color.RED; None; b'a'; (<K>,); Pair(<I>, <I>); (<I>, <I>); "
    "frozenset([<I>]); date(2030, 1, 1); <R>",
    "V": "<K>; <K>; <R>; n0; <S>",
    "W": "<V>; <V>; <L>",
    "X": "<I>:; :<I>; <I>:<I>; ::-1; <I>::2; <I>:<I>:-2; :",
    "L": "l0; l1", "D": "d0; d1", "S": "s0; s1", "R": "r0; r1",
    "Q": "<L>; <L>; n0",
    "ITEMS": "[<V>, <V>]; (<V>,); <L>; []; iter([<V>]); 'ab'; range(<I>)",
    "SET": "<S>; <S>; {<K>, <K>}; frozenset([<K>]); set(range(9)); set()",
    "KEYS": "<SET>; [<K>, <K>]; <D>; <D>.keys(); iter([<K>])",
    "MAP": "<D>; {<K>: <W>}; {}",
    "CMP": "==; !=; <; <=; >; >=",
    "OP": "|; &; -; ^",
}  # fmt: skip
STATEMENTS = """
<L>.append(<V>); <L>.insert(<I>, <V>); <L>.extend(<ITEMS>); <L> += <ITEMS>; <L> *= <I> % 2
<L>[<I>] = <V>; <L>[<X>] = <ITEMS>; del <Q>[<I>]; del <Q>[<X>]; <Q>.pop(); <Q>.pop(<I>)
<Q>.remove(<V>); <Q>.reverse(); <Q>[<I>]; <Q>[<X>]; <V> in <Q>; <Q>.count(<V>); <Q>.index(<V>)
<Q>.index(<V>, <I>, <I>); <Q> <CMP> <Q>; <Q> <CMP> [<V>]; [<V>] <CMP> <Q>; <Q> + <Q>; <Q> * <I>
<L> = <L>.copy(); <L> = <L>; list(reversed(<Q>)); <Q>[<K>]; bool(<Q>); (*<Q>,); len(<Q>)
<L>[0], <L>[-1] = <V>, <V>; <L>[<I>] += <N>; n0.append(<N>); n0.extend([<N>, <N>]); n0.sort()
n0.sort(reverse=True); n0.sort(key=abs); sorted(n0); min(n0); max(n0); bisect.insort(n0, <N>)
Random(1).shuffle(<Q>); [<L>.pop() for _ in <L>]; deque(<Q>, 2).pop(); dict(L([(<K>, <V>)]))
Counter(L([<K>, <K>, <K>])); <Q> == tuple(<Q>); <Q> + (1,)
[isinstance(item, list | dict | set) for item in (<W>, <D>)]
<D>[<K>] = <W>; <D>[<K>] = <W>; <D>[<K>]; del <D>[<K>]; <K> in <D>; <D>.get(<K>); <D>.get(<K>, 9)
<D>.pop(<K>); <D>.pop(<K>, 9); <D>.popitem(); <D>.setdefault(<K>, <W>); <D>.update(<MAP>)
<D>.update([(<K>, <W>), (<K>, <W>)], a=1); <D> |= <MAP>; <D> | <MAP>; <MAP> | <D>; <D> == <MAP>
<MAP> != <D>; <D>[<K>] += <N>; list(<D>.items()); list(reversed(<D>)); <W> in <D>.values()
(<K>, <W>) in <D>.items(); <D> = <D>.copy(); D.fromkeys([<K>, <K>], <V>); {**<D>}; [] in <D>
set(<D>.keys()) == <D>.keys(); len(<D>.keys() <OP> <SET>); <D>.keys() <CMP> <SET>; <D> < <D>
<D>.keys().isdisjoint(<KEYS>); <D>.items() == <MAP>.items(); len(<D>) > 5 and <D>.clear()
[d0.pop(key) for key in d0]; [d0.update({key: 1}) for key in d0]; '%(a)r' % D(a=<N>)
<S>.add(<K>); <S>.add(<K>); <S>.discard(<K>); <S>.remove(<K>); <K> in <S>
<S> <OP> <SET>; <SET> <OP> <S>; <S> <OP>= <SET>; plain <OP>= <S>; <S> <CMP> <SET>; <SET> <CMP> <S>
<S>.union(<KEYS>); <S>.intersection(<KEYS>, <KEYS>); <S>.difference(<KEYS>); <S>.issubset(<KEYS>)
<S>.symmetric_difference(<KEYS>); <S>.issuperset(<KEYS>); <S>.isdisjoint(<KEYS>); <S> = <S>.copy()
<S>.difference_update(<KEYS>); <S>.intersection_update(<KEYS>); <S> <OP> [1]
<S>.symmetric_difference_update(<KEYS>); plain.update(<S>); plain.issubset(<S>); {<I>} in <S>
len(<S>); <S>.update(<KEYS>, <KEYS>); <S> == list(<S>)
<R>.link = <W>; <R>.link = <D>; <R>.count += 1; <R>.link.link; <R> = R(2, <W>); <R> == <R>.link
<R>.link is <R>; <R>.link is <L>; <L>[<I>] is <R>; <D>.get(<K>) is <L>
<R>.link is <D>; <R> = copy.copy(<R>); <L> = copy.copy(<L>); <D> = copy.copy(<D>); <R>.missing
len({id(item) for item in <L> if isinstance(item, R)}); id(<R>.link) == id(<R>)
l0, d0, r0 = copy.deepcopy([l0, d0, r0]); r1 = copy.deepcopy(<R>)
t0[1] = <N>; t0[<I>] = <I>; t0[<I>] += <I>; t0[<I>] *= 200; t0[<I>]; t0[<X>]
<K> in t0; t0.count(<K>); sum(t0)
t0.index(<N>); t0.reverse(); t0 == T([1, 2, 3, 4]); T([<N>, <N>]); t0[1:3] = T([<I>, <I>])
"""
ERRORS = KeyError, ArithmeticError, TypeError, AttributeError, RuntimeError, IndexError, ValueError


def expand(text, rng):
    def choose(match):
        return expand(rng.choice(GRAMMAR[match[1]].split("; ")), rng)

    return re.sub(r"<([A-Z]+)>", choose, text)


class Describer:
    """Gives equal data for equal values of either world, with each mutable object numbered."""

    def __init__(self):
        self.seen = {}

    def __call__(self, value):
        if isinstance(value, set | frozenset | SendableSet):
            return "set", self.items_of(value)
        if isinstance(value, tuple):
            return type(value), *map(self, value)
        if isinstance(value, array.array | Int16Array):
            return "typed", *value
        if isinstance(value, list | SendableArray):
            return self.once(value, "list", value)
        if isinstance(value, dict | SendableMap | ConcurrentMap):
            return self.once(value, "dict", value.items())
        if isinstance(value, PlainNode | SharedNode):
            return self.once(value, "node", (value.count, value.link))
        return repr(value)

    def once(self, value, kind, parts):
        if id(value) in self.seen:
            return "again", self.seen[id(value)][0]
        self.seen[id(value)] = len(self.seen), value
        return kind, *map(self, parts)

    def items_of(self, items):
        """A set has no order, and which of two equal items it keeps is not specified."""
        return collections.Counter(map(self.without_identity, items))

    def without_identity(self, item):
        if isinstance(item, tuple):
            return tuple(map(self.without_identity, item))
        return ("node", item.count) if isinstance(item, PlainNode | SharedNode) else item


def step(code, world):
    world.pop("result", None)
    errors = set()
    try:
        exec(code, world)
    except ERRORS as error:
        errors = {cls for cls in ERRORS if isinstance(error, cls)}
    return errors, Describer()((world.get("result"), *(world[name] for name in VARIABLES)))


def compiled(statement):
    try:
        return compile(f"result = ({statement})", "<program>", "exec")
    except SyntaxError:
        return compile(statement, "<program>", "exec")


def run_program(seed, length=120):
    rng, templates = random.Random(seed), re.split(r"; |\n", STATEMENTS.strip())
    plain, shared = NAMES | PLAIN, NAMES | SHARED
    if seed % 4 == 3:
        shared["D"] = ConcurrentMap
        templates.remove("[d0.pop(key) for key in d0]")  # which it allows
    exec(START, plain)
    exec(START, shared)
    try:
        for _ in range(length):
            statement = expand(rng.choice(templates), rng)
            code = compiled(statement)
            (errors, state), (wanted_errors, wanted_state) = step(code, shared), step(code, plain)
            where = f"seed {seed}: {statement}"
            assert (errors >= wanted_errors, bool(errors)) == (True, bool(wanted_errors)), where
            assert state == wanted_state, where
    finally:
        shared.clear()


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("first", range(0, 40, 10))
def test_a_random_program_gives_the_same_answers(first, scale):
    for seed in range(first, first + scale(10, 1)):
        run_program(seed)
