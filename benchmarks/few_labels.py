"""`auto` beside its baselines on the tasks of config/few-labels.yaml. Each fit sees only its rows.

    python benchmarks/few_labels.py FOLDER
    python benchmarks/few_labels.py FOLDER --develop 600 --models auto:no-trees auto:ENCODER
    python benchmarks/few_labels.py FOLDER --models auto setfit --sizes 8 --draws 3

`setfit` needs `pip install setfit`. A fit's seconds are CPU time with nothing encoded or parsed
beforehand only in a new process, so take them from a run with one task, size and draw.
"""

import argparse
import time
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from treekernels import TextClassifier
from treekernels.data import datasets
from treekernels.data.datasets import Dataset
from treekernels.data.rows import Shape
from treekernels.data.table import Layout
from treekernels.data.task_files import read_dataset
from treekernels.encoders.encoder import SentenceEncoder
from treekernels.encoders.onnx_bert import ENGLISH
from treekernels.kernels.pooled import Pooled
from treekernels.learning.metrics import measure
from treekernels.models.config import read_config
from treekernels.trees.forms import TOKENS, tree_of

CONFIG = read_config(Path(__file__).parents[1] / "config/few-labels.yaml")
TASKS = {name: task for name, task in CONFIG["tasks"].items() if task}
BINS = 10
TFIDF_SVM = "tfidf_svm"
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)  # for its cross-validated score


class SetFit:
    """As in its paper: 20 iterations of pairs, one epoch, and logistic regression."""

    def fit(self, texts: list[str], labels: list[str]) -> "SetFit":
        from datasets import Dataset
        from setfit import SetFitModel, Trainer, TrainingArguments

        self.classes_, numbers = np.unique(labels, return_inverse=True)
        self._model = SetFitModel.from_pretrained(ENGLISH)
        rows = Dataset.from_dict({"text": texts, "label": numbers.tolist()})
        with TemporaryDirectory() as scratch:
            how = TrainingArguments(
                scratch, num_iterations=20, save_strategy="no", report_to="none"
            )
            Trainer(self._model, how, train_dataset=rows).train()
        return self

    def predict_proba(self, texts: list[str]) -> np.ndarray:
        return np.asarray(self._model.predict_proba(texts))


def tfidf_svm() -> Pipeline:
    """TF-IDF of word and character n-grams, with a linear SVM in which all classes weigh alike."""
    ngrams = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    return make_pipeline(ngrams, LinearSVC(class_weight="balanced", random_state=0))


def sentence_vectors(texts: list[str]) -> np.ndarray:
    return Pooled(SentenceEncoder(ENGLISH)).vectors(tree_of(t, TOKENS, False) for t in texts)


def model_of(name: str, metric: str | None):
    if name == "setfit":
        return SetFit()
    if name == TFIDF_SVM:
        return tfidf_svm()
    if name == "logistic":
        return make_pipeline(FunctionTransformer(sentence_vectors), LogisticRegression(C=10))
    name, _, variant = name.partition(":")
    changes = {
        "": {},
        "no-names": {"label_names": False},
        "no-trees": {"candidates": {"trees": 0}},
        "no-weights": {"word_weights": False},
    }
    auto = changes.get(variant, changes["no-trees"] | changes["no-weights"])
    encoder = {} if variant in changes else {"model": variant}
    return TextClassifier(name, metric=metric, config={"encoder": encoder, "auto": auto})


def data_of(task: dict, folder: Path, develop: int | None) -> Dataset:
    """To develop on, some training rows stand in for the test rows."""
    train, test, labels = (
        task.get(key) and str(folder / task[key].removeprefix("data://"))
        for key in ("train", "test", "train_labels")
    )
    layout = Layout(
        labels=labels, **{f.name: task[f.name] for f in fields(Layout) if f.name in task}
    )
    data = read_dataset(train, test, layout, Shape())
    data = datasets.held_out(data, task["hold_out"], 0) if "hold_out" in task else data
    if develop:
        share = min(develop / len(data.train), 0.3)
        data = datasets.held_out(Dataset(data.train, []), share, 1)
    return data


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """Over bins of equal width."""
    bins = np.digitize(confidence, np.arange(1, BINS) / BINS)
    return abs(np.bincount(bins, confidence - right)).sum() / len(right)


