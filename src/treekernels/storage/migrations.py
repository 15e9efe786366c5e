"""Opening the two kinds of model that earlier releases stored."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import Any

import numpy as np

from treekernels.data.datasets import Dataset
from treekernels.data.rows import Shape
from treekernels.kernels.composition.full_additive import FullAdditive
from treekernels.models.config import Config, checked_config
from treekernels.models.fitting import assemble
from treekernels.models.kernels import Part
from treekernels.models.learners import LEARNERS
from treekernels.models.model import Examples, Model
from treekernels.models.parser import Parser, parser_candidates, parser_of
from treekernels.models.recipe import Recipe
from treekernels.models.specs import model_spec
from treekernels.models.tasks import TASKS, task_for
from treekernels.models.texts import Texts
from treekernels.models.values import fitted, pair_features, value_bands
from treekernels.space.word_space import WordSpace
from treekernels.storage.checks import check_arrays, check_files, check_limits
from treekernels.storage.permissions import Permissions
from treekernels.storage.serialization import Codec
from treekernels.trees.forms import UNPARSED
from treekernels.trees.tree_file import deserialize_tree
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import read_json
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


def workflow_model(path: Path, permissions: Permissions) -> Model:
    """Complete a run's bare weights from its other files. The training texts are parsed again.

    The folder of results that the model lies in counts as its own, and nothing else is read.
    """
    (info, arrays), above = WEIGHTS.load(path), Path(os.path.abspath(path)).parents[2:4]  # noqa: PTH100
    check_arrays(arrays)
    results = next((folder for folder in above if (folder / "stages").is_dir()), None)
    if not (results and (above[0] / "provenance.json").exists()):
        raise _without_its_run(path)

    def own(place: Path) -> Path:
        check_files(place, results)
        return place

    def stage(stored: str) -> Path:
        top, *inside = PurePosixPath(stored).parts
        if top != "results" or ".." in inside or not results.joinpath(*inside).exists():
            raise _without_its_run(path)
        return own(results.joinpath(*inside))

    own(path)
    record = read_json(own(above[0] / "provenance.json"))
    rows = Dataset.load(stage(info["dataset"])).train
    with located(path):
        config = checked_config(record["config"])
        parser = Parser() if permissions.parser_folder else _parser(record, config, results.parent)
        encoder = permissions.encoder(_encoder(record, config, results.parent))
    parser = replace(parser, _as_released=True)
    matrices = above[0] / "full_additive"
    inputs = SimpleNamespace(
        space=record["space"] and WordSpace.load(stage(record["space"]["path"])),
        encoder=encoder,
        matrices=matrices.exists() and FullAdditive.load(own(matrices)),
        threads=None,
        file=lambda _: permissions.operator_file,
    )
    task = task_for(Shape(len(rows[0].texts) == 2, isinstance(rows[0].gold, float)))
    spec = model_spec(info.get("selected", path.absolute().name), task, config)
    recipe = Recipe.of(spec, inputs, parser, config["trees"]["collapsed"])
    tuned = [part.with_options(info["tuned"].get(part.name, {})) for part in recipe.parts]
    with located(path):
        for part in tuned:
            check_limits(type(part.kernel), vars(part.kernel))
        parser = permissions.parser(parser, any(part.form not in UNPARSED for part in tuned))
    recipe, texts = replace(recipe, parser=parser), Texts.of_rows(rows, parser, recipe.collapsed)
    parts = [fitted(part, texts.trees(part.form)) for part in tuned]
    stored = [_VALUES.load(stage(each))[1] for each in info["values"]]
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


def _without_its_run(path: Path) -> InputError:
    return InputError(
        f"{path}: an earlier release's model holds only weights, so it opens only among its "
        "run's results; run that workflow again for a model that can be moved"
    )


def _parser(record: Mapping[str, Any], config: Config, run: Path) -> Parser:
    """As the run names it. It is not yet allowed, so its folder is only looked for in the run's."""
    if not record["parser"]:
        return Parser()
    settings = dict(parser_candidates(config))[name := record["parser"]["name"]]
    if not (folder := settings["folder"]):
        return parser_of({"name": name, "settings": settings})
    if not (folder.startswith("~") or folder.isidentifier() and not (run / folder).exists()):
        folder = str(run / folder)
    return Parser(name, language=settings["language"], folder=folder)


def _encoder(record: Mapping[str, Any], config: Config, run: Path) -> str:
    """A name on the hub, or a folder. The record has a checksum of each of the user's folders."""
    name, place = config["encoder"]["model"], (record["encoder"] or {}).get("path")
    return str(run / name) if place in record["sha256"] and not name.startswith("~") else name


def _gives(texts: Texts, part: Part, stored: Mapping[str, np.ndarray]) -> bool:
    """Whether the kernel gives the first of the values that the weights were learnt from."""
    band = next(value_bands(part, texts.trees(part.form), len(texts), stored.get("landmarks")))
    expected = stored["values"][: len(band)].reshape(len(band), -1)[:, : band.shape[1]]
    return band.shape == expected.shape and np.allclose(band, expected, 1e-3, 5e-3)
