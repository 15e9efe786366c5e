"""What the corpus readers share: words as numbers, and bytes as words."""

import unicodedata
from codecs import BOM_UTF8

from treekernels.utils.decoding import decode_mixed

BREAK = -1  # in place of a word: no window crosses it


class Vocabulary(dict[str, int]):
    """Numbers each key when it is first looked up."""

    def __missing__(self, key: str) -> int:
        self[key] = number = len(self)
        return number


def decode(word: bytes) -> str:
    """Turn a word into normalised text. Web corpora mix encodings, even within a line."""
    if word.isascii():
        return word.decode()
    text = decode_mixed(word.removeprefix(BOM_UTF8), "ignore")[0]
    return unicodedata.normalize("NFC", text).replace("’", "'")


def clean(text: bytes) -> bytes:
    """Convert line ends to Unix ones, and drop NUL bytes."""
    if b"\r" in text:
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text.replace(b"\0", b"")
