"""The closest gene to each read: dynamic programming over strings, in rows of local lists."""

import random

from napi_py import Sendable, SendableArray, TaskPool

SIZE = 60
GAP = 2


class Gene(Sendable):
    name: str
    bases: str
    matches: int = 0


def distance(left: str, right: str) -> int:
    previous = [GAP * column for column in range(len(right) + 1)]
    for row, ours in enumerate(left, 1):
        current = [GAP * row]
        for column, theirs in enumerate(right, 1):
            swap = previous[column - 1] + (ours != theirs)
            current.append(min(swap, previous[column] + GAP, current[-1] + GAP))
        previous = current
    return previous[-1]


def assign(read: str, genes: SendableArray[Gene]) -> int:
    scores = [distance(read, gene.bases) for gene in genes]
    best = min(scores)
    genes[scores.index(best)].matches += 1
    return best


def prepare(size: int, seed: int) -> tuple[list[str], SendableArray[Gene]]:
    chance = random.Random(seed)
    genes = SendableArray(Gene(f"g{n}", "".join(chance.choices("ACGT", k=48))) for n in range(12))
    reads = [
        "".join(base for base in genes[chance.randrange(12)].bases if chance.random() > 0.1)
        for _ in range(size)
    ]
    return reads, genes


def run(state: tuple[list[str], SendableArray[Gene]], pool: TaskPool) -> int:
    reads, genes = state
    total = sum(pool.map(assign, reads, [genes] * len(reads)))
    return total + max(gene.matches for gene in genes)