def answers(model, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each text's class, and its probability if the model has any, from one pass."""
    if isinstance(model, TextClassifier):  # which may prefer a rare class to the likeliest
        decisions = model._model.decide(model._model.texts(texts))
        chances = model._model.confidence(decisions)
    elif hasattr(model, "predict_proba"):
        decisions = chances = model.predict_proba(texts)
    else:
        return model.predict(texts), np.full(len(texts), np.nan)
    best = decisions.argmax(axis=1)
    return model.classes_[best], chances[range(len(texts)), best]


def trial(name: str, data: Dataset, metric: str | None) -> dict[str, float]:
    (texts, labels), (new, gold) = (
        ([row.texts[0] for row in rows], [row.gold for row in rows])
        for rows in (data.train, data.test)
    )
    start = time.process_time()
    model = model_of(name, metric).fit(texts, labels)
    seconds, (predicted, confidence) = time.process_time() - start, answers(model, new)
    metric, validated = metric or "accuracy", 100 * getattr(model, "cv_score_", np.nan)
    if name == TFIDF_SVM:
        held_out = cross_val_predict(model, texts, labels, cv=FOLDS)
        validated = measure(metric, np.array(labels), held_out)
    return {
        "score": measure(metric, np.array(gold), predicted),
        "calibration": float(calibration_error(confidence, predicted == gold)),
        "cross-validated": validated,
        "seconds": seconds,
        "trees": getattr(model, "best_params_", {}).get("trees", 0) > 0,
        "word weights": getattr(model, "best_params_", {}).get("word_weights", 0),
    }


def paired_gains(trials: pd.DataFrame, model: str) -> pd.DataFrame:
    """The model's mean gain over each other one on the same draws, with its standard error."""
    scores = trials.pivot_table("score", ["size", "task", "draw"], "model", sort=False)
    gains = scores.drop(columns=model).rsub(scores[model], axis=0)
    return gains.groupby(["size", "task"], sort=False).agg(["mean", "sem"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", nargs="+", default=list(TASKS), choices=TASKS)
    usual = [
        "csptk_sum_clct",
        TFIDF_SVM,
        "ridge_ngrams",
        "logistic",
        "ridge_sentence",
        "auto:no-names",
        "auto:no-weights",
        "auto",
    ]
    parser.add_argument("--models", nargs="+", default=usual)
    parser.add_argument("--sizes", nargs="+", type=int, default=[8, 64], help="rows of a class")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--develop", type=int, metavar="ROWS", help="score on training rows")
    given, trials = parser.parse_args(), []
    for task in given.tasks:
        data = data_of(TASKS[task], given.folder, given.develop)
        whole = "per_class" not in TASKS[task]  # a published split, which stands for the largest
        for size in given.sizes[-1:] if whole else given.sizes:
            for draw in range(1 if whole else given.draws):
                drawn = data if whole else datasets.with_few(data, size, draw)
                for name in given.models:
                    found = trial(name, drawn, TASKS[task].get("metric"))
                    trials.append({"task": task, "size": size, "draw": draw, "model": name} | found)
                    print(trials[-1], flush=True)
    for column in ("score", "cross-validated", "calibration", "seconds", "trees", "word weights"):
        table = pd.DataFrame(trials).pivot_table(column, ["size", "model"], "task", sort=False)
        print(f"\n{column}\n{table.assign(mean=table.mean(axis=1)).round(3).to_string()}")
    if "auto" in given.models and len(given.models) > 1:
        print(f"\nauto's gain\n{paired_gains(pd.DataFrame(trials), 'auto').round(1).to_string()}")


if __name__ == "__main__":
    main()
