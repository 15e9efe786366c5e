"""The trees of two entities, on parses that are written out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treekernels import Tree
from treekernels.trees.forms import tree_of
from treekernels.trees.relations import path_tree, path_words
from treekernels.trees.sentence import Word
from treekernels.trees.tokens import entities_of, tagged, token_spans, tokens_of, word_spans


def parse(words):
    """Each word is form/head/relation, and its own lemma."""
    parts = (word.rsplit("/", 2) for word in words.split())
    return [Word(form, form, "X", int(head), relation) for form, head, relation in parts]


def line(text, words):
    tree = path_tree(entities_of(text), parse(words))
    return " ".join(f"{tree.context[at]} {arrow}" for at, arrow in path_words(tree)).strip()


CRADLE = (
    "The/1/det child/4/nsubjpass was/4/auxpass not/4/neg wrapped/-1/root into/4/prep the/7/det "
    "cradle/5/pobj ./4/punct"
)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("A <e1>big Cat</e1> has <e2>fur</e2>.", "a::l big::1 cat::1 has::b fur::2 .::r"),
        ("<e2>cats</e2> have <e1>fur</e1>", "cats::2 have::c fur::1"),
        ("<e1>cat</e1>s, <e2>fur</e2>ry", "cats::1 ,::b furry::2"),
        ("<e1>a <e2>b</e2> c</e1> d", "a::1 b::1 b::2 c::1 d::r"),
        ("<e1>door</e1><e2>knob</e2>", "doorknob::1 doorknob::2"),
    ],
)
def test_each_token_has_its_role(text, labels):
    tree = tree_of(text, "spans", True)
    assert [word.label for word in tree.children] == labels.split()
    for word in tree.children:
        assert tree.context[word.position].lower() == word.label[:-3]
        assert (word.kind == "LEX") == (word.label[-1] not in "lr")


def test_the_path_has_marks_arrows_and_function_words():
    text = "<e1>The child</e1> was not wrapped into the <e2>cradle</e2>."
    assert path_tree(entities_of(text), parse(CRADLE)) == Tree.parse(
        "(LEX##wrapped::b(LEX##child::1(MARK##e1)(SYNT##<-nsubjpass-))"
        "(LEX##was::o(SYNT##auxpass))(LEX##not::o(SYNT##neg))"
        "(LEX##into::b(LEX##cradle::2(MARK##e2)(SYNT##-pobj->))(SYNT##-prep->)))"
    )
    assert line(text, CRADLE) == "child <-nsubjpass- wrapped -prep-> into -pobj-> cradle"


def test_the_path_is_read_from_the_first_entity():
    text = "The <e2>child</e2> was not wrapped into the <e1>cradle</e1>."
    assert line(text, CRADLE) == "cradle <-pobj- into <-prep- wrapped -nsubjpass-> child"
    assert path_tree(entities_of(text), parse(CRADLE)).label == "wrapped::c"


def test_one_head_has_both_marks():
    text = "<e1>The <e2>child</e2></e1> was not wrapped into the cradle."
    tree = path_tree(entities_of(text), parse(CRADLE))
    assert str(tree) == "(LEX##child::3(MARK##e1)(MARK##e2))" and path_words(tree) == [(1, "")]


def test_a_rewritten_word_finds_its_token_and_a_ud_preposition_is_kept():
    text = "L’<e1>eau</e1> du “<e2>lac</e2>”"
    words = 'L\'/1/det eau/-1/root de/5/case le/5/det "/5/punct lac/1/nmod "/5/punct'
    tree = path_tree(entities_of(text), parse(words))
    found = {n.label: tree.context[n.position] for n in tree.nodes() if n.kind == "LEX"}
    assert found == {"eau::1": "eau", "lac::2": "lac", "de::o": "du"}


def test_a_head_of_several_tokens_stands_on_the_entitys():
    words = "iron-containing/1/amod pills/-1/root"
    assert line("<e1>iron</e1>-containing <e2>pills</e2>", words) == "iron <-amod- pills"


def test_two_entities_in_one_of_the_parsers_words_share_it():
    assert line("<e1>salt</e1>/<e2>pepper</e2> mills", "salt/pepper/1/nmod mills/-1/root") == "salt"


def test_words_are_found_across_white_space():
    assert word_spans("I  don't\tgo", ["I", "do", "n't go"]) == [(0, 1), (3, 5), (5, 11)]


@given(st.text("ab’-. 猫", min_size=1).filter(str.strip), st.data())
def test_any_entities_in_any_parse_give_trees_on_the_same_tokens(text, data):
    letters = st.sampled_from([at for at, letter in enumerate(text) if letter != " "])
    edges = [sorted((data.draw(letters), data.draw(letters))) for _ in range(2)]
    entities = entities_of(marked := tagged(text, *((start, last + 1) for start, last in edges)))
    forms = data.draw(st.just(text.split()) | st.lists(st.text("abx-", max_size=4), min_size=1))
    heads = [data.draw(st.integers(0, at - 1)) if at else -1 for at in range(len(forms))]
    sentence = [Word(f, f, "X", head, "dep") for f, head in zip(forms, heads, strict=True)]
    tokens, path = tokens_of(entities.text), path_tree(entities, sentence)
    assert len(token_spans(entities.text)) == len(tokens)
    spans, places = tree_of(marked, "spans", True), {*range(len(tokens))}
    assert path.context == spans.context == tokens
    assert {n.position for n in path.nodes()} <= {n.position for n in spans.children} == places
    assert len(path_words(path)) == sum(node.kind == "LEX" for node in path.nodes())
