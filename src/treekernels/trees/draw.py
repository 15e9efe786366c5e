"""Trees as SVG."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Protocol

from treekernels.utils.text import printable

CHARACTER, GAP, LEVEL = 7.3, 14, 54  # pixels, for a 12-pixel monospaced font
COLOURS = {"COMP": "#c8571b", "LEX": "#1f5fa8"}
FOR, AGAINST = "#2fb380", "#b48cf2"
CAPTION = 34  # pixels above a tree


class Node(Protocol):
    """What drawing needs of a `Tree`, which imports this module to show itself."""

    @property
    def label(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def children(self) -> Sequence["Node"]: ...
    def nodes(self) -> Iterable["Node"]: ...


def draw(tree: Node, shades: Sequence[float] | None = None) -> str:
    """Return the tree as SVG. `shades` has a value from -1 to 1 for each of `tree.nodes()`."""
    return _svg(*_shapes(tree, shades))


def draw_all(captioned: Iterable[tuple[str, Node]]) -> str:
    """One picture of the trees, each under its caption."""
    groups, width, height = [], 0.0, 0.0
    for caption, tree in captioned:
        shapes, wide, high = _shapes(tree, None)
        title = (
            f'<text x="7" y="-10" text-anchor="start" font-weight="bold">{_text(caption)}</text>'
        )
        groups.append(f'<g transform="translate(0 {height + CAPTION:.0f})">{title}{shapes}</g>\n')
        width, height = max(width, wide, _width(caption)), height + CAPTION + high
    return _svg("".join(groups), width, height)


def _shapes(tree: Node, shades: Sequence[float] | None) -> tuple[str, float, float]:
    """Return the shapes, their width and their height. A node is centred over its children."""
    widths: dict[int, float] = {}
    for node in reversed(nodes := list(tree.nodes())):
        below = sum(widths[id(child)] for child in node.children)
        widths[id(node)] = max(_width(node.label), below)

    shapes, height = [], 0
    stack = [(tree, widths[id(tree)] / 2, 18)]
    for shade in shades or [0] * len(nodes):
        node, x, y = stack.pop()
        height = max(height, y + 10)
        if shade:
            wide = _width(node.label) - GAP / 2
            shapes.append(
                f'<rect x="{x - wide / 2:.0f}" y="{y - 13}" width="{wide:.0f}" height="18" rx="4" '
                f'fill="{FOR if shade > 0 else AGAINST}" opacity="{0.7 * abs(shade):.2f}"/>'
            )
        colour = COLOURS.get(node.kind, "#444") if shades is None else "#222"
        shapes.append(f'<text x="{x:.0f}" y="{y}" fill="{colour}">{_text(node.label)}</text>')
        right = x + sum(widths[id(child)] for child in node.children) / 2
        for child in reversed(node.children):
            centre = right - widths[id(child)] / 2
            right -= widths[id(child)]
            shapes.append(
                f'<path d="M{x:.0f} {y + 6}L{centre:.0f} {y + LEVEL - 14}" stroke="#aaa"/>'
            )
            stack.append((child, centre, y + LEVEL))
    return "".join(shapes), widths[id(tree)], height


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
