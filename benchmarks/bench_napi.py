"""Node-API calls, beside the same C source as an addon in Node.js and Bun."""

import functools
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from harness import ROOT, SCALE, SEED, Report, compile_native, race

NATIVE = Path(__file__).parent / "native"
FLAGS = ["-O2", f"-DSCALE={SCALE}", f"-DSEED={SEED}"]
OURS = {"Sendable": ["-DPROGRAM", "-DSENDABLE"], "local": ["-DPROGRAM"]}
# The event loop runs between samples, so that the peers can run their finalizers.
DRIVER = """
const { onLine } = require("./calls.node");
require("readline").createInterface({ input: process.stdin }).on("line", onLine);
"""

Times = Mapping[str, Mapping[str, float]]


def find_peers() -> dict[str, str]:
    found = {
        name: shutil.which(name) or shutil.which(name, path=ROOT / "build/node_modules/.bin")
        for name in ("bun", "node")
    }
    for name, path in found.items():
        if path:
            print(name, subprocess.check_output([path, "--version"], text=True).strip())
        else:
            print(f"{name} was not found, so its target is MISSED for want of a figure")
    return {name: path for name, path in found.items() if path}


def sample(host: "subprocess.Popen[str]", case: str) -> float:
    assert host.stdin is not None
    assert host.stdout is not None
    print(case, file=host.stdin, flush=True)
    if not (reply := host.stdout.readline()):
        raise SystemExit(f"{host.args!r} ended with status {host.wait()} in the case {case!r}")
    return float(reply)


def time_source(source: Path, peers: Mapping[str, str]) -> Times:
    """The best time of each case in each host."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        compile_native(folder / "calls.node", source, flags=FLAGS, link=False)
        (folder / "driver.cjs").write_text(DRIVER)
        commands = {name: [path, str(folder / "driver.cjs")] for name, path in peers.items()}
        for kind, flags in OURS.items():
            commands[kind] = [str(compile_native(folder / kind, source, flags=FLAGS + flags))]
        pipe = subprocess.PIPE
        hosts = {
            name: stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
            for name, command in commands.items()
        }
        return {
            case: race({name: functools.partial(sample, hosts[name], case) for name in hosts}, 5)
            for case in re.findall(r'(?:CASE|TIMED)\("([^"]+)"', source.read_text())
        }


def main() -> None:
    peers = find_peers()
    calls = time_source(NATIVE / "napi_calls.c", peers)
    report = Report("Node-API calls on Sendable objects")
    for peer, target in {"bun": 3, "node": 5}.items():
        if peer in peers:
            for case, best in calls.items():
                report.add(case, best["Sendable"], best[peer], peer)
            report.add_mean(peer, target=target)
    report.print()

    jobs = time_source(NATIVE / "napi_jobs.c", peers)
    for title, kind, times in [
        ("The same calls on local objects", "local", calls),
        ("Larger jobs on Sendable objects", "Sendable", jobs),
        ("Larger jobs on local objects", "local", jobs),
    ]:
        report = Report(title)
        for case, best in times.items() if peers else ():
            report.add(case, best[kind], min(best[peer] for peer in peers), "the faster peer")
        if peers:
            report.add_mean("the faster peer")
            report.print()


if __name__ == "__main__":
    main()
