"""A Hugging Face encoder as a word space, in which a word's vector depends on its sentence.

A process caches the vectors that it computes. The workflow stores them in shards.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from treekernels.encoders.hub import COMMIT, StoredName
from treekernels.encoders.onnx_bert import PINNED
from treekernels.encoders.settings import SHORTEST_WINDOW
from treekernels.encoders.transformer import Identity, Transformer
from treekernels.trees.tree import Context, Tree
from treekernels.utils.errors import InputError, SetupError, whole_number
from treekernels.utils.files import StrPath
from treekernels.utils.text import printable
from treekernels.utils.threads import batches
from treekernels.utils.vectors import unit_rows

CACHED_BYTES = 10**9  # 90,000 sentences of 15 tokens, for one layer of 384 dimensions
POOLED = "pooled"  # the name of the output with one row per sentence; the others are layers
DRIFT = 0.01  # between two machines' vectors from one encoder, as a share of their length


class Precomputed(NamedTuple):
    """Vectors that the workflow has stored, which its jobs read in place of running an encoder."""

    rows: Callable[[str, Sequence[Context]], list[np.ndarray]]  # of an output, for sentences
    identity: Identity


precomputed: dict[str, Precomputed] = {}  # by the encoder's name

_transformers = deque[Transformer](maxlen=2)
_cache: LRUCache[tuple[tuple[str, Identity], str, Context], np.ndarray] = LRUCache(
    CACHED_BYTES, lambda rows: rows.nbytes + 500
)
_lock, _loading = Lock(), Lock()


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
        Put before each text. Its pieces belong to no word. By default it is the encoder's own
        prompt, such as "query:" for e5, and "" stands for none.
    window : int, optional
        The most word pieces that are read at a time, up to 512. By default, the encoder's own.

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
    prefix: str | None = None
    window: int | None = None
    # What a fitted encoder knows of the weights that it was fitted with, as in `Identity`.
    _revision: str | None = field(default=None, repr=False)
    _probe: tuple[float, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.prefix, str | None):
            raise InputError(f"prefix must be a text, such as 'query:', not {self.prefix!r}")
        if self.window is not None:
            whole_number("window", self.window, SHORTEST_WINDOW)
        if self._revision and not COMMIT.fullmatch(self._revision):  # it becomes part of a path
            raise InputError(f"an encoder's revision is a commit, not {self._revision!r:.60}")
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
        return replace(self._identified(), mean=tuple((total / max(count, 1)).tolist()))

    def _fitted(self, trees: Sequence[Tree]) -> Encoder:
        """Return the encoder as a fitted model keeps it: centred on the training trees."""
        return self.centred(trees)

    def _identified(self) -> Encoder:
        """Make a copy that keeps its present settings, and refuses other weights than these."""
        prefix, window, revision, probe = self._identity
        known = replace(self, _revision=revision, _probe=probe)
        return replace(known, model=self._name, prefix=prefix, window=window)

    def _settled(self) -> Encoder:
        """Spell out the prefix and the window, where they were left to the encoder."""
        if self.prefix is not None and self.window is not None:
            return self
        return replace(self, prefix=self._identity.prefix, window=self._identity.window)

    @property
    def _transformer(self) -> Transformer:
        return _loaded(self._name, self._revision)

    @property
    def _identity(self) -> Identity:
        """The loaded encoder's settings and probe. Other weights than at fitting are an error."""
        if stored := precomputed.get(self._name):
            return stored.identity
        now = self._transformer.identity(self.prefix, self.window)
        probes = np.array(now.probe), np.array(self._probe)
        if self._probe and not (now.window == self.window and are_alike(*probes)):
            raise self._swapped()
        return now

    def _check(self) -> None:
        """Refuse a stored encoder's name or folder if it now gives other vectors.

        Earlier releases stored no probe, but mostly their examples' vectors.
        """
        if self._name in PINNED and self._revision in (None, PINNED[self._name][0]):
            return  # its files' checksums are checked when it is loaded
        if self._probe:
            self._identity  # noqa: B018
        elif restored := vars(self).get("_restored"):
            sentence, then = next(iter(restored.items()))
            if not are_alike(self._encode([sentence], [self.layer])[self._output][0], then):
                raise self._swapped()

    def _swapped(self) -> SetupError:
        revision = f" (revision {self._revision})" * bool(self._revision)
        download = ", add --allow-download" * bool(revision and isinstance(self.model, StoredName))
        return SetupError(
            f"the encoder {printable(self._name)} gives other vectors than the one that this was "
            f"made with{revision}; name a folder that holds that one with --encoder-folder "
            f"(encoder_folder){download}, or make this again"
        )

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
            return precomputed[name].rows(output, sentences)
        known = self._known(sentences)
        if missing := [each for each in dict.fromkeys(sentences) if each not in known]:
            encoded = self._encode(missing, [self.layer])
            known.update(zip(missing, encoded[output], strict=True))
        return [known[each] for each in sentences]

    def _known(self, sentences: Collection[Context]) -> dict[Context, np.ndarray]:
        """Return the raw rows of the sentences that need no encoding: restored or cached."""
        restored = vars(self).get("_restored", {})
        own = {each: restored[each] for each in sentences if each in restored}
        if all(each in own for each in sentences):
            return own
        key = (self._name, self._identity), self._output
        with _lock:
            return {each: _cache[*key, each] for each in sentences if (*key, each) in _cache} | own

    def _encode(self, sentences: Sequence[Context], layers: list[float]) -> dict[str, list[Any]]:
        """Run the encoder, and cache and return each output's rows for each sentence."""
        source = _, identity = self._name, self._identity
        encoded = self._transformer.encode(sentences, layers, identity.prefix, identity.window)
        outputs = {f"layer{n}": [x.tokens[at] for x in encoded] for at, n in enumerate(layers)}
        outputs[POOLED] = [unit_rows(each.pooled[None]) for each in encoded]
        with _lock:
            for output, raw in outputs.items():
                for sentence, rows in zip(sentences, raw, strict=True):
                    _cache[source, output, sentence] = rows
        return outputs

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
        return self._identified()


