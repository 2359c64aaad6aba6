import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pycparser.c_generator import CGenerator

from napi_py import _cheader
from napi_py._cheader import HeaderError, read_headers

GNU_C = """\
#include <complex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <pthread.h>
typedef int handler(int);
typedef struct __attribute__((packed)) { int a; _Static_assert(1, ";}"); } packed;
extern __thread int counter;
int plain(FILE *__restrict file, va_list arguments, pthread_mutex_t *mutex, div_t d);
handler by_typedef;
__typeof__(plain) by_typeof;
extern int (*pointer)(void), second(void);
double complex
    on_next_line(__int128_t wide) __attribute__((deprecated("no; {")));
static int later_static(void);
int later_static(void);
static const packed zero = {0};
static inline int helper(int x) { return ({ __asm__ volatile(""); x; }); }
"""


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "api.h").write_text(text, encoding="utf-8")
        return read_headers([tmp_path / "api.h"], **options)

    return read


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def names(headers):
    return sorted(declaration.name for declaration in headers.declarations)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_lists_external_names_with_kind_and_line(read, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    assert [(d.name, d.kind, d.line) for d in read(GNU_C, compiler=compiler).declarations] == [
        ("counter", "variable", 8),
        ("plain", "function", 9),
        ("by_typedef", "function", 10),
        ("by_typeof", "function", 11),
        ("pointer", "variable", 12),
        ("second", "function", 12),
        ("on_next_line", "function", 14),
    ]


@pytest.mark.skipif(not shutil.which("gcc"), reason="no gcc")
@pytest.mark.parametrize("header", ["stdlib.h", "pthread.h", "unistd.h", "signal.h"])
def test_finds_the_functions_that_gcc_lists(header, tmp_path):
    path, listing = f"/usr/include/{header}", tmp_path / "aux"
    command = ["gcc", "-D_GNU_SOURCE", "-fsyntax-only", "-aux-info", listing, "-xc", path]
    subprocess.run(command, check=True)
    expected = re.findall(rf"/\* {path}:\d+:NC \*/ extern .*?(\w+) \((?!\*)", listing.read_text())
    found = read_headers([path], defines=["_GNU_SOURCE"], compiler="gcc").declarations
    assert expected
    assert {d.name for d in found if d.kind == "function"} == set(expected)


def test_asm_label_is_the_symbol(read):
    found = read('int a(void), b(void) __asm__("" "b" "64"); int a(void) asm("a2");').declarations
    assert [(d.name, d.symbol) for d in found] == [("a", "a2"), ("b", "b64")]


def test_visibility_comes_from_attributes_and_pragmas(read):
    headers = read("""
        #define HIDDEN __attribute__((__visibility__("hidden")))
        HIDDEN int h1(void), h2(void);
        int v1(void), h3(void) HIDDEN, v2(void);
        extern int h4 HIDDEN, v3;
        #pragma GCC visibility push(hidden)
        int h5(void);
        __attribute__((visibility("default"))) int v4(void);
        #pragma GCC visibility pop
        int v5(void);
        [[gnu::visibility("hidden")]] int h6(void);
    """)
    assert len(headers.declarations) == 11
    assert all(d.hidden == d.name.startswith("h") for d in headers.declarations)


def test_inline_definition_is_marked(read):
    found = read("inline int f(void) { return 1; } int g(void);").declarations
    assert [(d.name, d.inline) for d in found] == [("f", True), ("g", False)]


def test_reads_c23_and_accented_names(read):
    text = "enum e : unsigned char { A }; [[nodiscard]] bool café(enum e); constexpr int k = 1;"
    assert names(read(text)) == ["café"]


def test_bom_crlf_and_latin1_comments_read_like_a_clean_header(tmp_path):
    (tmp_path / "api.h").write_bytes(b"\xef\xbb\xbf#pragma once\r\n/* \xe9 */\r\nint f(void);\r\n")
    assert [(d.name, d.line) for d in read_headers([tmp_path]).declarations] == [("f", 3)]


def test_macros_choose_the_api(read):
    text = "int a(void);\n#if LEVEL > 1\nint b(void);\n#endif\n"
    assert names(read(text)) == ["a"]
    assert names(read(text, defines=["LEVEL=2"])) == ["a", "b"]


def test_nodes_regenerate_own_declarations_only(read):
    headers = read("""
        #include <stdint.h>
        typedef enum { A = 1 << 2, B = -1 } kind;
        struct point { int32_t x : 3; };
        __attribute__((visibility("default"))) kind f(const struct point *p, ...);
    """)
    assert [" ".join(CGenerator().visit(node).split()) for node in headers.nodes] == [
        "typedef enum { A = 1 << 2, B = -1 } kind",
        "struct point { int32_t x : 3; }",
        "kind f(const struct point *p, ...)",
    ]


def test_directory_is_entered_through_its_umbrella_header(tmp_path):
    write_tree(
        tmp_path / 'my "é" dir',
        {
            "lib/a_part.h": "#ifndef IN\n#error use lib.h\n#endif\nint part(time_t);",
            "lib/lib.h": "#include <time.h>\n#define IN\n#include <lib/a_part.h>\n#undef IN",
            "lib/time.h": '#if 0\n#include "optional.h"\n#endif\nint now(void);',
            "lib/optional.h": "int optional(void);",
            "lib/win32.h": "#include <windows.h>",
        },
    )
    headers = read_headers([tmp_path / 'my "é" dir'], exclude=["win*.h"])
    assert names(headers) == ["now", "optional", "part"]
    assert all('my "é" dir' in d.file for d in headers.declarations)


def test_named_header_reaches_a_directory_through_foreign_files(tmp_path):
    write_tree(
        tmp_path,
        {
            "fcntl.h": '#include <fcntl.h>\n#include "foreign.h"',
            "foreign.h": '#define IN\n#include "parts/a.h"\n#undef IN',
            "parts/a.h": "#ifndef IN\n#error not alone\n#endif\nint part(void);",
        },
    )
    assert names(read_headers([tmp_path / "parts", tmp_path / "fcntl.h"])) == ["part"]


def test_cxx_headers_are_set_aside(tmp_path):
    write_tree(
        tmp_path,
        {
            "c.h": '#ifdef __cplusplus\nextern "C" {\n#endif\nint f(void);\n/*\nclass a; */',
            "d.h": '#if WITH_CXX\n#include "facade.h"\nextern "C"\n#endif\nint g(void);',
            "facade.h": "#ifndef F\n#define F\n#include <string>\nnamespace n {}\n#endif",
            "umbrella.h": '#include "facade.h"',
        },
    )
    headers = read_headers([tmp_path])
    assert names(headers) == ["f", "g"]
    assert headers.cxx_files == (str(tmp_path / "facade.h"), str(tmp_path / "umbrella.h"))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("int a;\n#include <absent.h>\n", 2, "absent.h"),
        ("int a;\n\n#error stop\n", 3, "stop"),
        ("int a;\nunknown_t f(void);\n", 2, "cannot parse"),
        ("int a;\nint f(unknown_t x);\n", 2, "cannot parse"),
        ("int a;\n\nint f(void)\n", 3, "ends inside"),
        ("int a;\nstruct s { int b;\n", 2, "ends inside"),
        ("int a;\nint @;\n", 2, "cannot parse"),
        ("int a;\n} int b;\n", 2, "cannot parse"),
    ],
)
def test_bad_header_is_reported_with_its_place(read, tmp_path, text, line, cause):
    with pytest.raises(HeaderError, match=cause) as caught:
        read(text)
    assert (caught.value.file, caught.value.line) == (str(tmp_path / "api.h"), line)


def test_missing_compiler_is_named(read):
    with pytest.raises(HeaderError, match="cannot run the C compiler 'no-such-cc'"):
        read("int a;", compiler="no-such-cc")


def test_reads_from_a_source_tree_with_nothing_built(tmp_path):
    package = Path(_cheader.__file__).parents[1]
    shutil.copytree(package / "_cheader", tmp_path / "napi_py" / "_cheader")
    for file in package.glob("__init__.py*"):
        shutil.copy(file, tmp_path / "napi_py")
    (tmp_path / "api.h").write_text("int a;")
    code = (
        "import sys; sys.path.insert(0, '.'); from napi_py._cheader import read_headers; "
        "print(read_headers(['api.h']).declarations[0].name)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) == b"a\n"
