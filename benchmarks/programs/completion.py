"""Completing what a user types: a trie of shared maps, searched with an explicit stack."""

import random

from napi_py import Sendable, SendableArray, SendableMap, TaskPool, field

SIZE = 20_000


class Node(Sendable):
    uses: int = 0
    children: "SendableMap[str, Node]" = field(default_factory=SendableMap)

    def learn(self, word: str) -> None:
        node = self
        for letter in word:
            if letter not in node.children:
                node.children[letter] = Node()
            node = node.children[letter]
        node.uses += 1

    def suggest(self, prefix: str, most: int) -> list[str]:
        node = self
        for letter in prefix:
            child = node.children.get(letter)
            if child is None:
                return []
            node = child
        found = []
        stack = [(prefix, node)]
        while stack:
            word, node = stack.pop()
            if node.uses:
                found.append((-node.uses, word))
            for letter, below in node.children.items():
                stack.append((word + letter, below))
        return [word for _, word in sorted(found)[:most]]


def type_text(words: SendableArray[str]) -> int:
    root = Node()
    saved = 0
    for word in words:
        if word in root.suggest(word[:3], 3):
            saved += len(word) - 3
        root.learn(word)
    return saved


def prepare(size: int, seed: int) -> SendableArray[str]:
    chance = random.Random(seed)
    letters = "eeettaaooinnsshrdlucmfwyp"
    known = ["".join(chance.choices(letters, k=chance.randint(4, 9))) for _ in range(size // 4)]
    return SendableArray(known[int(len(known) * chance.random() ** 3)] for _ in range(size))


def run(words: SendableArray[str], pool: TaskPool) -> int:
    return pool.submit(type_text, words).result()
