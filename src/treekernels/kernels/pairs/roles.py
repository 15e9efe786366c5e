"""The kernel on dependency trees: whether matched words keep their governors and relations."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treekernels.kernels.pairs.alignment import UNMATCHED, Side, alike_in_spelling
from treekernels.kernels.pairs.base import ANY, Aligning, Description, against_terms
from treekernels.trees.labels import split_key
from treekernels.trees.phrases import links_of
from treekernels.trees.tree import Tree

TOP = -2  # the root's governor, in both texts
COORDINATE = ("conj", "appos")  # in spaCy's labels and in UD's
SHORT = 2  # relations in a path
# The events whose words' weights are summed: for each text, and for both together.
DIRECTED = "new", "new n", "new v", "new j", "new c", "replaced", "inserted"
MUTUAL = "reordered", "relation", "governor", "exchanged"

Events = Iterator[tuple[str, ...]]  # each is a name, followed by details


class _Word(NamedTuple):
    lemma: str
    tag: str
    head: int
    relation: str
    first: int  # of the words that it is coordinated with. They share that one's role.


class RoleChanges(Aligning):
    """Lemmas match by their spelling. It needs a form that keeps their order, such as GRCT.

    The details are the roles of what was dropped or added, and the paths between exchanged words.
    """

    _against_details = staticmethod(against_terms)

    def _words(self, tree: Tree) -> list[str]:
        return [word.lemma for word in _parse(tree)]

    def _read(self, trees: list[Tree]) -> list[list[_Word]]:
        return list(map(_parse, trees))

    def _aligned(self, a: list[_Word], b: list[_Word]) -> tuple[Side, Side]:
        lemmas = [word.lemma for word in a], [word.lemma for word in b]
        return self._sides(*lemmas, alike_in_spelling(*lemmas))

    def _described(self, a: list[_Word], b: list[_Word]) -> Description:
        first, second = self._aligned(a, b)
        numbers, mutual, terms = [], np.zeros(len(MUTUAL)), {ANY}
        for name, view in ("a", _View(a, b, first, second)), ("b", _View(b, a, second, first)):
            sums: dict[str, float] = defaultdict(float)
            for at, weight in enumerate(view.side.weights.tolist()):
                new = view.side.partners[at] == UNMATCHED
                for event, *details in view.of_new(at) if new else view.of_matched(at):
                    sums[event] += weight
                    terms |= {f"{name if new else ''} {event} {each}" for each in details}
            numbers += [sums[event] / view.side.weights.sum() for event in ("matched", "kept")]
            numbers += [sums[event] for event in DIRECTED]
            mutual += [sums[event] for event in MUTUAL]
        return Description(np.log1p([*numbers, *mutual]).tolist(), terms)


class _View(NamedTuple):
    """What became of one text's words in the other text."""

    own: list[_Word]
    theirs: list[_Word]
    side: Side
    other: Side

    def of_new(self, at: int) -> Events:
        word = self.own[at]
        head = self._head_there(word)
        place = "root" if head == TOP else "deep" if head == UNMATCHED else "edge"
        yield "new", word.lemma, f"{word.lemma} {word.relation}", f"{word.relation} {place}"
        yield f"new {word.tag}", place
        if rivals := [each for each, was in self._in_role(word) if was == UNMATCHED]:
            yield "replaced", word.relation, f"{word.lemma} {rivals[0].lemma}"
        elif head != UNMATCHED:
            yield "inserted", word.relation

    def of_matched(self, at: int) -> Events:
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
        change = f"{sorted([_plain(old), _plain(new)])} {kept['governor']}"
        yield from ((event, change, word.tag) for event in kept if not kept[event])
        for _, was in self._in_role(word):
            rival = self.own[was]
            if was != UNMATCHED and (rival.head, rival.relation) != (word.head, word.relation):
                yield "exchanged", f"{word.tag} {rival.tag}", _plain(word), _path(self.own, at, was)
                break

    def _head_there(self, word: _Word) -> int:
        return TOP if word.head == TOP else int(self.side.partners[word.head])

    def _in_role(self, word: _Word) -> list[tuple[_Word, int]]:
        """The other text's words that have this one's governor and relation, and their partners."""
        head, both = self._head_there(word), zip(self.theirs, self.other.partners, strict=True)
        return [(w, was) for w, was in both if w.head == head and w.relation == word.relation]


def _parse(tree: Tree) -> list[_Word]:
    links = links_of(tree)
    order = sorted(range(len(links)), key=lambda at: links[at].node)
    places: dict[int | None, int] = {None: TOP} | {at: place for place, at in enumerate(order)}
    words: dict[int, _Word] = {}
    for at, link in enumerate(links):
        place, head = places[at], places[link.head]
        first = words[head].first if head != TOP and link.relation.startswith(COORDINATE) else place
        words[place] = _Word(*split_key(link.key), head, link.relation, first)
    return [words[place] for place in range(len(words))]


def _plain(word: _Word) -> str:
    """Its relation, without the preposition or conjunction that was folded into it."""
    return word.relation.split("_")[0]


def _path(words: list[_Word], *ends: int) -> str:
    """The relations between two words, if those are few."""
    above: list[set[int]] = [set(), set()]
    for chain, at in zip(above, ends, strict=True):
        while at != TOP:
            chain.add(at)
            at = words[at].head
    between = above[0] ^ above[1]
    return f"path {sorted(_plain(words[at]) for at in between) if len(between) <= SHORT else ''}"
