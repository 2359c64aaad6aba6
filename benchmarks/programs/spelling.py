"""Spelling suggestions: a trie in shared maps, walked with rows of an edit-distance table."""

import random

from napi_py import Sendable, SendableMap, TaskPool, field

SIZE = 32
WORDS = 5_000


class Trie(Sendable):
    word: str | None = None
    children: "SendableMap[str, Trie]" = field(default_factory=SendableMap)

    def add(self, word: str) -> None:
        node = self
        for letter in word:
            if letter not in node.children:
                node.children[letter] = Trie()
            node = node.children[letter]
        node.word = word

    def suggest(self, typed: str, limit: int = 2) -> str:
        found: list[tuple[int, str]] = []
        self._search(typed, list(range(len(typed) + 1)), limit, found)
        found.sort()
        return " ".join(word for _, word in found[:5])

    def _search(
        self, typed: str, above: list[int], limit: int, found: list[tuple[int, str]]
    ) -> None:
        for letter, child in self.children.items():
            row = [above[0] + 1]
            for column, wanted in enumerate(typed, 1):
                replace = above[column - 1] + (wanted != letter)
                row.append(min(row[-1] + 1, above[column] + 1, replace))
            if child.word is not None and row[-1] <= limit:
                found.append((row[-1], child.word))
            if min(row) <= limit:
                child._search(typed, row, limit, found)


def prepare(size: int, seed: int) -> tuple[Trie, list[str]]:
    chance = random.Random(seed)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(4, 9))) for _ in range(WORDS)]
    trie = Trie()
    for word in words:
        trie.add(word)
    return trie, [word[:2] + "e" + word[3:] for word in words[:size]]


def run(state: tuple[Trie, list[str]], pool: TaskPool) -> int:
    trie, mistakes = state
    return sum(len(trie.suggest(typed)) for typed in mistakes)
