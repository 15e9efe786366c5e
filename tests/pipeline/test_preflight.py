"""Before any job: the extras that a run needs, its forecast, and which jobs share a submission."""

import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from plans import DEFAULT, changed, of_kind, planned, sparse_file

from treekernels.pipeline import resources, stages
from treekernels.pipeline.preflight import (
    extras_to_plan,
    extras_to_run,
    forecast,
    require_extras,
    small_stages,
)


@pytest.mark.parametrize(
    ("changes", "extras"),
    [
        ({}, []),
        ({"parser": "stanza"}, ["stanza"]),
        ({"encoder": {"model": "someone/an-encoder"}}, ["contextual"]),
    ],
)
def test_the_extras_are_those_that_the_jobs_use(changes, extras):
    Path("own.csv").write_text("text,label\na,b\n")

    def needed(model):
        return extras_to_run(
            planned(changes | {"tasks": {"own": {"train": "own.csv", "models": [model]}}})
        )

    assert (needed("auto"), needed("ridge_ngrams")) == (extras, [])


def test_run_is_told_of_a_missing_extra_in_its_file(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.setenv("TREEKERNELS_MISSING_EXTRAS", "missing")
    require_extras(extras_to_plan(DEFAULT))
    with pytest.raises(SystemExit, match="78"):
        require_extras(extras_to_plan(changed("tasks.uiuc.test", "rows.parquet")))
    assert (Path("missing").read_text(), capsys.readouterr().err) == ("parquet", "")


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


@pytest.mark.parametrize(
    ("rows", "text", "shards", "expected"),
    [
        (10, "a", "auto", {"Trained", "KernelValues"}),
        (10, "a", 2, {"Trained"}),
        (8000, "a", "auto", set()),
        (1000, "a " * 500, "auto", set()),
    ],
    ids=["small", "shards", "many rows", "long texts"],
)
def test_only_small_jobs_are_grouped(rows, text, shards, expected):
    Path("own.csv").write_text("text,label\n" + f"{text},x\n{text},y\n" * (rows // 2))
    task = {"train": "own.csv", "models": ["ptk_lct"]}
    plan = planned({"tasks": {"own": task}, "gram": {"shards": shards}})
    assert {type(plan[key]).__name__ for key in small_stages(plan, plan.tasks.values())} == expected


def test_the_default_runs_models_are_grouped():
    small = {*small_stages(plan := planned(DEFAULT), plan.tasks.values())}
    models = of_kind(plan, stages.Trained).items()
    assert small > {key for key, model in models if model.training.learns}


def test_the_forecast_of_a_large_corpus(monkeypatch):
    """The bounds are what a run on two billion tokens used, and twice that."""
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=8e9))
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=15e9))
    monkeypatch.setattr("treekernels.pipeline.user_files.sha256", lambda path: Path(path).name)
    Path("tagged").write_text(("<s>\n" + "words\tNNS\tword\n" * 18 + "</s>\n") * 1000)
    os.truncate("tagged", 31 * 10**9)
    plan = planned(changed("corpus.files", ["tagged"]) | {"space": {"min_count": 101}})
    line, memory, disk = forecast(plan, [], lambda _: False)
    assert "roughly 2,000 million tokens" in line
    for told_gb, used in zip(re.findall(r"(\S+) GB", line), (12.6, 23.3, 6.5), strict=True):
        assert used < float(told_gb) < 2 * used
    assert "too little for the SVD" in memory
    assert "15.0 GB is free; make room, or take less of the corpus" in disk
    assert "Disk: 0.2 GB, and up to 0.2 GB" in next(forecast(plan, [], plan.space.__ne__))
    assert list(forecast(plan, [], bool)) == []
