"""From a text to its sentences, and from their parses to one tree."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treekernels import Tree
from treekernels.trees.conllu_file import stream_conllu, write_conllu
from treekernels.trees.forest import Forest
from treekernels.trees.forms import FORMS, build_tree, form_of, root_kinds, tree_of
from treekernels.trees.phrases import links_of, phrases_of
from treekernels.trees.relations import PATH, path_words
from treekernels.trees.sentence import ROOT, Word, joined, sentences_in
from treekernels.trees.splitting import LONGEST_RUN, sentence_spans, split_text, unsplit
from treekernels.trees.tokens import tokens_of, word_spans


def clause(subject, verb):
    return [
        Word(subject, subject.lower(), "NNP", 1, "nsubj"),
        Word(verb, verb, "VBD", ROOT, "root"),
        Word(".", ".", ".", 1, "punct"),
    ]


NO = [Word("No", "no", "UH", ROOT, "root"), Word(".", ".", ".", 0, "punct")]
SENTENCES = [clause("Ann", "left"), clause("Bob", "wept"), NO, clause("Cy", "slept")]
PARSE = joined(SENTENCES)


@pytest.mark.parametrize(
    "text",
    [
        "We left early.|It was raining.",
        "Really?!|Yes...|No",
        "it broke.|i want a refund",
        'She said "go."|He went (at last.)|Then it rained.',
        '"Why?" she asked.',
        "Dr. J. K. Lee of Acme Corp. paid $3.50 on Jan. 5, e.g. at example.com or in the U.S. mail",
        "well... maybe",
        "mr . smith goes home .|( he is tired . )|the end .",
        "Great! :-) !|Thanks",
        "Er kam am 3. Mai.|Es regnete.",
        "下雨了。|我们走吧！|好",
        "बारिश हो रही थी।|हम चले गए।",
        "?! Well.",
    ],
)
def test_where_sentences_end(text):
    space = "" if "。" in text else " "
    assert split_text(text.replace("|", space)) == text.split("|")


@given(st.text("ab A.!\"') _。", min_size=1).filter(str.strip), st.integers(1, 150))
def test_the_sentences_hold_the_text_and_are_bounded(piece, times):
    spans = sentence_spans(text := piece * times)
    own = [text[start:end] for start, end in spans]
    assert "".join("".join(own).split()) == "".join(text.split())
    assert all(0 < len(tokens_of(each)) <= LONGEST_RUN + 10 for each in own)


def test_a_run_without_punctuation_is_cut_evenly_between_words():
    parts = [part.split() for part in split_text("don't go " * 101)]
    assert list(map(len, parts)) == [67, 68, 67] and {*sum(parts, [])} == {"don't", "go"}


def test_a_text_stays_whole_on_request_while_a_parser_can_take_it():
    assert len(split_text("Go home . " * 333, always=False)) == 1
    assert len(split_text("Go home . " * 334, always=False)) == 334


def test_an_entity_stays_in_one_sentence():
    text = "<e1>Yahoo! Japan</e1> grew. So did <e2>we</e2>."
    assert split_text(text) == ["Yahoo! Japan grew.", "So did we."]
    assert split_text("<e1>Yahoo! Japan grew.") == ["Yahoo!", "Japan grew."]


def test_real_documents_are_split_much_as_their_annotators_did(public_data):
    lines = (public_data / "ud/en_ewt-ud-dev.conllu").read_text().splitlines()
    gold = [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    ended = [sentence for sentence in gold if sentence[-1] in ".!?"]
    assert len(set(split_text(" ".join(ended))) & set(ended)) > 0.9 * len(set(ended))


@pytest.mark.parametrize("form", FORMS)
def test_a_text_has_a_tree_for_each_sentence(form):
    tree, own = build_tree(PARSE, form), [build_tree(each, form) for each in SENTENCES]
    assert tree.sentences() == own and own[0].sentences() == own[:1]
    assert Tree.parse(str(tree)) == pickle.loads(pickle.dumps(tree)) == tree
    assert Forest.from_arrays(Forest.of([tree]).arrays())[0].sentences() == own
    words = [node for node in tree.nodes() if node.kind == "LEX"]
    assert all(node.label.startswith(tree.context[node.position].lower()) for node in words)
    assert (form_of(tree), root_kinds(Forest.of([tree]))) == (form, [own[0].kind])
    assert [link.key for link in links_of(tree) if link.head is None] == [
        *("left::v", "wept::v", "no::u", "slept::v")
    ]
    nodes = sorted(node for phrase in phrases_of(tree) for node in phrase.nodes)
    assert nodes == list(range(1, tree.size))


def test_a_parse_comes_apart_as_it_was_joined(tmp_path):
    assert sentences_in(PARSE) == list(zip([0, 3, 6, 8], SENTENCES, strict=True))
    write_conllu(tmp_path / "a", ["", "No.", ""], parses := [PARSE, NO, PARSE[:6]])
    assert list(stream_conllu(tmp_path / "a")) == parses


def test_unsplit_sentences_hang_on_the_first():
    assert [(word.head, word.relation) for word in unsplit(PARSE)[1::3]][:2] == [
        *((ROOT, "root"), (1, "parataxis"))
    ]


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("Ann left. <e1>Bob</e1> <e2>wept</e2>. No. Cy slept.", "Bob <-nsubj- wept"),
        (
            "<e1>Ann</e1> left. <e2>Bob</e2> wept. No. Cy slept.",
            "Ann <-nsubj- left -next_sentence-> wept -nsubj-> Bob",
        ),
        (
            "Ann left. <e2>Bob</e2> wept. No. <e1>Cy</e1> slept.",
            "Cy <-nsubj- slept <-later_sentence- wept -nsubj-> Bob",
        ),
    ],
)
def test_a_path_leads_from_root_to_root(text, path):
    tree = tree_of(PARSE, PATH, True, text)
    steps = [f"{tree.context[at]} {arrow}" for at, arrow in path_words(tree)]
    assert " ".join(steps).strip() == path
    assert sum(node.kind == "LEX" for node in tree.nodes()) == len(steps)  # and no stray "No"


def test_rewritten_words_are_found_all_through_a_long_text():
    sentences = [f"Il parle du chat numéro {number} au voisin ." for number in range(600)]
    text = " ".join(sentences)
    words = text.replace(" du ", " de le ").replace(" au ", " à le ").split()
    found = [text[start:end] for start, end in word_spans(text, words)]
    kept = [at for at, word in enumerate(words) if word not in ("de", "le", "à")]
    assert [found[at] for at in kept] == [words[at] for at in kept]
