"""Trees, their distinct labels and their vectors as flat arrays.

Beyond this module the engine sees no `Tree`. Labels, groups and matches are known by hashes, so any
two forests of one process can be compared. Labels are many, so they are handled as arrays, and
Python sees each word and each family once.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from treekernels.encoders.encoder import Encoder, contexts_of
from treekernels.kernels.engine.nodes import (
    SCATTER,
    Nodes,
    distinct,
    flatten,
    hashes,
    integers,
    mixed,
    numbered,
    objects,
    parents,
    runs_of,
    starts,
    text_hashes,
    u,
)
from treekernels.kernels.engine.similarity import Family, Smoothing
from treekernels.space.word_space import WordSpace, penn_labels
from treekernels.trees.sentence import NO_WORD, split_compound, split_key
from treekernels.trees.tree import Tree
from treekernels.utils.jit import compiled
from treekernels.utils.vectors import stacked, unit_rows

COMPOSED_AT_ONCE = 256  # vectors, which then stay in the processor's cache
OTHER, WORD, LONE_HEAD, PAIR = range(4)  # a label's shape; the last two are compounds


class Parts(NamedTuple):
    """Labels split into their parts. A word is its own head, and a part that is lacking is ""."""

    shape: np.ndarray  # OTHER, WORD, LONE_HEAD or PAIR
    kind: np.ndarray
    label: np.ndarray
    relation: np.ndarray
    head_key: np.ndarray  # a number among the distinct words
    modifier_key: np.ndarray


class Described(NamedTuple):
    """The distinct labels of some trees, with all that σ depends on. Each array is by label."""

    identity: np.ndarray
    head: np.ndarray  # a row of `vectors`, or -1
    modifier: np.ndarray
    placed: np.ndarray  # whether the identity includes a place in a sentence
    parts: Parts
    family: np.ndarray  # a number in `families`
    families: list[Family]
    vectors: np.ndarray

    def composed(self, labels: np.ndarray, similarity: Smoothing) -> np.ndarray:
        """Compose a 32-bit unit vector for each of some COMP labels."""

        def bands() -> Iterator[np.ndarray]:
            for top in range(0, len(labels), COMPOSED_AT_ONCE):
                own = labels[top : top + COMPOSED_AT_ONCE]
                assert similarity.composition is not None
                heads, modifiers = self.vectors[self.head[own]], self.vectors[self.modifier[own]]
                relations = self.parts.relation[own].tolist()
                yield unit_rows(similarity.composition(heads, modifiers, relations))

        return stacked(bands(), len(labels))


def describe(trees: Sequence[Tree], similarity: Smoothing) -> tuple[Described, Nodes]:
    """Find the distinct labels of some trees, and return the nodes with their labels' numbers."""
    nodes, space = flatten(trees), similarity.space
    kind, name, named = _names(nodes, similarity)
    parts, keys, identity = _split(kind, name, similarity)
    # A use is a label in a word space, and a node in an encoder: what has vectors of its own.
    if isinstance(space, Encoder):
        label_of_use, use_of_node = named, np.arange(len(named))
        vectors, head, modifier, place = _in_context(space, nodes, parts.shape[named])
    else:
        label_of_use, use_of_node = np.arange(len(name)), named
        vectors, head, modifier, place = _looked_up(space, keys, parts)
    head[((parts.shape >= LONE_HEAD) & (keys == NO_WORD)[parts.head_key])[label_of_use]] = -1
    # A word without a vector takes its partner's.
    head, modifier = np.where(head < 0, modifier, head), np.where(modifier < 0, head, modifier)

    kept, number = distinct(identity := mixed(identity[label_of_use], place))
    parts = Parts(*(each[label_of_use[kept]] for each in parts))
    families, family = _families(parts, keys, head[kept] >= 0, similarity)
    by_use = identity[kept], head[kept], modifier[kept], place[kept] != 0
    described = Described(*by_use, parts, family, families, vectors)
    return described, nodes._replace(label=number[use_of_node])


