"""The ``napi-py`` command."""

import argparse
import importlib
import sys
from collections.abc import Sequence

import napi_py

# Each module has add_arguments(parser) and run(arguments), and is imported only when it runs.
_SUBCOMMANDS = {
    "compile": ("napi_py._command.compile", "build native code ahead of time for Python modules"),
    "config": ("napi_py._command.config", "print what a C or C++ build needs to use the runtime"),
    "lint": ("napi_py.lint._command", "check that version script, headers and library agree"),
    "stubs": ("napi_py._command.stubs", "write a .pyi file with the types of a native module"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["--version"]:  # argparse's own action would load the extension every time
        print("napi-py", napi_py.__version__)
        return 0
    parser = argparse.ArgumentParser(prog="napi-py")
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (module_name, summary) in _SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = importlib.import_module(module_name)
            module.add_arguments(subparser)
            status: int = module.run(subparser.parse_intermixed_args(words[1:]))
            return status
    parser.parse_args(words)  # prints the help, or says what is wrong with the first word
    parser.error("the command must come first")
