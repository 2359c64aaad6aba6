import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from napi_py import Channel, TaskPool

sys.path.append(str(Path(__file__).parent))  # for the modules that hold the tasks

BACKENDS = ["threads", "interpreters"] if sys.version_info >= (3, 14) else ["threads"]


@pytest.fixture(scope="module", params=BACKENDS)
def backend(request):
    return request.param


@pytest.fixture(scope="module")
def pool(backend):
    """Two workers, shared by the tests of one file. No interpreter outlives that file."""
    with TaskPool(2, backend=backend) as pool:
        # Workers start on demand. Start both now, or the leak check would charge them to a test.
        go = Channel()
        waiting = [pool.submit(go.recv) for _ in range(2)]
        for _ in waiting:
            go.send(None)
        for future in waiting:
            future.result()
        yield pool


@pytest.fixture(autouse=True)
def _garbage_of_other_interpreters(request):
    """The leak check cannot collect a live worker's cycles, nor tell its globals from leaks."""
    shares_a_pool = {"pool", "single"} & {*request.fixturenames}
    if shares_a_pool and request.getfixturevalue("backend") == "interpreters":
        request.node.add_marker(pytest.mark.keeps_objects({"*": 50}), append=False)


@pytest.fixture
def start_python(tmp_path):
    """Starts Python in a folder of its own. `source`, if any, is saved there and run."""
    processes = []

    def start(source=None, *arguments):
        if source is not None:
            (tmp_path / "script.py").write_text(textwrap.dedent(source))
            arguments = ("script.py", *arguments)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        processes.append(
            subprocess.Popen([sys.executable, *arguments], text=True, cwd=tmp_path, **pipes)
        )
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()
