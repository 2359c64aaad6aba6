"""Tells what a test has left alive in the shared heap from what rightly lasts.

Classes and `@sendable` functions last as long as the process, so a test that defines one, or is the
first to use a built-in one, may leave its parts. Nothing else may grow, not even by one object.
"""

from __future__ import annotations

import collections
import functools
import gc
from collections.abc import Mapping

import napi_py

#: A layout has an entry of at least this size for each name that it keeps alive.
_LAYOUT_BYTES_PER_NAME = 16
_TUPLE_BYTES_PER_ITEM = 8
#: Finalizers release references, which lets further objects die in the next collection.
_MOST_COLLECTIONS = 4


@functools.cache
def _make_what_first_use_makes() -> None:
    """The well-known symbols, two tables and one name last from their first use, by any test."""
    from napi_py import _native

    _ = napi_py.global_object().Symbol
    _native.get_tag("date", False)
    napi_py.shared_module("napi_py.pool.launches", napi_py.ConcurrentMap)

    class KeepsAName(napi_py.Sendable):
        _napiwrapper: int  # the key that every Sendable object made in C has

    _symbols_at_start()


def take_census() -> napi_py.gc.Census:
    """What is alive, apart from caches that a program fills and that have a bound."""
    from napi_py import _native

    _make_what_first_use_makes()
    _native.ason_schemas.clear()
    napi_py.gc.collect()
    return napi_py.gc.census()


@functools.cache
def _symbols_at_start() -> int:
    return napi_py.gc.census().classes["(symbol)"].instances


def _unexplained(earlier: napi_py.gc.Census, kept: Mapping[str, int]) -> dict[str, int]:
    now = take_census()
    growth = now.growth(earlier)
    counts = +collections.Counter({name: usage.instances for name, usage in growth.items()})
    sizes = +collections.Counter({name: usage.bytes for name, usage in growth.items()})
    functions = counts["Function"] + counts["local Function"]
    captures = min(counts["SendableEnv"], functions)
    names = functions + sizes["(layouts)"] // _LAYOUT_BYTES_PER_NAME
    if captures:
        names += captures + sizes["Tuple"] // _TUPLE_BYTES_PER_ITEM
    # The process keeps one cell for each enum member that it has met, with its three parts.
    members = {name: count for name, count in counts.items() if name.startswith("enum:")}
    names += 3 * sum(members.values())
    lasting = {
        **members,
        "(bigint)": 2 * sum(members.values()),  # the value and the twin of a large IntEnum
        "Function": counts["Function"],
        "local Function": counts["local Function"] if counts["(layouts)"] else 0,
        "(layouts)": counts["(layouts)"],
        "(accessor)": functions,
        # The key "sendableElements" is made with the first C class, and outlasts it.
        "(symbol)": int(earlier.classes["(symbol)"].instances == _symbols_at_start()),
        "Object": functions,  # prototypes
        "local Object": functions,
        "SendableEnv": captures,
        # Of the captured names, and of their values; and the key of a union of flags.
        "Tuple": 2 * captures + sum(members.values()),
        # Each env keeps the last string that it gave to Python. Collecting clears only our own.
        "(string)": names + len(now.envs) - 1,
    }
    excess = counts - collections.Counter(lasting) - collections.Counter(kept)
    return dict(excess) if excess.total() > kept.get("*", 0) else {}


def leaks_since(earlier: napi_py.gc.Census, kept: Mapping[str, int]) -> dict[str, int]:
    """How many objects of each class have leaked since the census, beyond those in `kept`.

    There, "*" stands for objects of any class.
    """
    for _ in range(_MOST_COLLECTIONS):
        if not _unexplained(earlier, kept):
            return {}
        gc.collect()  # Python's cycles may hold proxies. It is slow, so it comes only now.
    return _unexplained(earlier, kept)
