"""Why a model decided as it did.

The decision value is b + Σ w_i K(x, x_i) over training examples, and each K sums over the nodes
of x, or for a pair over the model's kernels. Summing first over those gives each example's part,
and over examples each node's or kernel's.

A contrast does the same for the difference of two classes' weights. Much of that sum is the same
for every text, so the average text's value is its baseline, and each part says what x adds to it.
"""

import logging
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from treekernels.explain import phrase_parts
from treekernels.explain.contrast import (
    EXAMPLES,
    Contrast,
    KernelPart,
    MatchedExample,
    WordPart,
    largest_first,
)
from treekernels.explain.explanation import (
    AlignedWords,
    ExamplePart,
    Explanation,
    PairExplanation,
)
from treekernels.explain.matching import WordMatch, matched_words
from treekernels.explain.words import node_shares, word_places
from treekernels.kernels.pairs.base import Aligning
from treekernels.learning.weights import WeightedSum
from treekernels.models.damage import as_damage
from treekernels.models.model import Model
from treekernels.models.registry import Part
from treekernels.models.texts import Texts
from treekernels.models.values import encode_for
from treekernels.trees.forms import ON_TOKENS, TOKENS
from treekernels.trees.relations import PATH
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.progress import step
from treekernels.utils.vectors import texts_of_rows

log = logging.getLogger(__name__)

TYPICAL = 128  # examples, whose mean stands for the average text
WEAKEST = 0.2  # a match that is less telling than this share of the best is left out


