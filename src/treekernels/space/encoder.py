"""A Hugging Face encoder as a word space."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import lru_cache
from numbers import Integral
from pathlib import Path
from threading import Lock

import numpy as np

from treekernels.space.contexts import Contexts, contexts_of, mean_token
from treekernels.space.transformer import Transformer
from treekernels.trees.tree import Context, Tree
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.threads import batches

REMEMBERED = 30_000  # sentences: 0.7 GB, at 15 tokens and 768 dimensions

_loaded = lru_cache(2)(Transformer)
_known: dict[tuple[str, int, Context], np.ndarray] = {}
_lock = Lock()


@dataclass(frozen=True)
class Encoder(Contexts):
    """For SPTK and CSPTK: a word's vector is the mean of its word pieces, in its own sentence.

    model: a name on the Hugging Face hub, or a folder. It is loaded when first needed.
    layer: 0 is the embeddings, and -1 the last.
    mean: is taken from every vector. `centred` sets it, and so does an estimator's `fit`.
    """

    model: StrPath
    layer: int = -1
    _: KW_ONLY
    mean: tuple[float, ...] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.layer, Integral):
            raise InputError(f"layer must be a whole number, not {self.layer!r}")

    def centred(self, trees: Iterable[Tree]) -> Encoder:
        """A copy whose `mean` is that of the tokens of these trees' distinct sentences."""
        sentences = list(dict.fromkeys(contexts_of(trees)))
        parts = (rows for batch in batches(sentences, "Encoding", 512) for rows in self._raw(batch))
        return replace(self, model=self._name, mean=tuple(mean_token(parts).tolist()))

    @property
    def _name(self) -> str:
        """The same from any folder."""
        folder = Path(self.model).expanduser()
        return str(folder.absolute() if folder.is_dir() else self.model)

    def _raw(self, sentences: Sequence[Context]) -> list[np.ndarray]:
        name = self._name
        found = {each: _known.get((name, self.layer, each)) for each in sentences}
        known = {each: rows for each, rows in found.items() if rows is not None}
        if missing := [each for each in found if each not in known]:
            encoded = [each.tokens[0] for each in _loaded(name).encode(missing, [self.layer])]
            self._remember(missing, encoded)
            known.update(zip(missing, encoded, strict=True))
        return [known[each] for each in sentences]

    def _remember(self, sentences: Sequence[Context], raw: Sequence[np.ndarray]) -> None:
        name = self._name
        with _lock:
            for sentence, rows in zip(sentences, raw, strict=True):
                _known[name, self.layer, sentence] = rows
            for key in list(_known)[:-REMEMBERED]:
                del _known[key]
