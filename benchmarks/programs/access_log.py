"""A summary of a web server's log: string methods, f-strings and counting in dicts."""

import random
from collections import defaultdict

from napi_py import Sendable, SendableArray, SendableMap, SendableSet, field

SIZE = 20_000
PASSES = 8


class Summary(Sendable):
    hits: SendableMap[str, int] = field(default_factory=SendableMap)
    failing: SendableSet[str] = field(default_factory=SendableSet)

    def read(self, lines):
        # type: (SendableArray[str]) -> int
        traffic = defaultdict(int)  # type: defaultdict[str, int]
        for line in lines:
            if not line or line.startswith("#"):
                continue
            client, method, target, status, size = line.strip().split(" ")
            path, _, query = target.partition("?")
            section = path.split("/")[1].lower()
            if path.endswith((".png", ".css")):
                section = "static"
            label = f"{method} /{section}"
            self.hits[label] = self.hits.get(label, 0) + 1
            if status[0] == "5" and "retry" not in query:
                self.failing.add(path)
            if size.isdigit():
                traffic[client] += int(size)
        return max(traffic.values()) + len(", ".join(sorted(traffic)))


def prepare(size, seed):
    # type: (int, int) -> SendableArray[str]
    chance = random.Random(seed)
    pick = chance.choice
    lines = SendableArray(["# client method target status size"])
    for _ in range(size):
        folder = pick(["Shop", "shop", "blog", "api", "help", "café"])
        page = f"{chance.randrange(300)}{pick(['', '', '.html', '.png', '.css'])}"
        lines.append(
            f"10.0.{chance.randrange(4)}.{chance.randrange(250)} {pick(['GET', 'GET', 'POST'])} "
            f"/{folder}/{page}{pick(['', '', '?page=2', '?retry=1'])} "
            f"{pick([200, 200, 200, 304, 404, 503])} {pick(['-', chance.randrange(90_000)])}\n"
        )
    return lines


def run(lines, pool):
    # type: (SendableArray[str], object) -> int
    summary = Summary()
    busiest = sum(summary.read(lines) for _ in range(PASSES))
    return busiest + max(summary.hits.values()) + len(summary.failing)
