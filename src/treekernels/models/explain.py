"""Why a model decided as it did.

The decision value is b + Σ w_i K(x, x_i) over training examples, and each K sums over the nodes
of x, or for a pair over the model's kernels. Summing first over those gives each example's part,
and over examples each node's or kernel's.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from treekernels.kernels.pairs.base import Aligning
from treekernels.learning.weights import WeightedSum
from treekernels.models.damage import as_damage
from treekernels.models.explanation import (
    AlignedWords,
    ExamplePart,
    Explanation,
    KernelPart,
    PairExplanation,
    PathStep,
    PhrasePart,
)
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


@step("Explaining")
def explain_decision(
    model: Model, items: Sequence[Any], label: Any = None
) -> Explanation | PairExplanation:
    """Split a row's score, or the decision value of `label` or else of the likeliest class."""
    fitted: Any = model.weights
    classes, texts, pair = fitted.labels.tolist(), model.texts(items), model.task.width == 2
    if pair and not (isinstance(fitted, WeightedSum) and not len(fitted.mean)):
        raise InputError("this model learns from features, and cannot be explained; auto can")
    if label is not None and label not in classes:
        raise InputError(f"no class is called {label!r}; there are {classes or 'only scores'}")
    forests = model.forests(texts)
    with as_damage(model.source):
        return _explanation(model, texts, forests, label)


def _explanation(
    model: Model, texts: Texts, forests: list[Sequence[Tree]], label: Any
) -> Explanation | PairExplanation:
    fitted: Any = model.weights
    classes, pair = fitted.labels.tolist(), model.task.width == 2
    encode_for(model.parts, forests)
    splits = _splits(model, forests)
    similarities = np.vstack(splits).sum(axis=0)
    columns = fitted.weights.reshape(len(similarities), -1)
    decisions = similarities @ columns + fitted.intercepts
    column = int(decisions.argmax()) if label is None else classes.index(label)
    weights, intercept = columns[:, column], float(fitted.intercepts[column])

    shared: dict[str, Any] = {
        "text": " | ".join(texts.strings),
        "label": classes[column] if classes else None,
        "decision": float(decisions[column]),
        "intercept": intercept,
        "examples": _examples(model, weights, similarities),
    }
    parts = [split @ weights for split in splits]
    if pair:
        each = zip(model.parts, parts, strict=True)
        kernels = _largest_first([KernelPart(float(own.sum()), part.name) for part, own in each])
        return PairExplanation(**shared, kernels=kernels, alignment=_alignment(model, forests))
    trees = [forest[0] for forest in forests]
    if model.task.entities and all(part.form in ON_TOKENS for part in model.parts):
        has_path = any(part.form == PATH for part in model.recipe.parts)  # also without a share
        path = texts.trees(PATH)[0] if has_path else None
        return Explanation(**shared, **_by_word(trees, parts, path))
    return Explanation(**shared, **_by_phrase(trees, parts))


def _splits(model: Model, forests: list[Sequence[Tree]]) -> list[np.ndarray]:
    """For each part, what the weights multiply: rows as in `_by_node`, or one for a pair."""
    if model.recipe.training.takes_vectors:
        return [model.parts[0].kernel._vector_by_node(forests[0][0])[:, model.weights.columns]]
    shares = getattr(model.weights, "shares", np.ones(len(forests)))
    return [
        share * model.comparisons[part.name](trees)
        if model.task.width == 2
        else share * part.kernel._by_node(trees[0], model.example_trees[part.form])
        for share, part, trees in zip(shares, model.parts, forests, strict=True)
    ]


def _examples(model: Model, weights: np.ndarray, similarities: np.ndarray) -> list[ExamplePart]:
    if model.recipe.training.takes_vectors:
        total = float(similarities @ weights)
        return [ExamplePart(total, 0.0, "", "(all, as a linear SVM's one vector of weights)")]
    texts, width = model.examples.texts, model.task.width
    joined = (" | ".join(texts[at : at + width]) for at in range(0, len(texts), width))
    rows = zip(weights, similarities, model.examples.labels, joined, strict=True)
    return _largest_first([ExamplePart(float(w * k), float(k), *own) for w, k, *own in rows if w])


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
        "phrases": _largest_first([PhrasePart(value, *key[0]) for key, value in phrases.items()]),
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
        "phrases": _largest_first(list(named)),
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


def _largest_first(parts: list[Any]) -> list[Any]:
    return sorted(parts, key=lambda part: -abs(part.contribution))
