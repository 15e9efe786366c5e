"""The first pass: a shard of the corpus files as numbers, in a vocabulary of its own."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from treekernels.space.chunks import chunks
from treekernels.space.corpus import SHARD, encode_words
from treekernels.space.plain_text import PlainText
from treekernels.space.tagged_text import TaggedText, TokenColumns, find_layout
from treekernels.space.vocabulary import BREAK, Vocabulary
from treekernels.utils.errors import located
from treekernels.utils.files import StrPath
from treekernels.utils.progress import progress


def write_shard(
    path: StrPath, files: Sequence[StrPath], language: str, shard: int, shards: int
) -> None:
    vocabulary = Vocabulary()

    @cache
    def reader(layout: TokenColumns | None) -> TaggedText | PlainText:
        return TaggedText(vocabulary, layout) if layout else PlainText(vocabulary, language)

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
            words, malformed = reader(layout)(chunk.text)
            if chunk.first:
                words = np.insert(words, 0, BREAK)
            found = np.bincount(words[words != BREAK], minlength=len(vocabulary))
            record = {"place": chunk.place, "source": chunk.source, "tagged": bool(layout)}
            record |= {"length": len(words), "tokens": int(found.sum())}
            if layout and len(malformed):
                first = chunk.line + int(malformed[0])
                record |= {"malformed": len(malformed), "line": first, "expected": layout.expected}
            records.append(record)
            bar.update(record["tokens"])
            found[: len(frequencies)] += frequencies
            frequencies = found
            append(words)
        stored.add(words=encode_words(vocabulary), frequencies=frequencies)
        stored.info.update(shard=shard, shards=shards, chunks=records)
