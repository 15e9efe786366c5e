"""A list of texts that parses itself and builds its trees when they are first needed."""

import logging
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache, cached_property
from typing import Any

from treekernels.data.cells import MARKUP_NOTICE, checked_text, has_markup
from treekernels.data.datasets import Row
from treekernels.models.parser import Parser, parse_distinct, require_parser, resolved
from treekernels.parsing.documents import sentence_of
from treekernels.trees.forest import Forest
from treekernels.trees.forms import UNPARSED, Source, any_tree, forest_of
from treekernels.trees.phrases import words_of
from treekernels.trees.sentence import Word, as_given, as_released
from treekernels.trees.splitting import parse_by_sentence, unsplit
from treekernels.trees.tokens import TOKENIZER, Tokenizer
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError, located
from treekernels.utils.progress import progress

_warn_once = cache(logging.getLogger(__name__).warning)


class Texts:
    """Texts that were given as strings, parses or trees. The two texts of a pair are adjacent.

    `items` are what was given, and `strings` the same as plain text. The argument `strings` is for
    a file that has a column of plain text beside its trees.
    """

    def __init__(
        self, items: Sequence[Any], parser: Parser, collapsed: bool, strings: Sequence[str] = ()
    ) -> None:
        self.items = [_checked(item, number) for number, item in enumerate(items, 1)]
        self.parser, self.collapsed, self.tokenizer = parser, collapsed, TOKENIZER
        self.strings = list(strings) or list(map(_string, self.items))
        # A file's reader, which passes `strings`, has already given this notice with a line number.
        if not strings and any(has_markup(item) for item in self.items if isinstance(item, str)):
            _warn_once(f"In the texts, {MARKUP_NOTICE}")
        self.forests: dict[str, Forest] = {}  # by form; the workflow has them in files
        # The parser's description: "" until someone asks it, and None if no text is a string.
        self.parsed_by = "" if any(isinstance(item, str) for item in self.items) else None

    @classmethod
    def of_rows(cls, rows: Sequence[Row], parser: Parser, collapsed: bool) -> "Texts":
        items = [item for row in rows for item in row.items]
        return cls(items, parser, collapsed, [text for row in rows for text in row.texts])

    def __len__(self) -> int:
        return len(self.items)

    def cut_by(self, tokenizer: Tokenizer) -> "Texts":
        """Take a stored model's version of the tokenizer. Call it before any tree is built."""
        self.tokenizer = tokenizer
        return self

    def among(self, rows: Iterable[int]) -> "Texts":
        """Select the texts at these ascending indices, keeping any parses and trees they have."""
        if len(rows := list(rows)) == len(self):
            return self
        some = copy(self)
        for name in {"items", "strings", "sources"} & vars(self).keys():
            vars(some)[name] = [vars(self)[name][row] for row in rows]
        some.forests = {form: trees.take(rows) for form, trees in self.forests.items()}
        return some

    def followed_by(self, more: Iterable[str]) -> "Texts":
        """A copy with more strings at its end."""
        added = Texts(list(more), self.parser, self.collapsed)
        items, strings = self.items + added.items, self.strings + added.strings
        return Texts(items, self.parser, self.collapsed, strings)

    @property
    def are_strings(self) -> bool:
        return all(isinstance(item, str) for item in self.items)

    @property
    def are_trees(self) -> bool:
        return bool(self.items) and isinstance(self.items[0], Tree | dict)

    @cached_property
    def sources(self) -> list[Source]:
        """Each text's parse, or its trees if those were given."""
        items = self.items
        if require_parser(self.parser)._verbatim:
            items = list(map(as_given, items))
        if not (split := self.parser._splits):
            items = list(map(unsplit, items))
        if texts := [item for item in items if isinstance(item, str)]:
            self.parser = parser = resolved(self.parser)
            parses = iter(parse_by_sentence(texts, split, lambda own: parse_distinct(own, parser)))
            items = [next(parses) if isinstance(item, str) else item for item in items]
        return list(map(as_released, items)) if self.tokenizer == 1 else items

    def trees(self, form: str) -> Forest:
        """Each text's tree in this form. Only a form that needs parses starts the parser."""
        if form not in self.forests:
            sources: Sequence[Source | str] = self.strings if form in UNPARSED else self.sources
            both = zip(sources, self.strings, strict=True)
            each = progress(both, "Building trees", total=len(self), unit=" texts")
            self.forests[form] = forest_of(each, form, self.collapsed, self.tokenizer)
        return self.forests[form]


def _checked(item: Any, number: int) -> Any:
    if isinstance(item, Tree) or isinstance(item, dict) and item:
        return item
    if isinstance(item, list) and item and isinstance(item[0], Word):
        return item
    with located(f"text {number}"):
        if (found := checked_text(item) if isinstance(item, str) else sentence_of(item)) is None:
            raise InputError(f"expected a string, a Tree or a parsed document, not {item!r:.60}")
    return found


def _string(item: Any) -> str:
    if isinstance(item, str):
        return item
    if isinstance(item, list):
        return " ".join(word.form for word in as_given(item))
    return " ".join(words_of(any_tree(item)))
