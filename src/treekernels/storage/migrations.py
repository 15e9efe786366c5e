"""Opening what earlier releases stored. The rest of the code knows only the current formats.

A saved model goes from version 1 to 2 to 3, and a search index from 1 to 2. The first release's
workflow stored bare weights, which are completed from the run's other files.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import Any

import numpy as np

from treekernels.data.datasets import Dataset
from treekernels.data.groups import Seen, row_digests
from treekernels.data.rows import Shape
from treekernels.encoders.settings import EARLIER_SETTINGS
from treekernels.kernels.ngrams import Tfidf
from treekernels.learning.validation import FitRecord
from treekernels.learning.weights import Classifier, WeightedSum, Weights
from treekernels.models.config import Config, checked_config
from treekernels.models.fitting import assemble
from treekernels.models.model import Model, ModelSpec
from treekernels.models.parser import Parser, configured_parser
from treekernels.models.registry import Part
from treekernels.models.resolve import resolve
from treekernels.models.tasks import task_for
from treekernels.models.texts import Texts
from treekernels.models.values import fitted, pair_features, value_bands
from treekernels.space.word_space import WordSpace
from treekernels.storage.checks import check_arrays, check_files, check_limits
from treekernels.storage.format import Codec, weights_of
from treekernels.storage.permissions import Permissions
from treekernels.trees.forest import Forest
from treekernels.trees.forms import UNPARSED, forest_of
from treekernels.trees.tree_file import PREFIX, arrays_by_form, released_tree, unpacked
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import read_json
from treekernels.utils.progress import progress
from treekernels.utils.store import Format

Info = dict[str, Any]
Arrays = dict[str, np.ndarray]

BARE_WEIGHTS = Format("model", 1)
_VALUES = Format("kernel values", 1)

# Up to version 2, the learner stood for the type of its weights.
_WEIGHTS = {
    "svm": "classifier",
    "linear_svm": "classifier",
    "pair_svm": "feature classifier",
    "svr": "regressor",
    "unsupervised": "kernel value",
    "ridge": "weighted sum",
    "set_ridge": "label sets",
    "blend": "weighted sum",
}
_LEARNERS = {"text classifier": "svm", "pair regressor": "svr", "pair classifier": "pair_svm"}


def upgraded(info: Info, arrays: Arrays) -> tuple[Info, Arrays]:
    """Convert a saved model's header and arrays from any version to the current one."""
    if "estimator" in info:
        info, arrays = _from_version_1(info, arrays)
    return _from_version_2(info, arrays) if "model" in info else (info, arrays)


def _from_version_1(info: Info, arrays: Arrays) -> tuple[Info, Arrays]:
    """Convert to version 2. Version 1 left a pair's bag of words out of its kernels."""
    task, parameters, rows = info["estimator"], dict(info["parameters"]), info["examples"]
    pairs, kernels = task.startswith("pair"), info["kernels"]
    named = [("bow", _object("bow"), "lemmas")] * pairs + [("kernel", *each) for each in kernels]
    parts = [
        _object("part", name=name, kernel=kernel, form=form, output=("matrix", "features")[pairs])
        for name, kernel, form in named
    ]
    grid = _mapping({key: None for key in ("C", "epsilon", "gamma") if key in parameters})
    kind = {"type": "task", "name": task}
    training = _object("training", task=kind, learner=_LEARNERS[task], grid=grid)
    reading = {key: info[key] for key in ("parser", "collapsed")}
    model = {key: info[key] for key in ("parsed_by", "columns", "spaces")} | {
        "recipe": _object("recipe", name="", parts=parts, training=training, **reading),
        "parameters": _mapping(parameters),
        "parts": parts,
        "matrices": info.get("matrices", []),
        "root_kinds": [[]] * pairs + info["root_kinds"],
        "given_form": kernels[0][1] if kernels and info["given_trees"] else None,
        "examples": {
            "texts": [text for text, _, _ in rows],
            "labels": [info["classes"][label] for _, label, _ in rows],
            "trees": {named[0][2]: [tree for _, _, tree in rows]},
        },
    }
    more = {"classes": np.array(info["classes"] or ()), "features": np.empty((0, 0))}
    return info["record"] | {"model": model}, arrays | more


