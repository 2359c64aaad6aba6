"""JSON Lines, the options of JSON, and tables, beside msgspec, orjson and pyarrow.

A sample is CPU time, the collector's threads included, over enough calls to take in collections.
"""

import collections
import dataclasses
import io
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import Any, Literal

import duckdb
import msgspec
import orjson
import pandas
import polars
import pyarrow
from harness import SCALE, Report, race, timer

from bench_ason import Event, Line, Order, PeerEvent, PeerOrder, log_record, order, rng
from napi_py import Sendable, SendableArray, as_table, ason, field

SIZES = (10, 20_000 * SCALE)
SAMPLE_RECORDS = 60_000
ROUNDS = 5


class Click(Sendable):
    kind: Literal["click"]
    user_id: int = field(alias="userId")
    x: float = 0.0


class Upload(Sendable):
    kind: Literal["upload"]
    user_id: int = field(alias="userId")
    content: bytes = b""


class PeerClick(msgspec.Struct, tag="click", tag_field="kind", rename="camel"):
    user_id: int
    x: float


class PeerUpload(msgspec.Struct, tag="upload", tag_field="kind", rename="camel"):
    user_id: int
    content: bytes


@dataclasses.dataclass
class Reading:
    sensor: str
    count: int
    value: float


def action() -> object:
    user = rng.randrange(10**6)
    is_click = rng.random() < 0.7
    return (
        PeerClick(user, round(rng.random(), 3)) if is_click else PeerUpload(user, rng.randbytes(48))
    )


def epoch_record() -> dict[str, Any]:
    return log_record() | {"time": 1_800_000_000 + rng.randrange(10**7)}


#: What makes a record, our type for it and msgspec's, and whether parsing is strict.
CASES: dict[str, tuple[Callable[[], object], Any, Any, bool]] = {
    "log, untyped": (log_record, None, Any, True),
    "log, typed": (log_record, Event, PeerEvent, True),
    "orders, typed": (order, Order, PeerOrder, True),
    "tags, aliases and bytes": (action, Click | Upload, PeerClick | PeerUpload, True),
    "epoch times": (epoch_record, Event, PeerEvent, False),
}


def nanoseconds_per_record(count: int, *calls: Callable[[], object]) -> list[float]:
    def sample(call: Callable[[], object]) -> float:
        repeats = max(2, SAMPLE_RECORDS // (count + 20))
        start = time.process_time()
        for _ in range(repeats):
            call()
        return (time.process_time() - start) / (repeats * count) * 1e9

    return list(race({call: partial(sample, call) for call in calls}, ROUNDS).values())


def lines_and_tables(name: str, count: int, reports: dict[str, Report]) -> None:
    make, own_type, peer_type, strict = CASES[name]
    encoder, decoder = msgspec.json.Encoder(), msgspec.json.Decoder(peer_type, strict=strict)
    text = encoder.encode_lines([make() for _ in range(count)])
    case = f"{name}: {count:,}"

    def load() -> Any:
        return ason.load_lines(io.BytesIO(text), type=own_type, strict=strict)

    streamed, kept, peer = nanoseconds_per_record(
        count,
        lambda: collections.deque(load(), 0),
        lambda: list(load()),
        lambda: decoder.decode_lines(text),
    )
    reports["stream"].add(case, streamed, peer, "msgspec", target=2)
    reports["list"].add(case, kept, peer, "msgspec", target=2)

    records, peer_records = SendableArray(load()), decoder.decode_lines(text)
    ours, peer = nanoseconds_per_record(
        count,
        lambda: ason.dump_lines(records, io.BytesIO()),
        lambda: io.BytesIO().write(encoder.encode_lines(peer_records)),
    )
    reports["dump"].add(case, ours, peer, "msgspec")

    document, plain = ason.dumpb(records), msgspec.to_builtins(peer_records)
    array_type = own_type and SendableArray[own_type]
    ours, parse, peer = nanoseconds_per_record(
        count,
        lambda: pyarrow.table(as_table(records)),
        lambda: ason.loads(document, type=array_type),
        lambda: pyarrow.Table.from_pylist(plain),
    )
    reports["table"].add(case, ours, parse, "our parse", target=1 if count > SIZES[0] else None)
    reports["table"].add(case, ours, peer, "from_pylist", target=2)


def python_objects(count: int, report: Report) -> None:
    readings = [Reading(f"s{i}", i, round(rng.random(), 4)) for i in range(count)]
    paths = [{"id": i, "path": PurePath(f"/data/{i}")} for i in range(count)]
    for name, value, options in (
        ("dataclasses", readings, {}),
        ("default=", paths, {"default": str}),
    ):
        ours, peer = nanoseconds_per_record(
            count, partial(ason.dumpb, value, **options), partial(orjson.dumps, value, **options)
        )
        report.add(f"{name}: {count:,}", ours, peer, "orjson")


class StrictOrder(PeerOrder, forbid_unknown_fields=True):
    pass


def parse_options(count: int, report: Report) -> None:
    orders = orjson.dumps([order() for _ in range(count)])
    floats = json.dumps([{"v": rng.choice([rng.random(), float("nan")])} for _ in range(count)])
    cases: dict[str, tuple[Any, Any, str]] = {
        "forbid_unknown=": (
            partial(ason.loads, orders, type=SendableArray[Order], forbid_unknown=True),
            partial(msgspec.json.Decoder(list[StrictOrder]).decode, orders),
            "msgspec",
        ),
        "allow_nan=": (
            partial(ason.loads, floats, allow_nan=True),
            partial(json.loads, floats),
            "json",
        ),
    }
    for name, (ours, peer, peer_name) in cases.items():
        our_ns, peer_ns = nanoseconds_per_record(count, ours, peer)
        report.add(f"{name}: {count:,}", our_ns, peer_ns, peer_name, target=2)


def data_frames(count: int, report: Report) -> None:
    """The peer is each library's own way with a list of dicts. DuckDB's goes through pyarrow."""
    rows = [{"sku": f"SKU-{n}", "count": n % 20, "price": n / 100} for n in range(count)]
    records, connection = SendableArray(Line(**row) for row in rows), duckdb.connect()

    def total(table: object) -> object:
        return connection.from_arrow(table).sum("price").fetchall()

    cases = {
        "polars": (polars.DataFrame, polars.DataFrame),
        "pandas": (pandas.DataFrame.from_arrow, pandas.DataFrame),
        "DuckDB": (total, lambda plain: total(pyarrow.Table.from_pylist(plain))),
    }
    for name, (from_table, from_rows) in cases.items():
        samplers = (
            timer(lambda make=from_table: make(as_table(records))),
            timer(partial(from_rows, rows)),
        )  # type: ignore[misc]
        ours, peer = (ns / count for ns in race(dict(enumerate(samplers)), ROUNDS).values())
        report.add(f"into {name}: {count:,}", ours, peer, "from dicts", target=2)


def main() -> None:
    reports = {
        "stream": Report("load_lines, one record at a time, beside decode_lines; per record"),
        "list": Report("load_lines into a list, beside decode_lines; per record"),
        "dump": Report("dump_lines, beside encode_lines; per record"),
        "table": Report("as_table into pyarrow; per record"),
        "frames": Report("as_table into other libraries; per record"),
        "options": Report("Options of loads; per record"),
        "objects": Report("dumpb of Python objects; per record"),
    }
    for count in SIZES:
        for name in CASES:
            lines_and_tables(name, count, reports)
        python_objects(count, reports["objects"])
        parse_options(count, reports["options"])
        data_frames(count, reports["frames"])
    for report in reports.values():
        report.print()


if __name__ == "__main__":
    main()
