"""The format's tables name every field, so that the classes can change and the samples open."""

import json
import shutil
from dataclasses import dataclass, fields
from inspect import signature

import numpy as np
import pytest
from forged_models import KEPT, TREES, forging, objects

from treekernels import evaluate, load_model
from treekernels.models.model import Model
from treekernels.storage import models
from treekernels.storage.format import OBJECTS, WEIGHTS, attributes

SECOND_RELEASE = KEPT.parent / "161c796/models"
TABLES = OBJECTS | WEIGHTS
NOT_STORED = {
    "record": {"decisions", "conflicts"},  # needed only while fitting
    "abstention": {"weights"},  # an array of the model's
    "spec": {"inputs"},  # a stored spec is built
    "cached parser": {"sources"},  # a stored model may start no download
}


@pytest.mark.parametrize("name", TABLES)
def test_every_field_of_a_stored_class_is_in_the_table(name):
    cls, stored = TABLES[name]
    expected = signature(cls).parameters.keys() - NOT_STORED.get(name, set())
    assert set(attributes(stored).values()) == expected


def test_every_field_of_a_model_is_stored():
    apart = {"weights", "examples", "seen"}  # which are arrays, or hold some
    assert {*models._FIELDS.values(), *apart, "source"} == {each.name for each in fields(Model)}


def test_a_renamed_attribute_opens_the_samples_and_leaves_the_format(monkeypatch, tmp_path):
    @dataclass(frozen=True)
    class Renamed:
        separator: str | None
        gold: str | None
        texts: dict[str, str]
        raw_labels: bool

    stored = "text_columns:texts gold_column:gold label_separator:separator raw_labels"
    monkeypatch.setitem(OBJECTS, "training file", (Renamed, stored))
    model = models._read(SECOND_RELEASE / "auto_pair_label_sets", models.Permissions(), {})
    assert model.file.separator == ";"
    models.write_model(model, tmp_path / "model")
    monkeypatch.undo()
    file = models.read_model(tmp_path / "model").file
    assert file[:3] == (model.file.texts, model.file.gold, ";") and file.raw_labels


def test_a_version_2_svr_with_its_own_relative_candidates_opens(tmp_path):
    folder = shutil.copytree(SECOND_RELEASE / "pair_kernels_default_c", tmp_path / "model")
    with forging(folder) as (header, _):
        [training] = objects(header, "training")
        assert training["grid"]["options"]["relative"] == ["C", "epsilon"]
        training["grid"]["options"] |= {"C": [2, 20], "epsilon": [0.2], "relative": ["C"]}
    sample = json.loads((SECOND_RELEASE / "pair_kernels_default_c.json").read_text())
    model = load_model(folder)
    found = model.predict(list(map(tuple, sample["new"])))
    np.testing.assert_allclose(found, sample["values"]["predict"], atol=1e-4)
    assert (model.C, model.epsilon) == (None, (0.2,))


def test_a_first_releases_model_saved_again_still_knows_only_its_support_vectors(tmp_path):
    load_model(KEPT / "1/texts").save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    found = evaluate(model, TREES, model.predict(TREES))
    assert found.in_training.checked == "support vectors"
    assert any("from an earlier release" in notice for notice in found.notices)
