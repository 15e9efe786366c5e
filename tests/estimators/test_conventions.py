"""Conventions of scikit-learn that its own checks do not try on texts and trees."""

import conllu
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from treekernels import (
    PTK,
    DistributedTrees,
    InputError,
    Nystroem,
    TextClassifier,
    Tree,
    TreeMaker,
    load_model,
)

TREES = [Tree.parse(f"(S (A {a}) (B {b}))") for a in "xyz" for b in "tuvw"]
TEXTS = [f"{topic} number {n}" for topic in ("card", "refund", "parcel") for n in "abcd"]
LABELS = ["lost_card"] * 4 + ["money_back"] * 4 + ["late_parcel"] * 4


@pytest.mark.parametrize("seeded", [np.random.RandomState, np.random.default_rng])
def test_a_generator_seeds_every_estimator(seeded, tmp_path):
    for transformer in Nystroem(PTK(), 4), DistributedTrees(PTK(), 16):
        one, same, other = (
            clone(transformer).set_params(random_state=seeded(n)).fit_transform(TREES)
            for n in (1, 1, 2)
        )
        assert np.array_equal(one, same) and not np.array_equal(one, other)
    model = TextClassifier("tfidf", random_state=seeded(1)).fit(TEXTS, LABELS)
    model.save(tmp_path)
    assert load_model(tmp_path).random_state > 0


def test_a_drawn_seed_holds_from_fit_on():
    with pytest.raises(NotFittedError):
        (model := DistributedTrees(PTK(), 16, random_state=None)).transform(TREES)
    assert np.array_equal(model.fit_transform(TREES), model.transform(TREES))


@pytest.mark.parametrize("last", [Nystroem(PTK(), 2), DistributedTrees(PTK(), 2)])
def test_a_pipeline_names_its_columns(last):
    parses = [conllu.parse(f"1  {word}  {word}  _  VB  _  0  root  _  _")[0] for word in "abc"]
    pipeline = make_pipeline(TreeMaker("lct"), clone(last)).set_output(transform="pandas")
    table = pipeline.fit_transform(parses)
    names = [f"{type(last).__name__.lower()}{at}" for at in range(2)]
    assert list(table) == list(pipeline.get_feature_names_out()) == names
    trees = pd.Series(pipeline[0].transform(parses), [7, 8, 9]).to_frame()
    assert pipeline[1].transform(trees).equals(table.set_axis([7, 8, 9]))


@pytest.mark.parametrize("name", ["tfidf", "tuned_tfidf", "lin_bow", "ridge_ngrams"])
@pytest.mark.parametrize("rows", [8, 12])
def test_a_class_without_weight_keeps_its_column_and_is_not_predicted(name, rows, small_parser):
    model = TextClassifier(name, class_weight={"lost_card": 0}, parser=small_parser)
    model.fit(TEXTS[:rows], LABELS[:rows])
    assert list(model.classes_) == sorted(set(LABELS[:rows]))
    predicted, chances = model.predict(TEXTS[:rows]), model.predict_proba(TEXTS[:rows])
    assert "lost_card" not in predicted and list(predicted[4:]) == LABELS[4:rows]
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert chances[4:].max(axis=1).min() > 0.6


def test_the_classes_names_survive_a_wrapper_that_numbers_them(tiny_encoder, tmp_path):
    config = {"encoder": {"model": str(tiny_encoder)}, "auto": {"candidates": {"trees": 0}}}
    plain = TextClassifier(config=config).fit(TEXTS, LABELS)
    named = TextClassifier(config=config, class_names=sorted(set(LABELS)))
    voting = VotingClassifier([("only", named)], voting="soft").fit(TEXTS, LABELS)
    [inner], new = voting.estimators_, ["my money", "it is late"]
    assert "label_names" in inner.best_params_
    for same in (voting, named.fit(TEXTS, LABELS)):
        np.testing.assert_allclose(same.predict_proba(new), plain.predict_proba(new), atol=1e-5)
    inner.save(tmp_path)
    assert load_model(tmp_path, encoder_folder=tiny_encoder).class_names[1] == "lost_card"
    with pytest.raises(InputError, match="no name for 3; a list counts from 0"):
        named.fit(TEXTS, np.repeat([1, 2, 3], 4))
    with pytest.raises(InputError, match="class_names must be a list or a dict of strings"):
        named.set_params(class_names=set(LABELS)).fit(TEXTS, LABELS)
