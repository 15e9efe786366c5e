"""An operator that a config names as a function in a Python file."""

import logging
import runpy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from treekernels.kernels.composition.operators import Operator
from treekernels.utils.digests import sha256
from treekernels.utils.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class UserOperator:
    file: str | None  # None in a stored model, which must not make us run code
    function: str
    checksum: str  # of the file, at training

    @classmethod
    def of(cls, file: str | None, function: str) -> Self:
        return cls(file and str(file), function, sha256(file) if file else "")

    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray:
        return self._compose(head, modifier)

    @cached_property
    def _compose(self) -> Operator:
        if not self.file:
            raise InputError(
                f"the model composes with a function {self.function!r} of its author's; if you "
                "trust it, name its Python file (--operator-file, or operator_file in load_model)"
            )
        if sha256(self.file) != self.checksum:
            log.warning("%s is not the file that the model was trained with", self.file)
        if not callable(function := runpy.run_path(self.file).get(self.function)):
            raise InputError(f"{self.file} has no function {self.function!r}")
        return function
