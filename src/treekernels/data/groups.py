"""Which rows are held out together, so that a held-out row is new to the model.

Folds, leave-one-out, a task's `hold_out`, intervals and paired tests all take these groups.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from treekernels.data.duplicates import CLOSE, HASHES, DisjointSets, Fingerprints
from treekernels.trees.tokens import untagged
from treekernels.trees.tree import Tree

FEWEST = 4  # groups, with which it is still worth validating
VARIANTS = 5  # of one text, from which on it is a template and not a text with copies
PIECES, SMALL = 10, 20  # a long chain of shared texts is cut into tenths, or into so many rows


class Seen(NamedTuple):
    """What a model keeps to tell whether a row is new to it. None of it is text."""

    row_digests: np.ndarray
    group_digests: np.ndarray = np.empty(0, "<u8")  # of the groups that the user named
    fingerprints: np.ndarray = np.empty((0, HASHES), "u1")  # without pairs' fixed texts
    ngram_weights: np.ndarray = np.empty(0, "u1")

    def repeats(self, texts: Sequence[str], width: int) -> np.ndarray:
        """Mark the rows that are training rows, apart from case, punctuation and a pair's order."""
        return np.isin(row_digests(texts, width), self.row_digests)

    def is_near(self, texts: Sequence[str], width: int) -> np.ndarray:
        """Mark the rows whose texts would have put them in a training row's group."""
        if not (count := len(self.fingerprints)):
            return self.repeats(texts, width)
        both = Fingerprints(self.fingerprints, self.ngram_weights).followed_by(texts)
        near = (both.originals()[count:] < count).reshape(-1, width).any(axis=1)
        return near | self.repeats(texts, width)

    def has_groups(self, named: Iterable[Any]) -> np.ndarray:
        """Mark the rows whose named group is one of the training rows'."""
        return np.isin(_digests(map(str, named)), self.group_digests)


class Groups(NamedTuple):
    """The group of each row, and what is known of the texts that join them."""

    numbers: np.ndarray  # from 0, in the order of their first rows
    copies: np.ndarray  # likewise for the sets of rows that are close copies of each other
    leaking: int  # rows with a text that another group has too
    seen: Seen


def group_rows(
    texts: Sequence[str],
    gold: Sequence[Any],
    named: Any = None,
    ranked: bool = False,
    items: Sequence[Any] = (),
) -> Groups:
    """Group the rows, of which each has a `gold` value and one or two adjacent `texts`.

    Near-duplicates share a group, as do rows with the same value in `named`, other than None, and a
    ranking's rows with the same query. So do pairs that share a text, as far as that leaves groups
    to validate with. Among rows that follow a few templates only exact copies join, for which any
    trees among the texts' `items` count too.
    """
    fingerprints, width = Fingerprints.of(texts), len(texts) // len(gold)
    joining = near = fingerprints.originals().reshape(-1, width)
    if _are_templates(_row_keys(near), gold):
        each = zip(texts, items or texts, strict=True)
        keys = (str(item) if isinstance(item, Tree) else example_key([text]) for text, item in each)
        joining = numbered(keys).reshape(-1, width)
    fixed = [rows for keys in (named, texts[::2] if ranked else None) for rows in _shared(keys)]
    numbers, names = _joined(fixed, joining), () if named is None else named
    if not ranked:  # where named groups could not join, a copy moves to its first row's
        rows = _row_keys(joining)
        numbers = numbered(numbers[np.unique(rows, return_index=True)[1][rows]].tolist())
    homes = np.unique(near * len(near) + numbers[:, None]) // len(near)
    spread = np.bincount(homes)[near] > 1
    seen = Seen(
        np.unique(row_digests(texts, width)),
        np.unique(_digests({str(name) for name in names if name is not None})),
        np.unique(fingerprints.hashes[~spread.ravel() | (width == 1)], axis=0),
        fingerprints.weights,
    )
    close = fingerprints.originals(CLOSE).reshape(-1, width)
    copies = numbered(zip(numbers.tolist(), *close.T.tolist(), strict=True))
    return Groups(numbers, copies, int(spread.any(axis=1).sum()), seen)


