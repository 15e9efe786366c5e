"""The first pass: a shard of the corpus files as numbers, in a vocabulary of its own."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain

import numpy as np
import simplemma

from treekernels.space.chunks import chunks
from treekernels.space.corpus import SHARD, encode_words
from treekernels.space.tagged_text import TaggedText, TokenColumns, find_layout
from treekernels.space.vocabulary import BREAK, Vocabulary, clean, decode
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath
from treekernels.utils.progress import progress

# Words and numbers. Hyphens and clitics split, as they do in the parsers.
_TOKEN = re.compile(r"\d+(?:[.,]\d+)+|\w+?(?=n't\b)|n't\b|(?<=\w)'(?:s|m|d|re|ve|ll)\b|\w+")
_ADDRESS = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?CURRENT URL .*")  # heads a page of ukwac_preproc
_LINE_END = b"\0"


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


class PlainText:
    """Turns text into lemma numbers by dictionary, since tagging a corpus takes far longer."""

    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        lemmatize = simplemma.Lemmatizer(cache_max_size=0).lemmatize
        try:
            lemmatize("word", language)
        except ValueError:
            raise InputError(f"simplemma has no dictionary for the language {language!r}") from None
        self._number = lru_cache(1 << 20)(
            lambda form: vocabulary[lemmatize(form, language).lower()]
        )

    def __call__(self, text: bytes) -> tuple[np.ndarray, np.ndarray]:
        """As `TaggedText` does, but no line is malformed."""
        text = clean(text)
        if b"CURRENT URL " in text:
            text = _ADDRESS.sub(b"", text)
        pieces = text.replace(b"\n", b" %b " % _LINE_END).split()
        words = {
            piece: [*map(self._number, _TOKEN.findall(decode(piece)))]
            for piece in dict.fromkeys(pieces)
        }
        words[_LINE_END] = [BREAK]
        numbers = chain.from_iterable(map(words.__getitem__, pieces))
        return np.fromiter(numbers, np.int32), np.empty(0, int)
