"""Searching from Python: the ranking against a Gram matrix, and the stored index."""

import json
import logging
import random
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from forged_models import change_at_random, forge, forging
from samples import NEW_TEXTS, TEXTS

from treekernels import (
    ADD,
    CSPTK,
    PTK,
    SPTK,
    SSTK,
    Encoder,
    InputError,
    Kernel,
    SearchIndex,
    Tree,
    WordSpace,
)
from treekernels.encoders.encoder import SentenceEncoder
from treekernels.encoders.onnx_bert import ENGLISH
from treekernels.encoders.transformer import Transformer
from treekernels.kernels.distributed_trees import Distributed
from treekernels.kernels.ngrams import BagOfWords, Tfidf
from treekernels.kernels.pooled import Pooled
from treekernels.models.texts import Texts
from treekernels.trees.forest import Forest
from treekernels.trees.tree_file import arrays_by_form

CORPUS = [*TEXTS, TEXTS[0]]
PENN = [
    Tree.parse(text)
    for text in (
        "(S (NP (D the) (N dog)) (VP (V chased) (NP (D a) (N cat)) (PP (P into) (NP (N town)))))",
        "(S (NP (N dogs)) (VP (V bark)))",
        "(S (NP (N cats)) (VP (V eat) (NP (N fish))))",
        "(X (Y z))",
    )
]


@pytest.fixture(scope="module")
def space(small_space):
    return WordSpace.load(small_space)


@pytest.fixture
def stored(tmp_path):
    SearchIndex(PENN).save(tmp_path / "index")
    return tmp_path / "index"


def trees_of(texts, form, parser):
    return Texts(texts, parser, collapsed=True).trees(form)


def assert_ranked_as(hits, values, top):
    assert [hit.score for hit in hits] == pytest.approx(np.sort(values)[::-1][:top], abs=1e-5)
    assert [hit.score for hit in hits] == pytest.approx(values[[h.row for h in hits]], abs=1e-5)
    assert len({hit.row for hit in hits}) == top


