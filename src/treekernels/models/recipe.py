"""All that is known of a model before it sees a text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from treekernels.kernels.algebra import Kernel
from treekernels.models.config import default_config
from treekernels.models.kernels import KERNELS, Inputs, Output, Part
from treekernels.models.learners import LEARNERS, Training
from treekernels.models.parser import Parser
from treekernels.models.specs import ModelSpec
from treekernels.models.tasks import PAIR_SCORES, TEXT_CLASSES, Task
from treekernels.trees.forms import FORMS, LEMMAS
from treekernels.utils.errors import InputError
from treekernels.utils.vectors import draw_rows


class Relative(tuple[float, ...]):
    """Candidates for an SVR that are meant for scores from 0 to 5, and adapt to other units."""

    def __repr__(self) -> str:
        return f"Relative({list(self)})"


@dataclass(frozen=True)
class Recipe:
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
        if not LEARNERS[task.learner].leaves_one_out:
            training = Training.of(task.learner, task, default_config())
        elif task.width == 1:
            training = Training.ridge(task, default_config(), {"kernel": 1.0})
        else:
            raise InputError(f"for {task.rows}, name a model, such as auto, in place of kernels")
        return cls("", parts, training, Parser(), True)

    @property
    def kernels(self) -> tuple[tuple[Any, str], ...] | None:
        """What `of_kernels` would need to make these parts, if it can."""
        task, parts = self.training.task, list(self.parts)
        if self.name and self.training.leaves_one_out:
            return None
        if task.width == 2 and parts.pop(0).form != LEMMAS or self.training.learner != task.learner:
            return None
        plain = all(
            isinstance(p.kernel, Kernel) and p.form in FORMS and not p.tuning for p in parts
        )
        return tuple((part.kernel, part.form) for part in parts) if plain else None

    @property
    def title(self) -> str:
        return self.name or "the model"

    @property
    def is_baseline(self) -> bool:
        return [part.form for part in self.parts] == [LEMMAS]

    def baseline(self) -> Recipe:
        """The task's default learner on bags of words, in the same folds if it takes any."""
        training, task = self.training, self.training.task
        task = PAIR_SCORES if task.ranked else TEXT_CLASSES if task.entities else task
        bags = Recipe.of_kernels(task, [(KERNELS["bow"].cls(), LEMMAS)] * (task.width == 1))
        if training.learner != task.learner:
            learner, grid = bags.training.learner, bags.training.grid
            training = training._replace(learner=learner, grid=grid, landmarks="auto")
        return replace(self, parts=bags.parts, training=training)

    def with_settings(self, **settings: Any) -> Recipe:
        """With another parser or `collapsed`, other fields of Training, or other candidates."""
        own = {key: settings.pop(key) for key in ("parser", "collapsed") if key in settings}
        training = self.training.with_landmarks(settings.pop("landmarks", self.training.landmarks))
        plain = "folds", "seed", "metric", "class_weight"
        split = {key: settings.pop(key) for key in plain if key in settings}
        training = training.with_metric(split.pop("metric", training.metric))
        if split.get("class_weight") is not None and not training.task.has_classes:
            raise InputError(f"class_weight is not for {training.task.rows}")
        if foreign := settings.keys() - training.grid:
            raise InputError(f"{self.title} has no setting {min(foreign)}")
        grid = training.grid | settings
        if "relative" in grid:
            kept = (k for k in grid["relative"] if isinstance(settings.get(k), Relative | None))
            grid["relative"] = list(kept)
        return replace(self, training=training._replace(grid=grid, **split), **own)

    def landmark_rows(self, rows: int) -> np.ndarray | None:
        count, task = self.training.landmarks, self.training.task
        if isinstance(count, str):  # a named model stays the workflow's for as long as it fits
            most = (TEXT_CLASSES if self.name else task).most_exact_rows
            task = TEXT_CLASSES if self.training.leaves_one_out else task
            count = task.auto_landmarks if rows > most else None
        return None if count is None else draw_rows(rows, count, self.training.seed)


def _bags(output: Output) -> Part:
    return Part("bow", KERNELS["bow"].cls(), LEMMAS, output)
