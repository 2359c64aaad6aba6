"""`napi-py stubs Index.d.ts`, and what mypy makes of its result."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from napi_py._command.main import main

INDEX = Path(__file__).with_name("Index.d.ts")
PRELUDE = """\
from collections.abc import Sequence
from typing import Literal, assert_type
import napi_py, entry
book = entry.Book("A")
"""
GOOD = [
    "assert_type(entry.add(1, 2.5), float)",
    "assert_type(entry.sum(3).result(), float)",
    "async def wait() -> None: assert_type(await entry.sum(3), float)",
    "def hear(tick: float, side: Literal['buy', 'sell']) -> None: entry.feed(1, hear)",
    "entry.feed(1, list[float]().append)",
    "entry.read('a', dict[object, str]().__setitem__)",
    "assert_type(entry.Atlas('A', 1).add(1, 2).pages['a'], entry.Book)",
    "assert_type(entry.Book.open('a').prices, napi_py.SendableArray[float])",
    "shared: napi_py.Sendable = book",
    "book.symbol = 'B'",
    "assert_type(entry.configure({'name': 'a', 'tags': [], 'max-age': 1}).retries, float | None)",
    "entry.configure(entry.configure({'name': 'a', 'tags': ['b'], 'from': {'x': 1, 'y': 2}}))",
    "assert_type(entry.find('a'), entry.Book | None)",
    "assert_type(entry.find(1, True), Sequence[entry.Book])",
    "assert_type(entry.digest(b'', napi_py.BigInt(1), entry.Level.Higher, 'fast').hex, str)",
    "entry.store([1, {'a': [None]}], True)",
    "assert_type(entry.str({'name': 'a'}), str)",
    "assert_type(entry.areaOf([{'x': 1, 'y': 2}]), float)",
    "assert_type(entry.util.Timer().elapsed() + len(entry.util.trim(entry.VERSION)), float)",
]
BAD = [
    "entry.add('a', 2)",
    "entry.add(a=1, b=2)",
    "entry.feed(1, str.upper)",
    "entry.read('a', dict[object, int]().__setitem__)",
    "entry.Book()",
    "book.depth = 1",
    "book.secret",
    "entry.configure({'tags': []})",
    "entry.configure({'name': 'a', 'tags': []}).name = 'b'",
    "entry.digest(b'', 1, 0)",
    "entry.digest(b'', napi_py.BigInt(1), 1)",
    "entry.store([object()])",
    "entry.Mode",
    "entry.notForwarded()",
]


@pytest.fixture
def stubs(tmp_path, monkeypatch, capsys):
    """Runs the command on a file or on bytes; gives its status, output and messages."""
    pytest.importorskip("tree_sitter_typescript")
    monkeypatch.chdir(tmp_path)

    def run(source, *options):
        if isinstance(source, bytes):
            Path("Index.d.ts").write_bytes(source)
            source, options = "Index.d.ts", ("-o", "-")
        return main(["stubs", str(source), *options]), *capsys.readouterr()

    return run


@pytest.mark.bulky
def test_mypy_accepts_the_stub_and_exactly_the_right_uses(stubs):
    pytest.importorskip("mypy")
    assert stubs(INDEX, "-o", "entry.pyi") == (
        0,
        "wrote entry.pyi\n",
        f"napi-py stubs: {INDEX}:47: keyof Options is written as Any\n",
    )
    Path("program.py").write_text(PRELUDE + "\n".join(GOOD + BAD))
    command = [sys.executable, "-m", "mypy", "--config-file=", "--strict", "program.py"]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    lines = Path("program.py").read_text().splitlines()
    refused = {lines[int(at) - 1] for at in re.findall(r"program\.py:(\d+): error", report)}
    assert (refused, re.findall(r"entry\.pyi:\d+: error", report)) == (set(BAD), []), report


def test_the_file_is_named_after_the_module(stubs):
    Path("libentry").mkdir()
    Path("libentry/Index.d.ts").write_text("export const a: number")
    assert stubs("libentry/Index.d.ts")[:2] == (0, "wrote libentry.pyi\n")
    assert "a: Final[float]" in Path("libentry.pyi").read_text()


@pytest.mark.parametrize(
    "source",
    [
        "declare namespace m { function f(): void } export default m",
        "declare namespace m { function f(): void } export = m",
        "declare const m: { f(): void }; export default m",
        "interface M { f: () => void } declare const m: M; export default m",
        "declare module 'libentry.so' { export function f(): void }",
        "declare function g(): void; declare function hidden(): void; export { g as f }",
    ],
)
def test_each_way_to_export_gives_the_same_module(stubs, source):
    assert stubs(source.encode()) == stubs(b"export function f(): void")


def test_a_file_from_windows_reads_like_any_other(stubs):
    source = '/** Gr\u00f6\u00dfe """\n * \\N */\nexport const gr\u00f6\u00dfe: () => void;\n'
    status, text, _ = stubs(source.replace("\n", "\r\n").encode("utf-8-sig"))
    assert (status, text, "") == stubs(source.encode())
    names = {}
    exec(text, names)
    assert names["gr\u00f6\u00dfe"].__doc__.split() == ["Gr\u00f6\u00dfe", '"""', "\\N"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"export const a: number;\nexport function f(a: ): void;", "Index.d.ts:2: "),
        ("export const a: number".encode("utf-16"), "Index.d.ts: it is not UTF-8"),
        (b"\nexport * from './gone'", "Index.d.ts:2: cannot find './gone'"),
        (b"export const a: " + b"Array<" * 2000 + b"1" + b">" * 2000, "nested too deeply"),
        ("absent.d.ts", "No such file"),
    ],
    ids=["syntax", "encoding", "import", "depth", "absent"],
)
def test_bad_input_gets_a_message(stubs, source, message):
    status, output, messages = stubs(source)
    assert (status, output) == (1, "")
    assert message in messages


def test_cycles_and_long_unions_end(stubs):
    source = "export * from './Index'; interface A extends B {} interface B extends A { a: A }"
    source += "type L<T> = T | L<T[]>; export function f(a: A, l: L<string>, u: "
    status, text, _ = stubs((source + " | ".join(map(str, range(1500))) + "): void").encode())
    assert status == 0
    assert "Literal[1499]" in text


def test_the_missing_extra_is_named(run_python):
    output = run_python(f"""
        import sys
        from napi_py._command.main import main
        sys.modules["tree_sitter_typescript"] = None
        sys.stderr = sys.stdout
        assert main(["stubs", {str(INDEX)!r}]) == 1
    """)
    assert "pip install 'napi-py[stubs]'" in output


def test_a_module_can_stand_behind_its_stub(run_python, build_native, tmp_path):
    """The manual's recipe."""
    source = tmp_path / "entry.c"
    source.write_text("""#include <node_api.h>
        NAPI_MODULE_INIT() { napi_set_named_property(env, exports, "me", exports); return exports; }
    """)
    library = build_native(source, shared=True, link=False)
    (tmp_path / "libentry.py").write_text(
        f"import sys, napi_py\nsys.modules[__name__] = napi_py.load({str(library)!r})"
    )
    run_python(
        "import libentry, libentry as again; from libentry import me; assert again is libentry"
    )
