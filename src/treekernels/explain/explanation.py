"""An explanation of one decision, as a terminal and a page show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import floor, log10
from typing import Any, NamedTuple, TypeVar

from treekernels.explain.contributions import (
    AlignedWords,
    Contrast,
    ExamplePart,
    Passage,
    PathStep,
    WordPart,
    largest_first,
)
from treekernels.explain.matches import excerpt, is_long, passages, values_of_word_nodes
from treekernels.report.figures import label_name, matched_name
from treekernels.report.marking import FAINTEST, highlighted, inside, padded, pieces, shaded
from treekernels.report.page import notebook_cell, render, whole_page
from treekernels.trees.draw import AGAINST, FOR, draw
from treekernels.trees.tokens import Span
from treekernels.trees.tree import Tree
from treekernels.utils.text import printable

SHOWN_WORDS, SHOWN_EXAMPLES, SHOWN_MATCHES = 8, 4, 4

Tables = dict[str, list[tuple[str, ...]]]  # by title; a row is a figure and then what it is for

T = TypeVar("T")


class _ShownExample(NamedTuple):
    figure: str
    label: str
    text: str
    spans: list[Span]
    matches: str


@dataclass(frozen=True)
class Explanation:
    """Why a text or a pair got its label or its score.

    Attributes
    ----------
    text : str
        The text, or both texts of a pair with " | " between them.
    label
        The class that is explained, or None for a score.
    contrast : named tuple
        The label against another, with these fields:

        - `against`: the other class. None for a score, or for one of several labels on its own.
        - `margin`: the label's decision value, less that of `against`; or the score.
        - `baseline`: the margin of an average training example.
        - `words`: a (contribution, word, span) for each word, in the text's order. A pair has none.
        - `unsplit`: what belongs to the text as a whole. With `baseline` and the contributions
          of `words`, it adds up to `margin`.
        - `examples`: a (contribution, similarity, label, text, matches) for each training example.
          First are the two of each side that count most, among those that resemble this text more
          than they do the average one. The first four have `matches`, each a (strength, span here,
          span there).
        - `kernels`: a (contribution, name) for each part of the model. With `baseline`, they add
          up to `margin`, and so do `examples`.
    tree : Tree or None
        The text's tree, which the page draws with its words shaded. None for a pair.
    path : list
        For a relation, a (contribution, word, link) for each word from the first entity to the
        second. The contributions are those of `contrast.words`.
    alignment : list
        For a pair, a (similarity, first, second) for the words that the model aligned, in the
        first text's order, and for those that it could not align.
    passages : list
        A (contribution, text, span) for each sentence, in the text's order: the sum of its words.
        A text of more than 120 words is shown as the passages that count most.

    Examples
    --------
    >>> from treekernels import TextClassifier
    >>> texts = ["good film", "good plot", "bad film", "bad plot"]
    >>> why = TextClassifier("tfidf").fit(texts, ["yes", "yes", "no", "no"]).explain("a bad film")
    >>> why.to_text().splitlines()[2].strip()
    'a bad[+++] film'
    """

    text: str
    label: Any
    contrast: Contrast = field(repr=False)
    tree: Tree | None = field(repr=False, default=None)
    path: list[PathStep] = field(repr=False, default_factory=list)
    alignment: list[AlignedWords] = field(repr=False, default_factory=list)

    @cached_property
    def passages(self) -> list[Passage]:
        values = [word.contribution for word in self.contrast.words]
        return [
            Passage(sum(values[own.start : own.stop]), self.text[slice(*span)], span)
            for span, own in (passages(self.text) if values else ())
        ]

    def to_text(self, top: int = SHOWN_WORDS, *, colour: bool = False) -> str:
        """Format the explanation for a terminal.

        Parameters
        ----------
        top : int, default=8
            How many words to list, and passages of a long text. One more row sums the others.
        colour : bool, default=False
            Shade the words with a terminal's colours, in place of signs such as `[++]`.
        """
        lines = [printable(self._title), ""]
        if shown := self._shown_passages(top, self._shades):
            lines.append(printable(self._heading("Passages")))
            lines += padded([(figure, shaded(text, own, colour)) for figure, text, own in shown])
        else:
            lines.append("  " + shaded(self.text, self._shades, colour))
        for title, rows in self._tables(top).items():
            lines += ["", printable(title), *map(printable, padded(rows))]
        if examples := self._examples(top):
            lines += ["", "Training examples that count most"]
            starts = padded([(each.figure, each.label, "") for each in examples], strip=False)
            for start, example in zip(map(printable, starts), examples, strict=True):
                lines.append(start + highlighted(example.text, example.spans, colour))
                if example.matches:
                    lines.append(" " * len(start) + printable(example.matches))
        return "".join(line + "\n" for line in lines)

    def to_html(self, top: int = SHOWN_WORDS) -> str:
        """Format the explanation as a page that needs no other file, with any tree drawn.

        Parameters
        ----------
        top : int, default=8
            How many words to list, and passages of a long text.
        """
        return whole_page(f"Why {self._subject}", self._section(top, with_tree=True))

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return notebook_cell(self._section(with_tree=True))

    def _section(self, top: int = SHOWN_WORDS, *, with_tree: bool = False, place: str = "") -> str:
        """Render the HTML that a page holds for this explanation."""
        figures = {word.span: self._figure(word.contribution) for word in self.contrast.words}
        is_drawn = with_tree and (self.path or not self._is_long)
        words = {
            span: {
                "side": "for" if shade > 0 else "against",
                "colour": f"{FOR if shade > 0 else AGAINST}{round(190 * abs(shade)):02x}",
                "figure": figures[span],
            }
            for span, shade in self._shades.items()
        }
        shown = self._shown_passages(top, words)
        return render(
            "explanation.html",
            place=place,
            title=self._title,
            passages=[(figure, pieces(text, own)) for figure, text, own in shown],
            words=pieces(self.text, words),
            sides=self._sides if words else None,
            colours=(FOR, AGAINST),
            examples=[
                (e, pieces(e.text, dict.fromkeys(e.spans, True))) for e in self._examples(top)
            ],
            tables=self._tables(top),
            tree=self._drawing(self.tree) if is_drawn and self.tree is not None else "",
        )

    @property
    def _subject(self) -> str:
        return "score" if self.label is None else str(self.label)

    @property
    def _title(self) -> str:
        against = "" if self.contrast.against is None else f" against {self.contrast.against}"
        return f"{self._subject}{against}: {self._figure(self.contrast.margin)}"

    @property
    def _sides(self) -> tuple[str, str]:
        """What a positive contribution speaks for, and what a negative one does."""
        if self.label is None:
            return "a higher score", "a lower score"
        against = self.contrast.against
        return str(self.label), f"no {self.label}" if against is None else str(against)

    def _heading(self, parts: str) -> str:
        return "{}: + for {}, - for {}".format(parts, *self._sides)

    @property
    def _is_long(self) -> bool:
        return bool(self.contrast.words) and is_long(self.text)

    def _shown_passages(
        self, top: int, marks: Mapping[Span, T]
    ) -> list[tuple[str, str, dict[Span, T]]]:
        """The passages of a long text that count most: each one's figure, text and words' marks."""
        best = largest_first(self.passages) if self._is_long else []
        rows = [(value, text, inside(span, marks)) for value, text, span in best[:top]]
        rows += [(*rest, {}) for rest in _the_rest([value for value, *_ in best[top:]])]
        return [(self._figure(value), text, own) for value, text, own in rows]

    @cached_property
    def _shades(self) -> dict[Span, float]:
        """The visible words' contributions, scaled to between -1 and 1."""
        largest = max((abs(word.contribution) for word in self.contrast.words), default=0)
        shades = {word.span: word.contribution / (largest or 1) for word in self.contrast.words}
        return {span: shade for span, shade in shades.items() if abs(shade) >= FAINTEST}

    def _figure(self, value: float) -> str:
        return f"{value:+z,.{self._decimals}f}"

    @cached_property
    def _decimals(self) -> int:
        """Three decimals for a label; three digits of the top part for a score or a long text."""
        if self.label is not None and not self._is_long:
            return 3
        parts = (abs(part.contribution) for part in self.contrast.words or self.contrast.kernels)
        largest = max(*parts, 1e-4 * abs(self.contrast.margin)) or 1
        return max(0, 2 - floor(log10(largest)))

    def _tables(self, top: int) -> Tables:
        """Any path or alignment, and then the words or the kernels that add up to the margin."""
        contrast = self.contrast
        if self._shades:
            title, words = self._heading("Words"), largest_first(contrast.words)
            parts = [word[:2] for word in (_varied(words) if self._is_long else words)]
            parts[top:] = _the_rest([value for value, _ in parts[top:]])
            if abs(contrast.unsplit) > 1e-9 * abs(contrast.margin):  # more than rounding
                parts.append((contrast.unsplit, "(the text as a whole)"))
        else:
            title, parts = "Kernels", [*contrast.kernels]
        parts.append((contrast.baseline, "(baseline)"))
        tables: Tables = {
            "The path from e1 to e2": [(self._figure(c), *step) for c, *step in self.path],
            "Aligned words, and their similarity": [
                (f"{similarity:.2f}" if a and b else "", a, b)
                for similarity, a, b in self.alignment
            ],
            title: [(self._figure(value), name) for value, name in parts],
        }
        return {title: rows for title, rows in tables.items() if rows}

    def _examples(self, top: int) -> list[_ShownExample]:
        first = self.contrast.examples[: min(top, SHOWN_EXAMPLES)]
        first.sort(key=lambda example: -example.contribution)
        return [self._shown(example) for example in first if example.similarity]

    def _shown(self, example: ExamplePart) -> _ShownExample:
        matches = example.matches[:SHOWN_MATCHES]
        pairs = [
            matched_name(self.text[slice(*match.first)], example.text[slice(*match.second)])
            for match in sorted(matches, key=lambda match: match.first)
        ]
        return _ShownExample(
            self._figure(example.contribution),
            label_name(example.label),
            *excerpt(example.text, [match.second for match in matches]),
            f"matched: {', '.join(dict.fromkeys(pairs))}" if pairs else "",
        )

    def _drawing(self, tree: Tree) -> str:
        """Draw the tree with its words shaded as in the text, and a path with its figures too."""
        of_words = [word.contribution for word in self.contrast.words]
        values, nodes = values_of_word_nodes(tree, self.text, of_words), range(tree.size)
        largest = max(map(abs, values.values()), default=0) or 1
        notes = [self._figure(values[at]) if self.path and at in values else "" for at in nodes]
        return draw(tree, [values.get(at, 0) / largest for at in nodes], notes)


def _varied(words: list[WordPart]) -> list[WordPart]:
    """Move punctuation, and all but each word's first occurrence, to the end of a list."""
    firsts = {each.word.lower(): each for each in reversed(words) if each.word[0].isalnum()}
    return sorted(words, key=lambda each: firsts.get(each.word.lower()) is not each)


def _the_rest(values: Sequence[float]) -> list[tuple[float, str]]:
    """The row that sums the parts that are not listed, if there are any."""
    return [(sum(values), f"({len(values):,} other{'s' * (len(values) > 1)})")] if values else []
