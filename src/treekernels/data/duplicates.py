"""Finding near-duplicate texts in linear time, from fingerprints that hold no text.

Two texts are near-duplicates if they share half of their character n-grams, by weighted Jaccard
similarity. An n-gram weighs less the more texts have it, so a greeting or a signature neither
hides a copy nor makes one. A fingerprint is a text's weighted MinHash, cut to a byte for each
hash: the share of equal bytes estimates the similarity.

Models store fingerprints, so a text must keep its own in every release.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from treekernels.trees.tokens import split_words, untagged
from treekernels.utils.progress import progress

CHARACTERS = 4  # in an n-gram
BUCKET_BITS = 16  # of an n-gram's hash
HASHES = 64
NEAR, CLOSE = 32, 40  # equal hashes, in near-duplicates and in copies that are no paraphrases
SLACK = 8  # so many fewer will do for the first texts of two sets that join
RARE = 3  # an n-gram in no more texts than this has the top weight, as if it were in none
BAND = 100_000  # characters that are hashed at a time
FEWEST_WORDS = 3  # that must be left of a text without its identifiers
# Beyond so many characters, only so many words count: any two long texts share most n-grams.
LONG, SAMPLED = 10_000, 1_500

# A link, an address, a mention, or a number, date or code with three digits or more.
_IDENTIFIER = re.compile(r"(?<![!-~])(?=[!-~]*(?:@|://)|(?:[!-/:-~]*[0-9]){3})[!-~]+")


class Fingerprints(NamedTuple):
    """The fingerprints of some texts, and the n-grams' weights, with which others get theirs."""

    hashes: np.ndarray  # (texts, HASHES)
    weights: np.ndarray  # by an n-gram's bucket: its inverse document frequency, in tenths

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Fingerprints":
        distinct = {*(plain := list(map(_plain, texts)))}
        counts = sum(np.bincount(own, minlength=2**BUCKET_BITS) for own, _ in _ngrams([*distinct]))
        rarity = np.log(max(len(distinct), RARE) / np.maximum(counts, RARE))
        weights = (1 + 10 * rarity).round().astype(np.uint8)
        return cls(_min_hashes(plain, weights), weights)

    @property
    def is_whole(self) -> bool:
        """Whether arrays that were read from a file have the right shapes and types."""
        shapes = self.hashes.shape[1:], self.weights.shape
        are_bytes = self.hashes.dtype == self.weights.dtype == np.uint8
        return shapes == ((HASHES,), (2**BUCKET_BITS,)) and are_bytes and bool(self.weights.all())

    def followed_by(self, texts: Sequence[str]) -> "Fingerprints":
        more = _min_hashes(list(map(_plain, texts)), self.weights)
        return self._replace(hashes=np.vstack([self.hashes, more]))

    def originals(self, least: int = NEAR) -> np.ndarray:
        """Give each text the index of the first of its near-duplicates, which may be its own.

        The most similar texts join first. Two sets join only if their first texts are
        alike too, since a chain of small changes could otherwise link any two texts.
        """
        _, firsts, own = np.unique(_as_keys(self.hashes), return_index=True, return_inverse=True)
        hashes, sets = self.hashes[firsts], DisjointSets(len(self.hashes))
        for pair in firsts[_neighbours(hashes, least)].tolist():
            a, b = map(sets.first, pair)
            if a != b and np.count_nonzero(self.hashes[a] == self.hashes[b]) >= least - SLACK:
                sets.join(a, b)
        return sets.firsts()[firsts[own]]


class DisjointSets:
    """Union-find over the numbers from 0, in which a set is known by its lowest member."""

    def __init__(self, count: int) -> None:
        self._parents, self.sizes = list(range(count)), [1] * count

    def first(self, member: int) -> int:
        parents = self._parents
        while parents[member] != member:
            parents[member] = member = parents[parents[member]]
        return member

    def firsts(self) -> np.ndarray:
        return np.array(list(map(self.first, range(len(self._parents)))), int)

    def join(self, *members: int) -> None:
        first, *others = sorted({*map(self.first, members)})
        for other in others:
            self._parents[other] = first
            self.sizes[first] += self.sizes[other]


