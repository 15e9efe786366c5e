"""Node similarity σ: the paper's Algorithm 1.

σ is stated for one label at a time, as the ways in which it can match another. The engine can
then take σ for whole sets of labels from one matrix product, and knows no kernel by name.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from treekernels.space.encoder import Encoder
from treekernels.space.penn_words import EMPTY, penn_key
from treekernels.trees.labels import NO_WORD, split_compound, split_key
from treekernels.trees.pruning import MARK
from treekernels.trees.tree import Tree
from treekernels.utils.vectors import unit_rows

if TYPE_CHECKING:
    from treekernels.kernels.engine.nodes import Nodes

LabelKey = tuple[Any, ...]
Operands = tuple[np.ndarray | None, np.ndarray | None, str]  # head, modifier and relation
ComposeRows = Callable[[np.ndarray, np.ndarray, Sequence[str]], np.ndarray]
CACHED_WORDS = 2**16


class Match(NamedTuple):
    """A way to match: if one label `seeks` what another `offers`, σ is their cosine."""

    offers: LabelKey
    seeks: LabelKey
    composed: bool  # else the vector is the head's own


class Label(NamedTuple):
    """All that the engine knows of a label."""

    identity: LabelKey  # labels that share it are interchangeable, and their σ is `weight`
    group: LabelKey  # labels of different groups never match
    weight: float = 1.0  # 1 if there are matches
    matches: tuple[Match, ...] = ()
    head: np.ndarray | None = None  # unit vectors
    modifier: np.ndarray | None = None
    relation: str = ""

    @property
    def operands(self) -> Operands:
        return self.head, self.modifier, self.relation


class Place(NamedTuple):
    """A word node's place in a sentence, and the vectors that it has there."""

    identity: LabelKey
    word: np.ndarray | None
    governor: np.ndarray | None


class Equality:
    """PTK's σ: only equal labels match."""

    def placed(self, nodes: Nodes, trees: Sequence[Tree]) -> Nodes:
        """Add a `Place` to each label whose vectors depend on its sentence; here, to none."""
        return nodes

    def describe(self, kind: str, label: str, place: Place | None = None) -> Label:
        key = (kind, label)
        return Label(key, key)


class Smoothing(Equality):
    """σ of CSPTK or, without a `composition`, of SPTK."""

    def __init__(
        self,
        space: Mapping[str, np.ndarray],
        *,
        same_pos: bool,
        syntax_weight: float,
        composition: ComposeRows | None = None,
        same_relation: bool = True,
        smooth_leaves: bool = True,
    ) -> None:
        self._composition, self._syntax_weight = composition, syntax_weight
        self._same_pos, self._same_relation = same_pos, same_relation
        self._smooth_leaves = smooth_leaves
        self._look_up = lru_cache(CACHED_WORDS)(lambda key: (split_key(key)[1], space.get(key)))

    def describe(self, kind: str, label: str, place: Place | None = None) -> Label:
        key = (kind, label)
        if kind == "COMP" and self._composition is not None:
            return self._compound(key, place)
        if kind == "LEX" and self._smooth_leaves:
            tag, vector = self._look_up(label)
            vector, here = (place.word, place.identity) if place else (vector, ())
            if vector is not None:
                group = ("word", tag if self._same_pos else "")
                return Label(key + here, group, 1.0, _word_matches(group), vector)
        return Label(key, key, 1.0 if kind in ("LEX", "COMP") else self._syntax_weight)

    def _compound(self, key: LabelKey, place: Place | None) -> Label:
        own, head, modifier = split_compound(key[1])
        relation = own if self._same_relation else ""
        (head_tag, h), (modifier_tag, m) = self._look_up(head), self._look_up(modifier)
        if place and (place.word is not None or place.governor is not None):
            h, m = (place.word, None) if modifier == NO_WORD else (place.governor, place.word)
            key += place.identity
        h = None if head == NO_WORD else h
        group = ("compound", relation, head_tag if self._same_pos else "")
        if modifier == NO_WORD:
            matches = _lone_head_matches(group, head_tag) if h is not None else ()
            return Label(
                ("lone head", relation, head, *key[2:]), group, 1.0, matches, h, h, relation
            )
        if h is None and m is None:
            return Label(key, group)
        # A word without a vector takes its partner's.
        matches = _pair_matches(relation, head_tag, modifier_tag)
        return Label(key, group, 1.0, matches, m if h is None else h, h if m is None else m, own)

    def vectors(
        self,
        heads: Sequence[Any],
        modifiers: Sequence[Any],
        relations: Sequence[str],
        composed: bool,
    ) -> np.ndarray:
        """A float32 unit vector for each label: its head's, or head and modifier composed."""
        own = np.array(heads, np.float32, ndmin=2)
        if not composed:
            return own
        assert self._composition is not None
        return unit_rows(self._composition(own, np.array(modifiers, np.float32), relations))


