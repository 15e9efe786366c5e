"""Each kind of model that a config can name, from Python and from the shell."""

import re
import shutil
from pathlib import Path

import numpy as np
import own_code
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from explanations import assert_explains
from samples import FOLDER, LABELS, NEW_PAIRS, NEW_TEXTS, PAIRS, SCORES, TEXTS
from sklearn.base import clone

from treekernels import (
    InputError,
    PairClassifier,
    PairRegressor,
    TextClassifier,
    cli,
    load_model,
)
from treekernels.models.config import model_config
from treekernels.models.learners import LEARNERS
from treekernels.models.registry import KERNELS
from treekernels.models.resolve import resolve
from treekernels.models.tasks import TASKS
from treekernels.storage.models import read_record

ROWS = {
    TextClassifier: (TEXTS, LABELS, NEW_TEXTS),
    PairRegressor: (PAIRS, SCORES, NEW_PAIRS),
    PairClassifier: (PAIRS, ["alike" if s > 2.5 else "unlike" for s in SCORES], NEW_PAIRS),
}
NAMES = {
    TextClassifier: """
        sstk_grct stk_lct ptk_loct sptk_lct csptk_sum_clct csptk_fadd_clct csptk_mine_cgrct
        add radd fadd rfadd lin_bow tfidf pooled weighted_add dt_ptk_lct ctx_sptk_lct
        tuned_sptk_lct tuned_tfidf tuned_pooled tuned_dt_sptk_lct tuned_ctx_csptk_sum_clct mixed
        ptk_tokens ridge_ctx_sptk_tokens+ngrams ridge_tuned_sptk_lct
        mult+tensor+lexfunc+csptk_tensor_clct+csptk_lexfunc_clct+labels
    """,
    PairRegressor: """
        ptk_grct tfidf pooled add dt_ptk_grct align_words ctx_align_phrases tuned_sptk_grct svr_bow
        svr_tfidf+tuned_ptk_grct+align_phrases svr_pooled+ctx_weighted_add+fadd mixed_pairs
    """,
    PairClassifier: "svm_bow svm_align_words+csptk_dilation_cgrct mixed_pairs",
}
MODELS = [(estimator, name) for estimator, names in NAMES.items() for name in names.split()]
UNTUNED = "syntax_weight", "lam", "terminal_factor", "same_pos", "smooth_leaves", "threshold"


@pytest.fixture(scope="module")
def settings(tmp_path_factory, small_parser, tiny_encoder):
    """A config whose space and matrices go into a cache of their own."""
    folder = tmp_path_factory.mktemp("config")
    source = "def larger(head, modifier):\n    return head.clip(modifier)\n"
    (folder / "mine.py").write_text(Path(own_code.__file__).read_text() + source)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TREEKERNELS_CACHE", str(folder))
        patch.setattr("signal.signal", lambda *_: None)
        yield {
            "corpus": {"files": [str(FOLDER / "corpus.txt")]},
            "space": {"min_count": 2, "dim": 12},
            "parser": "spacy",
            "spacy": {"folder": str(small_parser.folder)},
            "encoder": {"model": str(tiny_encoder)},
            "composition": {"mine": {"file": str(folder / "mine.py"), "function": "larger"}},
            "kernels": {"labels": {"file": str(folder / "mine.py"), "class": "SharedLabels"}},
            "full_additive": {"sentences": 30, "min_count": 1, "min_phrases": 15},
            "distributed": {"dim": 64},
            "svm": {"C": [1, 10], "gamma": [0.3], "folds": 2},
            "svr": {"C": [1, 10], "epsilon": [0.1], "gamma": [0, 0.3], "folds": 2},
            "tuning": {"kernel": {option: [] for option in UNTUNED} | {"layer": [1]}},
            "combinations": {
                "mixed": ["tuned_ptk_lct", "sptk_grct", "tfidf", "bow", "add", "pooled"],
                "mixed_pairs": ["tuned_ptk_grct", "bow", "rel_ctx_sptk_grct", "diff_pooled"],
            },
        }


def outputs(model, rows):
    return getattr(model, "decision_function", model.predict)(rows)


