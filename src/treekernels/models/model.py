"""A fitted model, and predicting with it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from treekernels.learning.calibration import chances, probabilities
from treekernels.learning.search import SearchRecord
from treekernels.learning.weights import Values, Weights
from treekernels.models.damage import as_damage
from treekernels.models.kernels import Part
from treekernels.models.parser import description
from treekernels.models.recipe import Recipe
from treekernels.models.tasks import Task
from treekernels.models.texts import Texts
from treekernels.models.values import compared, encode_for, pair_features
from treekernels.trees.forms import LEMMAS, UNPARSED, check_roots, form_of
from treekernels.trees.relations import PATH
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.progress import step
from treekernels.utils.threads import batches

_warn_once = cache(logging.getLogger(__name__).warning)


class Examples(NamedTuple):
    """The support vectors: the training rows with which a new row is compared."""

    texts: list[str]  # a pair's are adjacent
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
    label_separator: str | None = None  # of the training file
    row_digests: np.ndarray | None = None  # of all training rows; older models have none
    source: str | None = None  # the folder that it was read from

    @property
    def task(self) -> Task:
        return self.recipe.training.task

    @property
    def needs_parses(self) -> bool:
        return any(part.form not in UNPARSED for part in self.parts)

    @property
    def has_path(self) -> bool:
        """Whether an explanation parses the path between the entities, even if it got no share."""
        return any(part.form == PATH for part in self.recipe.parts)

    @property
    def takes_only_trees(self) -> bool:
        """Whether it was trained on plain brackets, which no parser of ours gives."""
        return [""] in self.root_kinds

    def texts(self, items: Sequence[Any]) -> Texts:
        return Texts(items, self.recipe.parser, self.recipe.collapsed)

    def forests(self, texts: Texts) -> list[Sequence[Tree]]:
        """New texts' trees, for each part."""
        texts.check_entities(self.task.entities)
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

    @step("Predicting")
    def decide(self, texts: Texts) -> np.ndarray:
        """A score for each row, or a decision value for each class."""
        forests, classes = self.forests(texts), len(self.weights.labels)
        bands = [np.empty((0, classes) if classes else 0)]
        for rows in batches(range(len(texts)), "Predicting"):
            with as_damage(self.source):
                values = self._values([trees[rows.start : rows.stop] for trees in forests])
                bands.append(self.weights.decide(values))
                if self.source and not np.isfinite(bands[-1]).all():
                    raise OverflowError("its decisions are not finite")
        return np.concatenate(bands)

    def predict(self, texts: Texts) -> np.ndarray:
        return self.weights.best(self.decide(texts))

    def confidence(self, decisions: np.ndarray) -> np.ndarray:
        """Each label's probability, a candidate's of being relevant, or a score's low and high."""
        if "sigmoid" in self.record:
            return chances(decisions, self.record["sigmoid"])
        if "margin" in self.record:
            return decisions[:, None] + self.record["margin"] * np.array([-1, 1])
        if "sharpness" in self.record:
            return probabilities(decisions, self.record["sharpness"])
        if not self.recipe.training.grid:
            raise InputError("a kernel's bare value has no confidence; train a model on it")
        raise InputError("this model is from before probabilities were kept; train it again")

    def _values(self, forests: Sequence[Sequence[Tree]]) -> Values:
        features, matrices = [np.empty((len(forests[0]) // self.task.width, 0))], {}
        # First, or the new texts could push the examples' encodings out of the cache.
        comparisons = self.comparisons
        encode_for(self.parts, forests)
        for part, trees in zip(self.parts, forests, strict=True):
            if part.output == "features":
                features.append(pair_features(part, trees))
            elif self.recipe.training.takes_vectors:
                matrices[part.name] = part.kernel.vectors(trees)[:, self.weights.columns]
        if not self.recipe.training.takes_vectors:
            matrices = compared(self.parts, forests, comparisons)
        return Values(np.column_stack(features), self.examples.features, matrices)

    @cached_property
    def example_trees(self) -> dict[str, list[Tree]]:
        """Built once, since a loaded model holds them as text."""
        return {form: list(trees) for form, trees in self.examples.trees.items()}

    @cached_property
    def comparisons(self) -> dict[str, Any]:
        parts = (p for p in self.parts if p.output != "features" and self.examples.trees)
        return {part.name: part.kernel.against(self.example_trees[part.form]) for part in parts}

    def _check_parser(self) -> None:
        if self.takes_only_trees:
            raise InputError("the model was trained on plain brackets, so it needs trees, not text")
        if self.parsed_by is None:
            _warn_once("The model was trained on given parses; the parser's may be unlike them")
        elif self.parsed_by and self.parsed_by != (now := description(self.recipe.parser)):
            _warn_once(f"The model was trained with {self.parsed_by}, but the parser is {now}")
