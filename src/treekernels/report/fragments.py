"""A model's heaviest fragments, as a terminal and a page show them."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple

from treekernels.report.marking import highlighted, pieces
from treekernels.report.page import notebook_cell, render, whole_page
from treekernels.trees.draw import draw
from treekernels.trees.tokens import Span
from treekernels.trees.tree import Tree
from treekernels.utils.text import printable


class Fragment(NamedTuple):
    label: Any
    weight: float
    brackets: str
    rows: int
    rows_with_label: int | None
    example: str
    spans: list[Span]
    stands_for: dict[str, list[str]]
    kernel: str


class Fragments(list[Fragment]):
    """The fragments that a model relies on: class by class, those for it and then those against.

    It prints as a table, and a notebook draws it. Each item is a named tuple with these fields:

    - `label`: the class, or None for a score.
    - `weight`: the fragment's coefficient in that class's decision function.
    - `brackets`: the fragment, as `search` and `Tree.parse` take it.
    - `rows`, `rows_with_label`: how many of the `kept_rows` have it, without soft matches, and how
      many of those have the label.
    - `example`, `spans`: one of those rows, and the start and end of the fragment's words in it.
    - `stands_for`: for each smoothed node, the other labels that add most to the weight.
    - `kernel`: the name of the model's part that it belongs to.

    Attributes
    ----------
    kept_rows : int
        The training rows that the model keeps: an SVM's support vectors, or the landmarks.
    other_kernels : list of str
        The model's parts that also count, and have no fragments.
    complete : bool
        False if the search stopped at its limits, so that heavier fragments may be missing.
    """

    def __init__(
        self, listed: Iterable[Fragment], kept_rows: int, other_kernels: list[str], complete: bool
    ) -> None:
        super().__init__(listed)
        self.kept_rows, self.other_kernels, self.complete = kept_rows, other_kernels, complete

    def to_text(self, *, colour: bool = False) -> str:
        """Format the fragments for a terminal.

        Parameters
        ----------
        colour : bool, default=False
            Underline an example's words, in place of brackets around them.
        """
        lines = list(map(printable, self._notes()))
        for title, listed in self._sides():
            lines += ["", printable(title)]
            for each, count, notes in listed:
                lines.append(printable(f"{_figure(each):>10}  {each.brackets}"))
                example = f"{printable(count)}: {highlighted(each.example, each.spans, colour)}"
                lines += [" " * 12 + line for line in (example, *map(printable, notes))]
        return "".join(line + "\n" for line in lines)

    def to_html(self) -> str:
        """Format the fragments as a page that needs no other file, with each one drawn."""
        return whole_page("The fragments that the model relies on", self._section())

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return notebook_cell(self._section())

    def _section(self) -> str:
        return render(
            "fragments.html",
            notes=self._notes(),
            sides=self._sides(),
            figure=_figure,
            drawn=lambda each: draw(Tree.parse(each.brackets)),
            marked=lambda each: pieces(each.example, dict.fromkeys(each.spans, True)),
        )

    def _notes(self) -> list[str]:
        notes = {
            f"Rows are counted among the {self.kept_rows:,} that the model keeps.": True,
            f"These kernels count too: {', '.join(self.other_kernels)}.": self.other_kernels,
            "The search stopped at its limits, so heavier ones may be missing.": not self.complete,
            "No such fragment has any weight.": not self,
        }
        return [note for note, applies in notes.items() if applies]

    def _sides(self) -> list[tuple[str, list[tuple[Fragment, str, list[str]]]]]:
        """Group the fragments under their titles, each with its count in words and its notes."""
        several = len({each.kernel for each in self}) > 1

        def shown(each: Fragment) -> tuple[Fragment, str, list[str]]:
            count = f"{each.rows:,} row{'s' * (each.rows > 1)}"
            count += f" ({each.rows_with_label or 0:,} in the class)" * (each.label is not None)
            notes = [f"{own} ~ {' '.join(others)}" for own, others in each.stands_for.items()]
            return each, count, notes + [f"in {each.kernel}"] * several

        return [(title, list(map(shown, own))) for title, own in groupby(self, _title)]


def _figure(fragment: Fragment) -> str:
    return f"{fragment.weight:+#.3g}".removesuffix(".")


def _title(fragment: Fragment) -> str:
    if fragment.label is None:
        return f"For a {'higher' if fragment.weight > 0 else 'lower'} score"
    return f"{'For' if fragment.weight > 0 else 'Against'} {fragment.label}"
