"""Exactly which jobs run again after each kind of change."""

import shutil
import socket
from collections import Counter

import pytest
from workflows import (
    REPORT,
    ROOT,
    SAMPLE,
    SCRIPTS,
    copy_of,
    errors,
    finish,
    rules_planned,
    rules_run,
    snakemake,
    start,
    table,
    wait_for,
)

from treekernels.models.config import default_config
from treekernels.models.registry import KernelSpec
from treekernels.models.resolve import training_of
from treekernels.models.tasks import TEXT_SCORES
from treekernels.pipeline.code import code_digest, code_of, library_code
from treekernels.pipeline.runs import RUNS


def jobs(*parts, **more):
    return dict(sum(map(Counter, [*parts, more, REPORT]), Counter()))


def learning(trained, models, tasks):
    return {"train_model": trained, "predict": models, "score_task": tasks}


# The sample has one Gram matrix of PTK and one of CSPTK, in two shards each, and two smoothed
# kernels on pairs, which have no jobs of their own. Of its six models, four are trained.
GRAM = {"compute_shard": 2, "merge_shards": 1}
SMOOTHED = [GRAM, learning(2, 4, 2)]
TREE_KERNELS = [GRAM, GRAM, learning(3, 5, 2)]
SPACE = [{"build_space": 1, "score_space": 1}, *SMOOTHED]
COUNTS = [{"count_shard": 2, "merge_counts": 1}, *SPACE]
CORPUS = [{"read_corpus": 2, "merge_corpus": 1}, *COUNTS]


@pytest.fixture
def folder(first_run, tmp_path):
    return copy_of(first_run[0], tmp_path / "run")


def planned(folder, **options):
    result = snakemake(folder, "--dry-run", **options)
    assert result.returncode == 0, result.stdout
    return rules_planned(result.stdout)


def run(folder, *arguments, **options):
    result = snakemake(folder, *arguments, **options)
    assert result.returncode == 0, result.stdout
    return dict(rules_run(result.stdout))


