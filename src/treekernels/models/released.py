"""Opening the two kinds of model that earlier releases stored."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from treekernels.data.datasets import Dataset
from treekernels.data.rows import Shape
from treekernels.kernels.composition.full_additive import FullAdditive
from treekernels.models.config import checked_config
from treekernels.models.fitting import assemble
from treekernels.models.kernels import Part
from treekernels.models.learners import LEARNERS
from treekernels.models.model import Examples, Model
from treekernels.models.parser import Parser, parser_candidates, parser_of
from treekernels.models.recipe import Recipe
from treekernels.models.serialization import Codec
from treekernels.models.specs import model_spec
from treekernels.models.tasks import TASKS, task_for
from treekernels.models.texts import Texts
from treekernels.models.values import fitted, pair_features, value_bands
from treekernels.space.word_space import WordSpace
from treekernels.trees.tree_file import deserialize_tree
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, read_json
from treekernels.utils.store import Format

WEIGHTS = Format("model", 1)  # the workflow's, which held nothing else
_VALUES = Format("kernel values", 1)


def estimator_model(info: dict[str, Any], arrays: Mapping[str, np.ndarray], codec: Codec) -> Model:
    """From version 1 of an estimator's folder."""
    task, kinds = TASKS[info["estimator"]], info["root_kinds"]
    parameters = {name: codec.deserialize(value) for name, value in info["parameters"]}
    kernels = codec.deserialize(info["kernels"])
    recipe = Recipe.of_kernels(task, kernels).with_settings(
        parser=codec.deserialize(info["parser"]), collapsed=info["collapsed"]
    )
    parts = list(recipe.parts)
    rows = info["examples"]
    return Model(
        recipe=recipe,
        parts=parts,
        weights=LEARNERS[task.learner].weights.of({**arrays, "classes": np.array(info["classes"])}),
        record=info["record"],
        examples=Examples(
            texts=[text for text, _, _ in rows],
            labels=[info["classes"][label] for _, label, _ in rows],
            trees={parts[0].form: [deserialize_tree(tree) for _, _, tree in rows]},
            features=np.empty((0, 0)),
        ),
        parsed_by=info["parsed_by"],
        root_kinds=kinds if task.width == 1 else [[], *kinds],  # for the bag of words
        given_form=kernels[0][1] if kernels and info["given_trees"] else None,
        columns=info["columns"],
        parameters=parameters,
    )


def workflow_model(path: Path, parser_folder: StrPath | None, operator_file: Any) -> Model:
    """Complete a run's bare weights from its other files. The training texts are parsed again."""
    (info, arrays), folders = WEIGHTS.load(path), path.absolute().parents
    needed = [info["dataset"], *info["values"]]
    run = next((top for top in folders if all((top / each).exists() for each in needed)), None)
    if not (run and len(folders) > 2 and (folders[2] / "provenance.json").exists()):
        raise InputError(
            f"{path}: an earlier release's model holds only weights, so it opens only among its "
            "run's results; run that workflow again for a model that can be moved"
        )
    record = read_json(folders[2] / "provenance.json")
    rows = Dataset.load(run / info["dataset"]).train
    config, parser = checked_config(record["config"]), Parser(folder=parser_folder)
    if record["parser"] and not parser_folder:
        settings = dict(parser_candidates(config))[name := record["parser"]["name"]]
        if (folder := settings["folder"]) and (run / folder).exists():
            settings["folder"] = run / folder
        parser = parser_of({"name": name, "settings": settings})
    parser = replace(parser, _as_released=True)
    encoder, matrices = config["encoder"]["model"], folders[2] / "full_additive"
    inputs = SimpleNamespace(
        space=record["space"] and WordSpace.load(run / record["space"]["path"]),
        encoder=str(run / encoder) if (run / encoder).is_dir() else encoder,
        matrices=matrices.exists() and FullAdditive.load(matrices),
        threads=None,
        file=lambda _: operator_file,
    )
    task = task_for(Shape(len(rows[0].texts) == 2, isinstance(rows[0].gold, float)))
    spec = model_spec(info.get("selected", path.absolute().name), task, config)
    recipe = Recipe.of(spec, inputs, parser, config["trees"]["collapsed"])
    texts = Texts.of_rows(rows, parser, recipe.collapsed)
    tuned = (part.with_options(info["tuned"].get(part.name, {})) for part in recipe.parts)
    parts = [fitted(part, texts.trees(part.form)) for part in tuned]
    stored = [_VALUES.load(run / each)[1] for each in info["values"]]
    if len(parts) != len(stored) or not all(map(partial(_gives, texts), parts, stored)):
        raise InputError(
            f"{path}: an earlier release's model, trained with other settings or another parser "
            "than its run's provenance.json now names; run that workflow again"
        )
    features = [np.empty((len(rows), 0))]
    features += [pair_features(p, texts.trees(p.form)) for p in parts if p.output == "features"]
    gold = np.array([row.gold for row in rows])
    weights = LEARNERS[spec.training.learner].weights.of(arrays)
    record = {"chosen": {}} | {k: v for k, v in info.items() if k not in ("kernels", "learner")}
    return assemble(recipe, parts, weights, record, texts, gold, np.column_stack(features))


def _gives(texts: Texts, part: Part, stored: Mapping[str, np.ndarray]) -> bool:
    """Whether the kernel gives the first of the values that the weights were learnt from."""
    band = next(value_bands(part, texts.trees(part.form), len(texts), stored.get("landmarks")))
    expected = stored["values"][: len(band)].reshape(len(band), -1)[:, : band.shape[1]]
    return band.shape == expected.shape and np.allclose(band, expected, 1e-3, 5e-3)
