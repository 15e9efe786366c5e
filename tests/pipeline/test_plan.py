"""The config's checks, and the stages planned from it."""

import copy
import os
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from treekernels import CSPTK, PTK, Dilation, InputError, Tree, WordSpace
from treekernels.data.datasets import Dataset, Row
from treekernels.models.config import checked_config, read_config
from treekernels.models.kernels import kernel_spec
from treekernels.models.specs import model_spec
from treekernels.models.tasks import PAIR_SCORES, TEXT_CLASSES
from treekernels.pipeline import resources, stages, user_files
from treekernels.pipeline.forecast import forecast
from treekernels.pipeline.groups import small_stages
from treekernels.pipeline.plan import Plan, results_name
from treekernels.pipeline.tasks import plan_tasks
from treekernels.pipeline.user_files import file_behind
from treekernels.report.published import PUBLISHED

ROOT = Path(__file__).parents[2]
DEFAULT = checked_config(read_config(ROOT / "config/config.yaml"))
KERNELS = {"KernelValues", "Trained"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def changed(key, value):
    config = section = copy.deepcopy(DEFAULT)
    *parents, last = key.split(".")
    for parent in parents:
        section = section[parent]
    section[last] = value
    return config


def planned(config):
    """The plan, with its tasks and their notices."""
    plan = Plan(config := checked_config(config), files={})
    plan.tasks, plan.notices = plan_tasks(plan, config["name"])
    return plan


def of_kind(plan, kind):
    return {key: stage for key, stage in plan.items() if isinstance(stage, kind)}


def first(plan, kind):
    return next(iter(of_kind(plan, kind).values()))


def corpus_files(plan):
    return [file.inside or file_behind(file.link) for file in first(plan, stages.ReadCorpus).files]


def test_the_default_config_has_every_row_of_the_paper():
    models = {name: task["models"] for name, task in DEFAULT["tasks"].items()}
    assert all(set(models[name]) >= set(rows) for name, rows in PUBLISHED.items())
    assert [len(rows) for rows in PUBLISHED.values()] == [11, 17]


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("kernal", {}, "unknown config key 'kernal'; did you mean 'kernel'"),
        ("space.windw", 2, "unknown config key 'space.windw'; did you mean 'window'"),
        ("tasks.uiuc.model", [], "'tasks.uiuc.model'; did you mean 'models'"),
        ("tasks.uiuk", {"models": ["lin_bow"]}, "'tasks.uiuk': '.*' is a required"),
        ("inputs.nltk_data.sources", [{"ulr": "x"}], "did you mean 'url'"),
        ("inputs.nltk_data.sha256", "abc", "'abc' is not a SHA-256"),
        ("space.dim", 250.0, "'space.dim': 250.0 is not of type 'integer'"),
        ("kernel.lam", float("nan"), "'kernel.lam': nan is not of type 'number'"),
        ("kernel.lam", "high", "'kernel.lam': 'high' is not of type 'number'"),
        ("composition.sum", {"alpha": 0, "beta": 0}, "'composition.sum'.*not both 0"),
        ("composition.summ", {"alpha": 2}, "'composition.summ'.* is not an operator of your own"),
        ("composition.mine", {"operator": "sum", "k": 2}, "'composition.mine'.*no option 'k'"),
        ("tasks.uiuc.models", ["csptk_mine_clct"], "unknown kernel 'csptk_mine_clct'"),
        ("tasks.uiuc.models", ["dt_add"], "unknown kernel 'dt_add'"),
        ("composition.x", {"operator": "sum", "file": "a.py"}, "'composition.x"),
        ("composition.fadd", {"operator": "sum"}, "'fadd' is not an operator with options"),
        ("per_kernel", {"csptk_summ_clct": {"lam": 1}}, "unknown kernel 'csptk_summ_clct'"),
        ("tasks.uiuc.models", ["align_words"], "is for pairs"),
        ("tasks.uiuc.models", ["tuned_lin_bow"], "nothing that can be tuned"),
        ("tasks.uiuc.models", ["ctx_ptk_lct"], "unknown kernel 'ctx_ptk_lct'"),
        ("tasks.msrvid.models", ["svr_bow+rel_ptk_grct"], "put it under 'combinations'"),
        ("tasks.uiuc.curves", ["ptk_loct"], "'ptk_loct' is not among the task's models"),
        ("distributed.dim", 7, "'distributed.dim': 7 is not a multiple of 2"),
        ("space", None, "'space': None is not of type 'object'"),
        ("parser", ["spcy"], "'spcy' is not one of"),
        ("name", "../x", "'../x' is not a name"),
        ("name", "uiuc", "results/uiuc has another use"),
        ("tasks.uiuc.models", ["csptk_sum_lct"], "tasks.uiuc.models.*unknown kernel"),
        ("tasks.uiuc.models", ["svr_bow"], "no model for texts with classes; leave out svr_"),
        ("tasks.msrvid.models", ["svm_bow"], "no model for pairs with scores; write svr_"),
        ("tasks.msrvid.columns", {"label": "score"}, "no model for pairs with classes; write svm_"),
        ("tasks.uiuc.columns", {"txet": "a"}, "did you mean 'text'"),
        ("language", "de", "'tasks.uiuc.train': nltk_data is English, but the language is 'de'"),
        ("tasks.uiuc.test", "absent.txt", "'tasks.uiuc.test': there is no file absent.txt"),
        ("tasks.uiuc.landmarks", 0, "'tasks.uiuc.landmarks': 0 is less than the minimum"),
        ("gram.shards", "many", "'gram.shards': 'many' is not auto or a whole number"),
        ("per_kernel", {"ptk": {"lamb": 1}}, "'per_kernel.ptk.lamb'; did you mean 'lam'"),
        ("per_kernel", {"ptk": {"threshold": 1}}, "'per_kernel.ptk'.*no option 'threshold'"),
        ("per_kernel", {"lin_bow": {"lam": 1}}, "'per_kernel.lin_bow': this kernel has no option"),
        ("space.vectors", "absent.vec", "'space.vectors': there is no file absent.vec"),
        ("corpus.files", ["a/*.gz"], r"'corpus.files': there is no file a/\*.gz$"),
        ("corpus.files", ["nltk://corpus.txt"], "'nltk' is not declared"),
    ],
)
def test_a_bad_config_names_its_key(key, value, message):
    with pytest.raises(InputError, match=message):
        planned(changed(key, value))


