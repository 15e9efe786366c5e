"""The shards, memory and time that jobs ask for, and the forecast of a run."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from plans import DEFAULT, changed, of_kind, planned, sparse_file
from treekernels.parsing.choice import write_choice

from treekernels.data.datasets import Dataset, Row
from treekernels.models.model import model_spec
from treekernels.models.registry import kernel_spec
from treekernels.models.tasks import PAIR_SCORES, TEXT_CLASSES
from treekernels.pipeline import resources, stages, user_files
from treekernels.pipeline.forecast import forecast


def test_shards_follow_the_work(monkeypatch):
    def shards(config, kind):
        return (plan := planned(config)).shards[next(iter(of_kind(plan, kind)))]

    monkeypatch.setattr(user_files, "sha256", lambda path: Path(path).name)
    config = changed("corpus.files", [sparse_file("huge", 10e9)])
    config["tasks"]["uiuc"]["train"] = sparse_file("questions", 7e6)
    for kind, count in [(stages.ReadCorpus, 20), (stages.WordCounts, 20), (stages.KernelValues, 3)]:
        assert (shards(DEFAULT, kind), shards(config, kind)) == (1, count)
    config["tasks"]["uiuc"]["landmarks"] = 1000
    assert shards(config, stages.KernelValues) == 1


def told(monkeypatch, landmarks=None, memory=1e12, free=1e12, exists=lambda key: False):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=memory))
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free))
    for part, rows in (("train", 54_000), ("test", 6_000)):
        Path(part).write_text(
            "NUM:x How many of these made-up questions are there , then ?\n\n" * rows
        )
    task = {"train": "train", "test": "test", "models": ["lin_bow", "ptk_lct"]}
    plan = planned(changed("tasks.uiuc", task | {"format": "uiuc", "landmarks": landmarks}))
    return plan, list(forecast(plan, [plan.tasks["uiuc"]], exists))


def test_the_forecast(monkeypatch):
    plan, [line] = told(monkeypatch)
    assert "2 matrices of 60,000 x 60,000 to make. Disk: 28.8 GB, and up to 36.0 GB" in line
    [key] = plan[plan.tasks["uiuc"].trained["ptk_lct"]].kernels
    trees = SimpleNamespace(trees=sparse_file("trees", 42e6))  # ten times UIUC's largest
    asked = resources.request(resources.compute_shard(trees, plan[key], plan.shards[key]), 4)
    assert asked.mem_mb / 1000 - 0.05 < float(re.search(r"(\S+) GB for a Gram job", line)[1]) < 2
    assert "60,000 x 1,000 to make. Disk: 0.5 GB" in told(monkeypatch, 1000)[1][0]
    warnings = told(monkeypatch, memory=16e9, free=30e9)[1][1:]
    assert "set tasks.uiuc.landmarks" in warnings[0]
    assert "36.0 GB of disk, and 30.0 GB is free" in warnings[1]
    assert told(monkeypatch, memory=1, free=1, exists=bool)[1] == []
    assert "1 matrix of" in told(monkeypatch, exists=key.__ne__)[1][0]
    default = planned(DEFAULT)
    assert "not known until" in next(forecast(default, default.tasks.values(), lambda _: False))


@pytest.mark.parametrize(("name", "task"), [("lin_bow", TEXT_CLASSES), ("svr_bow", PAIR_SCORES)])
def test_training_asks_by_its_rows_however_many_landmarks(name, task):
    def asked(rows, landmarks):
        Dataset([Row(n, str(n % 5), ["a text"]) for n in range(rows)], []).save(f"rows{rows}")
        values = sparse_file("values", 4 * rows * (1 if task.scored else min(rows, landmarks)))
        input = SimpleNamespace(dataset=f"rows{rows}", kernels=[values], trees=[])
        spec = model_spec(name, task, DEFAULT)
        spec = spec._replace(training=spec.training.with_landmarks(landmarks))
        return resources.request(resources.train_model(input, SimpleNamespace(spec=spec), 1), 1)

    asks = [asked(*size).mem_mb for size in [(1500, 10**6), (20_000, 1000), (20_000, 3000)]]
    assert asks[0] < asks[1] < asks[2] < 5000


def test_requests_follow_the_input_and_the_attempt():
    def asked(size, attempt=1, most_threads=4):
        input = SimpleNamespace(trees=sparse_file(f"trees{size}", size))
        kernel = SimpleNamespace(spec=kernel_spec("ptk_lct", TEXT_CLASSES, DEFAULT), landmarks=None)
        return resources.request(resources.compute_shard(input, kernel, 1), most_threads, attempt)

    small, large = asked(1e6), asked(4e7)
    assert (small.threads, large.threads, asked(4e7, most_threads=2).threads) == (1, 4, 2)
    assert small.mem_mb < large.mem_mb < asked(4e7, attempt=2).mem_mb
    assert small.runtime < large.runtime < asked(4e7, attempt=2).runtime


def test_spacy_gets_processes_by_the_size_of_the_texts_and_stanza_one():
    def asked(parser, size):
        write_choice("choice", name=parser)
        input = SimpleNamespace(parser="choice", dataset=sparse_file("dataset", size))
        return resources.request(resources.parse_dataset(input), most_threads=8)

    few, many = asked("spacy", 1e4), asked("spacy", 1e7)
    assert (few.threads, many.threads, asked("stanza", 1e7).threads) == (1, 4, 1)
    assert many.mem_mb > 4 * 700  # what one process holds
