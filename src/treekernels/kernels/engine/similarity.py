"""Node similarity σ: the paper's Algorithm 1.

σ is stated for a family of labels, which differ only in their words, as the ways in which they can
match others. The engine can then take σ for whole sets of labels from one matrix product, and knows
no kernel by name.
"""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from treekernels.encoders.encoder import Encoder
from treekernels.space.word_space import WordSpace

Key = tuple[Any, ...]
# Takes heads, modifiers, and each pair's relation and keys.
ComposeRows = Callable[[np.ndarray, np.ndarray, Sequence[tuple[str, str, str]]], np.ndarray]
Compare = Callable[[np.ndarray, np.ndarray], np.ndarray]  # two sets of rows, each with each


class Match(NamedTuple):
    """A way to match: if one label `seeks` what another `offers`, σ is their cosine."""

    offers: Key
    seeks: Key
    composed: bool  # else the vector is the head's own


class Family(NamedTuple):
    """How some labels match. A label's σ with an equal one is 1, unless it is syntactic."""

    group: Key | None = None  # labels of different groups never match; with None each has its own
    matches: tuple[Match, ...] = ()
    syntactic: bool = False  # then that σ is the kernel's `syntax_weight`


@dataclass(frozen=True)
class Smoothing:
    """The node similarity σ of CSPTK or, without a `composition`, of SPTK."""

    space: WordSpace | Encoder
    _: KW_ONLY
    same_pos: bool
    composition: ComposeRows | None = None
    same_relation: bool = True
    smooth_leaves: bool = True
    # What takes the cosine's place. Words then need no vectors: a word's row holds its key.
    compare_words: Compare | None = None
    compare_composed: Compare | None = None

    def of_word(self, tag: str, has_vector: bool) -> Family:
        """A LEX node matches other words by the cosine of their vectors."""
        group = ("word", tag if self.same_pos else "")
        can_match = has_vector or self.compare_words
        return Family(group, (Match(group, group, composed=False),)) if can_match else Family()

    def of_compound(
        self, relation: str, head_tag: str, modifier_tag: str | None, has_vector: bool
    ) -> Family:
        """A COMP node matches others by the cosine of their composed vectors.

        A lone head, as at the root, has no modifier, and so no tag for it.
        """
        relation = relation if self.same_relation else ""
        group = ("compound", relation, head_tag if self.same_pos else "")
        pair, lone = ("pair", relation, head_tag), ("lone", relation, head_tag)
        as_words = Match(group, group, composed=False)
        if not has_vector:
            return Family(group, (as_words,) if self.compare_words and modifier_tag is None else ())
        if modifier_tag is None:
            # Two lone heads match as words. Against a pair, the head stands in for its modifier.
            return Family(group, (as_words, Match(lone, pair, True)))
        # A pair matches pairs with both its tags, and lone heads with its head's.
        tagged = (*pair, modifier_tag)
        return Family(group, (Match(tagged, tagged, True), Match(pair, lone, True)))

    def of_other(self, kind: str) -> Family:
        """Any other node matches only an equal one."""
        return Family(syntactic=kind not in ("LEX", "COMP"))
