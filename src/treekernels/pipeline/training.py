"""Training a model and predicting with it, from the files of the stages before."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from treekernels.data.datasets import Dataset, Row, name_count, queries_of
from treekernels.learning.metrics import ranks
from treekernels.learning.validation import GroundTruth
from treekernels.learning.weights import Values, in_batches
from treekernels.models.fitting import Source, TrainingRows, fit
from treekernels.models.learners import Training
from treekernels.models.model import ModelSpec, TrainingFile
from treekernels.models.parser import parser_of, resolved
from treekernels.models.registry import Part
from treekernels.models.targets import REASON
from treekernels.models.texts import Texts
from treekernels.models.values import gathered
from treekernels.parsing.parsers import read_parser_record
from treekernels.pipeline.job_files import JobInputs
from treekernels.pipeline.user_files import file_behind
from treekernels.pipeline.value_files import FOLDS, read_landmarks, read_tuned, read_values
from treekernels.storage.models import read_own_model, write_model
from treekernels.trees.tree_file import read_trees
from treekernels.utils.errors import InputError
from treekernels.utils.languages import foreign_shares, is_english, language_of
from treekernels.utils.text import rows_as_tsv


class StageFiles(Source):
    """The trees, folds, tuned options and kernel values that a rule has as its `input`."""

    def __init__(self, input: Any, spec: ModelSpec) -> None:
        self._input, self._parts = input, spec.parts
        tuned = (part.name for part in spec.parts if part.tuning)
        self._tuned = dict(zip(tuned, input.tuned, strict=True))

    def prepare(self, texts: Texts, targets: GroundTruth) -> None:
        for part, trees in zip(self._parts, self._input.trees, strict=True):
            texts.forests[part.form] = read_trees(trees)[: len(texts)]
        if self._input.parser:
            texts.parser = resolved(texts.parser)
            texts.parsed_by = read_parser_record(self._input.parser)["description"]
        if self._input.folds:
            targets.fold = FOLDS.load(self._input.folds)[1]["fold"]

    def tuned_options(self, part: Part, texts: Texts, targets: GroundTruth) -> dict[str, Any]:
        return read_tuned(self._tuned[part.name])

    def values(
        self, training: Training, parts: Sequence[Part], texts: Texts, landmarks: np.ndarray | None
    ) -> Values:
        outputs = list(map(read_values, self._input.kernels))
        return gathered(parts, outputs, training.takes_vectors, landmarks)


def write_trained_model(path: str, input: Any, params: Any) -> None:
    """Fit the model that a rule's `params` describe, and store it."""
    reading, (library, settings) = params.reading, params.reading["parser"]
    folder = settings["folder"] and file_behind(settings["folder"])
    parser = parser_of(library, settings | {"folder": folder})
    folder = input.encoder_folder and str(Path(file_behind(input.encoder_folder)).absolute())
    inputs = JobInputs(input, threads=-1, encoder=folder or reading.get("encoder"))
    spec = ModelSpec(params.name, params.kernels, params.training, parser, reading["collapsed"])
    spec, data = spec.built(inputs), Dataset.load(input.dataset)

    rows = data.train[: len(data.train) - name_count(data)]  # `fit` adds the names itself
    if reading.get("taken_for_english"):
        _require_english(rows)
    model = fit(spec, TrainingRows.of(rows, spec), StageFiles(input, spec))
    model.file = TrainingFile(**reading["file"])
    files = dict(zip((part.name for part in spec.parts), input.kernels, strict=True))
    model.stages = {"dataset": input.dataset, "values": [files[p.name] for p in model.parts]}
    write_model(model, path, space=input.space, held_out=not data.test)


def _require_english(rows: Sequence[Row]) -> None:
    language = language_of(foreign_shares(text for row in rows for text in row.texts))
    if not is_english(language):
        raise InputError(
            "most texts are not English, which could not be seen before their input was fetched; "
            f"set the config key language, to {language} if that is theirs"
        )


def predictions(path: str, rows: int) -> tuple[Any, Any]:
    """Predict a task's last rows from the kernel values, with any reasons to withhold an answer.

    Without test rows, each training row is predicted by a model that did not see its fold.
    """
    if (model := read_own_model(path)).record.held_out:
        return model.record.held_out, None
    paths, takes_vectors = model.stages["values"], model.spec.training.takes_vectors
    outputs, landmarks = list(map(read_values, paths)), read_landmarks(paths[0])
    values = gathered(model.parts, outputs, takes_vectors, landmarks)
    tested, weights = np.arange(len(values.features))[-rows:], model.weights
    if not (abstention := model.abstention):
        return weights.predict(values, tested), None
    bands = (values.between(batch, weights.columns) for batch in in_batches(tested))
    trust = np.vstack([abstention.trust(band, weights.decide(band)) for band in bands])
    return weights.predict(values, tested), abstention.reasons(trust)


def predictions_tsv(rows: Sequence[Row], predicted: Any, reasons: Any, ranked: bool) -> str:
    """The table of predictions. Label sets are JSON lists, and a query has its first row's id."""
    table = {"id": [row.id for row in rows], "gold": _cells(row.gold for row in rows)}
    table["predicted"] = _cells(predicted)
    table |= {} if reasons is None else {REASON: reasons}
    if rows[0].file:  # an id is a line of one of several files
        table["file"] = [row.file for row in rows]
    if ranked:
        first: dict[str, object] = {}
        ids = (f"{row.file}:{row.id}" if row.file else row.id for row in rows)
        each = zip(queries_of(rows), ids, strict=True)
        table["query"] = [first.setdefault(query, own) for query, own in each]
        table["rank"] = ranks(np.array(predicted), table["query"]).tolist()
    return rows_as_tsv([table, *zip(*table.values(), strict=True)])


def _cells(values: Iterable[Any]) -> list[Any]:
    return [json.dumps(v, ensure_ascii=False) if isinstance(v, tuple | list) else v for v in values]
