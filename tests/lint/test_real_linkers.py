"""Seeded random scripts, linked for real, export exactly what the lint predicts.

NAPI_PY_LINT_SCRIPTS sets how many scripts, and NAPI_PY_LINT_LLD which lld.
"""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from napi_py.lint import InputError, Settings, check, predict_exports

SCRIPTS = int(os.environ.get("NAPI_PY_LINT_SCRIPTS", "120"))
PROGRAMS = {"ld": "ld.bfd", "lld": os.environ.get("NAPI_PY_LINT_LLD", "ld.lld")}

C_NAMES = ["f", "foo", "foo2", "fob", "bar", "baz_x", "global", "local"]
CXX_NAMES = [
    "_ZN1n1A1fEv",
    "_ZN1n1A1fEi",
    "_ZN1n1AC1Ev",
    "_ZN1n1AC2Ev",
    "_ZN1n1AD1Ev",
    "_ZTVN1n1AE",
]
CXX_NAMES += ["_ZN1n1tIiEET_S1_", "_ZN1n1vE", "_Z1oRSo", "_Z1zDn", "_ZN1n1sB5cxx11Ev"]
SYMVERS = ["old@V1", "old@@V2", "fork@V2", "fresh@@V1"]
C_ENTRIES = [*C_NAMES, "old", "fork", "fresh", "absent", '"foo"', '"f*"', "f\\oo", "_ZN1n1A1fEv"]
C_ENTRIES += ["f*", "fo*", "foo*", "*o*", "ba?", "[a-c]*", "[!f]*", "[^b]o?", "**", "_Z*", "*_?"]
CXX_ENTRIES = [
    "n::*",
    "n::A::*",
    '"n::A::f(int)"',
    "n::A::f",
    "n::v",
    '"n::A::A()"',
    "n::t*",
    "foo",
]
CXX_ENTRIES += ["*n::t*", "vtable?for?n::*", '"o(std::ostream&)"', '"n::*"', "_ZN1n1vE", "n::s*"]
CXX_ENTRIES += ['"z(decltype(nullptr))"', '"z(std::nullptr_t)"', '"n::s[abi:cxx11]()"', "n::A::?A*"]
ODDITIES = [
    "// bar;",
    "2foo;",
    ";",
    "foo, bar;",
    "foo@V1;",
    "fo[o;",
    "n::A::~A*;",
    "/* open",
    "bar",
]
ODDITIES += [
    "global:",
    "local:",
    "local : bar;",
    'extern "C" { };',
    'extern "c++" { n::v };',
    "f(;",
]
ODDITIES += ['extern "C++" { extern "C" { foo; }; };', 'extern "Java" { n.A.*; };', "[z-a]*;"]
ODDITIES += ["# bar;\r\n", "/* é */", "extern;", 'extern "C" { foo; }', "[]f]oo;", "f\\*;", "é;"]
UNRELIABLE = object()


def random_script(rng, one_catch_all):
    catch_alls = 0

    def entries():
        nonlocal catch_alls
        words = []
        for _ in range(rng.randint(1, 3)):
            if (roll := rng.random()) < 0.15 and not (one_catch_all and catch_alls):
                catch_alls += 1
                words.append("*;")
            elif roll < 0.4:
                inner = "; ".join(rng.sample(CXX_ENTRIES, rng.randint(1, 3)))
                words.append(f'extern "C++" {{ {inner}{rng.choice(["", ";"])} }};')
            else:
                words.append(rng.choice(ODDITIES) if roll > 0.96 else f"{rng.choice(C_ENTRIES)};")
        return " ".join(words)

    def body():
        labels = [["global:", "local:"], ["global:"], ["local:"], [""], [], ["local:", "global:"]]
        return "\n".join(f"{x} {entries()}" for x in rng.choices(labels, [20, 9, 4, 3, 1, 1])[0])

    if rng.random() < 0.25:
        return f"{{ {body()} }};\n"
    nodes = []
    for number in range(1, rng.randint(1, 3) + 1):
        parents = ["", f"V{number - 1}" if number > 1 else "", "V1 V2", "V9"]
        nodes.append(f"V{number} {{ {body()} }} {rng.choices(parents, [15, 40, 1, 1])[0]};\n")
    return "".join(nodes)


def assemble(symbols, output):
    lines = [".data"]
    for number, symbol in enumerate(symbols):
        label = f"impl{number}" if "@" in symbol else symbol
        lines += [f".globl {label}", f"{label}: .byte 0"]
        lines += [f".symver {label}, {symbol}, remove"] if "@" in symbol else []
    subprocess.run(["as", "-o", output], input="\n".join([*lines, ""]).encode(), check=True)


def link(linker, source):
    lenient = ["--undefined-version"] if linker == "lld" else []
    command = [PROGRAMS[linker], *lenient, "-shared", "--version-script=api.map", source]
    if subprocess.run([*command, "-o", "lib.so"], capture_output=True).returncode:
        return None
    listing = subprocess.check_output(["nm", "-D", "--defined-only", "lib.so"], text=True)
    return {line.split()[2] for line in listing.splitlines() if line.split()[1] != "A"}


def predict(linker, symbols):
    """The exports, or None for a refusal, or UNRELIABLE where the lint warns of a bug in ld."""
    try:
        findings = check(Settings(maps=["api.map"], linker=linker)).findings
    except InputError:
        return None
    messages = " ".join(finding.message for finding in findings if linker == "ld")
    if "GNU ld may then lose" in messages:
        return UNRELIABLE
    return None if "GNU ld refuses" in messages else predict_exports(["api.map"], symbols, linker)


@pytest.mark.parametrize("linker", ["ld", "lld"])
def test_random_scripts_export_what_is_predicted(project, linker):
    if not shutil.which(PROGRAMS[linker]):
        pytest.skip(f"no {linker}")
    banner = subprocess.check_output([PROGRAMS[linker], "--version"], text=True)
    # Older versions of lld rank several lone stars in another order.
    old_lld = linker == "lld" and int(re.search(r"LLD (\d+)", banner)[1]) < 19
    plain = C_NAMES + CXX_NAMES
    assemble(plain, "plain.o")
    assemble(plain + SYMVERS, "symver.o")
    linked = 0
    for seed in range(SCRIPTS):
        script = random_script(random.Random(seed), one_catch_all=old_lld)
        project.map(script)
        with_symver = "\nV2 {" in script
        actual = link(linker, "symver.o" if with_symver else "plain.o")
        if (predicted := predict(linker, plain + SYMVERS * with_symver)) is UNRELIABLE:
            continue
        assert predicted == actual, script
        if actual is not None:
            linked += 1
            report = check(Settings(maps=["api.map"], library=Path("lib.so"), linker=linker))
            # A name whose only version comes from .symver looks just like a stale one.
            stale = {f.symbol for f in report.findings if f.code == "library-mismatch"}
            assert stale <= {"fresh"} | ({"old"} if "old@V1" not in actual else set()), script
    assert SCRIPTS / 2 < linked < SCRIPTS
