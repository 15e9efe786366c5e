"""A model's fragments as users get them: from Python, from the command, and back into `search`."""

from pathlib import Path

import numpy as np
import pytest
from browser import HOSTILE, NARROW
from click.testing import CliRunner
from samples import LABELS, PAIRS, SCORES, TEXTS, random_trees
from structured_rows import both, label_sets, prices, relations

from treekernels import (
    PTK,
    SPTK,
    SSTK,
    STK,
    Encoder,
    InputError,
    PairRegressor,
    RelationClassifier,
    SearchIndex,
    TextClassifier,
    TextRegressor,
    Tree,
    WordSpace,
    cli,
)
from treekernels.explain import fragments

TREES = [Tree.parse(f"(S (A {a}) (B {b}))") for a in "xy" for b in "uvw"]


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)


def run(*arguments, status=0):
    result = CliRunner().invoke(cli.main, ["explain", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.mark.parametrize("landmarks", [None, 12])
@pytest.mark.parametrize("scored", [False, True])
def test_a_weight_is_what_the_fragment_adds_to_the_decision(landmarks, scored, monkeypatch):
    """A tree of one node has only that fragment, whose value is then 1."""
    monkeypatch.setattr(fragments, "CLASSES_AT_ONCE", 2)
    trees, gold = random_trees(30, "loct", "abcdefg", "x", longest=3), np.arange(30) % 3
    kernel = 3 * (0.5 * PTK(lam=0.7) + STK(include_leaves=False))
    model = (TextRegressor if scored else TextClassifier)(kernel, landmarks=landmarks)
    model.fit(trees, gold)
    decide = model.predict if scored else model.decision_function
    listed = [each for each in model.fragments(top=30) if " " not in each.brackets]
    assert {np.sign(each.weight) for each in listed} == {-1, 1}
    assert {each.label for each in listed} == ({None} if scored else {0, 1, 2})
    for each in listed:
        own, unknown = decide([Tree(name, kind="LEX") for name in (each.brackets[1:-1], "z::n")])
        assert np.ravel(own - unknown)[each.label or 0] == pytest.approx(each.weight, abs=1e-4)


@pytest.mark.parametrize(
    "name", ["ptk_grct", "sptk_lct", "csptk_sum_clct", "csptk_sum_cgrct", "sstk_grct", "stk_lct"]
)
def test_search_finds_each_fragment_in_the_rows_that_were_counted(name, small_space, small_parser):
    config = {"space": {"vectors": str(small_space)}}
    model = TextClassifier(f"ridge_{name}", config=config, parser=small_parser).fit(TEXTS, LABELS)
    index = SearchIndex(TEXTS, f"ptk_{name.rpartition('_')[2]}", parser=small_parser)
    listed = [each for size in (1, 2, 4) for each in model.fragments(top=2, min_nodes=size)]
    assert len(listed) > 24
    for each in listed:
        hits = index.search(Tree.parse(each.brackets), len(TEXTS), fragment=True)
        rows = [hit.row for hit in hits if hit.score == 1]
        assert each.example in [TEXTS[row] for row in rows]
        assert each.spans
        counts = len(rows), sum(LABELS[row] == each.label for row in rows)
        if "stk" in name:  # search lets a node have further children
            assert each.rows <= counts[0]
        else:
            assert (each.rows, each.rows_with_label) == counts


def test_a_documents_fragment_is_shown_in_its_sentence(small_parser):
    filler = "The town lies by a river. " * 25
    texts = [
        f"{filler}The {x} {verb}. {filler}" for verb in ("rose", "fell") for x in ("sun", "sea")
    ]
    model = TextClassifier("ridge_ptk_grct", parser=small_parser).fit(texts, [0, 0, 1, 1])
    found = model.fragments(1, top=1)[0]
    assert (found.brackets, found.rows, found.rows_with_label) == ("(fall::v)", 2, 2)
    assert found.example in ("… The sun fell. …", "… The sea fell. …")
    assert [found.example[slice(*span)] for span in found.spans] == ["fell"]


def test_only_the_rows_that_the_model_keeps_are_counted():
    trees = random_trees(60, "grct", "ab", "x")
    listed = TextClassifier(PTK()).fit(trees, [tree.size > 9 for tree in trees]).fragments(top=50)
    assert max(each.rows for each in listed) <= listed.kept_rows < 60
    assert f"among the {listed.kept_rows} that" in str(listed)


@pytest.mark.parametrize("name", ["ptk_lct", "ridge_ptk_lct"])
def test_what_all_rows_share_alike_has_no_weight(name):
    trees = [Tree.parse(f"(S (A {a}) (B {b}))") for a in "xyz" for b in "uvw"]
    assert not TextClassifier(name).fit(trees, [*"aaabbbbbb"]).fragments(structure=True)


def test_a_smoothed_fragment_names_the_words_that_it_stands_for():
    space = WordSpace(["cat", "dog", "car", "bus"], [[1, 0, 0], [3, 1, 0], [0, 0, 1], [0, 1, 3]])
    trees = [Tree.parse(f"(S (NN {word}))") for word in ("cat", "dog", "car", "bus")]
    model = TextClassifier(SPTK(space, penn_leaves=True)).fit(trees, ["pet", "pet", "van", "van"])
    [pet] = (each for each in model.fragments("pet", top=1, min_nodes=2) if each.weight > 0)
    assert (pet.brackets, pet.stands_for) in [
        (f"(NN {a})", {a: [b]}) for a, b in [("cat", "dog"), ("dog", "cat")]
    ]


@pytest.mark.parametrize("name", ["ptk_grct", "sstk_grct"])
def test_the_filters(name, small_parser):
    model = TextClassifier(name, parser=small_parser).fit(TEXTS, LABELS)
    assert any("::" in each.brackets for each in model.fragments(min_nodes=3))
    listed = model.fragments("LOC", min_nodes=3, min_rows=2, structure=True)
    assert {each.label for each in listed} == {"LOC"}
    for each in listed:
        assert Tree.parse(each.brackets).size >= 3 and each.rows >= 2 and "::" not in each.brackets
    assert "No such fragment" in str(model.fragments(min_rows=100))


@pytest.mark.parametrize(
    ("estimator", "rows", "title"),
    [
        (TextClassifier, label_sets, "Against money"),
        (TextRegressor, prices, "For a lower score"),
        (RelationClassifier, relations, "For Other"),
    ],
)
def test_auto_lists_its_trees_and_names_its_other_kernels(
    estimator, rows, title, small_parser, tiny_encoder
):
    config = {"encoder": {"model": str(tiny_encoder)}}
    config["auto"] = {"shares": {"trees": 1}, "candidates": {"trees": 0}}
    listed = estimator("auto", config=config, parser=small_parser).fit(*both(rows)).fragments(top=3)
    assert len({(each.label, each.weight > 0, each.brackets) for each in listed}) == len(listed)
    assert any(each.rows > 1 and each.stands_for for each in listed)
    assert title in str(listed) and listed.other_kernels[0] in str(listed)


def test_a_word_in_context_has_the_weight_of_its_use(tiny_encoder):
    words = ["who", "where", "when", "city", "river", "man"]
    trees = [Tree(word, kind="LEX", position=0, context=(word, "?")) for word in words]
    model = TextClassifier(SPTK(Encoder(tiny_encoder), power=2)).fit(trees, [0, 0, 0, 1, 1, 1])
    decisions = model.decision_function([*trees, Tree("unknown", kind="LEX", context=("?",))])
    for each in (listed := model.fragments(1)):
        own = decisions[words.index(each.brackets[1:-1])]
        assert each.weight == pytest.approx(own - decisions[-1], abs=1e-4)
    assert len(listed) > 1


def test_a_model_without_fragments_says_why(small_parser, tiny_encoder):
    config = {"encoder": {"model": str(tiny_encoder)}}
    auto = TextClassifier("auto", config=config, parser=small_parser).fit(*both(label_sets))
    PairRegressor("ptk_grct", parser=small_parser).fit(PAIRS, SCORES).save("pairs")
    assert "is for pairs" in run("pairs", "--fragments", "--parser-folder=.", status=1)
    for model, cause in [
        (auto, "'trees' got no share"),
        (TextClassifier("tfidf").fit(TEXTS, LABELS), "it has 'tfidf'"),
        (TextClassifier(PTK() * SSTK()).fit(TREES, [*"aaabbb"]), "alone or in a sum"),
    ]:
        with pytest.raises(InputError, match=cause):
            model.fragments()


def test_the_command():
    (model := TextClassifier(PTK()).fit(TREES, [1, 1, 1, 2, 2, 2])).save("model")
    assert run("model", "--fragments") == str(model.fragments())
    assert "Against" not in str(model.fragments())
    printed = run("model", "--fragments", "--label=2", "--top=1", "--min-nodes=2", "--html=a.html")
    assert printed == str(listed := model.fragments(2, top=1, min_nodes=2))
    assert [each.brackets for each in listed] == ["(A y)", "(A x)"]
    assert "3 rows (3 in the class)" in printed and "3 rows (0 in the class)" in printed
    assert Path("a.html").read_text().count("<svg") == 2
    assert run("model", "--fragments", f"--top={10**20}") == str(model.fragments(top=100))
    assert "no class is called '3'" in run("model", "--fragments", "--label=3", status=1)
    assert "either" in run("model", "--fragments", "(S x)", status=1)
    assert "no --against" in run("model", "--fragments", "--against=1", status=1)
    assert "need --fragments" in run("model", "(S x)", "--structure", status=1)
    with pytest.raises(InputError, match="top must be"):
        model.fragments(top=0)


def test_the_command_takes_each_file_of_the_models_own_code():
    Path("alike.py").write_text("from own_code import same_initial")
    Path("labels.py").write_text("from own_code import SharedLabels")
    similarity = {"file": "alike.py", "function": "same_initial"}
    kernels = {
        "labels": {"file": "labels.py", "class": "SharedLabels"},
        "spelt": {"kernel": "sptk_lct", "similarity": similarity},
    }
    model = TextClassifier("labels+spelt", config={"kernels": kernels}).fit(TREES, [*"aaabbb"])
    model.save("model")
    files = "--operator-file=alike.py", "--operator-file=labels.py"
    assert run("model", "--fragments", *files) == str(model.fragments())
    assert run("model", "(S x)", *files) == str(model.explain(Tree.parse("(S x)")))
    assert "no 'SharedLabels'" in run("model", "(S x)", files[0], status=1)


def test_text_stays_text(browse):
    trees = [Tree(top, [Tree(word)]) for word in (HOSTILE + "\x1b[2J", "plain") for top in "ST"]
    listed = TextClassifier(PTK()).fit(trees, [HOSTILE, HOSTILE, "b", "b"]).fragments()
    assert Tree.parse(listed[0].brackets) == trees[0].children[0]
    assert "\x1b" not in str(listed)
    Path("page.html").write_text(listed.to_html())
    visit = browse(Path("page.html"), NARROW)
    assert f"For {HOSTILE}" in visit.text
    assert not (visit.requests or visit.scrolls_sideways or visit.page.title() == "ran")
