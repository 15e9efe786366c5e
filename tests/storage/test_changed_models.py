"""Whatever its author does to a model's files, it predicts or gives our own error."""

import shutil
from random import Random

import numpy as np
import pytest
from forged_models import change_at_random, forge, forging, originals, use

from treekernels import InputError, TextClassifier, Tree, load_model
from treekernels.storage import checks
from treekernels.trees.forest import Forest
from treekernels.trees.tree_file import arrays_by_form, forests_by_form

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")
each_format = pytest.mark.parametrize("stored", ["2/texts", "current/texts"])


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return originals(tmp_path_factory.mktemp("originals"))


@pytest.fixture
def copy(models, tmp_path):
    def of(name):
        [found] = (path for path in models if path.match(name))
        return shutil.copytree(found, tmp_path / "model")

    return of


def test_random_changes(models, cache, tmp_path, monkeypatch):
    monkeypatch.setenv("TREEKERNELS_OFFLINE", "1")  # a changed form may ask for a parser
    predicted = []
    for path, rows in models.items():
        assert use(path, rows)
        for seed in range(15):
            folder = shutil.copytree(path, tmp_path / str(len(predicted)))
            change_at_random(folder, Random(f"{path.name} {seed}"))
            predicted.append(use(folder, rows))
    assert 0.1 < np.mean(predicted) < 0.9


@pytest.mark.parametrize(
    ("name", "kind", "options", "cause"),
    [
        ("vectors", "distributed", {"dim": 10**10}, "dim is at most 131,072"),
        ("sets", "tfidf", {"words": 10**9}, "words is at most 64"),
        ("sets", "tfidf", {"characters": 10**9}, "characters is at most 64"),
        ("sets", "tfidf", {"documents": "many"}, "damaged .*documents cannot be 'many'"),
        ("sets", "tfidf", {"stemming": True}, "'stemming', which only a newer release"),
        ("sets", "part", {"kernel": {"type": "gru", "options": {}}}, "'gru', which only a newer"),
        ("auto", "encoder", {"mean": [0.0]}, "stored vectors do not fit"),
    ],
)
def test_an_option_is_refused_at_opening(copy, name, kind, options, cause):
    with pytest.raises(InputError, match=f"model: .*{cause}"):
        load_model(forge(copy(name), kind, **options))


@pytest.mark.parametrize(
    ("name", "array", "cause"),
    [
        ("classes", np.empty((10**12, 0)), "cannot have the shape"),
        ("features", np.empty((10**12, 0)), "cannot have the shape"),
        ("intercepts", np.zeros((3, 1)), "cannot have the shape"),
        ("weights", np.full((2, 2), np.nan), "not finite"),
        ("support", np.arange(1000), "differ in number"),
        ("space0", np.ones((1, 3), np.float32), "do not fit their vectors"),
    ],
)
@each_format
def test_an_array_is_refused_at_opening(copy, stored, name, array, cause):
    with forging(folder := copy(stored)) as (_, arrays):
        arrays[name] = array
    with pytest.raises(InputError, match=f"model: the model is damaged .*{cause}"):
        load_model(folder)


def test_an_array_must_hold_what_it_declares(copy):
    file = (folder := copy("2/texts")) / "weights.npy"
    with file.open("wb") as stream:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(stream, header)
    with pytest.raises(InputError, match="not a whole"):
        load_model(folder)
    with file.open("wb") as stream:
        np.savez_compressed(stream, np.zeros(10))
    with pytest.raises(InputError, match="not a whole"):
        load_model(folder)


def test_deep_or_long_json(copy, monkeypatch):
    (folder := copy("2/texts")).joinpath("header.json").write_text("[" * 10**5)
    with pytest.raises(InputError, match="is damaged .RecursionError"):
        load_model(folder)
    monkeypatch.setattr(checks, "MOST_JSON_BYTES", 10**4)
    with pytest.raises(InputError, match="larger than the 10,000 bytes"):
        load_model(folder)


@each_format
def test_a_tree_whose_own_value_would_fill_the_memory(copy, stored, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"total": 10**9}))
    deep = "(a" * 20_000 + ")" * 20_000
    with forging(folder := copy(stored)) as (header, arrays):
        for form, trees in forests_by_form(arrays).items():
            arrays |= arrays_by_form({form: Forest.of([Tree.parse(deep), *trees[1:]])})
        if "model" in header["info"]:
            [trees] = header["info"]["model"]["examples"]["trees"].values()
            trees[0] = deep
    with pytest.raises(InputError, match="may take 3 GB"):
        load_model(folder)


def test_a_newer_format(copy):
    with forging(folder := copy("2/texts")) as (header, _):
        header["version"] = 99
    with pytest.raises(InputError, match="a newer format, version 99, .* upgrade treekernels"):
        load_model(folder)


def test_what_fails_only_in_a_kernel_is_blamed_on_the_model(copy):
    model = load_model(forge(copy("sets"), "tfidf", documents=-1))
    for call in (lambda: model.predict(["a"]), lambda: model.explain("a")):
        with pytest.raises(InputError, match="model: the model is damaged"):
            call()


def test_what_could_not_be_opened_is_not_saved(tmp_path):
    model = TextClassifier("long", config={"kernels": {"long": {"kernel": "tfidf", "words": 65}}})
    with pytest.raises(InputError, match="words is at most 64"):
        model.fit(["a b", "a c", "d b", "d c"], [0, 0, 1, 1]).save(tmp_path / "model")


def test_a_models_vectors_reach_no_other_model(models, copy):
    [(path, _)] = (item for item in models.items() if item[0].name == "auto")
    honest = load_model(path)
    texts = honest._model.examples.texts
    expected = load_model(path).decision_function(texts)
    with forging(folder := copy("auto")) as (_, arrays):
        arrays.update({name: -arrays[name] for name in arrays if name.startswith("tokens")})
    assert not np.allclose(load_model(folder).decision_function(texts), expected)
    np.testing.assert_array_equal(honest.decision_function(texts), expected)