@pytest.fixture
def library(tmp_path, monkeypatch):
    """A copy of the library, which the workflow imports in place of the real one."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"))
    return shutil.copytree(ROOT / "src/treekernels", tmp_path / "src/treekernels")


@pytest.fixture(scope="module")
def real_code():
    return library_code()


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_no_change(folder):
    assert "Nothing to be done" in snakemake(folder).stdout


def test_touched_inputs_and_scripts(folder):
    for path in (folder / "tests/sample").iterdir():
        path.touch()
    copy = folder / "copy"
    shutil.copytree(ROOT / "workflow", copy / "workflow", copy_function=shutil.copy)
    shutil.copytree(ROOT / "config", copy / "config")
    shutil.copytree(ROOT / "profiles", copy / "profiles")
    shutil.copy(ROOT / "Snakefile", copy)
    assert "Nothing to be done" in snakemake(folder, "--snakefile", copy / "Snakefile").stdout


def test_a_corpus_that_is_edited_and_then_touched(folder):
    corpus = folder / "tests/sample/corpus.txt"
    corpus.write_text(corpus.read_text() * 1000)
    assert corpus.stat().st_size > 1e6  # past which Snakemake itself compares no checksums
    assert planned(folder) == jobs(*CORPUS)
    assert run(folder, "--until", "merge_corpus") == CORPUS[0]
    corpus.touch()
    assert run(folder, "--until", "merge_corpus") == {}


def test_comments_in_the_library(folder, library):
    for module in library.rglob("*.py"):
        module.write_text(f"# A comment.\n\n{module.read_text()}")
    edit(library / "kernels/engine/delta.py", 'A comment.\n\n"""', 'A comment.\n\n"""A docstring. ')
    assert run(folder) == {}


def test_a_new_c(folder):
    shutil.rmtree(folder / "results/stages/corpora")  # which is not needed any more
    output = snakemake(folder, overrides={"svm": {"C": [2]}}).stdout
    assert rules_run(output) == jobs(learning(3, 3, 1))
    assert "\n  svm.C: [1, 10] -> [2]\n\n" in output
    assert (
        "<li>svm.C: [1, 10] -&gt; [2]</li>" in (folder / "results/sample/report.html").read_text()
    )
    assert planned(folder) == jobs(learning(0, 3, 1))  # the earlier models were kept


def test_without_snakemakes_records_only_the_results_are_made_again(folder):
    """Their names have no digest, so nothing else tells by which settings they were made."""
    shutil.rmtree(folder / ".snakemake")
    output = snakemake(folder, "--dry-run").stdout
    assert rules_planned(output) == jobs(learning(0, 6, 2), score_space=1)
    assert "No record says how results/stages was made" in output


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"per_kernel": {"ptk_lct": {"lam": 0.5}}}, jobs(GRAM, learning(1, 1, 1))),
        ({"kernel": {"lam": 0.5}}, jobs(*TREE_KERNELS)),
        ({"per_kernel": {"sptk_grct": {"lam": 0.5}}}, jobs(learning(0, 1, 1))),
        ({"space": {"window": 2}}, jobs(*COUNTS)),
        ({"space": {"dim": 10}}, jobs(*SPACE)),
        ({"gram": {"shards": 3, "threads": 1}, "corpus": {"shards": 1}}, jobs()),
    ],
    ids=["one lambda", "every lambda", "a pair kernel's lambda", "window", "dim", "shards"],
)
def test_a_new_setting(folder, overrides, expected):
    assert planned(folder, overrides=overrides) == expected


def test_a_new_model(folder):
    models = [*SAMPLE["tasks"]["questions"]["models"], "sptk_lct"]
    overrides = {"tasks": {"questions": {"models": models}}}
    assert run(folder, overrides=overrides) == jobs(GRAM, learning(1, 1, 1))
    assert list(table(folder / "results/sample/questions/scores.tsv").model) == models


def test_an_edited_data_set(folder):
    edit(folder / "tests/sample/captions_test.tsv", "man", "boy")
    parsing = {"read_dataset": 1, "parse_dataset": 1, "build_trees": 3, "assign_folds": 2}
    assert planned(folder) == jobs(parsing, learning(1, 3, 1), compare_texts=1)


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("space/corpus_files.py", jobs(*CORPUS)),
        ("space/build.py", jobs(*SPACE)),
        (
            "trees/forms.py",
            jobs(*TREE_KERNELS, learning(1, 1, 0), build_trees=6, compare_texts=2),
        ),
        ("kernels/engine/tiler.py", jobs(*TREE_KERNELS)),
        ("learning/classification.py", jobs(learning(4, 6, 2))),
        ("learning/regression.py", jobs(learning(1, 3, 1))),
        ("report/confusions.html", {"write_report": 1, "all": 1}),
        ("report/page.css", {"write_report": 1, "all": 1}),
        ("cli/train.py", {}),
    ],
)
def test_an_edit_to_a_module(folder, library, module, expected):
    (library / module).write_text((library / module).read_text() + "\nEDITED = True\n")
    assert planned(folder) == expected


def test_a_new_kernel_and_a_new_learner_run_nothing(folder, library):
    (library / "kernels/links.py").write_text(
        "from treekernels.kernels.subset_tree import SSTK\nclass Links(SSTK): ..."
    )
    (library / "learning/lasso.py").write_text("def train_lasso(): ...")
    new = 'from treekernels.kernels.links import Links\n_LINKS = "lam"\nKERNELS = {\n'
    new += '"links": KernelType(Links, _LINKS, FORMS),'
    edit(library / "models/registry.py", "\nKERNELS = {", f"\n{new}")
    new = "from treekernels.learning.lasso import train_lasso\nclass Learner("
    edit(library / "models/learners.py", "\nclass Learner(", f"\n{new}")
    new = '"lasso": Learner(train_lasso, "lasso", "features", (Scores,)),'
    edit(library / "models/learners.py", '"blend": Learner', f'{new} "blend": Learner')
    models = [*SAMPLE["tasks"]["questions"]["models"], "links_lct"]
    overrides = {"tasks": {"questions": {"models": models}}}
    assert planned(folder) == {}
    assert planned(folder, overrides=overrides) == jobs(GRAM, learning(1, 1, 1))


def test_an_edited_entry_runs_only_the_jobs_that_use_it(folder, library):
    edit(library / "models/registry.py", "KernelType(PTK, _PTK,", 'KernelType(PTK, _PTK + " ",')
    edit(
        library / "models/learners.py",
        '"features", (Scores,), (2,), (',
        '"features", (Scores,), (2, 3), (',
    )
    assert planned(folder) == jobs(GRAM, learning(2, 2, 2))


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ('_SPTK = f"{_PTK} space', '_SPTK = f"{_PTK}  space', {":sptk", ":csptk"}),
        ("subset_tree import SSTK, STK", "subset_tree import SSTK, SSTK as STK", {":stk"}),
        ('"dt": Distributed', '"dt": MarkedPairs', {""}),
        ('LEARNT = {"fadd"', 'LEARNT = {"other"', {""}),
    ],
)
def test_a_tables_constants_and_imports_count_where_they_are_used(
    old, new, changed, real_code, tmp_path, monkeypatch
):
    (file := tmp_path / "treekernels/models/registry.py").parent.mkdir(parents=True)
    edit(shutil.copyfile(ROOT / "src/treekernels/models/registry.py", file), old, new)
    monkeypatch.setattr("treekernels.pipeline.code._SOURCES", tmp_path)
    found = {name for name, code in library_code().items() if code != real_code[name]}
    assert found == {f"treekernels.models.registry{entry}" for entry in changed}


@pytest.mark.exhaustive
def test_an_edit_to_the_kernel_reaches_the_predictions(folder, library):
    predictions = folder / "results/sample/captions/predictions/sptk_grct.tsv"
    before = table(predictions).predicted
    edit(library / "kernels/engine/tiled.py", "paired_lists(X, Y))", "paired_lists(X, Y)) ** 2")
    assert run(folder) == jobs(*TREE_KERNELS)
    assert list(table(predictions).predicted) == pytest.approx(list(before**2), rel=1e-5)
    assert planned(folder) == {}


def test_an_edit_still_counts_after_its_first_job_has_failed(folder, library):
    fails = "import os\nassert 'FAIL' not in os.environ\n"
    (library / "space/build.py").write_text((library / "space/build.py").read_text() + fails)
    assert snakemake(folder, env={"FAIL": "1"}).returncode
    assert planned(folder) == jobs(*SPACE)


def test_an_edit_during_the_run_is_not_stored_as_the_old_code(folder, library):
    process = start(folder, overrides={"svm": {"C": [2]}}, env={})
    wait_for(folder / RUNS / f"{socket.gethostname()}-{process.pid}.json", process)
    edit(library / "learning/metrics.py", "import numpy", "import os, numpy")
    assert errors(finish(process)) == ["Error: the library was edited during the run; run again"]


def test_touch_accepts_an_edit(folder, library):
    edit(library / "space/build.py", "import logging", "import logging, os")
    assert snakemake(folder, "--touch").returncode == 0
    assert planned(folder) == {}


def test_no_rule_depends_on_the_planning_code(real_code):
    """Else an edit to the plan would run it again."""
    library = real_code
    planning = [f"treekernels.pipeline.{name}" for name in ("plan", "tasks", "stages", "resources")]
    edited = library | {name: ("edited", library[name][1]) for name in planning}
    for path in SCRIPTS:
        assert code_digest(script := code_of(path), library) == code_digest(script, edited), path


@pytest.mark.parametrize("script", ["train_model", "trace_curve"])
@pytest.mark.parametrize(
    "module", ["models.targets", "learning.calibration", "learning.regression", "learning.ridge"]
)
def test_learning_depends_on_the_code_of_its_learner_and_its_target(script, module, real_code):
    code, name = code_of(ROOT / f"workflow/scripts/{script}.py"), f"treekernels.{module}"
    edited = real_code | {name: ("edited", real_code[name][1])}
    modules = training_of("ridge", TEXT_SCORES, default_config()).modules
    assert code_digest(code, real_code, modules) != code_digest(code, edited, modules)


def test_an_entry_counts_its_module_however_the_table_imports_it(real_code):
    """An entry's own digest follows only `from treekernels... import`."""
    library = {name: (digest, []) for name, (digest, _) in real_code.items()}
    users = {
        "kernels.subset_tree": KernelSpec("stk_lct", "stk", "lct", "matrix", {}),
        "learning.ridge": training_of("ridge", TEXT_SCORES, default_config()),
    }
    for module, user in users.items():
        both = library, library | {f"treekernels.{module}": ("edited", [])}
        assert len({code_digest(("", []), each, user.modules) for each in both}) == 2


def test_a_script_that_imports_a_public_name_depends_on_its_module(real_code, tmp_path):
    (tmp_path / "own.py").write_text("from treekernels import SSTK")
    script, library = code_of(tmp_path / "own.py"), real_code
    edited = library | {"treekernels.kernels.subset_tree": ("edited", [])}
    assert code_digest(script, library) != code_digest(script, edited)
