"""From a spec and labelled texts to a model."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treekernels.data.datasets import Row, gold_array, label_texts
from treekernels.data.groups import Groups, Seen, group_rows, rows_by_key
from treekernels.learning.abstention import Abstention, fit_abstention, summed_or_joined
from treekernels.learning.intervals import Score
from treekernels.learning.linear import projection
from treekernels.learning.validation import (
    WEIGHTLESS,
    FitRecord,
    GroundTruth,
    conflicting_duplicates,
)
from treekernels.learning.weights import Summable, Values, Weights
from treekernels.models.learners import Training
from treekernels.models.model import Examples, Model, ModelSpec
from treekernels.models.on_demand import OnDemand
from treekernels.models.registry import Part
from treekernels.models.sizing import sized
from treekernels.models.texts import Texts
from treekernels.models.tuning import tune
from treekernels.models.values import (
    check_space,
    embedded,
    fitted,
    fitting_texts,
    forests_of,
    gathered,
    training_values,
)
from treekernels.models.word_weights import WEIGHTED, fit_with_word_weights
from treekernels.trees.forms import FORMS, LEMMAS, OF_RELATIONS, form_of, root_kinds
from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress, step
from treekernels.utils.text import some
from treekernels.utils.vectors import draw_rows, first_of_each, texts_of_rows

log = logging.getLogger(__name__)

NONE = np.empty((0, 0))
FAMILIAR_ROWS, LEAST_FAMILIAR = 6000, 30  # to which a linear model's abstention is fitted; a class


class TrainingRows(NamedTuple):
    """The texts to learn from, and their labels or scores, which have passed `check_gold`."""

    texts: Texts
    gold: Sequence[Any]
    groups: Any = None  # a value for each row; rows with equal ones are held out together
    weights: Any = None

    @classmethod
    def of(cls, rows: Sequence[Row], spec: ModelSpec) -> "TrainingRows":
        texts = Texts.of_rows(rows, spec.parser, spec.collapsed)
        return cls(texts, [row.gold for row in rows], [row.group for row in rows])


class Source:
    """Where `fit` gets its costly steps. This computes them; the workflow's reads their files."""

    def groups(self, rows: TrainingRows, ranked: bool) -> Groups:
        return group_rows(rows.texts.strings, rows.gold, rows.groups, ranked, rows.texts.items)

    def prepare(self, texts: Texts, targets: GroundTruth) -> None:
        """Give the texts their trees and the targets their folds, if those exist already."""

    def tuned_options(self, part: Part, texts: Texts, targets: GroundTruth) -> dict[str, Any]:
        return tune(part, texts.trees(part.form), targets)

    def values(
        self, training: Training, parts: Sequence[Part], texts: Texts, landmarks: np.ndarray | None
    ) -> Summable:
        if training.leaves_one_out:
            return OnDemand(parts, texts, landmarks)
        each = progress(parts, "Comparing", unit=" kernels")
        outputs = [training_values(part, texts.trees(part.form), landmarks) for part in each]
        return gathered(parts, outputs, training.takes_vectors, landmarks)


@step("Training")
def fit(spec: ModelSpec, rows: TrainingRows, source: Source | None = None) -> Model:
    """Train a built spec: tune and fit its kernels, compare the rows, and learn the weights."""
    source, task = source or Source(), spec.training.task
    task.check_texts(rows.texts.strings)
    _warn_of_unseen_entities(spec)
    groups = source.groups(rows, task.shape.ranked)
    training = (settled := sized(spec, rows.texts.strings)).training
    texts, targets = _with_label_names(training, rows, groups)
    source.prepare(texts, targets)
    parts = _fitted_parts(settled, texts, targets, source)
    values = source.values(training, parts, texts, training.landmark_rows(len(targets.gold)))

    if training.word_weights and training.leaves_one_out:
        parts, values, weights, record = fit_with_word_weights(
            training, parts, values, texts, targets
        )
    else:
        weights, record = training.fit(values, targets)
    if record.conflicts is None and isinstance(values, Values):
        outputs = [values.features, *values.matrices.values(), *values.vectors.values()]
        record.conflicts = conflicting_duplicates(outputs, targets)
    record.tuned = {part.name: part.tuned for part in parts if part.tuned}
    if rows.groups is not None and any(group is not None for group in rows.groups):
        record.left_out = "group"
    record.leaking = groups.leaking
    _warn_of_outcome(spec, record, texts, targets)
    features, kept = getattr(values, "features", NONE), _with_weight(parts, weights, training)
    model = assemble(spec, *kept, record, texts, targets.gold, features, groups.seen)
    if training.abstain:
        model.abstention, record.answered = _abstention(training.abstain, model, values, targets)
    return model


