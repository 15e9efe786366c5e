"""A task of the config: its files, what their rows are, and its models."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, NamedTuple

from treekernels.data.rows import Data, Shape
from treekernels.data.table import Layout
from treekernels.pipeline.model_names import kernel_names, split_model
from treekernels.pipeline.references import References
from treekernels.utils.digests import digest
from treekernels.utils.errors import InputError

_GIVEN = {"conllu": "parses", "phrases": "parses", "penn": "trees", "klp": "trees"}


class Task(NamedTuple):
    name: str
    files: dict[str, str]  # train, and test unless it is cross-validated
    layout: dict[str, Any]
    shape: Shape
    models: list[str]
    landmarks: int | None
    curves: list[str]

    @classmethod
    def of(cls, name: str, settings: Mapping[str, Any], named: References) -> "Task":
        parts = (part for part in ("train", "test") if settings.get(part))
        files = {part: named.file(settings[part], f"tasks.{name}.{part}") for part in parts}
        layout = {f.name: settings[f.name] for f in fields(Layout) if settings.get(f.name)}
        shape, example = _stated_shape(Layout(**layout)), None
        fixed = layout.get("format") in ("uiuc", "sts") and "columns" not in layout
        # A declared input may not be fetched yet, and plans must agree.
        if not fixed and not named.is_fetched(settings["train"]):
            data = read_quietly(files["train"], layout)
            shape, example = data.shape, data.example
        models = settings.get("models") or _usual_models(shape, example)
        return cls(
            name,
            files,
            layout,
            shape,
            models,
            settings.get("landmarks"),
            settings.get("curves", []),
        )

    @property
    def texts(self) -> str:
        """The same for tasks that take other labels from the same rows."""
        columns = self.layout.get("columns", {})
        named = {role: column for role, column in columns.items() if role.startswith("text")}
        return digest([self.files, self.layout | {"columns": named}, self.shape.pairs])

    @property
    def metric(self) -> str:
        if self.layout.get("format") == "phrases":  # as in the literature on them
            return "spearman"
        return "pearson" if self.shape.scored else "accuracy"

    def learner(self, model: str, kinds: list[str]) -> str | None:
        """None where the kernel's value is the score."""
        prefix, shape = split_model(model)[0], self.shape
        if not shape.pairs:
            if prefix:
                raise InputError(f"{model!r} is for pairs, but this task classifies texts")
            return "linear_svm" if kinds == ["vectors"] else "svm"
        if "matrix" in kinds:
            raise InputError(f"{model!r} compares pairs with pairs; put it under 'combinations'")
        if shape.scored and prefix == "svm":
            raise InputError(f"{model!r} classifies pairs, but these have scores; write svr_...")
        if not shape.scored and prefix != "svm":
            raise InputError(f"{model!r} scores pairs, but these have classes; write svm_...")
        return "pair_svm" if prefix == "svm" else prefix


def read_quietly(file: str, layout: Mapping[str, Any]) -> Data:
    """The job that reads the file will give the notices."""
    with _silence():
        return Data.read(file, Layout(**layout))


@contextmanager
def _silence() -> Iterator[None]:
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def _stated_shape(layout: Layout) -> Shape:
    pairs = layout.format in ("sts", "phrases") or bool(
        layout.columns.keys() & {"text_a", "text_b", "score"}
    )
    given = _GIVEN.get(layout.format or "", "texts")
    return Shape(pairs, pairs and "label" not in layout.columns, given)


def _usual_models(shape: Shape, example: Any) -> list[str]:
    """The baseline, and the model of `treekernels train`."""
    kernels = kernel_names(example, shape.pairs)
    if not shape.pairs:
        return ["lin_bow", *kernels]
    baseline = "svr_bow" if shape.scored else "svm_bow"
    return [baseline, "+".join([baseline, *kernels])]
