"""A kernel and a similarity that a config names in a file, and the consent to run that again."""

import pickle
import shutil
import subprocess
import sys

import numpy as np
import own_code
import pytest
from explanations import assert_explains
from forests import LEMMAS, SPACE
from forged_models import forge
from own_code import SharedLabels, same_initial
from samples import random_trees
from sklearn.base import clone

from treekernels import (
    CSPTK,
    SPTK,
    InputError,
    PairRegressor,
    TextClassifier,
    bundle,
    load_model,
)
from treekernels.kernels.user_code import UserCode
from treekernels.models.config import model_config
from treekernels.models.resolve import resolve
from treekernels.models.tasks import TEXT_CLASSES

TREES = random_trees(36, "clct", [*LEMMAS[:6], "a", "an", "be"], "ab")
X, Y, NEW = TREES[:30], [0, 1, 2] * 10, TREES[30:]


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SPACE.save("space")
    shutil.copy(own_code.__file__, "kernels.py")
    source = "from own_code import same_initial\nopen('was run', 'w').close()\n"
    (tmp_path / "similarity.py").write_text(source)
    similarity = {"file": "similarity.py", "function": "same_initial"}
    kernels = {
        "labels": {"file": "kernels.py", "class": "SharedLabels", "options": {"decay": "9e-1"}},
        "smoothed": {"file": "kernels.py", "class": "Smoothed", "space": True},
        "spelt": {"kernel": "sptk_clct", "similarity": similarity, "mu": 0.7},
        "composed": {"kernel": "csptk_sum_clct", "similarity": similarity},
    }
    return {"kernels": kernels, "space": {"vectors": "space"}, "svm": {"C": [3], "folds": 2}}


@pytest.mark.parametrize(
    ("name", "kernel"),
    [
        ("labels", SharedLabels(0.9)),
        ("smoothed", SPTK(SPACE)),
        ("spelt", SPTK(similarity=same_initial, mu=0.7)),
        ("composed", CSPTK(SPACE, similarity=same_initial)),
        ("labels+spelt", SharedLabels(0.9) + SPTK(similarity=same_initial, mu=0.7)),
    ],
)
def test_the_name_is_the_object_and_can_be_saved(config, name, kernel, caplog):
    given = TextClassifier(kernel, C=3, folds=2).fit(X, Y)
    model, expected = TextClassifier(name, config=config).fit(X, Y), given.decision_function(NEW)
    model.save("model")
    loaded = load_model("model", operator_file=["similarity.py", "kernels.py"])
    for each in (model, loaded, clone(loaded).fit(X, Y)):
        np.testing.assert_allclose(each.decision_function(NEW), expected, atol=1e-3)
    copy = pickle.loads(pickle.dumps(loaded))
    assert np.array_equal(copy.decision_function(NEW), loaded.decision_function(NEW))
    found, wanted = (assert_explains(each, NEW[0]).contrast.words for each in (loaded, given))
    if "+" not in name:  # whose terms are explained one by one
        assert [w.contribution for w in found] == pytest.approx([w[0] for w in wanted], abs=1e-3)
    assert "is not the file" not in caplog.text


def test_only_those_that_ask_for_it_get_a_word_space(config):
    specs = resolve("+".join(config["kernels"]), TEXT_CLASSES, model_config(config)).kernels
    assert [spec.needs_space for spec in specs] == [False, True, False, True]
    with pytest.raises(InputError, match="spelt has no use for --encoder"):
        resolve("spelt", TEXT_CLASSES, model_config(config), encoder="other")


def test_it_scores_pairs(config):
    pairs = list(zip(X, X[::-1], strict=True))
    model = PairRegressor("labels", config=config).fit(pairs, np.arange(30))
    np.testing.assert_allclose(model.predict(pairs), SharedLabels(0.9)(X, X[::-1]).diagonal())


