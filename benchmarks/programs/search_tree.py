"""A balanced search tree: recursion, optional fields, properties and many small objects."""

import random

from napi_py import Int32Array, Sendable, TaskPool

SIZE = 20_000


class Node(Sendable):
    key: int
    height: int = 1
    left: "Node | None" = None
    right: "Node | None" = None

    @property
    def lean(self) -> int:
        return height(self.left) - height(self.right)

    def measure(self) -> None:
        self.height = 1 + max(height(self.left), height(self.right))

    def rotate_left(self) -> "Node":
        top = self.right
        assert top is not None
        self.right, top.left = top.left, self
        self.measure()
        top.measure()
        return top

    def rotate_right(self) -> "Node":
        top = self.left
        assert top is not None
        self.left, top.right = top.right, self
        self.measure()
        top.measure()
        return top


def height(node: Node | None) -> int:
    return 0 if node is None else node.height


def insert(node: Node | None, key: int) -> Node:
    if node is None:
        return Node(key)
    if key < node.key:
        node.left = insert(node.left, key)
    elif key > node.key:
        node.right = insert(node.right, key)
    node.measure()
    lean = node.lean
    if lean > 1 and node.left is not None:
        if node.left.lean < 0:
            node.left = node.left.rotate_left()
        return node.rotate_right()
    if lean < -1 and node.right is not None:
        if node.right.lean > 0:
            node.right = node.right.rotate_right()
        return node.rotate_left()
    return node


class Tree(Sendable):
    root: Node | None = None

    def __contains__(self, key: int) -> bool:
        node = self.root
        while node is not None and node.key != key:
            node = node.left if key < node.key else node.right
        return node is not None

    def add_all(self, keys: Int32Array) -> None:
        for key in keys:
            self.root = insert(self.root, key)

    def count_below(self, limit: int) -> int:
        return sum(1 for key in range(limit) if key in self)


def prepare(size: int, seed: int) -> Int32Array:
    chance = random.Random(seed)
    return Int32Array([chance.randrange(8 * size) for _ in range(size)])


def run(keys: Int32Array, pool: TaskPool) -> int:
    tree = Tree()
    tree.add_all(keys)
    return tree.count_below(6 * len(keys)) * height(tree.root)
