"""pydantic, FastAPI and other processes, each beside the same work on dataclasses and lists.

Arguments name the parts to run, such as `pickles`.
"""

import asyncio
import dataclasses
import datetime as dt
import importlib.metadata
import json
import logging
import multiprocessing
import pickle
import sys
import types
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import cloudpickle
import httpx
from distributed import Client, LocalCluster
from fastapi import FastAPI
from harness import SCALE, Report, race, timer
from joblib import Parallel, delayed
from pydantic import TypeAdapter

from napi_py import Sendable, SendableArray, Snapshot, by_value, field, share

SIZES = (10, 10_000 * SCALE)
ROUNDS = 5


class User(Sendable):
    id: int
    name: str
    score: float


class Team(Sendable):
    id: int
    tags: SendableArray[str]


class RenamedUser(Sendable):
    id: int
    login: str = field(renamed_from="name")
    score: float


@dataclasses.dataclass
class PlainUser:
    id: int
    name: str
    score: float


@dataclasses.dataclass
class PlainTeam:
    id: int
    tags: list[str]


def users(count: int) -> list[dict[str, Any]]:
    return [{"id": n, "name": f"user {n}", "score": n / 7} for n in range(count)]


def teams(count: int) -> list[dict[str, Any]]:
    return [{"id": n, "tags": ["red", f"t{n}"]} for n in range(count)]


def compare(
    report: Report, case: str, ours: Callable[[], object], plain: Callable[[], object]
) -> None:
    ns = race({"ours": timer(ours), "plain": timer(plain)}, ROUNDS)
    report.add(case, ns["ours"] / 1000, ns["plain"] / 1000, "plain", unit="us")


def validation(report: Report) -> None:
    kinds = (
        (users, SendableArray[User], list[PlainUser]),
        (teams, SendableArray[Team], list[PlainTeam]),
    )
    for rows, *annotations in kinds:
        adapters = list(map(TypeAdapter, annotations))
        for size in SIZES:
            text, what = json.dumps(rows(size)), f"{size:,} {rows.__name__}"
            compare(
                report, f"validate_json {what}", *(partial(a.validate_json, text) for a in adapters)
            )
            dumps = (partial(a.dump_json, a.validate_json(text)) for a in adapters)
            compare(report, f"dump_json {what}", *dumps)


def requests(report: Report) -> None:
    app = FastAPI()

    @app.post("/ours")
    async def ours(body: SendableArray[User]) -> SendableArray[User]:
        return body

    @app.post("/plain")
    async def plain(body: list[PlainUser]) -> list[PlainUser]:
        return body

    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")
    headers = {"content-type": "application/json"}
    with asyncio.Runner() as runner:

        def post(path: str, text: str) -> None:
            runner.run(client.post(path, content=text, headers=headers)).raise_for_status()

        for size in SIZES:
            text = json.dumps(users(size))
            posts = (partial(post, path, text) for path in ("/ours", "/plain"))
            compare(report, f"FastAPI echo of {size:,} users", *posts)


def round_trip(prepare: Callable[[Any], object], value: object) -> object:
    return pickle.loads(pickle.dumps(prepare(value)))


def pickles(report: Report) -> None:
    start = dt.datetime(2027, 1, 1)
    inputs = {
        "10 numbers": list(range(10)),
        "10,000 records": users(10_000),
        "5,000 datetimes": [start + dt.timedelta(seconds=n) for n in range(5000)],
        "5,000 long texts": [f"{n} " + "word " * 40 for n in range(5000)],
        "5,000 accented texts": [f"{n} " + "café " * 40 for n in range(5000)],
        "10 MB of bytes": [bytes(range(250)) * 40_000],
    }
    for name, plain in inputs.items():
        for prepare in (by_value, Snapshot):
            ours = partial(round_trip, prepare, share(plain))
            compare(
                report, f"{prepare.__name__} {name}", ours, partial(round_trip, lambda x: x, plain)
            )


def renaming(report: Report) -> None:
    for size in SIZES:
        stored = pickle.dumps(Snapshot(SendableArray(User(**row) for row in users(size))))
        plain = pickle.dumps([PlainUser(**row) for row in users(size)])
        with mock.patch.dict(globals(), User=RenamedUser):
            compare(
                report,
                f"load {size:,} users with a renamed field",
                partial(pickle.loads, stored),
                partial(pickle.loads, plain),
            )


def echo(value: object) -> object:
    return value


def echoes(report: Report, name: str, send: Callable[[object], object]) -> None:
    for size in SIZES:
        shared = SendableArray(User(**row) for row in users(size))
        plain = [PlainUser(**row) for row in users(size)]
        ours = partial(lambda value: send(by_value(value)), shared)
        compare(report, f"{name} echo of {size:,} users", ours, partial(send, plain))


def processes(report: Report) -> None:
    echoes(report, "cloudpickle", lambda value: pickle.loads(cloudpickle.dumps(value)))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        echoes(report, "multiprocessing", lambda value: pool.apply(echo, [value]))
    with Parallel(2) as parallel:
        echoes(report, "joblib", lambda value: parallel([delayed(echo)(value)]))
    cluster = LocalCluster(
        n_workers=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.ERROR,
    )
    with cluster, Client(cluster) as client:
        # Inside an object, since Dask would search a list item by item, for seconds.
        def send(value: object) -> object:
            (sent,) = client.scatter([types.SimpleNamespace(value=value)], hash=False)
            return client.submit(echo, sent).result()

        echoes(report, "Dask", send)


def main() -> None:
    report = Report("Other libraries")
    for part in (validation, requests, pickles, renaming, processes):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part(report)
    names = "pydantic", "fastapi", "cloudpickle", "joblib", "distributed"
    report.note(", ".join(f"{name} {importlib.metadata.version(name)}" for name in names))
    report.print()


if __name__ == "__main__":
    main()
