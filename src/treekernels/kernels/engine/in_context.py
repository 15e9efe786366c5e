"""σ where a word's vector depends on its sentence. Each word node then has a label of its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from treekernels.kernels.engine.similarity import Place, Smoothing
from treekernels.space.encoder import Encoder
from treekernels.trees.tree import Tree

if TYPE_CHECKING:
    from treekernels.kernels.engine.subtrees import Nodes


class InContext(Smoothing):
    def __init__(self, space: Encoder, **options: Any) -> None:
        super().__init__({}, **options)
        self._space = space
        smoothed = {"LEX": self._smooth_leaves, "COMP": self._composition is not None}
        self._kinds = {kind for kind, wanted in smoothed.items() if wanted}

    def placed(self, nodes: Nodes, trees: Sequence[Tree]) -> Nodes:
        labels, label, index = list(nodes.labels), nodes.label.copy(), 0
        for tree, rows in zip(trees, self._space._vectors(trees), strict=True):
            vectors = {at: row for at, row in enumerate(rows) if row.any()}
            for node, governor in _breadth_first(tree):
                if node.kind in self._kinds and node.position is not None:
                    identity = tree.context, node.position, governor
                    place = Place(identity, vectors.get(node.position), vectors.get(governor))
                    label[index] = len(labels)
                    labels.append((node.kind, node.label, place))
                index += 1
        used, label = np.unique(label, return_inverse=True)
        return nodes._replace(labels=[labels[each] for each in used.tolist()], label=label)


def _breadth_first(tree: Tree) -> Iterator[tuple[Tree, Any]]:
    """Each node as `flatten` orders them, with its parent's position."""
    queue: list[tuple[Tree, int | None]] = [(tree, None)]
    for node, above in queue:
        yield node, above
        queue += [(child, node.position) for child in node.children]