def encode_together(wanted: Sequence[tuple[Encoder, Sequence[Tree]]]) -> None:
    """Fill the cache for several layers and tree forms, with one pass through each encoder."""
    sources = [(each._name, each._revision, each.prefix, each.window) for each, _ in wanted]
    for source in set(sources):
        own = [both for both, its in zip(wanted, sources, strict=True) if its == source]
        if source[0] in precomputed or len(own) < 2:
            continue
        forests = {id(trees): trees for _, trees in own}  # lazy ones take time to read
        contexts = {key: set(contexts_of(trees)) for key, trees in forests.items()}
        missing = set[Context]()
        for each, trees in own:
            missing |= contexts[id(trees)] - each._known(contexts[id(trees)]).keys()
        layers = sorted({each.layer for each, _ in own})
        tokens = sum(map(len, set().union(*contexts.values()))) * len(layers)
        if missing and 2.5 * tokens * own[0][0]._transformer.dim < CACHED_BYTES:
            # In this order, a text's two tokenisations mostly meet, and share their word pieces.
            for batch in batches(sorted(missing, key=lambda s: ("".join(s), s)), "Encoding", 512):
                own[0][0]._encode(batch, layers)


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


def are_alike(now: np.ndarray, stored: np.ndarray) -> bool:
    """Whether two encoders' vectors for a text differ only as machines and runtimes round."""
    then = stored.astype(float)
    is_whole = now.shape == then.shape
    return is_whole and bool(np.linalg.norm(now - then) <= DRIFT * np.linalg.norm(then))


def _loaded(name: str, revision: str | None) -> Transformer:
    """Load an encoder once, however many threads ask for it at a time."""
    with _loading:
        for each in _transformers:
            # By the type, since a stored name is never a folder.
            is_same = type(each.name) is type(name) and revision in (
                each.revision,
                each.wanted_revision,
            )
            if each.name == name and (is_same or name in PINNED):
                return each
        _transformers.append(loaded := Transformer(name, revision=revision))
        return loaded