def test_any_other_config_gets_a_name():
    assert results_name(DEFAULT, DEFAULT, ["config/config.yaml"]) is None
    assert results_name(changed("name", "mine"), DEFAULT, ["a.yaml"]) == "mine"
    assert results_name(changed("seed", 1), DEFAULT, []).startswith("custom-")
    names = {results_name(changed("seed", n), DEFAULT, [f"{n}/my run.yaml"]) for n in (1, 2)}
    assert [name[:7] for name in names] == ["my-run-", "my-run-"]


def test_values_given_as_text():
    changes = {"svm": {"C": ["1e2"], "folds": "3"}, "trees": {"collapsed": "False"}}
    config = checked_config(DEFAULT, changes)
    assert (config["svm"]["C"], config["svm"]["folds"]) == ([100], 3)
    assert config["trees"] == {"collapsed": False}


@pytest.mark.parametrize(
    ("key", "value", "renamed"),
    [
        ("svm.C", [5], {"Trained"}),
        ("svm.gamma", [5], set()),
        ("gram.threads", 1, set()),
        ("gram.shards", 3, set()),
        ("corpus.shards", 3, set()),
        ("inputs.nltk_data.sources", [{"path": "mine"}], set()),
        ("kernel.lam", 0.5, KERNELS),
        ("tasks.uiuc.landmarks", 100, KERNELS),
        ("tasks.msrvid.landmarks", 100, {"Trained"}),
        ("space.dim", 100, {"Space", *KERNELS}),
        ("parser", "spacy", {"ParserChoice", "Parses", "Trees", *KERNELS}),
    ],
)
def test_configs_share_what_they_can(key, value, renamed):
    default, other = planned(DEFAULT), planned(changed(key, value))
    assert {type(other[key]).__name__ for key in other.keys() - default.keys()} == renamed
    assert all(default[key] == other[key] for key in default.keys() & other.keys())


