"""Which jobs share a submission to a cluster."""

from pathlib import Path

import pytest
from plans import DEFAULT, of_kind, planned

from treekernels.pipeline import stages
from treekernels.pipeline.groups import small_stages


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
    assert small > {key for key, model in of_kind(plan, stages.Trained).items() if model.folds}
