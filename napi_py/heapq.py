"""Python's `heapq` for a `SendableArray`, which that module refuses. Lists work too.

A heap has the layout that `heapq` would give it. Each push or pop is one step, so threads may share
a heap with no lock, and one that fails changes nothing.
"""

from heapq import merge, nlargest, nsmallest

from ._native import (
    heapify,
    heapify_max,
    heappop,
    heappop_max,
    heappush,
    heappush_max,
    heappushpop,
    heappushpop_max,
    heapreplace,
    heapreplace_max,
)

__all__ = [
    "heapify",
    "heapify_max",
    "heappop",
    "heappop_max",
    "heappush",
    "heappush_max",
    "heappushpop",
    "heappushpop_max",
    "heapreplace",
    "heapreplace_max",
    "merge",
    "nlargest",
    "nsmallest",
]
