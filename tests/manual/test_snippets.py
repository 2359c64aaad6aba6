"""The manual shows only C and C++ that a test runs."""

import os
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PRICING = """
from napi_py import methods_of

@methods_of("shop.Order")
class Order:
    def weight(self):
        return self.quantity * 10

def quote(order):
    return 12 / order.quantity
"""
SHOP = """
from napi_py import Sendable

class Order(Sendable):
    price: float
"""
USE_SIM = """
import napi_py, sim
print(sim.Entity(1, x=0, vx=2, name="orc").step(0.5))
addon = napi_py.load(sim.__file__)
print(addon.spawn("elf").step(addon.MAX_SPEED))
"""


def with_modules_in(folder):
    path = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")]).rstrip(os.pathsep)
    return os.environ | {"PYTHONPATH": path}


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == 0, result.stderr
    return result


def test_the_core_snippets_do_what_their_pages_say(build_native):
    assert "local handle\n   -> Session\n" in run(build_native(HERE / "core.c")).stdout


def test_the_embedding_snippets_make_a_working_host(build_native, tmp_path):
    (tmp_path / "pricing.py").write_text(PRICING)
    host = build_native(HERE / "embedding.c", embed=True)
    result = run(host, env=with_modules_in(tmp_path))
    assert result.stdout == "4\n40\n"
    assert "in quote" in result.stderr
    assert "ZeroDivisionError" in result.stderr


def test_the_typed_snippets_work_as_a_module_and_as_a_host(build_native):
    library = build_native(HERE / "sim.cpp", shared=True)
    (library.parent / "ai.py").write_text("def threat(boss): return 10 * boss.x + boss.score")
    (library.parent / "shop.py").write_text(SHOP)
    env = with_modules_in(library.parent)
    assert run(sys.executable, "-Pc", USE_SIM, env=env).stdout == "1.0\n9.5\n"
    host = build_native(library, embed=True)  # the library has the main function
    assert run(host, env=env).stdout == "boss II: threat 11, price 9.5\n"


def test_no_page_holds_c_of_its_own():
    pages = list((HERE.parents[1] / "docs").glob("*.rst"))
    block = re.compile(r"\.\. code-block:: (c|c\+\+|cpp)$", re.MULTILINE)
    assert pages
    assert [page.name for page in pages if block.search(page.read_text("utf-8"))] == []
