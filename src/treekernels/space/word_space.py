"""The word space, a mapping from words to unit vectors, and the keys by which words are found."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, filterfalse, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np
import regex
from numpy.typing import ArrayLike

from treekernels.space.vector_files import read_vectors
from treekernels.trees.sentence import is_tag, penn_tag, split_key, word_key
from treekernels.trees.tokens import WORD
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath
from treekernels.utils.store import Format

log = logging.getLogger(__name__)

FORMAT = Format("word space", 1)
BATCH_ROWS = 2048  # scaled at a time, in float64

# Other tools' keys with a tag: dog_NOUN, dog|NOUN, dog/NN, dog-n, dog.n, dog#n.
_TAGGED = re.compile(r"(.+)[_|/#.-]([A-Z$]{1,5}|[nvjar])")
_LETTER_TAGS = {"N": "NN", "V": "VB", "J": "JJ", "A": "JJ", "R": "RB"}
KEY_SAMPLE = 1000  # the first keys, which show how a space spells its words
FEWEST_KNOWN = 0.02  # the share of a task's words below which a space is of no use
ENOUGH_WORDS = 20  # so many distinct ones are not all unknown by chance

EMPTY = "-NONE-"  # the Penn tag of traces and other things that are not in the text
# Penn's tags of inflected words. A function tag or an index may follow, as in NNS-HLN.
_INFLECTED = re.compile(r"(NNP?S|VB[DGNPZ]|JJ[RS]|RB[RS])\b")


class WordSpace(Mapping[str, np.ndarray]):
    """A read-only mapping from keys to unit vectors.

    A look-up falls back from `lemma::p` to `lemma`, and then to the first key whose lower-case
    form is the lemma: `paris::n` finds `Paris`. If most keys have another tool's tags, as
    `dog_NOUN` has, `dog::n` finds that key, and `dog` the first of any tag.

    Parameters
    ----------
    keys : sequence of str
        Distinct words, as `lemma` or as `lemma::p`, where `p` is the first letter of the tag.
    vectors : array-like of shape (len(keys), dim)
        The rows are scaled to unit length. A key whose row is zero is left out.

    Examples
    --------
    >>> space = WordSpace(["play::v", "Paris"], [[3, 4], [0, 2]])
    >>> space["paris::n"]
    array([0., 1.], dtype=float32)
    >>> len(space), space.dim
    (2, 2)
    """

    def __init__(self, keys: Sequence[str], vectors: ArrayLike) -> None:
        matrix = np.asarray(vectors)
        if matrix.ndim != 2 or len(matrix) != len(keys):
            raise InputError(f"{len(keys)} keys need as many vectors; got shape {matrix.shape}")
        if repeated := [key for key, count in Counter(keys).items() if count > 1]:
            raise InputError(f"the key {repeated[0]!r} occurs twice")
        self._set(*_normalise(keys, matrix, out=np.empty(matrix.shape, np.float32)))

    def _set(self, keys: Sequence[str], unit_vectors: np.ndarray) -> None:
        self._corpus: dict[str, Any] = {}  # its size and warnings, if we built the space
        self._respells = True  # False in an earlier release's model, which lacked `_respelt_rows`
        self._rows = {key: row for row, key in enumerate(keys)}
        self._vectors = unit_vectors
        self._vectors.flags.writeable = False

    @classmethod
    def load(cls, path: StrPath) -> WordSpace:
        """Open a folder written by `save`, or a file of word2vec, GloVe, fastText or KeLP.

        Parameters
        ----------
        path : str or Path
            A folder is memory-mapped. A file, which may be compressed, is read into memory.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     _ = Path(folder, "glove.txt").write_text("cat 1 0\\ndog 0.8 0.6\\n")
        ...     WordSpace.load(Path(folder, "glove.txt"))
        <WordSpace of 2 keys, 2 dimensions>
        """
        info: dict[str, Any] = {}
        if Path(path).is_dir():
            info, arrays = FORMAT.load(path)
            keys = info.get("keys") if isinstance(info, dict) else None
            vectors = arrays.get("vectors")
        else:
            keys, vectors = read_vectors(path)
            keys, vectors = _normalise(keys, vectors, out=vectors)
        with located(path):
            space = cls._of_unit_vectors(keys, vectors)
        space._corpus = info.get("corpus", {})
        return space

    @classmethod
    def _of_unit_vectors(cls, keys: Any, vectors: Any) -> WordSpace:
        """Make a space from stored keys and vectors, after checking them for damage."""
        if fault := _fault_in(keys, vectors):
            raise InputError(f"the word space is damaged: {fault}; build or copy it again")
        space = cls.__new__(cls)
        space._set(keys, vectors)
        return space

    def save(self, path: StrPath) -> None:
        """Write the space as a folder that `load` opens.

        Parameters
        ----------
        path : str or Path
            The folder. If it exists, it must be empty or hold a space, which is replaced.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     WordSpace(["cat"], [[1, 0]]).save(Path(folder, "space"))
        ...     list(WordSpace.load(Path(folder, "space")))
        ['cat']
        """
        self._save(path)

    def _save(self, path: StrPath, **more_arrays: np.ndarray) -> None:
        info = {"keys": list(self._rows), "corpus": self._corpus}
        FORMAT.save(FORMAT.target(path), info, vectors=self._vectors, **more_arrays)

    @property
    def dim(self) -> int:
        """The length of a vector."""
        return self._vectors.shape[1]

    @cached_property
    def _cased_rows(self) -> dict[str, int]:
        """The rows of keys with capitals, by their lower-case form. The first such key wins."""
        return {
            low: row for key, row in reversed(self._rows.items()) if (low := key.lower()) != key
        }

    @cached_property
    def _respelt_rows(self) -> dict[str, int]:
        """Map `dog::n` and `dog` to the row of `dog_NOUN`, and a key in NFC to its other forms'."""
        sample = list(islice(self._rows, KEY_SAMPLE))
        are_tagged = 2 * sum(bool(_word_and_tag(key)[1]) for key in sample) > len(sample)
        rows: dict[str, int] = {}
        keys = self._rows if are_tagged else filterfalse(str.isascii, self._rows)
        # By this order, apple_NOUN wins over Apple_PROPN.
        for key in sorted(keys, key=lambda key: key[:1].isupper()):
            word, tag = _word_and_tag(key) if are_tagged else (key, "")
            ours = unicodedata.normalize("NFC", word.lower())
            if tag:
                rows.setdefault(word_key(ours, tag), self._rows[key])
            if tag or ours != key.lower():
                rows.setdefault(ours, self._rows[key])
        return rows

    def _row(self, key: str) -> int:
        """Find a key's row, or -1."""
        row = self._rows.get(key)
        if row is None and isinstance(key, str):
            lemma = split_key(key)[0]
            row = self._rows[lemma] if lemma in self._rows else self._cased_rows.get(lemma)
            if row is None and self._respells:
                if (normal := unicodedata.normalize("NFC", key)) != key:
                    return self._row(normal)
                row = self._respelt_rows.get(key, self._respelt_rows.get(lemma))
        return -1 if row is None else row

    def _find(self, keys: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Look many keys up. Returns a matrix of vectors, and each key's row in it, or -1."""
        if type(self).__getitem__ is not WordSpace.__getitem__:  # a subclass may guess vectors
            found = list(map(self.get, keys))
            known = np.array([each is not None for each in found], bool)
            vectors = np.array(list(compress(found, known)), np.float32, ndmin=2)
            return vectors, np.where(known, known.cumsum() - 1, -1)
        rows = np.fromiter(map(self._rows.get, keys, repeat(-1)), np.int64, len(keys))
        rows[rows < 0] = list(map(self._row, compress(keys, (rows < 0).tolist())))
        return self._vectors, rows

    def __getitem__(self, key: str) -> np.ndarray:
        if (row := self._row(key)) < 0:
            raise KeyError(key)
        return self._vectors[row]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, WordSpace):
            return NotImplemented
        return self._rows == other._rows and np.array_equal(self._vectors, other._vectors)

    def __deepcopy__(self, _: Any) -> WordSpace:
        return self  # it cannot change, and scikit-learn's clone would copy it for each fit

    def __repr__(self) -> str:
        return f"<WordSpace of {len(self):,} keys, {self.dim} dimensions>"


