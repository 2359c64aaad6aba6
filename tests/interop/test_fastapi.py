"""Sendables as the requests and responses of the real FastAPI, called within this process."""

import asyncio
import datetime as dt
from typing import Any

import pytest

import napi_py
from napi_py import Sendable, SendableArray, SendableMap, field, share

fastapi = pytest.importorskip("fastapi")
httpx = pytest.importorskip("httpx")


class Item(Sendable):
    name: str
    countries: SendableArray[str] = field(default_factory=SendableArray)


class Bag(SendableArray[int]):
    label: str = "bag"


class Names(SendableArray[str]):
    pass


def nested():
    return {
        "countries": share(["US", "DE"]),
        "empty": share([]),
        "points": share([(1, 2), (1, 3)]),
        "map": share({"set": {"US"}, "days": [dt.date(2027, 1, 2)]}),
        "items": [Item("a", share(["US"])), SendableArray([Item("b")])],
        "numbers": (napi_py.Int8Array([1]), napi_py.BitVector([1]), napi_py.ason.loads('{"a":[]}')),
        "subclasses": [Names(["US"]), Bag([1])],
    }


NESTED = {
    "countries": ["US", "DE"],
    "empty": [],
    "points": [[1, 2], [1, 3]],
    "map": {"set": ["US"], "days": ["2027-01-02"]},
    "items": [{"name": "a", "countries": ["US"]}, [{"name": "b", "countries": []}]],
    "numbers": [[1], [1], {"a": []}],
    "subclasses": [["US"], {"label": "bag", "__items__": [1]}],
}
app = fastapi.FastAPI()
app.get("/untyped")(nested)
app.get("/any", response_model=dict[str, Any])(nested)


@app.post("/item")
def add_country(item: Item) -> Item:
    item.countries.append(type(item).__name__)
    return item


@app.post("/items")
async def by_name(items: SendableArray[Item]) -> SendableMap[str, Item]:
    return SendableMap({item.name: item for item in items})


def call(method, path, body=None):
    async def request():
        transport = httpx.ASGITransport(app)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await client.request(method, path, json=body)

    response = asyncio.run(request())
    return response.status_code, response.json()


def test_a_class_is_a_request_and_a_response():
    answer = {"name": "a", "countries": ["US", "Item"]}
    assert call("POST", "/item", {"name": "a", "countries": ["US"]}) == (200, answer)


def test_a_container_is_a_request_and_a_response():
    assert call("POST", "/items", [{"name": "a"}]) == (200, {"a": {"name": "a", "countries": []}})


def test_a_bad_request_says_where():
    status, answer = call("POST", "/item", {"name": "a", "countries": ["US", 1]})
    assert (status, answer["detail"][0]["loc"]) == (422, ["body", "countries", 1])


@pytest.mark.parametrize("path", ["/untyped", "/any"])
def test_containers_come_out_right_wherever_they_are(path):
    assert call("GET", path) == (200, NESTED)


def test_openapi_describes_the_class():
    described = app.openapi()["components"]["schemas"]["Item"]
    assert described["required"] == ["name"]
    assert described["properties"]["countries"]["items"] == {"type": "string"}


@pytest.mark.parametrize("order", [1, -1])
def test_either_may_be_imported_first(run_python, order):
    imports = ["from napi_py import Int8Array", "from fastapi.encoders import jsonable_encoder"]
    source = "\n".join([*imports[::order], "print(jsonable_encoder(Int8Array([1])))"])
    assert run_python(source) == "[1]\n"
