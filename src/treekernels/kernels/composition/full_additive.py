"""The matrices of the full additive model, and their stored form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from treekernels.kernels.composition.operators import Composition
from treekernels.space.word_space import WordSpace
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.store import Format

FORMAT = Format("full additive matrices", 1)

# The same relation in the schemes of Universal Dependencies, spaCy and old Stanford parsers.
_SYNONYMS = {"obj": "dobj", "dobj": "obj", "nn": "compound", "compound": "nn"}

MatrixPair = tuple[ArrayLike, ArrayLike]


class FullAdditive(Composition):
    """Composition by A_R head + B_R modifier, with two square matrices for each relation R.

    Parameters
    ----------
    relations : mapping of str to (A, B)
        Each relation's matrices, of shape (dim, dim).
    fallback : (A, B)
        The matrices of every other relation.

    Examples
    --------
    >>> same = np.eye(2)
    >>> compose = FullAdditive({"dobj": (same, 2 * same)}, fallback=(same, same))
    >>> compose(np.array([1.0, 0.0]), np.array([0.0, 1.0]), "dobj")
    array([1., 2.])
    """

    def __init__(self, relations: Mapping[str, MatrixPair], fallback: MatrixPair) -> None:
        pairs = [*relations.values(), fallback]
        shapes = {np.shape(matrix) for pair in pairs for matrix in pair}
        shape = min(shapes, default=())
        if len(shapes) != 1 or shape != shape[:1] * 2 or {len(pair) for pair in pairs} != {2}:
            raise InputError("each relation needs two square matrices, all of one size")
        self._probes: dict[str, list[float]] = {}  # word vectors that identify the fit's space
        self._index = {relation: index for index, relation in enumerate(relations)}
        self._matrices = np.array(pairs, np.float32)
        self._matrices.flags.writeable = False
        if not np.isfinite(self._matrices).all():
            raise InputError("the matrices are not finite")

    @property
    def relations(self) -> list[str]:
        """The relations that have matrices of their own."""
        return list(self._index)

    @property
    def dim(self) -> int:
        """The length of the word vectors that the matrices take."""
        return self._matrices.shape[-1]

    def matrices(self, relation: str) -> tuple[np.ndarray, np.ndarray]:
        """Look up a relation's two matrices.

        Parameters
        ----------
        relation : str
            A relation without matrices of its own gets the fallback's.

        Returns
        -------
        A, B : ndarray of shape (dim, dim)
        """
        name = relation if relation in self._index else _SYNONYMS.get(relation, "")
        a, b = self._matrices[self._index.get(name, -1)]
        return a, b

    def __call__(self, head: np.ndarray, modifier: np.ndarray, relation: str = "") -> np.ndarray:
        a, b = self.matrices(relation)
        return head @ a.T + modifier @ b.T

    def _rows(self, heads: np.ndarray, modifiers: np.ndarray, relations: Sequence[str]) -> Any:
        composed, names = np.empty_like(heads), np.array(relations)
        for relation in set(relations):
            rows = names == relation
            composed[rows] = self(heads[rows], modifiers[rows], relation)
        return composed

    def _check_space(self, space: object) -> None:
        if not isinstance(space, WordSpace):
            raise InputError("the matrices belong to a word space, not to an encoder")
        if (dim := space.dim) != self.dim:
            raise InputError(f"the matrices have {self.dim} dimensions, but the space has {dim}")
        if any(key not in space or space[key] @ v < 0.99 for key, v in self._probes.items()):
            raise InputError("the matrices were learnt in another word space than this one")

    def save(self, path: StrPath) -> None:
        """Write the matrices as a folder that `load` opens.

        Parameters
        ----------
        path : str or Path
            The folder. If it exists, it must be empty or hold matrices, which are replaced.
        """
        self._save(path)

    def _save(self, path: StrPath, **info: Any) -> None:
        FORMAT.save(
            path,
            {"relations": self.relations, "probes": self._probes, **info},
            matrices=self._matrices,
        )

    @classmethod
    def load(cls, path: StrPath) -> FullAdditive:
        """Open stored matrices.

        Parameters
        ----------
        path : str or Path
            A folder that `save` or the workflow wrote.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> same = np.eye(2)
        >>> with TemporaryDirectory() as folder:
        ...     FullAdditive({"dobj": (same, same)}, fallback=(same, same)).save(folder)
        ...     FullAdditive.load(folder)
        <FullAdditive of 1 relations, 2 dimensions>
        """
        info, arrays = FORMAT.load(path)
        try:
            loaded = cls._of_array(info["relations"], arrays["matrices"])
            loaded._probes = info["probes"]
            return loaded
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path}: the matrices are damaged") from None

    @classmethod
    def _of_array(cls, relations: Sequence[str], matrices: np.ndarray) -> FullAdditive:
        return cls(dict(zip(relations, matrices[:-1], strict=True)), matrices[-1])

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, FullAdditive):
            return NotImplemented
        return self._index == other._index and np.array_equal(self._matrices, other._matrices)

    def __deepcopy__(self, _: Any) -> FullAdditive:
        return self  # it cannot change

    def __repr__(self) -> str:
        return f"<FullAdditive of {len(self._index)} relations, {self.dim} dimensions>"


def held_out_errors(path: StrPath | None) -> list[dict[str, Any]]:
    """Read the errors on held-out phrases that are stored with learnt matrices, if any."""
    return FORMAT.load(path)[0]["errors"] if path else []
