"""Conway's game of life on an endless board: a set of cells, and counts keyed by tuples."""

import random
from collections import Counter

from napi_py import Sendable, SendableSet, TaskPool

SIZE = 120
GENERATIONS = 30
AROUND = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))


class Board(Sendable):
    alive: SendableSet[tuple[int, int]]
    generation: int = 0

    def step(self) -> None:
        neighbours: Counter[tuple[int, int]] = Counter()
        for x, y in self.alive:
            for dx, dy in AROUND:
                neighbours[x + dx, y + dy] += 1
        born: SendableSet[tuple[int, int]] = SendableSet()
        for cell, count in neighbours.items():
            if count == 3 or (count == 2 and cell in self.alive):
                born.add(cell)
        self.alive = born
        self.generation += 1


def prepare(size: int, seed: int) -> Board:
    chance = random.Random(seed)
    cells = [(x, y) for x in range(size) for y in range(size) if chance.random() < 0.35]
    return Board(SendableSet(cells))


def run(board: Board, pool: TaskPool) -> int:
    for _ in range(GENERATIONS):
        board.step()
    return len(board.alive)
