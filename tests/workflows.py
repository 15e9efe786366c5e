"""Running the workflow on the sample."""

import atexit
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
import yaml
from explanations import assert_explains

from treekernels import PairRegressor, load_model
from treekernels.data.rows import Data
from treekernels.data.table import Layout

ROOT = Path(__file__).parent.parent
HOOKS = ROOT / "tests/hooks"
SAMPLE = yaml.safe_load((ROOT / "tests/sample/config.yaml").read_text())
REPORT = {"write_report": 1, "all": 1}
SCRIPTS = sorted((ROOT / "workflow/scripts").glob("*.py"))
RULES = [script.stem for script in SCRIPTS]
# Every rule of a run from a corpus, in few jobs.
SHORT = {
    "tasks": {
        "questions": {"models": ["lin_bow", "csptk_sum_clct"]},
        "captions": {"models": ["csptk_dilation_cgrct"]},
    }
}


@cache
def warm_python():
    """The socket of hooks/warm_python.py."""
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp())
    command = [sys.executable, HOOKS / "warm_python.py", address := Path(folder, "socket")]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    atexit.register(server.kill)
    wait_for(address, server)
    return str(address)


def with_hooks():
    return os.pathsep.join([*filter(None, [os.environ.get("PYTHONPATH")]), str(HOOKS)])


def warm_environment():
    return {"WARM_PYTHON": warm_python(), "PYTHONPATH": with_hooks()}


def start(folder, *arguments, overrides=None, env=None, configs=("tests/sample/config.yaml",)):
    """Start Snakemake in a process group of its own, as a shell does.

    With an `env`, even an empty one, it and its jobs are ordinary new processes.
    """
    if overrides:
        (folder / "overrides.yaml").write_text(yaml.safe_dump(overrides))
        configs = [*configs, "overrides.yaml"]
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]
    return subprocess.Popen(
        [*command, "--cores", "16", *arguments, "--configfile", *configs],
        cwd=folder,
        env=os.environ | (warm_environment() if env is None else env),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        # A shell makes its background commands, and so their children, ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def finish(process):
    """Wait until the run and all its jobs have closed their output."""
    try:
        output = process.communicate(timeout=600)[0]
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, output)


def snakemake(folder, *arguments, **options):
    return finish(start(folder, *arguments, **options))


def with_sample(folder):
    shutil.copytree(ROOT / "tests/sample", folder / "tests/sample")
    return folder


def copy_of(folder, target):
    return shutil.copytree(folder, target, dirs_exist_ok=True)


def table(path):
    return pd.read_csv(path, sep="\t")


def finished_jobs(output):
    """The message and the rule of each job that finished."""
    return re.findall(r"(?m)\[ *\d+/\d+\] [\d:]+ (.*)\((\w+)\)$", output)


def rules_run(output):
    """How many jobs of each rule finished."""
    return Counter(rule for _, rule in finished_jobs(output))


def rules_planned(output):
    """How many jobs of each rule a dry run lists."""
    rows = re.findall(r"(?m)^([a-z_]+) +(\d+)$", output)
    return {rule: int(jobs) for rule, jobs in rows if rule != "total"}


def errors(result):
    assert result.returncode != 0
    assert "Traceback" not in result.stdout
    return [line for line in result.stdout.splitlines() if line.startswith("Error: ")]


def assert_same_results(folder, reference):
    """Each score and each prediction equals that of the reference run, to the last digit."""
    for task in ("questions", "captions"):
        own, other = (root / "results/sample" / task for root in (folder, reference))
        scores = (own / "scores.tsv").read_text().splitlines()
        assert len(scores) > 1
        assert set(scores) <= set((other / "scores.tsv").read_text().splitlines())
        for model in table(own / "scores.tsv").model:
            file = f"predictions/{model}.tsv"
            assert (own / file).read_text() == (other / file).read_text()


def texts_and_gold(path):
    rows = Data.read(path, Layout()).rows()
    texts = [row.texts[0] if len(row.texts) == 1 else row.texts for row in rows]
    return texts, [row.gold for row in rows]


def assert_models_take_texts(results, task, rows, tmp_path, **how):
    """A copy of each of the task's models gives the run's predictions for the raw test rows."""
    texts = texts_and_gold(rows)[0]
    for name in table(results / task / "scores.tsv").model:
        model = load_model(copy_of(results / task / "models" / name, tmp_path / task / name), **how)
        expected = table(results / task / f"predictions/{name}.tsv").predicted
        if isinstance(model, PairRegressor):
            assert list(model.predict(texts)) == pytest.approx(list(expected), abs=2e-3), name
            continue
        assert list(model.predict(texts)) == list(expected), name
        assert assert_explains(model, texts[0]).label == expected[0], name


def striking(folder, strikes):
    """The environment in which the first job of each of these rules is struck in that way."""
    folder.mkdir()
    for rule, how in strikes.items():
        (folder / rule).write_text(how)
    return {"STRIKES": str(folder), "PYTHONPATH": with_hooks()}


def wait_for(path, process):
    for _ in range(3000):
        if path.exists():
            return
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.1)
    raise TimeoutError(path)
