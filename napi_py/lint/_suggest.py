"""Near misses, for "did you mean"."""

import difflib
import math
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

_NEIGHBOURS = 8
_MAX_SUGGESTIONS = 200  # nobody reads more, and comparing names is slow
_MAX_LENGTH = 300


class Suggester:
    """Compares a name with those that sort beside it, read forwards and read backwards."""

    def __init__(self, candidates: Iterable[str], *, patient: bool = False) -> None:
        self._candidates = candidates
        self._left = math.inf if patient else _MAX_SUGGESTIONS

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {name.lower(): name for name in sorted(self._candidates)}

    @cached_property
    def _orders(self) -> dict[int, list[str]]:
        return {step: sorted(key[::step] for key in self._by_key) for step in (1, -1)}

    def closest(self, name: str) -> str | None:
        if not self._left or len(name) > _MAX_LENGTH:
            return None
        self._left -= 1
        key, near = name.lower(), set[str]()
        for step, order in self._orders.items():
            at = bisect_left(order, key[::step])
            near.update(word[::step] for word in order[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS])
        near = {word for word in near if self._by_key[word] != name}
        # A C++ function named without its parameters.
        found = sorted(word for word in near if word.startswith((key + "(", key + "[abi:")))
        found = found or difflib.get_close_matches(key, sorted(near), n=1, cutoff=0.8)
        return self._by_key[found[0]] if found else None


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """The end of an error message: empty, or a question."""
    closest = Suggester(candidates).closest(name)
    return f"; did you mean {closest!r}?" if closest else ""
