"""Texts of several sentences, from Python and from the shell, and the setting that splits them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import spacy
from click.testing import CliRunner
from samples import LABELS, TEXTS

from treekernels import (
    PTK,
    InputError,
    PairClassifier,
    RelationClassifier,
    SearchIndex,
    TextClassifier,
    TreeMaker,
    cli,
    load_model,
    tree_from,
)
from treekernels.models.parser import resolved, spacy_folder

SENTENCES = ["I think that we should leave.", "It was raining."]
TEXT = " ".join(SENTENCES)
DOCUMENTS = [f"{text} {SENTENCES[at % 2]}" for at, text in enumerate(TEXTS)]
RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture
def run(small_parser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def output(*arguments):
        arguments = [*arguments, f"--parser-folder={small_parser.folder}"]
        result = CliRunner().invoke(cli.main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return output


def test_each_sentence_gets_the_tree_that_it_has_alone(small_parser):
    whole, *alone = TreeMaker("lct", parser=small_parser).transform([TEXT, *SENTENCES])
    assert whole.sentences() == alone and alone[1].label == "rain::v"
    as_one = TreeMaker("lct", parser=replace(small_parser, split_sentences=False))
    assert as_one.transform([TEXT])[0].kind == "LEX"


def test_a_parsed_document_keeps_its_sentences(small_parser):
    document = spacy.load(spacy_folder(resolved(small_parser)))(TEXT)
    assert tree_from(document).sentences() == list(map(tree_from, document.sents))
    assert [len(tree.sentences()) for tree in map(tree_from, (document, document[2:]))] == [2, 2]
    as_one = TreeMaker("grct", parser=replace(small_parser, split_sentences=False))
    assert as_one.transform([document])[0].children[-1].label == "parataxis"


@pytest.mark.parametrize(
    ("own", "config", "sentences"),
    [(None, {}, 2), (False, {}, 1), (None, False, 1), (True, False, 2)],
)
def test_a_model_stores_the_setting(small_parser, tmp_path, own, config, sentences):
    parser = replace(small_parser, split_sentences=own)
    config = {} if config == {} else {"split_sentences": config}
    model = TextClassifier(PTK(), parser=parser, config=config).fit(DOCUMENTS, LABELS)
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert len(loaded.explain(TEXT).tree.sentences()) == sentences
    assert loaded.parser.split_sentences is (sentences == 2)
    np.testing.assert_allclose(loaded.decision_function([TEXT]), model.decision_function([TEXT]))


@pytest.mark.parametrize("path", ["estimators/2/texts", "161c796/models/auto_text_trees"])
def test_a_released_model_splits_only_what_it_used_to_refuse(path):
    model = load_model(RELEASED / path)._model
    trees = model.texts([TEXT, " ".join([TEXT] * 100)]).trees("grct")
    assert [len(tree.sentences()) for tree in trees] == [1, 200]


def test_a_released_index_does_not_split():
    assert SearchIndex.load(RELEASED / "index/1")._index.parser.split_sentences is False


def test_search_finds_a_sentence_inside_a_document(small_parser, tmp_path):
    SearchIndex([*TEXTS, TEXT], parser=small_parser).save(tmp_path / "index")
    index = SearchIndex.load(tmp_path / "index")
    for query in ("It was raining.", "Nobody came. It was raining."):
        [hit] = index.search(query, 1)
        assert hit.text == TEXT and ("raining", "raining") in hit.words
        assert hit.structure.startswith("(root")
    assert index.search(TEXT, 1, structure=True)[0].score == pytest.approx(1)


def test_written_trees_train_the_model_that_their_texts_do(run):
    rows = zip(DOCUMENTS, LABELS, strict=True)
    Path("a.tsv").write_text("text\tlabel\n" + "".join(f"{x}\t{y}\n" for x, y in rows))
    trees = run("trees", "a.tsv", "--form", "lct").splitlines()
    assert all(tree.startswith("(FOREST##text(LEX") for tree in trees)
    assert "FOREST" not in run("trees", "a.tsv", "--split-sentences", "no")
    assert "FOREST" not in run("trees", "a.tsv", "--to", "klp")
    rows = zip(trees, LABELS, strict=True)
    Path("b.tsv").write_text("tree\tlabel\n" + "".join(f"{x}\t{y}\n" for x, y in rows))
    for name in "ab":
        run("train", f"{name}.tsv", "--model", "ptk_lct", "--out", name)
    a, b = (load_model(name).decision_function([TEXT, TEXTS[0]]) for name in "ab")
    np.testing.assert_allclose(a, b, atol=1e-5)


def test_a_relation_across_sentences_is_learnt_and_explained(small_parser):
    names = "Ann", "Bob", "Eve", "Tom"
    texts = [
        f"<e1>{x}</e1> came. Then <e2>Sam</e2> {verb}." for verb in ("left", "sang") for x in names
    ]
    model = RelationClassifier("ridge_ptk_path", parser=small_parser)
    why = model.fit(texts, [*"aaaabbbb"]).explain("<e1>Joe</e1> came. It rained. <e2>Al</e2> sang.")
    assert why.label == "b"
    assert [step.link for step in why.path] == ["<-nsubj-", "-later_sentence->", "-nsubj->", ""]


def test_a_pair_of_long_texts_is_refused_before_any_work():
    with pytest.raises(InputError, match="text 4: a pair's text has more than 5,000 words"):
        PairClassifier("ridge_word_edits").fit([("a", "b"), ("c", "d " * 5001)], [0, 1])
