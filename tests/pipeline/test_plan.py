"""The config's checks, and the files planned from it."""

import copy
import os
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from snakemake.utils import update_config
from treekernels.learning.published import PUBLISHED
from treekernels.pipeline.config import check, read_yaml, results_name
from treekernels.pipeline.demands import demand
from treekernels.pipeline.model_names import kernel_spec, make_kernel

from treekernels import CSPTK, PTK, Dilation, InputError, Tree, WordSpace
from treekernels.data.datasets import Dataset, Row
from treekernels.pipeline import checksums
from treekernels.pipeline.forecast import forecast
from treekernels.pipeline.plan import Plan

ROOT = Path(__file__).parents[2]
DEFAULT = read_yaml(ROOT / "config/config.yaml")
SCHEMA = read_yaml(ROOT / "workflow/schemas/config.schema.yaml")
KERNELS = {"shards", "grams", "pairs", "trained"}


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


def test_the_default_config_has_every_row_of_the_paper():
    check(DEFAULT, SCHEMA)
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
        ("tasks.uiuc.models", ["svr_bow"], "this task classifies"),
        ("tasks.msrvid.models", ["svm_bow"], "these have scores"),
        ("tasks.msrvid.columns", {"label": "score"}, "these have classes; write svm_"),
        ("tasks.uiuc.columns", {"txet": "a"}, "did you mean 'text'"),
        ("language", "de", "'tasks.uiuc.train': nltk_data is English, but the language is 'de'"),
        ("tasks.uiuc.test", "absent.txt", "'tasks.uiuc.test': there is no file absent.txt"),
        ("tasks.uiuc.landmarks", 0, "'tasks.uiuc.landmarks': 0 is less than the minimum"),
        ("gram.shards", "many", "'gram.shards': 'many' is not auto or a whole number"),
        ("per_kernel", {"ptk": {"lamb": 1}}, "'per_kernel.ptk.lamb'; did you mean 'lam'"),
        ("per_kernel", {"ptk": {"threshold": 1}}, "'per_kernel.ptk'.*no option 'threshold'"),
        ("per_kernel", {"lin_bow": {"lam": 1}}, "'per_kernel.lin_bow': expected sstk"),
        ("space.vectors", "absent.vec", "'space.vectors': there is no file absent.vec"),
        ("corpus.files", ["a/*.gz"], r"'corpus.files': there is no file a/\*.gz$"),
        ("corpus.files", ["nltk://corpus.txt"], "'nltk' is not declared"),
    ],
)
def test_a_bad_config_names_its_key(key, value, message):
    config = changed(key, value)
    with pytest.raises(InputError, match=message):
        check(config, SCHEMA)
        Plan(config, config["name"])


def test_any_other_config_gets_a_name():
    assert results_name(DEFAULT, DEFAULT, ["config/config.yaml"]) is None
    assert results_name(changed("name", "mine"), DEFAULT, ["a.yaml"]) == "mine"
    assert results_name(changed("seed", 1), DEFAULT, []).startswith("custom-")
    names = {results_name(changed("seed", n), DEFAULT, [f"{n}/my run.yaml"]) for n in (1, 2)}
    assert [name[:7] for name in names] == ["my-run-", "my-run-"]


def test_values_given_as_text():
    config = changed("svm", {"C": ["1e2"], "folds": "3"}) | {"trees": {"collapsed": "False"}}
    check(config, SCHEMA)
    assert (config["svm"], config["trees"]) == ({"C": [100], "folds": 3}, {"collapsed": False})


