"""One addon binary, called from Python here and from JavaScript in Node.js."""

import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from harness import ROOT, Report, best_ns, compile_native

import napi_py

#: Each is the same in both languages.
CALLS = {
    "two numbers": "addon.add(1.5, 2.5)",
    "a string in and out": "addon.shout('hello')",
    "a method": "counter.next()",
    "16 bytes in place": "addon.invert(data)",
    "an options object": "addon.width({'width': 3, 'height': 4})",
}
QUEUE_LIMITS = {"no limit": 0, "a limit of 64": 64}
FLOOD, FLOODS, ROUNDS = 100_000, 3, 3

NODE_SCRIPT = """
const [path, calls, limits, flood, floods] = JSON.parse(process.argv[1]);
const addon = require(path), counter = new addon.Counter(), data = Buffer.alloc(16);
const clock = () => Number(process.hrtime.bigint());
(async () => {
  const best = {};
  const note = (name, ns) => best[name] = Math.min(best[name] ?? Infinity, ns);
  for (const [name, code] of Object.entries(calls)) {
    const run = new Function("addon", "counter", "data", `for (let i = 0; i < 5e4; i++) ${code}`);
    for (let round = 0; round < 15; round++) {
      const start = clock();
      run(addon, counter, data);
      note(name, (clock() - start) / 5e4);
    }
  }
  for (const [name, limit] of Object.entries(limits)) {
    for (let round = 0; round < floods; round++) {
      const start = clock();
      await addon.flood(number => {}, flood, limit);
      note(name, (clock() - start) / flood);
    }
  }
  console.log(JSON.stringify(best));
})();
"""


def time_node(path: Path) -> dict[str, float]:
    settings = json.dumps([str(path), CALLS, QUEUE_LIMITS, FLOOD, FLOODS])
    return dict(json.loads(subprocess.check_output(["node", "-e", NODE_SCRIPT, settings])))


def time_flood(addon: Any, limit: int) -> float:
    start = time.perf_counter_ns()
    addon.flood(lambda number: None, FLOOD, limit).result()
    return (time.perf_counter_ns() - start) / FLOOD


def time_python(path: Path) -> dict[str, float]:
    addon = napi_py.load(path)
    names = {"addon": addon, "counter": addon.Counter(), "data": bytearray(16)}
    best = {name: best_ns(code, **names) for name, code in CALLS.items()}
    for name, limit in QUEUE_LIMITS.items():
        best[name] = min(time_flood(addon, limit) for _ in range(FLOODS))
    return best


def main() -> None:
    report = Report("A Node-API addon, per call")
    if shutil.which("node") is None:
        report.note("Skipped: node is not installed.")
        report.print()
        return
    with tempfile.TemporaryDirectory() as folder:
        source = ROOT / "benchmarks" / "native" / "addon.c"
        path = compile_native(Path(folder, "addon.node"), source, flags=["-O2"], link=False)
        rounds = [(time_python(path), time_node(path)) for _ in range(ROUNDS)]
    for name in [*CALLS, *QUEUE_LIMITS]:
        ours, node = (min(times[side][name] for times in rounds) for side in (0, 1))
        case, target = (name, 1) if name in CALLS else (f"thread-safe function, {name}", 2)
        report.add(case, ours, node, "Node.js", target=target)
    report.note(f"Node.js {subprocess.check_output(['node', '--version'], text=True).strip()}")
    report.print()


if __name__ == "__main__":
    main()
