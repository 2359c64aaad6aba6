"""PageRank in batches on a pool: sums over generator expressions that chase links."""

import random

from napi_py import Sendable, SendableArray, TaskPool, field

SIZE = 8_000
ROUNDS = 16
BATCHES = 4
DAMPING = 0.85


class Page(Sendable):
    rank: float
    next_rank: float = 0.0
    links: "SendableArray[Page]" = field(default_factory=SendableArray)
    cited_by: "SendableArray[Page]" = field(default_factory=SendableArray)


def gather(batch: SendableArray[Page], floor: float) -> None:
    for page in batch:
        votes = sum(source.rank / len(source.links) for source in page.cited_by)
        page.next_rank = floor + DAMPING * votes


def publish(batch: SendableArray[Page]) -> float:
    change = 0.0
    for page in batch:
        change += abs(page.next_rank - page.rank)
        page.rank = page.next_rank
    return change


def prepare(size: int, seed: int) -> SendableArray[Page]:
    chance = random.Random(seed)
    pages = [Page(1 / size) for _ in range(size)]
    for page in pages:
        for target in chance.choices(pages, k=chance.randint(1, 9)):
            page.links.append(target)
            target.cited_by.append(page)
    return SendableArray(pages)


def run(pages: SendableArray[Page], pool: TaskPool) -> float:
    step = -(-len(pages) // BATCHES)
    batches = [pages[start : start + step] for start in range(0, len(pages), step)]
    change = 0.0
    for _ in range(ROUNDS):
        list(pool.map(gather, batches, [(1 - DAMPING) / len(pages)] * BATCHES))
        change += sum(pool.map(publish, batches))
    return change
