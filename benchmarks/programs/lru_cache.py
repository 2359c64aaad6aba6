"""A cache that drops what was used least lately: item dunders, a shared map and a linked ring."""

import random

from napi_py import Int32Array, Sendable, SendableMap, TaskPool, field

SIZE = 280_000
CAPACITY = 2_000


class Entry(Sendable):
    key: int
    value: float
    older: "Entry | None" = None
    newer: "Entry | None" = None


class Cache(Sendable):
    capacity: int
    entries: SendableMap[int, Entry] = field(default_factory=SendableMap)
    oldest: Entry | None = None
    newest: Entry | None = None
    evictions: int = 0

    def __len__(self) -> int:
        return len(self.entries)

    def __contains__(self, key: int) -> bool:
        return key in self.entries

    def __getitem__(self, key: int) -> float:
        entry = self.entries[key]
        if entry is not self.newest:
            self._unlink(entry)
            self._link(entry)
        return entry.value

    def __setitem__(self, key: int, value: float) -> None:
        if len(self) >= self.capacity and (victim := self.oldest):
            self._unlink(victim)
            del self.entries[victim.key]
            self.evictions += 1
        self.entries[key] = entry = Entry(key, value)
        self._link(entry)

    def _unlink(self, entry: Entry) -> None:
        if entry.older:
            entry.older.newer = entry.newer
        else:
            self.oldest = entry.newer
        if entry.newer:
            entry.newer.older = entry.older
        else:
            self.newest = entry.older

    def _link(self, entry: Entry) -> None:
        entry.older, entry.newer = self.newest, None
        if self.newest:
            self.newest.newer = entry
        else:
            self.oldest = entry
        self.newest = entry


def replay(requests: Int32Array) -> float:
    cache = Cache(capacity=CAPACITY)
    total = 0.0
    for key in requests:
        if key not in cache:
            cache[key] = key**0.5
        total += cache[key]
    return total + cache.evictions


def prepare(size: int, seed: int) -> Int32Array:
    draw = random.Random(seed).random
    return Int32Array([int(20_000 * draw() ** 6) for _ in range(size)])


def run(requests: Int32Array, pool: TaskPool) -> float:
    return pool.submit(replay, requests).result()
