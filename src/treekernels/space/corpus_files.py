"""The formats of corpus files, and the readers that turn their bytes into word numbers.

Plain text gives lemmas by dictionary, since tagging a corpus takes far longer. Tagged text (WaCky,
TreeTagger or CoNLL) has a token on each line, and gives `lemma::p` keys.
"""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import regex

from treekernels.space.running_text import check_code_page, clean, decode
from treekernels.trees.sentence import are_penn, penn_tag, word_key
from treekernels.trees.tokens import IN_WORD, WORD
from treekernels.utils.errors import InputError

BREAK = -1  # in place of a word: no window crosses it
IGNORED, MALFORMED = -2, -3  # in place of a word, for a line of tagged text

# Words and numbers. Hyphens and clitics split, as they do in the parsers.
_END = f"(?!{IN_WORD})"
_TOKEN = regex.compile(
    rf"(?V1)\d+(?:[.,]\d+)+|{IN_WORD}+?(?=n't{_END})|n't{_END}"
    rf"|(?<={IN_WORD})'(?:s|m|d|re|ve|ll){_END}|{WORD}"
)
NO_DICTIONARY = "none"  # as a language: each word is its own lemma
_PIECE_ON_EACH_LINE = bytes.maketrans(b" \t\v\f\n", b"\n\n\n\n\0")
_LINE_END = b"\n\t\t\n"  # no piece has columns
_NO_WORD = -2  # for a piece of plain text; the codes below it stand for pieces of several words

_BOUNDARY = re.compile(r"</?(s|text)(\s|/?>|$)")
_GLOBAL_COLUMNS = re.compile(rb"#\s*global\.columns\s*=(.*)")
_TEN_COLUMNS = b"ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
_NO_LEMMA = {"<unknown>", "@card@", "@ord@", ""}
# TreeTagger's other tags begin as their Penn equivalents do: NP and NNP, VVZ and VBZ, PP and PRP.
_PENN = {"SENT": ".", "(": "-LRB-", ")": "-RRB-"}

