"""Check that a library's version script, headers and binary agree, by the linker's own rules."""

from napi_py.lint._api import check, fix, predict_exports
from napi_py.lint._findings import Change, Code, Finding, InputError, Report
from napi_py.lint._script import Linker
from napi_py.lint._settings import Settings, load_settings

__all__ = [
    "Change",
    "Code",
    "Finding",
    "InputError",
    "Linker",
    "Report",
    "Settings",
    "check",
    "fix",
    "load_settings",
    "predict_exports",
]
