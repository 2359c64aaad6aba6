import json
import stat
import threading
from typing import Any

import pytest

import napi_py
from napi_py import Channel, ConcurrentMap, Sendable, SendableArray, SendableMap, SendableSet, gc


class Leaked(Sendable):
    payload: Any = None


class Holder(Sendable):
    held: Any = None


def edges(path):
    return [step.edge for step in path.steps]


def test_the_census_counts_a_class_and_charges_backing_stores_to_their_owners(scale):
    count = scale(1000)
    before = gc.census()
    items = SendableArray(Leaked() for _ in range(count))
    buffer = napi_py.SendableArrayBuffer(100_000)
    growth = gc.census().growth(before)
    assert growth["Leaked"] == (count, 16 * count, 0)
    assert growth["SendableArray"].instances == 1
    assert growth["SendableArray"].bytes >= 8 * count
    assert next(iter(growth)) == "SendableArrayBuffer"
    assert "SendableArrayBuffer" in str(gc.census())
    del items, buffer
    assert "Leaked" not in gc.census().classes


def test_the_census_accounts_for_every_live_byte():
    kept = napi_py.share({"a": [1, (2, "x"), b"y"], "b": {2**70, 2**52}, "c": bytearray(9)})
    kept["d"] = channel = Channel()
    channel.send(Leaked("text"))
    assert sum(usage.bytes for usage in gc.census().classes.values()) == gc.stats().live_bytes


def test_the_census_lists_the_env_of_each_thread_and_counts_proxies():
    before, during = gc.census(), []
    proxies = [Leaked() for _ in range(5)]
    thread = threading.Thread(target=lambda: during.append(gc.census()))
    thread.start()
    thread.join()
    (new_env,) = during[0].envs.keys() - before.envs.keys()
    assert during[0].envs[new_env].local_handles == 0
    assert during[0].roots["proxy"] >= before.roots.get("proxy", 0) + len(proxies)


def test_a_path_names_the_root_and_every_field_index_and_key():
    target = Leaked()
    root = Holder(SendableMap({'clé "1"': SendableArray([0, 0, (1, ConcurrentMap({7: target}))])}))
    path = gc.path_to(target)
    assert (path.root, path.env) == ("proxy", None)
    assert edges(path) == ["", ".held", '["clé "1""]', "[2]", "[1]", "[7]"]
    assert str(path).startswith("proxy\n  -> Holder\n  .held -> SendableMap\n")
    assert path.steps[-1].name == "Leaked"
    root.held = None
    assert gc.path_to(target) is None


@pytest.mark.parametrize(
    ("hold", "edge"),
    [
        (lambda x: SendableSet([x]), "<member>"),
        (lambda x: SendableMap([(x, 1)]), "<key>"),
        (lambda x: SendableMap([(Holder(), x)]), "[<Holder>]"),
        (lambda x: SendableMap([(None, x)]), "[null]"),
        (lambda x: SendableMap([("é" * 5000, x)]), f'["{"é" * 511}'),
    ],
)
def test_a_path_leads_through_keys_and_members(hold, edge):
    target = Leaked()
    holder = hold(target)
    assert edges(gc.path_to(target)) == ["", edge]
    del holder


@pytest.mark.keeps_objects({"Holder": 1})  # the shared module
def test_a_path_starts_at_a_shared_module():
    registry = napi_py.shared_module("tests.leaks", Holder)
    registry.held = target = Leaked()
    del registry
    path = gc.path_to(target)
    napi_py.shared_module("tests.leaks").held = None
    assert (path.root, edges(path)) == ("shared module", ["", ".held"])


def test_an_index_counts_from_the_arrays_present_start():
    array = SendableArray([1, 2, target := Leaked()])
    array.pop(0)
    assert edges(gc.path_to(target)) == ["", "[1]"]


def test_a_path_finds_an_item_that_waits_in_a_channel():
    channel = Channel()
    channel.send(Leaked())
    assert [step.name for step in gc.path_to_instance(Leaked).steps] == ["Channel", "Leaked"]


def test_a_cycle_does_not_keep_itself():
    target = Leaked()
    target.payload = target
    assert gc.path_to(target) is None
    holder = Holder(target)
    assert edges(gc.path_to(holder.held)) == ["", ".held"]


def test_the_typical_instance_is_one_of_the_many(scale):
    innocent = Leaked()
    cache = Holder(SendableArray(Leaked() for _ in range(scale(100))))
    assert edges(gc.path_to_instance("Leaked"))[:2] == ["", ".held"]
    del innocent, cache
    assert gc.path_to_instance(Leaked) is None


def test_a_long_chain_needs_no_stack_and_prints_folded(scale):
    count = scale(200_000)
    head = target = Leaked()
    for _ in range(count):
        head = Holder(head)
    path = gc.path_to(target)
    assert len(path.steps) == count + 1
    assert str(path).splitlines()[2] == f"  .held -> Holder ({count - 1:,} times)"


@pytest.mark.parametrize("find", [gc.path_to, gc.path_to_instance])
def test_what_is_not_in_the_heap_has_no_path(find):
    with pytest.raises(TypeError, match="list"):
        find([])


def read_snapshot(file):
    """The name, id, size and edges of each node."""
    data = json.loads(file.read_text("ascii"))
    strings, nodes, links = data["strings"], data["nodes"], iter(data["edges"])
    assert len(nodes) == 7 * data["snapshot"]["node_count"]
    assert len(data["edges"]) == 3 * data["snapshot"]["edge_count"] == 3 * sum(nodes[4::7])
    triples = zip(links, links, links, strict=True)

    def edge():
        kind, name, to = next(triples)
        return name if kind == 1 else strings[name], strings[nodes[to + 1]]

    rows = zip(nodes[1::7], nodes[2::7], nodes[3::7], nodes[4::7], strict=True)
    return [(strings[n], id_, size, [edge() for _ in range(count)]) for n, id_, size, count in rows]


def test_a_snapshot_holds_every_live_object_under_a_lasting_id(tmp_path):
    text = 'q"\\\0\n é 😀 \ud800'
    kept = Holder(Leaked(text))
    file = tmp_path / "héap.heapsnapshot"
    gc.write_snapshot(file)
    nodes = read_snapshot(file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert sum(size > 0 for _, _, size, _ in nodes) == gc.stats().live_objects
    assert len({id_ for _, id_, _, _ in nodes}) == len(nodes)
    (leaked,) = [node for node in nodes if ("payload", text) in node[3]]
    kept.held = SendableArray([Holder(), kept.held])
    gc.write_snapshot(str(file))
    assert leaked in read_snapshot(file)


@pytest.mark.parametrize(
    ("file", "reason"), [("absent/x", "No such file"), ("/dev/full", "No space left")]
)
def test_a_snapshot_that_cannot_be_written_says_why(tmp_path, file, reason):
    with pytest.raises(OSError, match=reason):
        gc.write_snapshot(tmp_path / file)
