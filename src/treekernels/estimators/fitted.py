"""All that a trained estimator knows, and the way from new texts to its learner's input."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from treekernels.data.cells import tidy
from treekernels.data.duplicates import example_key
from treekernels.defaults import Comparing
from treekernels.kernels.algebra import Comparison
from treekernels.kernels.centring import centred
from treekernels.parsing.settings import Parser, description, settled, sources
from treekernels.trees.forms import form_of, tree_of
from treekernels.trees.phrases import words_of
from treekernels.trees.sources import Source, any_tree, check_roots
from treekernels.trees.tree import Tree
from treekernels.utils.digests import digest
from treekernels.utils.errors import InputError

_warn_once = cache(logging.getLogger(__name__).warning)


class Example(NamedTuple):
    """A training row that has weight."""

    text: str
    label: int  # among the classes
    tree: Tree


@dataclass
class Fitted:
    kernels: list[Comparing]
    collapsed: bool
    parser: Parser
    # What parsed the training texts: "" for `parser` as it is now, and None if they came parsed.
    parsed_by: str | None
    root_kinds: list[list[str]]  # of the training trees, for each kernel
    given_trees: bool  # they may lack words that a parse has, such as prepositions
    learner: Any = None
    record: dict[str, Any] = field(default_factory=dict)  # of the search
    classes: np.ndarray | None = None
    examples: list[Example] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)  # of the training file

    @classmethod
    def start(
        cls, items: Sequence[Any], kernels: list[Comparing], parser: Parser, collapsed: bool
    ) -> tuple["Fitted", list[Source], list[list[Tree]]]:
        """It lacks its learner yet. Also return the items' parses, and their trees by kernel."""
        if not isinstance(parser, Parser):
            raise TypeError(f"parser must be a Parser, such as Parser('spacy'), not {parser!r}")
        parses = any(isinstance(item, str) for item in items)
        parser = settled(parser) if parses else parser
        found = sources(items, parser)
        forests = _forests(found, kernels, collapsed)
        kinds = [sorted({tree.kind for tree in trees}) for trees in forests]
        if given := not isinstance(found[0], list):
            kernels = [
                (kernel, _form_of_given(found[0], trees[0], form))
                for (kernel, form), trees in zip(kernels, forests, strict=True)
            ]
        kernels = [
            (centred(kernel, trees), form)
            for (kernel, form), trees in zip(kernels, forests, strict=True)
        ]
        return cls(kernels, collapsed, parser, "" if parses else None, kinds, given), found, forests

    def read(self, items: Sequence[Any]) -> tuple[list[Source], list[list[Tree]]]:
        """New items' parses, and their trees by kernel."""
        if any(isinstance(item, str) for item in items):
            self._check_parser()
        found = sources(items, self.parser)
        forests = _forests(found, self.kernels, self.collapsed)
        for kinds, (_, form), trees in zip(self.root_kinds, self.kernels, forests, strict=True):
            check_roots(trees, kinds, "the model was trained on")
            if other := next((f for f in map(form_of, trees) if f not in (None, form)), None):
                _warn_once(f"The model was trained on {form} trees, but these look like {other}")
        return found, forests

    def _check_parser(self) -> None:
        if [""] in self.root_kinds:
            raise InputError("the model was trained on plain brackets, so it needs trees, not text")
        if self.parsed_by is None:
            _warn_once("The model was trained on given parses; the parser's may be unlike them")
        elif self.parsed_by and self.parsed_by != (now := description(self.parser)):
            _warn_once(f"The model was trained with {self.parsed_by}, but the parser is {now}")

    @cached_property
    def against_examples(self) -> Comparison:
        return self.kernels[0][0].against([example.tree for example in self.examples])


def _form_of_given(source: Source, tree: Tree, stated: str) -> str:
    """Later strings must become trees like the given ones, whatever form was stated."""
    return stated if isinstance(source, dict) and stated in source else form_of(tree) or stated


def text_of(item: Any, source: Source) -> str:
    if isinstance(item, str):
        return tidy(item)
    if isinstance(source, list):
        return " ".join(word.form for word in source)
    return " ".join(words_of(any_tree(source)))


def example_keys(texts: Sequence[str], items: Sequence[Any], width: int) -> list[str]:
    """For rows of `width` texts. Trees with the same words may differ in all that matters."""
    both = zip(texts, items, strict=True)
    texts = [digest(str(item)) if isinstance(item, Tree) else text for text, item in both]
    return [example_key(texts[start : start + width]) for start in range(0, len(texts), width)]


def _forests(found: list[Source], kernels: list[Comparing], collapsed: bool) -> list[list[Tree]]:
    forms = {form for _, form in kernels}
    trees = {form: [tree_of(source, form, collapsed) for source in found] for form in forms}
    return [trees[form] for _, form in kernels]
