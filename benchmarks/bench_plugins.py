"""A native thread calls a Python plug-in through `napi_py_call`, beside pybind11 at its best."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import pybind11
from harness import Report, compile_native, race

from napi_py import Sendable, jit

SOURCE = Path(__file__).parent / "native" / "plugin_calls.cpp"


class Reading(Sendable):
    level: float = 3.0


def calibrate(reading: Reading, gain: float) -> float:
    return reading.level * gain + 1


def calibrate_interpreted(reading: Reading, gain: float) -> float:
    try:
        return reading.level * gain + 1
    except* ArithmeticError:  # the compiler refuses this, and it costs the interpreter nothing
        raise


def time_plug_in(report: Report, case: str, plug_in: Callable[..., float]) -> None:
    import plugin_calls

    def ours() -> float:
        # The host alone holds the object, so each interpreted call makes a proxy for it.
        return plugin_calls.time_ours(f"__main__:{plug_in.__name__}", Reading)

    ours()
    jit.wait()
    samplers = {
        "ours": ours,
        "pointer": lambda: plugin_calls.time_pybind11(calibrate_interpreted, False),
        "wrapper": lambda: plugin_calls.time_pybind11(calibrate_interpreted, True),
    }
    ns = race(samplers, rounds=5)
    report.add(case, ns["ours"], ns["pointer"], "pybind11, a pointer", target=2)
    report.add(case, ns["ours"], ns["wrapper"], "pybind11, its wrapper kept", target=2)
    report.note(str(jit.explain(plug_in)).splitlines()[0])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O2", "-DNDEBUG", "-fvisibility=hidden", "-isystem", pybind11.get_include()]
        compile_native(Path(folder) / "plugin_calls.so", SOURCE, flags=flags)
        sys.path.append(folder)
        report = Report("A native thread calls a plug-in with an object and a number")
        time_plug_in(report, "compiled", calibrate)
        time_plug_in(report, "interpreted", calibrate_interpreted)
        report.note(f"pybind11 {pybind11.__version__} keeps its thread state and the function.")
        report.print()