@pytest.mark.parametrize("store", [TextClassifier.save, bundle])
def test_a_stored_model_runs_only_the_files_that_are_named(config, store, tmp_path, caplog):
    store(model := TextClassifier("labels+spelt", config=config).fit(X, Y), "model")
    (tmp_path / "was run").unlink()
    assert "similarity.py" not in (tmp_path / "model/header.json").read_text()
    forge(tmp_path / "model", "user operator", file=[str(tmp_path / "similarity.py")])
    with pytest.raises(InputError, match="uses 'SharedLabels'.*--operator-file"):
        load_model("model").predict(NEW)
    (tmp_path / "other.py").touch()
    with pytest.raises(InputError, match="other.py: there is no 'SharedLabels'"):
        load_model("model", operator_file="other.py").predict(NEW)
    bundle(load_model("model"), "again")
    assert not (tmp_path / "was run").exists()

    # The kernel's file has moved and changed.
    (tmp_path / "new.py").write_text((tmp_path / "kernels.py").read_text() + "# edited\n")
    loaded = load_model("again", operator_file=["new.py", "similarity.py"])
    assert np.array_equal(loaded.decision_function(NEW), model.decision_function(NEW))
    assert caplog.text.count("is not the file") == caplog.text.count("new.py is not the file") == 1
    shutil.copy("new.py", "copy.py")
    with pytest.raises(InputError, match="more than one 'SharedLabels'"):
        load_model("again", operator_file=["new.py", "copy.py"]).predict(NEW)


def test_a_stored_model_that_is_trained_again_keeps_the_new_files_checksum(
    config, tmp_path, caplog
):
    TextClassifier("labels", config=config).fit(X, Y).save("model")
    (tmp_path / "new.py").write_text((tmp_path / "kernels.py").read_text() + "# edited\n")
    load_model("model", operator_file="new.py").fit(X, Y).save("again")
    caplog.clear()
    for file in ("new.py", "kernels.py"):
        load_model("again", operator_file=file).predict(NEW)
    assert caplog.text.count("is not the file") == caplog.text.count("kernels.py is not the") == 1


def test_a_file_may_have_numba_cache_its_functions(tmp_path):
    file = tmp_path / "compiled.py"
    file.write_text("import numba\n\n@numba.njit(cache=True)\ndef twice(x):\n    return 2 * x\n")
    code = UserCode.of(file, "twice")
    later_job = "import pickle, sys; assert pickle.load(sys.stdin.buffer)(3) == 6"
    assert code(3) == 6
    subprocess.run([sys.executable, "-c", later_job], input=pickle.dumps(code), check=True)


def test_a_stored_model_cannot_have_another_of_the_files_names_called(config, tmp_path):
    TextClassifier("labels", config=config).fit(X, Y).save("model")
    forge(tmp_path / "model", "user operator", function="Counter")
    with pytest.raises(InputError, match="'Counter' in .*kernels.py: it is no subclass of Kernel"):
        load_model("model", operator_file="kernels.py").predict(NEW)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("labels", {"file": "absent.py"}, "'kernels.labels': there is no file absent.py"),
        ("labels", {"file": "broken.py"}, "broken.py cannot be run: ModuleNotFoundError"),
        ("labels", {"class": "Shared"}, "kernels.py: there is no 'Shared'"),
        ("labels", {"class": "Kernel"}, "no subclass of Kernel with a __call__"),
        ("labels", {"options": {"dekay": 1}}, "kernels.py: .*unexpected keyword argument 'dekay'"),
        ("smoothed", {"options": {"lam": -1}}, "'Smoothed' in .*kernels.py: lam must be"),
        ("labels", {"decay": 1}, "unknown config key 'kernels.labels.decay'"),
        ("labels", {"kernel": "ptk_lct"}, "unknown config key 'kernels.labels.kernel'"),
        ("labels", {"form": "path"}, "is for relations"),
        ("tuned_labels", {}, "list values in kernels.labels.tuning"),
        ("tuned_labels", {"options": {"a": "b"}, "tuning": {"a": [1]}}, "only in numbers"),
        ("spelt", {"kernel": "ptk_lct"}, "spelt has no option 'similarity'"),
        ("spelt", {"kernel": "ctx_sptk_lct"}, "takes no ctx_"),
    ],
)
def test_a_bad_entry_is_refused(config, name, changes, message, tmp_path):
    (tmp_path / "broken.py").write_text("import no_such_module\n")
    config["kernels"][name.removeprefix("tuned_")] |= changes
    with pytest.raises(InputError, match=message):
        TextClassifier(name, config=config).fit(X, Y)
