"""Writes a snapshot of a heap with a leak, and prints what read_snapshot.cjs must find in it."""

import json
import sys

from napi_py import Sendable, SendableArray, SendableArrayBuffer, SendableMap, gc

NOTE = 'naïve "😀" \\\n'


class Order(Sendable):
    note: str
    attachment: SendableArrayBuffer


class Cache(Sendable):
    by_day: SendableMap


orders = SendableArray(Order(NOTE, SendableArrayBuffer(1000)) for _ in range(100))
cache = Cache(SendableMap({"monday": orders}))
del orders
census = gc.census()
gc.write_snapshot(sys.argv[1])
expected = {"note": NOTE, "orders": census.classes["Order"], "bytes": gc.stats().live_bytes}
print(json.dumps(expected))
