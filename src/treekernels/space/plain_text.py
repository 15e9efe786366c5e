"""Plain text as lemmas, by dictionary, since tagging a corpus takes far longer."""

import re
from functools import lru_cache
from itertools import chain

import numpy as np

from treekernels.space.line_cache import LineCache
from treekernels.space.vocabulary import BREAK, Vocabulary, clean, decode
from treekernels.utils.errors import InputError

# Words and numbers. Hyphens and clitics split, as they do in the parsers.
_TOKEN = re.compile(r"\d+(?:[.,]\d+)+|\w+?(?=n't\b)|n't\b|(?<=\w)'(?:s|m|d|re|ve|ll)\b|\w+")
_ADDRESS = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?CURRENT URL .*")  # heads a page of ukwac_preproc
_PIECE_ON_EACH_LINE = bytes.maketrans(b" \t\v\f\n", b"\n\n\n\n\0")
_LINE_END = b"\n\t\t\n"  # no piece has columns
_NO_WORD = -2  # the codes below it stand for pieces of several words


class PlainText:
    """Each distinct piece of text between spaces is read once, and then found in a cache."""

    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        import simplemma

        lemmatize = simplemma.Lemmatizer(cache_max_size=0).lemmatize
        try:
            lemmatize("word", language)
        except ValueError:
            raise InputError(f"simplemma has no dictionary for the language {language!r}") from None
        number = lru_cache(1 << 20)(lambda form: vocabulary[lemmatize(form, language).lower()])
        self._several: dict[tuple[int, ...], int] = {(): _NO_WORD}

        def code(piece: bytes, columns: int) -> int:
            if columns > 1:
                return BREAK
            if piece.isalpha():
                return number(piece.decode())
            if len(words := tuple(map(number, _TOKEN.findall(decode(piece))))) == 1:
                return words[0]
            return self._several.setdefault(words, _NO_WORD - len(self._several))

        self._codes = LineCache(code, 1)

    def __call__(self, text: bytes) -> tuple[np.ndarray, np.ndarray]:
        """As `TaggedText` does, but no line is malformed."""
        text = clean(text)
        if b"CURRENT URL " in text:
            text = _ADDRESS.sub(b"", text)
        codes = self._codes(text.translate(_PIECE_ON_EACH_LINE).replace(b"\0", _LINE_END) + b"\n")
        known, places = list(self._several), np.flatnonzero(codes < _NO_WORD)
        several = [known[index] for index in (_NO_WORD - codes[places]).tolist()]
        lengths = (codes != _NO_WORD).astype(int)
        lengths[places] = list(map(len, several))
        words = codes.repeat(lengths)
        words[words < _NO_WORD] = np.fromiter(chain.from_iterable(several), np.int32)
        return words, np.empty(0, int)
