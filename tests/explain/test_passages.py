"""An explanation of a long text shows the passages that count."""

import pytest
from explanations import assert_adds_up
from made_up import sentences

from treekernels import InputError, SearchIndex, TextClassifier, Tree, TreeMaker
from treekernels.explain.matches import excerpt, node_shares, word_places

FILLER = [f"{sentence.capitalize()}." for sentence in sentences(40)]
GOOD, BAD = "The acting was wonderful.", "The ending is a dreadful mess."


def review(verdict, at):
    return " ".join([*FILLER[at : at + 9], verdict, *FILLER[at + 9 : at + 20]])


TEXTS = [review(verdict, at) for at in range(0, 20, 4) for verdict in (GOOD, BAD)]
LABELS = ["good", "bad"] * 5
NEW = review(BAD, 2)


@pytest.mark.parametrize("landmarks", [None, 8])
@pytest.mark.parametrize("name", ["ridge_ngrams", "ridge_ptk_lct", "ridge_bow", "ridge_words_top"])
def test_the_telling_sentence_comes_first(name, landmarks, small_parser, tiny_encoder):
    config = {"encoder": {"model": str(tiny_encoder)}}
    model = TextClassifier(name, parser=small_parser, config=config, landmarks=landmarks)
    model.fit(TEXTS, LABELS)
    why, [(bad, good)] = model.explain(NEW), model._decisions([NEW])
    assert_adds_up(why, abs(bad - good))
    assert [passage.text for passage in why.passages] == [*FILLER[2:11], BAD, *FILLER[11:22]]
    assert all(NEW[slice(*passage.span)] == passage.text for passage in why.passages)
    assert sum(passage.contribution for passage in why.passages) == pytest.approx(
        sum(word.contribution for word in why.contrast.words)
    )
    if name != "ridge_words_top":  # whose encoder is random
        assert (why.label, max(why.passages).text) == ("bad", BAD)
        lines = why.to_text(top=2).splitlines()
        assert lines[2] == "Passages: + for bad, - for good" and "dreadful[+" in lines[3]
        assert lines[5].endswith("(19 others)") and max(map(len, lines)) < 150
    for example in why.contrast.examples[:4]:
        shown, spans = excerpt(example.text, [match.second for match in example.matches])
        assert [shown[slice(*span)] for span in spans] == [
            example.text[slice(*match.second)] for match in example.matches
        ]
    page = why.to_html()
    assert "Passages that count most" in page and "<svg" not in page


def test_a_text_that_would_take_too_much_memory_is_refused(monkeypatch):
    model = TextClassifier("ridge_ngrams").fit(TEXTS, LABELS)
    monkeypatch.setattr("treekernels.explain.explainer.MOST_CELLS", 500)
    with pytest.raises(InputError, match="too long to explain against 1. .*give at most 2.% of it"):
        model.explain(NEW)
    assert model.explain(BAD).label == "bad"


def test_a_long_text_lists_a_word_once():
    why = TextClassifier("tfidf").fit(TEXTS, LABELS).explain("Dreadful dreadful mess. " * 40)
    listed = why.to_text(top=2).partition("Words:")[2].splitlines()[1:3]
    assert {line.split()[1].lower() for line in listed} == {"dreadful", "mess"}


def test_a_short_text_is_shown_whole():
    why = TextClassifier("tfidf").fit(TEXTS, LABELS).explain(f"{GOOD} {BAD}")
    assert len(why.passages) == 2 and "Passages" not in why.to_text() + why.to_html()


@pytest.mark.parametrize("kernel", ["tfidf", "ptk_grct"])
def test_a_long_hit_is_matched_in_its_best_passage(kernel, small_parser):
    [hit] = SearchIndex([NEW], kernel, parser=small_parser).search("What a dreadful mess!")
    assert ("dreadful", "dreadful") in hit.words
    assert excerpt(hit.text, hit.spans)[0] == f"… {BAD} …"


def test_the_lemmas_of_a_long_tree_in_brackets_find_their_own_words(small_parser):
    text = " ".join(f"Dogs chased {number} cats." for number in range(1000, 1700))
    [tree] = TreeMaker("lct", parser=small_parser).transform([text])
    words = node_shares(Tree.parse(str(tree)), text).argmax(axis=0).ravel()
    numbers = {at: node.label[:4] for at, node in enumerate(tree.nodes()) if node.label[0] == "1"}
    assert {at: text[slice(*word_places(text)[words[at]])] for at in numbers} == numbers
    assert len(numbers) == 700