CASES = {
    "ptk_grct": lambda _: (None, PTK(), "grct"),
    "sstk_grct": lambda _: (None, SSTK(), "grct"),
    "tfidf": lambda _: (None, Tfidf(), "words"),
    "bow": lambda _: (None, BagOfWords(), "lemmas"),
    "pooled": lambda _: (None, Pooled(SentenceEncoder(ENGLISH), 0), "tokens"),
    "not normalised": lambda _: (k := PTK(normalize=False, lam=0.7), k, "lct"),
    "smoothed": lambda space: (k := SPTK(space), k, "lct"),
    "compositional": lambda space: (k := CSPTK(space), k, "clct"),
    "in context": lambda _: (k := SPTK(Encoder(ENGLISH, 2)), k, "grct"),
    "combined": lambda space: (k := PTK() * SPTK(space) + 0.5 * SSTK(), k, "grct"),
    "vectors": lambda space: (k := ADD(space), k, "grct"),
    "distributed": lambda _: (k := Distributed(PTK(), 256), k, "grct"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_ranking_is_that_of_a_gram_matrix(case, space, small_parser, tmp_path):
    given, kernel, form = CASES[case](space)
    index = SearchIndex(CORPUS, given or case, form=given and form, parser=small_parser)
    index.save(tmp_path)
    loaded = SearchIndex.load(tmp_path, CORPUS, parser_folder=small_parser.folder)
    trees, query = trees_of([*CORPUS, NEW_TEXTS[0]], form, small_parser), NEW_TEXTS[0]
    values = kernel._fitted(trees[:-1])(trees)[-1, :-1]
    assert_ranked_as(hits := index.search(query, 4), values, 4)
    assert loaded.search(query, 4) == hits
    assert all(hit.text == CORPUS[hit.row] for hit in hits)
    assert hits[0].words
    assert bool(hits[0].structure) == form.endswith("ct")
    if case != "not normalised":
        assert [hit.row for hit in loaded.search(CORPUS[0], 2)] == [0, len(TEXTS)]


def test_named_kernels_of_different_forms_add_up(small_parser):
    values = 0
    for kernel, form in (PTK(), "lct"), (Tfidf(), "words"):
        *trees, query = trees_of([*TEXTS, NEW_TEXTS[1]], form, small_parser)
        values += kernel._fitted(trees)([query], trees)[0]
    hits = SearchIndex(TEXTS, "ptk_lct+tfidf", parser=small_parser).search(NEW_TEXTS[1], 5)
    assert_ranked_as(hits, values, 5)


def test_structure_is_the_kernel_on_trees_without_words(space, small_parser):
    def bare(node):
        return replace(node, children=[bare(c) for c in node.children if c.kind != "LEX"])

    *trees, query = map(bare, trees_of([*TEXTS, NEW_TEXTS[2]], "grct", small_parser))
    index = SearchIndex(TEXTS, SPTK(space, lam=0.7), form="lct", parser=small_parser)
    hits = index.search(NEW_TEXTS[2], 6, structure=True)
    assert_ranked_as(hits, PTK(lam=0.7)([query], trees)[0], 6)


def test_what_matched(small_parser):
    texts = ["It rains.", "The old bridge was built by soldiers."]
    index = SearchIndex(texts, parser=small_parser)
    [hit] = index.search("A song was written by Mary.", 1, structure=True)
    assert hit.structure.startswith("(root (nsubjpass (det DT) NN) (auxpass VBD) VBN")
    marked = [hit.text[start:end] for start, end in hit.spans]
    assert marked == ["The", "bridge", "was", "built", "soldiers"]
    [hit] = SearchIndex(texts, "tfidf").search("Soldiers sing")
    assert (hit.row, hit.words, hit.spans) == (1, [("Soldiers", "soldiers")], [(28, 36)])


def test_a_fragment_finds_the_texts_that_hold_it_and_the_shortest_first(caplog):
    index = SearchIndex(PENN)
    found = [(h.row, h.score, h.structure) for h in index.search(Tree.parse("(VP V NP)"))]
    assert found == [(2, 1, "(VP V NP)"), (0, 1, "(VP V NP)"), (1, 2 / 3, "(VP V)")]
    phrase = Tree.parse("(NP (D a) (N cat))")
    assert index.search(phrase)[0].score == pytest.approx(PTK()([phrase], PENN).max())
    assert index.search(phrase, fragment=True)[0][:2] == (0, 1)
    other = Tree.parse("(NP (D this) N)")
    assert index.search(other, structure=True)[0][:2] == (0, 1)
    assert "No tree" not in caplog.text
    assert index.search(other)[0][:2] == (0, 0.75)
    assert "No tree has a node called 'this'" in caplog.text


def test_a_query_gets_the_form_of_given_trees(small_parser):
    index = SearchIndex(trees_of(TEXTS, "lct", small_parser), parser=small_parser)
    assert index.search(TEXTS[3])[0][:2] == (3, pytest.approx(1))
    assert index.search(Tree.parse("(* VBD root)"))[0].score == 1
    with pytest.raises(InputError, match="of the form grct, unlike the lct trees"):
        index.search(trees_of(TEXTS[:1], "grct", small_parser)[0])


def test_a_kernel_of_ones_own(tmp_path):
    class Sizes(Kernel):
        def __call__(self, X, Y=None):
            return 1 / (1 + abs(np.subtract.outer([x.size for x in X], [y.size for y in Y])))

    index = SearchIndex(PENN, Sizes())
    assert [hit.row for hit in index.search(PENN[2], 2)] == [2, 1]
    with pytest.raises(InputError, match="without pickle"):
        index.save(tmp_path / "index")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SearchIndex([]), "no texts"),
        (lambda: SearchIndex(["a", " "], "tfidf"), "text 2: the text is empty"),
        (lambda: SearchIndex(["a"], "word_edits"), "no kernel on single texts"),
        (lambda: SearchIndex(["a"], "align_words"), "no kernel on single texts"),
        (lambda: SearchIndex(["a"], "tfidf", form="lct"), "give no form"),
        (lambda: SearchIndex(PENN, PTK(), encoder="x"), "its own encoder"),
        (lambda: SearchIndex(["a"], "tfidf").search("a", structure=True), "kernel on trees"),
        (lambda: SearchIndex(PENN).search("dogs bark"), "the query must be one too"),
        (lambda: SearchIndex(PENN).search("dogs", fragment=True), "a tree in brackets"),
        (lambda: SearchIndex(PENN).search(Tree("S", [Tree("NP")] * 200)), "at most 200 nodes"),
        (lambda: SearchIndex(PENN).search(PENN[0], 0), "top must be"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_an_index_of_other_texts_is_refused(stored):
    assert len(SearchIndex.load(stored, PENN)) == 4
    with pytest.raises(InputError, match="has 4 texts, not 3"):
        SearchIndex.load(stored, PENN[:3])
    with pytest.raises(InputError, match=r"texts\[3\] was another"):
        SearchIndex.load(stored, [*PENN[:3], Tree.parse("(X (W z))")])


@pytest.mark.parametrize("kernel", ["pooled", "ctx_sptk_tokens"])
def test_stored_texts_are_not_encoded_again(kernel, tmp_path, monkeypatch):
    SearchIndex(TEXTS, kernel).save(tmp_path)
    encoded, encode = [], Transformer.encode
    monkeypatch.setattr("treekernels.encoders.encoder._cache", {})
    monkeypatch.setattr(Transformer, "encode", lambda *a: encoded.extend(a[1]) or encode(*a))
    assert SearchIndex.load(tmp_path).search(NEW_TEXTS[0], 1)
    assert 2 <= len(encoded) <= 3  # the query, the text that checks the encoder, and the hit

    with forging(tmp_path) as (_, arrays):
        [name] = (name for name in arrays if name.startswith("kernel0."))
        arrays[name] = arrays[name][:, ::-1]
    with pytest.raises(InputError, match="other vectors than its encoder gives now"):
        SearchIndex.load(tmp_path).search(NEW_TEXTS[0])


def test_another_parser_is_noticed(small_parser, tmp_path, caplog):
    SearchIndex(TEXTS[:3], parser=small_parser).save(tmp_path)
    with forging(tmp_path) as (header, _):
        header["info"]["parsed_by"] = "an older parser"
    with caplog.at_level(logging.WARNING):
        SearchIndex.load(tmp_path).search(TEXTS[0])
    assert "made with an older parser" in caplog.text


def test_only_the_user_can_allow_a_folder(small_parser, tmp_path):
    SearchIndex(TEXTS[:3], "ptk_lct+pooled", parser=small_parser).save(index := tmp_path / "index")
    forge(index, "parser", folder=str(tmp_path))
    with pytest.raises(InputError, match="only you can allow.*--parser-folder"):
        SearchIndex.load(index)
    assert SearchIndex.load(index, parser_folder=small_parser.folder).search(TEXTS[0])
    forge(index, "sentence encoder", model=str(tmp_path))
    with pytest.raises(InputError, match="only you can allow.*--encoder-folder"):
        SearchIndex.load(index, parser_folder=small_parser.folder).search(TEXTS[0])


def test_damage_and_newer_formats(stored, tmp_path):
    with pytest.raises(InputError, match="no index is there"):
        SearchIndex.load(tmp_path)
    with pytest.raises(InputError, match="is not a stored search index"):
        SearchIndex(PENN).save(tmp_path)
    text = (header := stored / "header.json").read_text()
    header.write_text(text.replace("dogs bark", "dogs bite"))
    with pytest.raises(InputError, match="the index is damaged.*checksum"):
        SearchIndex.load(stored)
    header.write_text(json.dumps(json.loads(text) | {"version": 3}))
    with pytest.raises(InputError, match="upgrade treekernels"):
        SearchIndex.load(stored)
    header.rename(outside := tmp_path / "outside.json")
    header.symlink_to(outside)
    with pytest.raises(InputError, match="a link that leads out"):
        SearchIndex.load(stored)


def test_the_trees_must_be_as_many_as_the_texts(stored):
    with forging(stored) as (_, arrays):
        arrays |= arrays_by_form({"grct": Forest.of(PENN[:3])})
    with pytest.raises(InputError, match="its trees and its texts differ in number"):
        SearchIndex.load(stored)


def test_a_changed_index_answers_or_gives_an_input_error(tmp_path):
    SearchIndex(PENN, "ptk_grct+tfidf+dt_ptk_grct").save(original := tmp_path / "original")
    answered, pick = 0, random.Random(0)
    for number in range(120):
        with suppress(OverflowError):  # a change that is too large for an array of bytes
            change_at_random(copy := shutil.copytree(original, tmp_path / str(number)), pick)
        with suppress(InputError):
            index = SearchIndex.load(copy)
            for query, structure in (PENN[1], False), (PENN[1], True), (Tree("VP"), False):
                assert repr(index.search(query, 1, structure=structure)).encode()
            answered += 1
    assert 0 < answered < 60


def test_the_first_version_of_the_format_opens():
    index = SearchIndex.load(Path(__file__).parents[1] / "released/index/1", PENN)
    expected = PTK()(PENN[1:2], PENN)[0]
    hits = index.search(PENN[1])
    assert [hit.row for hit in hits] == [1, 2, 0]
    np.testing.assert_allclose([hit.score for hit in hits], expected[[1, 2, 0]])
