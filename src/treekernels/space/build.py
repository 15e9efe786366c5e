"""Making a word space: from counts by positive PMI and an SVD, or from corpus files in one call."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from treekernels.space import corpus, counts
from treekernels.space.chunks import counting_shards, counting_threads, reading_shards
from treekernels.space.counts import Counts, band, bands
from treekernels.space.svd import truncated_svd
from treekernels.space.word_space import FORMAT, WordSpace
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, scratch_beside
from treekernels.utils.progress import progress
from treekernels.utils.threads import usable_threads

log = logging.getLogger(__name__)

BATCH_CELLS = 250_000  # 64-bit copies of all cells would dwarf the result
NEGLIGIBLE = 1e-5  # a singular value below this share of the largest counts as zero


class Folding(NamedTuple):
    """The weights and the projection that fold a new row of counts into a space."""

    contexts: np.ndarray  # proportional to P(c)
    projection: np.ndarray  # V Σ^(singular_power - 1)

    def vectors(self, counts: sparse.csr_array) -> np.ndarray:
        """Project rows of counts into the space. The results are not of unit length."""
        return ppmi(counts, self.contexts) @ self.projection

    @classmethod
    def load(cls, space: StrPath) -> "Folding":
        """Read the weights and the projection that are stored in a space's folder."""
        arrays = FORMAT.load(space)[1]
        return cls(arrays["contexts"], arrays["projection"])


def context_weights(counts: sparse.csr_array, power: float) -> np.ndarray:
    """Raise each context's total count to a power, which gives P(c) up to a factor."""
    ranges = bands(counts.indptr, BATCH_CELLS)
    return sum(band(counts, *rows).sum(axis=0, dtype=float) for rows in ranges) ** power


def ppmi(counts: sparse.csr_array, contexts: np.ndarray) -> sparse.csr_array:
    """Compute max(0, log P(c | w) / P(c)), where P(c) is proportional to `contexts`."""
    weights, total = counts.astype(np.float32), contexts.sum()
    for edges in progress(bands(counts.indptr, BATCH_CELLS), "PMI", unit=" bands"):
        rows = band(counts, *edges)
        words = np.repeat(rows.sum(axis=1, dtype=float), np.diff(rows.indptr))
        pmi = np.log(rows.data / words * total / contexts[rows.indices])
        weights.data[slice(*counts.indptr[list(edges)])] = np.maximum(pmi, 0)
    weights.eliminate_zeros()
    return weights


def factorise(
    counts: Counts,
    *,
    dim: int,
    context_power: float,
    singular_power: float,
    seed: int,
    threads: int = 1,
) -> tuple[WordSpace, Folding]:
    """Return the space, whose vectors are the rows of U Σ^singular_power, and its folding."""
    contexts = context_weights(counts.matrix, context_power)
    weights = ppmi(counts.matrix, contexts)
    if dim > min(weights.shape):
        raise InputError(
            f"the corpus gives {weights.shape[0]} words and {weights.shape[1]} contexts, too few "
            f"for {dim} dimensions; lower space.dim (--dim)"
        )
    log.info("SVD of %d words by %d contexts, %d cells filled", *weights.shape, weights.nnz)
    u, singular, v = truncated_svd(weights, dim, seed, threads)
    u[np.diff(weights.indptr) == 0] = 0  # not the rounding noise, scaled to unit length
    space = WordSpace(counts.targets, u * singular**singular_power)
    space._corpus = {"tokens": counts.tokens, "warnings": list(counts.warnings)}
    scales = np.where(singular > NEGLIGIBLE * singular[0], singular, np.inf)
    projection = v * singular**singular_power / scales
    return space, Folding(np.where(contexts, contexts, 1), projection)


def build_space(
    files: Sequence[StrPath],
    out: StrPath,
    *,
    language: str,
    window: int,
    min_count: int,
    features: int,
    jobs: int | None,
    keep_corpus: Path | None = None,
    **svd: Any,
) -> WordSpace:
    """Read and count a corpus, reduce the counts, and store the space in the folder `out`.

    With `keep_corpus`, the ranked corpus is kept in that folder, and the space is stored with its
    `Folding`, so that phrases can be given vectors later.
    """
    from joblib import Parallel, delayed

    for file in files:
        if not Path(file).is_file():
            raise InputError(f"{file} is not a regular file; a pipe cannot be read in shards")
    out = FORMAT.target(out)  # now, and not after hours

    cores = usable_threads(jobs)
    with scratch_beside(out, f"{out.name}.partial-") as scratch:

        def in_shards(
            name: str, write: Callable[..., None], shards: int, **settings: Any
        ) -> list[Path]:
            paths = [scratch / f"{name}-{shard}" for shard in range(shards)]
            Parallel(min(cores, shards))(
                delayed(write)(path, shard=shard, shards=shards, **settings)
                for shard, path in enumerate(paths)
            )
            return paths

        read = in_shards(
            "text", corpus.write_shard, reading_shards(files), files=files, language=language
        )
        corpus.merge(ranked := keep_corpus or scratch / "corpus", read, cores)
        shards = counting_shards(files)
        settings = {"window": window, "min_count": min_count, "features": features}
        settings["threads"] = counting_threads(cores, shards)
        counted = in_shards("counts", counts.write_shard, shards, corpus=ranked, **settings)
        counts.merge(table := scratch / "counts", ranked, counted, cores)
        space, folding = factorise(Counts.load(table), threads=cores, **svd)
    space._save(out, **folding._asdict() if keep_corpus else {})
    return space
