"""Near-duplicates against their definition, and the groups in which rows are held out."""

from collections import Counter
from itertools import combinations
from math import log
from uuid import UUID

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import sentences, words
from scipy.sparse.csgraph import connected_components

from treekernels.data import datasets, duplicates
from treekernels.data.datasets import Dataset, Row
from treekernels.data.duplicates import Fingerprints
from treekernels.data.groups import group_rows

TEXTS = sentences(40)
SIGNATURE = " ".join(words(30, 5))
COPIES = {
    "a word more": lambda text, _: f"{text} thanks",
    "a word less": lambda text, _: text.partition(" ")[2],
    "two typos": lambda text, _: f"{text[:9]}x{text[10:30]}{text[31:]}",
    "another number": lambda text, at: f"{text} {7919 * at}",
    "case and marks": lambda text, _: f"“{text.upper()}!!”",
    "a repost": lambda text, at: f"RT @{TEXTS[at - 1][:6]}: {text} https://t.co/{7919**9 * at}",
    "a ticket's stamp": lambda text, at: (
        f"[#{4000 + at}] 2024-05-{at} 9:{at + 10} {text} {UUID(int=at**19)}"
    ),
    "a long signature": lambda text, _: f"{text} {SIGNATURE[:80]}",
    "entities": lambda text, _: f"<e1>{text[:6]}</e1> <e2>{text[7:]}</e2>",
}


def pairs(first, second):
    return [text for both in zip(first, second, strict=True) for text in both]


