"""The index that finds the texts most like a text, a tree, or a fragment of one."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from treekernels.analysis import search_arrays
from treekernels.explain.matches import matched_words, node_shares, word_places
from treekernels.kernels.partial_tree import PTK
from treekernels.kernels.subset_tree import SSTK
from treekernels.models.model import as_damage
from treekernels.models.parser import Parser, description
from treekernels.models.registry import Part
from treekernels.models.tasks import TEXT_CLASSES
from treekernels.models.texts import Texts
from treekernels.models.values import check_space, fitted
from treekernels.trees.forest import Forest
from treekernels.trees.forms import FORMS, UNPARSED, any_tree, form_of, root_kinds, tree_of
from treekernels.trees.tokens import TOKENIZER, Span, Tokenizer
from treekernels.trees.tree import FOREST, Tree
from treekernels.utils.errors import InputError, whole_number
from treekernels.utils.progress import step
from treekernels.utils.text import printable

if TYPE_CHECKING:  # numba is imported at the first search in trees
    from treekernels.analysis.fragments import FragmentFinder

log = logging.getLogger(__name__)
_warn_once = cache(log.warning)

KERNEL = "ptk_grct"  # it needs no vectors, and its trees keep the words' order
STRUCTURE = "structure"  # as a form: the trees without their words
MOST_FRAGMENT_NODES = 200  # each is tried on every node of the index
MOST_SENTENCES = 10  # of a query, among which the structure that a hit shares is sought


class Hit(NamedTuple):
    """A text that a search found. `SearchIndex.search` describes the fields."""

    row: int
    score: float
    text: str
    spans: list[Span]
    words: list[tuple[str, str]]
    structure: str


@dataclass
class Index:
    """Texts, and what a search needs of them. That is made when first needed, unless stored."""

    texts: list[str]
    items: Sequence[Any]  # the parses or the given trees; or texts, if no kernel needs more
    rows: list[int]
    parts: list[Part]
    parser: Parser
    parsed_by: str | None  # the parser's description, if it made any of the parses
    syntax: str | None  # the form in which structure is compared, if there are trees
    forests: dict[str, Forest]  # by form
    origin: dict[str, str] = field(default_factory=dict)  # of an index of a file
    arrays: dict[int, search_arrays.Arrays] = field(default_factory=dict)  # as `all_parts`
    tokenizer: Tokenizer = TOKENIZER  # the version that cut the texts
    source: str | None = None  # the folder that it was read from

    def __post_init__(self) -> None:
        self._root_kinds = {form: root_kinds(trees) for form, trees in self.forests.items()}
        self._scorers: dict[int, search_arrays.Scorer] = {}
        self._finders: dict[str, FragmentFinder] = {}

    @classmethod
    @step("Indexing")
    def of(cls, texts: Texts, parts: Sequence[Part], rows: Sequence[int]) -> "Index":
        if not len(texts):
            raise InputError("there are no texts to search")
        TEXT_CLASSES.check_texts(texts.strings)
        parts = [replace(part, form=_form_of_given(texts.items[0], part.form)) for part in parts]
        parsed = [part.form for part in parts if part.form not in UNPARSED]
        syntax = next((form for form in parsed if form in FORMS), None)
        syntax = "grct" if syntax and not texts.are_trees else syntax
        items, parsed_by = texts.sources if parsed else texts.items, texts.parsed_by or None
        if parsed and texts.parsed_by == "":
            parsed_by = description(texts.parser)
        forms = {*(part.form for part in parts), *filter(None, [syntax])}
        forests = {form: texts.trees(form) for form in sorted(forms)}
        for part in parts:
            check_space(part, forests[part.form])
        parts = [fitted(part, forests[part.form]) for part in parts]
        parsing = texts.parser, parsed_by
        index = cls(texts.strings, items, list(rows), parts, *parsing, syntax, forests)
        for at in range(len(parts)):
            index.arrays_of(at)
        return index

    @property
    def needs_parses(self) -> bool:
        return bool(self.parsed_by) and any(part.form not in UNPARSED for part in self.parts)

    @property
    def all_parts(self) -> list[Part]:
        """The kernels that are added up and then, if there are trees, the one on structure."""
        if not self.syntax:
            return self.parts
        leaves = (leaf for part in self.parts for leaf in part.kernel._leaves())
        kernel = next((leaf for leaf in leaves if isinstance(leaf, PTK | SSTK)), PTK())
        if isinstance(kernel, PTK):  # without words, there is nothing to smooth
            kernel = PTK(lam=kernel.lam, mu=kernel.mu, n_jobs=kernel.n_jobs)
        return [*self.parts, Part(STRUCTURE, kernel, STRUCTURE, "matrix")]

    def arrays_of(self, at: int) -> search_arrays.Arrays:
        if at not in self.arrays:
            part = self.all_parts[at]
            self.arrays[at] = search_arrays.indexed(part, self._forest(part.form))
        return self.arrays[at]

    @step("Searching")
    def search(
        self, query: Any, top: int, structure: bool = False, fragment: bool = False
    ) -> list[Hit]:
        """Find the best hits, without the texts that have nothing in common with the query."""
        whole_number("top", top, 1)
        check_query(query, self.parts, structure, fragment)
        asked = Texts([query], self.parser, collapsed=True).cut_by(self.tokenizer)
        TEXT_CLASSES.check_texts(asked.strings)
        with as_damage(self.source, "index"):
            if isinstance(query, Tree) and (form := self._as_fragment(query, fragment)):
                return self._by_fragment(query, form, top, structure)
        trees = {form: self._query_tree(asked, form) for form in self._root_kinds}
        with as_damage(self.source, "index"):
            if structure:
                return self._by_structure(trees[self.syntax or ""], top)
            return self._by_kernels(asked.strings[0], trees, top)

    def _query_tree(self, asked: Texts, form: str) -> Tree:
        kinds = self._root_kinds[form]
        if form not in UNPARSED and asked.are_strings:
            if kinds == [""]:
                raise InputError("these trees are plain brackets, so the query must be one too")
            if self.parsed_by is None:
                _warn_once("The texts came with their parses; the parser's may be unlike them")
            elif self.parsed_by != (now := description(self.parser)):
                then = printable(self.parsed_by)
                _warn_once(
                    f"The index was made with {then}, but the parser is {now}; make it again"
                )
        [tree] = asked.trees(form)
        if form in FORMS and (_kind(tree) not in kinds or form_of(tree) not in (None, form)):
            raise InputError(
                f"the query is a tree of the form {form_of(tree) or 'of no known name'}, unlike "
                f"the {'plain' if kinds == [''] else form} trees that it is to be compared with; "
                "give its text, or take it as a fragment"
            )
        return tree

    def _by_kernels(self, text: str, trees: dict[str, Tree], top: int) -> list[Hit]:
        scores = sum(self._scores(at, trees[part.form]) for at, part in enumerate(self.parts))
        shape = _without_words(Forest.of([trees[self.syntax]]))[0] if self.syntax else None
        hits = []
        for at, hit in self._best(np.asarray(scores), top):
            compared = [(p.kernel, trees[p.form], self._tree(p.form, at)) for p in self.parts]
            matches = sorted(matched_words(text, hit.text, compared), key=lambda each: each.second)
            hit = self._with_structure(hit, at, shape, self.syntax or "") if shape else hit
            words = [(text[slice(*m.first)], hit.text[slice(*m.second)]) for m in matches]
            hits.append(hit._replace(spans=[match.second for match in matches], words=words))
        return hits

    def _by_structure(self, tree: Tree, top: int) -> list[Hit]:
        [shape] = _without_words(Forest.of([tree]))
        best = self._best(self._scores(len(self.parts), shape), top)
        return [self._with_structure(hit, at, shape, self.syntax or "") for at, hit in best]

    def _as_fragment(self, tree: Tree, declared: bool) -> str | None:
        """Choose the form in which to look for a fragment, or None if the tree is a whole one."""
        if not self.syntax:
            return None
        form = next((own for own, kinds in self._root_kinds.items() if _kind(tree) in kinds), None)
        if not _kind(tree):  # without kinds, the top label tells the form
            forms = [self.syntax, *(part.form for part in self.parts if part.form in FORMS)]
            form = next((own for own in forms if self._finder(own).has_top(tree)), self.syntax)
        if form is None:
            return self.syntax if declared else None
        typeless = _kind(tree) not in self._root_kinds[form]
        return form if declared or typeless or self._finder(form).has_open_leaf(tree) else None

    def _by_fragment(self, fragment: Tree, form: str, top: int, structure: bool) -> list[Hit]:
        if fragment.size > MOST_FRAGMENT_NODES:
            raise InputError(f"a fragment has at most {MOST_FRAGMENT_NODES} nodes")
        finder = self._finder(form)
        fragment = finder.without_words(fragment) if structure else fragment
        for kind, label in dict.fromkeys((node.kind, node.label) for node in fragment.nodes()):
            if not len(finder.accepted((kind, label))):
                log.warning("No tree has a node called %r", label)
        shares = finder.shares(fragment)
        whole = np.count_nonzero(shares == 1)
        log.info("The whole fragment is in %s of %s texts", f"{whole:,}", f"{len(shares):,}")
        best = self._best(shares, top, ties=np.fromiter(map(len, self.texts), int))
        return [self._with_structure(hit, at, fragment, form, not structure) for at, hit in best]

    def _best(self, scores: np.ndarray, top: int, ties: Any = None) -> list[tuple[int, Hit]]:
        if scores.shape != (len(self.texts),) or not np.isfinite(scores).all():
            raise ValueError("it gives no finite score for each text")
        least = np.partition(scores, -top)[-top] if top < len(scores) else 0
        found = np.flatnonzero((scores >= least) & (scores > 0))
        order = np.lexsort((found if ties is None else ties[found], -scores[found]))
        return [
            (at, Hit(self.rows[at], float(scores[at]), self.texts[at], [], [], ""))
            for at in found[order[:top]].tolist()
        ]

    def _with_structure(
        self, hit: Hit, at: int, fragment: Tree, form: str, words: bool = False
    ) -> Hit:
        from treekernels.analysis.fragments import as_brackets, largest_match

        if fragment.kind == FOREST:
            fragment = replace(fragment, children=fragment.children[:MOST_SENTENCES])
        match = largest_match(fragment, tree := self._tree(form, at))
        shares = node_shares(tree, hit.text)[:, list(match)].sum(axis=1)
        spans = list(compress(word_places(hit.text), shares))
        return hit._replace(spans=spans, structure=as_brackets(tree, match, words))

    def _scores(self, at: int, tree: Tree) -> np.ndarray:
        if at not in self._scorers:
            part, arrays = self.all_parts[at], self.arrays_of(at)
            self._scorers[at] = search_arrays.scorer(part, self._forest(part.form), arrays)
        return self._scorers[at](tree)

    def _tree(self, form: str, at: int) -> Tree:
        if self.tokenizer > 1:
            return self.forests[form][at]
        # The trees of an earlier release's index lack the positions that show a hit's words.
        source = self.texts[at] if form in UNPARSED else self.items[at]
        return tree_of(source, form, True, self.texts[at], self.tokenizer)

    def _forest(self, form: str) -> Forest:
        return self._structure if form == STRUCTURE else self.forests[form]

    @cached_property
    def _structure(self) -> Forest:
        return _without_words(self.forests[self.syntax or ""])

    def _finder(self, form: str) -> "FragmentFinder":
        from treekernels.analysis.fragments import FragmentFinder

        if form not in self._finders:
            self._finders[form] = FragmentFinder(self.forests[form])
        return self._finders[form]


def check_query(query: Any, parts: Sequence[Part], structure: bool, fragment: bool) -> None:
    if (structure or fragment) and not any(part.form in FORMS for part in parts):
        raise InputError(
            f"structure and fragments need a kernel on trees, such as {KERNEL}, but this one "
            "compares words"
        )
    if fragment and not isinstance(query, Tree):
        raise InputError("a fragment is a tree in brackets, such as (root nsubj dobj)")


def _kind(tree: Tree) -> str:
    [kind] = root_kinds(Forest.of([tree]))
    return kind


def _form_of_given(item: Any, form: str) -> str:
    """Name the form of a text's only given tree, which a query must get too; or else `form`."""
    only = isinstance(item, Tree) or isinstance(item, dict) and not item.keys() & FORMS
    return only and form in FORMS and form_of(any_tree(item)) or form


def _without_words(trees: Forest) -> Forest:
    from treekernels.analysis.fragments import without_words

    return without_words(trees)
