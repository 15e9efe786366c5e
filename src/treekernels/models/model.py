"""A model: its recipe, fitting that to texts, and predicting."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from treekernels.kernels.algebra import Kernel
from treekernels.learning.search import SearchRecord, Targets
from treekernels.learning.weights import Values, Weights
from treekernels.models.config import default_config
from treekernels.models.kernels import KERNELS, Inputs, KernelSpec, Output, Part
from treekernels.models.learners import ModelSpec, Training
from treekernels.models.parser import Parser, description
from treekernels.models.tasks import TEXT_CLASSES, Task
from treekernels.models.texts import Texts
from treekernels.models.tuning import tune
from treekernels.models.values import fitted, pair_features, training_values
from treekernels.space.word_space import WordSpace
from treekernels.trees.forms import FORMS, LEMMAS, WORDS, check_roots, form_of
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
        """With another parser, collapsed, landmarks, folds or seed, or other candidates."""
        own = {key: settings.pop(key) for key in ("parser", "collapsed") if key in settings}
        training = self.training.with_landmarks(settings.pop("landmarks", self.training.landmarks))
        split = {key: settings.pop(key) for key in ("folds", "seed") if key in settings}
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

    def targets(self, texts: Texts, gold: Sequence[Any]) -> Targets:
        task, _, _, folds, seed, _ = self.training
        return Targets(np.array(gold), texts.row_keys(task.width), task.scored, folds, seed)

    def fit(self, texts: Texts, gold: Sequence[Any]) -> Model:
        """The workflow takes the same steps, and keeps each as a file."""
        targets, landmarks = self.targets(texts, gold), self.landmark_rows(len(gold))
        parts, outputs = [], []
        for part in self.parts:
            _warn_of_unknown_words(part, trees := texts.trees(part.form))
            part = part.with_options(tune(part, trees, targets)) if part.tuning else part
            parts.append(part := fitted(part, trees))
            outputs.append(training_values(part, trees, self.training.task.width, landmarks))
        return self.train(parts, outputs, texts, targets)

    def train(
        self, parts: Sequence[Part], outputs: Sequence[np.ndarray], texts: Texts, targets: Targets
    ) -> Model:
        """Learn the weights, given the tuned and fitted parts and their outputs."""
        landmarks = self.landmark_rows(len(targets.gold))
        values = gathered(parts, outputs, self.training.takes_vectors, landmarks)
        weights, record = self.training.fit(values, targets)
        record["tuned"] = {part.name: part.tuned for part in parts if part.tuned}
        return self.assemble(parts, weights, record, texts, targets.gold, values.features)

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
        examples = Examples(
            texts=[texts.strings[at] for at in kept] if compared else [],
            labels=gold[rows].tolist() if compared else [],
            trees={forms[p.form]: [texts.trees(p.form)[at] for at in kept] for p in compared},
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
        return any(part.form != WORDS for part in self.parts)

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

    def _values(self, forests: Sequence[Sequence[Tree]]) -> Values:
        features, matrices = [np.empty((len(forests[0]) // self.task.width, 0))], {}
        for part, trees in zip(self.parts, forests, strict=True):
            if part.output == "features":
                features.append(pair_features(part, trees))
            elif self.recipe.training.takes_vectors:
                matrices[part.name] = part.kernel.vectors(trees)[:, self.weights.columns]
            else:
                matrices[part.name] = self._comparisons[part.name](trees)
        return Values(np.column_stack(features), self.examples.features, matrices)

    @cached_property
    def example_trees(self) -> dict[str, list[Tree]]:
        """Built once, since a loaded model holds them as text."""
        return {form: list(trees) for form, trees in self.examples.trees.items()}

    @cached_property
    def _comparisons(self) -> dict[str, Any]:
        compared = (part for part in self.parts if part.output != "features")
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


def _bags(output: Output) -> Part:
    return Part("bow", KERNELS["bow"].cls(), LEMMAS, output)


def _form_of_given(texts: Texts, stated: str) -> str:
    """Later strings must become trees like the given ones, whatever form was stated."""
    named = isinstance(texts.items[0], dict) and stated in texts.items[0]
    if not texts.are_trees or named or stated in (LEMMAS, WORDS):
        return stated
    return form_of(texts.trees(stated)[0]) or stated


def _root_kinds(texts: Texts, form: str) -> list[str]:
    if form in (LEMMAS, WORDS):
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
