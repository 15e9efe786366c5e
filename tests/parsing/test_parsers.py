"""Real Stanza and spaCy pipelines."""

from pathlib import Path

import pytest
import tiny_stanza
import yaml
from samples import TEXTS

from treekernels import InputError, Tree
from treekernels.parsing.parsers import fetch_parser, open_parser, parse_texts, read_parser_record
from treekernels.parsing.spacy_parser import spacy_words
from treekernels.trees.conllu_file import stream_conllu, write_conllu
from treekernels.trees.forms import PATH, SPANS, TOKENS, WORDS, build_tree, tree_of
from treekernels.trees.sentence import ROOT
from treekernels.trees.splitting import parse_by_sentence

SAMPLE = yaml.safe_load((Path(__file__).parents[1] / "sample/config.yaml").read_text())
SPACY = ["spacy", {"folder": None, **SAMPLE["spacy"]}]


@pytest.fixture(scope="module", params=["stanza", "spacy"])
def parser(request):
    candidate = SPACY
    if request.param == "stanza":
        folder = str(request.getfixturevalue("stanza_folder"))
        candidate = ["stanza", {"folder": folder, "language": "en"}]
    return open_parser(*candidate, threads=1)


def test_both_parsers_give_the_same_tree(parser):
    [sentence] = parse_texts(parser, ["The dog sleeps near cats and goats ."])
    assert build_tree(sentence, "lct") == Tree.parse(
        """(LEX##sleep::v
            (LEX##dog::n (LEX##the::d (POS##DT) (SYNT##det)) (POS##NN) (SYNT##nsubj))
            (LEX##cat::n (LEX##goat::n (POS##NNS) (SYNT##conj_and)) (POS##NNS) (SYNT##prep_near))
            (POS##VBZ) (SYNT##root))"""
    )


def test_a_document_has_its_sentences_trees(parser, tmp_path):
    own = [text for text in tiny_stanza.treebank()[0] if text.endswith(".")][:3]
    alone = dict(zip(own, parse_texts(parser, own), strict=True))
    [parse] = parse_by_sentence([text := " ".join(own)], True, lambda _: alone)
    write_conllu(tmp_path / "a.conllu", [text], [parse])
    [tree] = (build_tree(each, "grct") for each in stream_conllu(tmp_path / "a.conllu"))
    assert len(own) == 3 and tree.sentences() == [build_tree(alone[each], "grct") for each in own]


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
    assert list(stream_conllu(tmp_path / "a.conllu")) == sentences


def test_an_empty_text_is_refused(parser):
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
    assert parse_texts(parser, [typed], verbatim=True) != parse_texts(parser, [plain])


def test_a_pinned_model_is_described_as_it_describes_itself(tmp_path):
    fetch_parser(*SPACY, tmp_path / "record")
    loaded = open_parser(*SPACY, threads=1)
    assert read_parser_record(tmp_path / "record")["description"] == loaded.description


def test_spacy_parses_alike_without_what_we_leave_out(small_parser):
    import spacy

    texts = [*TEXTS, "Geese weren't flying over Dr. O'Neil's 3 zorbles, they've swum :)"]
    texts += ["There are some who ain't gonna  go to http://a.b, y'all; let's see. Let it be."] * 2
    whole = spacy.load(min(small_parser.folder.rglob("config.cfg")).parent)
    own = open_parser(*SPACY, threads=1)._nlp
    assert [*map(spacy_words, own.pipe(texts))] == [*map(spacy_words, whole.pipe(texts))]


def test_spacy_parses_alike_in_threads():
    texts = [f"{text} {number}" for number, text in enumerate(TEXTS * 4)]
    parser = open_parser(*SPACY, threads=3)
    assert parser.parse(texts) == [parser.parse([text])[0] for text in texts]
