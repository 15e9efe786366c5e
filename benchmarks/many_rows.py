"""`auto` on thousands of rows and on documents, beside TF-IDF with a linear SVM and pooled vectors.

    python benchmarks/many_rows.py FOLDER [--tasks emotion movies] [--rows 1000 4000] [--develop]

Each fit runs in a new process with one thread, so nothing is encoded or loaded beforehand. The
baselines choose C by cross-validation. The documents come from the default run's archive.
"""

import argparse
import html
import multiprocessing
import os
import re
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from few_labels import TASKS, data_of
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC

from treekernels import TextClassifier
from treekernels.encoders.onnx_bert import ENGLISH
from treekernels.encoders.transformer import Transformer
from treekernels.models.config import default_config
from treekernels.trees.tokens import tokens_of
from treekernels.utils.downloads import cache_folder, fetch_unpacked, made_once
from treekernels.utils.streams import members
from treekernels.utils.vectors import shuffled

DOCUMENTS = "movies", "reuters"
TOPICS = 8  # of Reuters: the commonest, among the stories that have only one
HELD_OUT = 0.2


def nltk_files():
    """Map each file of the two collections to its text."""
    wanted = re.compile(r"corpora/((?:movie_reviews/(?:pos|neg)|reuters)/.*)$").search

    def unpack(archive, folder):
        for name, content in members(archive, wanted):
            (folder / wanted(name)[1].replace("/", " ")).write_bytes(content)

    def make(folder):
        given = default_config()["inputs"]["nltk_data"]
        fetch_unpacked(
            "nltk_data", folder, unpack, sha256=given["sha256"], sources=given["sources"]
        )

    files = sorted(made_once(cache_folder() / "benchmark-documents", make).iterdir())
    return {file.name: html.unescape(file.read_text("latin-1")) for file in files}


def split(rows, seed):
    rows = [rows[at] for at in shuffled(len(rows), seed)]
    return rows[(held := round(HELD_OUT * len(rows))) :], rows[:held]


def rows_of(task, folder):
    """The training rows and the test rows, each a text and a label."""
    if task == "movies":
        files = nltk_files().items()
        return split([(text, name.split()[1]) for name, text in files if "movie" in name], 0)
    if task == "reuters":
        files = nltk_files()
        lines = [line.split() for line in files["reuters cats.txt"].splitlines()]
        single = [line for line in lines if len(line) == 2]
        topics, counts = np.unique([topic for _, topic in single], return_counts=True)
        kept = set(topics[np.argsort(-counts)[:TOPICS]])
        return [
            [
                (files[f"reuters {name.replace('/', ' ')}"], topic)
                for name, topic in single
                if topic in kept and name.startswith(part)
            ]
            for part in ("training", "test")
        ]
    whole = {"train": "data://banking77/train.csv", "train_labels": None} if "77" in task else {}
    data = data_of(TASKS[task] | whole, folder, None)
    return [[(row.texts[0], row.gold) for row in rows] for rows in (data.train, data.test)]


def cpu(call, *arguments):
    start = time.process_time()
    return call(*arguments), time.process_time() - start


def auto(encoder, texts, labels, new, name="auto", landmarks="auto"):
    unfitted = TextClassifier(name, config={"encoder": {"model": encoder}}, landmarks=landmarks)
    model, training = cpu(unfitted.fit, texts, labels)
    predicted, predicting = cpu(model.predict, new)
    with TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        size = sum(file.stat().st_size for file in Path(folder, "model").iterdir())
    shares = " ".join(f"{name}={value:.2g}" for name, value in model.best_params_.items())
    return predicted, training, predicting, size / 1e6, 100 * model.cv_score_, shares


def tfidf(_, texts, labels, new):
    """By cross-validation, it takes words alone, pairs of tokens too, or words and characters."""
    words = TfidfVectorizer(sublinear_tf=True)
    pairs = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), token_pattern=r"\w+|\S")
    both = make_union(
        TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2)),
        TfidfVectorizer(sublinear_tf=True, ngram_range=(2, 5), analyzer="char_wb"),
    )
    searches = [
        (
            GridSearchCV(LinearSVC(), {"C": [0.3, 1, 3]}, cv=3).fit(
                each.fit_transform(texts), labels
            ),
            each,
        )
        for each in (words, pairs, both)
    ]
    best, vectorizer = max(searches, key=lambda each: each[0].best_score_)
    return (best.predict(vectorizer.transform(new)),)


def pooled(name, texts, labels, new):
    """Its seconds are the encoder's alone: from tokens to the mean of the last layer."""
    encoder = Transformer(name, threads=1)

    def encoded(texts):
        tokens, size = list(map(tokens_of, texts)), 2048 if len(texts[0]) < 500 else 256
        bands = (encoder.encode(tokens[at : at + size], []) for at in range(0, len(texts), size))
        vectors = np.array([each.pooled for band in bands for each in band])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    (features, training), (others, predicting) = cpu(encoded, texts), cpu(encoded, new)
    search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": [3, 30]}, cv=3)
    return search.fit(features, labels).predict(others), training, predicting


MODELS = {each.__name__: each for each in (auto, tfidf, pooled)}
MODELS |= {"treeless": partial(auto, name="auto_treeless"), "exact": partial(auto, landmarks=None)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", nargs="+", default=[*TASKS, *DOCUMENTS])
    parser.add_argument("--models", nargs="+", default=["auto", "tfidf", "pooled"], choices=MODELS)
    parser.add_argument("--rows", nargs="+", type=int, default=[None], help="to draw for training")
    parser.add_argument("--draws", type=int, default=1)
    parser.add_argument("--encoder", default=ENGLISH, help="a name or a folder")
    parser.add_argument("--develop", action="store_true", help="score on held-out training rows")
    given, os.environ["OMP_NUM_THREADS"] = parser.parse_args(), "1"
    print("task rows model accuracy training predicting MB printed shares".replace(" ", "\t"))
    for task in given.tasks:
        train, test = rows_of(task, given.folder)
        train, test = split(train, 1) if given.develop else (train, test)
        new, gold = map(list, zip(*test, strict=True))
        for count, draw, name in product(given.rows, range(given.draws), given.models):
            drawn = [train[at] for at in np.sort(shuffled(len(train), draw)[:count])]
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                texts, labels = map(list, zip(*drawn, strict=True))
                job = process.submit(MODELS[name], given.encoder, texts, labels, new)
            predicted, *figures = job.result()
            figures = [100 * np.mean(predicted == np.array(gold)), *figures]
            shown = (each if isinstance(each, str) else f"{each:.1f}" for each in figures)
            print(task, len(drawn), name, *shown, sep="\t", flush=True)


if __name__ == "__main__":
    main()
