"""Brief displays for IPython and Jupyter, whose printer calls `_repr_pretty_`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

_MOST_SHOWN = 50
_INDENT = 4


def show(
    printer: Any, ends: tuple[str, str], items: Iterable[Any], show_one: Callable[[Any], object]
) -> None:
    with printer.group(_INDENT, *ends):
        for index, item in enumerate(items):
            if index:
                printer.text(",")
                printer.breakable()
            show_one(item)


def show_container(container: Collection[Any], printer: Any, is_cycle: bool) -> None:
    """As its `repr`, but it reads only the first few items."""
    if is_cycle:
        printer.text("...")
        return
    is_mapping = isinstance(container, Mapping)
    source = container.items() if isinstance(container, Mapping) else container
    shown = list(itertools.islice(source, _MOST_SHOWN))
    rest = f"... {len(container) - len(shown):,} more"

    def show_one(item: Any) -> None:
        if item is rest:
            printer.text(rest)
        elif is_mapping:
            printer.pretty(item[0])
            printer.text(": ")
            printer.pretty(item[1])
        else:
            printer.pretty(item)

    opening, closing = ("{", "}") if is_mapping else ("[", "]")
    ends = f"{type(container).__name__}({opening}", f"{closing})"
    show(printer, ends, shown + [rest] * (len(container) > len(shown)), show_one)
