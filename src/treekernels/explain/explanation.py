"""A decision split into contributions, and how that is shown."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import floor, log10
from typing import Any, NamedTuple

from treekernels.explain.contrast import Contrast, KernelPart, Tables, View, adding_up
from treekernels.report.figures import label_name
from treekernels.report.page import render
from treekernels.report.shading import highlighted, pieces, shaded
from treekernels.trees.draw import AGAINST, FOR, draw
from treekernels.trees.phrases import FLAT
from treekernels.trees.tree import Tree
from treekernels.utils.text import printable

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


class PathStep(NamedTuple):
    contribution: float
    word: str
    link: str  # to the next word, such as "-dobj->", which points from a head to its dependent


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
    contrast: Contrast = field(repr=False)

    def to_text(self, top: int = SHOWN, *, tables: bool = False, colour: bool = False) -> str:
        """Format the explanation for a terminal.

        Parameters
        ----------
        top : int, default=8
            Rows of each table. One more row has the sum of the others.
        tables : bool, default=False
            In place of the contrast, give the tables that split the label's own decision value.
        colour : bool, default=False
            Shade the words with a terminal's colours, in place of signs such as `[++]`.
        """
        if tables:
            lines = [printable(f"{self._title}  {self.text}"), *_lines(self._tables(top))]
            return "".join(line + "\n" for line in lines)
        view = self._view(top)
        lines = [printable(view.title), "", "  " + shaded(self.text, view.shades, colour)]
        lines += _lines(self._structure() | view.tables)
        if examples := view.examples:
            lines += ["", "Training examples that count most"]
            first, second = (max(len(each[at]) for each in examples) for at in (0, 1))
            for figure, label, text, spans, matches in examples:
                start = printable(f"  {figure:>{max(first, 7)}}  {label:{second}}  ")
                lines.append(start + highlighted(text, spans, colour))
                lines += [" " * len(start) + printable(matches)] if matches else []
        return "".join(line + "\n" for line in lines)

    def to_html(self, top: int = SHOWN, *, tables: bool = False) -> str:
        """Format the explanation as a page that needs no other file, with any tree drawn.

        Parameters
        ----------
        top, tables
            As in `to_text`.
        """
        return page_of([self._fragment(top, tables=tables, drawn=True)], f"Why {self._subject}")

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return str(render("notebook.html", fragment=self._fragment(drawn=True)))

    def _fragment(
        self, top: int = SHOWN, *, tables: bool = False, drawn: bool = False, place: str = ""
    ) -> str:
        """HTML for a page that extends page.html. Any tree is left out, unless it is `drawn`."""
        from markupsafe import Markup

        shared = {"colours": (FOR, AGAINST), "tree": Markup(self._drawing() if drawn else "")}
        shared |= {
            "place": place,
            "subject": "a high score" if self.label is None else self._subject,
        }
        if tables:
            own = {"title": self._title, "text": self.text, "tables": self._tables(top)}
            return render("explanation.html", view=None, **own, **shared)
        view = self._view(top)
        figures = {word.span: self._figure(word.contribution) for word in self.contrast.words}
        words = {
            span: {
                "side": "for" if shade > 0 else "against",
                "colour": f"{FOR if shade > 0 else AGAINST}{round(190 * abs(shade)):02x}",
                "figure": figures[span],
            }
            for span, shade in view.shades.items()
        }
        return render(
            "explanation.html",
            view=view,
            words=pieces(self.text, words),
            examples=[(e, pieces(e.text, dict.fromkeys(e.spans, True))) for e in view.examples],
            tables=self._structure() | view.tables,
            **shared,
        )

    def _view(self, top: int) -> View:
        return View(self.text, self.label, self.contrast, self._figure, top)

    @property
    def _subject(self) -> str:
        return "score" if self.label is None else str(self.label)

    @property
    def _title(self) -> str:
        return f"{self._subject}: {self._figure(self.decision)}"

    def _figure(self, value: float) -> str:
        return f"{value:+z,.{self._decimals}f}"

    @cached_property
    def _decimals(self) -> int:
        """A score may be in any unit, so its largest part gets three digits."""
        if self.label is not None:
            return 3
        parts = (abs(part.contribution) for part in self.contrast.words or self.contrast.kernels)
        largest = max(*parts, 1e-4 * abs(self.decision)) or 1
        return max(0, 2 - floor(log10(largest)))

    def _drawing(self) -> str:
        return ""

    def _structure(self) -> Tables:
        """What the model made of the row, whichever label is explained."""
        return {}

    def _tables(self, top: int) -> Tables:
        examples = [(c, label_name(label), text) for c, _, label, text in self.examples]
        return {"Training examples": self._adding_up(examples, top)}

    def _adding_up(self, parts: list[tuple[float, str, str]], top: int) -> list[Any]:
        return adding_up(parts, top, [(self.intercept, "", "(intercept)")], self._figure)


@dataclass(frozen=True)
class Explanation(_Shown):
    """Why a text got its label or its score.

    It prints as its `contrast`. The other attributes split the label's own decision value.

    Attributes
    ----------
    text, label, tree
        The text, the class whose decision value this is (None for a score), and the text's tree.
    contrast : named tuple
        The label against another, with these fields:

        - `against`: the other class. None for a score, or for one of several labels on its own.
        - `margin`: `decision`, less that of `against`.
        - `baseline`: the margin of an average training example.
        - `words`: a (contribution, word, span) for each word, in the text's order.
        - `unsplit`: what belongs to the text as a whole. With `baseline` and the contributions
          of `words`, it adds up to `margin`.
        - `examples`: a (contribution, similarity, label, text, matches) for each training example.
          First are the two of each side that count most, among those that resemble this text more
          than they do the average one. The first four have `matches`, each a (strength, span here,
          span there).
        - `kernels`: a (contribution, name) for each part of the model. With `baseline`, they add
          up to `margin`, and so do `examples`.
    decision, intercept : float
        `decision` is `intercept` plus the contributions of `examples`, or those of `phrases`.
    examples, phrases : list
        Both are whole, with the largest contribution, for or against, first.
    path : list
        For a relation, the words from the first entity to the second, with their contributions.

    Examples
    --------
    >>> from treekernels import TextClassifier
    >>> texts = ["good film", "good plot", "bad film", "bad plot"]
    >>> why = TextClassifier("tfidf").fit(texts, ["yes", "yes", "no", "no"]).explain("a bad film")
    >>> why.to_text().splitlines()[2].strip()
    'a bad[+++] film'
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
    text, label, contrast, decision, intercept, examples
        As in Explanation. A text shows both of a pair's, with " | " between them. The contrast
        has no words, since a pair's kernels are no sums over words.
    kernels : list
        What each part of the model gave. With `intercept`, they add up to `decision` too.
    alignment : list
        The words that the model aligned, in the first text's order, and those that it could not.
    """

    kernels: list[KernelPart] = field(repr=False)
    alignment: list[AlignedWords] = field(repr=False)

    def _structure(self) -> Tables:
        words = [(f"{s:.2f}" if a and b else "", a, b) for s, a, b in self.alignment]
        return {"Aligned words, and their similarity": words} if words else {}

    def _tables(self, top: int) -> Tables:
        kernels = self._adding_up([(c, "", name) for c, name in self.kernels], len(self.kernels))
        return self._structure() | {"Kernels": kernels} | super()._tables(top)


def page_of(fragments: Iterable[str], title: str) -> str:
    return str(render("explanations.html", fragments=fragments, title=title))


def _lines(tables: Tables) -> list[str]:
    lines = []
    for title, rows in tables.items():
        first, width = max(7, *(len(row[0]) for row in rows)), max(len(row[1]) for row in rows)
        cells = ((f"{a:>{first}}", b.ljust(width), c) for a, b, c in rows)
        lines += ["", title, *("  ".join(["", *filter(None, row)]).rstrip() for row in cells)]
    return list(map(printable, lines))
