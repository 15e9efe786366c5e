"""The shards, memory and time that jobs ask for."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from plans import DEFAULT, changed, of_kind, planned, sparse_file

from treekernels.data.datasets import Dataset, Row
from treekernels.models.kernel_names import kernel_spec
from treekernels.models.resolve import resolve
from treekernels.models.tasks import PAIR_SCORES, TEXT_CLASSES
from treekernels.parsing import parsers
from treekernels.pipeline import resources, stages, user_files
from treekernels.utils.files import write_json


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


@pytest.mark.parametrize(("name", "task"), [("lin_bow", TEXT_CLASSES), ("svr_bow", PAIR_SCORES)])
def test_training_asks_by_its_rows_however_many_landmarks(name, task):
    def asked(rows, landmarks):
        Dataset([Row(n, str(n % 5), ["a text"]) for n in range(rows)], []).save(f"rows{rows}")
        values = sparse_file("values", 4 * rows * (1 if task.scored else min(rows, landmarks)))
        input = SimpleNamespace(dataset=f"rows{rows}", kernels=[values], trees=[])
        training = resolve(name, task, DEFAULT, landmarks=landmarks).training
        spec = SimpleNamespace(training=training, unstored=[])
        return resources.request(resources.train_model(input, spec, 1), 1)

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
        write_json("record", parsers.FORMAT.header() | {"name": parser})
        input = SimpleNamespace(parser="record", dataset=sparse_file("dataset", size))
        return resources.request(resources.parse_dataset(input), most_threads=8)

    few, many = asked("spacy", 1e4), asked("spacy", 1e7)
    assert (few.threads, many.threads, asked("stanza", 1e7).threads) == (1, 4, 1)
    assert many.mem_mb > 4 * 700  # what one process holds