class Explainer:
    """Splits a model's decisions. It raises an InputError for a model that cannot be explained."""

    def __init__(self, model: Model) -> None:
        self.model, self._pair = model, model.task.width == 2
        fitted: Any = model.weights
        if self._pair and not (isinstance(fitted, WeightedSum) and not len(fitted.mean)):
            raise InputError("this model learns from features, and cannot be explained; auto can")
        self._classes, self._intercepts = fitted.labels.tolist(), fitted.intercepts
        with as_damage(model.source):
            self._weights = fitted.weights.reshape(len(fitted.weights), -1).astype(float)
        self._shares = getattr(fitted, "shares", np.ones(len(model.parts))).tolist()
        self._has_examples = not model.spec.training.takes_vectors

    def check_labels(self, label: Any, against: Any) -> None:
        for name in (label, against):
            if name is not None and name not in self._classes:
                known = self._classes or "only scores"
                raise InputError(f"no class is called {name!r}; there are {known}")
        if label is not None and label == against:
            raise InputError(f"{label!r} cannot be explained against itself; name another class")

    @step("Explaining")
    def explain(
        self, row: Texts, label: Any = None, against: Any = None
    ) -> Explanation | PairExplanation:
        """Split a row's score, or the margin of `label` (else the likeliest) over `against`."""
        self.check_labels(label, against)
        forests = self.model.forests(row)
        with as_damage(self.model.source):
            return self._explanation(row, forests, label, against)

    def _explanation(
        self, texts: Texts, forests: list[Sequence[Tree]], label: Any, against: Any
    ) -> Explanation | PairExplanation:
        model = self.model
        encode_for(model.parts, forests)
        splits = self._splits(forests)
        similarities = np.vstack(splits).sum(axis=0)
        decisions = similarities @ self._weights + self._intercepts
        column = int(decisions.argmax()) if label is None else self._classes.index(label)
        rival = self._rival(decisions, column, against)
        weights, text = self._weights[:, column], " | ".join(texts.strings)

        shared: dict[str, Any] = {
            "text": text,
            "label": self._classes[column] if self._classes else None,
            "decision": float(decisions[column]),
            "intercept": float(self._intercepts[column]),
            "examples": _examples(model, weights, similarities),
            "contrast": self._contrast(text, forests, splits, column, rival),
        }
        parts = [split @ weights for split in splits]
        if self._pair:
            kernels, alignment = _by_kernel(model, parts), _alignment(model, forests)
            return PairExplanation(**shared, kernels=kernels, alignment=alignment)
        trees = [forest[0] for forest in forests]
        if model.task.entities and all(part.form in ON_TOKENS for part in model.parts):
            path = texts.trees(PATH)[0] if model.has_path else None
            return Explanation(**shared, **phrase_parts.by_word(trees, parts, path))
        return Explanation(**shared, **phrase_parts.by_phrase(trees, parts))

    def _rival(self, decisions: np.ndarray, column: int, against: Any) -> int | None:
        """The class that was named, unless it is the predicted one; or else the best other."""
        if against is not None:
            if (named := self._classes.index(against)) != column:
                return named
            log.warning("Where %r is the likeliest label, it is not taken as the rival", against)
        if not self.model.task.has_classes:
            return None
        return next((at for at in np.argsort(-decisions, kind="stable") if at != column), None)

    def _splits(self, forests: list[Sequence[Tree]]) -> list[np.ndarray]:
        """For each part, what the weights multiply: rows as in `_by_node`, or one for a pair."""
        model = self.model
        if not self._has_examples:
            return [model.parts[0].kernel._vector_by_node(forests[0][0])[:, model.weights.columns]]
        both = zip(model.parts, forests, strict=True)
        splits = (self._split(part, trees) for part, trees in both)
        return [share * split for share, split in zip(self._shares, splits, strict=True)]

    def _split(self, part: Part, trees: Sequence[Tree]) -> np.ndarray:
        compare = self.model.comparisons[part.name]
        if self._pair:
            return compare(trees)
        if hasattr(compare, "by_node"):  # it has the examples prepared
            return compare.by_node(trees[0])
        return part.kernel._by_node(trees[0], self.model.example_trees[part.form])

    @cached_property
    def _typical(self) -> np.ndarray:
        """Of shape (parts, examples): the average text's similarities. Zeros without examples."""
        model, labels = self.model, self.model.examples.labels
        if not self._has_examples:
            return np.zeros((1, len(self._weights)))
        # Evenly spread over the labels, since a class that is drawn too often would tilt the mean.
        by_label = np.array(sorted(range(len(labels)), key=labels.__getitem__))
        drawn = np.linspace(0, len(labels) - 1, min(TYPICAL, len(labels))).round().astype(int)
        sample = texts_of_rows(by_label[drawn], model.task.width)
        means = [
            model.comparisons[part.name](
                [model.example_trees[part.form][at] for at in sample]
            ).mean(axis=0)
            for part in model.parts
        ]
        return np.array(self._shares)[:, None] * means

    def _contrast(
        self,
        text: str,
        forests: list[Sequence[Tree]],
        splits: list[np.ndarray],
        column: int,
        rival: int | None,
    ) -> Contrast:
        signs = np.zeros(len(self._intercepts))
        signs[column] = 1
        if rival is not None:
            signs[rival] = -1
        weights, intercept = self._weights @ signs, float(self._intercepts @ signs)
        similarities, typical = np.vstack(splits).sum(axis=0), self._typical.sum(axis=0)
        parts = [_centred(*each, weights) for each in zip(splits, self._typical, strict=True)]

        places = [] if self._pair else word_places(text)
        of_words, by_word = np.zeros(len(places)), np.zeros((len(places), len(weights)))
        unsplit = sum(part[-1] for part in parts)
        for [tree, *_], split, part in zip(forests, splits, parts, strict=True) if places else ():
            shares = node_shares(tree, text)
            of_words += shares @ part[:-1]
            by_word += shares @ split[:-1]
            unsplit += part[:-1] @ ~shares.any(axis=0)
        names: dict[Any, Any] = dict(enumerate(self._classes))
        sides = [names.get(column), names.get(rival)]
        return Contrast(
            against=sides[1],
            margin=float(similarities @ weights + intercept),
            baseline=float(typical @ weights + intercept),
            words=[
                WordPart(value, text[slice(*span)], span)
                for value, span in zip(of_words.tolist(), places, strict=True)
            ],
            unsplit=float(unsplit),
            examples=self._matched_examples(text, forests, weights, similarities, by_word, sides),
            kernels=_by_kernel(self.model, parts),
        )

    def _matched_examples(
        self,
        text: str,
        forests: list[Sequence[Tree]],
        weights: np.ndarray,
        similarities: np.ndarray,
        by_word: np.ndarray,
        sides: list[Any],
    ) -> list[MatchedExample]:
        """Each counts for how much more like it the text is than the average text."""
        if not self._has_examples:
            return [MatchedExample(*_examples(self.model, weights, similarities)[0], [])]
        texts, labels = _example_texts(self.model), self.model.examples.labels
        typical = self._typical.sum(axis=0)
        # A text with new words is less like all examples, which says nothing about any one.
        level = similarities.sum() / (typical.sum() or np.inf)
        values = weights * (above := similarities - level * typical)
        values += (level - 1) * (typical @ weights) / (np.count_nonzero(weights) or 1)
        order = [at for at in np.lexsort((-abs(values), above <= 0)).tolist() if weights[at]]
        # Each side's own come first: a close call shows both, and a third class would only puzzle.
        first = []
        for sign, side in zip((1, -1), sides, strict=True):
            speaking = [at for at in order if above[at] > 0 and sign * values[at] > 0]
            first += ([at for at in speaking if labels[at] == side] or speaking)[: EXAMPLES // 2]
        order = list(dict.fromkeys(first + order))
        return [
            MatchedExample(
                *(float(values[at]), float(similarities[at]), labels[at], texts[at]),
                self._matches(text, forests, at, by_word) if rank < EXAMPLES else [],
            )
            for rank, at in enumerate(order)
        ]

    def _matches(
        self, text: str, forests: list[Sequence[Tree]], example: int, by_word: np.ndarray
    ) -> list[WordMatch]:
        """The most telling first, and without those that most examples have, such as a `?`."""
        if self._pair:
            return []
        model = self.model
        compared = [
            (share * part.kernel, trees[0], model.example_trees[part.form][example])
            for share, part, trees in zip(self._shares, model.parts, forests, strict=True)
        ]
        matches = matched_words(text, model.examples.texts[example], compared)
        # As in TF-IDF: what a word gives here, times the log of how unusual it is to give so much.
        here, usual = np.maximum([by_word[:, example], abs(by_word).mean(axis=1)], 1e-12)
        gains = dict(zip(word_places(text), here * np.log(here / usual), strict=True))
        least = WEAKEST * max([0, *(gains[match.first] for match in matches)])
        telling = [match for match in matches if gains[match.first] > least]
        return sorted(telling, key=lambda match: -gains[match.first])


def _centred(split: np.ndarray, typical: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's contribution, less its part of the average text's value.

    A word answers for that as far as it resembles all examples, which `the` does and `bridge` does
    not. The whole text has the rest: how much more or less ordinary it is than the average.
    """
    usual = typical @ weights
    rows = split @ (weights - usual / (typical.sum() or np.inf))
    rows[-1] += split.sum(axis=0) @ weights - usual - rows.sum()
    return rows


def _by_kernel(model: Model, parts: list[np.ndarray]) -> list[KernelPart]:
    each = zip(model.parts, parts, strict=True)
    return largest_first([KernelPart(float(own.sum()), part.name) for part, own in each])


def _examples(model: Model, weights: np.ndarray, similarities: np.ndarray) -> list[ExamplePart]:
    if model.spec.training.takes_vectors:
        total = float(similarities @ weights)
        return [ExamplePart(total, 0.0, "", "(all, as a linear SVM's one vector of weights)")]
    rows = zip(weights, similarities, model.examples.labels, _example_texts(model), strict=True)
    return largest_first([ExamplePart(float(w * k), float(k), *own) for w, k, *own in rows if w])


def _example_texts(model: Model) -> list[str]:
    texts, width = model.examples.texts, model.task.width
    return [" | ".join(texts[at : at + width]) for at in range(0, len(texts), width)]


def _alignment(model: Model, forests: list[Sequence[Tree]]) -> list[AlignedWords]:
    """That of the first kernel on tokens, or of the first on their vectors if there is one."""
    aligning = [
        (part.kernel, trees)
        for part, trees in zip(model.parts, forests, strict=True)
        if isinstance(part.kernel, Aligning) and part.form == TOKENS
    ]
    if not aligning:
        return []
    kernel, (a, b) = max(aligning, key=lambda each: hasattr(each[0], "space"))
    first, others = a.context or (), dict(enumerate(b.context or ()))
    words = [AlignedWords(0.0, word, "") for word in first]
    for at, partner, similarity in kernel.alignment(a, b):
        words[at] = AlignedWords(similarity, first[at], others.pop(partner))
    return words + [AlignedWords(0.0, "", word) for word in others.values()]