def _from_version_2(info: Info, arrays: Arrays) -> tuple[Info, Arrays]:
    """Convert to version 3. Version 2's header was the fit's record, with the rest in `model`."""
    model = _with_released_words(info["model"])
    recipe = model["recipe"]["options"]
    training = dict(recipe["training"]["options"])
    learner, grid = training["learner"], dict(training["grid"]["options"])
    relative = grid.pop("relative", ())  # candidates that follow the scores' range are now None
    grid |= {key: None for key in relative if key in grid}
    if model.get("parameters"):  # a model from version 1 has its settings only here
        given = model["parameters"]["options"]
        fixed = [key for key in grid if isinstance(given.get(key), list | int | float)]
        grid |= {key: np.ravel(given[key]).tolist() for key in fixed}
        training |= {"folds": given["folds"], "seed": given["random_state"]}
        training |= {"landmarks": given["landmarks"]}
    training |= {"learner": learner.removeprefix("set_"), "grid": _mapping(grid)}
    width = 2 if training["task"]["name"].startswith(("pair", "ranker")) else 1

    def parts(stored: list[Info]) -> list[Info]:
        return [_object("part", **part["options"] | {"width": width}) for part in stored]

    # A parser without this option is from the first release, which kept quotes and tags.
    parser = recipe["parser"] | {"options": {"_as_released": True} | recipe["parser"]["options"]}
    spec = _object(
        "spec",
        name=recipe["name"],
        kernels=parts(recipe["parts"]),
        training=_object("training", **training),
        parser=parser,
        collapsed=recipe["collapsed"],
    )
    file = _object(
        "training file",
        text_columns=_mapping(model["columns"]),
        gold_column=info.get("gold_column"),
        label_separator=model.get("label_separator"),
        raw_labels=True,  # number formats and Parquet's class names were not read
    )
    known = "all rows"
    if "row_digests" not in arrays:  # the first release kept none
        texts = model["examples"]["texts"]
        known = "support vectors" if texts else "nothing"
        arrays = arrays | {"row_digests": row_digests(texts, width)}
    examples = dict(model["examples"])
    trees = {form: map(released_tree, own) for form, own in examples.pop("trees").items()}
    arrays = arrays | arrays_by_form({form: Forest.from_nodes(own) for form, own in trees.items()})
    same = "root_kinds", "given_form", "parsed_by", "spaces", "matrices", "tokenizer", "respelling"
    current = {key: model[key] for key in same} | {
        "examples": examples,
        "spec": spec,
        "parts": parts(model["parts"]),
        "record": _record(info),
        "known_rows": known,
        "abstention": None,
        "file": file,
        "indicators": info.get("indicators"),
        "stages": _mapping({key: info[key] for key in ("dataset", "values") if key in info}),
        "weights": _WEIGHTS[learner],
    }
    return current, _weight_arrays(learner, arrays)


def upgraded_index(info: Info, arrays: Arrays, items: Sequence[Any]) -> tuple[Info, Arrays]:
    """Convert a search index from version 1, whose packed trees lack positions and contexts.

    A kernel with norms does without those. For any other, the trees are built again from the texts
    or from the `items`, which are their parses or given trees.
    """
    if "tokenizer" in info:
        return info, arrays
    info, forests = _with_released_words(info), {}
    parts = enumerate(info["parts"])
    needed = {part["options"]["form"] for at, part in parts if f"kernel{at}.norms" not in arrays}
    for form in info["root_kinds"]:
        if form in needed:
            rows = zip(info["texts"] if form in UNPARSED else items, info["texts"], strict=True)
            each = progress(rows, "Building trees", len(items), unit=" texts")
            forests[form] = forest_of(each, form, True, info["tokenizer"])
        else:  # no node takes less than a character of its text or of its item
            most = len(arrays["items.json"]) + sum(map(len, info["texts"]))
            forests[form] = unpacked(arrays, form, most)
    others = {name: array for name, array in arrays.items() if not name.startswith(PREFIX)}
    return info, others | arrays_by_form(forests)


def _with_released_words(info: Info) -> Info:
    """Make a released model or index cut texts, and find words in its spaces, as it did."""

    def marked(value: Info) -> Info:
        is_tfidf = value.get("type") == "tfidf" and "options" in value
        return _object("tfidf", **value["options"], tokenizer=1) if is_tfidf else value

    parts = json.loads(json.dumps(info["parts"]), object_hook=marked)
    return info | {"parts": parts, "tokenizer": 1, "respelling": [False] * len(info["spaces"])}


def _record(info: Info) -> Info:
    plain = "folds", "landmarks", "capped_fits", "selected", "held_out"
    record = {key: info[key] for key in plain if key in info}
    record["validated"] = _object("score", value=info["validated"])
    record["chosen"] = _mapping(info.get("chosen", {}))
    alone = info.get("alone", {}).items()
    record["alone"] = _mapping({name: _object("score", value=value) for name, value in alone})
    record["tuned"] = _mapping({k: _mapping(v) for k, v in info.get("tuned", {}).items()})
    if "sigmoid" in info:
        slope, offset = info["sigmoid"]
        record["calibration"] = _object("sigmoid", slope=slope, offset=offset)
    elif "margin" in info:
        record["calibration"] = _object("interval", margin=info["margin"])
    elif "sharpness" in info:
        record["calibration"] = _object("softmax", inverse_temperature=info["sharpness"])
    return _object("record", **record)


