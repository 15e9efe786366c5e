"""Reading a corpus: into one stored array of word ranks, or for a sample of its sentences.

The text is read only once: another window or vocabulary is counted from the array.
"""

import heapq
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import groupby
from typing import Any

import numpy as np

from treekernels.space.chunks import chunks
from treekernels.space.corpus_files import (
    BREAK,
    PlainText,
    TaggedText,
    TokenColumns,
    Vocabulary,
    find_layout,
)
from treekernels.space.running_text import JSON_LINE, clean, decode, plain_lines
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath
from treekernels.utils.progress import progress
from treekernels.utils.store import Format, read_slice
from treekernels.utils.threads import in_order

log = logging.getLogger(__name__)

SHARD = Format("corpus shard", 1)
FORMAT = Format("corpus", 1)

MOST_WORDS = 40  # of a sampled sentence; a longer line is cut, since it is seldom one sentence
LONGEST_WORD = 50

_TAGGED_END = re.compile(rb"\n(?:</s>|[ \t]*\n)|\tSENT\t.*")


class Corpus:
    """A stored corpus. Its words are ranked by falling frequency, and then by spelling."""

    def __init__(self, path: StrPath) -> None:
        self._path = path
        info, self._arrays = FORMAT.load(path)
        self.warnings: list[str] = info["warnings"]
        self.frequencies = self._arrays["frequencies"]
        self.tokens = int(self.frequencies.sum())

    def __len__(self) -> int:
        """The number of tokens and sentence breaks."""
        return len(self._arrays["tokens"])

    def ranks(self, start: int, stop: int) -> np.ndarray:
        """Read a stretch of the corpus, as word ranks with `BREAK` between sentences."""
        return read_slice(self._path, "tokens", start, stop)

    def padded(self, start: int, stop: int, margin: int) -> np.ndarray:
        """Read the ranks from `start - margin` to `stop + margin`, with breaks beyond the ends."""
        first, last = max(start - margin, 0), min(stop + margin, len(self))
        missing = first - (start - margin), stop + margin - last
        return np.pad(self.ranks(first, last), missing, constant_values=BREAK)

    def words(self, count: int | None = None) -> list[str]:
        """Return the `count` most frequent words, or all, in the order of their ranks."""
        return _decode_words(self._arrays["words"], count)


def _encode_words(words: Iterable[str]) -> np.ndarray:
    return np.frombuffer("\n".join([*words, ""]).encode(), np.uint8)


def _decode_words(encoded: np.ndarray, count: int | None = None) -> list[str]:
    return encoded.tobytes().decode().split("\n", -1 if count is None else count)[:-1]


def write_shard(
    path: StrPath, files: Sequence[StrPath], language: str, shard: int, shards: int
) -> None:
    """Store one shard of the corpus files as word numbers, with a vocabulary of its own."""
    vocabulary = Vocabulary()
    tagged = cache(partial(TaggedText, vocabulary))
    plain = cache(partial(PlainText, vocabulary, language))
    records = []
    frequencies = np.zeros(0, np.int64)
    with (
        SHARD.writing(path) as stored,
        stored.appending("tokens", np.int32) as append,
        progress(None, "Reading", unit=" tokens", unit_scale=True) as bar,
    ):
        for chunk in chunks(files, shard, shards):
            with located(chunk.source):
                layout = find_layout(chunk.head)
                text, malformed = (chunk.text, []) if layout else plain_lines(chunk)
            words, malformed = tagged(layout)(text) if layout else (plain()(text), malformed)
            if chunk.first:
                words = np.insert(words, 0, BREAK)
            found = np.bincount(words[words != BREAK], minlength=len(vocabulary))
            record = {"place": chunk.place, "source": chunk.source, "tagged": bool(layout)}
            record |= {"length": len(words), "tokens": int(found.sum())}
            if malformed:
                record |= {"malformed": len(malformed), "line": chunk.line + malformed[0]}
                record["expected"] = layout.expected if layout else JSON_LINE
            records.append(record)
            bar.update(record["tokens"])
            found[: len(frequencies)] += frequencies
            frequencies = found
            append(words)
        stored.add(words=_encode_words(vocabulary), frequencies=frequencies)
        stored.info.update(shard=shard, shards=shards, chunks=records)


