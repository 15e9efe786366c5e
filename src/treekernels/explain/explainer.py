"""Splitting a model's decision into the contributions of words, training examples and kernels.

A decision value is b + Σ w_i K(x, x_i) over training examples, and each K sums over the nodes of
x, or for a pair over the model's kernels. Summing first over those gives each example's part, and
over examples each node's or kernel's. For a margin, w is the difference of two classes' weights.

Much of that sum is the same for every text, so the average text's margin is the baseline, and each
contribution says what x adds to it.

A kernel with vectors has its weights in place of examples, and splits w·x among the nodes itself.
"""

import logging
from typing import Any, NamedTuple

import numpy as np

from treekernels.explain.contributions import (
    AlignedWords,
    Contrast,
    ExamplePart,
    KernelPart,
    PathStep,
    WordPart,
    largest_first,
)
from treekernels.explain.explanation import SHOWN_EXAMPLES, Explanation
from treekernels.explain.matches import (
    WordMatch,
    matched_words,
    node_shares,
    values_of_word_nodes,
    word_places,
)
from treekernels.kernels.algebra import by_node
from treekernels.kernels.pairs.base import Aligning
from treekernels.learning.weights import WeightedSum
from treekernels.models.model import Model, as_damage
from treekernels.models.targets import Classes
from treekernels.models.texts import Texts
from treekernels.models.values import encode_for
from treekernels.trees.forest import FLAT, Forest
from treekernels.trees.forms import TOKENS
from treekernels.trees.relations import PATH, path_words
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.progress import step
from treekernels.utils.threads import shared_property
from treekernels.utils.vectors import texts_of_rows

log = logging.getLogger(__name__)

AVERAGED = 128  # training examples, whose mean stands for the average text
LEAST_GAIN = 0.2  # a match that is less telling than this share of the best is left out
MOST_CELLS = 2**28  # a text's nodes times the examples, which takes 2 GB


class Split(NamedTuple):
    """One kernel's part in a row's decision values, beside its part in the average text's.

    The row's arrays have an entry for each node, and a last one for the whole text. A pair has only
    that.
    """

    decisions: np.ndarray  # (nodes + 1, classes)
    usual: np.ndarray
    resemblance: np.ndarray  # to the training texts as a whole
    usual_resemblance: float
    words: Any  # the `node_shares`
    similarities: np.ndarray = np.empty(0)  # of the whole row to each example, if there are any
    average: np.ndarray = np.empty(0)

    def beyond_baseline(self, signs: np.ndarray) -> np.ndarray:
        """Each node's contribution to a margin, less its share of the average text's.

        A word answers for that as far as it resembles all examples, which `the` does and `bridge`
        does not. The whole text has the rest: how much more or less ordinary it is than others.
        """
        own, usual = self.decisions @ signs, self.usual @ signs
        rows = own - usual * self.resemblance / (self.usual_resemblance or np.inf)
        rows[-1] += own.sum() - usual - rows.sum()
        return rows


