"""A task's sentences as an encoder gave them, on disk: in shards, and then whole."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from treekernels.space.contexts import Contexts, mean_token
from treekernels.space.transformer import Transformer
from treekernels.trees.tree import Context
from treekernels.utils.files import StrPath
from treekernels.utils.progress import progress
from treekernels.utils.store import Format
from treekernels.utils.vectors import unit_rows

SHARD = Format("encodings shard", 1)
FORMAT = Format("encodings", 1)
RUN = 1024  # sentences that are batched together, however many shards there are


def write_shard(
    path: StrPath,
    encoder: Transformer,
    sentences: Sequence[Context],
    training: int,
    layers: Sequence[int],
    shard: int,
    shards: int,
) -> None:
    """Each distinct sentence once. The first `training` of `sentences` will give the mean."""
    distinct = list(dict.fromkeys(sentences))
    first, last = (-(-len(distinct) // RUN) * edge // shards * RUN for edge in (shard, shard + 1))
    own, names = distinct[first:last], [f"layer{layer}" for layer in layers]
    with SHARD.writing(path) as stored, ExitStack() as files:
        row = (encoder.dim,)
        tokens = [files.enter_context(stored.appending(name, np.float16, row)) for name in names]
        pooled = files.enter_context(stored.appending("pooled", np.float32, row))
        for start in progress(range(0, len(own), RUN), "Encoding", unit=" batches"):
            for encoded in encoder.encode(own[start : start + RUN], layers):
                pooled(unit_rows(encoded.pooled))
                for append, rows in zip(tokens, encoded.tokens, strict=True):
                    append(rows)
        training_tokens = sum(map(len, dict.fromkeys(sentences[:training])))
        stored.info.update(shard=shard, shards=shards, sentences=own, training=training_tokens)


def merge(paths: Sequence[StrPath], target: StrPath) -> None:
    loaded = SHARD.load_shards(paths)
    with FORMAT.writing(target) as stored:
        for name, first in loaded[0][1].items():
            stored.stream(
                name, (arrays[name] for _, arrays in loaded), first.dtype, first.shape[1:]
            )
        stored.info["sentences"] = [each for info, _ in loaded for each in info["sentences"]]
        stored.info["training"] = loaded[0][0]["training"]


class Encodings:
    def __init__(self, path: StrPath) -> None:
        info, self._arrays = FORMAT.load(path)
        self._index = {tuple(each): index for index, each in enumerate(info["sentences"])}
        self._starts = np.cumsum([0, *map(len, info["sentences"])])
        self._training = info["training"]

    def pooled(self, sentences: Sequence[Context]) -> np.ndarray:
        return self._arrays["pooled"][[self._index[each] for each in sentences]]

    def layer(self, layer: int) -> Contexts:
        return _Layer(self, self._arrays[f"layer{layer}"])


class _Layer(Contexts):
    def __init__(self, encodings: Encodings, tokens: np.ndarray) -> None:
        self._index, self._starts, self._tokens = encodings._index, encodings._starts, tokens
        training = tokens[: encodings._training]
        self.mean = mean_token(np.array_split(training, len(training) // 10_000 + 1))

    def _raw(self, sentences: Sequence[Context]) -> list[np.ndarray]:
        rows = (self._index[each] for each in sentences)
        return [self._tokens[self._starts[row] : self._starts[row + 1]] for row in rows]