def test_the_config_reaches_the_kernel():
    config = changed("composition.dilation.factor", 3)
    inputs = SimpleNamespace(space=WordSpace(["a"], [[1]]), threads=2)
    kernel = kernel_spec("csptk_dilation_cgrct", PAIR_SCORES, config).build(inputs).kernel
    dilation = Dilation(factor=3)
    assert kernel == CSPTK(inputs.space, composition=dilation, n_jobs=2, smooth_leaves=False)


def test_a_kernel_can_have_its_own_options():
    config = changed("per_kernel", {"ptk": {"lam": 0.1, "mu": 0.2}, "ptk_lct": {"lam": 0.3}})
    names = ("ptk_lct", "ptk_grct", "sptk_lct")
    found = [kernel_spec(name, TEXT_CLASSES, config).options for name in names]
    assert [(each["lam"], each["mu"]) for each in found] == [(0.3, 0.2), (0.1, 0.2), (0.4, 0.4)]


def ready_config(name):
    return planned(checked_config(DEFAULT, read_config(ROOT / f"config/{name}.yaml")))


def test_the_papers_config():
    with pytest.raises(InputError, match="no file data/ukwac. UkWaC is given out on request"):
        ready_config("paper")
    Path("data/ukwac").mkdir(parents=True)
    for name in ("2.xml", "1.xml", ".DS_Store"):
        Path("data/ukwac", name).write_text(name)
    plan = ready_config("paper")
    assert corpus_files(plan) == [f"./data/ukwac/{n}.xml" for n in "12"]
    counts = first(plan, stages.WordCounts)
    assert (counts.min_count, counts.features, counts.window) == (101, 20000, 3)
    assert first(plan, stages.Space).svd["dim"] == 250
    assert [name for name, _ in first(plan, stages.ParserChoice).candidates] == ["stanza"]


def test_the_language_reaches_the_parsers_and_the_corpus():
    Path("fragen.csv").write_text("text,label\nWer kam?,wer\n")
    config = changed("tasks", {"fragen": {"train": "fragen.csv"}}) | {"language": "de"}
    with pytest.raises(InputError, match="'corpus.files': nltk_data is English"):
        planned(config)
    config["corpus"]["files"] = ["fragen.csv"]
    plan = planned(config)
    assert first(plan, stages.ReadCorpus).language == "de"
    candidates = first(plan, stages.ParserChoice).candidates
    assert [settings["language"] for _, settings in candidates] == ["de", "de"]


@pytest.mark.parametrize(
    ("content", "models", "parsed"),
    [
        ("text,label\na,b", "lin_bow csptk_sum_clct", True),
        ("s1,s2,score\na,b,1", "svr_bow svr_bow+ptk_grct+csptk_dilation_cgrct", True),
        ("s1,s2,label\na,b,1", "svm_bow svm_bow+ptk_grct+csptk_dilation_cgrct", True),
        ("tree,label\n(S x),b", "lin_bow ptk_lct", False),
        ("b |BT:grct| (SYNT##root) |ET|", "lin_bow sptk_grct", False),
    ],
)
def test_a_task_needs_only_its_file(content, models, parsed):
    Path("data").write_text(content)
    plan = planned(changed("tasks", {"mine": {"train": "data"}}))
    assert list(plan.tasks["mine"].models) == models.split()
    assert bool(of_kind(plan, stages.ParserChoice)) == parsed


