"""What happens round a model: building its space, notices, and comparing in threads."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest
from samples import FOLDER, LABELS, TEXTS, random_trees

from treekernels import PTK, InputError, TextClassifier, default_space
from treekernels.kernels.ngrams import BagOfWords
from treekernels.models import inputs, texts, values
from treekernels.models.config import model_config
from treekernels.models.registry import Part


def test_offline_nothing_is_said_to_be_built(cache, monkeypatch, caplog):
    monkeypatch.delenv("TREEKERNELS_SPACE", raising=False)
    monkeypatch.setenv("TREEKERNELS_OFFLINE", "1")
    with pytest.raises(InputError, match="downloads are off"):
        default_space()
    assert "Building" not in caplog.text


@pytest.mark.parametrize(
    ("threads", "shards", "jobs"), [(None, 1, 8), (2, 1, 2), (None, 32, 3), (2, 32, 2)]
)
def test_a_space_takes_the_cores_that_memory_allows(
    cache, monkeypatch, caplog, threads, shards, jobs
):
    def build(*_, **settings):
        raise InputError(f"{settings['jobs']} jobs")

    monkeypatch.setattr("treekernels.space.build.build_space", build)
    monkeypatch.setattr("treekernels.space.chunks.counting_shards", lambda _: shards)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=13 * 10**9))
    monkeypatch.setattr(inputs, "usable_threads", lambda wanted: wanted % 9)
    config = model_config({"corpus": {"files": [str(FOLDER / "corpus.txt")]}})
    with pytest.raises(InputError, match=f"^{jobs} jobs"):
        len(inputs.ConfigInputs(config, threads=threads).space)
    assert "Building" in caplog.text


def test_markup_gets_one_notice_in_python(caplog):
    texts._warn_once.cache_clear()
    model = TextClassifier("tfidf").fit(TEXTS, LABELS)
    model.predict(["Is a < b?"])
    assert "<b>" not in caplog.text
    model.predict(["Who is <i>she</i>?", "Who?<br>"])
    assert caplog.text.count("tags such as <b>") == 1


def test_kernels_side_by_side_give_the_same_bits(monkeypatch):
    monkeypatch.setattr(values, "usable_threads", lambda _: 2)
    trees = random_trees(values.WORTH_THREADS, "lct", "abcde", ["nsubj", "dobj"])
    kernels = {"ptk": PTK(), "bow": BagOfWords(), "other": PTK(lam=0.9)}
    parts = [Part(name, kernel, "lct", "matrix") for name, kernel in kernels.items()]
    together = threading.Barrier(2, timeout=60)

    def comparison(kernel):
        def compare(new):
            if isinstance(kernel, PTK):
                together.wait()
            return kernel(new, trees[:5])

        return compare

    found = values.compared(parts, [trees] * 3, {n: comparison(k) for n, k in kernels.items()})
    assert list(found) == list(kernels)
    assert all(np.array_equal(found[name], k(trees, trees[:5])) for name, k in kernels.items())
