"""Whether an explanation's top words carry the decision: delete them, and decide again.

    python benchmarks/explanations.py FOLDER
    python benchmarks/explanations.py FOLDER --develop 300

FOLDER is as for few_labels.py. With --develop, training rows stand in for the test rows.
"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from few_labels import TASKS, data_of
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from treekernels import TextClassifier
from treekernels.explain.matches import word_places

DELETED = 3
LENGTHS = range(6, 31)  # in words: something must be left, and occlusion decides once for each


def words_of(text: str) -> list[str]:
    return [text[start:end].lower() for start, end in word_places(text)]


def without(text: str, words: Iterable[int]) -> str:
    for start, end in sorted((word_places(text)[at] for at in words), reverse=True):
        text = text[:start] + text[end:]
    return " ".join(text.split())


class BagOfWords:
    """Logistic regression on TF-IDF. A word counts for its value times its coefficient."""

    def __init__(self, texts: list[str], labels: list[str]) -> None:
        self.vectors = TfidfVectorizer(analyzer=words_of)
        fitted = LogisticRegression(C=10).fit(self.vectors.fit_transform(texts), labels)
        self.coefficients = dict(zip(fitted.classes_, fitted.coef_, strict=True))

    def weights(self, text: str, label: str, against: str) -> list[float]:
        values = self.vectors.transform([text]).toarray()[0]
        terms = values * (self.coefficients[label] - self.coefficients[against])
        known, words = self.vectors.vocabulary_, words_of(text)
        return [terms[known[word]] / words.count(word) if word in known else 0 for word in words]


def trials(model: Any, bag: BagOfWords, text: str, random: Any) -> Iterator[dict[str, Any]]:
    why, words = model.explain(text), words_of(text)
    contrast, classes = why.contrast, model.classes_.tolist()

    def margins(deletions: Iterable[Iterable[int]]) -> np.ndarray:
        values = model.decision_function([without(text, each) for each in deletions])
        return values[:, classes.index(why.label)] - values[:, classes.index(contrast.against)]

    rankings = {
        "explain": [word.contribution for word in contrast.words],
        "bag of words": bag.weights(text, why.label, contrast.against),
        "random": random.random(len(words)),
        "occlusion": -margins([at] for at in range(len(words))),
    }
    tops = [np.argsort(np.negative(each), kind="stable")[:DELETED] for each in rankings.values()]
    for method, top, margin in zip(rankings, tops, margins(tops), strict=True):
        empty = [words[at] in ENGLISH_STOP_WORDS or not words[at][0].isalnum() for at in top]
        yield {
            "method": method,
            "fall": contrast.margin - margin,
            "reversed %": 100 * (margin < 0),
            "function words %": 100 * np.mean(empty),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    usual = ["uiuc", "emotion", "banking77"]
    parser.add_argument("--tasks", nargs="+", default=usual, choices=usual)
    parser.add_argument("--models", nargs="+", default=["auto", "csptk_sum_clct"])
    parser.add_argument("--rows", type=int, default=400, help="to train on")
    parser.add_argument("--texts", type=int, default=100, help="to explain")
    parser.add_argument("--develop", type=int, metavar="ROWS")
    given = parser.parse_args()
    for task in given.tasks:
        data, random = data_of(TASKS[task], given.folder, given.develop), np.random.default_rng(0)
        rows = [data.train[at] for at in random.permutation(len(data.train))[: given.rows]]
        texts, labels = [row.texts[0] for row in rows], [row.gold for row in rows]
        new = [row.texts[0] for row in data.test if len(row.texts[0].split()) in LENGTHS]
        new, bag = random.permutation(new)[: given.texts].tolist(), BagOfWords(texts, labels)
        for name in given.models:
            model = TextClassifier(name, config={"auto": {"candidates": {"trees": 0}}})
            model.fit(texts, labels)
            found = pd.DataFrame(row for text in new for row in trials(model, bag, text, random))
            by_method = found.groupby("method", sort=False)
            table, own = by_method.mean(), by_method.get_group("explain").fall.to_numpy()
            table["error of the difference"] = by_method.fall.agg(
                lambda f, own=own: (f - own).sem()
            )
            print(f"{task}, {name}\n{table.round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