class Explainer:
    """Explains one model's decisions, or raises an InputError if that is not possible."""

    def __init__(self, model: Model) -> None:
        self.model, self._pair = model, model.task.width == 2
        fitted: Any = model.weights
        if self._pair and not (isinstance(fitted, WeightedSum) and not len(fitted.mean)):
            raise InputError("this model learns from features, and cannot be explained; auto can")
        self._classes, self._intercepts = fitted.labels.tolist(), fitted.intercepts
        with as_damage(model.source):
            self._weights = fitted.weights.reshape(-1, len(self._intercepts)).astype(float)
        self._kernel_weights = getattr(fitted, "shares", np.ones(len(model.parts))).tolist()
        self._has_examples = not len(getattr(fitted, "linear", ()))

    @step("Explaining")
    def explain(self, row: Texts, label: Any = None, against: Any = None) -> Explanation:
        """Split a row's score, or the margin of `label` (else the best) over `against`."""
        check_labels(self.model, label, against)
        model, text = self.model, " | ".join(row.strings)
        forests = model.forests(row)
        self._check_size(forests)
        if model.abstention and (reason := model.reasons(model.judge(row))[0]):
            log.warning("The model withholds its answer on %.60r, which is %s", text, reason)
        with as_damage(model.source):
            encode_for(model.parts, forests)
            splits, by_word = self._splits(text, forests)
            decisions = sum((own.decisions.sum(axis=0) for own in splits), self._intercepts)
            column = int(decisions.argmax()) if label is None else self._classes.index(label)
            rival = self._rival(decisions, column, against)
            label = self._classes[column] if self._classes else None
            contrast = self._contrast(text, forests, splits, by_word, column, rival)
            if self._pair:
                return Explanation(text, label, contrast, alignment=_alignment(model, forests))
            if model.has_path:
                [path] = row.trees(PATH)
                return Explanation(text, label, contrast, path, _steps(path, text, contrast.words))
            tree = min((trees[0] for trees in forests), key=lambda tree: tree.kind == FLAT)
            return Explanation(text, label, contrast, tree)

    def _check_size(self, forests: list[Forest]) -> None:
        model, examples = self.model, len(self._weights)
        both = zip(model.parts, forests, strict=True)
        compared = {part.name for part in model.spec.training.compared(model.parts)}
        nodes = max((len(trees.label) for part, trees in both if part.name in compared), default=0)
        if not self._pair and nodes * examples > MOST_CELLS:
            raise InputError(
                f"the text is too long to explain against {examples:,} training examples; give "
                f"at most {MOST_CELLS / examples / nodes:.0%} of it, or train with --landmarks 200"
            )

    def _rival(self, decisions: np.ndarray, column: int, against: Any) -> int | None:
        """Choose the column to compare with: that of `against`, or else the best other class."""
        if against is not None:
            if (named := self._classes.index(against)) != column:
                return named
            log.warning("Where %r is the best label, it is not taken as the rival", against)
        if not isinstance(self.model.task.target, Classes):  # only classes exclude each other
            return None
        return next((at for at in np.argsort(-decisions, kind="stable") if at != column), None)

    def _splits(self, text: str, forests: list[Forest]) -> tuple[list[Split], np.ndarray]:
        """Split each kernel's part in the decision values among the row's nodes.

        Also returns how much each word gives to the similarity with each example.
        """
        model, splits, start = self.model, [], 0
        places = [] if self._pair else word_places(text)
        by_word = np.zeros((len(places), len(self._weights) * self._has_examples))
        for part, share, trees in zip(model.parts, self._kernel_weights, forests, strict=True):
            words = node_shares(trees[0], text) if places else None
            if compare := model.comparisons.get(part.name):
                values = share * (compare(trees) if self._pair else by_node(compare, trees[0]))
                average = share * self._averages[part.name]
                each = values @ self._weights, average @ self._weights, values.sum(axis=1)
                splits.append(Split(*each, average.sum(), words, values.sum(axis=0), average))
                by_word += words @ values[:-1] if by_word.size else 0
                continue
            fitted: Any = model.weights
            own = slice(start, start := start + part.kernel.vectors(trees).shape[1])
            columns = np.column_stack([fitted.linear[own], fitted.centre[own]]).astype(float)
            dots, usual = part.kernel._dots_by_node(trees[0], columns), columns[:, -1] @ columns
            splits.append(Split(dots[:, :-1], usual[:-1], dots[:, -1], usual[-1], words))
        return splits, by_word

    @shared_property
    def _averages(self) -> dict[str, np.ndarray]:
        """The average text's similarities to the examples, by each kernel that compares them."""
        model, labels = self.model, self.model.examples.labels
        # Evenly spread over the labels, since a class that is drawn too often would tilt the mean.
        by_label = np.array(sorted(range(len(labels)), key=labels.__getitem__))
        drawn = np.linspace(0, len(labels) - 1, min(AVERAGED, len(labels))).round().astype(int)
        sample, trees = texts_of_rows(by_label[drawn], model.task.width), model.examples.trees
        return {
            part.name: model.comparisons[part.name](trees[part.form].take(sample)).mean(axis=0)
            for part in model.spec.training.compared(model.parts)
        }

    def _contrast(
        self,
        text: str,
        forests: list[Forest],
        splits: list[Split],
        by_word: np.ndarray,
        column: int,
        rival: int | None,
    ) -> Contrast:
        signs = np.zeros(len(self._intercepts))
        signs[column] = 1
        if rival is not None:
            signs[rival] = -1
        baseline = float(sum((own.usual for own in splits), self._intercepts) @ signs)
        parts = [split.beyond_baseline(signs) for split in splits]
        gain = float(sum(part.sum() for part in parts))

        places = [] if self._pair else word_places(text)
        of_words = np.zeros(len(places))
        unsplit = sum(part[-1] for part in parts)
        for split, part in zip(splits, parts, strict=True) if places else ():
            of_words += split.words @ part[:-1]
            unsplit += part[:-1] @ (split.words.sum(axis=0) == 0)
        kernels = zip(self.model.parts, parts, strict=True)
        names: dict[Any, Any] = dict(enumerate(self._classes))
        sides = [names.get(column), names.get(rival)]
        examples = [ExamplePart(gain, 0.0, "", "(all, as a linear model's weights)", [])]
        if self._has_examples:
            examples = self._examples(text, forests, self._weights @ signs, splits, by_word, sides)
        return Contrast(
            against=sides[1],
            margin=baseline + gain,
            baseline=baseline,
            words=[
                WordPart(value, text[slice(*span)], span)
                for value, span in zip(of_words.tolist(), places, strict=True)
            ],
            unsplit=float(unsplit),
            examples=examples,
            kernels=largest_first([KernelPart(float(own.sum()), p.name) for p, own in kernels]),
        )

    def _examples(
        self,
        text: str,
        forests: list[Forest],
        weights: np.ndarray,
        splits: list[Split],
        by_word: np.ndarray,
        sides: list[Any],
    ) -> list[ExamplePart]:
        """Credit each example for how much more the text resembles it than the average does."""
        examples, width = self.model.examples, self.model.task.width
        rows = (examples.texts[at : at + width] for at in range(0, len(examples.texts), width))
        texts, labels = [" | ".join(row) for row in rows], examples.labels
        similarities = np.sum([own.similarities for own in splits], axis=0)
        average = np.sum([own.average for own in splits], axis=0)
        # A text with new words is less like all examples, which says nothing about any one.
        level = similarities.sum() / (average.sum() or np.inf)
        values = weights * (above := similarities - level * average)
        values += (level - 1) * (average @ weights) / (np.count_nonzero(weights) or 1)
        order = [at for at in np.lexsort((-abs(values), above <= 0)).tolist() if weights[at]]
        # Each side's own come first: a close call shows both, and a third class would only puzzle.
        first = []
        for sign, side in zip((1, -1), sides, strict=True):
            speaking = [at for at in order if above[at] > 0 and sign * values[at] > 0]
            own = [at for at in speaking if labels[at] == side]
            first += (own or speaking)[: SHOWN_EXAMPLES // 2]
        order = list(dict.fromkeys(first + order))
        return [
            ExamplePart(
                *(float(values[at]), float(similarities[at]), labels[at], texts[at]),
                self._matches(text, forests, at, by_word) if rank < SHOWN_EXAMPLES else [],
            )
            for rank, at in enumerate(order)
        ]

    def _matches(
        self, text: str, forests: list[Forest], example: int, by_word: np.ndarray
    ) -> list[WordMatch]:
        """Match the text's words with an example's, without those that most share, like `?`."""
        if self._pair:
            return []
        model = self.model
        compared = [
            (share * part.kernel, trees[0], model.examples.trees[part.form][example])
            for share, part, trees in zip(self._kernel_weights, model.parts, forests, strict=True)
        ]
        matches = matched_words(text, model.examples.texts[example], compared, by_word[:, example])
        # As in TF-IDF: what a word gives here, times the log of how unusual it is to give so much.
        here, usual = np.maximum([by_word[:, example], abs(by_word).mean(axis=1)], 1e-12)
        gains = dict(zip(word_places(text), here * np.log(here / usual), strict=True))
        least = LEAST_GAIN * max([0, *(gains[match.first] for match in matches)])
        telling = [match for match in matches if gains[match.first] > least]
        return sorted(telling, key=lambda match: -gains[match.first])


def check_labels(model: Model, label: Any, against: Any = None) -> None:
    """Refuse a label that is none of the model's classes, or its own rival."""
    classes = model.weights.labels.tolist()
    for name in (label, against):
        if name is not None and name not in classes:
            raise InputError(f"no class is called {name!r}; there are {classes or 'only scores'}")
    if label is not None and label == against:
        raise InputError(f"{label!r} cannot be explained against itself; name another class")


def _steps(path: Tree, text: str, words: list[WordPart]) -> list[PathStep]:
    """List the words from a relation's first entity to its second, with their contributions."""
    values = values_of_word_nodes(path, text, [word.contribution for word in words])
    nodes, tokens = list(path.nodes()), path.context or ()
    by_token = {nodes[at].position: value for at, value in values.items()}
    return [PathStep(by_token[at], tokens[at], link) for at, link in path_words(path)]


def _alignment(model: Model, forests: list[Forest]) -> list[AlignedWords]:
    """Align a pair's words as the model does: by their vectors if it has any, else as spelt."""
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
