"""The tokenizer keeps combining marks, wherever a text is cut without a parser."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treekernels.data.datasets import label_texts
from treekernels.explain.matches import word_places
from treekernels.kernels.ngrams import Tfidf
from treekernels.trees.forms import tree_of
from treekernels.trees.tokens import split_words, terms_of, token_spans, tokens_of

WORDS = ["लड़की", "পড়েছি", "புத்தகம்", "كَتَبَ", "שָׁלוֹם", "می\u200cروم", "ẹ́kọ́", "ශ්\u200dරී", "𑄌𑄋𑄴𑄟"]


@pytest.mark.parametrize("word", WORDS)
def test_a_word_stays_whole(word):
    text = f"({word}-{word}। {word})"
    assert list(tokens_of(text)) == terms_of(text) == ["(", word, "-", word, "।", word, ")"]
    assert split_words(text) == [word] * 3
    assert [text[slice(*at)] for at in word_places(text)][1:4] == [f"{word}-{word}", "।", word]
    assert label_texts([f"{word}_{word}", "newCard"]) == {
        f"{word}_{word}": f"{word} {word}",
        "newCard": "new card",
    }


def test_tfidf_tells_words_apart_by_their_vowels():
    trees = [tree_of(text, "words", True) for text in ("दिल", "दाल")]
    assert Tfidf()._fitted(trees)(trees)[0, 1] == 0


def test_scripts_without_spaces_are_counted_by_character():
    assert terms_of("ok好吃 กินข้าว") == ["ok", "好", "吃", "กิ", "น", "ข้", "า", "ว"]
    assert tokens_of("ok好吃 กินข้าว") == ("ok", "好", "吃", "กินข้าว")


@given(st.text())
def test_tokens_hold_all_but_the_white_space(text):
    letters = "".join(text.split())
    assert "".join(text[slice(*at)] for at in token_spans(text)) == letters
    assert "".join(terms_of(text)) == letters


@given(st.text(st.characters(max_codepoint=0x2AF)))
def test_latin_text_is_cut_as_by_the_first_tokenizer(text):
    assert (tokens_of(text), terms_of(text)) == (tokens_of(text, 1), terms_of(text, 1))
