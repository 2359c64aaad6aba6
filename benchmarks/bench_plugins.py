"""A native thread calls a Python plug-in through `napi_py_call`, beside pybind11 at its best."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pybind11
from harness import Report, compile_native, race

from napi_py import Sendable, jit

SOURCE = Path(__file__).parent / "native" / "plugin_calls.cpp"


class Reading(Sendable):
    level: float = 3.0


def calibrate(reading: Reading, gain: float) -> float:
    return reading.level * gain + 1


def calibrate_for_peer(reading: Reading, gain: float) -> float:
    return reading.level * gain + 1


def main(folder: str) -> None:
    sys.path.append(folder)
    import plugin_calls

    def ours() -> float:
        # The host alone holds the object, so each interpreted call makes a proxy for it.
        return plugin_calls.time_ours("__main__:calibrate", Reading)

    ours()
    jit.wait()
    ns = race(
        {
            "ours": ours,
            "pointer": lambda: plugin_calls.time_pybind11(calibrate_for_peer, False),
            "wrapper": lambda: plugin_calls.time_pybind11(calibrate_for_peer, True),
        },
        rounds=5,
    )
    report = Report(f"A native thread calls a plug-in, NAPI_PY_JIT={os.environ['NAPI_PY_JIT']}")
    case = "an object and a number"
    report.add(case, ns["ours"], ns["pointer"], "pybind11, a pointer", target=2)
    report.add(case, ns["ours"], ns["wrapper"], "pybind11, its wrapper kept", target=2)
    report.note(f"pybind11 {pybind11.__version__} keeps its thread state and the function.")
    report.print()


if __name__ == "__main__" and sys.argv[1:]:
    main(sys.argv[1])
elif __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        flags = ["-O2", "-DNDEBUG", "-fvisibility=hidden", "-isystem", pybind11.get_include()]
        compile_native(Path(temporary) / "plugin_calls.so", SOURCE, flags=flags)
        for mode in "auto", "off":
            command = [sys.executable, __file__, temporary]
            subprocess.run(command, check=True, env=os.environ | {"NAPI_PY_JIT": mode})
