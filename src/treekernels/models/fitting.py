"""From a recipe and labelled texts to a model."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treekernels.data.datasets import fold_groups, gold_array, label_texts, row_digests
from treekernels.learning.search import SearchRecord, Targets
from treekernels.learning.twins import conflicting_twins
from treekernels.learning.weights import Summable, Values, Weights
from treekernels.models.kernels import Part
from treekernels.models.model import Examples, Model
from treekernels.models.on_demand import OnDemand
from treekernels.models.recipe import Recipe
from treekernels.models.texts import Texts
from treekernels.models.tuning import tune
from treekernels.models.values import fitted, fitting_texts, forests_of, gathered, training_values
from treekernels.space.word_space import WordSpace
from treekernels.trees.forms import FORMS, OF_RELATIONS, form_of
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress, step
from treekernels.utils.vectors import texts_of_rows

log = logging.getLogger(__name__)


class Validated(NamedTuple):
    model: Model
    decisions: np.ndarray  # each training row's decision values or score, without its fold


def fit(
    recipe: Recipe, texts: Texts, gold: Sequence[Any], weights: Any = None, groups: Any = None
) -> Model:
    return cross_validate(recipe, texts, gold, weights, groups).model


@step("Training")
def cross_validate(
    recipe: Recipe, texts: Texts, gold: Sequence[Any], weights: Any = None, groups: Any = None
) -> Validated:
    """The workflow takes the same steps, and keeps each as a file."""
    training = recipe.training
    texts.check_entities(training.task.entities)
    sees = recipe.is_baseline or any(part.form in OF_RELATIONS for part in recipe.parts)
    if training.task.entities and not sees:
        log.warning("%s does not see the entities; the forms spans and path do", recipe.name)
    names = label_texts(gold) if training.label_names and texts.are_strings else {}
    if recipe.landmark_rows(len(gold) + len(names)) is not None:
        names = {}
    texts = texts.followed_by(names.values()) if names else texts
    targets = targets_of(recipe, texts, [*gold, *names], weights, groups, len(names))
    sample, parts = texts.among(fitting_texts(recipe.parts[0], len(texts))), []
    for part, trees in zip(recipe.parts, forests_of(recipe.parts, sample), strict=True):
        _warn_of_unknown_words(part, trees)
        if part.tuning:
            part = part.with_options(tune(part, texts.trees(part.form), targets))
        parts.append(fitted(part, trees))
    landmarks, width = recipe.landmark_rows(len(targets.gold)), training.task.width
    if training.leaves_one_out:
        return _learn(recipe, parts, OnDemand(parts, texts, landmarks), texts, targets)
    each = progress(parts, "Comparing", unit=" kernels")
    outputs = [training_values(p, texts.trees(p.form), width, landmarks) for p in each]
    values = gathered(parts, outputs, training.takes_vectors, landmarks)
    return _learn(recipe, parts, values, texts, targets)


def targets_of(
    recipe: Recipe, texts: Texts, gold: Sequence[Any], weights: Any, groups: Any, names: int
) -> Targets:
    """`weights` and `groups`, if any, are those of the rows before the classes' `names`."""
    how, task = recipe.training, recipe.training.task
    if how.class_weight is not None:
        by_class = _weights_by_class(how.class_weight, gold[: len(gold) - names])
        weights = by_class if weights is None else by_class * weights
    weights = None if weights is None else np.append(weights, np.ones(names))
    queries = np.array(texts.strings[::2], object) if task.ranked else None
    together = fold_groups(texts.row_keys(task.width) if queries is None else queries, groups)
    split = task.scored, how.folds, how.seed
    return Targets(gold_array(gold), together, *split, how.metric, weights, names, queries)


def train(
    recipe: Recipe,
    parts: Sequence[Part],
    outputs: Sequence[np.ndarray],
    texts: Texts,
    targets: Targets,
) -> Model:
    """Learn the weights, given the tuned and fitted parts and their outputs."""
    landmarks = recipe.landmark_rows(len(targets.gold))
    values = gathered(parts, outputs, recipe.training.takes_vectors, landmarks)
    return _learn(recipe, parts, values, texts, targets).model


def _learn(
    recipe: Recipe, parts: Sequence[Part], values: Summable, texts: Texts, targets: Targets
) -> Validated:
    weights, record = recipe.training.fit(values, targets)
    if isinstance(values, Values):  # else only the learner has seen them
        record["twins"] = conflicting_twins([values.features, *values.matrices.values()], targets)
    _warn_of_twins(record.pop("twins"), recipe, texts, targets.gold)
    record["tuned"] = {part.name: part.tuned for part in parts if part.tuned}
    features = getattr(values, "features", np.empty((0, 0)))
    decisions = np.asarray(record.pop("decisions", record.get("held_out", ())))  # or the scores
    model = assemble(recipe, *_with_weight(parts, weights), record, texts, targets.gold, features)
    return Validated(model, decisions)