def require_space(space: object) -> None:
    if not isinstance(space, WordSpace):
        raise TypeError(f"space must be a WordSpace, not {type(space).__name__}")


def _word_and_tag(key: str) -> tuple[str, str]:
    """Split another tool's key into its word and a Penn tag, which is "" if it has none."""
    if match := _TAGGED.fullmatch(key):
        tag = _LETTER_TAGS.get(match[2].upper(), match[2])
        if is_tag(tag):
            return match[1], penn_tag(tag, tag, penn=True)
    return key, ""


def check_coverage(space: WordSpace, keys: Iterable[str]) -> None:
    """Refuse a space that knows next to none of these words, and warn if it knows under half.

    A smoothed kernel would act as a PTK. A few words may be unknown by chance, unless the space's
    keys are not spelt as words at all.
    """
    words = [key for key in keys if key[:1].isalpha()]
    unknown = [word for word in words if word not in space]
    if 2 * len(unknown) <= len(words):
        return
    sample, known = list(islice(space, KEY_SAMPLE)), 1 - len(unknown) / len(words)
    fault = (
        f"word space knows {known:.0%} of the words: it lacks {unknown[0]!r:.60}, and has keys "
        f"like {sample[len(sample) // 2] if sample else ''!r:.60}"
    )
    is_word = regex.compile(WORD, regex.V1).fullmatch
    lemmas = [_word_and_tag(split_key(key)[0])[0] for key in sample]
    are_words = 2 * sum(bool(is_word(x)) and not x.isdigit() for x in lemmas) > len(lemmas)
    if known < FEWEST_KNOWN and (len(set(words)) >= ENOUGH_WORDS or not are_words):
        raise InputError(
            f"the {fault}; give vectors of the texts' language, with keys like dog, dog::n or "
            "dog_NOUN"
        )
    log.warning("The %s", fault)


