"""Training a model and predicting with it, from the files of the stages before."""

import json
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from treekernels.data.datasets import Dataset, Row, name_count, queries_of
from treekernels.data.groups import Groups
from treekernels.learning.metrics import ranks
from treekernels.learning.validation import GroundTruth
from treekernels.learning.weights import Summable, Values, in_batches
from treekernels.models.fitting import Source, TrainingRows, fit
from treekernels.models.learners import Training
from treekernels.models.model import Model, ModelSpec, TrainingFile
from treekernels.models.parser import parser_of, resolved
from treekernels.models.registry import Part
from treekernels.models.targets import REASON
from treekernels.models.texts import Texts
from treekernels.models.values import by_length, gathered, pair_features
from treekernels.parsing.parsers import read_parser_record
from treekernels.pipeline.folds import read_folds
from treekernels.pipeline.job_files import JobInputs
from treekernels.pipeline.user_files import file_behind
from treekernels.pipeline.value_files import read_tuned, read_values
from treekernels.storage.models import write_model
from treekernels.trees.tree_file import read_trees
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import write_text
from treekernels.utils.languages import foreign_shares, is_english, language_of
from treekernels.utils.text import rows_as_tsv


class StageFiles(Source):
    """The trees, folds, tuned options and kernel values that a rule has as its `input`.

    The values of the `unstored` kernels have no file, and are computed.
    """

    def __init__(self, input: Any, parts: Sequence[Part], unstored: Container[str]) -> None:
        self._input = input
        self._trees = {p.form: read_trees(file) for p, file in zip(parts, input.trees, strict=True)}
        self._tuned = dict(zip((p.name for p in parts if p.tuning), input.tuned, strict=True))
        stored = (part.name for part in parts if part.name not in unstored)
        self.files = dict(zip(stored, input.kernels, strict=True))
        self._outputs = {name: read_values(file) for name, file in self.files.items()}
        self._folds = read_folds(input.folds) if input.folds else None
        self._values: Values | None = None  # and so it stays if they are computed on demand

    def groups(self, rows: TrainingRows, ranked: bool) -> Groups:
        return self._folds[0] if self._folds else super().groups(rows, ranked)

    def prepare(self, texts: Texts, targets: GroundTruth) -> None:
        texts.forests |= {form: trees[: len(texts)] for form, trees in self._trees.items()}
        if self._input.parser:
            texts.parser = resolved(texts.parser)
            texts.parsed_by = read_parser_record(self._input.parser)["description"]
        if self._folds:
            targets.fold = self._folds[1]

    def tuned_options(self, part: Part, texts: Texts, targets: GroundTruth) -> dict[str, Any]:
        return read_tuned(self._tuned[part.name])

    def values(
        self, training: Training, parts: Sequence[Part], texts: Texts, landmarks: np.ndarray | None
    ) -> Summable:
        if training.leaves_one_out and not self._outputs:
            return super().values(training, parts, texts, landmarks)
        for part in (part for part in parts if part.name not in self._outputs):
            features = pair_features(part, self._trees[part.form])
            self._outputs[part.name] = features.astype(np.float32)  # as a file holds them
        self._values = gathered(
            parts, [self._outputs[part.name] for part in parts], training.takes_vectors, landmarks
        )
        return self._values

    def bands(self, model: Model, rows: Sequence[Row]) -> Iterator[Values]:
        """Yield the values of the data set's last `rows` against the model's support vectors."""
        count, texts = len(rows), [text for row in rows for text in row.texts]
        kept = {part.name for part in model.parts}
        if self._values is None or kept - self._outputs.keys():  # as with learnt word weights
            stated = {p.name: p.form for p in model.spec.parts}  # given trees may have another
            forms = (stated.get(part.name, part.form) for part in model.parts)
            forests = [self._trees[form][-len(texts) :] for form in forms]
            for some in by_length(texts, model.task.width, "Predicting"):
                yield model.values([trees[some.start : some.stop] for trees in forests])
            return
        values = self._values
        values = values._replace(matrices={k: v for k, v in values.matrices.items() if k in kept})
        for batch in in_batches(np.arange(len(values.features))[-count:]):
            yield values.between(batch, model.weights.columns)


def train_and_predict(stage: Any, input: Any, output: Any) -> None:
    """Fit the model of a `stages.Trained`, and store it and its predictions for the test rows.

    Without test rows, each training row is predicted by a model that did not see its fold.
    """
    with located(f"model {stage.name}"):
        spec, data = _built(stage, input), Dataset.load(input.dataset)
        rows = data.train[: len(data.train) - name_count(data)]  # `fit` adds the names itself
        if stage.reading.get("taken_for_english"):
            _require_english(rows)
        source = StageFiles(input, spec.parts, stage.unstored)
        model = fit(spec, TrainingRows.of(rows, spec), source)
        model.file = TrainingFile(**stage.reading["file"])
        files = [source.files[part.name] for part in model.parts if part.name in source.files]
        model.stages = {"dataset": input.dataset, "values": files}
        write_model(model, output.model, space=input.space, held_out=not data.test)

    rows, predicted, reasons = data.test or rows, model.record.held_out, None
    if data.test or not predicted:
        predicted, reasons = _predictions(model, source.bands(model, rows))
    ranked = model.task.shape.ranked
    write_text(output.predictions, predictions_tsv(rows, predicted, reasons, ranked))


def _built(stage: Any, input: Any) -> ModelSpec:
    reading, (library, settings) = stage.reading, stage.reading["parser"]
    folder = settings["folder"] and file_behind(settings["folder"])
    parser = parser_of(library, settings | {"folder": folder})
    parser = replace(parser, split_sentences=reading["split_sentences"])
    folder = input.encoder_folder and str(Path(file_behind(input.encoder_folder)).absolute())
    inputs = JobInputs(input, threads=-1, encoder=folder or reading.get("encoder"))
    spec = ModelSpec(stage.name, stage.specs, stage.training, parser, reading["collapsed"])
    return spec.built(inputs)


def _require_english(rows: Sequence[Row]) -> None:
    language = language_of(foreign_shares(text for row in rows for text in row.texts))
    if not is_english(language):
        raise InputError(
            "most texts are not English, which could not be seen before their input was fetched; "
            f"set the config key language, to {language} if that is theirs"
        )


def _predictions(model: Model, bands: Iterable[Values]) -> tuple[Any, Any]:
    """Predict the rows of these bands, with any reasons to withhold an answer."""
    weights, abstention, decisions, trust = model.weights, model.abstention, [], []
    for band in bands:
        decisions.append(weights.decide(band))
        trust += [abstention.trust(band, decisions[-1])] if abstention else []
    reasons = abstention.reasons(np.vstack(trust)) if abstention else None
    return weights.best(np.concatenate(decisions)), reasons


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