def assemble(
    recipe: Recipe,
    parts: Sequence[Part],
    weights: Weights,
    record: SearchRecord,
    texts: Texts,
    gold: np.ndarray,
    features: np.ndarray,
) -> Model:
    """Keep of the training rows what the weights need."""
    training, rows = recipe.training, weights.columns
    compared = [] if training.takes_vectors else [p for p in parts if p.output != "features"]
    forms = {part.form: _form_of_given(texts, part.form) for part in parts}
    support = texts.among(texts_of_rows(rows, training.task.width) if compared else [])
    examples = Examples(
        texts=support.strings,
        labels=gold[rows].tolist() if compared else [],
        trees={forms[p.form]: support.trees(p.form) for p in compared},
        features=features[rows] if features.size else features[:0],
    )
    return Model(
        recipe=replace(recipe, parser=texts.parser),
        parts=[replace(part, form=forms[part.form]) for part in parts],
        weights=weights,
        record=record,
        examples=examples,
        parsed_by=texts.parsed_by,
        root_kinds=[_root_kinds(texts, part.form) for part in parts],
        given_form=form_of(texts.trees(parts[0].form)[0]) if texts.are_trees else None,
        row_digests=np.unique(row_digests(texts.strings, training.task.width)),
    )


def _weights_by_class(class_weight: Any, gold: Sequence[Any]) -> np.ndarray:
    """As in scikit-learn, which however would take the label "1" for a number."""
    sizes = Counter(gold)
    if class_weight == "balanced":
        class_weight = {label: len(gold) / len(sizes) / size for label, size in sizes.items()}
    if (unknown := class_weight.keys() - sizes.keys()) and sizes.keys() - class_weight.keys():
        raise InputError(f"class_weight has {unknown.pop()!r}, which is no class")
    return np.array([class_weight.get(label, 1) for label in gold], float)


def _with_weight(parts: Sequence[Part], weights: Any) -> tuple[Sequence[Part], Weights]:
    """Without the matrices that have no share in a sum, so that they cost nothing later."""
    if not (shares := getattr(weights, "shares", np.empty(0))).any():
        return parts, weights
    summed = (part.name for part in parts if part.output != "features")
    unused = {name for name, share in zip(summed, shares, strict=True) if not share}
    return [p for p in parts if p.name not in unused], replace(weights, shares=shares[shares > 0])


def _form_of_given(texts: Texts, stated: str) -> str:
    """Later strings must become trees like the given ones, whatever form was stated."""
    named = isinstance(texts.items[0], dict) and stated in texts.items[0]
    if not texts.are_trees or named or stated not in FORMS:
        return stated
    return form_of(texts.trees(stated)[0]) or stated


def _root_kinds(texts: Texts, form: str) -> list[str]:
    if form not in FORMS:
        return []
    # The trees of parses all have one kind, and a stored tree takes time to read.
    mixed = any(isinstance(item, Tree | dict) for item in texts.items)
    return sorted({tree.kind for tree in texts.trees(form)[: None if mixed else 1]})


def _warn_of_twins(twins: list[list[int]], recipe: Recipe, texts: Texts, gold: np.ndarray) -> None:
    if not twins:
        return
    width, by_label = recipe.training.task.width, {gold[row]: row for row in twins[0]}
    shown = (" | ".join(texts.strings[width * row :][:width]) for row in by_label.values())
    subject = "The bag of words" if recipe.is_baseline else "The model"
    log.warning(
        "%s cannot tell apart %d rows whose labels differ, such as %.80r and %.80r",
        *(subject, sum(map(len, twins)), next(shown), next(shown)),
    )


def _warn_of_unknown_words(part: Part, trees: Sequence[Tree]) -> None:
    """A space of another language would quietly leave a PTK."""
    words = [node.label for tree in trees[:500] for node in tree.nodes() if node.kind == "LEX"]
    leaves = (leaf for leaf in part.kernel._leaves() if not getattr(leaf, "penn_leaves", False))
    spaces = (getattr(leaf, "space", None) for leaf in leaves)
    for space in (space for space in spaces if isinstance(space, WordSpace)):
        known = sum(word in space for word in words)
        if not words:
            log.warning("These trees have no LEX nodes, so the word space is not used")
        elif known < len(words) / 2:
            log.warning("The word space knows %.0f%% of the words", 100 * known / len(words))