def grouped(texts, width, named=None, ranked=False):
    return group_rows(texts, [0.0] * (len(texts) // width), named, ranked)


def same_partition(a, b):
    return len({*a}) == len({*b}) == len({*zip(a, b, strict=True)})


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_is_in_its_originals_group(kind):
    copies = [COPIES[kind](text, at) for at, text in enumerate(TEXTS)]
    groups = grouped(TEXTS + copies, 1)
    assert groups.numbers.tolist() == [*range(40)] * 2 and groups.copies.max() < 48


def test_scripts_without_spaces_have_copies_too():
    characters = np.random.default_rng(0).integers(0x4E00, 0x5E00, (20, 14))
    texts = ["".join(map(chr, own)) for own in characters]
    assert grouped(texts + [f"{t[:6]}的{t[7:]}" for t in texts], 1).numbers.max() == 19


def test_a_shared_signature_makes_no_duplicates():
    assert grouped([f"{text[:20]} {SIGNATURE}" for text in TEXTS], 1).numbers.max() == 39


def test_small_changes_do_not_chain():
    every = words(108)
    sliding = [" ".join(every[at : at + 8]) for at in range(100)]
    assert np.bincount(Fingerprints.of(sliding).originals()).max() <= 10


def test_equal_hashes_estimate_the_weighted_jaccard_similarity():
    random, vocabulary = np.random.default_rng(0), words(12)
    texts = [" ".join(random.choice(vocabulary, 8)) for _ in range(30)]
    ngrams = [{f" {text} "[at : at + 4] for at in range(len(text) - 1)} for text in texts]
    counts = Counter(each for own in ngrams for each in own)

    def weight(some):
        return sum(0.1 + log(30 / max(counts[each], 3)) for each in some)

    hashes, each = Fingerprints.of(texts).hashes, list(combinations(range(30), 2))
    expected = [weight(ngrams[a] & ngrams[b]) / weight(ngrams[a] | ngrams[b]) for a, b in each]
    errors = np.subtract([np.mean(hashes[a] == hashes[b]) for a, b in each], expected)
    assert np.ptp(expected) > 0.3 and abs(errors.mean()) < 0.03 and errors.std() < 0.07


def test_fingerprints_do_not_depend_on_the_bands(monkeypatch):
    texts = [*TEXTS, "", "?", "a", SIGNATURE * 3, "\ud800"]
    whole = Fingerprints.of(texts)
    monkeypatch.setattr(duplicates, "BAND", 70)
    np.testing.assert_equal(tuple(Fingerprints.of(texts)), tuple(whole))


def test_fingerprints_stay_those_that_models_have_stored():
    hashes = Fingerprints.of(["Où est la <e1>gare</e1>? https://example.org 北京 किताब"]).hashes
    assert hashes[0, :8].tobytes().hex() == "8c975d962237f530"


def test_the_weights_do_not_tell_of_an_ngram_that_few_texts_have():
    weights = [Fingerprints.of([*TEXTS, secret]).weights for secret in ("my code is 4711", "hello")]
    np.testing.assert_equal(*weights)


@given(
    st.lists(st.tuples(st.integers(0, 39), st.none() | st.integers(0, 39)), min_size=1, max_size=12)
)
def test_the_groups_are_the_rows_that_texts_or_names_connect(rows):
    rows = rows + [(at, None) for at in range(40, 80)]
    linked = [[a[0] == b[0] or a[1] == b[1] is not None for a in rows] for b in rows]
    texts, named = zip(*rows, strict=True)
    every = TEXTS + sentences(40, 1)
    found = grouped([every[at] for at in texts], 1, named).numbers
    assert same_partition(found, connected_components(np.array(linked))[1])


def test_copies_across_named_groups_stay_together_without_joining_those():
    texts = [text if at % 4 else "Kind regards" for at, text in enumerate(TEXTS)]
    groups = grouped(texts, 1, np.arange(40) // 4)
    assert groups.numbers.tolist() == [at // 4 * (at % 4 > 0) for at in range(40)]
    authors = np.random.default_rng(0).integers(2, size=80)
    numbers = grouped(TEXTS + [f"{text} thanks" for text in TEXTS], 1, authors).numbers
    assert same_partition(numbers, np.tile(authors[:40], 2))


def test_pairs_that_share_a_text_in_either_place_are_one_group():
    first = [f"{TEXTS[at // 4]} {at}" for at in range(40)]
    rows = pairs(first, sentences(40, 1))
    rows[:2] = rows[1], rows[0]
    groups = grouped(rows, 2)
    assert groups.numbers.tolist() == (np.arange(40) // 4).tolist() and not groups.leaking
    assert groups.copies.max() == 39


@pytest.mark.parametrize("flipped", [False, True])
def test_a_few_fixed_hypotheses_stay_shared_and_the_premises_do_not(flipped):
    sides = np.repeat(TEXTS, 5).tolist(), sentences(5, 1) * 40
    groups = grouped(pairs(*(sides[::-1] if flipped else sides)), 2)
    assert groups.numbers.tolist() == (np.arange(200) // 5).tolist() and groups.leaking == 200
    assert not groups.seen.is_near([sentences(1, 2)[0], sides[1][0]], 2).any()
    assert groups.seen.is_near([sentences(1, 2)[0], f"{TEXTS[3]} too"], 2).all()


def test_a_chain_of_pairs_is_cut_in_few_places():
    texts = sentences(301)
    groups = grouped(pairs(texts[:-1], texts[1:]), 2)
    assert np.bincount(groups.numbers).max() <= 30 and 0 < groups.leaking < 25


def test_a_query_keeps_its_candidates_however_many():
    groups = grouped(pairs(np.repeat(TEXTS[:2], 20).tolist(), TEXTS), 2, ranked=True)
    assert groups.numbers.tolist() == [0] * 20 + [1] * 20


def test_two_templates_are_still_validated():
    groups = grouped([f"{text * 4} {n}" for text in TEXTS[:2] for n in (1, 2, 3, 3)], 1)
    assert groups.numbers.tolist() == [0, 1, 2, 2, 3, 4, 5, 5] and groups.leaking == 8


@pytest.mark.parametrize(("variants", "groups"), [(2, 6), (10, 60)], ids=["copies", "templates"])
def test_a_class_of_one_texts_variants(variants, groups):
    texts = [f"{text} {100 + n}" for text in TEXTS[:6] for n in range(variants)]
    assert group_rows(texts, np.arange(6).repeat(variants).tolist()).numbers.max() + 1 == groups
    assert group_rows(texts, np.tile([0, 1], 3).repeat(variants).tolist()).numbers.max() == 5


def test_a_hold_out_is_its_share_and_shares_no_text():
    rows = [Row(at, 1.0, [TEXTS[at // 5], text]) for at, text in enumerate(sentences(200, 1))]
    split = datasets.held_out(Dataset(rows, []), 0.2, 0)
    first, second = ({row.texts[0] for row in own} for own in (split.train, split.test))
    assert len(split.test) == 40 and first.isdisjoint(second)


def test_long_texts_of_the_same_words_are_no_duplicates_but_a_cut_copy_is():
    a, b, c = np.random.default_rng(0).choice(words(5000), (3, 20_000))
    texts = [" ".join(own) for own in (a, b, c, a[500:])]
    assert Fingerprints.of(texts).originals().tolist() == [0, 1, 2, 0]
