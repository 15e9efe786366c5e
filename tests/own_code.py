"""A user's kernel and similarity, in a file that the tests' configs name."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from treekernels import SPTK, Kernel


@dataclass(frozen=True)
class SharedLabels(Kernel):
    """The cosine of two trees' counts of labels, each of which weighs less with its depth."""

    decay: float = 0.5

    def counts(self, tree):
        below = sum(map(self.counts, tree.children), Counter())
        return Counter({tree.label: 1}) + Counter({k: self.decay * n for k, n in below.items()})

    def __call__(self, X, Y=None):
        x, y = ([self.counts(tree) for tree in own] for own in (X, X if Y is None else Y))
        dots = [[sum(a[key] * b[key] for key in a) for b in y] for a in x]
        return dots / np.outer(*([np.linalg.norm([*a.values()]) for a in own] for own in (x, y)))


class Smoothed(SPTK):
    """It takes a word space, and splits its values among the nodes."""


def same_initial(a, b):
    return np.equal.outer([word[0] for word in a], [word[0] for word in b]) / 2