def _fault_in(keys: Any, vectors: Any) -> str | None:
    """Say what is wrong with stored keys and vectors, or return None."""
    if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
        return "its keys are not a list of words"
    if vectors is None or vectors.ndim != 2 or vectors.dtype != np.float32:
        return "its vectors are not a matrix of 32-bit floats"
    if not len(set(keys)) == len(keys) == len(vectors):
        return "the keys and the vectors differ in number"
    with np.errstate(all="ignore"):
        unit = np.abs(np.vecdot(vectors, vectors) - 1) < 0.01
    if not unit.all():
        cause = "of unit length" if np.isfinite(vectors[unit.argmin()]).all() else "finite"
        return f"the vector of {keys[unit.argmin()]!r} is not {cause}"
    return None


def _normalise(
    keys: Sequence[str], matrix: np.ndarray, out: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """Drop the zero rows and scale the others into `out`, which may be `matrix` itself."""
    kept: list[str] = []
    start = 0
    for batch in np.array_split(matrix, len(matrix) // BATCH_ROWS + 1):
        batch = batch.astype(np.float64)
        largest = np.abs(batch).max(axis=1, initial=0)
        if bad := np.flatnonzero(~np.isfinite(largest)).tolist():
            raise InputError(f"the vector of {keys[start + bad[0]]!r} is not finite")
        # A power of two changes no digit, and keeps the squares from under- or overflowing.
        batch = np.ldexp(batch, -np.frexp(largest)[1][:, None])
        norms = np.linalg.norm(batch, axis=1)
        rows = np.flatnonzero(norms)
        out[len(kept) : len(kept) + len(rows)] = batch[rows] / norms[rows, None]
        kept += [keys[start + row] for row in rows.tolist()]
        start += len(batch)
    return kept, out[: len(kept)]


def penn_key(form: str, tag: str, space: Container[str]) -> str:
    """Choose the key for a word of Penn brackets, which give its form and tag but no lemma.

    It is the English lemma if the tag says that the word is inflected, and else the form: the
    dictionary knows no tags, and would make the noun `saw` a `see`. If the space lacks that key,
    the other is tried, since a space of plain text has only lemmas and a published one may have
    only forms.
    """
    import simplemma

    keys = [word_key(word, tag) for word in (form, simplemma.lemmatize(form, "en"))]
    if _INFLECTED.match(tag):
        keys.reverse()
    return next((key for key in keys if key in space), keys[0])
