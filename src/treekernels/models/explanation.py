"""Why a classifier decided as it did.

The decision value is b + Σ w_i K(x, x_i) over training examples, and each K sums over the nodes
of x. Summing first over nodes gives each example's part, and over examples each node's.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from treekernels.models.model import Model
from treekernels.models.values import encode_for
from treekernels.trees.draw import AGAINST, FOR, draw
from treekernels.trees.phrases import FLAT, phrases_of
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.text import printable

SHOWN = 8
WHOLE = "", "", "(the text as a whole)"  # for what a kernel cannot split among words


class ExamplePart(NamedTuple):
    contribution: float
    similarity: float
    label: Any
    text: str


class PhrasePart(NamedTuple):
    contribution: float
    relation: str
    head: str  # "" at the root
    modifier: str


@dataclass(frozen=True)
class Explanation:
    """One decision value of a classifier, split into contributions in two ways.

    Attributes
    ----------
    text, label, tree
        The text, the class whose decision value this is, and the text's tree.
    decision, intercept : float
        `decision` is `intercept` plus the contributions of `examples`, or those of `phrases`.
    examples, phrases : list
        Both are whole, with the largest contribution, for or against, first.
    """

    text: str
    label: Any
    decision: float
    intercept: float
    examples: list[ExamplePart] = field(repr=False)
    phrases: list[PhrasePart] = field(repr=False)
    tree: Tree = field(repr=False)
    _shades: list[float] = field(repr=False)

    def to_text(self, top: int = SHOWN) -> str:
        """Both tables, each with its `top` largest contributions and the sum of the others."""
        lines = [f"{self.label}: {self.decision:+.3f}  {self.text}"]
        for title, rows in self._tables(top).items():
            width = max(len(row[1]) for row in rows)
            lines += ["", title, *(f"  {a:>7}  {b:{width}}  {c}".rstrip() for a, b, c in rows)]
        return "".join(printable(line) + "\n" for line in lines)

    def to_html(self, top: int = SHOWN) -> str:
        """The same tables and the drawn tree, as a page that needs no other file."""
        return self._render(top, page=True)

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self._render(SHOWN, page=False)

    def _render(self, top: int, page: bool) -> str:
        from jinja2 import Environment, PackageLoader, StrictUndefined

        loader = PackageLoader("treekernels", "models")
        environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
        return environment.get_template("explanation.html").render(
            it=self,
            page=page,
            tables=self._tables(top),
            tree=draw(self.tree, self._shades),
            colours=(FOR, AGAINST),
        )

    def _tables(self, top: int) -> dict[str, list[tuple[str, str, str]]]:
        def table(parts: list[tuple[float, str, str]]) -> list[tuple[str, str, str]]:
            rows = parts[:top]
            if rest := parts[top:]:
                rows.append((sum(part[0] for part in rest), "", f"({len(rest):,} others)"))
            rows.append((self.intercept, "", "(intercept)"))
            return [(f"{value:+z.3f}", kind, what) for value, kind, what in rows]

        phrases = [(c, r, f"{head} -> {m}" if head else m) for c, r, head, m in self.phrases]
        examples = [(c, str(label), text) for c, _, label, text in self.examples]
        title = "Words" if self.tree.kind == FLAT else "Head-modifier pairs"
        return {"Training examples": table(examples), title: table(phrases)}


def explain_decision(model: Model, item: Any, label: Any = None) -> Explanation:
    """Split the decision value of `label`, or else of the predicted class."""
    if model.task.width != 1 or model.task.scored:
        raise InputError("only a classifier of single texts can be explained; this one takes pairs")
    svm: Any = model.weights
    classes, texts = svm.classes.tolist(), model.texts([item])
    if label is not None and label not in classes:
        raise InputError(f"no class is called {label!r}; there are {classes}")
    trees = [forest[0] for forest in model.forests(texts)]
    encode_for(model.parts, [[tree] for tree in trees])
    splits = _by_node(model, trees)
    similarities = np.vstack(splits).sum(axis=0)
    decisions = similarities @ svm.weights + svm.intercepts
    column = int(decisions.argmax()) if label is None else classes.index(label)
    weights, intercept = svm.weights[:, column], float(svm.intercepts[column])

    if model.recipe.training.takes_vectors:
        total = float(decisions[column] - intercept)
        examples = [ExamplePart(total, 0.0, "", "(all, as a linear SVM's one vector of weights)")]
    else:
        rows = zip(weights, similarities, model.examples.labels, model.examples.texts, strict=True)
        examples = [ExamplePart(float(w * k), float(k), *own) for w, k, *own in rows if w]

    # Kernels on different trees of the text meet in its words: the first "the", the second "the".
    phrases: dict[tuple[Any, int], float] = defaultdict(float)
    for tree, split in zip(trees, splits, strict=True):
        of_nodes = split @ weights
        for key, nodes in _numbered_phrases(tree).items():
            phrases[key] += float(of_nodes[nodes].sum())
        if rest := of_nodes[-1] + (of_nodes[0] if tree.kind == FLAT else 0):  # its root is no word
            phrases[WHOLE, 0] += float(rest)
    shown = min(trees, key=lambda tree: tree.kind == FLAT)
    shades = np.zeros(shown.size)
    for key, nodes in _numbered_phrases(shown).items():
        shades[nodes[0]] = phrases[key]
    return Explanation(
        text=texts.strings[0],
        label=classes[column],
        decision=float(decisions[column]),
        intercept=intercept,
        examples=_largest_first(examples),
        phrases=_largest_first([PhrasePart(value, *key[0]) for key, value in phrases.items()]),
        tree=shown,
        _shades=(shades / (abs(shades).max() or 1)).tolist(),
    )


def _by_node(model: Model, trees: list[Tree]) -> list[np.ndarray]:
    """For each part, what the weights multiply, split into rows as by `Kernel._by_node`."""
    if model.recipe.training.takes_vectors:
        return [model.parts[0].kernel._vector_by_node(trees[0])[:, model.weights.columns]]
    shares = getattr(model.weights, "shares", np.ones(len(trees)))
    return [
        share * part.kernel._by_node(tree, model.example_trees[part.form])
        for share, part, tree in zip(shares, model.parts, trees, strict=True)
    ]


def _numbered_phrases(tree: Tree) -> dict[tuple[Any, int], list[int]]:
    seen: Counter[Any] = Counter()
    numbered = {}
    for phrase in phrases_of(tree):
        seen[phrase[:3]] += 1
        numbered[phrase[:3], seen[phrase[:3]]] = phrase.nodes
    return numbered


def _largest_first(parts: list[Any]) -> list[Any]:
    return sorted(parts, key=lambda part: -abs(part.contribution))
