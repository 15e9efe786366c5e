"""A Hugging Face encoder as a word space, in which a word's vector depends on its sentence.

A process caches the vectors that it computes. The workflow stores them in shards, for its jobs.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, lru_cache
from numbers import Integral, Real
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache

from treekernels.encoders.hub import StoredName
from treekernels.encoders.transformer import Transformer
from treekernels.trees.tree import Context, Tree
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.progress import progress
from treekernels.utils.store import Format
from treekernels.utils.threads import batches
from treekernels.utils.vectors import unit_rows

CACHED_BYTES = 10**9  # 90,000 sentences of 15 tokens, for one layer of 384 dimensions
POOLED = "pooled"  # the name of the output with one row per sentence; the others are layers

# By encoder name: a function from an output's name and sentences to their stored rows.
precomputed: dict[str, Callable[[str, Sequence[Context]], list[np.ndarray]]] = {}

NameAndPrefix = tuple[str, str]

_loaded = lru_cache(2, typed=True)(Transformer)
_cache: LRUCache[tuple[NameAndPrefix, str, Context], np.ndarray] = LRUCache(
    CACHED_BYTES, lambda rows: rows.nbytes + 500
)
_lock = Lock()

SHARD = Format("encodings shard", 2)
FORMAT = Format("encodings", 1)
RUN = 1024  # sentences encoded at a time. Shards end on its multiples, so they change no vector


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
    prefix : str, optional
        Put before each text, such as "query:" for e5. Its pieces belong to no word.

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
    prefix: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.prefix, str):
            raise InputError(f"prefix must be a text, such as 'query:', not {self.prefix!r}")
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
        """Return the encoder as a fitted model keeps it: centred on the training trees."""
        return self.centred(trees)

    @property
    def _name(self) -> str:
        """The model's name, or its folder's absolute path."""
        if isinstance(self.model, StoredName):
            return self.model
        folder = Path(self.model).expanduser()
        return str(folder.absolute() if folder.is_dir() else self.model)

    @property
    def _output(self) -> str:
        return f"layer{self.layer}"

    def _vectors(self, trees: Sequence[Tree]) -> list[np.ndarray]:
        """Return a matrix for each tree: its sentence's tokens, centred and of unit length."""
        return [self._scaled(rows)[0] for rows in self._raw(contexts_of(trees))]

    def _stacked_vectors(self, trees: Sequence[Tree]) -> tuple[np.ndarray, np.ndarray]:
        """Return all trees' token vectors in one matrix, and a mask of the tokens that have one."""
        return self._scaled(np.concatenate(self._raw(contexts_of(trees))))

    def _scaled(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Centre and normalise raw rows, and tell which of them were not zero."""
        rows = raw.astype(np.float32)  # numpy is slow on 16 bits
        present = np.vecdot(rows, rows) > 0
        if self.mean is not None:
            rows -= self._mean_row
            rows[~present] = 0
        return unit_rows(rows), present

    @cached_property
    def _mean_row(self) -> np.ndarray:
        return np.array(self.mean, np.float32)

    def _raw(self, sentences: Sequence[Context]) -> list[np.ndarray]:
        """Return each sentence's uncentred rows. A token without word pieces has zeros."""
        name, output = self._name, self._output
        if name in precomputed:
            return precomputed[name](output, sentences)
        known = self._known(sentences)
        if missing := [each for each in dict.fromkeys(sentences) if each not in known]:
            encoded = _encode((name, self.prefix), missing, [self.layer])
            known.update(zip(missing, encoded[output], strict=True))
        return [known[each] for each in sentences]

    def _known(self, sentences: Collection[Context]) -> dict[Context, np.ndarray]:
        """Return the raw rows of the sentences that need no encoding: restored or cached."""
        restored = vars(self).get("_restored", {})
        own = {each: restored[each] for each in sentences if each in restored}
        key = (self._name, self.prefix), self._output
        with _lock:
            return {each: _cache[*key, each] for each in sentences if (*key, each) in _cache} | own

    def _restore(self, sentences: Sequence[Context], raw: np.ndarray) -> None:
        """Adopt stored raw rows, stacked, so that these sentences are not encoded again.

        They stay out of the shared cache, where one model's file would change another model's
        vectors.
        """
        ends = np.cumsum([1 if self._output == POOLED else len(each) for each in sentences])
        if raw.shape != (ends[-1], len(self.mean or raw[0])):
            raise ValueError("the stored vectors do not fit their sentences")
        vars(self)["_restored"] = dict(zip(sentences, np.split(raw, ends[:-1]), strict=True))


class SentenceEncoder(Encoder):
    """An encoder with one vector per sentence: the uncentred mean of its last layer's pieces."""

    _output = POOLED

    def _fitted(self, trees: Sequence[Tree]) -> Encoder:
        return replace(self, model=self._name)


def encode_together(wanted: Sequence[tuple[Encoder, Sequence[Tree]]]) -> None:
    """Fill the cache for several layers and tree forms, with one pass through each encoder."""
    for source in {(each._name, each.prefix) for each, _ in wanted}:
        own = [(each, trees) for each, trees in wanted if (each._name, each.prefix) == source]
        if source[0] in precomputed or len(own) < 2:
            continue
        forests = {id(trees): trees for _, trees in own}  # lazy ones take time to read
        contexts = {key: set(contexts_of(trees)) for key, trees in forests.items()}
        missing = set[Context]()
        for each, trees in own:
            missing |= contexts[id(trees)] - each._known(contexts[id(trees)]).keys()
        layers = sorted({each.layer for each, _ in own})
        tokens = sum(map(len, set().union(*contexts.values()))) * len(layers)
        if missing and 2.5 * tokens * _loaded(source[0]).dim < CACHED_BYTES:
            # In this order, a text's two tokenisations mostly meet, and share their word pieces.
            for batch in batches(sorted(missing, key=lambda s: ("".join(s), s)), "Encoding", 512):
                _encode(source, batch, layers)


def contexts_of(trees: Iterable[Tree]) -> list[Context]:
    """Return the sentence that each tree was made from, as tokens."""
    contexts = []
    for tree in trees:
        if tree.context is None:
            raise InputError(
                "an encoder needs each tree's sentence, so the trees must be made from texts or "
                "parses, not read from brackets"
            )
        contexts.append(tree.context)
    return contexts


def _encode(
    source: NameAndPrefix, sentences: Sequence[Context], layers: list[float]
) -> dict[str, list[Any]]:
    """Run an encoder, and cache and return each output's rows for each sentence."""
    name, prefix = source
    encoded = _loaded(name).encode(sentences, layers, prefix)
    outputs = {f"layer{n}": [each.tokens[at] for each in encoded] for at, n in enumerate(layers)}
    outputs[POOLED] = [unit_rows(each.pooled[None]) for each in encoded]
    with _lock:
        for output, raw in outputs.items():
            for sentence, rows in zip(sentences, raw, strict=True):
                _cache[source, output, sentence] = rows
    return outputs


def write_shard(
    path: StrPath,
    encoder: Transformer,
    sentences: Sequence[Context],
    layers: Sequence[float],
    shard: int,
    shards: int,
    prefix: str = "",
) -> None:
    """Encode and store one shard of the distinct sentences."""
    distinct = list(dict.fromkeys(sentences))
    first, last = (-(-len(distinct) // RUN) * edge // shards * RUN for edge in (shard, shard + 1))
    own, names = distinct[first:last], [f"layer{layer}" for layer in layers]
    with SHARD.writing(path) as stored, ExitStack() as files:
        row = (encoder.dim,)
        tokens = [files.enter_context(stored.appending(name, np.float16, row)) for name in names]
        pooled = files.enter_context(stored.appending(POOLED, np.float32, row))
        for start in progress(range(0, len(own), RUN), "Encoding", unit=" batches"):
            for encoded in encoder.encode(own[start : start + RUN], layers, prefix):
                pooled(unit_rows(encoded.pooled))
                for append, rows in zip(tokens, encoded.tokens, strict=True):
                    append(rows)
        stored.info.update(shard=shard, shards=shards, sentences=own)


def merge(paths: Sequence[StrPath], target: StrPath) -> None:
    """Join the shards into one folder, for `use_encodings`."""
    loaded = SHARD.load_shards(paths)
    with FORMAT.writing(target) as stored:
        for name, first in loaded[0][1].items():
            stored.stream(
                name, (arrays[name] for _, arrays in loaded), first.dtype, first.shape[1:]
            )
        stored.info["sentences"] = [each for info, _ in loaded for each in info["sentences"]]


def use_encodings(path: StrPath, encoder: str) -> None:
    """Make this process read an encoder's vectors from the folder `path`, and not compute them."""
    info, arrays = FORMAT.load(path)
    index = {tuple(each): row for row, each in enumerate(info["sentences"])}
    token_starts = np.cumsum([0, *map(len, info["sentences"])])

    def rows(output: str, sentences: Sequence[Context]) -> list[np.ndarray]:
        starts = range(len(token_starts)) if output == POOLED else token_starts
        return [arrays[output][starts[index[s]] : starts[index[s] + 1]] for s in sentences]

    precomputed[encoder] = rows
