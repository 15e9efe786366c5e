"""The distinct labels of a forest, with all that the node similarity σ depends on.

Labels are many, so they are handled as arrays, and Python sees each word and each family once.
"""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from treekernels.encoders.encoder import Encoder, contexts_of
from treekernels.kernels.engine.numbering import (
    Alphabet,
    distinct,
    parents_of,
    renumbered,
    strings_among,
)
from treekernels.kernels.engine.similarity import Family, Smoothing
from treekernels.space.word_space import EMPTY, WordSpace, penn_key
from treekernels.trees.forest import Forest, starts
from treekernels.trees.labels import NONE, RELATION, TEXT, Labels, numbering
from treekernels.trees.pruning import MARK
from treekernels.trees.sentence import split_compound, split_key
from treekernels.utils.vectors import unit_rows

OTHER, WORD, LONE_HEAD, PAIR = range(4)  # a label's shape; the last two are compounds


class Parts(NamedTuple):
    """Labels in parts, as numbers among some strings. A word is its own head; "" is no part."""

    shape: np.ndarray  # OTHER, WORD, LONE_HEAD or PAIR
    kind: np.ndarray
    text: np.ndarray  # a compound's is its relation, where that counts
    head: np.ndarray
    modifier: np.ndarray


class Described(NamedTuple):
    """The distinct labels of a forest, numbered from its end. Each array is by label."""

    identity: np.ndarray
    node: np.ndarray  # the last that has it
    head: np.ndarray  # a row of `vectors`, or -1
    modifier: np.ndarray
    placed: np.ndarray  # whether the identity includes a place in a sentence
    family: np.ndarray  # a number in `families`
    parts: Parts
    strings: list[str]
    families: list[Family]
    vectors: np.ndarray

    def composed(self, labels: np.ndarray, similarity: Smoothing) -> np.ndarray:
        """Compose a 32-bit unit vector for each of some COMP labels."""
        assert similarity.composition is not None
        heads, modifiers = self.vectors[self.head[labels]], self.vectors[self.modifier[labels]]
        parts = self.parts.text, self.parts.head, self.parts.modifier
        names = (map(self.strings.__getitem__, each[labels].tolist()) for each in parts)
        return unit_rows(similarity.composition(heads, modifiers, list(zip(*names, strict=True))))


def identities(forest: Forest, alphabet: Alphabet) -> tuple[np.ndarray, np.ndarray]:
    """Identify a forest's labels by their kind and text, and give each node's number among them."""
    node, label = renumbered(forest.label, len(forest.labels))
    names = forest.labels.parts[forest.label[node], :RELATION].T
    identity = alphabet.of_tuples(*alphabet.of_strings(forest.labels, names))
    first, number = distinct(identity)
    return identity[first], label if len(first) == len(node) else number[label]


def describe(
    forest: Forest, similarity: Smoothing, alphabet: Alphabet
) -> tuple[Described, np.ndarray]:
    """Find a forest's distinct labels, and each node's number among them."""
    space = similarity.space
    node, named = renumbered(forest.label, len(forest.labels))
    shape, columns = _split(forest.labels, forest.label[node], similarity)
    identity = alphabet.of_tuples(*alphabet.of_strings(forest.labels, columns))
    lacks_head = (shape >= LONE_HEAD) & (columns[2] == forest.labels.no_word)
    strings, columns = strings_among(forest.labels, columns)
    parts = Parts(shape, *columns)
    # A use is a label in a word space, and a node in an encoder: what has vectors of its own.
    if isinstance(space, Encoder):
        node = use_of_node = np.arange(len(named))[::-1]
        label_of_use, shape = named[node], parts.shape[named]
        vectors, head, modifier, place = _in_context(space, forest, shape, alphabet)
        head, modifier, placed = head[node], modifier[node], place[0][node] != NONE
        identity = alphabet.of_tuples(identity[label_of_use], *place[:, node])
    else:
        label_of_use, use_of_node, placed = np.arange(len(node)), named, np.zeros(len(node), bool)
        vectors, head, modifier = _looked_up(space, strings, parts)
    head[lacks_head[label_of_use]] = -1
    # A word without a vector takes its partner's.
    head, modifier = np.where(head < 0, modifier, head), np.where(modifier < 0, head, modifier)

    kept, number = distinct(identity)
    parts = Parts(*np.array(parts)[:, label_of_use[kept]])
    families, family = _families(parts, strings, head[kept] >= 0, similarity)
    by_use = (each[kept] for each in (identity, node, head, modifier, placed))
    described = Described(*by_use, family, parts, strings, families, vectors)  # type: ignore[call-arg]
    return described, number[use_of_node]


