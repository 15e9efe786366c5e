"""Whether `auto`'s printed scores, intervals, probabilities and abstention hold on other rows.

    python benchmarks/trust.py FOLDER copies      the score and its interval, also with near-copies
    python benchmarks/trust.py FOLDER rare        a rare class's confidence against its precision
    python benchmarks/trust.py FOLDER unknown     held-out intents of Banking77 against known

Each fit sees only its rows. "Other rows" are the training file's, drawn like the training rows.
`--model tfidf_svm` gives those figures that scikit-learn's linear SVM has too, on the same draws.
"""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from few_labels import FOLDS, TASKS, TFIDF_SVM, data_of, model_of, sentence_vectors, tfidf_svm
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import cross_val_score

from treekernels import TextClassifier
from treekernels.utils.vectors import first_of_each, shuffled

FILES = TASKS | {
    "banking77": {"train": "banking77/train.csv", "test": "banking77/test.csv"},
    "sst": {"train": "sst/stsa.fine.train", "test": "sst/stsa.fine.test", "format": "label-first"},
}
RARE = {"reviews": "0", "counterfactual": "1", "uiuc": "HUM", "emotion": "anger"}
INTENTS = 10  # of Banking77, in each draw of `copies`


def arrays(rows) -> tuple[np.ndarray, np.ndarray]:
    return np.array([row.texts[0] for row in rows], object), np.array([row.gold for row in rows])


def with_typos(text: str, random: np.random.Generator) -> str:
    """Drop, double or replace one character in 30, and at least one."""
    letters = list(text)
    for at in random.choice(len(text), max(1, len(text) // 30), replace=False):
        letters[at] = random.choice(["", 2 * letters[at], chr(97 + random.integers(26))])
    return "".join(letters)


def copies(data, task: str, size: int, draw: int, given) -> Iterator[dict]:
    (texts, gold), random = arrays(data.train), np.random.default_rng(draw)
    classes = random.permutation(np.unique(gold))[:INTENTS]
    order = shuffled(len(gold), draw)
    order = order[np.isin(gold[order], classes)]
    drawn = first_of_each(gold[order], size)
    own, rest = order[drawn], order[~drawn]
    rest = rest[first_of_each(gold[rest], given.rows // len(classes))]
    # Each class counts as much as in training, also where few of its rows are left.
    weights = [np.sum(gold[own] == label) / np.sum(gold[rest] == label) for label in gold[rest]]
    added = {
        "none": [],
        "thanks": [f"{text} Thanks" for text in texts[own]],
        "typos": [with_typos(text, random) for text in texts[own]],
    }
    for kind, more in added.items():
        train = [*texts[own], *more], np.tile(gold[own], 1 + bool(more))
        model = model_of(given.model, None).fit(*train)
        other = model.score(texts[rest], gold[rest], sample_weight=weights)
        if given.model == TFIDF_SVM:
            printed = cross_val_score(model, *train, cv=FOLDS).mean()
            yield {"kind": kind, "printed": printed, "other rows": other}
            continue
        low, high = model.cv_interval_
        yield {"kind": kind, "printed": model.cv_score_, "other rows": other} | {
            "covered": low <= other <= high,
            "width": high - low,
        }


def rare(data, task: str, size: int, draw: int, given) -> Iterator[dict]:
    """The rare class has `size` rows, and its share alternates between 5% and 2%."""
    (texts, gold), label, share = arrays(data.train), RARE[task], (0.05, 0.02)[draw % 2]
    order = shuffled(len(gold), draw)
    few, others = order[gold[order] == label], order[gold[order] != label]
    count = min(round(size / share) - size, len(others) - given.rows)
    own, rest = [*few[:size], *others[:count]], [*few[size:][:150], *others[count:][: given.rows]]
    share, is_rare = size / len(own), gold[rest] == label
    weights = np.where(is_rare, share / is_rare.sum(), (1 - share) / (~is_rare).sum())
    model = model_of(given.model, None).fit(texts[own], gold[own])
    said = model.predict(texts[rest]) == label
    found = {"kind": "", "F1": f1_score(is_rare, said, sample_weight=weights)}
    if said.any():
        found["precision"] = np.average(is_rare[said], weights=weights[said])
    if said.any() and given.model != TFIDF_SVM:
        chances = model.predict_proba(texts[rest][said])[:, model.classes_.searchsorted(label)]
        found["confidence"] = np.average(chances, weights=weights[said])
    yield found


def unknown(data, task: str, size: int, draw: int, given) -> Iterator[dict]:
    """`task` is the number of known intents. The rows to tell apart are the test file's."""
    (texts, gold), (new, truth) = arrays(data.train), arrays(data.test)
    known = np.random.default_rng(draw).permutation(np.unique(gold))[: int(task)]
    order = shuffled(len(gold), draw)
    own = order[np.isin(gold[order], known) & first_of_each(gold[order], size)]
    order = shuffled(len(truth), 0)
    inside = np.isin(truth[order], known)
    rows = order[first_of_each(inside, given.rows // 2)]
    new, inside = new[rows], np.isin(truth[rows], known)
    if given.model == TFIDF_SVM:
        highest = tfidf_svm().fit(texts[own], gold[own]).decision_function(new).max(axis=1)
        yield {"kind": "", "highest decision": roc_auc_score(inside, highest)}
        return

    model = model_of(given.model, None).set_params(abstain=0.05).fit(texts[own], gold[own])._model
    judged = model.judge(model.texts(new))
    pooled = TextClassifier("ridge_sentence").fit(texts[own], gold[own])
    signs = {
        "abstention": judged.trust.sum(axis=1),
        "own confidence": model.confidence(judged.decisions).max(axis=1),
        "pooled confidence": pooled.predict_proba(new).max(axis=1),
        "nearest cosine": (sentence_vectors(new) @ sentence_vectors(texts[own]).T).max(axis=1),
    }
    withheld = model.reasons(judged) != ""
    shares = {"withheld": withheld[inside].mean(), "recall": withheld[~inside].mean()}
    yield {"kind": ""} | {name: roc_auc_score(inside, own) for name, own in signs.items()} | shares


TRIALS = {
    "copies": (copies, list(FILES), [8, 64]),
    "rare": (rare, list(RARE), [8, 16]),
    "unknown": (unknown, ["3", "10", "50"], [8, 64]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("trial", choices=TRIALS)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--tasks", nargs="+")
    parser.add_argument("--sizes", nargs="+", type=int, help="rows of a class")
    parser.add_argument("--draws", type=int, default=4)
    parser.add_argument("--rows", type=int, default=600, help="that each model is scored on")
    given, found = parser.parse_args(), []
    logging.disable(logging.WARNING)
    trial, tasks, sizes = TRIALS[given.trial]
    for task in given.tasks or tasks:
        data = data_of(FILES.get(task, FILES["banking77"]), given.folder, None)
        for size in given.sizes or sizes:
            for draw in range(given.draws):
                for figures in trial(data, task, size, draw, given):
                    found.append({"size": size, "task": task} | figures)
                    print(draw, found[-1], flush=True)
    table = 100 * pd.DataFrame(found).groupby(["size", "kind", "task"], sort=False).mean()
    means = table.groupby(["size", "kind"], sort=False).mean()
    print(table.round(1).to_string(), means.round(1).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
