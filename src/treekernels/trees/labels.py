"""A forest's table of labels, in which equal labels have one number, and so have equal strings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import Any

import numpy as np

from treekernels.trees.sentence import NO_WORD, split_compound
from treekernels.utils.errors import InputError

Label = tuple[str, str]  # a node's kind, and its label's text

# The columns of `Labels.parts`. The last three are NONE unless the label is a well-formed compound.
KIND, TEXT, RELATION, HEAD, MODIFIER = range(5)
NONE = -1


def numbering(known: Sequence[Any] = ()) -> dict[Any, int]:
    """Make a dict that gives each new key the next number, after some distinct `known` ones."""
    return defaultdict(count(len(known)).__next__, zip(known, count()))


@dataclass(frozen=True, eq=False)
class Labels:
    """Distinct labels. Compounds are held apart already, so that no kernel need read their text."""

    strings: list[str]
    parts: np.ndarray  # by label, numbers in `strings`

    @classmethod
    def of(cls, labels: Iterable[Label], strings: dict[str, int]) -> Labels:
        """Tabulate distinct labels, and add their strings to a `numbering`."""

        def parts(kind: str, text: str) -> tuple[int, ...]:
            if not text:
                raise InputError("a node needs a label")
            if kind == "COMP":
                with suppress(InputError):  # only a kernel that composes minds
                    relation, head, modifier = split_compound(text)
                    inner = strings[relation], strings[head], strings[modifier]
                    return strings[kind], strings[text], *inner
            return strings[kind], strings[text], NONE, NONE, NONE

        table = np.fromiter(chain.from_iterable(parts(*each) for each in labels), np.int32)
        return cls(list(strings), table.reshape(-1, 5))

    def __len__(self) -> int:
        return len(self.parts)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each string's number."""
        return dict(zip(self.strings, count()))

    @cached_property
    def no_word(self) -> int:
        """The number of the string that stands for a compound's missing word, or NONE."""
        return self.strings.index(NO_WORD) if NO_WORD in self.strings else NONE

    def extended(self, labels: Iterable[Label]) -> Labels:
        """Copy the table, with more labels at its end."""
        added = self.of(labels, numbering(self.strings))
        return Labels(added.strings, np.vstack([self.parts, added.parts]))

    def names(self, numbers: np.ndarray) -> list[Label]:
        """Look up the kind and the text of some labels."""
        kinds, texts = self.parts[numbers, :RELATION].T
        return list(zip(self.strings_at(kinds), self.strings_at(texts), strict=True))

    def strings_at(self, numbers: np.ndarray) -> list[str]:
        return list(map(self.strings.__getitem__, numbers.tolist()))

    def of_kind(self, kind: str) -> np.ndarray:
        """Mark the labels of one kind."""
        kinds = np.flatnonzero(np.bincount(self.parts[:, KIND]))
        number = dict(zip(self.strings_at(kinds), kinds, strict=True)).get(kind, NONE)
        return self.parts[:, KIND] == number
