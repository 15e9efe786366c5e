"""Why one label beat another: the margin split into contributions, and what of it is shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from treekernels.explain.matching import WordMatch
from treekernels.report.figures import label_name, matched_name
from treekernels.report.shading import FAINTEST
from treekernels.trees.tokens import Span

EXAMPLES, MATCHES = 4, 4  # how many are shown, at most

Row = tuple[str, str, str]  # a figure, a kind, and what it is
Tables = dict[str, list[Row]]
Figure = Callable[[float], str]


class WordPart(NamedTuple):
    contribution: float
    word: str
    span: Span  # in the text


class KernelPart(NamedTuple):
    contribution: float
    name: str


class MatchedExample(NamedTuple):
    contribution: float
    similarity: float
    label: Any
    text: str
    matches: list[WordMatch]


class Contrast(NamedTuple):
    """`Explanation` describes its fields."""

    against: Any
    margin: float
    baseline: float
    words: list[WordPart]
    unsplit: float
    examples: list[MatchedExample]
    kernels: list[KernelPart]


class ShownExample(NamedTuple):
    figure: str
    label: str
    text: str
    spans: list[Span]
    matches: str


@dataclass(frozen=True)
class View:
    """What a terminal and a page both show of a contrast."""

    text: str
    label: Any
    contrast: Contrast
    figure: Figure
    top: int

    @property
    def sides(self) -> tuple[str, str]:
        if self.label is None:
            return "a higher score", "a lower score"
        against = self.contrast.against
        return str(self.label), f"no {self.label}" if against is None else str(against)

    @property
    def title(self) -> str:
        subject = "score" if self.label is None else str(self.label)
        if self.contrast.against is not None:
            subject += f" against {self.contrast.against}"
        return f"{subject}: {self.figure(self.contrast.margin)}"

    @property
    def shades(self) -> dict[Span, float]:
        largest = max((abs(word.contribution) for word in self.contrast.words), default=0)
        shades = {word.span: word.contribution / (largest or 1) for word in self.contrast.words}
        return {span: shade for span, shade in shades.items() if abs(shade) >= FAINTEST}

    @property
    def examples(self) -> list[ShownExample]:
        shown = sorted(self.contrast.examples[: min(self.top, EXAMPLES)], key=lambda e: -e[0])
        return [self._example(example) for example in shown if example.similarity]

    @property
    def tables(self) -> Tables:
        contrast = self.contrast
        fixed = [(contrast.baseline, "", "(baseline)")]
        if not self.shades:
            kernels = [(value, "", name) for value, name in contrast.kernels]
            return {"Kernels": adding_up(kernels, len(kernels), fixed, self.figure)}
        words = [(value, "", word) for value, word, _ in largest_first(contrast.words)]
        if abs(contrast.unsplit) > 1e-9 * abs(contrast.margin):  # more than rounding
            fixed.insert(0, (contrast.unsplit, "", "(the text as a whole)"))
        title = "Words: + for {}, - for {}".format(*self.sides)
        return {title: adding_up(words, self.top, fixed, self.figure)}

    def _example(self, example: MatchedExample) -> ShownExample:
        matches, pairs = example.matches[:MATCHES], []
        for match in sorted(matches, key=lambda match: match.first):
            own, theirs = self.text[slice(*match.first)], example.text[slice(*match.second)]
            pairs.append(matched_name(own, theirs))
        return ShownExample(
            self.figure(example.contribution),
            label_name(example.label),
            example.text,
            [match.second for match in matches],
            f"matched: {', '.join(dict.fromkeys(pairs))}" if pairs else "",
        )


def adding_up(
    parts: list[tuple[float, str, str]],
    top: int,
    fixed: list[tuple[float, str, str]],
    figure: Figure,
) -> list[Row]:
    """The `top` first parts, the sum of the others, and the `fixed` rows."""
    rows = parts[:top]
    if rest := parts[top:]:
        rows.append(
            (sum(part[0] for part in rest), "", f"({len(rest):,} other{'s' * (len(rest) > 1)})")
        )
    return [(figure(value), kind, what) for value, kind, what in rows + fixed]


def largest_first(parts: Sequence[Any]) -> list[Any]:
    return sorted(parts, key=lambda part: -abs(part.contribution))