def _names(nodes: Nodes, similarity: Smoothing) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct pairs of kind and label, and each node's number among them."""
    if not similarity.penn_leaves:
        examples, named = distinct(nodes.label)
        return nodes.field("kind", examples), nodes.field("label", examples), named
    assert isinstance(similarity.space, WordSpace)
    kinds, labels = penn_labels(nodes.trees, similarity.space)
    examples, named = distinct(mixed(hashes(kinds), text_hashes(labels)))
    return objects(kinds)[examples], objects(labels)[examples], named


def _split(
    kind: np.ndarray, label: np.ndarray, similarity: Smoothing
) -> tuple[Parts, np.ndarray, np.ndarray]:
    """Split labels into parts. Also return the distinct words' keys, and a hash of each label."""
    is_word = (kind == "LEX") & similarity.smooth_leaves
    is_compound = (kind == "COMP") & (similarity.composition is not None)
    texts = np.full((len(label), 3), "", object)
    texts[is_word, 1] = label[is_word]
    # No tuple is kept, since so many would set off a full garbage collection.
    pieces = chain.from_iterable(map(split_compound, label[is_compound].tolist()))
    texts[is_compound] = objects(list(pieces)).reshape(-1, 3)
    is_lone = texts[:, 2] == NO_WORD
    if not similarity.same_relation:
        texts[is_lone, 0] = ""

    hashed = text_hashes(texts.ravel().tolist()).reshape(-1, 3)
    examples, word = distinct(hashed[:, 1:].ravel())
    identity = mixed(hashes(kind.tolist()), text_hashes(label.tolist()))
    identity[is_lone] = mixed(hashed[is_lone, 0], hashed[is_lone, 1], LONE_HEAD)
    shape = is_word * WORD + is_compound * np.where(is_lone, LONE_HEAD, PAIR)
    parts = Parts(shape, kind, label, texts[:, 0], word[::2], word[1::2])
    return parts, texts[:, 1:].ravel()[examples], identity


def _looked_up(space: WordSpace, keys: np.ndarray, parts: Parts) -> tuple[np.ndarray, ...]:
    """Look the words up in a word space.

    Returns their vectors and, by label, its head's row, its modifier's, and 0 for no place.
    """
    found = list(map(space.get, keys.tolist()))
    known = np.array([each is not None for each in found])
    vectors = np.array(list(compress(found, known.tolist())), np.float32, ndmin=2)
    row = np.where(known, known.cumsum() - 1, -1)
    head = np.where(parts.shape == OTHER, -1, row[parts.head_key])
    modifier = np.where(parts.shape == PAIR, row[parts.modifier_key], -1)
    return vectors, head, modifier, np.zeros_like(head)


def _in_context(space: Encoder, nodes: Nodes, shape: np.ndarray) -> tuple[np.ndarray, ...]:
    """Take the words' vectors from an encoder.

    Returns the tokens' vectors and, by node, its head's row, its modifier's and a hash of its place
    in its sentence.
    """
    contexts, (vectors, has_vector) = contexts_of(nodes.trees), space._stacked_vectors(nodes.trees)
    lengths = integers(list(map(len, contexts)))
    tree, parent = np.repeat(np.arange(len(contexts)), nodes.size), parents(nodes)
    # A position hashes to itself, and None to a number that no token has.
    position = hashes(nodes.field("position", np.arange(len(tree))).tolist())
    inside = (position >= 0) & (position < lengths[tree])
    row = np.where(inside, starts(lengths)[tree] + position, -1)
    row[~np.append(has_vector, False)[row]] = -1

    shape = np.where(position == hash(None), OTHER, shape)
    word, governor = np.where(shape == OTHER, -1, row), np.append(row, -1)[parent]
    head, modifier = np.where(shape == PAIR, governor, word), np.where(shape == PAIR, word, -1)
    has_place = (word >= 0) | (shape >= LONE_HEAD) & (governor >= 0)
    place = mixed(hashes(contexts)[tree], position, np.append(position, hash(None))[parent])
    return vectors, head, modifier, place * has_place


