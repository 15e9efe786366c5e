"""What the corpus readers share: words as numbers, and bytes as words."""

import unicodedata
from typing import NamedTuple

import numpy as np

BREAK = -1  # in place of a word: no window crosses it


class Vocabulary(dict[str, int]):
    """Numbers each key when it is first looked up."""

    def __missing__(self, key: str) -> int:
        self[key] = number = len(self)
        return number


class Tokens(NamedTuple):
    words: np.ndarray  # numbers of a vocabulary, and BREAK
    malformed: np.ndarray = np.empty(0, int)  # lines left out, counted from 0


def decode(word: bytes) -> str:
    """Web corpora mix encodings, even within a line."""
    if word.isascii():
        return word.decode()
    try:
        text = word.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = word.decode("cp1252", "ignore")  # Latin-1, and Windows's quotes and ligatures
    return unicodedata.normalize("NFC", text).replace("’", "'")


def clean(text: bytes) -> bytes:
    """Unix line ends, and no NUL bytes."""
    if b"\r" in text:
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text.replace(b"\0", b"")
