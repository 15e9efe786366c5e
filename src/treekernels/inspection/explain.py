"""Why a model decided as it did.

The decision value is b + Σ w_i K(x, x_i) over training examples, and each K sums over the nodes
of x, or for a pair over the model's kernels. Summing first over those gives each example's part,
and over examples each node's or kernel's.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from treekernels.inspection.contrast import (
    Contrast,
    KernelPart,
    MatchedExample,
    WordPart,
    largest_first,
)
from treekernels.inspection.explanation import (
    AlignedWords,
    ExamplePart,
    Explanation,
    PairExplanation,
    PathStep,
    PhrasePart,
)
from treekernels.inspection.words import node_shares, word_places
from treekernels.kernels.pairs.base import Aligning
from treekernels.learning.weights import WeightedSum
from treekernels.models.damage import as_damage
from treekernels.models.model import Model
from treekernels.models.texts import Texts
from treekernels.models.values import encode_for
from treekernels.trees.forms import ON_TOKENS, TOKENS
from treekernels.trees.phrases import FLAT, phrases_of
from treekernels.trees.relations import PATH, path_words
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.progress import step

WHOLE = "", "", "(the text as a whole)"  # for what a kernel cannot split among words


def explain_decision(
    model: Model, items: Sequence[Any], label: Any = None, against: Any = None
) -> Explanation | PairExplanation:
    """Explain one row. For several, an `Explainer` prepares the model only once."""
    return Explainer(model).explain(model.texts(items), label, against)


class Explainer:
    """Splits a model's decisions. It raises an InputError for a model that cannot be explained."""

    def __init__(self, model: Model) -> None:
        self.model, self._pair = model, model.task.width == 2
        fitted: Any = model.weights
        if self._pair and not (isinstance(fitted, WeightedSum) and not len(fitted.mean)):
            raise InputError("this model learns from features, and cannot be explained; auto can")
        self._classes, self._intercepts = fitted.labels.tolist(), fitted.intercepts
        self._weights = fitted.weights.reshape(len(fitted.weights), -1).astype(float)
        self._shares = getattr(fitted, "shares", np.ones(len(model.parts))).tolist()
        self._has_examples = not model.recipe.training.takes_vectors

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
            has_path = any(part.form == PATH for part in model.recipe.parts)  # also without a share
            path = texts.trees(PATH)[0] if has_path else None
            return Explanation(**shared, **_by_word(trees, parts, path))
        return Explanation(**shared, **_by_phrase(trees, parts))

    def _rival(self, decisions: np.ndarray, column: int, against: Any) -> int | None:
        """The class that was named, unless it is the predicted one; or else the best other."""
        if against is not None and (named := self._classes.index(against)) != column:
            return named
        if not self.model.task.has_classes:
            return None
        return next((at for at in np.argsort(-decisions, kind="stable") if at != column), None)

    def _splits(self, forests: list[Sequence[Tree]]) -> list[np.ndarray]:
        """For each part, what the weights multiply: rows as in `_by_node`, or one for a pair."""
        model = self.model
        if not self._has_examples:
            return [model.parts[0].kernel._vector_by_node(forests[0][0])[:, model.weights.columns]]
        return [
            share * model.comparisons[part.name](trees)
            if self._pair
            else share * part.kernel._by_node(trees[0], model.example_trees[part.form])
            for share, part, trees in zip(self._shares, model.parts, forests, strict=True)
        ]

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
        parts = [split @ weights for split in splits]
        places = [] if self._pair else word_places(text)
        of_words, unsplit = np.zeros(len(places)), 0.0
        for trees, part in zip(forests, parts, strict=True):
            shares = np.zeros((0, 0)) if self._pair else node_shares(trees[0], text)
            of_words += shares @ part[:-1]
            unsplit += part[-1] + part[:-1] @ ~shares.any(axis=0)
        similarities = np.vstack(splits).sum(axis=0)
        examples = [MatchedExample(*each) for each in _examples(self.model, weights, similarities)]
        return Contrast(
            against=None if rival is None else self._classes[rival],
            margin=float(similarities @ weights + intercept),
            baseline=intercept,
            words=[
                WordPart(value, text[slice(*span)], span)
                for value, span in zip(of_words.tolist(), places, strict=True)
            ],
            unsplit=float(unsplit),
            examples=examples,
            kernels=_by_kernel(self.model, parts),
        )


def _by_kernel(model: Model, parts: list[np.ndarray]) -> list[KernelPart]:
    each = zip(model.parts, parts, strict=True)
    return largest_first([KernelPart(float(own.sum()), part.name) for part, own in each])


def _examples(model: Model, weights: np.ndarray, similarities: np.ndarray) -> list[ExamplePart]:
    if model.recipe.training.takes_vectors:
        total = float(similarities @ weights)
        return [ExamplePart(total, 0.0, "", "(all, as a linear SVM's one vector of weights)")]
    texts, width = model.examples.texts, model.task.width
    joined = (" | ".join(texts[at : at + width]) for at in range(0, len(texts), width))
    rows = zip(weights, similarities, model.examples.labels, joined, strict=True)
    return largest_first([ExamplePart(float(w * k), float(k), *own) for w, k, *own in rows if w])


def _by_phrase(trees: list[Tree], parts: list[np.ndarray]) -> dict[str, Any]:
    """Kernels on different trees of the text meet in its words: the first "the", the second."""
    phrases: dict[tuple[Any, int], float] = defaultdict(float)
    for tree, of_nodes in zip(trees, parts, strict=True):
        numbered = _numbered_phrases(tree)
        for key, nodes in numbered.items():
            phrases[key] += float(of_nodes[nodes].sum())
        if rest := np.delete(of_nodes, [n for nodes in numbered.values() for n in nodes]).sum():
            phrases[WHOLE, 0] += float(rest)
    shown = min(trees, key=lambda tree: tree.kind == FLAT)
    return {
        "phrases": largest_first([PhrasePart(value, *key[0]) for key, value in phrases.items()]),
        "tree": shown,
        "_weights": {nodes[0]: phrases[key] for key, nodes in _numbered_phrases(shown).items()},
    }


def _numbered_phrases(tree: Tree) -> dict[tuple[Any, int], list[int]]:
    seen: Counter[Any] = Counter()
    numbered = {}
    for phrase in phrases_of(tree):
        seen[phrase[:3]] += 1
        numbered[phrase[:3], seen[phrase[:3]]] = phrase.nodes
    return numbered


def _by_word(trees: list[Tree], parts: list[np.ndarray], path: Tree | None) -> dict[str, Any]:
    """A relation's trees all number the same tokens."""
    words: dict[int | None, float] = defaultdict(float)
    for tree, of_nodes in zip(trees, parts, strict=True):
        positions = [*(node.position for node in tree.nodes()), None]
        for position, value in zip(positions, of_nodes.tolist(), strict=True):
            words[position] += value
    shown, tokens = path or trees[0], trees[0].context or ()
    named = (
        PhrasePart(value, *(WHOLE if at is None else ("", "", tokens[at])))
        for at, value in words.items()
    )
    nodes = enumerate(shown.nodes())
    steps = path_words(path) if path else []
    return {
        "phrases": largest_first(list(named)),
        "tree": shown,
        "_weights": {
            at: words[node.position] for at, node in nodes if node.kind in ("LEX", "WORD")
        },
        "path": [PathStep(words[at], tokens[at], link) for at, link in steps],
    }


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
