"""Finding the fragments with the greatest weights in a decision function, without listing all.

With a coefficient α_i for each training row, a fragment's weight is Σ_i α_i Σ_g S(f, g) φ_g(x_i).
All that grows from it occurs in no further rows. So the terms of one sign, times the most that
growing can add, bound the weights of all that, as in Kudo and Matsumoto's boosting on trees.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from treekernels.kernels.engine.numbering import distinct
from treekernels.kernels.engine.occurrences import LARGEST, FragmentSpace, Occurrences
from treekernels.utils.vectors import unit_rows

MOST_NODES = 30_000_000  # in the occurrences of one size
MOST_MATCHES = 2_000_000_000  # values of S, in all sizes but the first
NEAR = 0.7  # the cosine, over the rows, from which two fragments are of one family
ROUNDING = 1e-6  # of the sum of its terms' sizes, a weight that counts as none
BATCH = 128  # fragments whose values are held at once


class Found(NamedTuple):
    weight: float
    occurrences: Occurrences
    fragment: int


def heaviest(
    space: FragmentSpace,
    alpha: np.ndarray,
    count: int,
    allowed: np.ndarray,
    min_nodes: int = 1,
    min_rows: int = 1,
) -> tuple[list[list[Found]], bool]:
    """Find the fragments of greatest positive weight, for each column of `alpha` and then -`alpha`.

    They are made of the nodes that `allowed` marks. Also returns whether the search was complete,
    which it is not if the kernel's decays are too weak for the bound to end it.
    """
    signed = np.hstack([alpha, -alpha])
    positive = abs(signed) if space.is_signed else np.maximum(signed, 0)
    best: list[list[Found]] = [[] for _ in signed.T]
    level, complete, budget = space.single_nodes(), True, MOST_MATCHES
    is_open = np.ones(1, bool)  # by fragment of the size before
    for size in range(1, LARGEST + 1):
        is_wanted = allowed[level.first[:, -1]] & (level.rows >= min_rows)
        fragments = np.flatnonzero(is_open[level.stem] & is_wanted)
        if size > 1:
            matches = np.diff(level.shape_start)[level.shape[fragments]].cumsum()
            complete &= bool((affordable := matches <= budget).all())
            fragments, budget = fragments[affordable], budget - matches[affordable].max(initial=0)
        weights, bounds = _weights_and_bounds(level, fragments, alpha, positive)
        weights[level.sizes[fragments] < min_nodes] = 0
        for found, own in zip(best, np.hstack([weights, -weights]).T, strict=True):
            top = np.flatnonzero(own > _least(found, count))
            top = top[np.argsort(-own[top], kind="stable")]
            top = top[distinct(level.spelt[fragments[top]])[0][:count]]
            found += (Found(float(own[at]), level, fragments[at]) for at in top)
            found[:] = sorted(found, key=lambda each: -each.weight)[:count]

        promise = np.zeros(len(level.first))
        promise[fragments] = (bounds / [_least(found, count) for found in best]).max(axis=1)
        if not (is_open := promise > 1).any():
            return best, complete
        shapes = _most_promising(level, promise)
        complete &= bool(shapes[level.shape[is_open]].all())
        level = level.grown(shapes)
    return best, False


def _least(found: list[Found], count: int) -> float:
    """The weight to beat, which is never 0."""
    return found[-1].weight if len(found) == count else 1e-30


def _weights_and_bounds(
    level: Occurrences, fragments: np.ndarray, alpha: np.ndarray, positive: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Compute some fragments' weights, and for each sign a bound on those that grow from them."""
    exact = (by_row := level.by_row()) @ alpha
    exact[abs(exact) < ROUNDING * (by_row @ abs(alpha))] = 0
    reach = level.by_row(level.space.growth[level.nodes[:, -1]]) @ positive
    weights, bounds = exact[fragments], reach[fragments]
    for band, shape, similarities in level.soft_matches(fragments):
        weights[band] = (similarities := similarities.astype(float)) @ exact[shape]
        bounds[band] = (abs(similarities) if level.space.is_signed else similarities) @ reach[shape]
    return weights, bounds


def _most_promising(level: Occurrences, promise: np.ndarray) -> np.ndarray:
    """Mark the shapes that have a fragment with a promise above 1, as far as memory allows."""
    order = np.argsort(-(of_shapes := np.maximum.reduceat(promise, level.shape_start[:-1])))
    steps = np.diff(level.space.next.indptr)[level.nodes[:, -1]]
    nodes = np.bincount(level.shape[level.fragment], steps) * level.nodes.shape[1]
    of_shapes[order[nodes[order].cumsum() > MOST_NODES]] = 0
    return of_shapes > 1


def values_of(found: Sequence[Found]) -> np.ndarray:
    """Compute each fragment's value in each row, with its soft matches."""
    values = np.empty((len(found), found[0].occurrences.space.rows), np.float32)
    for level in {each.occurrences for each in found}:
        places = np.flatnonzero([each.occurrences is level for each in found])
        fragments, by_row = np.array([found[at].fragment for at in places.tolist()]), level.by_row()
        values[places] = by_row[fragments].toarray()
        for band, shape, similarities in level.soft_matches(fragments):
            values[places[band]] = similarities @ by_row[shape]
    return values


def one_of_each_family(found: Sequence[Found], top: int) -> list[Found]:
    """Keep, in order, the first fragments whose values in the rows are unlike any kept one's."""

    def unlike_the_earlier() -> Iterator[Found]:
        kept: list[np.ndarray] = []
        for start in range(0, len(found), BATCH):
            values = unit_rows(values_of(batch := found[start : start + BATCH]))
            is_new = (np.reshape(kept, (-1, values.shape[1])) @ values.T < NEAR).all(axis=0)
            for at, each in enumerate(batch):
                if is_new[at]:
                    kept.append(values[at])
                    is_new &= values @ values[at] < NEAR
                    yield each

    return list(islice(unlike_the_earlier(), min(top, len(found))))
