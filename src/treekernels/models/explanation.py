"""A decision split into contributions, and how that is shown."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from treekernels.trees.draw import AGAINST, FOR, draw
from treekernels.trees.phrases import FLAT
from treekernels.trees.tree import Tree
from treekernels.utils.text import printable

SHOWN = 8

Tables = dict[str, list[tuple[str, str, str]]]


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


class PathStep(NamedTuple):
    contribution: float
    word: str
    link: str  # to the next word, such as "-dobj->", which points from a head to its dependent


class KernelPart(NamedTuple):
    contribution: float
    name: str


class AlignedWords(NamedTuple):
    similarity: float
    first: str  # either is "" where the other has no counterpart
    second: str


@dataclass(frozen=True)
class _Shown:
    text: str
    label: Any
    decision: float
    intercept: float
    examples: list[ExamplePart] = field(repr=False)

    def to_text(self, top: int = SHOWN) -> str:
        """The tables, each with its `top` largest contributions and the sum of the others."""
        lines = [f"{self._title}  {self.text}"]
        for title, rows in self._tables(top).items():
            width = max(len(row[1]) for row in rows)
            first = max(7, *(len(row[0]) for row in rows))
            lines += [
                "",
                title,
                *(f"  {a:>{first}}  {b:{width}}  {c}".rstrip() for a, b, c in rows),
            ]
        return "".join(printable(line) + "\n" for line in lines)

    def to_html(self, top: int = SHOWN) -> str:
        """The same tables and any tree, drawn, as a page that needs no other file."""
        return self._render(top, page=True)

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self._render(SHOWN, page=False)

    @property
    def _subject(self) -> str:
        return "score" if self.label is None else str(self.label)

    @property
    def _title(self) -> str:
        return f"{self._subject}: {self._figure(self.decision)}"

    def _figure(self, value: float) -> str:
        """A score may be in any unit."""
        return f"{value:+z.4g}" if self.label is None else f"{value:+z.3f}"

    def _drawing(self) -> str:
        return ""

    def _render(self, top: int, page: bool) -> str:
        from jinja2 import Environment, PackageLoader, StrictUndefined

        loader = PackageLoader("treekernels", "models")
        environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
        return environment.get_template("explanation.html").render(
            text=self.text,
            title=self._title,
            subject="a high score" if self.label is None else self.label,
            page=page,
            tables=self._tables(top),
            tree=self._drawing(),
            colours=(FOR, AGAINST),
        )

    def _tables(self, top: int) -> Tables:
        def shown(label: Any) -> str:
            return ", ".join(map(str, label)) if isinstance(label, tuple | list) else str(label)

        examples = [(c, shown(label), text) for c, _, label, text in self.examples]
        return {"Training examples": self._adding_up(examples, top)}

    def _adding_up(self, parts: list[tuple[float, str, str]], top: int) -> list[Any]:
        rows = parts[:top]
        if rest := parts[top:]:
            rows.append((sum(part[0] for part in rest), "", f"({len(rest):,} others)"))
        rows.append((self.intercept, "", "(intercept)"))
        return [(self._figure(value), kind, what) for value, kind, what in rows]


@dataclass(frozen=True)
class Explanation(_Shown):
    """One decision value or score of a text, split into contributions in two ways.

    Attributes
    ----------
    text, label, tree
        The text, the class whose decision value this is (None for a score), and the text's tree.
    decision, intercept : float
        `decision` is `intercept` plus the contributions of `examples`, or those of `phrases`.
    examples, phrases : list
        Both are whole, with the largest contribution, for or against, first.
    path : list
        For a relation, the words from the first entity to the second, with their contributions.
    """

    phrases: list[PhrasePart] = field(repr=False)
    tree: Tree = field(repr=False)
    _weights: dict[int, float] = field(repr=False)  # of the tree's words, by their nodes' places
    path: list[PathStep] = field(repr=False, default_factory=list)

    def _drawing(self) -> str:
        largest, nodes = (
            max(map(abs, self._weights.values()), default=0) or 1,
            range(self.tree.size),
        )
        notes = {node: self._figure(weight) for node, weight in self._weights.items()}
        shades = [self._weights.get(node, 0) / largest for node in nodes]
        return draw(self.tree, shades, [notes.get(n, "") for n in nodes] if self.path else None)

    def _tables(self, top: int) -> Tables:
        phrases = [(c, r, f"{head} -> {m}" if head else m) for c, r, head, m in self.phrases]
        title = "Words" if self.tree.kind == FLAT or self.path else "Head-modifier pairs"
        steps = [(self._figure(value), word, link) for value, word, link in self.path]
        path = {"The path from e1 to e2": steps} if steps else {}
        return path | super()._tables(top) | {title: self._adding_up(phrases, top)}


@dataclass(frozen=True)
class PairExplanation(_Shown):
    """One decision value or score of a pair, split among the training examples and the kernels.

    Attributes
    ----------
    text, label, decision, intercept, examples
        As in Explanation. A text shows both of a pair's, with " | " between them.
    kernels : list
        What each part of the model gave. With `intercept`, they add up to `decision` too.
    alignment : list
        The words that the model aligned, in the first text's order, and those that it could not.
    """

    kernels: list[KernelPart] = field(repr=False)
    alignment: list[AlignedWords] = field(repr=False)

    def _tables(self, top: int) -> Tables:
        words = [(f"{s:.2f}" if a and b else "", a, b) for s, a, b in self.alignment]
        kernels = self._adding_up([(c, "", name) for c, name in self.kernels], len(self.kernels))
        aligned = {"Aligned words, and their similarity": words} if words else {}
        return aligned | {"Kernels": kernels} | super()._tables(top)
