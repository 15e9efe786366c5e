"""Real Stanza and spaCy pipelines."""

from pathlib import Path

import numpy as np
import pytest
import tiny_stanza
import yaml
from samples import TEXTS

from treekernels import InputError, Tree
from treekernels.parsing import spacy_loading
from treekernels.parsing.parsers import choose_parser, open_chosen, open_parser, parse_texts
from treekernels.parsing.spacy_parser import spacy_words
from treekernels.trees.conllu_file import read_conllu, write_conllu
from treekernels.trees.forms import PATH, SPANS, TOKENS, WORDS, build_tree, tree_of
from treekernels.trees.sentence import ROOT

SAMPLE = yaml.safe_load((Path(__file__).parents[1] / "sample/config.yaml").read_text())
SPACY = ["spacy", {"folder": None, **SAMPLE["spacy"]}]


@pytest.fixture(scope="module", params=["stanza", "spacy"])
def parser(request, tmp_path_factory):
    candidate = SPACY
    if request.param == "stanza":
        folder = str(request.getfixturevalue("stanza_folder"))
        candidate = ["stanza", {"folder": folder, "language": "en"}]
    record = tmp_path_factory.mktemp("parser") / "parser.json"
    choose_parser([candidate], record)
    return open_chosen(record, threads=1)


def test_both_parsers_give_the_same_tree(parser):
    [sentence] = parse_texts(parser, ["The dog sleeps near cats and goats ."])
    assert build_tree(sentence, "lct") == Tree.parse(
        """(LEX##sleep::v
            (LEX##dog::n (LEX##the::d (POS##DT) (SYNT##det)) (POS##NN) (SYNT##nsubj))
            (LEX##cat::n (LEX##goat::n (POS##NNS) (SYNT##conj_and)) (POS##NNS) (SYNT##prep_near))
            (POS##VBZ) (SYNT##root))"""
    )


def test_one_row_in_is_one_row_out(parser, tmp_path):
    known = tiny_stanza.treebank()[0]
    texts = [
        known[0],
        f"{known[1]}\n\n{known[2]}",
        "?",
        known[0],
        "It rained. Who left?",
        "_ # :-(",
    ]
    sentences = parse_texts(parser, texts)
    for text, sentence in zip(texts, sentences, strict=True):
        assert "".join(word.form for word in sentence) == "".join(text.split())
        assert [word.relation for word in sentence if word.head == ROOT] == ["root"]
    write_conllu(tmp_path / "a.conllu", [" ".join(text.split()) for text in texts], sentences)
    assert read_conllu(tmp_path / "a.conllu") == sentences
    with pytest.raises(InputError, match="text 2 is empty"):
        parse_texts(parser, ["Who won?", "  "])


QUOTED = [
    ("I don't like it", "I don’t like it"),
    ("That's the dogs' 'fine' goat", "Thatʼs the dogs’ ‘fine’ goat"),
    ('The cat sings "near dogs" and "goats" .', "The cat sings “near dogs” and „goats“ ."),
    ('"It isn\'t", she said', "«It isn´t», she said"),
]


@pytest.mark.parametrize(("plain", "typed"), QUOTED)
def test_typographic_quotes_give_the_trees_and_the_encoders_input_of_plain_ones(
    parser, plain, typed
):
    def trees(text):
        first, *middle, last = text.split()
        tagged = " ".join([f"<e1>{first}</e1>", *middle, f"<e2>{last}</e2>"])
        [parse] = parse_texts(parser, [text])
        made = [tree_of(parse, form, True, tagged) for form in ("clct", PATH)]
        made += [tree_of(tagged, form, True) for form in (TOKENS, WORDS, SPANS)]
        return [(tree, tree.context, [node.position for node in tree.nodes()]) for tree in made]

    assert trees(typed) == trees(plain)
    assert parse_texts(parser, [typed], as_released=True) != parse_texts(parser, [plain])


def test_spacy_parses_alike_without_what_we_leave_out(small_parser):
    import spacy

    texts = [*TEXTS, "Geese weren't flying over Dr. O'Neil's 3 zorbles, they've swum :)"]
    texts += ["There are some who ain't gonna  go to http://a.b, y'all; let's see. Let it be."] * 2
    whole = spacy.load(min(small_parser.folder.rglob("config.cfg")).parent)
    own = open_parser(*SPACY, threads=1)._nlp
    assert len(own.vocab.strings) < len(whole.vocab.strings) / 2
    assert [*map(spacy_words, own.pipe(texts))] == [*map(spacy_words, whole.pipe(texts))]


def test_spacy_parses_alike_in_threads():
    texts = [f"{text} {number}" for number, text in enumerate(TEXTS * 4)]
    parser = open_parser(*SPACY, threads=3)
    assert parser.parse(texts) == [parser.parse([text])[0] for text in texts]


def test_the_rows_of_many_words_come_from_the_cache(cache, tmp_path, monkeypatch):
    import spacy

    monkeypatch.setattr(spacy_loading, "_MANY_WORDS", 0)
    nlp, words = spacy.blank("en"), ["number", *sorted(set(" ".join(TEXTS).split()) - {"number"})]
    for number, word in enumerate(words):
        nlp.vocab.set_vector(word, np.full(2, number + 1.0))
    nlp.to_disk(tmp_path / "model")

    def first_values():
        vocab = spacy_loading.load_pipeline(tmp_path / "model").vocab
        return type(vocab.vectors.key2row), [vocab.get_vector(w)[0] for w in (*words, "zorble")]

    expected = [*range(1, len(words) + 1), 0]
    assert first_values() == (dict, expected)
    assert first_values() == (spacy_loading._SortedMap, expected)
    next(cache.glob("word-rows-*/keys.npy")).write_bytes(b"damaged")
    assert first_values()[1] == expected
