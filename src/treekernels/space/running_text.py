"""The corpus formats that have no tags: plain lines, text in markup, and JSON Lines.

Each becomes plain lines here, for counting and for sampling alike. Markup is what WikiExtractor
writes: `<doc ...>` round each article, and HTML's entities.
"""

import html
import json
import re
import unicodedata
from codecs import BOM_UTF8
from functools import lru_cache

import regex

from treekernels.space.chunks import Chunk
from treekernels.trees.tokens import HAN_AND_KANA, SOUTHEAST_ASIAN
from treekernels.utils.errors import InputError
from treekernels.utils.streams import HEAD, guess_encoding

TEXT_KEYS = "text", "content", "contents", "raw_content", "body", "sentence"
JSON_LINE = f"a JSON object with a string under one of the keys {', '.join(TEXT_KEYS)}"
# Letters between spaces, on average, beyond which they are no words. An ideograph counts as two.
LONGEST_MEAN_WORD = 6

_ADDRESS = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?CURRENT URL .*")  # heads a page of ukwac_preproc
_JSON = re.compile(rb'\s*\{\s*"')
_ARTICLE = re.compile(rb'(?m)<doc id=[^<>\n]*? title="([^<>\n]*)">(?:\s++\1[ \t]*$)?')
_TAG = re.compile(
    rb"""</?[A-Za-z][\w:-]*+(?: ++[\w:-]++=(?:"[^"\n]*+"|'[^'\n]*+'|[^\s<>]++))*+ *+/?>"""
)
_ENTITY = re.compile(rb"&(?:amp;)*(#?\w{1,10};)")
_SIGN_OF_MARKUP = re.compile(rb'</[A-Za-z]\w*>|<br ?/?>|<\w+ \w+="|&(?:amp|[lg]t|quot|nbsp|#\d+);')
_WORD_WITH_TAG = re.compile(r"[/_|][A-Z]{2,6}(?!\S)")
_UNSPACED = f"(?V1)[{HAN_AND_KANA}{SOUTHEAST_ASIAN}]"
_NOT_READ = {
    rb"(?:<\?xml[^>]*>\s*)?<mediawiki": "a dump of a wiki; run WikiExtractor on it",
    rb"(?i)<\?xml|<!doctype|<html": "an XML or HTML document; save its text alone",
    rb'\[\s*\{\s*"|\{[ \t]*\n\s*"': "JSON, but not JSON Lines; write an object on each line",
}


def decode(word: bytes) -> str:
    """Turn a word into normalised text. Web corpora mix encodings, even within a line."""
    if word.isascii():
        return word.decode()
    try:
        text = word.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = word.removeprefix(BOM_UTF8).decode("cp1252", "ignore")
    return unicodedata.normalize("NFC", text).replace("’", "'")


def clean(text: bytes) -> bytes:
    """Convert line ends to Unix ones, and drop NUL bytes."""
    if b"\r" in text:
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text.replace(b"\0", b"")


def plain_lines(chunk: Chunk) -> tuple[bytes, list[int]]:
    """Return a chunk's running text, and the lines (from 0) that were left out as malformed."""
    (is_json, has_markup), text, malformed = _format(chunk.head), clean(chunk.text), []
    if is_json:
        texts = [_json_text(line) if line.strip() else "" for line in text.split(b"\n")]
        malformed = [at for at, each in enumerate(texts) if each is None]
        text = clean("\n".join(filter(None, texts)).encode(errors="replace"))
    if is_json or has_markup:
        text = _TAG.sub(b" ", _ENTITY.sub(_character, _ARTICLE.sub(b"", text)))
    if b"CURRENT URL " in text:
        text = _ADDRESS.sub(b"", text)
    if chunk.first:
        if malformed and not text:
            raise InputError(f"expected {JSON_LINE}")
        _check_words(text[:HEAD].decode(errors="replace"))
    return text, malformed


@lru_cache(1)
def _format(head: bytes) -> tuple[bool, bool]:
    """Whether a file is JSON Lines, and whether it has markup."""
    start = clean(head).removeprefix(BOM_UTF8).lstrip()
    for pattern, fault in _NOT_READ.items():
        if re.match(pattern, start):
            raise InputError(f"it is {fault}")
    lines = list(filter(bytes.strip, start.splitlines()))
    is_json = 2 * sum(bool(_JSON.match(line)) for line in lines) >= len(lines) > 0
    return is_json, bool(_SIGN_OF_MARKUP.search(head))


def _json_text(line: bytes) -> str | None:
    try:
        record = json.loads(decode(line), strict=False)
        text = next(record[key] for key in TEXT_KEYS if key in record)
    except (ValueError, TypeError, StopIteration, RecursionError):
        return None
    return text if isinstance(text, str) else None


def _character(entity: re.Match[bytes]) -> bytes:
    return html.unescape(f"&{entity[1].decode()}").encode()


def _check_words(text: str) -> None:
    """Refuse a text whose pieces between spaces are not words."""
    pieces = text.split()
    if 2 * len(_WORD_WITH_TAG.findall(text)) > len(pieces):
        raise InputError(
            f"its words have tags, as in {pieces[0][:40]!r}; remove them, or write a line "
            "of word, tag and lemma for each token"
        )
    if regex.search(_UNSPACED, text):
        _check_spaces(" ".join(pieces))


def _check_spaces(text: str) -> None:
    """Refuse text that is mostly in a script without spaces, unless it has been segmented."""
    letters = regex.sub(r"[^\p{L} ]+", "", text.replace("\u200b", " "))
    doubled = regex.sub(r"\p{Han}", r"\g<0>\g<0>", letters)
    lengths = list(map(len, regex.findall(f"{_UNSPACED}+", doubled)))
    if sum(lengths) > max(LONGEST_MEAN_WORD * len(lengths), len(doubled) / 2):
        raise InputError(
            "it is written without spaces between its words; segment it first, with a tool such "
            "as jieba, MeCab or PyThaiNLP, and give --language none (corpus.language: none)"
        )


def check_code_page(head: bytes) -> None:
    """Refuse a file in another code page than Windows-1252, in which `decode` reads stray words."""
    if head.decode(errors="ignore").encode() == head:
        return
    words = head.split()
    odd = [word for word in words if word.decode(errors="ignore").encode() != word]
    if len(odd) <= 1 + len(words) // 50:  # the head may end inside a letter
        return
    encoding, sample = guess_encoding(head), b" ".join(odd)
    differs = sample.decode(encoding, "replace") != sample.decode("cp1252", "replace")
    if differs and not encoding.startswith("utf"):
        raise InputError(f"it seems to be in {encoding}; convert it to UTF-8, as iconv does")
