"""Finding words under other tools' keys, and refusing a space that has none of them."""

import numpy as np
import pytest

from treekernels import SPTK, InputError, SearchIndex, TextClassifier, Tree, WordSpace, load_model
from treekernels.space.word_space import check_coverage

TREES = [Tree.parse(f"(LEX##{word}::n(POS##NN))") for word in ("owl", "hawk", "van", "bus")]
VECTORS = [[1, 0], [1, 0.2], [0, 1], [0.1, 1]]


@pytest.mark.parametrize("tag", ["_NOUN", "|NOUN", "_PROPN", "/NNS", "_NN", "-n", ".n", "_N"])
def test_tagged_keys_give_the_values_of_plain_ones(tag):
    words = ["Owl", "hawk", "van", "bus"]
    tagged, plain = (WordSpace([word + end for word in words], VECTORS) for end in (tag, ""))
    assert np.array_equal(SPTK(tagged)(TREES), SPTK(plain)(TREES))
    assert SPTK(tagged)(TREES)[0, 1] > 0.9


def test_the_tag_chooses_among_a_words_keys():
    space = WordSpace(["Fly_PROPN", "fly_VERB", "fly_NOUN", "fly_ADJ"], np.eye(4))
    keys = "Fly_PROPN", "fly::v", "fly::n", "fly::j", "fly", "fly::r"
    assert [space[key].argmax() for key in keys] == [0, 1, 2, 3, 1, 1]


def test_a_few_keys_that_look_tagged_are_words():
    assert "vitamin" not in WordSpace(["vitamin-a", "owl", "van"], np.eye(3))


def test_accents_may_be_composed_or_not():
    space = WordSpace(["Cafe\u0301", "thé"], np.eye(2))
    assert [space[key].argmax() for key in ("café::n", "the\u0301::n")] == [0, 1]


def test_a_saved_model_finds_tagged_keys(tmp_path):
    space = WordSpace(["owl_NOUN", "hawk_NOUN", "van_NOUN", "bus_NOUN"], VECTORS)
    model = TextClassifier(SPTK(space), form="lct", folds=2).fit(TREES, list("aabb"))
    model.save(tmp_path / "model")
    found = load_model(tmp_path / "model").decision_function(TREES)
    assert found == pytest.approx(model.decision_function(TREES))


def test_a_space_without_the_words_is_refused():
    kernel = SPTK(WordSpace(["/c/en/owl", "/c/en/hawk", "/c/en/van", "/c/en/bus"], VECTORS))
    message = "knows 0% of the words: it lacks 'owl::n', and has keys like '/c/en/van'"
    with pytest.raises(InputError, match=message):
        TextClassifier(kernel, form="lct", folds=2).fit(TREES, list("aabb"))
    with pytest.raises(InputError, match=message):
        SearchIndex(TREES, kernel, form="lct")


def test_a_few_words_may_be_unknown_by_chance(caplog):
    space = WordSpace(["сова"], [[1]])
    check_coverage(space, ["owl::n", "van::n"])
    assert "knows 0% of the words" in caplog.text
    with pytest.raises(InputError, match="has keys like 'сова'"):
        check_coverage(space, [f"owl{number}::n" for number in range(20)])
