"""How many flipped labels `audit` finds, beside cross-validated logistic regression.

    python benchmarks/audit.py FOLDER CACHE

5% of a sample's rows get another class, drawn evenly. Each method ranks the rows by the held-out
probability of their label. The rivals have 5 folds, and the C that finds most flips.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from label_tasks import Sample, arguments, sample_of
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_union

from treekernels.analysis.outcomes import outcomes_for

FLIPPED, COSTS = 0.05, (1, 10, 100)


def flipped(gold: np.ndarray, seed: int) -> np.ndarray:
    random, (classes, own) = np.random.default_rng(seed), np.unique(gold, return_inverse=True)
    rows = random.choice(len(own), round(FLIPPED * len(own)), replace=False)
    own[rows] += random.integers(1, len(classes), len(rows))
    return classes[own % len(classes)]


def tfidf(sample: Sample) -> np.ndarray:
    """TF-IDF vectors of word and character n-grams, rotated into one dimension for each row."""
    union = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    vectors = union.fit_transform(sample.texts.strings)
    values, axes = np.linalg.eigh((vectors @ vectors.T).toarray() / 2)
    return (axes * np.sqrt(values.clip(0))).astype(np.float32)


def logistic_doubts(vectors: np.ndarray, given: np.ndarray, C: float) -> np.ndarray:
    doubt = np.empty(len(given))
    for train, held in KFold(5, shuffle=True, random_state=0).split(given):
        model = LogisticRegression(C=C, max_iter=500).fit(vectors[train], given[train])
        own = given[held, None] == model.classes_
        doubt[held] = 1 - (model.predict_proba(vectors[held]) * own).sum(axis=1)
    return doubt


def trials(sample: Sample, seeds: int) -> Iterator[dict[str, Any]]:
    rivals = {"sentence vector": sample.sentence_vectors, "TF-IDF": tfidf(sample)}
    for seed in range(seeds):
        wrong = (labels := flipped(sample.gold, seed)) != sample.gold
        model = sample.fit(np.arange(len(labels)), labels)
        held_out = outcomes_for(model)(model, sample.texts, model.record.decisions, labels)
        doubt, listed = held_out.doubts()
        shares = {"rows listed": listed.mean(), "flips listed": listed[wrong].mean()}
        yield {"method": "audit", "C": 0} | scores(doubt, wrong) | shares
        for (name, vectors), C in product(rivals.items(), COSTS):
            yield {"method": name, "C": C} | scores(logistic_doubts(vectors, labels, C), wrong)


def scores(doubt: np.ndarray, wrong: np.ndarray) -> dict[str, float]:
    """The share of flips among as many first rows as there are flips, and the average precision."""
    first = wrong[np.argsort(-doubt, kind="stable")][: wrong.sum()]
    return {"first": first.mean(), "AP": average_precision_score(wrong, doubt)}


def main() -> None:
    tasks = ["uiuc", "banking77", "counterfactual", "reviews", "emotion"]
    given = arguments(__doc__.splitlines()[0], tasks, seeds=3)
    for task in given.tasks:
        found = pd.DataFrame(trials(sample_of(task, given), given.seeds))
        runs = found.groupby(["method", "C"], sort=False)
        table = 100 * runs.mean().assign(**{"± (first)": runs["first"].sem()})
        best = table.groupby("method", sort=False)["first"].idxmax()
        print(f"\n{task}\n{table.loc[best].round(1).to_string()}", flush=True)


if __name__ == "__main__":
    main()
