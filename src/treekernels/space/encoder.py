"""A Hugging Face encoder as a word space, in which a word's vector depends on its sentence."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import lru_cache
from numbers import Integral, Real
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache

from treekernels.space.transformer import Transformer
from treekernels.trees.tree import Context, Tree
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.threads import batches
from treekernels.utils.vectors import unit_rows

CACHED_BYTES = 10**9  # 90,000 sentences of 15 tokens, for one layer of 384 dimensions
POOLED = "pooled"  # the output that is no layer's

# By the encoder's name: what gives an output's rows for sentences that were encoded beforehand.
precomputed: dict[str, Callable[[str, Sequence[Context]], list[np.ndarray]]] = {}

_loaded = lru_cache(2)(Transformer)
_cache: LRUCache[tuple[str, str, Context], np.ndarray] = LRUCache(
    CACHED_BYTES, lambda rows: rows.nbytes + 500
)
_lock = Lock()


@dataclass(frozen=True)
class Encoder:
    """Contextual word vectors for SPTK and CSPTK: the mean of a word's pieces in its sentence.

    Parameters
    ----------
    model : str or Path
        A name on the Hugging Face hub, or a folder. It is loaded when first needed.
    layer : int or float
        0 is the embeddings, and -1 the last. A fraction such as 0.5 is a share of the depth.
    mean : tuple of float, optional
        Subtracted from every vector. `centred` sets it, and so does an estimator's `fit`.

    Examples
    --------
    >>> from treekernels import SPTK, Encoder
    >>> SPTK(Encoder("sentence-transformers/all-MiniLM-L6-v2", layer=4)).space.layer
    4
    """

    model: StrPath
    layer: float = -1
    _: KW_ONLY
    mean: tuple[float, ...] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.layer, Integral) and not (
            isinstance(self.layer, Real) and 0 < float(self.layer) < 1
        ):
            raise InputError(
                f"layer must be a whole number, or between 0 and 1, not {self.layer!r}"
            )

    def centred(self, trees: Iterable[Tree]) -> Encoder:
        """Make a copy whose `mean` is that of the tokens of some trees' distinct sentences.

        Parameters
        ----------
        trees : iterable of Tree
            Made from texts or parses, so that they know their sentences.

        Returns
        -------
        Encoder
        """
        total, count = np.zeros(1), 0
        for batch in batches(list(dict.fromkeys(contexts_of(trees))), "Encoding", 512):
            rows = np.vstack(self._raw(batch))
            total, count = total + rows.sum(axis=0, dtype=float), count + rows.any(axis=1).sum()
        return replace(self, model=self._name, mean=tuple((total / max(count, 1)).tolist()))

    def _fitted(self, trees: Sequence[Tree]) -> Encoder:
        return self.centred(trees)

    @property
    def _name(self) -> str:
        """The model's name, or its folder's absolute path."""
        folder = Path(self.model).expanduser()
        return str(folder.absolute() if folder.is_dir() else self.model)

    @property
    def _output(self) -> str:
        return f"layer{self.layer}"

    def _vectors(self, trees: Sequence[Tree]) -> list[np.ndarray]:
        """The rows of each tree's sentence, centred and scaled to unit length."""
        mean = np.asarray(0 if self.mean is None else self.mean, np.float32)
        raw = self._raw(contexts_of(trees))
        return [unit_rows((rows - mean) * rows.any(axis=1, keepdims=True)) for rows in raw]

    def _raw(self, sentences: Sequence[Context]) -> list[np.ndarray]:
        """For each, a 16-bit row for every token. A token without word pieces has zeros."""
        name, output = self._name, self._output
        if name in precomputed:
            return precomputed[name](output, sentences)
        known = _cached(name, output, sentences)
        if missing := [each for each in dict.fromkeys(sentences) if each not in known]:
            known.update(zip(missing, _encode(name, missing, [self.layer])[output], strict=True))
        return [known[each] for each in sentences]

    def _restore(self, sentences: Sequence[Context], raw: np.ndarray) -> None:
        """Take what `_raw` once gave, stacked, in place of encoding these sentences again."""
        ends = np.cumsum([1 if self._output == POOLED else len(each) for each in sentences])
        _remember(self._name, self._output, sentences, np.split(np.array(raw), ends[:-1]))


class SentenceEncoder(Encoder):
    """Gives a sentence one row: the mean of its pieces at the last layer, not centred."""

    _output = POOLED

    def _fitted(self, trees: Sequence[Tree]) -> Encoder:
        return replace(self, model=self._name)


def encode_together(encoders: Sequence[Encoder], trees: Sequence[Tree]) -> None:
    """Fill the cache for several layers in one pass, where each would take its own."""
    for name in {each._name for each in encoders} - precomputed.keys():
        own = [each for each in encoders if each._name == name]
        if len(layers := sorted({each.layer for each in own})) > 1:
            sentences = set(contexts_of(trees))
            known = set.intersection(*({*_cached(name, each._output, sentences)} for each in own))
            tokens = sum(map(len, sentences)) * len(layers)
            if sentences - known and 2.5 * tokens * _loaded(name).dim < CACHED_BYTES:
                for batch in batches(sorted(sentences - known), "Encoding", 512):
                    _encode(name, batch, layers)


def contexts_of(trees: Iterable[Tree]) -> list[Context]:
    contexts = []
    for tree in trees:
        if tree.context is None:
            raise InputError(
                "an encoder needs each tree's sentence, so the trees must be made from texts or "
                "parses, not read from brackets"
            )
        contexts.append(tree.context)
    return contexts


def _cached(name: str, output: str, sentences: Iterable[Context]) -> dict[Context, np.ndarray]:
    with _lock:
        return {s: _cache[name, output, s] for s in sentences if (name, output, s) in _cache}


def _encode(name: str, sentences: Sequence[Context], layers: list[float]) -> dict[str, list[Any]]:
    """Each output's rows for each sentence. They are also cached."""
    encoded = _loaded(name).encode(sentences, layers)
    outputs = {f"layer{n}": [each.tokens[at] for each in encoded] for at, n in enumerate(layers)}
    outputs[POOLED] = [unit_rows(each.pooled[None]) for each in encoded]
    for output, rows in outputs.items():
        _remember(name, output, sentences, rows)
    return outputs


def _remember(name: str, output: str, sentences: Sequence[Context], raw: list[np.ndarray]) -> None:
    with _lock:
        for sentence, rows in zip(sentences, raw, strict=True):
            _cache[name, output, sentence] = rows
