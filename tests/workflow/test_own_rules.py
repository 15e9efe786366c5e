"""A user's rules, in a Snakefile that takes the workflow as a module or includes it."""

import os
import shutil
import signal

import pytest
from manual import examples_for
from workflows import ROOT, SAMPLE, copy_of, finish, rules_run, snakemake, start, table, wait_for

OWN_RULE = """
rule own:
    input:
        scores="results/sample/questions/scores.tsv",
        more=os.environ.get("MORE", []),
    output:
        "{model}.own",  # one of the workflow's wildcards, without its `task`
    resources:
        **requests(),
    params:
        word=os.environ.get("WORD", "one"),
    shell:
        "echo half > {output}; touch started; while [ -e hang ]; do sleep 1; done; "
        "echo {params.word} > {output}"
"""


@pytest.fixture
def folder(first_run, tmp_path):
    folder = copy_of(first_run[0], tmp_path / "run")
    shutil.copytree(ROOT / "profiles", folder / "profiles")
    return folder


def test_the_manuals_module(request, folder):
    [example] = examples_for(request)
    (folder / "Snakefile").write_text(example.replace("../treekernels", str(ROOT)))
    tasks = SAMPLE["tasks"] | {"questions": SAMPLE["tasks"]["questions"] | {"models": ["sptk_lct"]}}
    overrides = {"treekernels": SAMPLE | {"name": "mine", "tasks": tasks}, "a key of mine": 1}
    result = snakemake(folder, "best.txt", "-s", "Snakefile", overrides=overrides, configs=[])
    assert result.returncode == 0, result.stdout
    assert (folder / "best.txt").read_text() == "sptk_lct"
    ran = rules_run(result.stdout)
    assert ran["tk_compute_shard"] == 2 and "tk_parse_dataset" not in ran


def test_the_manuals_rule(request, folder):
    rule, script = examples_for(request)
    for part in ("workflow", "config"):
        shutil.copytree(ROOT / part, folder / part)
    (folder / "workflow/rules/errors.smk").write_text(rule)
    (folder / "workflow/scripts/list_errors.py").write_text(script)
    snakefile = (ROOT / "Snakefile").read_text()
    (folder / "Snakefile").write_text(f'{snakefile}\ninclude: "workflow/rules/errors.smk"\n')
    errors = "results/sample/captions/errors/sptk_grct.tsv"
    result = snakemake(folder, errors, "-s", "Snakefile")
    assert rules_run(result.stdout) == {"list_errors": 1}, result.stdout
    predictions = table(folder / errors.replace("errors", "predictions"))
    assert len(table(folder / errors)) == (predictions.gold != predictions.predicted).sum() > 0


def test_an_added_rule_has_snakemakes_safeguards(folder, monkeypatch):
    (folder / "Snakefile").write_text(f'include: "{ROOT / "Snakefile"}"\n{OWN_RULE}')
    command = folder, "a.own", "-s", "Snakefile"
    (folder / "hang").touch()
    wait_for(folder / "started", killed := start(*command, env={}))
    os.killpg(killed.pid, signal.SIGKILL)
    finish(killed)
    (folder / "hang").unlink()
    assert (folder / "a.own").read_text() == "half\n"

    assert rules_run(snakemake(*command).stdout) == {"own": 1}
    assert (folder / "a.own").read_text() == "one\n"
    assert rules_run(snakemake(*command).stdout) == {}
    for variable, value in [("WORD", "two"), ("MORE", "tests/sample/corpus.txt")]:
        monkeypatch.setenv(variable, value)
        assert rules_run(snakemake(*command).stdout) == {"own": 1}
    assert (folder / "a.own").read_text() == "two\n"