def _families(
    parts: Parts, keys: np.ndarray, has_vector: np.ndarray, similarity: Smoothing
) -> tuple[list[Family], np.ndarray]:
    """Ask the similarity for each distinct family, and give each label's number among them."""
    tags = [split_key(key)[1] for key in keys.tolist()]
    tag, names = hashes(tags), (hashes(each.tolist()) for each in (parts.kind, parts.relation))
    traits = parts.shape, has_vector, *names, tag[parts.head_key], tag[parts.modifier_key]
    examples, family = distinct(mixed(*traits))

    def family_of(has_vector: bool, *own: Any) -> Family:
        shape, kind, _, relation, head, modifier = own
        if shape == OTHER:
            return similarity.of_other(kind)
        if shape == WORD:
            return similarity.of_word(tags[head], has_vector)
        modifier_tag = tags[modifier] if shape == PAIR else None
        return similarity.of_compound(relation, tags[head], modifier_tag, has_vector)

    return list(map(family_of, *(each[examples].tolist() for each in (has_vector, *parts)))), family


class Labels(NamedTuple):
    """The distinct labels of a forest, with the fields of each one's `Family` as hashes."""

    identity: np.ndarray
    group: np.ndarray
    syntactic: np.ndarray
    # A column for each of a label's matches.
    offers: np.ndarray
    seeks: np.ndarray
    vector: np.ndarray  # twice its row, and 1 more if it is composed; -1 without a match