def _split(
    table: Labels, labels: np.ndarray, similarity: Smoothing
) -> tuple[np.ndarray, np.ndarray]:
    """Return some labels' shapes, and their other `Parts` as numbers in the table's strings."""
    own = Labels(table.strings, table.parts.take(labels, axis=0))
    kind, text, relation, head, modifier = own.parts.T
    is_word = own.of_kind("LEX") & similarity.smooth_leaves
    is_compound = own.of_kind("COMP") & (similarity.composition is not None)
    for malformed in text[is_compound & (relation == NONE)][:1]:
        split_compound(table.strings[malformed])  # raises
    is_lone = is_compound & (modifier == table.no_word)
    has_relation = is_compound & (similarity.same_relation | ~is_lone)
    columns = (
        kind,
        np.where(has_relation, relation, np.where(is_word | is_compound, NONE, text)),
        np.where(is_compound, head, np.where(is_word, text, NONE)),
        np.where(is_compound, modifier, NONE),
    )
    return is_word * WORD + is_compound * np.where(is_lone, LONE_HEAD, PAIR), np.array(columns)


def _looked_up(space: WordSpace, strings: list[str], parts: Parts) -> tuple[np.ndarray, ...]:
    """Return a word space's vectors and, by label, its head's row and its modifier's."""
    is_word, row = np.zeros(len(strings), bool), np.full(len(strings), -1)
    has_head, has_modifier = parts.shape != OTHER, parts.shape == PAIR
    is_word[parts.head[has_head]] = is_word[parts.modifier[has_modifier]] = True
    vectors, row[is_word] = space._find(list(compress(strings, is_word.tolist())))
    head, modifier = row[parts.head], row[parts.modifier]
    return vectors, np.where(has_head, head, -1), np.where(has_modifier, modifier, -1)


def _in_context(
    space: Encoder, forest: Forest, shape: np.ndarray, alphabet: Alphabet
) -> tuple[np.ndarray, ...]:
    """Take the words' vectors from an encoder.

    Returns the tokens' vectors and, by node, its head's row and its modifier's. A node's place is
    its sentence, its position and its parent's, or three times NONE if no vector depends on it.
    """
    contexts, (vectors, has_vector) = contexts_of(forest), space._stacked_vectors(forest)
    lengths = np.fromiter(map(len, contexts), np.int64)
    tree, parent = np.repeat(np.arange(len(forest)), forest.sizes), parents_of(forest.arity)
    position = forest.position
    inside = (position >= 0) & (position < lengths[tree])
    row = np.where(inside, starts(lengths)[tree] + position, -1)
    row[~np.append(has_vector, False)[row]] = -1

    shape = np.where(position == NONE, OTHER, shape)
    word, governor = np.where(shape == OTHER, -1, row), np.append(row, -1)[parent]
    head, modifier = np.where(shape == PAIR, governor, word), np.where(shape == PAIR, word, -1)
    has_place = (word >= 0) | (shape >= LONE_HEAD) & (governor >= 0)
    place = alphabet.of(contexts)[tree], position, np.append(position, NONE)[parent]
    return vectors, head, modifier, np.where(has_place, place, NONE)


def _families(
    parts: Parts, strings: list[str], has_vector: np.ndarray, similarity: Smoothing
) -> tuple[list[Family], np.ndarray]:
    """Ask the similarity for each distinct family, and give each label's number among them."""
    tags = [tag for _, tag in map(split_key, strings)]
    tag = np.fromiter(map(numbering().__getitem__, tags), np.int64, len(tags))
    name = np.where(parts.shape == OTHER, parts.kind, parts.text)
    both_tags = (tag[parts.head] * len(tags) + tag[parts.modifier]) * 8 + 2 * parts.shape
    examples, family = distinct(distinct(both_tags + has_vector)[1] << 32 | name)

    def family_of(has_vector: bool, shape: int, name: int, head: int, modifier: int) -> Family:
        if shape == OTHER:
            return similarity.of_other(strings[name])
        if shape == WORD:
            return similarity.of_word(tags[head], has_vector)
        modifier_tag = tags[modifier] if shape == PAIR else None
        return similarity.of_compound(strings[name], tags[head], modifier_tag, has_vector)

    fields = has_vector, parts.shape, name, parts.head, parts.modifier
    return list(map(family_of, *(each[examples].tolist() for each in fields))), family


def with_penn_words(forest: Forest, space: WordSpace) -> Forest:
    """Make each word of plain Penn brackets, a tag's only child, a LEX node with the word's key."""
    table, label, parent = forest.labels, forest.label, parents_of(forest.arity)
    plain, counts = table.of_kind("")[label], ~table.of_kind(MARK)[label] & (parent >= 0)
    children = np.bincount(parent[counts], minlength=len(label))
    is_tag = np.append(plain & (children == 1), False)
    words = np.flatnonzero(plain & (children == 0) & is_tag[parent])
    tag, word = (table.parts[label[each], TEXT] for each in (parent[words], words))
    first, pair = distinct(tag.astype(np.int64) << 32 | word)
    tagged = zip(table.strings_at(word[first]), table.strings_at(tag[first]), strict=True)
    names = [("", w) if t == EMPTY else ("LEX", penn_key(w, t, space)) for w, t in tagged]

    label = label.copy()
    label[words] = len(table) + pair
    return replace(forest, labels=table.extended(names), label=label)