def run(*arguments, status=0):
    result = CliRunner().invoke(cli.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def train(folder, settings, estimator, *options, status=0):
    """`treekernels train` on the sample's rows, into the folder `trained`."""
    X, y, _ = ROWS[estimator]
    table = pd.DataFrame(X, columns=["text"] if X is TEXTS else ["text_a", "text_b"])
    table.assign(**{"score" if y is SCORES else "label": y}).to_csv(folder / "train.csv")
    if settings:
        (folder / "config.yaml").write_text(yaml.safe_dump(settings))
        options = "--configfile", folder / "config.yaml", *options
    return run("train", folder / "train.csv", "--out", folder / "trained", *options, status=status)


def assert_explained(model, text):
    assert "<svg" in assert_explains(model, text).to_html()


def test_the_names_cover_both_tables(settings):
    config = model_config(settings)
    specs = [resolve(name, estimator._TASK, config) for estimator, name in MODELS]
    specs += [resolve("auto", task, config) for task in TASKS.values()]  # in test_structure.py
    assert {spec.training.learner for spec in specs} == LEARNERS.keys()
    assert {kernel.type for spec in specs for kernel in spec.kernels} == KERNELS.keys()


@pytest.mark.parametrize(("estimator", "name"), MODELS)
def test_python_and_the_shell_store_the_same_model(settings, tmp_path, estimator, name):
    (X, y, new), operator = ROWS[estimator], settings["composition"]["mine"]["file"]
    model = estimator(name, config=settings).fit(X, y)
    expected = outputs(model, new)
    assert np.ptp(expected) > 0.01
    model.save(tmp_path / "saved")
    assert name in train(tmp_path, settings, estimator, "--model", name)
    own = {"operator_file": operator, "encoder_folder": settings["encoder"]["model"]}
    own["parser_folder"] = settings["spacy"]["folder"]
    for folder in (tmp_path / "saved", tmp_path / "trained"):
        copy = shutil.copytree(folder, tmp_path / "elsewhere" / folder.name)
        shutil.rmtree(folder)
        loaded = load_model(copy, **own)
        np.testing.assert_allclose(outputs(loaded, new), expected, atol=1e-6)
        assert (type(loaded), loaded.best_params_) == (estimator, model.best_params_)
        assert loaded.cv_score_ == pytest.approx(model.cv_score_)
        assert len(loaded.predict([])) == 0
    if estimator is TextClassifier:
        assert_explained(loaded, new[0])
    # Its parameters describe it well enough to train it again, and to store it again.
    np.testing.assert_allclose(outputs(clone(loaded).fit(X, y), new), expected, atol=1e-6)
    loaded.save(copy)
    again = load_model(copy, **own)
    np.testing.assert_allclose(outputs(again, new), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (TextClassifier, "tuned_sptk_lct"),
        (TextClassifier, "tfidf"),
        (PairRegressor, "svr_bow+ptk_grct"),
        (PairClassifier, "svm_bow+ptk_grct"),
    ],
)
def test_landmarks(settings, tmp_path, estimator, name):
    X, y, new = ROWS[estimator]
    model = estimator(name, config=settings, landmarks=7).fit(X, y)
    train(tmp_path, settings, estimator, "--model", name, "--landmarks", 7)
    assert read_record(tmp_path / "trained").landmarks == 7
    loaded = load_model(tmp_path / "trained", parser_folder=settings["spacy"]["folder"])
    np.testing.assert_allclose(outputs(loaded, new), outputs(model, new), atol=1e-6)
    if estimator is TextClassifier:
        assert len(loaded.explain(new[0]).contrast.examples) == 7
        assert_explained(loaded, new[0])


def test_a_stored_operator_runs_only_when_its_file_is_named(settings, tmp_path):
    train(tmp_path, settings, TextClassifier, "--model", "csptk_mine_clct")
    model, file = tmp_path / "trained", settings["composition"]["mine"]["file"]
    assert file not in (model / "header.json").read_text()
    command = "explain", model, NEW_TEXTS[0], "--parser-folder", settings["spacy"]["folder"]
    assert "--operator-file" in run(*command, status=1)
    assert run(*command, "--operator-file", file).startswith("HUM against")


