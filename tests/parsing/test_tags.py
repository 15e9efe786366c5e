"""Tags that are not Penn's, from each source of parses."""

import conllu
import numpy as np
import pytest
import spacy
import stanza
from spacy.tokens import Doc

from treekernels import PTK, Parser, TextClassifier, load_model, tree_from
from treekernels.parsing.documents import sentence_of
from treekernels.parsing.parsers import open_parser, parse_texts
from treekernels.space.corpus_files import TaggedText, Vocabulary, find_layout
from treekernels.trees.conllu_file import stream_conllu
from treekernels.trees.forms import build_tree
from treekernels.trees.phrases import mark_shared_words
from treekernels.trees.sentence import as_given

# Form, universal tag, own tag, head and relation. By first letters, `pisze` would join `przy`.
POLISH = [
    ("młody", "ADJ", "adj:sg:nom", 2, "amod"),
    ("poeta", "NOUN", "subst:sg:nom", 3, "nsubj"),
    ("pisze", "VERB", "praet:sg", 0, "root"),
    ("przy", "ADP", "prep:loc", 5, "case"),
    ("oknie", "NOUN", "subst:sg:loc", 3, "obl"),
]
AS_PENN = ["JJ", "NN", "VB", "IN", "NN"]
LOOKS_LIKE_PENN = [("hej", "INTJ", "IN", 0, "root")]  # Swedish, whose IN is an interjection
ENGLISH = [("New", "ADJ", "NNP", 2, "amod"), ("York", "PROPN", "NNP", 0, "root")]


def as_conllu(*sentences):
    return "".join(
        "".join(
            f"{at}\t{form}\t{form}\t{upos}\t{xpos}\t_\t{head}\t{relation}\t_\t_\n"
            for at, (form, upos, xpos, head, relation) in enumerate(words, 1)
        )
        + "\n"
        for words in sentences
    )


def read(folder, *sentences):
    (folder / "a.conllu").write_text(as_conllu(*sentences), "utf-8")
    return list(stream_conllu(folder / "a.conllu"))


def tags(*sentences):
    return [word.tag for sentence in sentences for word in sentence]


def test_the_whole_file_says_whose_its_tags_are(tmp_path):
    assert tags(*read(tmp_path, LOOKS_LIKE_PENN, POLISH)) == ["UH", *AS_PENN]
    stray = [("go", "VERB", "V?", 0, "root")]
    assert tags(*read(tmp_path, stray, *[ENGLISH] * 3)) == ["VB", *["NNP"] * 6]


def test_without_own_tags_the_universal_ones_are_mapped_and_without_those_none(tmp_path):
    assert tags(*read(tmp_path, [(w, u, "_", *r) for w, u, _, *r in POLISH])) == AS_PENN
    own = [word[2] for word in POLISH]
    assert tags(*read(tmp_path, [(w, "_", *r) for w, _, *r in POLISH])) == own


def test_every_shared_content_word_is_marked(tmp_path):
    tree = build_tree(*read(tmp_path, POLISH), "lct", collapsed=False)
    marked, _ = mark_shared_words([(tree, tree)])
    labels = [node.label for node in marked.nodes() if node.kind == "POS"]
    assert sorted(labels) == ["IN", "REL-JJ", "REL-NN", "REL-NN", "REL-VB"]


def test_a_corpus_has_the_keys_of_its_trees(tmp_path):
    text, words = as_conllu(LOOKS_LIKE_PENN, POLISH).encode(), Vocabulary()
    TaggedText(words, find_layout(text))(text)
    trees = [
        build_tree(s, "loct", collapsed=False) for s in read(tmp_path, LOOKS_LIKE_PENN, POLISH)
    ]
    assert set(words) == {node.label for tree in trees for node in tree.nodes()}


def test_documents_give_the_tree_of_the_file(tmp_path):
    forms, upos, xpos, heads, relations = map(list, zip(*POLISH, strict=True))
    governors = [head - 1 if head else at for at, head in enumerate(heads)]
    fields = "id", "text", "upos", "xpos", "head", "deprel"
    documents = [
        Doc(spacy.blank("pl").vocab, forms, pos=upos, tags=xpos, heads=governors, deps=relations),
        stanza.Document(
            [[dict(zip(fields, (at, *word), strict=True)) for at, word in enumerate(POLISH, 1)]]
        ),
        *conllu.parse(as_conllu(POLISH)),
    ]
    assert list(map(tree_from, documents)) == [build_tree(*read(tmp_path, POLISH), "clct")] * 3


def test_a_spacy_model_says_whose_its_tags_are(tmp_path):
    nlp = spacy.blank("sv")
    tagger = nlp.add_pipe("tagger")
    for tag in ("IN", "AB", "PP"):
        tagger.add_label(tag)
    nlp.initialize()
    nlp.add_pipe("attribute_ruler").add([[{"ORTH": "hej"}]], {"TAG": "IN", "POS": "INTJ"})
    nlp.to_disk(tmp_path)
    parser = open_parser("spacy", {"folder": str(tmp_path)}, threads=1)
    assert tags(*parse_texts(parser, ["hej"])) == ["UH"]
    assert tags(*parse_texts(parser, ["hej"], verbatim=True)) == ["IN"]


def test_a_stanza_model_says_whose_its_tags_are(stanza_folder, monkeypatch):
    def parsed(**options):
        parser = open_parser("stanza", {"folder": str(stanza_folder), "language": "en"}, threads=1)
        return tags(*parse_texts(parser, ["The cat sleeps near dogs and goats ."], **options))[2:5]

    assert parsed() == ["VBZ", "IN", "NNS"]
    tagger = stanza.pipeline.pos_processor.POSProcessor
    monkeypatch.setattr(tagger, "get_known_xpos", lambda _: ["IN", "AB", "PP"])
    assert (parsed(), parsed(verbatim=True)) == (["VB", "IN", "NN"], ["VBZ", "IN", "NNS"])


@pytest.mark.parametrize("verbatim", [False, True])  # the first release kept a treebank's own tags
def test_a_stored_model_gets_the_tags_that_it_learnt_from(tmp_path, verbatim):
    variants = [[(f"{word[0]}{n % 4}", *word[1:]) for word in POLISH] for n in range(8)]
    documents, labels = conllu.parse(as_conllu(*variants)), list("abababab")
    parses = [as_given(sentence_of(each)) if verbatim else each for each in documents]
    settings = {"form": "lct", "C": 1, "folds": 2}
    expected = TextClassifier(PTK(), **settings).fit(parses, labels).decision_function(parses)
    model = TextClassifier(PTK(), parser=Parser(_verbatim=verbatim), **settings)
    model.fit(documents, labels).save(tmp_path / "model")
    found = load_model(tmp_path / "model").decision_function(documents)
    np.testing.assert_allclose(found, expected, atol=1e-6)
