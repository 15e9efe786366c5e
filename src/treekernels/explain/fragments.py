"""Listing the tree fragments that a model relies on."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from treekernels.explain.explainer import check_labels
from treekernels.explain.matches import excerpt, node_shares, word_places
from treekernels.explain.mining import Found, heaviest, one_of_each_family
from treekernels.kernels.algebra import KernelSum, Scaled
from treekernels.kernels.engine.occurrences import FragmentSpace
from treekernels.kernels.partial_tree import PTK
from treekernels.kernels.subset_tree import SSTK
from treekernels.models.model import Model, as_damage
from treekernels.models.registry import Part
from treekernels.models.targets import Classes
from treekernels.report.fragments import Fragment, Fragments
from treekernels.trees import brackets
from treekernels.trees.forest import Forest
from treekernels.trees.forms import LEMMAS, UNPARSED
from treekernels.utils.errors import InputError, whole_number
from treekernels.utils.progress import progress, step
from treekernels.utils.text import some
from treekernels.utils.threads import one_blas_thread

CANDIDATES = 100  # for each fragment that is shown, since most are of a heavier one's family
CLASSES_AT_ONCE = 8
STANDS_FOR = 4  # labels that are shown for a node


class Term(NamedTuple):
    """A tree kernel in a model's sum, with its factor there."""

    part: Part
    kernel: PTK | SSTK
    factor: float


@step("Growing fragments")
def fragments_of(
    model: Model,
    label: Any = None,
    *,
    top: int,
    min_nodes: int = 1,
    min_rows: int = 1,
    structure: bool = False,
) -> Fragments:
    """List the heaviest fragments for and against each class. The estimators describe the rest."""
    for name, value in {"top": top, "min_nodes": min_nodes, "min_rows": min_rows}.items():
        whole_number(name, value, 1)
    check_labels(model, label)
    terms, others = tree_terms(model)
    labels = model.weights.labels.tolist() or [None]
    columns = range(len(labels)) if label is None else [labels.index(label)]
    # What speaks against one of two classes speaks for the other.
    mirrored = len(columns) == len(labels) == 2 and isinstance(model.task.target, Classes)

    listed, complete = list[Fragment](), True
    with as_damage(model.source), one_blas_thread():
        alpha = model.weights.weights.reshape(-1, len(labels)).astype(float)  # type: ignore[attr-defined]
        spaces = {FragmentSpace(t.kernel, model.examples.trees[t.part.form]): t for t in terms}
        for start in progress(range(0, len(columns), CLASSES_AT_ONCE), "Classes"):
            own = columns[start : start + CLASSES_AT_ONCE]
            sides: list[list[Found]] = [[] for _ in range(2 * len(own))]
            for space, term in spaces.items():
                allowed = ~(_has_words(space, model.examples.trees[term.part.form]) & structure)
                how = CANDIDATES * top, allowed, min_nodes, min_rows
                best, is_whole = heaviest(space, term.factor * alpha[:, own], *how)
                complete &= is_whole
                for side, more in zip(sides, best, strict=True):
                    side += more
            for at, column in enumerate(own):
                for sign, side in zip((1, -1)[: 2 - mirrored], sides[at :: len(own)], strict=False):
                    side.sort(key=lambda each: -each.weight)
                    for found in one_of_each_family(side, top):
                        term, towards = spaces[found.occurrences.space], sign * alpha[:, column]
                        listed.append(_described(model, term, found, labels[column], sign, towards))
    return Fragments(listed, len(alpha), others, complete)