def test_a_config_decides_what_the_caller_leaves_open(settings, tmp_path, small_space):
    settings = settings | {"kernel": {"lam": 0.2}, "per_kernel": {"sptk": {"mu": 0.3}}}
    settings |= {"trees": {"collapsed": False}}
    options = "--mu", 0.4, "--folds", 5, "--space", small_space, "--parser", "spacy"
    train(tmp_path, settings, TextClassifier, "--model", "sptk_grct", *options)
    model = load_model(tmp_path / "trained", parser_folder=settings["spacy"]["folder"])
    [part] = model._model.parts
    assert (part.kernel.lam, part.kernel.mu, part.form) == (0.2, 0.4, "grct")
    assert (model.C, model.folds, model.collapsed) == ((1, 10), 5, False)
    model = TextClassifier("ptk_lct", C=7, config=tmp_path / "config.yaml").fit(TEXTS, LABELS)
    assert (model.best_params_, model._model.record.folds) == ({"C": 7}, 2)


def test_a_loaded_model_trains_again_with_other_parameters_and_no_config(settings, tmp_path):
    settings = settings | {"trees": {"collapsed": False}}
    TextClassifier("tuned_ptk_lct", config=settings).fit(TEXTS, LABELS).save("model")
    assert "mine.py" not in (tmp_path / "model/header.json").read_text()
    model = load_model("model", parser_folder=settings["spacy"]["folder"])
    model.set_params(folds=5, collapsed=True).fit(TEXTS, LABELS)
    assert (model._model.record.folds, model._model.spec.collapsed) == (5, True)
    assert repr(model.kernel) == "ModelSpec('tuned_ptk_lct')"


@pytest.mark.parametrize(
    ("estimator", "options", "cause"),
    [
        (TextClassifier, "--model ptk", "unknown kernel 'ptk'; expected"),
        (TextClassifier, "--model mixd", "did you mean 'mixed'"),
        (TextClassifier, "--model ptk_lct+ptk_lct", "names a kernel twice"),
        (TextClassifier, "--model svr_bow", "no model for texts with classes; leave out svr_"),
        (PairClassifier, "--model ptk_grct", "no model for pairs with classes; write svm_"),
        (PairRegressor, "--model rel_ptk_grct+ptk_grct", "under 'combinations'"),
        (TextClassifier, "--model align_words", "is for pairs"),
        (TextClassifier, "--model tuned_bow", "nothing that can be tuned"),
        (TextClassifier, "--model mixed --landmarks 5", "cannot take landmarks"),
        (TextClassifier, "--space absent", "auto has no use for --space"),
        (TextClassifier, "--model sptk_lct --layer 1", "has no use for --layer"),
        (TextClassifier, "--model ctx_sptk_lct --layer 9", "layer"),
        (TextClassifier, "--model sptk_lct --space absent", "absent: No such file"),
        (TextClassifier, "--model bow --configfile absent", "absent: No such file"),
    ],
)
def test_a_bad_name_or_flag_is_one_sentence(settings, tmp_path, estimator, options, cause):
    [line] = train(tmp_path, settings, estimator, *options.split(), status=1).splitlines()
    assert re.match(f"Error: .*{cause}", line)
    assert not (tmp_path / "trained").exists()


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (TextClassifier("ptk_lct", form="grct"), "give form only with a kernel"),
        (TextClassifier(form="grct"), "give form only with a kernel"),
        (TextClassifier("ptk_lct", config={"kernel": {"lamb": 1}}), "did you mean 'lam'"),
        (TextClassifier("ptk_lct", config=5), "config must be"),
        (PairRegressor("ptk_grct", C=2), "ptk_grct has no setting C"),
    ],
)
def test_bad_parameters(model, cause):
    with pytest.raises((InputError, TypeError), match=cause):
        model.fit(*ROWS[type(model)][:2])


def test_a_model_whose_encoder_has_moved(settings, tiny_encoder, tmp_path):
    config = settings | {"encoder": {"model": str(shutil.copytree(tiny_encoder, tmp_path / "a"))}}
    X, y, new = ROWS[TextClassifier]
    (model := TextClassifier("pooled", config=config).fit(X, y)).save(tmp_path / "model")
    folder = (tmp_path / "a").rename(tmp_path / "b")
    moved = load_model(
        tmp_path / "model", parser_folder=settings["spacy"]["folder"], encoder_folder=folder
    )
    assert outputs(moved, new) == pytest.approx(outputs(model, new), abs=1e-5)
