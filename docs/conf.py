import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "tools"), str(ROOT / "docs" / "_ext")]

import toolchain  # noqa: E402

toolchain.select_package()

project = "napi_py"
html_title = project
html_theme = "furo"
# So that the examples' lines of 100 characters fit without scrolling.
html_theme_options = {"light_css_variables": {"code-font-size": "73%"}}
html_show_copyright = False
extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.doctest",
    "sphinx.ext.napoleon",
    "ratio_chart",
    "reference",
]
default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
# napi_py.heapq takes these from the standard library, whose manual describes them.
autodoc_default_options = {"exclude-members": "merge, nlargest, nsmallest"}
c_maximum_signature_line_length = 90
toc_object_entries = False
