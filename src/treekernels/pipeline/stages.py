"""What a shared file is made from: settings, and the keys of the stages before it.

A key is a label and a digest of one of these. So it stands for every setting and input upstream,
and configs share what they can without overwriting each other. None is a stage that is not needed.
"""

from typing import Any, NamedTuple

from treekernels.data.rows import Shape
from treekernels.models.learners import Training
from treekernels.models.registry import KernelSpec

Key = str
Split = tuple[bool, int, int, bool]  # for `GroundTruth.of`: scored, folds, seed and ranked


class File(NamedTuple):
    """The link to a user's file, or a file inside a fetched input."""

    link: str | None
    input: Key | None = None
    inside: str = ""
    sha256: str = ""  # of a user's file


class Input(NamedTuple):
    name: str
    sha256: str
    unpack: str


class ReadCorpus(NamedTuple):
    files: list[File]
    language: str


class WordCounts(NamedTuple):
    corpus: Key
    window: int
    min_count: int
    features: int


class Space(NamedTuple):
    counts: Key
    svd: dict[str, Any]


class Vectors(NamedTuple):
    file: File


class Sample(NamedTuple):
    files: list[File]
    sentences: int
    seed: int


class Matrices(NamedTuple):
    parses: Key
    corpus: Key
    space: Key
    settings: dict[str, Any]


class FetchedParser(NamedTuple):
    library: str
    settings: dict[str, Any]
    folder: File | None


class HubEncoder(NamedTuple):
    model: str


class Subset(NamedTuple):
    """Which of a training file's rows are held out for testing, and which are trained on."""

    hold_out: float | None
    per_class: int | None
    seed: int | None  # for those two
    names: bool = False  # whether the classes' names follow the training rows


class DataSet(NamedTuple):
    train: list[File]
    test: File | None
    layout: dict[str, Any]
    shape: Shape
    subset: Subset
    train_labels: File | None
    test_labels: File | None


class Parses(NamedTuple):
    dataset: Key | None
    sample: Key | None
    parser: Key
    split_sentences: bool = False


class Trees(NamedTuple):
    dataset: Key
    parses: Key | None
    form: str
    collapsed: bool
    split_sentences: bool


class EncodedTexts(NamedTuple):
    dataset: Key
    parses: Key | None
    encoder: Key | None
    folder: File | None
    layers: list[float]
    forms: list[str]  # whose words it has: `tokens`, or those of the `parses`
    prefix: str | None
    window: int | None


class GroupsAndFolds(NamedTuple):
    dataset: Key
    split: Split


class KernelValues(NamedTuple):
    """A kernel's values on a task's texts or, with `split`, the tuning of its options."""

    spec: KernelSpec
    dataset: Key
    trees: Key
    space: Key | None
    encodings: Key | None
    matrices: Key | None
    code_files: list[File]
    tuned: Key | None = None
    landmarks: tuple[int, int] | None = None  # their number, and the seed
    split: Split | None = None

    @property
    def modules(self) -> list[str]:
        return self.spec.modules


class Trained(NamedTuple):
    name: str
    specs: list[KernelSpec]
    training: Training
    dataset: Key
    folds: Key | None
    kernels: list[Key]
    trees: list[Key]
    tuned: list[Key]
    space: Key | None
    encodings: Key | None
    matrices: Key | None
    code_files: list[File]
    parser: Key | None  # if a kernel reads parses
    encoder_folder: File | None
    reading: dict[str, Any]  # how the model is to read new texts
    unstored: list[str]  # the kernels whose values are too quick to be worth a job and a file

    @property
    def stored_kernels(self) -> list[Key]:
        both = zip(self.kernels, self.specs, strict=True)
        return [key for key, spec in both if spec.name not in self.unstored]

    @property
    def modules(self) -> list[str]:
        return self.training.modules


class Curve(NamedTuple):
    specs: list[KernelSpec]
    training: Training
    dataset: Key
    kernels: list[Key]
    metric: str
    draws: dict[str, Any]

    @property
    def stored_kernels(self) -> list[Key]:
        return self.kernels

    @property
    def modules(self) -> list[str]:
        return self.training.modules
