"""The search under a bound, against a list of all fragments with their weights by definition."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations, product
from math import prod, sqrt

import numpy as np
import pytest
import reference
from samples import random_trees

from treekernels import CSPTK, PTK, SPTK, SSTK, STK, InputError, Tree, WordSpace
from treekernels.explain import mining
from treekernels.explain.mining import heaviest, one_of_each_family, values_of
from treekernels.kernels.engine import occurrences
from treekernels.kernels.engine.occurrences import FragmentSpace
from treekernels.trees.forest import Forest

KEYS = [f"{lemma}::{tag}" for lemma in "abc" for tag in "nv"]  # and d has no vector
VECTORS = dict(zip(KEYS, np.random.default_rng(0).normal(0.3, 1, (6, 3)), strict=True))
VECTORS = {key: vector / np.linalg.norm(vector) for key, vector in VECTORS.items()}
SPACE = WordSpace(KEYS, list(VECTORS.values()))


def cosines(a, b):
    """A user's own similarity, which the reference can also compute."""
    return [[VECTORS[x] @ VECTORS[y] if {x, y} <= {*KEYS} else 0 for y in b] for x in a]


CASES = [
    (SSTK(), "grct"),
    (SSTK(1.2, include_leaves=False, normalize=False), "loct"),
    (STK(0.8), "grct"),
    (STK(include_leaves=False), "loct"),
    (PTK(), "grct"),
    (PTK(lam=1.2, mu=0.9), "lct"),
    (PTK(terminal_factor=5, normalize=False), "loct"),
    (PTK(formula="paper", lam=0.7, terminal_factor=0.3), "loct"),
    (SPTK(SPACE, syntax_weight=0.3, power=2), "lct"),
    (SPTK(SPACE, threshold=None, same_pos=False, mu=0.9, terminal_factor=3), "loct"),
    (SPTK(SPACE, syntax_weight=0), "grct"),
    (SPTK(similarity=cosines, threshold=0.2), "lct"),
    (CSPTK(SPACE, lam=0.8), "cgrct"),
    (CSPTK(SPACE, same_relation=False, smooth_leaves=False), "clct"),
]


def some_trees(form):
    """Sentences, and one text of two."""
    *trees, a, b = random_trees(10, form, "abcd", "xy", longest=5 if form == "loct" else 3)
    return [*trees, Tree("text", [a, b], kind="FOREST")]


def partial_trees(node, lam):
    """Each occurrence at a node: (kind, label, whether a leaf, children), and its gaps' decay."""
    yield (node.kind, node.label, not node.children, ()), 1.0
    below = [list(partial_trees(child, lam)) for child in node.children]
    for length in range(1, len(below) + 1):
        for places in combinations(range(len(below)), length):
            gaps = lam ** (places[-1] - places[0] + 1 - length)
            for chosen in product(*(below[at] for at in places)):
                children, decays = zip(*chosen, strict=True)
                yield (node.kind, node.label, False, children), gaps * prod(decays)


def node_similarity(kernel):
    if not isinstance(kernel, SPTK):
        return reference.equal_labels
    names = "same_pos", "syntax_weight", "same_relation", "smooth_leaves"
    options = {name: getattr(kernel, name) for name in names if hasattr(kernel, name)}
    compose = np.add if isinstance(kernel, CSPTK) else None
    sigma = reference.algorithm_1(VECTORS, compose=compose, **options)
    least = -1 if kernel.threshold is None else kernel.threshold

    def cut(a, b):
        power = kernel.power if a.kind in ("LEX", "COMP") else 1
        return sigma(a, b) ** power * (sigma(a, b) >= least)

    return cut


def definition(kernel):
    """Functions that count a tree's fragments, and give what a pair of fragments adds to K."""
    if isinstance(kernel, SSTK):

        def count(node):
            if not node.children:
                return [(((node.kind, node.label), 1), 1)] * kernel.include_leaves
            return [(each, 1) for each in reference.fragments(node, isinstance(kernel, STK))]

        return count, lambda f, g: kernel.lam ** f[1] * (f == g)
    lam, sigma, is_kelp = kernel.lam, node_similarity(kernel), kernel.formula == "kelp"

    def match(f, g):
        if len(f[3]) != len(g[3]) or f[0] != g[0]:
            return 0
        own = kernel.mu * sigma(Tree(f[1], kind=f[0]), Tree(g[1], kind=g[0]))
        if f[3]:
            return own and own * prod(map(match, f[3], g[3])) * lam ** (
                2 * len(f[3]) * (not is_kelp)
            )
        if is_kelp:
            return own * lam**2 * (kernel.terminal_factor if f[2] or g[2] else 1)
        return own * (lam * kernel.terminal_factor if f[2] and g[2] else lam**2)

    return lambda node: partial_trees(node, lam), match


