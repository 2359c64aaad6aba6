"""Node-API calls on Sendable objects, beside the same C source as an addon in Node.js and Bun."""

import functools
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from harness import ROOT, Report, compile_native, race

SOURCE = Path(__file__).parent / "native" / "napi_calls.c"
TARGETS = {"bun": 2, "node": 5}
# The event loop runs between samples, so that the peers can run their finalizers.
DRIVER = """
const { onLine } = require("./calls.node");
require("readline").createInterface({ input: process.stdin }).on("line", onLine);
"""


def find_peer(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path=ROOT / "build/node_modules/.bin")


def sample(host: "subprocess.Popen[str]", case: str) -> float:
    assert host.stdin is not None
    assert host.stdout is not None
    print(case, file=host.stdin, flush=True)
    if not (reply := host.stdout.readline()):
        raise SystemExit(f"{host.args!r} ended with status {host.wait()} in the case {case!r}")
    return float(reply)


def main() -> None:
    report = Report("Node-API calls on Sendable objects")
    cases = re.findall(r'CASE\("([^"]+)"', SOURCE.read_text())
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        program = compile_native(folder / "calls", SOURCE, flags=["-O2", "-DSENDABLE"])
        compile_native(folder / "calls.node", SOURCE, flags=["-O2"], link=False)
        (folder / "driver.cjs").write_text(DRIVER)

        commands = {"ours": [str(program)]}
        for name in TARGETS:
            if peer := find_peer(name):
                commands[name] = [peer, str(folder / "driver.cjs")]
                version = subprocess.check_output([peer, "--version"], text=True).strip()
                report.note(f"{name} {version}")
            else:
                report.note(f"{name} was not found, so its target is MISSED for want of a figure")

        pipe = subprocess.PIPE
        hosts = {
            name: stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
            for name, command in commands.items()
        }
        times = {
            case: race({name: functools.partial(sample, hosts[name], case) for name in hosts}, 5)
            for case in cases
        }

    for name, target in TARGETS.items():
        if name in hosts:
            for case, best in times.items():
                report.add(case, best["ours"], best[name], name)
            report.add_mean(name, target=target)
    report.print()


if __name__ == "__main__":
    main()
