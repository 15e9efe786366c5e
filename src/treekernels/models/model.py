"""A model before it is fitted (ModelSpec) and after (Model), and predicting with it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from treekernels.data.datasets import Row
from treekernels.data.groups import Seen
from treekernels.data.table import Layout, Names
from treekernels.learning.abstention import Abstention
from treekernels.learning.calibration import Calibration, Softmax
from treekernels.learning.validation import FitRecord
from treekernels.learning.weights import Values, Weights
from treekernels.models.learners import Training
from treekernels.models.parser import Parser, description
from treekernels.models.registry import Inputs, KernelSpec, Part
from treekernels.models.targets import REASON, Columns, Wanted
from treekernels.models.tasks import Task
from treekernels.models.texts import Texts
from treekernels.models.values import by_length, compared, comparison, encode_for, pair_features
from treekernels.trees.forest import Forest
from treekernels.trees.forms import LEMMAS, UNPARSED, check_roots, form_of
from treekernels.trees.relations import PATH
from treekernels.trees.tokens import TOKENIZER, Tokenizer
from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import StrPath
from treekernels.utils.progress import step
from treekernels.utils.text import printable
from treekernels.utils.threads import shared_property

_warn_once = cache(logging.getLogger(__name__).warning)

# The training rows that a model can recognise. A first release's model knows only some, or none.
KnownRows = Literal["all rows", "support vectors", "nothing"]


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
        """The kernels that have been built."""
        return [kernel for kernel in self.kernels if isinstance(kernel, Part)]

    def built(self, inputs: Inputs) -> "ModelSpec":
        """A copy in which every kernel is an object, with its word space or encoder."""
        parts = [each if isinstance(each, Part) else each.build(inputs) for each in self.kernels]
        return self._replace(kernels=parts, inputs=None)


class Examples(NamedTuple):
    """The support vectors: the training rows with which a new row is compared."""

    texts: list[str]  # a pair's are adjacent
    labels: list[Any]
    trees: dict[str, Forest]  # by form
    features: np.ndarray


class TrainingFile(NamedTuple):
    """How the training file was read, so that later files are read alike."""

    text_columns: dict[str, Names] = {}  # by role
    gold_column: Names | None = None
    label_separator: str | None = None
    group_column: Names | None = None
    offsets: str | None = None  # what those among the `text_columns` count
    raw_labels: bool = False

    def for_texts(self, layout: Layout) -> Layout:
        """Add the training file's columns of texts to a layout, unless that names any."""
        if layout.columns.keys() - {"label", "score", "group"}:
            return layout
        columns = self.text_columns | layout.columns
        return replace(layout, columns=columns, offsets=layout.offsets or self.offsets)


class Judgement(NamedTuple):
    """What a model makes of some rows."""

    decisions: np.ndarray  # a score for each row, or a decision value for each class
    trust: np.ndarray | None = None  # as from `Abstention.trust`, if the model may abstain


