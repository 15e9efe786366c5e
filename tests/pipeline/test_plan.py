"""The config's checks, and the stages planned from it."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from plans import DEFAULT, ROOT, changed, corpus_files, first, of_kind, planned

from treekernels import CSPTK, Dilation, InputError, WordSpace
from treekernels.models.config import checked_config, read_config
from treekernels.models.kernel_names import kernel_spec
from treekernels.models.tasks import PAIR_SCORES, TEXT_CLASSES
from treekernels.pipeline import stages
from treekernels.pipeline.plan import results_name
from treekernels.pipeline.runs import refuse_repeats
from treekernels.report.published import PUBLISHED

KERNELS = {"KernelValues", "Trained"}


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
        ("tasks.msrvid.models", ["svr_bow+rel_ptk_grct"], "list them under 'combinations'"),
        ("tasks.uiuc.curves", ["ptk_loct"], "'ptk_loct' is not among the task's models"),
        ("distributed.dim", 7, "'distributed.dim': 7 is not a multiple of 2"),
        ("space", None, "'space': None is not of type 'object'"),
        ("parser", "spcy", "'spcy' is not spacy or stanza"),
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
        ("parser", "stanza", {"FetchedParser", "Parses", "Trees", *KERNELS}),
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
    assert first(plan, stages.FetchedParser).library == "stanza"


def test_the_language_reaches_the_parser_and_the_corpus():
    Path("fragen.csv").write_text("text,label\nWer kam?,wer\n")
    config = changed("tasks", {"fragen": {"train": "fragen.csv", "models": ["sptk_lct"]}})
    config |= {"language": "de", "parser": "stanza"}
    with pytest.raises(InputError, match="'corpus.files': nltk_data is English"):
        planned(config)
    config["corpus"]["files"] = ["fragen.csv"]
    plan = planned(config)
    assert first(plan, stages.ReadCorpus).language == "de"
    assert first(plan, stages.FetchedParser).settings["language"] == "de"


def test_all_models_have_the_one_default_encoder():
    plan = planned(changed("tasks.uiuc.models", ["pooled", "auto", "ptk_lct"]))
    assert list(plan.encoders) == ["sentence-transformers/all-MiniLM-L6-v2"]
    assert plan.tasks["uiuc"].encoders == dict.fromkeys(["pooled", "auto"], *plan.encoders)


@pytest.mark.parametrize(
    ("content", "models", "parsed"),
    [
        ("text,label\na,b", "ridge_ngrams auto", True),
        ("s1,s2,score\na,b,1", "ridge_word_edits auto", True),
        ("s1,s2,label\na,b,1", "ridge_word_edits auto", True),
        ("tree,label\n(S x),b", "lin_bow ptk_lct", False),
        ("b |BT:grct| (SYNT##root) |ET|", "lin_bow sptk_grct", False),
    ],
)
def test_a_task_needs_only_its_file(content, models, parsed):
    Path("data").write_text(content)
    plan = planned(changed("tasks", {"mine": {"train": "data"}}))
    assert list(plan.tasks["mine"].models) == models.split()
    assert bool(of_kind(plan, stages.FetchedParser)) == parsed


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


def test_a_task_takes_several_files_and_columns():
    Path("a.csv").write_text("title,body,x,y\nLate,My box,1,0\n")
    Path("b.jsonl").write_text('{"title": "Lost", "body": "My bill", "label": "x|y"}')
    columns = {"text": ["title", "body"], "label": ["x", "y"]}
    task = {"train": ["a.csv", "b.jsonl"], "columns": columns, "models": ["ridge_ngrams"]}
    plan = planned(changed("tasks", {"mail": task}))
    assert plan.tasks["mail"].shape.sets and plan.tasks["mail"].is_cross_validated
    assert list(map(len, plan.tasks["mail"].gold_cells)) == [2]
    kept = first(plan, stages.Trained).reading["file"]
    assert [kept["text_columns"]["text"], kept["gold_column"]] == [*columns.values()]


def test_snakemakes_options_that_take_lists_are_given_once():
    refuse_repeats(["--configfile", "a", "b", "--config", "seed=1"])
    with pytest.raises(InputError, match="--config is given twice"):
        refuse_repeats(["--config", "seed=1", "-C", "name=a"])


@pytest.mark.parametrize("file", sorted((ROOT / "config").glob("*.yaml")), ids=lambda x: x.stem)
def test_no_shipped_task_splits_its_texts(file):
    config = checked_config(DEFAULT, read_config(file))
    for task in filter(None, config["tasks"].values()):
        splits = task.get("split_sentences", config["split_sentences"])
        assert not splits or task["format"] == "phrases"  # which come parsed


def test_a_task_beside_the_papers_splits_its_texts(tmp_path):
    (file := tmp_path / "own.csv").write_text("text,label\nHi. Go.,a\nNo.,b\n")
    plan = planned(changed("tasks.own", {"train": str(file), "models": ["ptk_lct"]}))
    splitting = {task: plan[own.parses].split_sentences for task, own in plan.tasks.items()}
    assert splitting == {"uiuc": False, "msrvid": False, "own": True}


def test_only_the_papers_data_is_shown_beside_its_figures():
    Path("own.label").write_text("HUM:ind Who came ?\nLOC:city Where to ?\n")
    assert planned(DEFAULT).tasks["uiuc"].published == PUBLISHED["uiuc"]
    for key in ("train", "test"):
        assert not planned(changed(f"tasks.uiuc.{key}", "own.label")).tasks["uiuc"].published