@lru_cache(CACHED_WORDS)
def _word_matches(group: LabelKey) -> tuple[Match, ...]:
    return (Match(group, group, composed=False),)


@lru_cache(CACHED_WORDS)
def _pair_matches(relation: str, head_tag: str, modifier_tag: str) -> tuple[Match, ...]:
    """A pair matches pairs with both its tags, and lone heads with its head's."""
    pair, lone = ("pair", relation, head_tag), ("lone", relation, head_tag)
    tagged = (*pair, modifier_tag)
    return Match(tagged, tagged, composed=True), Match(pair, lone, composed=True)


def _lone_head_matches(group: LabelKey, head_tag: str) -> tuple[Match, ...]:
    """Two lone heads match as words. Against a pair, the head stands in for its modifier."""
    pair, lone = ("pair", group[1], head_tag), ("lone", group[1], head_tag)
    return *_word_matches(group), Match(lone, pair, composed=True)


class PennLeaves(Smoothing):
    """σ where each word of plain Penn brackets counts as a LEX node."""

    def __init__(self, space: Mapping[str, np.ndarray], **options: Any) -> None:
        super().__init__(space, **options)
        self._key = lru_cache(CACHED_WORDS)(partial(penn_key, space=space))

    def placed(self, nodes: Nodes, trees: Sequence[Tree]) -> Nodes:
        numbers: dict[tuple[str, str], int] = {}
        labels = (label for tree in trees for label in self._labels(tree))
        label = np.array([numbers.setdefault(each, len(numbers)) for each in labels])
        return nodes._replace(labels=list(numbers), label=label)

    def _labels(self, tree: Tree) -> Iterator[tuple[str, str]]:
        """Each node's kind and label, as `flatten` orders them."""
        queue = [(tree, "")]  # with the tag above, if the node is a tag's only child
        for node, tag in queue:
            words = sum(child.kind != MARK for child in node.children)
            if tag and not node.kind and not words:
                yield "LEX", self._key(node.label, tag)
            else:
                yield node.kind, node.label
            is_tag = words == 1 and not node.kind and node.label != EMPTY
            queue += [(child, node.label if is_tag else "") for child in node.children]


class InContext(Smoothing):
    """σ where a word's vector depends on its sentence, so each word node has its own label."""

    def __init__(self, space: Encoder, **options: Any) -> None:
        super().__init__({}, **options)
        self._space = space
        smoothed = {"LEX": self._smooth_leaves, "COMP": self._composition is not None}
        self._kinds = {kind for kind, wanted in smoothed.items() if wanted}

    def placed(self, nodes: Nodes, trees: Sequence[Tree]) -> Nodes:
        labels, label, index = list(nodes.labels), nodes.label.copy(), 0
        for tree, rows in zip(trees, self._space._vectors(trees), strict=True):
            vectors = dict(compress(enumerate(rows), np.count_nonzero(rows, axis=1).tolist()))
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
        if node.children:
            queue += [(child, node.position) for child in node.children]
