"""Plain text with a sentence on each line, as lemmas."""

import re
from functools import lru_cache
from itertools import chain

import numpy as np
import simplemma

from treekernels.space.vocabulary import BREAK, Tokens, Vocabulary, clean, decode
from treekernels.utils.errors import InputError

# Words and numbers. Hyphens and clitics split, as they do in the parsers.
_TOKEN = re.compile(r"\d+(?:[.,]\d+)+|\w+?(?=n't\b)|n't\b|(?<=\w)'(?:s|m|d|re|ve|ll)\b|\w+")
_ADDRESS = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?CURRENT URL .*")  # heads a page of ukwac_preproc
_LINE_END = b"\0"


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

    def __call__(self, text: bytes) -> Tokens:
        text = clean(text)
        if b"CURRENT URL " in text:
            text = _ADDRESS.sub(b"", text)
        pieces = text.replace(b"\n", b" %b " % _LINE_END).split()
        words = {
            piece: [*map(self._number, _TOKEN.findall(decode(piece)))]
            for piece in dict.fromkeys(pieces)
        }
        words[_LINE_END] = [BREAK]
        return Tokens(np.fromiter(chain.from_iterable(map(words.__getitem__, pieces)), np.int32))
