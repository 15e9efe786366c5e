"""The workflow's encoded texts: computed in shards, merged, and read by its later jobs."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from treekernels.encoders.encoder import POOLED, Precomputed, precomputed
from treekernels.encoders.settings import EARLIER_SETTINGS
from treekernels.encoders.transformer import AT_ONCE, Identity, Transformer
from treekernels.trees.tree import Context
from treekernels.utils.files import StrPath
from treekernels.utils.progress import progress
from treekernels.utils.store import Format
from treekernels.utils.threads import cut
from treekernels.utils.vectors import unit_rows

SHARD = Format("encodings shard", 2)
FORMAT = Format("encodings", 1)
RUN = 1024  # sentences encoded at a time. Shards end on its multiples, so they change no vector


def write_shard(
    path: StrPath,
    encoder: Transformer,
    sentences: Sequence[Context],
    layers: Sequence[float],
    shard: int,
    shards: int,
    prefix: str | None = None,
    window: int | None = None,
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
            runs = (some for _, some in cut(own[start : start + RUN], len, AT_ONCE))
            for encoded in (
                x for some in runs for x in encoder.encode(some, layers, prefix, window)
            ):
                pooled(unit_rows(encoded.pooled))
                for append, rows in zip(tokens, encoded.tokens, strict=True):
                    append(rows)
        stored.info.update(shard=shard, shards=shards, sentences=own)
        stored.info["encoder"] = encoder.identity(prefix, window)


def merge(paths: Sequence[StrPath], target: StrPath) -> None:
    """Join the shards into one folder, for `use_encodings`."""
    loaded = SHARD.load_shards(paths)
    with FORMAT.writing(target) as stored:
        for name, first in loaded[0][1].items():
            stored.stream(
                name, (arrays[name] for _, arrays in loaded), first.dtype, first.shape[1:]
            )
        stored.info["encoder"] = loaded[0][0]["encoder"]
        stored.info["sentences"] = [each for info, _ in loaded for each in info["sentences"]]


def use_encodings(path: StrPath, encoder: str) -> None:
    """Make this process read an encoder's vectors from the folder `path`, and not compute them."""
    info, arrays = FORMAT.load(path)
    index = {tuple(each): row for row, each in enumerate(info["sentences"])}
    token_starts = np.cumsum([0, *map(len, info["sentences"])])

    def rows(output: str, sentences: Sequence[Context]) -> list[np.ndarray]:
        starts = range(len(token_starts)) if output == POOLED else token_starts
        return [arrays[output][starts[index[s]] : starts[index[s] + 1]] for s in sentences]

    prefix, window, revision, probe = info.get("encoder") or (*EARLIER_SETTINGS, None, ())
    precomputed[encoder] = Precomputed(rows, Identity(prefix, window, revision, tuple(probe)))