def linear(weights: Weights, spec: ModelSpec, parts: Sequence[Part]) -> Weights:
    """Convert a released linear SVM, which had its vectors' dimensions as its support."""
    if spec.training.learner != "linear_svm" or not isinstance(weights, Classifier):
        return weights
    whole = np.zeros((parts[0].kernel._dim, len(weights.classes)))
    whole[weights.support] = weights.weights
    kept = vars(replace(weights, support=weights.support[:0], weights=whole[:0]))
    return WeightedSum.of(**kept, shares=np.ones(1), linear=whole, centre=np.zeros(len(whole)))


def _weight_arrays(learner: str, arrays: Arrays) -> Arrays:
    """Add the weight of a model that is a bare kernel value, which was stored without one."""
    return arrays | ({"weights": np.ones(1)} if learner == "unsupervised" else {})


def _object(type: str, /, **options: Any) -> Info:
    return {"type": type, "options": options}


def _mapping(items: Mapping[str, Any]) -> Info:
    return {"type": "mapping", "options": {**items}}


def workflow_model(path: Path, permissions: Permissions) -> Model:
    """Complete a run's bare weights from its other files. The training texts are parsed again.

    The folder of results that the model lies in counts as its own, and nothing else is read.
    """
    (info, arrays), above = BARE_WEIGHTS.load(path), Path(os.path.abspath(path)).parents[2:4]  # noqa: PTH100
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
        library = {"parser": (record["parser"] or {}).get("name")}
        config = checked_config({"encoder": EARLIER_SETTINGS._asdict()}, record["config"], library)
        parser = Parser() if permissions.parser_folder else _parser(config, results.parent)
        encoder = permissions.encoder(_encoder(record, config, results.parent))
    parser = replace(parser, split_sentences=False, _verbatim=True)
    matrices = above[0] / "full_additive"
    inputs = SimpleNamespace(
        space=record["space"] and WordSpace.load(stage(record["space"]["path"])),
        encoder=encoder,
        matrices=matrices.exists() and own(matrices),
        threads=None,
        file=lambda _: min(permissions.code_files, default=None),
    )
    if inputs.space:
        inputs.space._respells = False
    task = task_for(Shape(len(rows[0].texts) == 2, isinstance(rows[0].gold, float)))
    name = info.get("selected", path.absolute().name)
    spec = resolve(name, task, config).built(inputs)
    tuned = [part.with_options(info["tuned"].get(part.name, {})) for part in spec.parts]
    with located(path):
        for part in tuned:
            check_limits(type(part.kernel), vars(part.kernel))
        parser = permissions.parser(parser, any(part.form not in UNPARSED for part in tuned))
    texts = Texts.of_rows(rows, parser, spec.collapsed)
    tuned = [
        replace(p, kernel=replace(p.kernel, _tokenizer=1)) if isinstance(p.kernel, Tfidf) else p
        for p in tuned
    ]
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
    learner = spec.training.learner
    weights = linear(weights_of(_WEIGHTS[learner], _weight_arrays(learner, arrays)), spec, parts)
    fit: FitRecord = Codec().deserialize(_record(info))
    seen = Seen(row_digests(texts.strings, task.width))
    return assemble(spec, parts, weights, fit, texts, gold, np.column_stack(features), seen)


def _without_its_run(path: Path) -> InputError:
    return InputError(
        f"{path}: an earlier release's model holds only weights, so it opens only among its "
        "run's results; run that workflow again for a model that can be moved"
    )


def _parser(config: Config, run: Path) -> Parser:
    """The parser of a run, with a relative folder taken from the run's own folder."""
    parser = configured_parser(config)
    folder = str(parser.folder or "")
    is_package = folder.isidentifier() and not (run / folder).exists()
    if not folder or folder.startswith("~") or is_package:
        return parser
    return replace(parser, folder=str(run / folder))


def _encoder(record: Mapping[str, Any], config: Config, run: Path) -> str:
    """The encoder of a run: a folder, if the record has its checksum, or else a hub name."""
    name, place = config["encoder"]["model"], (record["encoder"] or {}).get("path")
    return str(run / name) if place in record["sha256"] and not name.startswith("~") else name


def _gives(texts: Texts, part: Part, stored: Mapping[str, np.ndarray]) -> bool:
    """Whether the kernel gives the first of the values that the weights were learnt from."""
    band = next(value_bands(part, texts.trees(part.form), len(texts), stored.get("landmarks")))
    expected = stored["values"][: len(band)].reshape(len(band), -1)[:, : band.shape[1]]
    return band.shape == expected.shape and np.allclose(band, expected, 1e-3, 5e-3)
