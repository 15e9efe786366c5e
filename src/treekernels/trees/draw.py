"""Drawing trees as SVG."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Protocol

from treekernels.trees.pruning import MARK, Node, parents_of
from treekernels.utils.text import printable

CHARACTER, GAP, LEVEL = 7.3, 14, 54  # pixels, for a 12-pixel monospaced font
COLOURS = {"COMP": "#c8571b", "LEX": "#1f5fa8"}
FOR, AGAINST = "#2fb380", "#b48cf2"
CAPTION = 34  # pixels above a tree
NOTE = 14  # pixels from a label down to its note
MARKED = "#c2185b"


class Drawable(Protocol):
    """What drawing needs of a `Tree`, which imports this module to show itself."""

    def _listed(self) -> list[Node]: ...


def draw(
    tree: Drawable, shades: Sequence[float] | None = None, notes: Sequence[str] | None = None
) -> str:
    """Return the tree as SVG, in which a marked node has a frame, with its marks beside it.

    For each of `tree.nodes()`, `shades` has a value from -1 to 1, and `notes` a short text or "".
    """
    return _svg(*_shapes(tree, shades, notes))


def draw_all(captioned: Iterable[tuple[str, Drawable]]) -> str:
    """Draw several trees in one picture, each under its caption."""
    groups, width, height = [], 0.0, 0.0
    for caption, tree in captioned:
        shapes, wide, high = _shapes(tree, None, None)
        title = (
            f'<text x="7" y="-10" text-anchor="start" font-weight="bold">{_text(caption)}</text>'
        )
        groups.append(f'<g transform="translate(0 {height + CAPTION:.0f})">{title}{shapes}</g>\n')
        width, height = max(width, wide, _width(caption)), height + CAPTION + high
    return _svg("".join(groups), width, height)


def _shapes(
    tree: Drawable, shades: Sequence[float] | None, notes: Sequence[str] | None
) -> tuple[str, float, float]:
    """Return the shapes, their width and their height. A node is centred over its children."""
    nodes = tree._listed()
    notes, parents = notes or [""] * len(nodes), parents_of(node.arity for node in nodes)
    marks, widths, below = [""] * len(nodes), [0.0] * len(nodes), [0.0] * len(nodes)
    for at, node in reversed(list(enumerate(nodes))):
        if at and node.kind == MARK and not node.arity:
            marks[parents[at]] = f"{node.label} {marks[parents[at]]}".strip()
            continue
        beside = 2 * _width(marks[at]) if marks[at] else 0  # on both sides, to stay centred
        widths[at] = max(_width(node.label) + beside, _width(notes[at]), below[at])
        if at:
            below[parents[at]] += widths[at]

    shapes, height, level = [], 0, LEVEL + NOTE * any(notes)
    places = {0: (widths[0] / 2, 18)}
    left: dict[int, float] = {}  # where each node's next child starts
    for at, node in enumerate(nodes):
        if not widths[at]:  # a mark
            continue
        if at:
            above, top = places[parent := parents[at]]
            places[at] = x, y = left[parent] + widths[at] / 2, top + level
            left[parent] += widths[at]
            start = top + 6 + NOTE * bool(notes[parent])
            shapes.append(f'<path d="M{above:.0f} {start}L{x:.0f} {y - 14}" stroke="#aaa"/>')
        x, y = places[at]
        left[at], height = x - below[at] / 2, max(height, y + 10 + NOTE * bool(notes[at]))
        wide = _width(node.label) - GAP / 2
        if shade := shades[at] if shades else 0:
            fill = f'fill="{FOR if shade > 0 else AGAINST}" opacity="{0.7 * abs(shade):.2f}"'
            shapes.append(_box(x, y, wide, fill))
        colour = COLOURS.get(node.kind, "#444") if shades is None else "#222"
        shapes.append(_label(x, y, node.label, colour))
        if marks[at]:
            tab = _width(marks[at]) - GAP / 2
            shapes += [
                _box(x, y, wide, f'fill="none" stroke="{MARKED}" stroke-width="1.5"'),
                _box(centre := x + (wide + tab) / 2, y, tab, f'fill="{MARKED}"'),
                _label(centre, y, marks[at], "#fff"),
            ]
        if notes[at]:
            shapes.append(_label(x, y + NOTE + 2, notes[at], "#666"))
    return "".join(shapes), widths[0], height


def _box(x: float, y: float, width: float, paint: str) -> str:
    place = f'x="{x - width / 2:.0f}" y="{y - 13}" width="{width:.0f}"'
    return f'<rect {place} height="18" rx="4" {paint}/>'


def _label(x: float, y: float, text: str, colour: str) -> str:
    return f'<text x="{x:.0f}" y="{y}" fill="{colour}">{_text(text)}</text>'


def _width(text: str) -> float:
    return CHARACTER * len(text) + GAP


def _text(text: str) -> str:
    return escape(printable(text))


def _svg(shapes: str, width: float, height: float) -> str:
    """Wrap shapes in an SVG element, on white for the sake of dark notebooks."""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="monospace" font-size="12" '
        f'text-anchor="middle"><rect width="100%" height="100%" fill="#fff"/>{shapes}</svg>'
    )
