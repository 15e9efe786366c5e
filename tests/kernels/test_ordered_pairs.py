"""The pair kernels that describe how the second text differs from the first."""

import json
from dataclasses import asdict
from itertools import combinations

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from treekernels.encoders.encoder import Encoder, SentenceEncoder
from treekernels.kernels.algebra import pairs_of
from treekernels.kernels.pairs.base import Side, alike_in_spelling, cover, disorder
from treekernels.kernels.pairs.edits import RoleChanges, WordEdits
from treekernels.kernels.pairs.vectors import ChangedWords, FilledGaps, SentenceChange, WordCover
from treekernels.trees.forms import build_tree, tree_of
from treekernels.trees.sentence import ROOT, Word

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NOUNS = ["cat", "dog", "owl", "hen", "fox", "pig", "elk", "bee"]
PAIRS = [
    ("cat sees dog", "dog sees cat"),
    ("cat sees dog", "cat sees dog"),
    ("big owl sees hen", "owl sees hen"),
    ("fox sees pig and elk", "fox not sees elk and pig"),
    ("bee", "hen"),
    ("?", "!"),
    ("big cat sees dog", "cat not sees hen"),
]


def parsed(text):
    """A text of the pattern [big] subject [not] sees object [and object], or a chain of words."""
    words = text.split()
    verb = words.index("sees") if "sees" in words else None

    def word(at, form):
        if verb is None:
            return "NN", at - 1, "dep" if at else "root"
        known = {"sees": ("VBZ", ROOT, "root"), "big": ("JJ", at + 1, "amod")}
        known |= {"not": ("RB", verb, "neg"), "and": ("CC", at - 1, "cc")}
        noun = (at - 2, "conj") if at > verb + 1 else (verb, "nsubj" if at < verb else "dobj")
        return known.get(form, ("NN", *noun))

    return build_tree([Word(form, form, *word(at, form)) for at, form in enumerate(words)], "grct")


def trees(kernel, pairs):
    texts = [text for pair in pairs for text in pair]
    if isinstance(kernel, RoleChanges):
        return list(map(parsed, texts))
    return [tree_of(text, "tokens", True) for text in texts]


@pytest.fixture(
    params=[WordEdits, RoleChanges, WordCover, ChangedWords, FilledGaps, SentenceChange]
)
def kernel(request):
    if request.param in (WordEdits, RoleChanges):
        return request.param()
    space = SentenceEncoder if request.param is SentenceChange else Encoder
    return request.param(space(request.getfixturevalue("tiny_encoder")))


def side(partners):
    ones = np.ones(len(partners))
    return Side(["x"] * len(ones), ones, np.ones((len(ones),) * 2), np.array(partners))


def test_the_matrix_is_positive_semidefinite_and_at_most_one(kernel):
    X = trees(kernel, PAIRS)
    gram = kernel._fitted(X)(pairs_of(X))
    assert gram.shape == (len(PAIRS),) * 2
    np.testing.assert_allclose(gram, gram.T, atol=1e-5)
    assert np.linalg.eigvalsh(gram).min() > -1e-5
    assert 0 < gram.max() < 1 + 1e-5


def test_a_row_does_not_depend_on_the_others(kernel, monkeypatch):
    X = trees(kernel, PAIRS)
    compare = kernel._fitted(X[:8]).against(pairs_of(X[:8]))
    alone = np.vstack([compare([pair]) for pair in pairs_of(X)])
    monkeypatch.setattr("treekernels.kernels.pairs.base.BATCH", 2)
    np.testing.assert_allclose(compare(pairs_of(X)), alone, atol=1e-5)


def test_a_fitted_kernel_holds_only_what_json_can(kernel):
    fitted = kernel._fitted(trees(kernel, PAIRS))
    assert json.loads(json.dumps(asdict(fitted)))["means"] == list(fitted.means)


@pytest.mark.parametrize("pair", [("a", "a"), ("?", "!"), ("a b " * 200, "b c a " * 100)])
def test_one_odd_training_pair_gives_finite_values(kernel, pair):
    Y = trees(kernel, [pair])
    assert np.isfinite(kernel._fitted(Y)(pairs_of(Y + trees(kernel, PAIRS)), pairs_of(Y))).all()


