"""A model: its recipe, fitting that to texts, and predicting."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from treekernels.data.label_names import label_texts
from treekernels.kernels.algebra import Kernel
from treekernels.learning.calibration import probabilities
from treekernels.learning.search import SearchRecord, Targets
from treekernels.learning.weights import Summable, Values, Weights
from treekernels.models.config import default_config
from treekernels.models.kernels import KERNELS, Inputs, KernelSpec, Output, Part
from treekernels.models.learners import LEARNERS, ModelSpec, Training
from treekernels.models.on_demand import OnDemand
from treekernels.models.parser import Parser, description
from treekernels.models.tasks import TEXT_CLASSES, Task
from treekernels.models.texts import Texts
from treekernels.models.tuning import tune
from treekernels.models.values import (
    encode_for,
    fitted,
    fitting_rows,
    forests_of,
    pair_features,
    training_values,
)
from treekernels.space.word_space import WordSpace
from treekernels.trees.forms import FORMS, LEMMAS, UNPARSED, check_roots, form_of
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.threads import batches
from treekernels.utils.vectors import draw_rows

log = logging.getLogger(__name__)
_warn_once = cache(log.warning)


@dataclass(frozen=True)
class Recipe:
    """All that is known of a model before it sees a text."""

    name: str  # in the config, or "" if it was given as kernels
    parts: Sequence[Part] = field(repr=False)
    training: Training = field(repr=False)
    parser: Parser = field(repr=False)
    collapsed: bool = field(repr=False)

    @classmethod
    def of(cls, spec: ModelSpec, inputs: Inputs, parser: Parser, collapsed: bool) -> Recipe:
        parts = [kernel.build(inputs) for kernel in spec.kernels]
        return cls(spec.name, parts, spec.training, parser, collapsed)

    @classmethod
    def of_kernels(cls, task: Task, kernels: Sequence[tuple[Any, str]]) -> Recipe:
        """The task's default learner on (kernel, form): one for texts, and any number for pairs."""
        output: Output = "matrix" if task.width == 1 else "features"
        parts = [Part("kernel", kernel, form, output) for kernel, form in kernels]
        parts = parts if task.width == 1 else [_bags(output), *parts]
        return cls("", parts, Training.of(task.learner, task, default_config()), Parser(), True)

    @property
    def kernels(self) -> tuple[tuple[Any, str], ...] | None:
        """What `of_kernels` would need to make these parts, if it can."""
        task, parts = self.training.task, list(self.parts)
        if task.width == 2 and parts.pop(0).form != LEMMAS or self.training.learner != task.learner:
            return None
        plain = all(
            isinstance(p.kernel, Kernel) and p.form in FORMS and not p.tuning for p in parts
        )
        return tuple((part.kernel, part.form) for part in parts) if plain else None

    def baseline(self) -> Recipe:
        """The task's default learner on bags of words, in the same folds."""
        training, task = self.training, self.training.task
        if training.learner != task.learner:
            default = Training.of(task.learner, task, default_config())
            training = training._replace(learner=task.learner, grid=default.grid, landmarks="auto")
        bags = _bags("matrix" if task.width == 1 else "features")
        return replace(self, parts=[bags], training=training)

    def with_settings(self, **settings: Any) -> Recipe:
        """With another parser or `collapsed`, other fields of Training, or other candidates."""
        own = {key: settings.pop(key) for key in ("parser", "collapsed") if key in settings}
        training = self.training.with_landmarks(settings.pop("landmarks", self.training.landmarks))
        plain = "folds", "seed", "metric", "class_weight"
        split = {key: settings.pop(key) for key in plain if key in settings}
        if foreign := settings.keys() - training.grid:
            raise InputError(f"the model {self.name} has no setting {min(foreign)}")
        return replace(
            self, training=training._replace(grid=training.grid | settings, **split), **own
        )

    def landmark_rows(self, rows: int) -> np.ndarray | None:
        count, task = self.training.landmarks, self.training.task
        if isinstance(count, str):  # a named model stays the workflow's for as long as it fits
            most = (TEXT_CLASSES if self.name else task).most_exact_rows
            count = task.auto_landmarks if rows > most else None
        return None if count is None else draw_rows(rows, count, self.training.seed)

    def targets(
        self, texts: Texts, gold: Sequence[Any], weights: Any = None, names: int = 0
    ) -> Targets:
        """`weights` are those of the rows before the classes' `names`."""
        how, task = self.training, self.training.task
        if how.class_weight is not None:
            by_class = _weights_by_class(how.class_weight, gold[: len(gold) - names])
            weights = by_class if weights is None else by_class * weights
        weights = None if weights is None else np.append(weights, np.ones(names))
        split = task.scored, how.folds, how.seed
        return Targets(
            np.array(gold), texts.row_keys(task.width), *split, how.metric, weights, names
        )

    def fit(self, texts: Texts, gold: Sequence[Any], weights: Any = None) -> Model:
        """The workflow takes the same steps, and keeps each as a file."""
        names = label_texts(gold) if self.training.label_names and texts.are_strings else {}
        if self.landmark_rows(len(gold) + len(names)) is not None:
            names = {}
        texts = texts.followed_by(names.values()) if names else texts
        targets = self.targets(texts, [*gold, *names], weights, len(names))
        sample, parts = texts.among(fitting_rows(self.parts[0], len(texts))), []
        for part, trees in zip(self.parts, forests_of(self.parts, sample), strict=True):
            _warn_of_unknown_words(part, trees)
            if part.tuning:
                part = part.with_options(tune(part, texts.trees(part.form), targets))
            parts.append(fitted(part, trees))
        landmarks, width = self.landmark_rows(len(targets.gold)), self.training.task.width
        if LEARNERS[self.training.learner].on_demand:
            return self._learn(parts, OnDemand(parts, texts, landmarks), texts, targets)
        outputs = [training_values(p, texts.trees(p.form), width, landmarks) for p in parts]
        return self.train(parts, outputs, texts, targets)

    def train(
        self, parts: Sequence[Part], outputs: Sequence[np.ndarray], texts: Texts, targets: Targets
    ) -> Model:
        """Learn the weights, given the tuned and fitted parts and their outputs."""
        landmarks = self.landmark_rows(len(targets.gold))
        values = gathered(parts, outputs, self.training.takes_vectors, landmarks)
        return self._learn(parts, values, texts, targets)

    def _learn(
        self, parts: Sequence[Part], values: Summable, texts: Texts, targets: Targets
    ) -> Model:
        weights, record = self.training.fit(values, targets)
        record["tuned"] = {part.name: part.tuned for part in parts if part.tuned}
        features = getattr(values, "features", np.empty((0, 0)))
        return self.assemble(*_with_weight(parts, weights), record, texts, targets.gold, features)

    def assemble(
        self,
        parts: Sequence[Part],
        weights: Weights,
        record: SearchRecord,
        texts: Texts,
        gold: np.ndarray,
        features: np.ndarray,
    ) -> Model:
        """Keep of the training rows what the weights need."""
        compared = (
            [] if self.training.takes_vectors else [p for p in parts if p.output != "features"]
        )
        rows, width = weights.columns, self.training.task.width
        kept = [width * row + side for row in rows.tolist() for side in range(width)]
        forms = {part.form: _form_of_given(texts, part.form) for part in parts}
        support = texts.among(kept if compared else [])
        examples = Examples(
            texts=support.strings,
            labels=gold[rows].tolist() if compared else [],
            trees={forms[p.form]: list(support.trees(p.form)) for p in compared},
            features=features[rows] if features.size else features[:0],
        )
        return Model(
            recipe=replace(self, parser=texts.parser),
            parts=[replace(part, form=forms[part.form]) for part in parts],
            weights=weights,
            record=record,
            examples=examples,
            parsed_by=texts.parsed_by,
            root_kinds=[_root_kinds(texts, part.form) for part in parts],
            given_form=form_of(texts.trees(parts[0].form)[0]) if texts.are_trees else None,
        )


