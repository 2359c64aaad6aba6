"""Draws the tables of class ``charted`` as bars, so that each figure is written only once."""

import html
import math

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

_WIDTH, _LABELS, _ROW = 760, 330, 22
# The scale is logarithmic, and longer bars are cut off.
_LEAST, _MOST = 0.1, 32
_TICKS = (0.25, 0.5, 1, 2, 4, 8, 16)


def _x(ratio: float) -> float:
    share = math.log(min(max(ratio, _LEAST), _MOST) / _LEAST) / math.log(_MOST / _LEAST)
    return _LABELS + share * (_WIDTH - _LABELS - 70)


def _text(x: float, y: float, anchor: str, text: str) -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{html.escape(text)}</text>'


def _chart(rows: list[tuple[str, str]]) -> str:
    bottom = len(rows) * _ROW
    parts = []
    for tick in _TICKS:
        x, opacity = _x(tick), 0.8 if tick == 1 else 0.15
        parts.append(f'<path d="M{x:.0f} 0V{bottom}" stroke="currentColor" opacity="{opacity}"/>')
        parts.append(_text(x, bottom + 16, "middle", f"{tick:g}x"))
    for index, (label, figure) in enumerate(rows):
        ratio, y = float(figure.removesuffix("x").replace(",", "")), index * _ROW
        left, right = sorted((_x(1), _x(ratio)))
        colour = "#2a78d6" if ratio >= 1 else "#d95f02"
        parts += [
            _text(_LABELS - 8, y + 15, "end", label),
            f'<path d="M{left:.0f} {y + 11}H{right:.0f}" stroke="{colour}" stroke-width="14"/>',
            _text(right + 6, y + 15, "start", figure),
        ]
    return (
        f'<svg viewBox="0 0 {_WIDTH} {bottom + 22}" role="img" fill="currentColor" font-size="13">'
        f"<title>The ratios of the table below</title>{''.join(parts)}</svg>"
    )


def _add_charts(_app: Sphinx, document: nodes.document) -> None:
    for table in list(document.findall(nodes.table)):
        if "charted" in table["classes"]:
            head, *body = ([cell.astext() for cell in row] for row in table.findall(nodes.row))
            rows = [(cells[0], cells[head.index("Ratio")]) for cells in body]
            table.parent.insert(
                table.parent.index(table), nodes.raw("", _chart(rows), format="html")
            )


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("doctree-read", _add_charts)
    return {"parallel_read_safe": True}
