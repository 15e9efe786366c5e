"""A tree as SVG."""

from html import escape

from treekernels.trees.tree import Tree

CHARACTER, GAP, LEVEL = 7.3, 14, 54  # pixels, for a 12-pixel monospaced font
COLOURS = {"COMP": "#c8571b", "LEX": "#1f5fa8"}


def draw(tree: Tree) -> str:
    """Each node is centred over a strip as wide as its label, or as its children's strips."""
    widths: dict[int, float] = {}
    for node in reversed(list(tree.nodes())):
        below = sum(widths[id(child)] for child in node.children)
        widths[id(node)] = max(CHARACTER * len(node.label) + GAP, below)

    shapes, height = [], 0
    stack = [(tree, widths[id(tree)] / 2, 18)]
    while stack:
        node, x, y = stack.pop()
        height = max(height, y + 10)
        colour = COLOURS.get(node.kind, "#444")
        shapes.append(f'<text x="{x:.0f}" y="{y}" fill="{colour}">{escape(node.label)}</text>')
        left = x - sum(widths[id(child)] for child in node.children) / 2
        for child in node.children:
            centre = left + widths[id(child)] / 2
            left += widths[id(child)]
            shapes.append(
                f'<path d="M{x:.0f} {y + 6}L{centre:.0f} {y + LEVEL - 14}" stroke="#aaa"/>'
            )
            stack.append((child, centre, y + LEVEL))
    width = round(widths[id(tree)])
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {height}" '
        f'font-family="monospace" font-size="12" text-anchor="middle">{"".join(shapes)}</svg>'
    )