class Examples(NamedTuple):
    """The support vectors: the training rows with which a new row is compared."""

    texts: list[str]
    labels: list[Any]
    trees: dict[str, Sequence[Tree]]  # by form
    features: np.ndarray


@dataclass
class Model:
    """A recipe fitted to texts: all that predicting needs, and all that is stored."""

    recipe: Recipe
    parts: list[Part]  # tuned and fitted
    weights: Weights
    record: SearchRecord
    examples: Examples
    parsed_by: str | None  # the parser's description, as `Texts.parsed_by` has it
    root_kinds: list[list[str]]  # of each part's training trees, or none if any will do
    given_form: str | None  # of the training trees, if they were given
    columns: dict[str, str] = field(default_factory=dict)  # of the training file
    parameters: dict[str, Any] | None = None  # of the estimator that made it

    @property
    def task(self) -> Task:
        return self.recipe.training.task

    @property
    def needs_parses(self) -> bool:
        return any(part.form not in UNPARSED for part in self.parts)

    def texts(self, items: Sequence[Any]) -> Texts:
        return Texts(items, self.recipe.parser, self.recipe.collapsed)

    def forests(self, texts: Texts) -> list[Sequence[Tree]]:
        """New texts' trees, for each part."""
        if texts.parsed_by is not None and self.needs_parses:
            self._check_parser()
        # Given trees may lack words that a parse has, such as prepositions.
        bags = LEMMAS if texts.are_trees else self.given_form or LEMMAS
        forests = [texts.trees(bags if part.form == LEMMAS else part.form) for part in self.parts]
        for kinds, part, trees in zip(self.root_kinds, self.parts, forests, strict=True):
            if kinds:
                check_roots(trees, kinds, "the model was trained on")
                if other := next(
                    (f for f in map(form_of, trees) if f not in (None, part.form)), ""
                ):
                    _warn_once(
                        f"The model was trained on {part.form} trees, but these look like {other}"
                    )
        return forests

    def decide(self, texts: Texts) -> np.ndarray:
        """A score for each row, or a decision value for each class."""
        forests, classes = self.forests(texts), len(self.weights.labels)
        bands = [np.empty((0, classes) if classes else 0)]
        for rows in batches(range(len(texts)), "Predicting"):
            values = self._values([trees[rows.start : rows.stop] for trees in forests])
            bands.append(self.weights.decide(values))
        return np.concatenate(bands)

    def predict(self, texts: Texts) -> np.ndarray:
        return self.weights.best(self.decide(texts))

    def calibration(self) -> Callable[[np.ndarray], np.ndarray]:
        """What turns decision values into each class's probability."""
        if self.task.scored:
            raise InputError("a model that gives scores has no probabilities")
        if "sharpness" not in self.record:
            raise InputError("this model is from before probabilities were kept; train it again")
        return partial(probabilities, sharpness=self.record["sharpness"])

    def _values(self, forests: Sequence[Sequence[Tree]]) -> Values:
        features, matrices = [np.empty((len(forests[0]) // self.task.width, 0))], {}
        comparisons = (
            self._comparisons
        )  # first, or new texts could push its encodings out of the cache
        encode_for(self.parts, forests)
        for part, trees in zip(self.parts, forests, strict=True):
            if part.output == "features":
                features.append(pair_features(part, trees))
            elif self.recipe.training.takes_vectors:
                matrices[part.name] = part.kernel.vectors(trees)[:, self.weights.columns]
            else:
                matrices[part.name] = comparisons[part.name](trees)
        return Values(np.column_stack(features), self.examples.features, matrices)

    @cached_property
    def example_trees(self) -> dict[str, list[Tree]]:
        """Built once, since a loaded model holds them as text."""
        return {form: list(trees) for form, trees in self.examples.trees.items()}

    @cached_property
    def _comparisons(self) -> dict[str, Any]:
        compared = (p for p in self.parts if p.output != "features" and self.examples.trees)
        return {part.name: part.kernel.against(self.example_trees[part.form]) for part in compared}

    def _check_parser(self) -> None:
        if [""] in self.root_kinds:
            raise InputError("the model was trained on plain brackets, so it needs trees, not text")
        if self.parsed_by is None:
            _warn_once("The model was trained on given parses; the parser's may be unlike them")
        elif self.parsed_by and self.parsed_by != (now := description(self.recipe.parser)):
            _warn_once(f"The model was trained with {self.parsed_by}, but the parser is {now}")


def gathered(
    parts: Sequence[Part | KernelSpec],
    outputs: Sequence[np.ndarray],
    takes_vectors: bool,
    landmarks: np.ndarray | None = None,
) -> Values:
    """The parts' outputs as one. Vectors become a matrix, unless the learner takes them."""
    features, matrices = [np.empty((len(outputs[0]), 0))], {}
    for part, values in zip(parts, outputs, strict=True):
        if part.output == "features":
            features.append(values)
        else:
            as_it_is = part.output == "matrix" or takes_vectors
            matrices[part.name] = values if as_it_is else values @ values.T
    return Values(joined := np.column_stack(features), joined, matrices, landmarks)


def _weights_by_class(class_weight: Any, gold: Sequence[Any]) -> np.ndarray:
    """As in scikit-learn, which however would take the label "1" for a number."""
    sizes = Counter(gold)
    if class_weight == "balanced":
        class_weight = {label: len(gold) / len(sizes) / size for label, size in sizes.items()}
    if (unknown := class_weight.keys() - sizes.keys()) and sizes.keys() - class_weight.keys():
        raise InputError(f"class_weight has {unknown.pop()!r}, which is no class")
    return np.array([class_weight.get(label, 1) for label in gold], float)


def _with_weight(parts: Sequence[Part], weights: Any) -> tuple[Sequence[Part], Weights]:
    """Without the matrices that have no share in a sum, so that they cost nothing later."""
    if not (shares := getattr(weights, "shares", np.empty(0))).any():
        return parts, weights
    summed = (part.name for part in parts if part.output != "features")
    unused = {name for name, share in zip(summed, shares, strict=True) if not share}
    return [p for p in parts if p.name not in unused], replace(weights, shares=shares[shares > 0])


def _bags(output: Output) -> Part:
    return Part("bow", KERNELS["bow"].cls(), LEMMAS, output)


def _form_of_given(texts: Texts, stated: str) -> str:
    """Later strings must become trees like the given ones, whatever form was stated."""
    named = isinstance(texts.items[0], dict) and stated in texts.items[0]
    if not texts.are_trees or named or stated in (LEMMAS, *UNPARSED):
        return stated
    return form_of(texts.trees(stated)[0]) or stated


def _root_kinds(texts: Texts, form: str) -> list[str]:
    if form in (LEMMAS, *UNPARSED):
        return []
    # The trees of parses all have one kind, and a stored tree takes time to read.
    mixed = any(isinstance(item, Tree | dict) for item in texts.items)
    return sorted({tree.kind for tree in texts.trees(form)[: None if mixed else 1]})


def _warn_of_unknown_words(part: Part, trees: Sequence[Tree]) -> None:
    """A space of another language would quietly leave a PTK."""
    words = [node.label for tree in trees[:500] for node in tree.nodes() if node.kind == "LEX"]
    spaces = (getattr(leaf, "space", None) for leaf in part.kernel._leaves())
    for space in (space for space in spaces if isinstance(space, WordSpace)):
        known = sum(word in space for word in words)
        if not words:
            log.warning("These trees have no LEX nodes, so the word space is not used")
        elif known < len(words) / 2:
            log.warning("The word space knows %.0f%% of the words", 100 * known / len(words))