def test_a_plan_for_70000_trees_has_each_lower_cell_once(monkeypatch):
    """With the real blocks and shards, and no kernel."""
    tiler, tiles = PTK()._tiler(), []

    def record(panel, below, block, store):
        tiles.extend((each.span, block.span) for each in below)

    monkeypatch.setattr(tiler, "_tile", record)
    for shard in range(7):
        tiler.triangle([Tree("S", [Tree("x")] * 30)] * 70_000, None, shard, 7)
    assert len({(rows.start, columns.start) for rows, columns in tiles}) == len(tiles)
    assert all(rows.start >= columns.start for rows, columns in tiles)
    sides = [(a.stop - a.start, b.stop - b.start, a == b) for a, b in tiles]
    assert sum(a * (a + 1) // 2 if diagonal else a * b for a, b, diagonal in sides) == 2_450_035_000


def test_the_config_of_all_models_skips_tasks_without_their_folder():
    plan = ready_config("all-models")
    assert list(plan.tasks) == ["uiuc", "msrvid"]
    assert "noun_noun is skipped: set folders.phrases" in plan.notices[1]
    assert len(of_kind(plan, stages.Matrices)) == 1
    Path("vectors").write_text("a 1 0")
    with pytest.raises(InputError, match="learnt from a corpus, and space.vectors has none"):
        planned(plan.config | {"space": plan.config["space"] | {"vectors": "vectors"}})


def test_the_contextual_config_shares_the_questions_among_their_two_tasks():
    plan = ready_config("contextual")
    assert list(plan.tasks) == ["uiuc", "msrvid", "uiuc_fine"]
    assert "sick is skipped" in plan.notices[0]
    assert len(of_kind(plan, stages.Parses)) == len(of_kind(plan, stages.EncodedTexts)) == 2
    coarse, fine = (plan[plan.tasks[t].trained["csptk_sum_clct"]] for t in ("uiuc", "uiuc_fine"))
    assert coarse.kernels == fine.kernels and coarse.dataset != fine.dataset


def test_the_wikitext_config():
    assert corpus_files(ready_config("wikitext"))[0].endswith("train.raw")


def test_folders_links_and_patterns():
    def found(reference):
        return corpus_files(planned(changed("corpus.files", [reference])))

    for size, file in enumerate(("d/0.gz", "d/a/b/1.gz", "elsewhere/2"), 1):
        sparse_file(file, size)
    assert found("d/**/*.gz") == ["./d/0.gz", "./d/a/b/1.gz"]
    Path("d/link").symlink_to("../elsewhere")
    assert found("d") == ["./d/0.gz", "./d/a/b/1.gz", "./d/link/2"]
    Path("d/broken").symlink_to("absent")
    with pytest.raises(InputError, match="there is no file d/broken"):
        found("d")


def test_a_parsers_folder_counts_by_its_content():
    def parses(size):
        sparse_file("model/parser/weights", size)
        return of_kind(planned(changed("spacy.folder", "model")), stages.Parses).keys()

    assert parses(1).isdisjoint(parses(2))


def test_a_file_counts_by_its_content():
    def key(file, text):
        Path(file).write_text(text)
        return planned(changed("corpus.files", [file])).corpus

    assert key("a", "one") == key("b", "one") != key("a", "two")


def test_a_files_key_does_not_depend_on_the_runs_before():
    """Another machine, or a run that has lost `.snakemake`, must find the same stages."""

    def key(file):
        Path(file).write_text("one")
        return planned(changed("corpus.files", [file])).corpus

    after_another = [key("a"), key("b")][1]
    shutil.rmtree(".snakemake")
    assert key("b") == after_another


def test_an_edit_is_seen_on_a_file_system_without_links(monkeypatch):
    def refuse(*_):
        raise OSError

    def key(text):
        Path("corpus").write_text(text)
        return planned(changed("corpus.files", ["corpus"])).corpus

    monkeypatch.setattr(Path, "symlink_to", refuse)
    assert key("one") != key("two")


def test_a_checksum_is_taken_again_only_after_a_change(monkeypatch):
    def plan():
        (made := planned(changed("corpus.files", ["corpus"]))).checksums.save()
        return made

    read = []
    monkeypatch.setattr(user_files, "sha256", lambda path: read.append(path) or str(len(read)))
    monkeypatch.setattr(user_files, "_SETTLED_SECONDS", -1)
    Path("corpus").write_text("one")
    assert plan() == plan()
    assert len(read) == 1
    os.utime("corpus", (0, 0))
    plan()
    assert len(read) == 2


def sparse_file(path, size):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("wb") as file:
        file.truncate(int(size))
    return str(path)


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
