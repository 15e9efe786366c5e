"""The kernels as they are defined: pair by pair, with every pair of subsequences listed."""

from collections import Counter
from itertools import combinations, product
from math import prod

import numpy as np


def equal_labels(a, b):
    return float((a.kind, a.label) == (b.kind, b.label))


def algorithm_1(
    vectors,
    *,
    compose=None,
    same_pos=True,
    syntax_weight=1.0,
    same_relation=True,
    smooth_leaves=True,
    words=None,
):
    """The paper's node similarity, for a dict of unit vectors. Without `compose` it is SPTK's.

    `words` is a function of two words, in place of their cosine.
    """

    def tag(word):
        return word.split("::")[1]

    def cosine(u, v):
        if u is None or v is None or not u.any() or not v.any():
            return 0.0
        return u @ v / np.linalg.norm(u) / np.linalg.norm(v)

    def lexical(x, y):
        if x == y:
            return 1.0
        if same_pos and tag(x) != tag(y):
            return 0.0
        return words(x, y) if words else cosine(vectors.get(x), vectors.get(y))

    def composed(head, modifier):
        h, m = vectors.get(head), vectors.get(modifier)
        if h is None and m is None:
            return None
        return compose(m if h is None else h, h if m is None else m)

    def parts(label):
        relation, words = label[:-1].split("<")
        return relation, *words.split(",")

    def sigma(a, b):
        if a.kind != b.kind:
            return 0.0
        if a.kind not in ("LEX", "COMP"):
            return syntax_weight * (a.label == b.label)
        if a.label == b.label:
            return 1.0
        if a.kind == "LEX":
            return lexical(a.label, b.label) if smooth_leaves else 0.0
        if compose is None:
            return 0.0
        (r1, h1, m1), (r2, h2, m2) = parts(a.label), parts(b.label)
        if same_relation and r1 != r2:
            return 0.0
        if m1 == m2 == "*::*":
            return lexical(h1, h2)
        if tag(h1) != tag(h2):
            return 0.0
        if m1 == "*::*":
            return cosine(composed(h1, h1), composed(h2, m2))
        if m2 == "*::*":
            return cosine(composed(h1, m1), composed(h2, h2))
        return cosine(composed(h1, m1), composed(h2, m2)) if tag(m1) == tag(m2) else 0.0

    return sigma


def kernel(x, y, sigma, *, lam, mu, terminal_factor, formula, threshold=0.0, power=1):
    """The paper's Equation 1, summed over all pairs of nodes."""

    def delta(a, b):
        similarity = sigma(a, b)
        if similarity < threshold or similarity == 0:
            return 0.0
        similarity **= power if a.kind in ("LEX", "COMP") else 1
        leaves = (not a.children) + (not b.children)
        if leaves and formula == "kelp":
            return mu * lam**2 * similarity * terminal_factor
        if leaves == 2:
            return mu * lam * similarity * terminal_factor
        below = [[delta(c, d) for d in b.children] for c in a.children]
        total = lam**2
        for length in range(1, len(a.children) + 1):
            for left in combinations(range(len(a.children)), length):
                for right in combinations(range(len(b.children)), length):
                    spans = (left[-1] - left[0] + 1) + (right[-1] - right[0] + 1)
                    weight = lam ** (spans - 2 * length if formula == "kelp" else spans)
                    total += weight * prod(below[i][j] for i, j in zip(left, right, strict=True))
        return mu * similarity * total

    return sum(delta(a, b) for a in x.nodes() for b in y.nodes())


def fragments(node, whole):
    """Each fragment that the node tops, with its number of productions.

    A fragment holds all children of a node or none. If `whole`, it goes down to the leaves.
    """
    if not node.children:
        return []
    choices = [
        [((child.kind, child.label), 0)] * (not (whole and child.children))
        + fragments(child, whole)
        for child in node.children
    ]
    return [
        ((node.kind, node.label, *(part for part, _ in below)), 1 + sum(size for _, size in below))
        for below in product(*choices)
    ]


def subset_kernel(x, y, *, lam, include_leaves, whole):
    """The dot product of two trees' counts of fragments, each weighted by its size."""

    def counts(tree):
        found = [each for node in tree.nodes() for each in fragments(node, whole)]
        leaves = [((n.kind, n.label), 1) for n in tree.nodes() if not n.children]
        return Counter(found + leaves * include_leaves)

    theirs = counts(y)
    return sum(times * theirs[each] * lam ** each[1] for each, times in counts(x).items())
