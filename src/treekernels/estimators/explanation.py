"""Why a classifier decided as it did.

The decision value is b + Σ w_i K(x, x_i) over training examples, and each K sums over the nodes
of x. Summing first over nodes gives each example's part, and over examples each node's.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from treekernels.estimators.fitted import Fitted
from treekernels.trees.draw import AGAINST, FOR, draw, printable
from treekernels.trees.phrases import phrases_of
from treekernels.trees.tree import Tree

SHOWN = 8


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
    """`decision` is `intercept` plus the contributions of `examples`, or those of `phrases`.

    Both lists are whole, with the largest contribution, for or against, first.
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
        lines = [f"{self.label}: {self.decision:+.3f}  {self.text}"]
        for title, rows in self._tables(top).items():
            width = max(len(row[1]) for row in rows)
            lines += ["", title, *(f"  {a:>7}  {b:{width}}  {c}".rstrip() for a, b, c in rows)]
        return "".join(printable(line) + "\n" for line in lines)

    def to_html(self, top: int = SHOWN) -> str:
        """A page that needs no other file."""
        return self._render(top, page=True)

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self._render(SHOWN, page=False)

    def _render(self, top: int, page: bool) -> str:
        from jinja2 import Environment, PackageLoader, StrictUndefined

        loader = PackageLoader("treekernels", "estimators")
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
        return {"Training examples": table(examples), "Head-modifier pairs": table(phrases)}


def explain(fitted: Fitted, text: str, tree: Tree, column: int | None) -> Explanation:
    """For the class in that column, or else for the predicted one."""
    assert fitted.classes is not None
    svm, classes = fitted.learner, fitted.classes.tolist()
    by_node = fitted.kernels[0][0]._by_node(tree, [example.tree for example in fitted.examples])
    similarities = by_node.sum(axis=0)
    decisions = similarities @ svm.weights + svm.intercepts
    column = int(decisions.argmax()) if column is None else column
    weights = svm.weights[:, column]

    examples = [
        ExamplePart(float(weight * similarity), float(similarity), classes[e.label], e.text)
        for e, weight, similarity in zip(fitted.examples, weights, similarities, strict=True)
        if weight
    ]
    of_nodes, phrases, shades = by_node @ weights, [], np.zeros(tree.size)
    for *words, nodes in phrases_of(tree):
        shades[nodes[0]] = contribution = float(of_nodes[nodes].sum())
        phrases.append(PhrasePart(contribution, *words))
    return Explanation(
        text=text,
        label=classes[column],
        decision=float(decisions[column]),
        intercept=float(svm.intercepts[column]),
        examples=sorted(examples, key=lambda part: -abs(part.contribution)),
        phrases=sorted(phrases, key=lambda part: -abs(part.contribution)),
        tree=tree,
        _shades=(shades / (abs(shades).max() or 1)).tolist(),
    )