@pytest.mark.parametrize(
    ("key", "value", "renamed"),
    [
        ("svm.C", [5], {"trained"}),
        ("svm.gamma", [5], set()),
        ("gram.threads", 1, set()),
        ("gram.shards", 3, {"shards"}),
        ("corpus.shards", 3, {"corpus_shards", "count_shards"}),
        ("inputs.nltk_data.sources", [{"path": "mine"}], set()),
        ("kernel.lam", 0.5, KERNELS),
        ("tasks.uiuc.landmarks", 100, {"bow", "shards", "grams", "trained"}),
        ("tasks.msrvid.landmarks", 100, {"trained"}),
        ("space.dim", 100, {"spaces", "tuned", *KERNELS}),
        ("parser", "spacy", {"parsers", "parses", "bow", "trees", "tuned", *KERNELS}),
    ],
)
def test_configs_share_what_they_can(key, value, renamed):
    default, other = Plan(DEFAULT, None).steps, Plan(changed(key, value), "other").steps
    own = {path for path in other if path not in default and not path.startswith("results/other/")}
    assert {Path(path).parent.name for path in own} == renamed
    assert all(default[path].stamp == other[path].stamp for path in default.keys() & other.keys())


def test_the_config_reaches_the_kernel():
    config = changed("composition.dilation.factor", 3)
    space = WordSpace(["a"], [[1]])
    kernel = make_kernel(kernel_spec("csptk_dilation_cgrct", config), space, 2)
    assert kernel == CSPTK(space, composition=Dilation(factor=3), n_jobs=2, smooth_leaves=False)


def test_a_kernel_can_have_its_own_options():
    config = changed("per_kernel", {"ptk": {"lam": 0.1, "mu": 0.2}, "ptk_lct": {"lam": 0.3}})
    found = [kernel_spec(name, config)["options"] for name in ("ptk_lct", "ptk_grct", "sptk_lct")]
    assert [(each["lam"], each["mu"]) for each in found] == [(0.3, 0.2), (0.1, 0.2), (0.4, 0.4)]


def ready_config(name):
    config = copy.deepcopy(DEFAULT)
    update_config(config, read_yaml(ROOT / f"config/{name}.yaml"))
    check(config, SCHEMA)
    return Plan(config, config["name"])


def arguments(plan, folder):
    return [step.arguments for path, step in plan.steps.items() if f"/{folder}/" in path]


def test_the_papers_config():
    with pytest.raises(InputError, match="no file data/ukwac. UkWaC is given out on request"):
        ready_config("paper")
    Path("data/ukwac").mkdir(parents=True)
    for name in ("2.xml", "1.xml", ".DS_Store"):
        Path("data/ukwac", name).write_text(name)
    plan = ready_config("paper")
    assert arguments(plan, "corpus_shards")[0]["files"] == [f"./data/ukwac/{n}.xml" for n in "12"]
    [counting], [svd] = arguments(plan, "count_shards"), arguments(plan, "spaces")
    assert [counting[key] for key in ("min_count", "features", "window")] == [101, 20000, 3]
    assert svd["dim"] == 250
    assert [name for name, _ in arguments(plan, "parsers")[0]["candidates"]] == ["stanza"]


def test_the_language_reaches_the_parsers_and_the_corpus():
    Path("fragen.csv").write_text("text,label\nWer kam?,wer\n")
    config = changed("tasks", {"fragen": {"train": "fragen.csv"}}) | {"language": "de"}
    with pytest.raises(InputError, match="'corpus.files': nltk_data is English"):
        Plan(config, None)
    config["corpus"]["files"] = ["fragen.csv"]
    plan = Plan(config, None)
    assert arguments(plan, "corpus_shards")[0]["language"] == "de"
    candidates = arguments(plan, "parsers")[0]["candidates"]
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
    plan = Plan(changed("tasks", {"mine": {"train": "data"}}), None)
    assert [Path(path).name for path in plan.targets if "/models/" in path] == models.split()
    assert bool(arguments(plan, "parsers")) == parsed