def _plain(text: str) -> str:
    """Keep a text's words in lower case, with spaces between and around.

    Identifiers go, since each copy of a ticket or a post has its own, which would weigh most.
    """
    is_long, text = len(text) > LONG, unicodedata.normalize("NFKC", untagged(text)).casefold()
    if len(words := split_words(_IDENTIFIER.sub(" ", text))) < FEWEST_WORDS:
        words = split_words(text)
    return f" {' '.join(_sample(words) if is_long else words) or text} ".ljust(CHARACTERS)


def _sample(words: list[str]) -> list[str]:
    """Draw words by a hash of each with those before it, so that a copy gives the same ones."""
    keys = [crc32(" ".join(words[max(at - 3, 0) : at + 1]).encode()) for at in range(len(words))]
    _, first = np.unique(keys, return_index=True)
    return [words[at] for at in np.sort(first[:SAMPLED])]


def _ngrams(texts: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, for a band of texts, each one's distinct n-grams as buckets, and where each starts."""
    lengths = np.array(list(map(len, texts)))
    tops = np.flatnonzero(np.diff(lengths.cumsum() // BAND, prepend=-1)).tolist()
    for top, end in zip(tops, [*tops[1:], len(texts)], strict=True):
        codes = np.frombuffer("".join(texts[top:end]).encode("utf-32-le", "replace"), "<u4")
        owners = np.repeat(np.arange(end - top), lengths[top:end])
        hashed = np.zeros(count := len(codes) - CHARACTERS + 1, np.uint64)
        for place in range(CHARACTERS):
            hashed = (hashed + codes[place : place + count]) * np.uint64(0x9E3779B97F4A7C15)
            hashed ^= hashed >> np.uint64(29)
        buckets = (hashed >> np.uint64(64 - BUCKET_BITS)).astype(int)
        cells = np.sort(
            (owners[:count] << BUCKET_BITS | buckets)[owners[:count] == owners[-count:]]
        )
        cells = cells[np.diff(cells, prepend=-1) > 0]
        yield cells % 2**BUCKET_BITS, (cells >> BUCKET_BITS).searchsorted(np.arange(end - top))


@cache
def _waiting_times() -> np.ndarray:
    """An exponential variable for each bucket and hash. RandomState's numbers never change."""
    return np.random.RandomState(0).standard_exponential((2**BUCKET_BITS, HASHES)).astype("f4")


def _min_hashes(texts: Sequence[str], weights: np.ndarray) -> np.ndarray:
    """Race each text's n-grams at speeds that are their weights. A winner's last byte names it."""
    bands = [np.empty((0, HASHES), np.uint8)]
    for buckets, starts in progress(_ngrams(texts), "Finding duplicates", unit=" batches"):
        times = _waiting_times()[buckets] / weights[buckets, None]
        bands.append(np.minimum.reduceat(times, starts).view(np.uint32).astype(np.uint8))
    return np.vstack(bands)


def _as_keys(hashes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(hashes).view(f"S{hashes.shape[1]}")[:, 0]


def _neighbours(hashes: np.ndarray, least: int) -> np.ndarray:
    """List pairs with at least so many equal hashes, the most similar first.

    Sorted from any byte on, similar fingerprints are likely to be adjacent. So each is compared
    with only the next, in each of the orders.
    """
    count, found = len(hashes), []
    for start in range(HASHES):
        prefixes = hashes.take(range(start, start + 8), axis=1, mode="wrap").view(">u8")[:, 0]
        order = prefixes.argsort(kind="stable")
        ordered = hashes[order]
        unequal = (ordered[:-1] != ordered[1:]).sum(axis=1)
        near = np.flatnonzero(unequal <= HASHES - least)
        found.append((unequal[near] * count + order[near]) * count + order[near + 1])
    return np.column_stack(np.divmod(np.unique(np.concatenate(found)) % count**2, count))