def _row_keys(texts: np.ndarray) -> np.ndarray:
    """Number the rows by their texts' numbers, in either order."""
    return numbered(map(tuple, np.sort(texts).tolist()))


def _are_templates(keys: np.ndarray, gold: Sequence[Any]) -> bool:
    """Whether the rows are variants of a few texts in all, or mostly of one for each class."""
    if (count := keys.max() + 1) < FEWEST or isinstance(gold[0], float | tuple):
        return bool(count < FEWEST)
    kinds = Counter(label for label, _ in {*zip(gold, keys.tolist(), strict=True)})
    return len(keys) >= VARIANTS * count and 2 * sum(kinds[own] == 1 for own in gold) > len(gold)


def _joined(fixed: list[np.ndarray], texts: np.ndarray) -> np.ndarray:
    """Join the `fixed` sets of rows, and then the rows that share all or one of their `texts`.

    If that would chain too many rows, the groups are kept small, and some texts stay shared.
    """
    count, width = texts.shape
    links = [(rows, len(rows)) for rows in _shared(_row_keys(texts).tolist())]
    links += [(rows, 0) for rows in _sharing_a_text(texts)] if width > 1 else []
    for most in (count / FEWEST, min(count / FEWEST, max(count / PIECES, SMALL))):
        sets, cut = DisjointSets(count), False
        for rows in fixed:
            sets.join(*rows.tolist())
        for rows, least in links:
            firsts = {*map(sets.first, rows.tolist())}
            if sum(sets.sizes[first] for first in firsts) <= max(most, least):
                sets.join(*firsts)
            else:
                cut |= len(firsts) > 1
        if not cut:
            break
    return numbered(sets.firsts().tolist())


def _sharing_a_text(texts: np.ndarray) -> list[np.ndarray]:
    """List the rows of each text that several have, in the order in which they should join.

    A place in the row whose texts mostly recur comes first. Of two such, the one with more
    distinct texts does: premises are new at each use, where a few hypotheses stay.
    """
    width, usual = texts.shape[1], np.median(np.bincount(texts.ravel())[texts], axis=0)
    turns = np.where(usual > 1, usual, np.inf)
    places = sorted(_shared(texts.ravel().tolist()), key=lambda at: turns[at % width].min())
    return [np.unique(at // width) for at in places]


def _shared(keys: Iterable[Hashable] | None) -> list[np.ndarray]:
    """List the rows of each key that several have, the rarest key first."""
    listed = [] if keys is None else list(keys)
    each = (rows for rows in rows_by_key(listed) if len(rows) > 1 and listed[rows[0]] is not None)
    return sorted(each, key=len)


def rows_by_key(keys: Iterable[Hashable]) -> list[np.ndarray]:
    """Group the indices of the rows that have equal keys, such as a query."""
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return list(map(np.array, rows.values()))


def numbered(keys: Iterable[Hashable]) -> np.ndarray:
    """Number the distinct keys from 0, as they appear."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)


def example_key(texts: Iterable[str]) -> str:
    """Identify an example, ignoring case, punctuation, entities and a pair's order."""
    plain = map(untagged, texts)
    return "\t".join(sorted(" ".join(re.findall(r"\w+", t.casefold())) or t for t in plain))


def row_digests(texts: Sequence[str], width: int) -> np.ndarray:
    """Hash each row's `example_key` to 64 bits. Models store these, so they must not change."""
    return _digests(example_key(texts[at : at + width]) for at in range(0, len(texts), width))


def _digests(keys: Iterable[str]) -> np.ndarray:
    digests = (hashlib.sha256(key.encode(errors="replace")).digest()[:8] for key in keys)
    return np.frombuffer(b"".join(digests), "<u8")