def test_a_plan_for_70000_trees_has_each_upper_cell_once(monkeypatch):
    """With the real blocks and shards, and no kernel."""
    tiler, tiles = PTK()._tiler(), []
    monkeypatch.setattr(tiler, "_encoded", lambda run, _: run)
    monkeypatch.setattr(tiler, "_with_norms", lambda run: (run, run))
    for method in ("_tile", "_diagonal_tile"):
        monkeypatch.setattr(tiler, method, lambda rows, columns, _: tiles.append((rows, columns)))
    for shard in range(7):
        tiler.upper([Tree("S", [Tree("x")] * 30)] * 70_000, None, shard, 7)
    assert len({(rows.start, columns.start) for rows, columns in tiles}) == len(tiles)
    assert all(rows.start <= columns.start for rows, columns in tiles)
    sides = [(a.stop - a.start, b.stop - b.start, a == b) for a, b in tiles]
    assert sum(a * (a + 1) // 2 if diagonal else a * b for a, b, diagonal in sides) == 2_450_035_000


def test_the_config_of_all_models_skips_tasks_without_their_folder():
    plan = ready_config("all-models")
    assert plan.tasks == ["uiuc", "msrvid"]
    assert "noun_noun is skipped: set folders.phrases" in plan.notices[1]
    assert len(arguments(plan, "matrices")) == 1
    Path("vectors").write_text("a 1 0")
    with pytest.raises(InputError, match="cannot be had with space.vectors"):
        Plan(plan.config | {"space": plan.config["space"] | {"vectors": "vectors"}}, None)


def test_the_contextual_config_shares_the_questions_among_their_two_tasks():
    plan = ready_config("contextual")
    assert plan.tasks == ["uiuc", "msrvid", "uiuc_fine"] and "sick is skipped" in plan.notices[0]
    assert len(arguments(plan, "parses")) == len(arguments(plan, "encodings")) == 2
    coarse, fine = (
        plan.steps[f"{plan.folder}/{task}/models/csptk_sum_clct"].arguments
        for task in ("uiuc", "uiuc_fine")
    )
    assert coarse["values"] == fine["values"] and coarse["dataset"] != fine["dataset"]


def test_the_wikitext_config():
    assert arguments(ready_config("wikitext"), "corpus_shards")[0]["files"][0].endswith("train.raw")


def test_folders_links_and_patterns():
    def found(reference):
        plan = Plan(changed("corpus.files", [reference]), None)
        return arguments(plan, "corpus_shards")[0]["files"]

    for file in ("d/0.gz", "d/a/b/1.gz", "elsewhere/2"):
        sparse_file(file, 1)
    assert found("d/**/*.gz") == ["./d/0.gz", "./d/a/b/1.gz"]
    Path("d/link").symlink_to("../elsewhere")
    assert found("d") == ["./d/0.gz", "./d/a/b/1.gz", "./d/link/2"]
    Path("d/broken").symlink_to("absent")
    with pytest.raises(InputError, match="there is no file d/broken"):
        found("d")


def test_a_parsers_folder_counts_by_its_content():
    def parses(size):
        sparse_file("model/parser/weights", size)
        return {
            path for path in Plan(changed("spacy.folder", "model"), None).steps if "parses" in path
        }

    assert parses(1).isdisjoint(parses(2))


def test_a_file_counts_by_its_content():
    def names(file, text):
        Path(file).write_text(text)
        return {p for p in Plan(changed("corpus.files", [file]), None).steps if "corpora" in p}

    assert names("a", "one") == names("b", "one") != names("a", "two")


def test_a_checksum_is_taken_again_only_after_a_change(monkeypatch):
    read = []
    monkeypatch.setattr(checksums, "sha256", lambda path: read.append(path) or str(len(read)))
    monkeypatch.setattr(checksums, "_SETTLED_SECONDS", -1)
    config = changed("corpus.files", ["corpus"])
    Path("corpus").write_text("one")
    assert Plan(config, None).steps == Plan(config, None).steps
    assert len(read) == 1
    os.utime("corpus", (0, 0))
    Plan(config, None)
    assert len(read) == 2


def sparse_file(path, size):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("wb") as file:
        file.truncate(int(size))
    return str(path)


def test_shards_follow_the_work(monkeypatch):
    monkeypatch.setattr(checksums, "sha256", str)
    config = changed("corpus.files", [sparse_file("huge", 30e9)])
    config["tasks"]["uiuc"]["train"] = sparse_file("questions", 7e6)
    small, large = Plan(DEFAULT, None), Plan(config, None)
    for folder, shards in [("corpus_shards", 20), ("count_shards", 20), ("shards", 3)]:
        assert arguments(small, folder)[0]["shards"] == 1
        assert arguments(large, folder)[0]["shards"] == shards
    config["tasks"]["uiuc"]["landmarks"] = 1000
    assert arguments(Plan(config, None), "shards")[0]["shards"] == 1


def told(monkeypatch, landmarks=None, memory=1e12, free=1e12):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=memory))
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free))
    for part, rows in (("train", 54_000), ("test", 6_000)):
        Path(part).write_text(
            "NUM:x How many of these made-up questions are there , then ?\n\n" * rows
        )
    task = {"train": "train", "test": "test", "models": ["lin_bow", "ptk_lct"]}
    plan = Plan(changed("tasks.uiuc", task | {"format": "uiuc", "landmarks": landmarks}), None)
    return plan, list(forecast(plan.matrices, []))


