"""The manual shows only C and C++ that a test runs."""

import os
import re
import subprocess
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


def run(program, **options):
    result = subprocess.run([program], capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == 0, result.stderr
    return result


def test_the_core_snippets_do_what_their_pages_say(build_native):
    assert "local handle\n   -> Session\n" in run(build_native(HERE / "core.c")).stdout


def test_the_embedding_snippets_make_a_working_host(build_native, tmp_path):
    (tmp_path / "pricing.py").write_text(PRICING)
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]).rstrip(os.pathsep)
    host = build_native(HERE / "embedding.c", embed=True)
    result = run(host, env=os.environ | {"PYTHONPATH": path})
    assert result.stdout == "4\n40\n"
    assert "in quote" in result.stderr
    assert "ZeroDivisionError" in result.stderr


def test_no_page_holds_c_of_its_own():
    pages = list((HERE.parents[1] / "docs").glob("*.rst"))
    block = re.compile(r"\.\. code-block:: (c|c\+\+|cpp)$", re.MULTILINE)
    assert pages
    assert [page.name for page in pages if block.search(page.read_text("utf-8"))] == []
