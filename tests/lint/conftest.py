import subprocess
from pathlib import Path

import pytest

from napi_py._command.main import main
from napi_py.lint import Settings, check, fix


class Project:
    """A small library in the current directory: api.map, api.h and lib.so."""

    def __init__(self):
        self.inputs = {}

    def map(self, text):
        Path("api.map").write_bytes(text.encode())
        self.inputs["maps"] = ["api.map"]
        return self

    def header(self, text):
        Path("api.h").write_text(text, encoding="utf-8")
        self.inputs["headers"] = ["api.h"]
        return self

    def declare(self, names):
        return self.header("".join(f"int {name}(void);\n" for name in names.split()))

    def build(self, source, *flags, language="c", output="lib.so"):
        """Link with the map as it is now, if there is one."""
        script = ["-Wl,--version-script=api.map"] if "maps" in self.inputs else []
        command = ["cc", "-shared", "-fPIC", "-nostdlib", *script, *flags, "-o", output]
        subprocess.run([*command, "-x", language, "-"], input=source.encode(), check=True)
        self.inputs["library" if output == "lib.so" else "baseline"] = output
        return self

    def define(self, names, *flags, extra="", **options):
        source = "".join(f"int {name}(void) {{ return 0; }}\n" for name in names.split())
        source += "__attribute__((used)) static void internal_detail(void) {}\n"
        return self.build(source + extra, *flags, **options)

    def release(self, text):
        Path("old.map").write_text(text)
        self.inputs["baseline"] = "old.map"
        return self

    def check(self, **options):
        return check(Settings(**self.inputs | options))

    def fix(self, **options):
        return fix(Settings(**self.inputs | options))

    def errors(self, **options):
        return sorted((f.code, f.symbol) for f in self.check(**options).errors)

    @property
    def text(self):
        return Path("api.map").read_bytes().decode()


@pytest.fixture
def project(tmp_path, monkeypatch):
    directory = tmp_path / "my projéct"
    directory.mkdir()
    monkeypatch.chdir(directory)
    return Project()


@pytest.fixture
def command(capsys):
    def command(*words):
        status = main(words)
        return status, *capsys.readouterr()

    return command