def test_the_forecast(monkeypatch):
    plan, [line] = told(monkeypatch)
    assert "2 matrices of 60,000 x 60,000 to make. Disk: 28.8 GB, and up to 36.0 GB" in line
    step = arguments(plan, "shards")[0]
    sparse_file(step["trees"], 42e6)  # ten times UIUC's largest
    asked = demand("compute_shard", step, 4, 1).mem_mb / 1000
    assert asked - 0.05 < float(re.search(r"(\S+) GB for a Gram job", line)[1]) < 2
    assert "60,000 x 1,000 to make. Disk: 0.5 GB" in told(monkeypatch, 1000)[1][0]
    assert "set tasks.uiuc.landmarks" in told(monkeypatch, memory=16e9)[1][1]
    assert "36.0 GB of disk, and 30.0 GB is free" in told(monkeypatch, free=30e9)[1][1]
    for path in plan.matrices[0].sharded:
        Path(path).mkdir(parents=True)
    assert told(monkeypatch, memory=1, free=1)[1] == []
    assert "1 matrix of" in next(forecast(plan.matrices, outdated=[path]))
    assert "not known until" in next(forecast(Plan(DEFAULT, None).matrices, []))


@pytest.mark.parametrize("learner", ["svm", "svr"])
def test_training_asks_by_its_rows_however_many_landmarks(learner):
    def asked(rows, landmarks):
        Dataset([Row(n, str(n % 5), ["a text"]) for n in range(rows)], []).save(f"rows{rows}")
        cells = rows * min(rows, landmarks) if learner == "svm" else rows
        step = {"learner": learner, "search": {"folds": 5, "C": [1], "landmarks": landmarks}}
        step |= {"dataset": f"rows{rows}", "values": [sparse_file("values", 4 * cells)]}
        return demand("train_model", step, 1, 1).mem_mb

    assert asked(1500, 10**6) < asked(20_000, 1000) < asked(20_000, 3000) < 5000


def test_demands_follow_the_input_and_the_attempt():
    def asked(size, attempt=1, most_threads=4):
        trees = sparse_file(f"trees{size}", size)
        step = {"trees": trees, "kernel": {"type": "ptk"}, "shards": 1}
        return demand("compute_shard", step, most_threads, attempt)

    small, large = asked(1e6), asked(4e7)
    assert (small.threads, large.threads, asked(4e7, most_threads=2).threads) == (1, 4, 2)
    assert small.mem_mb < large.mem_mb < asked(4e7, attempt=2).mem_mb
    assert small.runtime < large.runtime < asked(4e7, attempt=2).runtime
