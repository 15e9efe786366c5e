"""Plain text as sentences of lemmas."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import simplemma

from treekernels.errors import InputError
from treekernels.files import StrPath, numbered_lines
from treekernels.runtime import progress

# Words and numbers. Hyphens and clitics split, as they do in the parsers.
_TOKEN = re.compile(r"\d+(?:[.,]\d+)+|\w+?(?=n't\b)|n't\b|(?<=\w)'(?:s|m|d|re|ve|ll)\b|\w+")


class PlainText:
    """UTF-8 files, gzipped or not, with a sentence on each line. It can be read many times.

    Lemmas come from a dictionary, without tags, because tagging a corpus takes far longer.
    """

    def __init__(self, paths: Sequence[StrPath], language: str) -> None:
        self._paths = paths
        lemmatize = simplemma.Lemmatizer(cache_max_size=0).lemmatize
        try:
            lemmatize("word", language)
        except ValueError:
            raise InputError(f"corpus.language: simplemma has no {language!r}") from None
        self._lemma = lru_cache(1 << 20)(lambda form: lemmatize(form, language).lower())

    def __iter__(self) -> Iterator[list[str]]:
        for path in self._paths:
            lines = numbered_lines(path, latin1=True)
            for _, line in progress(lines, f"Reading {Path(path).name}", unit=" lines"):
                text = unicodedata.normalize("NFC", line).replace("’", "'")
                yield list(map(self._lemma, _TOKEN.findall(text)))
