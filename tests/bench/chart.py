"""The edit benchmark as bars, in SVG."""

from __future__ import annotations

from xml.sax.saxutils import escape

_PANELS = (("median_ms", "Edit to child, median"), ("cpu_ms", "CPU per edit, all processes"))
_LABELS = {"peer": "Go operator", "warm": "Ours, warm", "stock": "Ours, stock", "baseline": "Usual role"}
_LEFT, _BAR, _ROW, _WIDTH = 110, 420, 24, 640


def svg(edits):
    parts, top = [], 8
    for key, title in _PANELS:
        top += _ROW
        parts.append(f'<text x="10" y="{top - 6}" font-weight="bold">{escape(title)}</text>')
        longest = max(figures[key] for figures in edits.values())
        for name in (name for name in _LABELS if name in edits):
            length = max(round(_BAR * edits[name][key] / longest), 1)
            colour = "#1f6fb2" if name == "warm" else "#9aa5b1"
            parts += [
                f'<text x="10" y="{top + 15}">{_LABELS[name]}</text>',
                f'<rect x="{_LEFT}" y="{top + 2}" width="{length}" height="{_ROW - 6}" fill="{colour}"/>',
                f'<text x="{_LEFT + length + 6}" y="{top + 15}">{edits[name][key]:,.0f} ms</text>',
            ]
            top += _ROW
        top += 8
    size = f'width="{_WIDTH}" height="{top}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
