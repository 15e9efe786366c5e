"""The kernel that needs neither a parser nor an encoder. It takes the form `tokens`."""

from collections.abc import Iterator

from treekernels.kernels.pairs.alignment import UNMATCHED, Side, alike_in_spelling, cover, disorder
from treekernels.kernels.pairs.base import ANY, Aligning, Description, against_terms
from treekernels.trees.tree import Tree

COMMON = 0.4  # a word of less weight says more than its shape does
SHORT = 2  # words


class WordEdits(Aligning):
    """Words match by their spelling. The details are which were dropped, added or moved."""

    _against_details = staticmethod(against_terms)

    def _aligned(self, a: Tree, b: Tree) -> tuple[Side, Side]:
        words = self._words(a), self._words(b)
        return self._sides(*words, alike_in_spelling(*words))

    def _described(self, a: Tree, b: Tree) -> Description:
        first, second = self._aligned(a, b)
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
    starts = (token[0] for token in tree.context or [child.label for child in tree.children])
    return [
        "0" if c.isdigit() else "X" if c.isupper() and at else "x" if c.isalpha() else "."
        for at, c in enumerate(starts)
    ]


def _changes(name: str, side: Side, other: Side) -> Iterator[str]:
    """Each with its side, for direction, and without, for tasks that have none."""
    for word, partner in zip(side.words, side.partners.tolist(), strict=True):
        if partner == UNMATCHED or word != other.words[partner]:
            yield from (f"{name} {word}", f"changed {word}")


def _moves(side: Side, shapes: list[str]) -> Iterator[str]:
    def outline(run: list[int]) -> str:
        return " ".join(side.words[at] if side.weights[at] < COMMON else shapes[at] for at in run)

    for at in side.moved():
        yield from (f"moved {side.words[at]}", f"shape {shapes[at]}")
    if len(runs := side.runs()) > 1:
        yield from (f"run {outline(run)}" for run in runs if len(run) <= SHORT)
    yield from (f"pivot {outline(run) if len(run) <= SHORT else ''}" for run in side.pivots())


def _new_neighbours(side: Side, other: Side) -> Iterator[str]:
    """Where a matched word is beside another, or at an end, and its partner is not."""
    own, theirs = [*side.words, ""], [*other.words, ""]  # the empty word is beyond either end
    partners = dict(zip(side.matched.tolist(), side.partners[side.matched].tolist(), strict=True))
    with_ends = partners | {-1: -1, len(side.words): len(other.words)}
    for at, partner in partners.items():
        for step in (-1, 1):
            if with_ends.get(at + step, partner + step) != partner + step:
                yield f"beside {step} {own[at + step]}"
                yield f"beside {step} {sorted([own[at + step], theirs[partner + step]])}"
