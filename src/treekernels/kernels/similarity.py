"""Node similarity σ: the paper's Algorithm 1.

σ is stated for one node at a time, as the ways in which it can match another. The engine can
then take σ for whole sets of nodes from one matrix product, and knows no kernel by name.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

import numpy as np

from treekernels.kernels.composition import Composition
from treekernels.trees.labels import NO_WORD, split_compound, split_key

Key = tuple[str, ...]


class Match(NamedTuple):
    """Two nodes match if one `seeks` what the other `offers`.

    σ is then the dot product of their vectors or, for a match without vectors, `weight`.
    A match without vectors overrides one with them.
    """

    offers: Key
    seeks: Key
    vector: np.ndarray | None = None
    weight: float = 1.0


class Node(NamedTuple):
    """All that the engine knows of a label. Nodes of different groups never match."""

    group: Key
    matches: list[Match]


def _mutual(key: Key, vector: np.ndarray | None = None, weight: float = 1.0) -> Match:
    return Match(key, key, vector, weight)


def identical(kind: str, label: str, weight: float = 1.0) -> Node:
    """PTK's σ: equal labels alone match."""
    key = ("label", kind, label)
    return Node(key, [_mutual(key, weight=weight)])


@dataclass(frozen=True, kw_only=True)
class Smoothing:
    """σ of CSPTK or, without a `composition`, of SPTK."""

    space: Mapping[str, np.ndarray]
    same_pos: bool
    syntax_weight: float
    composition: Composition | None = None
    same_relation: bool = True
    smooth_leaves: bool = True

    def __call__(self, kind: str, label: str) -> Node:
        if kind not in ("LEX", "COMP"):
            return identical(kind, label, self.syntax_weight)
        equal = identical(kind, label)
        if kind == "LEX" and self.smooth_leaves and (vector := self.space.get(label)) is not None:
            group = ("word", self._tag_if_compared(label))
            return Node(group, [*equal.matches, _mutual(group, vector)])
        if kind == "COMP" and self.composition is not None:
            compound = self._compound(label, self.composition)
            return Node(compound.group, equal.matches + compound.matches)
        return equal

    def _tag_if_compared(self, word: str) -> str:
        return split_key(word)[1] if self.same_pos else ""

    def _compound(self, label: str, compose: Composition) -> Node:
        relation, head, modifier = split_compound(label)
        relation = relation if self.same_relation else ""
        group = ("compound", relation, self._tag_if_compared(head))
        head_tag, modifier_tag = split_key(head)[1], split_key(modifier)[1]
        h, m = (None if word == NO_WORD else self.space.get(word) for word in (head, modifier))
        pair, lone = ("pair", relation, head_tag), ("lone head", relation, head_tag)

        if modifier == NO_WORD:
            # Both modifiers are missing: compare the heads as words.
            matches = [_mutual(("equal heads", relation, head))]
            if h is not None:
                matches.append(_mutual(group, h))
                # One modifier is missing: the head stands in for it.
                matches.append(Match(lone, pair, _unit(compose(h, h))))
            return Node(group, matches)

        # The general case. A word without a vector takes its partner's.
        known = [vector for vector in (h, m) if vector is not None]
        if not known:
            return Node(group, [])
        composed = _unit(compose(known[0], known[-1]))
        return Node(group, [_mutual((*pair, modifier_tag), composed), Match(pair, lone, composed)])


def _unit(vector: np.ndarray) -> np.ndarray:
    norm = sqrt(vector @ vector)
    return vector / norm if norm else vector
