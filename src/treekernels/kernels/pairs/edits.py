"""Pair kernels that match words by their spelling, and list the edits between two texts as terms.

They need no encoder, and `WordEdits` no parser either.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treekernels.kernels.ngrams import SparseColumns
from treekernels.kernels.pairs.base import (
    UNMATCHED,
    Aligning,
    Description,
    Side,
    alike_in_spelling,
    cover,
    disorder,
)
from treekernels.trees.phrases import links_of
from treekernels.trees.sentence import split_key
from treekernels.trees.tree import Tree

ANY = "pair"  # a term that every pair has, so that no set of terms is empty
COMMON = 0.4  # a word of less weight is listed itself, and a rarer one by its shape
SHORT = 2  # the most words in a run, or relations in a path, that a term spells out
TOP = -2  # the root's governor, in both texts
COORDINATE = ("conj", "appos")  # in spaCy's labels and in UD's
# The events whose words' weights are summed: for each text, and for both together.
DIRECTED = "new", "new n", "new v", "new j", "new c", "replaced", "inserted"
MUTUAL = "reordered", "relation", "governor", "exchanged"

Events = Iterator[tuple[str, ...]]  # each is a name, followed by details


class _TermDetails(Aligning):
    """A pair kernel whose details are sets of terms.

    The kernel on two sets is halfway between 1 and their cosine, so that the numbers still count
    between pairs that share no term.
    """

    def _prepare_details(self, details: Sequence[set[str]]) -> SparseColumns:
        return SparseColumns(list(map(_unit_vector, details)))

    def _compare_details(self, prepared: SparseColumns, details: Sequence[set[str]]) -> np.ndarray:
        return (1 + prepared.dot(list(map(_unit_vector, details)))) / 2


def _unit_vector(terms: set[str]) -> dict[str, float]:
    return dict.fromkeys(terms, len(terms) ** -0.5)


class WordEdits(_TermDetails):
    """A pair kernel on which words were dropped, added or moved. It takes the form `tokens`."""

    def _align(self, a: Tree, b: Tree) -> tuple[Side, Side]:
        words = self._words(a), self._words(b)
        return self._sides(*words, alike_in_spelling(*words))

    def _describe(self, a: Tree, b: Tree) -> Description:
        first, second = self._align(a, b)
        shapes = _shapes(a), _shapes(b)
        terms = {ANY, *_changes("a", first, second), *_changes("b", second, first)}
        terms |= {*_moves(first, shapes[0]), *_moves(second, shapes[1])}
        terms |= {*_new_neighbours(first, second), *_new_neighbours(second, first)}
        terms |= {
            f"new {' '.join(first.words[:size])} {shape}"  # a question's start asks for a shape
            for shape, partner in zip(shapes[1], second.partners, strict=True)
            for size in (1, 2)
            if partner == UNMATCHED
        }
        return Description([*cover(first, second), *cover(second, first), *disorder(first)], terms)


def _shapes(tree: Tree) -> list[str]:
    """Each token's shape: 0 for a number, X for a name, x for another word, and . for the rest."""
    starts = (token[0] for token in tree.context or [node[1] for node in tree._flat()[1:]])
    return [
        "0" if c.isdigit() else "X" if c.isupper() and at else "x" if c.isalpha() else "."
        for at, c in enumerate(starts)
    ]


def _changes(name: str, side: Side, other: Side) -> Iterator[str]:
    """Yield two terms for each word that the other text lacks or spells differently.

    One has the side's name, for tasks with a direction, and one has not.
    """
    for word, partner in zip(side.words, side.partners.tolist(), strict=True):
        if partner == UNMATCHED or word != other.words[partner]:
            yield from (f"{name} {word}", f"changed {word}")


def _moves(side: Side, shapes: list[str]) -> Iterator[str]:
    """Yield terms for the words and the short runs that changed places."""

    def outline(run: list[int]) -> str:
        return " ".join(side.words[at] if side.weights[at] < COMMON else shapes[at] for at in run)

    for at in side.moved():
        yield from (f"moved {side.words[at]}", f"shape {shapes[at]}")
    if len(runs := side.runs()) > 1:
        yield from (f"run {outline(run)}" for run in runs if len(run) <= SHORT)
    yield from (f"pivot {outline(run) if len(run) <= SHORT else ''}" for run in side.pivots())


def _new_neighbours(side: Side, other: Side) -> Iterator[str]:
    """Yield terms where a matched word is beside another, or at an end, and its partner is not."""
    own, theirs = [*side.words, ""], [*other.words, ""]  # the empty word is beyond either end
    partners = dict(zip(side.matched.tolist(), side.partners[side.matched].tolist(), strict=True))
    with_ends = partners | {-1: -1, len(side.words): len(other.words)}
    for at, partner in partners.items():
        for step in (-1, 1):
            if with_ends.get(at + step, partner + step) != partner + step:
                yield f"beside {step} {own[at + step]}"
                yield f"beside {step} {sorted([own[at + step], theirs[partner + step]])}"


class _Word(NamedTuple):
    lemma: str
    tag: str
    head: int
    relation: str
    first: int  # the first of the words that it is coordinated with, whose role they share