def merge(path: StrPath, shards: Sequence[StrPath], threads: int = 1) -> None:
    """Join the shards into one stored corpus, with their word numbers replaced by ranks."""
    loaded = SHARD.load_shards(shards)
    # (its place in the corpus, its shard, its end in that shard, its record) for each chunk
    in_corpus_order = sorted(
        (record["place"], shard, stop, record)
        for shard, (info, _) in enumerate(loaded)
        for record, stop in zip(
            info["chunks"], np.cumsum([r["length"] for r in info["chunks"]]), strict=True
        )
    )
    warnings = _check_chunks([record for *_, record in in_corpus_order])
    words, frequencies, ranks = _rank([arrays for _, arrays in loaded])

    def tokens(chunk: tuple[Any, ...]) -> np.ndarray:
        _, shard, stop, record = chunk
        return ranks[shard].take(read_slice(shards[shard], "tokens", stop - record["length"], stop))

    ranked = progress(
        in_order(tokens, in_corpus_order, threads),
        "Storing",
        total=len(in_corpus_order),
        unit=" chunks",
    )
    with FORMAT.writing(path) as stored:
        stored.stream("tokens", ranked, np.int32)
        stored.add(words=_encode_words(words), frequencies=frequencies)
        stored.info.update(warnings=warnings)


def _rank(shards: list[dict[str, np.ndarray]]) -> tuple[list[str], np.ndarray, list[np.ndarray]]:
    """Return the ranked words, their frequencies, and each shard's table from number to rank."""
    vocabulary = Vocabulary()
    numbers = [
        np.fromiter(map(vocabulary.__getitem__, _decode_words(shard["words"])), np.int32)
        for shard in progress(shards, "Ranking", unit=" shards")
    ]
    words = list(vocabulary)
    frequencies = np.zeros(len(words), np.int64)
    for shard, own in zip(shards, numbers, strict=True):
        frequencies[own] += shard["frequencies"]
    order = np.array(sorted(range(len(words)), key=words.__getitem__), int)
    order = order[np.argsort(-frequencies[order], kind="stable")]
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    ranks = [np.append(rank[own], BREAK).astype(np.int32) for own in numbers]  # BREAK is index -1
    return [words[number] for number in order.tolist()], frequencies[order], ranks


def _check_chunks(chunk_records: list[dict[str, Any]]) -> list[str]:
    """Warn of a few malformed lines, as any crawl has them. Fail on a file that is mostly so."""
    warnings = []
    for source, group in groupby(chunk_records, lambda record: record["source"]):
        records = list(group)
        tokens = sum(record["tokens"] for record in records)
        if faulty := [record for record in records if "malformed" in record]:
            count, first = sum(record["malformed"] for record in faulty), faulty[0]
            fault = f"{source}, line {first['line']}: expected {first['expected']}"
            if count > tokens:
                raise InputError(f"{fault}, and most of its lines are like that")
            warnings.append(f"{fault}; {count:,} such line(s) left out")
        elif not tokens:
            warnings.append(f"{source}: no words")
    kinds = {record["tagged"]: record["source"] for record in chunk_records if record["tokens"]}
    if not kinds:
        raise InputError(warnings[0] if warnings else "the corpus has no words")
    if len(kinds) == 2:
        warnings.append(f"{kinds[True]} is tagged and {kinds[False]} is not; they share no words")
    for warning in warnings:
        log.warning("Warning: %s", warning)
    return warnings


def sample_sentences(files: Sequence[StrPath], count: int, seed: int) -> list[str]:
    """Draw random sentences as text. With one seed, a larger sample includes every smaller one."""
    kept: list[tuple[float, str]] = []  # a heap of (-number, sentence)
    for chunk in progress(chunks(files, 0, 1), "Sampling", unit=" chunks"):
        with located(chunk.source):
            layout = find_layout(chunk.head)
            text = clean(chunk.text) if layout else plain_lines(chunk)[0]
        pieces = _TAGGED_END.split(text) if layout else text.split(b"\n")
        numbers = np.random.default_rng([seed, *chunk.place]).random(len(pieces))
        for index in np.argsort(numbers):
            if len(kept) == count and numbers[index] >= -kept[0][0]:
                break
            words = [
                word for word in _word_forms(pieces[index], layout) if len(word) <= LONGEST_WORD
            ]
            if len(words) > 1:
                entry = -numbers[index], " ".join(words[:MOST_WORDS])
                (heapq.heappush if len(kept) < count else heapq.heapreplace)(kept, entry)
    if not kept:
        raise InputError("the corpus has no sentence of two words")
    return [sentence for _, sentence in sorted(kept, reverse=True)]


def _word_forms(piece: bytes, layout: TokenColumns | None) -> Iterator[str]:
    """Yield a sentence's words as they were written, from plain or tagged text."""
    if layout is None:
        yield from decode(b" ".join(piece.split(None, MOST_WORDS)[:MOST_WORDS])).split()
        return
    for fields in (line.split(b"\t") for line in piece.split(b"\n")):
        if len(fields) > 2 and (not layout.numbered or fields[0].isdigit()):
            yield from decode(fields[layout.numbered]).split()