def _fitted_parts(
    spec: ModelSpec, texts: Texts, targets: GroundTruth, source: Source
) -> Sequence[Part]:
    """Tune and fit the kernels. Ridge regression's linear form takes any vectors that they have."""
    done, is_linear = {}, spec.training.leaves_one_out and spec.training.landmarks
    for places in rows_by_key(part.sample for part in spec.parts):
        own = [spec.parts[at] for at in places]
        sample = texts.among(fitting_texts(own[0], len(texts)))
        for at, part, trees in zip(places, own, forests_of(own, sample), strict=True):
            check_space(part, trees)
            if part.tuning:
                part = part.with_options(source.tuned_options(part, texts, targets))
            done[at] = embedded(fitted(part, trees), trees) if is_linear else fitted(part, trees)
    parts = [done[at] for at in sorted(done)]
    if spec.training.leaves_one_out:  # the order of a WeightedSum's shares
        parts.sort(key=lambda part: part.output == "vectors")
    return parts


def _with_label_names(
    training: Training, rows: TrainingRows, groups: Groups
) -> tuple[Texts, GroundTruth]:
    """The texts and their targets, followed by the classes' names if those count as rows."""
    texts, gold, _, weights = rows
    task = training.task
    named = training.label_names and texts.are_strings
    names = label_texts(gold, training.class_names) if named else {}
    if names and training.streams(len(gold) + len(names)):
        names = {}
    texts = texts.followed_by(names.values()) if names else texts
    if training.class_weight is not None:
        by_class = _weights_by_class(training.class_weight, gold)
        weights = by_class if weights is None else by_class * weights
    weights = None if weights is None else np.append(weights, np.ones(len(names)))
    queries = task.target.queries(texts.strings)
    together, copies = (np.append(own, own.max() + 1 + np.arange(len(names))) for own in groups[:2])
    how = task.scored, training.folds, training.seed, training.metric
    labels = gold_array([*gold, *names])
    return texts, GroundTruth(labels, together, *how, weights, len(names), queries, copies)


def _abstention(
    share: float, model: Model, values: Any, targets: GroundTruth
) -> tuple[Abstention, Score]:
    """Fit a model's rule for withholding. Without kernel matrices, it has only its doubt."""
    training, columns = model.spec.training, model.weights.columns
    names = [part.name for part in model.parts if part.output != "features"]
    own = dict(
        zip(names, getattr(model.weights, "shares", np.ones(len(names))).tolist(), strict=True)
    )
    compared = {part.name for part in training.compared(model.parts)}
    usable = [name for name in names if name not in compared] or names  # of one kind
    shares = {name: share for name, share in training.familiar.items() if name in usable}
    shares = {k: v for k, v in (shares or own).items() if v and k in usable}
    decisions, count = model.record.decisions, len(targets.gold)
    if not shares:
        return fit_abstention(share, shares, NONE, columns[:0], decisions, targets)
    if values.landmarks is None and compared:
        matrix = values.summed(shares, count).take(columns, axis=1)
        return fit_abstention(share, shares, matrix, columns, decisions, targets)
    rows = np.flatnonzero(first_of_each(targets.gold.tolist(), LEAST_FAMILIAR))
    rows = np.union1d(rows, draw_rows(count, FAMILIAR_ROWS, targets.seed))
    held_out = decisions[rows[rows < len(decisions)]], targets.among(rows)
    matrix = summed_or_joined(values.of(rows, shares), shares)
    if shares.keys().isdisjoint(compared):
        return fit_abstention(share, shares, matrix, None, *held_out)
    # A rare class has few landmarks or none, so all its rows count, as Nyström features.
    at = values.landmarks.searchsorted(columns)
    to_features = projection(summed_or_joined(values.of(columns, shares), shares)[:, at])
    found, answered = fit_abstention(share, shares, matrix[:, at] @ to_features, None, *held_out)
    return replace(found, weights=to_features @ found.weights), answered


