"""The training rows' features, which a linear learner reads many times, a block at a time."""

import pickle
import weakref
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from tempfile import SpooledTemporaryFile, gettempdir
from typing import Any, NamedTuple

import numpy as np

from treekernels.learning.validation import DIRECTIONS
from treekernels.utils.errors import SetupError
from treekernels.utils.threads import batches
from treekernels.utils.vectors import gram_of, shuffled, side_by_side

BLOCK = 512  # rows
MOST_HELD = 2**30  # bytes in memory; more go to a temporary file
WIDE = 4096  # columns. More have no axes found, and rounding them to bytes hardly moves a product


class Block(NamedTuple):
    """Some rows, with an entry in each list for each kernel."""

    rows: np.ndarray
    columns: list[Any]  # of the weights: a slice or, for sparse vectors, the columns that occur
    vectors: list[Any]
    grams: np.ndarray  # of its rows, unless the features are few


class Features:
    """Each kernel's vectors for `count` rows, dealt at random into blocks.

    `vectors_of` is called once for each block's rows. It gives a dense or sparse array for each
    kernel.
    """

    def __init__(self, vectors_of: Callable[[np.ndarray], Sequence[Any]], count: int) -> None:
        self._file, self._places = SpooledTemporaryFile(MOST_HELD), list[int]()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.sketch = np.empty((count, DIRECTIONS), np.float32)  # equal for rows with equal vectors
        order, sums, squares = shuffled(count, 0), 0, 0
        size = -(-count // -(-count // BLOCK))  # so that the last block is not small
        for rows in map(np.sort, batches(order, "Embedding", size)):
            vectors = vectors_of(rows)
            self.widths = [each.shape[1] for each in vectors]
            starts = np.cumsum([0, *self.widths]).tolist()
            columns, packed = zip(*map(_packed, vectors, starts), strict=True)
            self.are_few = starts[-1] <= WIDE and all(isinstance(x, slice) for x in columns)
            each = (gram_of(_unpacked(own)) for own in packed if not self.are_few)
            grams = np.array([*each], np.float32).reshape(-1, len(rows), len(rows))
            self._write(Block(rows, list(columns), list(packed), grams))
            sums += np.concatenate([np.ones(len(rows), np.float32) @ each for each in vectors])
            squares += grams.trace(axis1=1, axis2=2)
            self.sketch[rows] = side_by_side(vectors, _directions(starts[-1]))
        self.mean = np.asarray(sums) / np.float32(count)
        self.squares = np.asarray(squares) / count  # each kernel's mean value of a row with itself

    def __len__(self) -> int:
        return len(self._places)

    @cached_property
    def axes(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows' summed squares along each principal axis of few features, and those axes."""
        centred = (np.hstack(block.vectors) - self.mean for block in self.blocks())
        squares, axes = np.linalg.eigh(sum(each.T @ each for each in centred))
        return np.maximum(squares, 0), axes

    def blocks(self, seed: int = 0) -> Iterator[Block]:
        """Yield all blocks, in an order that the seed decides."""
        for index in shuffled(len(self), seed).tolist():
            self._file.seek(self._places[index])
            block = pickle.load(self._file)  # the file has no name, so only we have written it
            yield block._replace(vectors=list(map(_unpacked, block.vectors)))

    def _write(self, block: Block) -> None:
        self._places.append(self._file.tell())
        try:
            pickle.dump(block, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise SetupError(
                f"the training rows' features do not fit into {gettempdir()} ({error.strerror}); "
                "set $TMPDIR to a folder with more room"
            ) from None


@lru_cache(1)
def _directions(size: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((size, DIRECTIONS), np.float32)


def _packed(vectors: Any, start: int) -> tuple[Any, Any]:
    """Give the vectors' columns among all kernels', and the vectors in little room."""
    if not isinstance(vectors, np.ndarray):
        used, own = np.unique(vectors.indices, return_inverse=True)
        shape = vectors.shape[0], len(used)
        return start + used, type(vectors)((vectors.data, own.astype("i4"), vectors.indptr), shape)
    columns, vectors = slice(start, start + vectors.shape[1]), np.asarray(vectors, np.float32)
    if vectors.shape[1] <= WIDE:
        return columns, vectors
    steps = np.maximum(vectors.max(axis=1), -vectors.min(axis=1))[:, None] / np.float32(127)
    scaled = vectors / np.where(steps, steps, 1)
    return columns, (np.rint(scaled, out=scaled).astype(np.int8), steps)


def _unpacked(packed: Any) -> Any:
    return np.multiply(*packed) if isinstance(packed, tuple) else packed
