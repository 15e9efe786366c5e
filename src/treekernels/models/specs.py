"""All that is known of a model before it sees a text."""

from collections.abc import Sequence
from typing import NamedTuple

from treekernels.models.learners import Training
from treekernels.models.parser import Parser
from treekernels.models.registry import Inputs, KernelSpec, Part


class NamedInputs(NamedTuple):
    """Where the kernels' words get their vectors. None stands for what the config builds."""

    language: str
    encoder: str
    space: str | None = None
    matrices: str | None = None


class ModelSpec(NamedTuple):
    """A model's kernels, its learner, and how it reads texts.

    From `resolve` it is plain data. `built` gives its kernels their word space or encoder.
    """

    name: str  # "" if the kernels were given as objects
    kernels: Sequence[KernelSpec | Part]
    training: Training
    parser: Parser
    collapsed: bool
    inputs: NamedInputs | None = None  # until it is built

    def __repr__(self) -> str:
        return f"ModelSpec({self.name!r})"

    @property
    def title(self) -> str:
        return self.name or "the model"

    @property
    def parts(self) -> list[Part]:
        """The kernels that are built."""
        return [kernel for kernel in self.kernels if isinstance(kernel, Part)]

    def built(self, inputs: Inputs) -> "ModelSpec":
        parts = [each if isinstance(each, Part) else each.build(inputs) for each in self.kernels]
        return self._replace(kernels=parts, inputs=None)