BATCH_BYTES = 1 << 18  # so that the arrays about its lines stay in the CPU's cache
_TAB, _NEWLINE = b"\t\n"
_WIDTH = 32  # bytes of a key: a line's first columns, zeros, and its number of columns
_SLOT_BITS = 21
_MASKS = (np.tri(_WIDTH, k=-1, dtype=np.uint8) * 255).view(np.uint64)  # row n keeps n bytes
_FACTORS = np.random.default_rng(0).integers(2**64, size=_WIDTH // 8, dtype=np.uint64) | 1


class Vocabulary(dict[str, int]):
    """A dict from words to numbers, which gives a new word the next number."""

    def __missing__(self, key: str) -> int:
        self[key] = number = len(self)
        return number


def _lemmatizer(language: str) -> Callable[[str], str]:
    import simplemma

    if language == NO_DICTIONARY:
        return str
    lemmatize = partial(simplemma.Lemmatizer(cache_max_size=0).lemmatize, lang=language)
    try:
        lemmatize("word")
    except ValueError:
        raise InputError(
            f"simplemma has no dictionary for the language {language!r}; to count the words as "
            f"they are written, give --language {NO_DICTIONARY} (corpus.language: {NO_DICTIONARY})"
        ) from None
    return lemmatize


class PlainText:
    """A reader of plain text. It lemmatizes each distinct piece between spaces only once."""

    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        lemmatize = _lemmatizer(language)
        number = lru_cache(1 << 20)(lambda form: vocabulary[lemmatize(form).lower()])
        self._several: dict[tuple[int, ...], int] = {(): _NO_WORD}

        def code(piece: bytes, columns: int) -> int:
            if columns > 1:
                return BREAK
            if (word := piece.strip(b'.,;:!?"()')).isalpha():  # as most are; the pattern is slower
                return number(word.decode())
            if len(words := tuple(map(number, _TOKEN.findall(decode(piece))))) == 1:
                return words[0]
            return self._several.setdefault(words, _NO_WORD - len(self._several))

        self._codes = LineCache(code, 1)

    def __call__(self, text: bytes) -> np.ndarray:
        """Return the numbers of the words in text that `plain_lines` gave."""
        codes = self._codes(text.translate(_PIECE_ON_EACH_LINE).replace(b"\0", _LINE_END) + b"\n")
        known, places = list(self._several), np.flatnonzero(codes < _NO_WORD)
        several = [known[index] for index in (_NO_WORD - codes[places]).tolist()]
        lengths = (codes != _NO_WORD).astype(int)
        lengths[places] = list(map(len, several))
        words = codes.repeat(lengths)
        words[words < _NO_WORD] = np.fromiter(chain.from_iterable(several), np.int32)
        return words


def _wacky(fields: list[str], columns: int) -> str | int:
    """Read a line of WaCky's three or six columns as a key, BREAK, IGNORED or MALFORMED."""
    if fields[0].startswith("<text ") or (columns == 1 and _BOUNDARY.search(fields[0])):
        return BREAK  # each of these tags ends a sentence, so they need not be balanced
    if columns == 3:
        word, tag, lemma = fields
    elif columns == 6:
        word, lemma, tag = fields
    else:
        return IGNORED if columns == 1 and re.fullmatch(r"\s*(<.+>)?", fields[0]) else MALFORMED
    if lemma in _NO_LEMMA:
        lemma = word
    elif "|" in lemma and "|" not in word:  # the tagger could not decide
        lemma = lemma.partition("|")[0]
    return word_key(lemma, _PENN.get(tag, tag)) if tag else MALFORMED


def _tree_tagger(fields: list[str], columns: int) -> str | int:
    """Read a line of WaCky's columns, in a file without <s> tags."""
    return BREAK if fields == [""] else _wacky(fields, columns)


def _conllu(fields: list[str], columns: int, penn: bool) -> str | int:
    """Read a line of CoNLL-U as a key, BREAK, IGNORED or MALFORMED."""
    if fields == [""]:
        return BREAK
    if columns == 10 and fields[0].isdigit():
        _, form, lemma, upos, xpos = fields
        tag = penn_tag(upos if xpos == "_" else xpos, upos, penn)
        return word_key(form if lemma == "_" else lemma, tag)
    # Comments, multiword ranges and empty nodes are not words.
    return IGNORED if re.match(r"#|\d+[-.]\d+$", fields[0]) else MALFORMED


def _corenlp(fields: list[str], columns: int) -> str | int:
    """Read a line of CoreNLP's seven columns, whose fourth is a tag of any set."""
    if columns == 7:
        return _conllu([*fields, fields[3]], 10, penn=True)
    return BREAK if fields == [""] else IGNORED if fields[0].startswith("#") else MALFORMED


class TokenColumns(NamedTuple):
    """The layout of a tagged corpus file."""

    read: Callable[[list[str], int], str | int]  # (first fields, columns) -> a key, or BREAK etc.
    fields: int  # how many of a line's first columns `read` needs
    expected: str  # for messages
    ends_at_full_stop: bool = False
    numbered: bool = False  # whether a token's number stands before its form


_THREE_OR_SIX = "3 columns (word, tag, lemma) or 6 (word, lemma, tag, index, head, relation)"
WACKY = TokenColumns(_wacky, 3, _THREE_OR_SIX)
TREE_TAGGER = TokenColumns(_tree_tagger, 3, _THREE_OR_SIX, ends_at_full_stop=True)
CONLLU = tuple(  # by whether its own tags are Penn's
    TokenColumns(partial(_conllu, penn=penn), 5, "CoNLL-U's 10 columns", numbered=True)
    for penn in (False, True)
)
CORENLP = TokenColumns(_corenlp, 4, "CoreNLP's 7 columns", numbered=True)


@lru_cache(1)  # all chunks of a file have its head
def find_layout(head: bytes) -> TokenColumns | None:
    """Recognise a corpus file's columns from its first bytes; None means plain text."""
    is_utf16 = head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    if is_utf16 or len(re.findall(rb"[\0-\x08]", head)) > 10 + len(head) // 100:
        raise InputError("binary or UTF-16; a corpus is text in UTF-8 or Latin-1")
    check_code_page(head)
    lines = clean(head).removeprefix(BOM_UTF8).splitlines()
    declared = _GLOBAL_COLUMNS.match(lines[0] if lines else b"")
    if declared and declared[1].split() != _TEN_COLUMNS.split():
        raise InputError(f"it is CoNLL-U Plus; a corpus needs just {_TEN_COLUMNS.decode()}")
    content = [line.strip() for line in lines if not re.match(rb"\s*($|#|<[^\t]*$)", line)]
    marked = any(re.fullmatch(rb"\s*<s( [^<>]*)?>\s*", line) for line in lines)
    # A sentence after a tab, as in a table of texts, makes no token line.
    rows = [line.split(b"\t") for line in content if b"\t" in line and line.count(b" ") <= 2]
    if 2 * len(rows) <= len(content):
        _check_plain(content, marked)
        return None
    if 2 * sum(len(row) == 10 for row in rows) > len(rows):
        own = [decode(row[4]) for row in rows if len(row) == 10 and row[4] != b"_"]
        return CONLLU[are_penn(own)]
    if 2 * sum(len(row) == 7 and row[0].isdigit() for row in rows) > len(rows):
        return CORENLP
    _check_order(rows)
    return WACKY if marked else TREE_TAGGER


def _check_plain(lines: list[bytes], marked: bool) -> None:
    """Refuse tagged text whose tabs have become spaces, which would pass for plain text."""
    fields = [line.split() for line in lines]
    wacky = sum(len(row) in (3, 6) for row in fields) if marked else 0
    conllu = sum(len(row) == 10 and row[0].isdigit() and b"_" in row for row in fields)
    conllu += sum(len(row) == 7 and (row[0] + row[5]).isdigit() for row in fields)
    if 2 * max(wacky, conllu) > len(lines):
        raise InputError("it looks tagged, but has spaces between its columns in place of tabs")


def _check_order(rows: list[list[bytes]]) -> None:
    """Refuse swapped columns: a lemma is often the word itself, and a tag hardly ever."""
    as_lemma = as_tag = 0
    for row in rows:
        if len(row) in (3, 6) and row[0].islower():
            lemma, tag = (row[2], row[1]) if len(row) == 3 else (row[1], row[2])
            as_lemma += lemma == row[0]
            as_tag += tag == row[0]
    if as_tag > as_lemma:
        raise InputError(f"its tags and lemmas seem swapped; expected {WACKY.expected}")


class TaggedText:
    """A reader of text that has a token on each line, with its lemma and its tag."""

    def __init__(self, vocabulary: Vocabulary, layout: TokenColumns) -> None:
        read = layout.read
        self._full_stops: set[int] = set()

        def number(line: bytes, columns: int) -> int:
            if line.isascii():
                key = read(line.decode().rstrip(" ").split("\t"), columns)
            else:
                key = read([*map(decode, line.rstrip(b" ").split(b"\t"))], columns)
            if not isinstance(key, str):
                return key
            if layout.ends_at_full_stop and key.endswith("::."):
                self._full_stops.add(vocabulary[key])
            return vocabulary[key]

        self._numbers = LineCache(number, layout.fields)

    def __call__(self, text: bytes) -> tuple[np.ndarray, list[int]]:
        """Return the words' numbers, and the lines (from 0) that were left out as malformed."""
        text = clean(text)
        text += b"" if text.endswith(b"\n") else b"\n"
        words = self._numbers(text)
        words, malformed = words[words >= BREAK], np.flatnonzero(words == MALFORMED)
        if self._full_stops:
            ends = np.flatnonzero(np.isin(words, list(self._full_stops)))
            words = np.insert(words, ends + 1, BREAK)
        return words, malformed.tolist()


class LineCache:
    """A vectorised cache of `function(a line's first columns, its number of columns)`.

    A corpus has millions of tab-separated lines, most of which recur. Keys are compared whole, so
    a clash of slots costs only time.
    """

    def __init__(self, function: Callable[[bytes, int], int], columns: int) -> None:
        self._function, self._columns = function, columns
        self._keys = np.zeros((1 << _SLOT_BITS, _WIDTH // 8), np.uint64)
        self._values = np.zeros(1 << _SLOT_BITS, np.int32)

    def __call__(self, text: bytes) -> np.ndarray:
        """Return the function's value for each line. `text` ends in a newline and holds no NUL."""
        values, start = [], 0
        while start < len(text):
            stop = text.find(b"\n", start + BATCH_BYTES) + 1 or len(text)
            values.append(self._batch(text[start:stop]))
            start = stop
        return np.concatenate(values)

    def _batch(self, text: bytes) -> np.ndarray:
        array = np.frombuffer(text + bytes(_WIDTH), np.uint8)
        starts, stops, columns = self._split(array)
        windows = np.ndarray(len(text), f"V{_WIDTH}", array, strides=1)
        keys = windows[starts].view(np.uint64).reshape(len(starts), -1)
        keys &= _MASKS.take(stops - starts, axis=0, mode="clip")
        keys.view(np.uint8)[:, -1] = columns
        fits = (stops - starts < _WIDTH) & (columns < 256)

        slots = ((keys ^ (keys >> 29)) @ _FACTORS >> (64 - _SLOT_BITS)).astype(np.intp)

        def compute(lines: np.ndarray) -> list[int]:
            spans = zip(starts[lines].tolist(), stops[lines].tolist(), strict=True)
            return [*map(self._function, [text[a:b] for a, b in spans], columns[lines].tolist())]

        values = self._values[slots]
        missed = np.flatnonzero(self._absent(keys, slots) | ~fits)
        new = missed[fits[missed]]
        new = new[np.unique(slots[new], return_index=True)[1]]  # one line for each slot
        self._keys[slots[new]], self._values[slots[new]] = keys[new], compute(new)
        values[missed] = self._values[slots[missed]]
        left = missed[self._absent(keys[missed], slots[missed]) | ~fits[missed]]
        values[left] = compute(left)
        return values

    def _absent(self, keys: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """Tell for each key whether its slot holds another key, or none."""
        differences = self._keys.take(slots, axis=0) != keys
        return differences.view(np.uint32).ravel() != 0  # `any` of each row's four, but faster

    def _split(self, text: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Find where each line starts, where its first columns stop, and how many it has."""
        separators = np.flatnonzero(text - _TAB <= _NEWLINE - _TAB)  # smaller bytes wrap around
        last = np.flatnonzero(text[separators] == _NEWLINE)
        columns = np.diff(last, prepend=-1)
        starts = np.insert(separators[last[:-1]] + 1, 0, 0)
        trailing_tab = text[separators[last] - 1] == _TAB
        last, columns = last - trailing_tab, columns - trailing_tab
        return starts, separators[last - np.maximum(columns - self._columns, 0)], columns