def outline(fragment):
    return fragment[0], *map(outline, fragment[3])


def spelling(fragment):
    return *fragment[:2], *map(spelling, fragment[3])


def all_weights(kernel, trees, alpha):
    """List all fragments' weights, and check that they give the kernel's decision values."""
    (count, match), counts = definition(kernel), defaultdict(Counter)
    norms = np.sqrt(replace(kernel, normalize=False).diag(trees)) ** kernel.normalize
    for row, tree in enumerate(trees):
        for node in (node for node in tree.nodes() if node.kind != "FOREST"):
            for fragment, decay in count(node):
                counts[fragment][row] += decay / (norms[row] or np.inf)
    alike, weights, decisions = defaultdict(list), defaultdict(list), np.zeros(len(trees))
    for f, own in counts.items():
        alike[f if isinstance(kernel, SSTK) else outline(f)].append(
            (f, alpha[[*own]] @ [*own.values()])
        )
    for group in alike.values():
        for f in (f for f, _ in group if match(f, f)):
            weight = sum(match(f, g) * total for g, total in group) / sqrt(match(f, f))
            weights[f if isinstance(kernel, SSTK) else spelling(f)].append(weight)
            for row, times in counts[f].items():
                decisions[row] += weight * times * sqrt(match(f, f))
    assert decisions == pytest.approx(kernel(trees) @ alpha, rel=1e-5, abs=1e-5)
    return list(weights.values())


def search(kernel, trees, alpha, count, **options):
    space = FragmentSpace(kernel, Forest.of(trees))
    return heaviest(space, alpha[:, None], count, np.ones(len(space.row), bool), **options)


@pytest.mark.parametrize(("kernel", "form"), CASES)
def test_the_search_finds_what_a_full_list_does(kernel, form):
    alpha = np.random.default_rng(1).normal(size=len(trees := some_trees(form)))
    weights = all_weights(kernel, trees, alpha)
    for count in (1, 3, 20, 100_000):
        sides, complete = search(kernel, trees, alpha, count)
        assert complete
        for sign, side in zip((1, -1), sides, strict=True):
            expected = sorted((max(sign * np.array(own)) for own in weights), reverse=True)
            expected = [weight for weight in expected[:count] if weight > 1e-6]
            found = [each.weight for each in side if each.weight > 1e-6]
            assert found == pytest.approx(expected, rel=1e-4, abs=1e-6)
            assert sign * values_of(side[:20]) @ alpha == pytest.approx(found[:20], abs=1e-4)


def test_the_bound_spares_most_fragments(monkeypatch):
    trees, tried, original = (
        random_trees(60, "lct", "abcd", "xy", longest=5),
        [],
        mining._weights_and_bounds,
    )
    counting = lambda level, own, *more: tried.append(len(own)) or original(level, own, *more)  # noqa: E731
    monkeypatch.setattr(mining, "_weights_and_bounds", counting)
    assert search(SPTK(SPACE), trees, np.random.default_rng(0).normal(size=60), 10)[1]
    assert sum(tried) * 20 < len({f for tree in trees for f, _ in partial_trees(tree, 1)})


def test_large_groups_and_small_bands_change_no_weight(monkeypatch):
    alpha = np.random.default_rng(1).normal(size=len(trees := some_trees("cgrct")))
    expected = [each.weight for each in search(CSPTK(SPACE), trees, alpha, 50)[0][0]]
    monkeypatch.setattr(occurrences, "KEPT_LABELS", 1)
    monkeypatch.setattr(occurrences, "BAND_CELLS", 5)
    found = [each.weight for each in search(CSPTK(SPACE), trees, alpha, 50)[0][0]]
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("limit", ["MOST_NODES", "MOST_MATCHES", "LARGEST"])
def test_a_search_that_meets_a_limit_says_so(limit, monkeypatch):
    monkeypatch.setattr(mining, limit, 3)
    (found, _), complete = search(PTK(lam=1, mu=1), some_trees("lct"), np.ones(9), 50)
    assert found
    assert not complete


def test_a_family_has_its_heaviest_alone():
    trees = [Tree.parse(each) for each in ("(S (A x))", "(T (A x))", "(U (B y))", "(V (B y))")]
    (found, _), _ = search(PTK(), trees, np.array([2, 2, 1, 1]), 100, min_rows=2)
    assert len(found) == 6
    assert one_of_each_family(found, 5) == [found[0], found[3]]


def test_leaves_without_a_norm_are_refused():
    with pytest.raises(InputError, match="terminal_factor"):
        search(PTK(formula="paper", terminal_factor=0), some_trees("loct"), np.ones(9), 1)