class Forest(NamedTuple):
    """Some trees as flat arrays."""

    labels: Labels
    vectors: tuple[np.ndarray, ...]  # of words, and composed
    label: np.ndarray  # by node, in the order of `flatten`
    arity: np.ndarray
    size: np.ndarray  # by tree
    apart: bool = False  # whether a tree's nodes match only those of the tree with its index

    def part(self, trees: slice, apart: bool = False) -> "Forest":
        """Cut out some adjacent trees, with only their own labels."""
        start = self.size[: trees.start].sum()
        nodes = slice(start, start + (size := self.size[trees]).sum())
        labels, label = _labels_in(self.labels, self.label[nodes], size, apart)
        return Forest(labels, self.vectors, label, self.arity[nodes], size, apart)

    def with_own_vectors(self) -> "Forest":
        """Copy the vectors that a part uses, so that keeping it does not keep the whole's.

        Vectors that offer the same match then lie side by side, so a product needs no copy.
        """
        vector, vectors = self.labels.vector.copy(), []
        for kind, whole in enumerate(self.vectors):
            own = np.flatnonzero((vector >= 0) & (vector % 2 == kind))
            (offers, _), offer = numbered(self.labels.offers.flat[own])
            own = own[runs_of(offer, len(offers)).item]
            (rows, _), row = numbered(vector.flat[own] // 2)
            vector.flat[own] = 2 * row + kind
            vectors.append(whole[rows])
        return self._replace(labels=self.labels._replace(vector=vector), vectors=tuple(vectors))

    def comparable_pairs(self) -> int:
        """Count the pairs of labels that share a group, and so have a σ."""
        return int(np.square(np.bincount(numbered(self.labels.group)[1])).sum())


def encode(trees: Sequence[Tree], similarity: Smoothing | None) -> Forest:
    """Turn trees into a forest. Without a similarity only equal labels match, as in PTK."""
    if similarity is None:
        return _of_keys(flatten(trees))
    described, nodes = describe(trees, similarity)
    families, family = described.families, described.family
    in_group = np.array([each.group is not None for each in families])[family]
    group = np.array([hash(each.group) for each in families])[family]
    syntactic = np.array([each.syntactic for each in families])[family]
    offers, seeks, composed = _tabulated(families).take(family, axis=1)
    is_composed = (composed == 1).any(axis=1)
    rows = np.where(composed == 1, is_composed.cumsum()[:, None] - 1, described.head[:, None])
    vector = np.where(composed < 0, -1, 2 * rows + composed)
    group = np.where(in_group, group, described.identity)
    labels = Labels(described.identity, group, syntactic, offers, seeks, vector)
    vectors = described.vectors, described.composed(np.flatnonzero(is_composed), similarity)
    return Forest(labels, vectors, nodes.label, nodes.arity, nodes.size)


def encode_productions(trees: Sequence[Tree]) -> Forest:
    """Turn trees into a forest whose labels are productions, as SSTK and STK match them."""
    nodes = flatten(trees)
    productions = _productions(nodes.label, nodes.arity, starts(nodes.size))
    return _of_keys(nodes._replace(label=productions))


def _of_keys(nodes: Nodes) -> Forest:
    """Make a forest in which only equal labels match."""
    (keys, _), label = numbered(nodes.label)
    none, no_vectors = np.empty((len(keys), 0), np.int64), np.empty((0, 0), np.float32)
    labels = Labels(keys, keys, np.zeros(len(keys), bool), none, none, none)
    return Forest(labels, (no_vectors, no_vectors), label, nodes.arity, nodes.size)


def _tabulated(families: list[Family]) -> np.ndarray:
    """Tabulate `offers`, `seeks` and `composed` by family and match, padded with -1."""
    most = max(len(each.matches) for each in families)
    cells: list[int] = []
    for family in families:
        for match in family.matches:
            cells += hash(match.offers), hash(match.seeks), match.composed
        cells += [-1] * 3 * (most - len(family.matches))
    return np.array(cells, np.int64).reshape(len(families), most, 3).transpose(2, 0, 1)


@compiled
def _productions(keys: np.ndarray, arity: np.ndarray, node_start: np.ndarray) -> np.ndarray:
    """Hash each node's label together with its children's."""
    mixed = keys.copy()
    for tree in range(len(node_start) - 1):
        child = node_start[tree] + 1
        for node in range(node_start[tree], node_start[tree + 1]):
            for _ in range(arity[node]):
                spread = u(mixed[node]) * u(SCATTER)
                mixed[node] = np.int64((spread ^ spread >> u(29)) * u(SCATTER)) + keys[child]
                child += 1
    return mixed


@compiled
def _labels_in(
    labels: Labels, label: np.ndarray, size: np.ndarray, apart: bool
) -> tuple[Labels, np.ndarray]:
    """Keep only the labels in use. With `apart`, no two trees share a label or a group."""
    number, renamed = np.full(len(labels.group), -1), np.empty_like(label)
    source, salt = np.empty_like(label), np.empty_like(label)
    count = known_from = stop = 0
    for tree in range(len(size)):
        known_from, stop = count * apart, stop + size[tree]
        for node in range(stop - size[tree], stop):
            if number[label[node]] < known_from:
                number[label[node]], source[count] = count, label[node]
                salt[count] = tree * apart * SCATTER
                count += 1
            renamed[node] = number[label[node]]

    identity, group = np.empty(count, np.int64), np.empty(count, np.int64)
    syntactic, shape = np.empty(count, np.bool_), (count, labels.vector.shape[1])
    offers, seeks = np.empty(shape, np.int64), np.empty(shape, np.int64)
    vector = np.empty(shape, np.int64)
    for new in range(count):
        old = source[new]
        identity[new], group[new] = labels.identity[old] + salt[new], labels.group[old] + salt[new]
        syntactic[new] = labels.syntactic[old]
        for match in range(shape[1]):
            offers[new, match] = labels.offers[old, match] + salt[new]
            seeks[new, match] = labels.seeks[old, match] + salt[new]
            vector[new, match] = labels.vector[old, match]
    return Labels(identity, group, syntactic, offers, seeks, vector), renamed