def test_a_pair_differs_from_its_reverse(kernel):
    X = trees(kernel, [PAIRS[-1], PAIRS[-1][::-1], *PAIRS])
    gram = kernel._fitted(X)(pairs_of(X))
    assert gram[0, 0] + gram[1, 1] - 2 * gram[0, 1] > 1e-3


CONTRASTS = {
    "direction": ("big {0} sees {1}/{0} sees {1}", "{0} sees {1}/big {0} sees {1}"),
    "negation": ("{0} sees {1}/{0} not sees {1}", "{0} sees {1}/big {0} sees {1}"),
    "order": (
        "{0} sees {1} and {2}/{0} sees {2} and {1}",
        "{0} sees {1} and {2}/{1} sees {0} and {2}",
    ),
}


@pytest.mark.parametrize("kernel", [WordEdits(), RoleChanges()], ids=["edits", "roles"])
@pytest.mark.parametrize("contrast", CONTRASTS)
def test_a_contrast_carries_over_to_new_words(kernel, contrast):
    def examples(nouns):
        texts = [t.format(*some) for some in combinations(nouns, 3) for t in CONTRASTS[contrast]]
        return trees(kernel, [text.split("/") for text in texts])

    Y, X, labels = examples(NOUNS[:4]), examples(NOUNS[4:]), np.tile([1.0, -1.0], 4)
    compare = kernel._fitted(Y).against(pairs_of(Y))
    ridge = KernelRidge(alpha=0.2, kernel="precomputed").fit(compare(pairs_of(Y)), labels)
    assert (ridge.predict(compare(pairs_of(X))) * labels > 0.3).all()


def test_roles_tell_a_reordered_coordination_from_exchanged_arguments():
    def events(other):
        [found] = RoleChanges()._descriptions([(parsed("cat sees dog and owl"), parsed(other))])
        return {term.split()[0] for term in found.details} - {"pair"}

    assert events("cat sees dog and owl") == set()
    assert events("cat sees owl and dog") == {"reordered"}
    assert {"exchanged", "relation"} <= events("dog sees cat and owl")


def test_repeated_words_are_aligned_by_their_neighbours():
    a, b = trees(WordEdits(), [("The cat saw the dogs", "the dog bit the cat")])
    found = WordEdits().alignment(a, b)
    assert found == [(0, 3, 1), (1, 4, 1), (3, 0, 1), (4, 1, pytest.approx(4 / 7))]


def test_an_encoder_aligns_one_to_one_and_equal_words_fully(tiny_encoder):
    kernel = WordCover(Encoder(tiny_encoder))
    X = trees(kernel, PAIRS)
    assert kernel._fitted(X).alignment(*X[:2]) == [(0, 2, 1), (1, 1, 1), (2, 0, 1)]


def test_spelling_is_dice_of_three_characters():
    a, b = ["banana", "a", "play"], ["bananas", "a", "played", "?"]
    x, y = ([{f" {w} "[at : at + 3] for at in range(len(w))} for w in words] for words in (a, b))
    expected = [[2 * len(p & q) / (len(p) + len(q)) for q in y] for p in x]
    np.testing.assert_allclose(alike_in_spelling(a, b), expected, rtol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_the_fewest_words_are_moved(seed):
    partners = np.random.default_rng(seed).permutation(7).tolist()
    stay = [partner for at, partner in enumerate(partners) if at not in side(partners).moved()]
    assert stay == sorted(stay)
    assert not any(list(more) == sorted(more) for more in combinations(partners, len(stay) + 1))


def test_runs_pass_over_unmatched_words():
    swapped = side([0, -1, 1, 5, 4, 2, 3])
    assert swapped.runs() == [[0, 2], [3], [4], [5, 6]]
    assert swapped.pivots() == [[4]]
    assert not any(disorder(side([0, -1, 2, 5])))


def test_cover_has_a_direction():
    long, short = WordEdits()._align(*trees(WordEdits(), [PAIRS[2]]))
    assert cover(long, short)[:3] == pytest.approx([1 / 4, long.weights[0], 3 / 4])
    assert cover(short, long)[:3] == [0, 0, 1]


def test_a_term_unknown_in_training_still_counts_in_the_length():
    kernel = WordEdits()
    values = kernel._compare_details(
        kernel._prepare_details([{"a", "b"}, {"c"}]), [{"a", "x", "y"}]
    )
    np.testing.assert_allclose(values, [[(1 + 6**-0.5) / 2, 1 / 2]])
