"""Degrees of separation by breadth-first search: no annotations, a deque and a set."""

import random
from collections import deque

from napi_py import Sendable, SendableArray, field

SIZE = 5_000
SEARCHES = 32


class Member(Sendable):
    id: int
    friends: "SendableArray[Member]" = field(default_factory=SendableArray)

    def total_separation(self):
        # type: () -> int
        seen = {self.id}
        queue = deque([(self, 0)])
        total = 0
        while queue:
            member, hops = queue.popleft()
            total += hops
            for friend in member.friends:
                if friend.id not in seen:
                    seen.add(friend.id)
                    queue.append((friend, hops + 1))
        return total


def prepare(size, seed):
    # type: (int, int) -> list[Member]
    chance = random.Random(seed)
    members = [Member(number) for number in range(size)]
    for member in members:
        for other in chance.sample(members, 3):
            member.friends.append(other)
            other.friends.append(member)
    return members


def run(members, pool):
    # type: (list[Member], object) -> int
    return sum(member.total_separation() for member in members[:SEARCHES])
