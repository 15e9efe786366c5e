"""The config's checks, and the files planned from it."""

import copy
from pathlib import Path

import pytest

from treekernels import CSPTK, Dilation, InputError, WordSpace
from treekernels.learning.published import PUBLISHED
from treekernels.pipeline.config import check, read_yaml, results_name
from treekernels.pipeline.model_names import kernel_spec, make_kernel
from treekernels.pipeline.plan import Plan

ROOT = Path(__file__).parent.parent
DEFAULT = read_yaml(ROOT / "config/config.yaml")
SCHEMA = read_yaml(ROOT / "workflow/schemas/config.schema.yaml")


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
    assert models == {name: list(rows) for name, rows in PUBLISHED.items()}
    assert [len(rows) for rows in models.values()] == [11, 17]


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
        ("space", None, "'space': None is not of type 'object'"),
        ("parser", ["spcy"], "'spcy' is not one of"),
        ("name", "../x", "'../x' is not a name"),
        ("name", "uiuc", "results/uiuc has another use"),
        ("tasks.uiuc.models", ["csptk_sum_lct"], "tasks.uiuc.models.*unknown kernel"),
        ("tasks.uiuc.models", ["svr_bow"], "this task classifies"),
        ("tasks.uiuc.test", "absent.txt", "'tasks.uiuc.test': there is no file absent.txt"),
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
        ("svm.C", [5], set()),
        ("inputs.nltk_data.sources", [{"path": "mine"}], set()),
        ("kernel.lam", 0.5, {"shards", "grams", "pairs"}),
        ("space.dim", 100, {"spaces", "shards", "grams", "pairs"}),
        ("parser", "spacy", {"parsers", "parses", "bow", "trees", "shards", "grams", "pairs"}),
    ],
)
def test_configs_share_what_they_can(key, value, renamed):
    default, other = Plan(DEFAULT, None).steps, Plan(changed(key, value), "other").steps
    own = {path for path in other if path not in default and not path.startswith("results/other/")}
    assert {Path(path).parent.name for path in own} == renamed
    assert all(default[path] == other[path] for path in default.keys() & other.keys())


def test_the_config_reaches_the_kernel():
    config = changed("composition.dilation.factor", 3)
    space = WordSpace(["a"], [[1]])
    kernel = make_kernel(kernel_spec("csptk_dilation_cgrct", config), space, 2)
    assert kernel == CSPTK(space, composition=Dilation(factor=3), n_jobs=2, **config["kernel"])