@dataclass
class Model:
    """A spec fitted to texts: all that predicting needs, and all that is stored."""

    spec: ModelSpec  # built, for training again
    parts: list[Part]  # tuned and fitted
    weights: Weights
    record: FitRecord
    examples: Examples
    parsed_by: str | None  # the parser's description, as `Texts.parsed_by` has it
    root_kinds: list[list[str]]  # of each part's training trees, or none if any will do
    given_form: str | None  # of the training trees, if they were given
    seen: Seen  # of the `known_rows`
    known_rows: KnownRows = "all rows"
    abstention: Abstention | None = None
    file: TrainingFile = TrainingFile()
    indicators: int | None = None  # the columns of y, if it had one for each label
    stages: dict[str, Any] = field(default_factory=dict)  # a run's "dataset" and kernel "values"
    tokenizer: Tokenizer = TOKENIZER  # the version that cut the training texts
    source: str | None = None  # the folder that it was read from

    @property
    def task(self) -> Task:
        return self.spec.training.task

    @property
    def needs_parses(self) -> bool:
        return any(part.form not in UNPARSED for part in self.parts)

    @property
    def has_path(self) -> bool:
        """Whether an explanation parses the path between the entities, even if it got no share."""
        return any(part.form == PATH for part in self.spec.parts)

    @property
    def takes_only_trees(self) -> bool:
        """Whether it was trained on plain brackets, which no parser of ours gives."""
        return [""] in self.root_kinds

    def texts(self, items: Sequence[Any], strings: Sequence[str] = ()) -> Texts:
        """Wrap new texts, so that they are parsed as the training texts were."""
        return Texts(items, self.spec.parser, self.spec.collapsed, strings).cut_by(self.tokenizer)

    def texts_of(self, rows: Sequence[Row]) -> Texts:
        """Wrap the texts of a file's rows, as `texts` does."""
        return Texts.of_rows(rows, self.spec.parser, self.spec.collapsed).cut_by(self.tokenizer)

    def forests(self, texts: Texts) -> list[Forest]:
        """Build the trees of new texts for each part, and check them against the training trees."""
        self.task.check_texts(texts.strings)
        if texts.parsed_by is not None and self.needs_parses:
            self._check_parser()
        # Given trees may lack words that a parse has, such as prepositions.
        bags = LEMMAS if texts.are_trees else self.given_form or LEMMAS
        forests = [texts.trees(bags if part.form == LEMMAS else part.form) for part in self.parts]
        for kinds, part, trees in zip(self.root_kinds, self.parts, forests, strict=True):
            if kinds:
                _check_form(trees, kinds, part.form)
        return forests

    @step("Predicting")
    def judge(self, texts: Texts) -> Judgement:
        """Decide on each row and, if the model may abstain, say how far to trust that."""
        forests, classes = self.forests(texts), len(self.weights.labels)
        bands, trust = [np.empty((0, classes) if classes else 0)], [np.empty((0, 2))]
        for rows in by_length(texts.strings, self.task.width, "Predicting"):
            with as_damage(self.source):
                values = self.values([trees[rows.start : rows.stop] for trees in forests])
                bands.append(self.weights.decide(values))
                if self.source and not np.isfinite(bands[-1]).all():
                    raise OverflowError("its decisions are not finite")
                trust += [self.abstention.trust(values, bands[-1])] if self.abstention else []
        return Judgement(np.concatenate(bands), np.vstack(trust) if self.abstention else None)

    def decide(self, texts: Texts) -> np.ndarray:
        return self.judge(texts).decisions

    def predict(self, texts: Texts) -> np.ndarray:
        """Each row's answer, or None where it is withheld."""
        best = self.weights.best((judged := self.judge(texts)).decisions)
        if self.abstention:
            best = best.astype(object)
            best[self.reasons(judged) != ""] = None
        return best

    def confidence(self, decisions: np.ndarray) -> np.ndarray:
        """Each label's probability, a candidate's of being relevant, or a score's low and high."""
        if self.record.calibration:
            return self.record.calibration(decisions)
        if not self.spec.training.learns:
            raise InputError("a kernel's bare value has no confidence; train a model on it")
        raise InputError("this model was stored without its probabilities; train it again")

    @property
    def any_calibration(self) -> Calibration:
        """The calibration or, for the oldest models, one that is good only for putting in order."""
        return self.record.calibration or Softmax()

    def reasons(self, judged: Judgement) -> np.ndarray:
        """Why each row's answer is withheld, or "" where it is given."""
        if self.abstention and judged.trust is not None:
            return self.abstention.reasons(judged.trust)
        return np.full(len(judged.decisions), "", object)

    def columns(self, judged: Judgement, wanted: Wanted) -> Columns:
        """The answers as the columns of a table. A withheld row has only its reason."""
        shown = wanted.confidence or wanted.min_confidence
        confidence = self.confidence if shown else self.any_calibration
        columns = self.task.target.columns(self.weights, judged.decisions, confidence, wanted)
        if not self.abstention:
            return columns
        given = (reasons := self.reasons(judged)) == ""
        columns = {name: np.where(given, own.astype(object), "") for name, own in columns.items()}
        return columns | {REASON: reasons}

    def values(self, forests: Sequence[Forest]) -> Values:
        """What the weights need of new rows, which have a forest for each part."""
        features, vectors = [np.empty((len(forests[0]) // self.task.width, 0))], {}
        # First, or the new texts could push the examples' encodings out of the cache.
        comparisons = self.comparisons
        encode_for(self.parts, forests)
        for part, trees in zip(self.parts, forests, strict=True):
            if part.output == "features":
                features.append(pair_features(part, trees))
            elif part.name not in comparisons:
                vectors[part.name] = part.kernel.vectors(trees)
        matrices = compared(self.parts, forests, comparisons)
        return Values(np.column_stack(features), self.examples.features, matrices, None, vectors)

    @shared_property
    def comparisons(self) -> dict[str, Any]:
        """By a part's name, the function that compares new trees with the examples."""
        parts = self.spec.training.compared(self.parts)
        return {part.name: comparison(part, self.examples.trees[part.form]) for part in parts}

    def _check_parser(self) -> None:
        if self.takes_only_trees:
            raise InputError("the model was trained on plain brackets, so it needs trees, not text")
        if self.parsed_by is None:
            _warn_once("The model was trained on given parses; the parser's may be unlike them")
        elif self.parsed_by and self.parsed_by != (now := description(self.spec.parser)):
            _warn_once(f"The model was trained with {self.parsed_by}, but the parser is {now}")


def _check_form(trees: Forest, root_kinds: list[str], form: str) -> None:
    """Refuse trees with other roots than the training trees, and warn of another form."""
    check_roots(trees, root_kinds, "the model was trained on")
    if other := next((each for each in map(form_of, trees) if each not in (None, form)), None):
        _warn_once(f"The model was trained on {form} trees, but these look like {other}")


def damaged(path: StrPath, cause: object, what: str = "model") -> SetupError:
    """The error for a stored model or index whose pieces do not fit together."""
    return SetupError(
        f"{path}: the {what} is damaged ({printable(str(cause)[:200])}); restore a copy, or delete "
        f"it and {'train' if what == 'model' else 'make'} it again"
    )


@contextmanager
def as_damage(path: StrPath | None, what: str = "model") -> Iterator[None]:
    """Report an unexpected exception as damage to the model stored at `path`, unless that is None.

    The checks at opening cannot foresee every way in which its files may have been changed.
    """
    try:
        yield
    except (InputError, OSError, MemoryError, ImportError, Warning):
        raise
    except Exception as error:
        if path is None:
            raise
        raise damaged(path, f"{type(error).__name__}: {error}", what) from error