def tree_terms(model: Model) -> tuple[list[Term], list[str]]:
    """Find a model's tree kernels, and name the parts that have more. Without any, say why."""
    if model.task.width == 2:
        raise InputError("fragments are for models of single texts, and this one is for pairs")
    shares = getattr(model.weights, "shares", np.ones(len(model.parts))).tolist()
    parts = zip(model.parts, shares, strict=True)
    terms = [term for part, share in parts if share for term in _terms(part, part.kernel, share)]
    others = list(dict.fromkeys(term.part.name for term in terms if not _has_fragments(term)))
    if terms := list(filter(_has_fragments, terms)):
        return terms, others
    unused = [p.name for p in model.spec.parts if any(map(_has_fragments, _terms(p, p.kernel, 1)))]
    cause = f"its tree kernel {some(unused)} got no share" if unused else f"it has {some(others)}"
    raise InputError(
        f"the model has no fragments, as {cause}; train one with an SSTK, STK, PTK, SPTK or CSPTK "
        "on parse trees, alone or in a sum, such as --model ridge_ptk_grct"
    )


def _terms(part: Part, kernel: Any, factor: float) -> Iterator[Term]:
    if isinstance(kernel, KernelSum):
        yield from (term for each in kernel._parts() for term in _terms(part, each, factor))
    elif isinstance(kernel, Scaled):
        yield from _terms(part, kernel.kernel, factor * kernel.factor)
    else:
        yield Term(part, kernel, factor)


def _has_fragments(term: Term) -> bool:
    return isinstance(term.kernel, PTK | SSTK) and term.part.form not in (*UNPARSED, LEMMAS)


def _has_words(space: FragmentSpace, trees: Forest) -> np.ndarray:
    """Mark the nodes that would bring a word into a fragment. In plain brackets that is a leaf."""
    word, compound, plain = (
        trees.labels.of_kind(kind)[trees.label[space.origin]] for kind in ("LEX", "COMP", "")
    )
    return space.covered @ (word | compound | plain & space.is_leaf) > 0


def _described(
    model: Model, term: Term, found: Found, label: Any, sign: int, alpha: np.ndarray
) -> Fragment:
    """Count a fragment's rows, and spell it as the shortest row on its side does."""
    level, examples = found.occurrences, model.examples
    space, trees = level.space, examples.trees[term.part.form]
    alike = level.nodes[(level.spelt == level.spelt[found.fragment])[level.fragment]]
    rows = np.unique(space.row[alike[:, 0]]).tolist()
    golds = (examples.labels[row] for row in rows)
    of_label = sum(label in (gold if isinstance(gold, tuple | list) else [gold]) for gold in golds)

    own = level.nodes[slice(*level.start[found.fragment :][:2])]
    by_row = dict(zip(space.row[own[:, 0]].tolist(), own, strict=True))
    row = min(by_row, key=lambda row: (alpha[row] <= 0, len(examples.texts[row])))
    nodes = np.unique(space.covered[by_row[row]].indices)
    names = trees.labels.names(trees.label[space.origin[nodes]])
    arities = (space.parent[nodes] == nodes[:, None]).sum(axis=1).tolist()
    text, places = examples.texts[row], word_places(examples.texts[row])
    shares = node_shares(trees[row], text)[:, space.origin[nodes] - trees.start[row]].sum(axis=1)
    return Fragment(
        label,
        sign * found.weight,
        brackets.write(("", name, arity) for (_, name), arity in zip(names, arities, strict=True)),
        len(rows),
        None if label is None else of_label,
        *excerpt(text, [places[at] for at in np.flatnonzero(shares)]),
        _stands_for(found, trees, alpha),
        term.part.name,
    )


def _stands_for(found: Found, trees: Forest, alpha: np.ndarray) -> dict[str, list[str]]:
    """For each word of a fragment, find the others in its place that add most to its weight."""
    level, words = found.occurrences, {}
    for _, shape, [similarities] in level.soft_matches(np.array([found.fragment])):
        terms = similarities * (level.by_row()[shape] @ alpha)
        for nodes in level.space.origin[level.first[shape]].T:
            names, sums = trees.labels.names(trees.label[nodes]), Counter[str]()
            for (_, name), term in zip(names, terms.tolist(), strict=True):
                sums[name] += term
            del sums[own := names[found.fragment - shape.start][1]]
            if others := [name for name, total in sums.most_common(STANDS_FOR) if total > 0]:
                words[own] = others
    return words
