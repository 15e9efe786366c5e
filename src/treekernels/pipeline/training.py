"""Training a model from the files of the stages before."""

from pathlib import Path
from typing import Any

from treekernels.data.datasets import Dataset, name_count
from treekernels.models.fitting import targets_of, train
from treekernels.models.parser import Parser, parser_of
from treekernels.models.recipe import Recipe
from treekernels.models.specs import ModelSpec
from treekernels.models.texts import Texts
from treekernels.models.values import fitted
from treekernels.parsing.choice import read_choice
from treekernels.pipeline.job_files import JobInputs
from treekernels.pipeline.user_files import file_behind
from treekernels.pipeline.value_files import FOLDS, read_tuned, read_values
from treekernels.storage.models import write_model
from treekernels.trees.tree_file import read_trees


def write_trained_model(path: str, input: Any, spec: ModelSpec, reading: dict[str, Any]) -> None:
    """As `fit`, but the trees, the tuned options, the values and the folds are given."""
    data, parser = Dataset.load(input.dataset), Parser(language=reading["language"])
    if choice := input.parser and read_choice(input.parser):
        choice["settings"]["folder"] = (own := choice["settings"]["folder"]) and file_behind(own)
        parser = parser_of(choice)
    folder = input.encoder_folder and str(Path(file_behind(input.encoder_folder)).absolute())
    inputs = JobInputs(input, threads=-1, encoder=folder or reading.get("encoder"))
    recipe = Recipe.of(spec, inputs, parser, reading["collapsed"])

    texts, tuned, parts = Texts.of_rows(data.train, parser, recipe.collapsed), iter(input.tuned), []
    texts.check_entities(spec.training.task.entities)
    texts.parsed_by = choice["description"] if choice else None
    for part, trees in zip(recipe.parts, input.trees, strict=True):
        texts.forests[part.form] = read_trees(trees)[: len(texts)]
        part = part.with_options(read_tuned(next(tuned))) if part.tuning else part
        parts.append(fitted(part, texts.trees(part.form)))
    gold, groups = [row.gold for row in data.train], [row.group for row in data.train]
    targets = targets_of(recipe, texts, gold, None, groups, name_count(data))
    if input.get("folds"):
        targets.fold = FOLDS.load(input.folds)[1]["fold"]

    model = train(recipe, parts, list(map(read_values, input.kernels)), texts, targets)
    model.columns, model.label_separator = reading["columns"], reading["label_separator"]
    files = dict(zip((part.name for part in parts), input.kernels, strict=True))
    model.record |= {"dataset": input.dataset, "values": [files[p.name] for p in model.parts]}
    write_model(model, path, space=input.space, held_out=not data.test)
