"""One addon binary, called from Python here and from JavaScript in Node.js."""

import asyncio
import ctypes
import json
import random
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import ROOT, SCALE, SEED, Report, best_ns, compile_native

import napi_py

NATIVE = ROOT / "benchmarks" / "native"
ITEMS, BYTES = 20_000 * SCALE, 1_000_000 * SCALE
FLOOD, WORKS, ROUNDS, SAMPLES = 100_000 * SCALE, 1000, 2, 5


class Case(NamedTuple):
    python: str
    #: Empty if it is the same.
    javascript: str = ""
    #: How many things one run does. The row gives the time of one.
    count: int = 1
    target: float | None = None


def flood(has_callback: bool, limit: int) -> Case:
    python, javascript = ("ignore", "ignore") if has_callback else ("None", "null")
    rest = f"{FLOOD}, {limit})"
    return Case(
        f"addon.flood({python}, {rest}.result()",
        f"await addon.flood({javascript}, {rest}",
        FLOOD,
        2,
    )


CASES = {
    "two numbers": Case("addon.add(1.5, 2.5)", target=1),
    "a string in and out": Case("addon.shout('hello')", target=1),
    "a method": Case("counter.next()", target=1),
    "16 bytes in place": Case("addon.invert(small_buffer)", target=1),
    "an options object": Case("addon.width({'width': 3, 'height': 4})", target=1),
    "a callback": Case("addon.call(ignore, 1)", target=1),
    "two numbers, with keep_gil": Case("add(1.5, 2.5)", "addon.add(1.5, 2.5)", target=1),
    "a method, with keep_gil": Case("advance()", "counter.next()", target=1),
    "a list of numbers, per item": Case("addon.sum(numbers)", count=ITEMS),
    "a list of records, per item": Case("addon.sum(records, 'price')", count=ITEMS),
    "a large dict, per item": Case("addon.sum_values(prices)", count=ITEMS),
    "a returned array, per item": Case(
        f"list(addon.count_to({ITEMS}))", f"[...addon.count_to({ITEMS})]", ITEMS
    ),
    "ASCII in and out, per 1,000": Case("addon.copy_text(plain)", count=BYTES // 1000),
    "Unicode in and out, per 1,000": Case("addon.copy_text(accented)", count=BYTES // 1000),
    "bytes, per 1,000": Case("addon.checksum(frozen)", count=BYTES // 1000),
    "a bytearray, per 1,000": Case("addon.checksum(buffer)", count=BYTES // 1000),
    "a NumPy array, per 1,000": Case(
        "addon.checksum(pixels)", "addon.checksum(buffer)", BYTES // 1000
    ),
    "async work, one at a time": Case("addon.later().result()", "await addon.later()"),
    "async work, awaited together": Case(
        "run(together())",
        f"await Promise.all(Array.from({{length: {WORKS}}}, () => addon.later()))",
        WORKS,
    ),
    "thread-safe function, no limit": flood(True, 0),
    "thread-safe function, a limit of 64": flood(True, 64),
    "thread-safe function, C alone": flood(False, 0),
}

#: What CPython takes with none of our code, and the case that cannot be faster than that.
FLOORS = {
    "floor: an empty C function": (Case("floor.nothing(1.5, 2.5)"), "two numbers"),
    "floor: one that releases the GIL": (Case("floor.release(1.5, 2.5)"), "two numbers"),
    "floor: a callback that takes the GIL": (
        Case("floor.call_back(ignore, 1000)", count=1000),
        "thread-safe function, no limit",
    ),
}

NODE_SCRIPT = """
const [path, cases, samples, data] = JSON.parse(require("fs").readFileSync(0, "utf8"));
const addon = require(path), AsyncFunction = (async () => {}).constructor;
const names = {...data, addon, counter: new addon.Counter(), ignore: number => {},
  small_buffer: Buffer.alloc(16), frozen: Buffer.from(data.plain), buffer: Buffer.from(data.plain)};
(async () => {
  const best = {};
  for (const [name, code] of Object.entries(cases)) {
    const run = new (code.startsWith("await") ? AsyncFunction : Function)(
      "loops", ...Object.keys(names), `for (let i = 0; i < loops; i++) ${code}`);
    best[name] = Infinity;
    for (let loops = 1, left = samples; left > 0; ) {
      const start = process.hrtime.bigint();
      await run(loops, ...Object.values(names));
      const ns = Number(process.hrtime.bigint() - start);
      best[name] = Math.min(best[name], ns / loops);
      ns < 5e6 ? loops *= 2 : left--;
    }
  }
  console.log(JSON.stringify(best));
})();
"""


def make_data() -> dict[str, Any]:
    rng = random.Random(SEED)
    numbers = [rng.uniform(0, 100) for _ in range(ITEMS)]
    prices = {f"item {rng.getrandbits(48):x}": number for number in numbers}
    return {
        "numbers": numbers,
        "prices": prices,
        "records": [{"name": name, "price": p, "stock": int(p)} for name, p in prices.items()],
        "plain": "".join(rng.choices("etaoin shrdlu", k=BYTES)),
        "accented": "".join(rng.choices("etaoin shrdlué€", k=BYTES)),
    }


def time_node(path: Path, data: dict[str, Any]) -> dict[str, float]:
    cases = {name: case.javascript or case.python for name, case in CASES.items()}
    settings = json.dumps([str(path), cases, SAMPLES, data])
    output = subprocess.check_output(["node", "-e", NODE_SCRIPT], input=settings, text=True)
    return {name: ns / CASES[name].count for name, ns in json.loads(output).items()}


def time_python(addon: Any, floor: Any, data: dict[str, Any]) -> dict[str, float]:
    async def together() -> None:
        for promise in [addon.later() for _ in range(WORKS)]:
            await promise

    frozen = data["plain"].encode()
    names = data | {"addon": addon, "counter": addon.Counter(), "ignore": lambda number: None}
    names |= {"small_buffer": bytearray(16), "frozen": frozen, "buffer": bytearray(frozen)}
    names |= {
        "pixels": np.array(bytearray(frozen)),
        "floor": floor,
        "together": together,
        "run": asyncio.run,
    }
    names |= {"add": napi_py.keep_gil(addon.add), "advance": napi_py.keep_gil(addon.Counter().next)}
    best = {}
    for name, case in (CASES | {name: case for name, (case, _) in FLOORS.items()}).items():
        # A statement is unrolled, which a long case has no time for.
        code = case.python if case.count == 1 else eval(f"lambda: {case.python}", dict(names))
        best[name] = best_ns(code, SAMPLES, **names) / case.count
    return best


def load_floor(folder: str) -> Any:
    source = NATIVE / "cpython_floor.c"
    library = ctypes.PyDLL(compile_native(Path(folder, "floor.so"), source, flags=["-O2"]))
    library.floor_module.restype = ctypes.py_object
    return library.floor_module()


def main() -> None:
    report = Report("A Node-API addon")
    if shutil.which("node") is None:
        report.note("Skipped: node is not installed.")
        report.print()
        return
    with tempfile.TemporaryDirectory() as folder:
        source = NATIVE / "addon.c"
        path = compile_native(Path(folder, "addon.node"), source, flags=["-O2"], link=False)
        addon, floor, data = napi_py.load(path), load_floor(folder), make_data()
        rounds = [(time_python(addon, floor, data), time_node(path, data)) for _ in range(ROUNDS)]
    ours, node = (
        {name: min(times[name] for times in side) for name in side[0]}
        for side in zip(*rounds, strict=True)
    )
    for name, case in CASES.items():
        report.add(name, ours[name], node[name], "Node.js", target=case.target)
    for name, (_, bounded) in FLOORS.items():
        report.add(name, ours[name], node[bounded], f"Node.js, {bounded.split(',')[0]}")
    report.note(f"Node.js {subprocess.check_output(['node', '--version'], text=True).strip()}")
    report.note(
        f"Bulk cases have {ITEMS:,} items or {BYTES:,} characters, which Node never copies."
    )
    report.note("A floor is plain CPython, with none of our code.")
    report.print()


if __name__ == "__main__":
    main()
