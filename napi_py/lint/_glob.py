"""Match globs against many names at once, in time linear in the glob and in the names.

The names are laid end to end, and an integer holds one bit for each byte: set where the glob so
far could have got to. A character is then one AND and a shift, and a star is one addition, whose
carry runs to the end of each name. Nothing backtracks. Where a glob's literal text narrows the
names to a few, only those few are laid out. Many such globs search the names' distinct words for
that text, and not the names.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, groupby, islice
from typing import NamedTuple

_ANY = frozenset(range(1, 256))  # NUL separates the names
_PART = re.compile(rb"\*+|\[(?>[!^]?)\]?+(?:\\.|[^\]\\])*+\]|\\.|.", re.S)
_MEMBER = re.compile(rb"\\?(.)(?:-\\?(.))?", re.S)
_FEW = 64  # "a few" names are one in this many
_SEARCHES_PER_INDEX = 32  # about so many searches of the names cost as much as listing their words
_SPACED = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))

Step = frozenset[int] | None  # the bytes that may come next, or None for a star


class Glob(NamedTuple):
    steps: tuple[Step, ...]
    prefix: bytes
    literals: tuple[bytes, ...]  # the runs of fixed text after the prefix
    well_formed: bool  # GNU ld makes do with a glob that is not, and lld refuses it


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


@lru_cache(maxsize=4096)
def parse_glob(pattern: str) -> Glob:
    steps: list[Step] = []
    well_formed = True
    for part in _PART.findall(encode(pattern)):
        if part.startswith(b"*"):
            steps.append(None)
        elif part == b"?":
            steps.append(_ANY)
        elif part.startswith(b"[") and part != b"[":
            negated = part[1] in b"!^"
            ranges = [(a[0], (b or a)[0]) for a, b in _MEMBER.findall(part[1 + negated : -1])]
            members = frozenset(byte for low, high in ranges for byte in range(low, high + 1))
            steps.append(_ANY - members if negated else members)
            well_formed &= all(low <= high for low, high in ranges)
        else:
            steps.append(frozenset() if part == b"\\" else frozenset(part[-1:]))
            well_formed &= part not in (b"[", b"\\")
    fixed = [min(step) if step and len(step) == 1 else 0 for step in steps]
    prefix, *rest = bytes(fixed).split(b"\0")
    return Glob(tuple(steps), prefix, tuple(filter(None, rest)), well_formed)


def example_of(pattern: str) -> str:
    """A name that the glob matches, and that another glob can match only by being as wide."""
    parts = []
    for is_star, steps in groupby(parse_glob(pattern).steps, lambda step: step is None):
        parts.append(b"\1" * 16 if is_star else bytes(min(step or {1}) for step in steps))
    return b"".join(parts).decode("utf-8", "surrogateescape")


class _Layout:
    """Names end to end, each followed by NUL."""

    def __init__(self, texts: Sequence[bytes]) -> None:
        self.joined = b"\0".join([*texts, b""])
        self.starts = [0, *accumulate(len(text) + 1 for text in texts)]
        self._masks: dict[frozenset[int], int] = {}

    @cached_property
    def _reversed(self) -> bytes:
        return self.joined[::-1]

    @cached_property
    def _edges(self) -> tuple[int, int]:
        ends = self._mask(frozenset([0]))
        return ends << 1 | 1, ends

    def _mask(self, members: frozenset[int]) -> int:
        if (mask := self._masks.get(members)) is None:
            digits = bytearray(b"0" * 256)
            for byte in members:
                digits[byte] = ord("1")
            mask = self._masks[members] = int(self._reversed.translate(digits) or b"0", 2)
        return mask

    def match(self, glob: Glob) -> int:
        """One bit for each name that matches, at its end."""
        reached, ends = self._edges
        for step in glob.steps:
            if step is None:
                inside = self._mask(_ANY)
                reached |= ((reached & inside) + inside) ^ inside
            elif not (reached := (reached & self._mask(step)) << 1):
                break
        return reached & ends

    def containing(self, text: bytes, low: int, high: int) -> Iterator[int]:
        """The index of each name in the range that has this text in it."""
        while (position := self.joined.find(text, self.starts[low], self.starts[high])) >= 0:
            low = bisect_right(self.starts, position)
            yield low - 1

    def indexes(self, ends: int) -> list[int]:
        found = []
        data = ends.to_bytes((ends.bit_length() + 7) // 8, "little")
        for match in re.finditer(rb"[^\0]", data):
            bits = match[0][0]
            while bits:
                position = match.start() * 8 + (bits & -bits).bit_length() - 1
                found.append(bisect_right(self.starts, position) - 1)
                bits &= bits - 1
        return found


def _words(text: bytes) -> list[bytes]:
    return text.translate(_SPACED).split()


class _Vocabulary:
    """The distinct words of some names."""

    def __init__(self, texts: Sequence[bytes]) -> None:
        holders = defaultdict(list)
        for index, text in enumerate(texts):
            for word in _words(text):
                holders[word].append(index)
        self._layout, self._holders = _Layout(list(holders)), list(holders.values())

    def holders(self, part: bytes) -> Iterator[int]:
        """The index of a name, each time that one of its words has this part."""
        for word in self._layout.containing(part, 0, len(self._holders)):
            yield from self._holders[word]


class GlobIndex:
    """Names, each with the text by which a map refers to it."""

    def __init__(self, names: Sequence[str], texts: Iterable[str]) -> None:
        encoded = list(map(encode, texts))
        order = sorted(range(len(names)), key=encoded.__getitem__)
        self._texts = [encoded[index] for index in order]
        self._names = [names[index] for index in order]
        self._searches = 0

    @cached_property
    def _vocabulary(self) -> _Vocabulary:
        return _Vocabulary(self._texts)

    @cached_property
    def _layout(self) -> _Layout:
        return _Layout(self._texts)

    @cached_property
    def _sample(self) -> bytes:
        return b"\0".join(self._texts[::_FEW])

    def equal_to(self, text: str) -> list[str]:
        wanted = encode(text)
        return self._names[bisect_left(self._texts, wanted) : bisect_right(self._texts, wanted)]

    def matching(self, pattern: str, seen: int = 0) -> tuple[list[str], int]:
        """The names that match, and a `seen` that lets the next call leave many of them out."""
        glob = parse_glob(pattern)
        low = bisect_left(self._texts, glob.prefix)
        high = bisect_right(self._texts, glob.prefix, low, key=lambda t: t[: len(glob.prefix)])
        if low == high or glob.steps[len(glob.prefix) :] == (None,):
            return self._names[low:high], seen
        few = self._narrow(glob, low, high)
        if few is None:
            ends = self._layout.match(glob) | seen
            return [self._names[index] for index in self._layout.indexes(ends ^ seen)], ends
        layout = _Layout([self._texts[index] for index in few])
        return [self._names[few[index]] for index in layout.indexes(layout.match(glob))], seen

    def _narrow(self, glob: Glob, low: int, high: int) -> Sequence[int] | None:
        """Those of the range that can match, if they are few."""
        limit = len(self._texts) // _FEW
        if high - low <= limit:
            return range(low, high)
        if not glob.literals:
            return None
        self._searches += 1
        parts = [word for text in glob.literals for word in _words(text)]
        if parts and self._searches > _SEARCHES_PER_INDEX:
            found = list(islice(self._vocabulary.holders(self._rarest(parts)), limit + 1))
            if len(found) <= limit:
                return sorted(set(found))
        holders = self._layout.containing(self._rarest(glob.literals), low, high)
        found = list(islice(holders, limit + 1))
        return found if len(found) <= limit else None

    def _rarest(self, texts: Iterable[bytes]) -> bytes:
        return min(texts, key=lambda text: (self._sample.count(text), -len(text)))
