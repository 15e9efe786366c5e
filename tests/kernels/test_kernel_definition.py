"""The engine against a literal enumeration."""

from itertools import product

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

from treekernels import CSPTK, PTK, SPTK, Dilation, Sum, Tree, WordSpace

KNOWN = ["cat::n", "dog::n", "eel::n", "run::v", "eat::v"]
WORDS = [*KNOWN, "zzz::n", "yyy::v"]
SPACE = WordSpace(KNOWN, np.random.default_rng(1).normal(0.4, 1, (len(KNOWN), 6)))
VECTORS = {word: SPACE[word].astype(float) for word in KNOWN}

# Each operator beside its formula, written out again.
COMPOSITIONS = [
    ("sum", lambda h, m: h + m),
    ("product", lambda h, m: h * m),
    ("dilation", lambda h, m: h + (h @ m) * m),
    ("tensor", np.kron),
    (Sum(alpha=0.2, beta=0.9), lambda h, m: 0.2 * h + 0.9 * m),
    (Dilation(factor=4, direction="head"), lambda h, m: m + 3 * (h @ m) * h),
    (Dilation(factor=1), lambda h, m: h),
]
COMPOUNDS = [
    f"{relation}<{head},{modifier}>"
    for relation, head, modifier in product(["a", "b"], ["*::*", *WORDS], ["*::*", *WORDS])
]

labels = st.one_of(
    st.tuples(st.just("LEX"), st.sampled_from(WORDS)),
    st.tuples(st.just("COMP"), st.sampled_from(COMPOUNDS)),
    st.tuples(st.sampled_from(["POS", "SYNT", ""]), st.sampled_from(["x", "y"])),
)


def node(label, children=()):
    return Tree(label[1], children, kind=label[0])


trees = st.recursive(
    st.builds(node, labels),
    lambda below: st.builds(node, labels, st.lists(below, min_size=1, max_size=5)),
    max_leaves=10,
)
forests = st.lists(trees, min_size=2, max_size=4)
decays = st.fixed_dictionaries(
    {
        "lam": st.floats(0.1, 1),
        "mu": st.floats(0.1, 1),
        "terminal_factor": st.sampled_from([0, 0.3, 1, 5]),
        "formula": st.sampled_from(["kelp", "paper"]),
    }
)
thresholds = st.sampled_from([0, 0.01, 0.45])
powers = st.sampled_from([1, 1, 2, 3])
smoothings = st.fixed_dictionaries(
    {"same_pos": st.booleans(), "syntax_weight": st.sampled_from([0.2, 1, 2])}
)
compoundings = st.fixed_dictionaries(
    {"same_relation": st.booleans(), "smooth_leaves": st.booleans()}
)


def check(make, forest, sigma, **options):
    raw = np.array([[reference.kernel(x, y, sigma, **options) for y in forest] for x in forest])
    norms = np.sqrt(np.outer(raw.diagonal(), raw.diagonal()))
    scaled = np.divide(raw, norms, out=np.zeros_like(raw), where=norms > 0)
    for normalize, expected in ((False, raw), (True, scaled)):
        kernel = make(normalize=normalize, **options)
        for found, wanted in (
            (kernel(forest), expected),
            (kernel(forest[1:], forest), expected[1:]),
            (kernel.paired(forest[:-1], forest[1:]), expected.diagonal(1)),
            (kernel.diag(forest), expected.diagonal()),
        ):
            np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-7)


@given(forests, decays)
def test_ptk(forest, decay):
    check(PTK, forest, reference.equal_labels, **decay)


@given(forests, decays, thresholds, powers, smoothings)
def test_sptk(forest, decay, threshold, power, smoothing):
    sigma = reference.algorithm_1(VECTORS, **smoothing)
    check(
        lambda **o: SPTK(SPACE, **smoothing, **o),
        forest,
        sigma,
        threshold=threshold,
        power=power,
        **decay,
    )


@settings(max_examples=200)
@given(forests, decays, thresholds, powers, smoothings, compoundings, st.sampled_from(COMPOSITIONS))
def test_csptk(forest, decay, threshold, power, smoothing, compounding, composition):
    def make(**options):
        return CSPTK(SPACE, composition=composition[0], **smoothing, **compounding, **options)

    sigma = reference.algorithm_1(VECTORS, compose=composition[1], **smoothing, **compounding)
    check(make, forest, sigma, threshold=threshold, power=power, **decay)


def by_letters(x, y):
    """It is under 1 for a word with itself, which the kernel overrules."""
    return len({*x} & {*y}) / 8 - 0.1875 - 0.125 * (x[-1] != y[-1])


@given(forests, decays, thresholds, powers, smoothings, compoundings, st.booleans())
def test_a_similarity_of_ones_own(forest, decay, threshold, power, smoothing, compounding, both):
    def make(**options):
        options |= smoothing | {
            "similarity": lambda a, b: [[by_letters(x, y) for y in b] for x in a]
        }
        return CSPTK(SPACE, **compounding, **options) if both else SPTK(**options)

    composing = compounding | {"compose": np.add} if both else {}
    sigma = reference.algorithm_1(VECTORS, words=by_letters, **smoothing, **composing)
    check(make, forest, sigma, threshold=threshold, power=power, **decay)


@pytest.mark.parametrize("lam", [1e-5, 0.02, 300])
@pytest.mark.parametrize("formula", ["kelp", "paper"])
def test_decays_that_vanish_or_soar_across_a_wide_node(lam, formula):
    """The engine rescales its sums on the way. Large leaves keep far pairs from being lost."""
    forest = [Tree("S", [Tree(label) for label in text]) for text in ("abcbadcab", "acbb", "dab")]
    options = {"lam": lam, "mu": 0.5, "terminal_factor": lam**-5, "formula": formula}
    check(PTK, forest, reference.equal_labels, **options)


@pytest.mark.parametrize("same_pos", [True, False])
@pytest.mark.parametrize("same_relation", [True, False])
@pytest.mark.parametrize(("composition", "formula"), COMPOSITIONS[:4])
def test_every_branch_of_algorithm_1(composition, formula, same_relation, same_pos):
    """Between single nodes, at λ = μ = 1, the kernel is σ. This takes all pairs of labels."""
    nodes = [Tree(label, kind="COMP") for label in COMPOUNDS]
    nodes += [Tree("cat::n", kind=kind) for kind in ("POS", "SYNT", "")]
    nodes += [Tree(word, kind="LEX") for word in WORDS]
    options = {"same_pos": same_pos, "same_relation": same_relation, "syntax_weight": 0.5}
    sigma = reference.algorithm_1(VECTORS, compose=formula, **options)
    expected = np.array([[sigma(a, b) for b in nodes] for a in nodes])
    expected[expected < 0.01] = 0
    kernel = CSPTK(SPACE, composition=composition, lam=1, mu=1, normalize=False, **options)
    np.testing.assert_allclose(kernel(nodes, nodes), expected, atol=1e-6)