class RoleChanges(_TermDetails):
    """A pair kernel on whether matched words keep their governors and their relations.

    Its terms are the roles of what was dropped or added, and the paths between exchanged words. It
    needs a form that keeps the words' order, such as GRCT.
    """

    def _words(self, tree: Tree) -> list[str]:
        return [word.lemma for word in _dependencies(tree)]

    def _read(self, trees: list[Tree]) -> list[list[_Word]]:
        return list(map(_dependencies, trees))

    def _align(self, a: list[_Word], b: list[_Word]) -> tuple[Side, Side]:
        lemmas = [word.lemma for word in a], [word.lemma for word in b]
        return self._sides(*lemmas, alike_in_spelling(*lemmas))

    def _describe(self, a: list[_Word], b: list[_Word]) -> Description:
        first, second = self._align(a, b)
        numbers, mutual, terms = [], np.zeros(len(MUTUAL)), {ANY}
        for name, fates in ("a", _Fates(a, b, first, second)), ("b", _Fates(b, a, second, first)):
            sums: dict[str, float] = defaultdict(float)
            for at, weight in enumerate(fates.side.weights.tolist()):
                new = fates.side.partners[at] == UNMATCHED
                for event, *details in (
                    fates.events_of_new(at) if new else fates.events_of_matched(at)
                ):
                    sums[event] += weight
                    terms |= {f"{name if new else ''} {event} {each}" for each in details}
            numbers += [sums[event] / fates.side.weights.sum() for event in ("matched", "kept")]
            numbers += [sums[event] for event in DIRECTED]
            mutual += [sums[event] for event in MUTUAL]
        return Description(np.log1p([*numbers, *mutual]).tolist(), terms)


class _Fates(NamedTuple):
    """What became of one text's words in the other text."""

    own: list[_Word]
    theirs: list[_Word]
    side: Side
    other: Side

    def events_of_new(self, at: int) -> Events:
        """Say where a word without a partner is attached, and whether it replaces another."""
        word = self.own[at]
        head = self._head_there(word)
        place = "root" if head == TOP else "deep" if head == UNMATCHED else "edge"
        yield "new", word.lemma, f"{word.lemma} {word.relation}", f"{word.relation} {place}"
        yield f"new {word.tag}", place
        if rivals := [each for each, was in self._in_role(word) if was == UNMATCHED]:
            yield "replaced", word.relation, f"{word.lemma} {rivals[0].lemma}"
        elif head != UNMATCHED:
            yield "inserted", word.relation

    def events_of_matched(self, at: int) -> Events:
        """Say whether a word's partner has the same governor and relation, and what changed."""
        yield ("matched",)
        word, partner = self.own[at], self.theirs[self.side.partners[at]]
        same_head = self._head_there(word) == partner.head
        same_relation = word.relation == partner.relation
        old, new = self.own[word.first], self.theirs[partner.first]
        groups = {self.theirs[h].first if h >= 0 else h for h in (self._head_there(old), new.head)}
        kept = {
            "governor": same_head or len(groups) == 1,
            "relation": same_relation or old.relation == new.relation,
        }
        if all(kept.values()):
            yield ("kept",)
            if not (same_head and same_relation):
                yield "reordered", "within a coordination"
            return
        change = f"{sorted([_bare_relation(old), _bare_relation(new)])} {kept['governor']}"
        yield from ((event, change, word.tag) for event in kept if not kept[event])
        for _, was in self._in_role(word):
            rival = self.own[was]
            if was != UNMATCHED and (rival.head, rival.relation) != (word.head, word.relation):
                yield (
                    "exchanged",
                    f"{word.tag} {rival.tag}",
                    _bare_relation(word),
                    _path(self.own, at, was),
                )
                break

    def _head_there(self, word: _Word) -> int:
        """The partner of a word's governor in the other text, or TOP, or UNMATCHED."""
        return TOP if word.head == TOP else int(self.side.partners[word.head])

    def _in_role(self, word: _Word) -> list[tuple[_Word, int]]:
        """The other text's words with this word's governor and relation, and their partners."""
        head, both = self._head_there(word), zip(self.theirs, self.other.partners, strict=True)
        return [(w, was) for w, was in both if w.head == head and w.relation == word.relation]


def _dependencies(tree: Tree) -> list[_Word]:
    """Read a tree's words back in sentence order, each with its governor's index."""
    links = links_of(tree)
    order = sorted(range(len(links)), key=lambda at: links[at].node)
    places: dict[int | None, int] = {None: TOP} | {at: place for place, at in enumerate(order)}
    words: dict[int, _Word] = {}
    for at, link in enumerate(links):
        place, head = places[at], places[link.head]
        first = words[head].first if head != TOP and link.relation.startswith(COORDINATE) else place
        words[place] = _Word(*split_key(link.key), head, link.relation, first)
    return [words[place] for place in range(len(words))]


def _bare_relation(word: _Word) -> str:
    """A word's relation, without the preposition or conjunction that was folded into it."""
    return word.relation.split("_")[0]


def _path(words: list[_Word], *ends: int) -> str:
    """A term for the relations on the path between two words; all long paths share one."""
    above: list[set[int]] = [set(), set()]
    for chain, at in zip(above, ends, strict=True):
        while at != TOP:
            chain.add(at)
            at = words[at].head
    between = above[0] ^ above[1]
    relations = sorted(_bare_relation(words[at]) for at in between)
    return f"path {relations if len(between) <= SHORT else ''}"