def assemble(
    spec: ModelSpec,
    parts: Sequence[Part],
    weights: Weights,
    record: FitRecord,
    texts: Texts,
    gold: np.ndarray,
    features: np.ndarray,
    seen: Seen,
) -> Model:
    """Make the Model, which keeps only those training rows that the weights refer to."""
    training, rows = spec.training, weights.columns
    compared = training.compared(parts)
    forms = {part.form: _form_of_given(texts, part.form) for part in parts}
    support = texts.among(texts_of_rows(rows, training.task.width) if compared else [])
    examples = Examples(
        texts=support.strings,
        labels=gold[rows].tolist() if compared else [],
        trees={forms[p.form]: support.trees(p.form) for p in compared},
        features=features[rows] if features.size else features[:0],
    )
    rooted = support if record.streamed and texts.are_strings and compared else texts
    kinds = [root_kinds(rooted.trees(p.form)) if p.form in FORMS else [] for p in parts]
    return Model(
        spec=spec._replace(parser=rooted.parser),  # which parsing has spelt out
        parts=[replace(part, form=forms[part.form]) for part in parts],
        weights=weights,
        record=record,
        examples=examples,
        parsed_by=texts.parsed_by,
        root_kinds=kinds,
        given_form=form_of(texts.trees(parts[0].form)[0]) if texts.are_trees else None,
        seen=seen,
    )


def _weights_by_class(class_weight: Any, gold: Sequence[Any]) -> np.ndarray:
    """Weigh each row by its class. scikit-learn's function takes the label "1" for a number."""
    sizes = Counter(gold)
    if class_weight == "balanced":
        class_weight = {label: len(gold) / len(sizes) / size for label, size in sizes.items()}
    if (unknown := class_weight.keys() - sizes.keys()) and sizes.keys() - class_weight.keys():
        raise InputError(f"class_weight has {unknown.pop()!r}, which is no class")
    if not (weights := np.array([class_weight.get(label, 1) for label in gold], float)).any():
        raise InputError("class_weight is zero for every class")
    return np.maximum(weights, WEIGHTLESS * weights.max())


def _with_weight(
    parts: Sequence[Part], weights: Any, training: Training
) -> tuple[Sequence[Part], Weights]:
    """Drop the kernels that have no share in a sum, so that they cost nothing later.

    Abstention keeps its own where they have handed their share to a copy with word weights.
    """
    if not (shares := getattr(weights, "shares", np.empty(0))).any():
        return parts, weights
    summed = [part.name for part in parts if part.output != "features"]
    needed = [k for k in training.familiar if training.abstain and WEIGHTED + k in summed]
    used = (shares > 0) | np.isin(summed, needed)
    unused = {name for name, is_used in zip(summed, used, strict=True) if not is_used}
    return [p for p in parts if p.name not in unused], replace(weights, shares=shares[used])


def _form_of_given(texts: Texts, stated: str) -> str:
    """The form that given trees really have, which later strings must get too."""
    named = isinstance(texts.items[0], dict) and stated in texts.items[0]
    if not texts.are_trees or named or stated not in FORMS:
        return stated
    return form_of(texts.trees(stated)[0]) or stated


def _warn_of_unseen_entities(spec: ModelSpec) -> None:
    forms = {part.form for part in spec.parts}
    if spec.training.task.row.entities and forms != {LEMMAS} and forms.isdisjoint(OF_RELATIONS):
        log.warning("%s does not see the entities; the forms spans and path do", spec.title)


def _warn_of_outcome(
    spec: ModelSpec, record: FitRecord, texts: Texts, targets: GroundTruth
) -> None:
    """Warn of conflicting duplicates, and of classes with one example or no held-out prediction."""
    is_baseline, width = [p.form for p in spec.parts] == [LEMMAS], spec.training.task.width
    if conflicts := record.conflicts:
        by_label = {targets.gold[row]: row for row in conflicts[0]}
        shown = (" | ".join(texts.strings[width * row :][:width]) for row in by_label.values())
        subject = "The bag of words" if is_baseline else "The model"
        log.warning(
            "%s cannot tell apart %d rows whose labels differ, such as %.80r and %.80r",
            *(subject, sum(map(len, conflicts)), next(shown), next(shown)),
        )
    examples = targets.examples
    lone = examples.classes[examples.groups_by_class < 2].tolist() if examples.are_classes else []
    if lone and not is_baseline:
        others = f", like {len(lone) - 1} more of the {len(targets.classes)} classes"
        log.warning(
            "The class %r has 1 distinct example or group%s, so the held-out score says little "
            "about it",
            *(lone[0], others * (len(lone) > 1)),
        )
    never = [each.label for each in record.classes if not each.predicted]
    if never and not is_baseline:
        log.warning(
            "Never predicted for a held-out row: %s. More examples would help.", some(never)
        )
