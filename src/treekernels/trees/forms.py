"""The tree forms, built from a dependency parse or from a plain text."""

from bisect import bisect
from collections.abc import Iterable, Sequence

import numpy as np

from treekernels.trees import brackets
from treekernels.trees.collapsing import collapse
from treekernels.trees.forest import FlatTree, Forest
from treekernels.trees.phrases import first_root, under_forest, under_root
from treekernels.trees.pruning import parents_of
from treekernels.trees.relations import PATH, SPANS, path_tree, spans_nodes
from treekernels.trees.sentence import (
    NO_WORD,
    ROOT,
    Sentence,
    compound_label,
    dependents,
    sentences_in,
    word_key,
)
from treekernels.trees.tokens import TOKENIZER, entities_of, plain_quotes, tokens_of, untagged
from treekernels.trees.tree import FOREST, FlatNode, Tree, _unflatten
from treekernels.utils.errors import InputError

FORMS = ("lct", "grct", "loct", "clct", "cgrct")
# The flat forms: a parse's lemmas without punctuation; a text as written; and its words and
# punctuation marks as LEX nodes.
LEMMAS, WORDS, TOKENS = "lemmas", "words", "tokens"
UNPARSED = WORDS, TOKENS, SPANS  # made from the text itself
OF_RELATIONS = SPANS, PATH  # for a text with two entities
ON_TOKENS = TOKENS, *OF_RELATIONS  # an encoder reads the text's own tokens, and not a parser's

Source = Sentence | Tree | dict[str, str]  # the last holds a file's brackets, by their name


def build_tree(sentence: Sentence, form: str, *, collapsed: bool = True) -> Tree:
    """Build one of the paper's five tree forms from a dependency parse.

    form    a word's node               its children
    lct     LEX key                     dependents, POS, SYNT
    grct    SYNT relation               dependents, with POS(LEX) at the word's own place
    loct    LEX key                     dependents
    clct    COMP relation<head,word>    dependents, POS, SYNT, LEX
    cgrct   COMP relation<head,word>    as in grct

    The trees of several sentences are the children of a FOREST root.
    """
    return _unflatten(*_from_parse(sentence, form, collapsed))


def _from_parse(parse: Sentence, form: str, collapsed: bool) -> FlatTree:
    if form not in FORMS:
        raise InputError(f"a tree form is one of {', '.join(FORMS)}, not {form!r}")
    trees = [_of_sentence(own, start, form, collapsed) for start, own in sentences_in(parse)]
    return under_forest(trees), tuple([word.form for word in parse])


def _of_sentence(sentence: Sentence, start: int, form: str, collapsed: bool) -> list[FlatNode]:
    """List the nodes of a sentence whose first word has the position `start`."""
    dependents(sentence)  # for its checks
    words = collapse(sentence) if collapsed else dict(enumerate(sentence))
    keys = {index: word_key(word.lemma, word.tag) for index, word in words.items()}
    below: dict[int, list[int]] = {index: [] for index in (ROOT, *words)}
    for index, word in words.items():
        below[word.head].append(index)

    nodes: list[FlatNode] = []
    waiting: list[int | list[FlatNode]] = [*below[ROOT]]  # words, and finished subtrees
    while waiting:
        if isinstance(item := waiting.pop(), list):
            nodes += item
            continue
        (_, _, tag, head, relation, _), key = words[item], keys[item]
        lex = "LEX", key, start + item, 0
        children: list[int | list[FlatNode]] = [*below[item]]
        if form in ("grct", "cgrct"):
            children.insert(bisect(below[item], item), [("POS", tag, None, 1), lex])
        elif form in ("lct", "clct"):
            children += [("POS", tag, None, 0)], [("SYNT", relation, None, 0)]
        if form == "clct":
            children.append([lex])

        if form in ("clct", "cgrct"):
            pair = (key, NO_WORD) if head == ROOT else (keys[head], key)
            kind, label = "COMP", compound_label(relation, *pair)
        else:
            kind, label = ("SYNT", relation) if form == "grct" else ("LEX", key)
        nodes.append((kind, label, start + item, len(children)))
        waiting += children[::-1]
    return nodes


def form_of(tree: Tree) -> str | None:
    """Tell a tree's form from its root, or return None for plain brackets and the like."""
    kinds, _, _, arities = zip(*(nodes := tree._flat()), strict=True)
    each, root = zip(kinds, arities, parents_of(arities), strict=True), first_root(nodes)
    under_tags = [arity for kind, arity, parent in each if kind == "POS" and parent == root]
    if kinds[root] == "LEX":
        return "lct" if under_tags else "loct"
    if kinds[root] == "COMP" and under_tags:
        return "cgrct" if under_tags[0] else "clct"
    return "grct" if kinds[root] == "SYNT" and under_tags else None


def tree_of(
    source: Source | str, form: str, collapsed: bool, text: str = "", tokenizer: int = TOKENIZER
) -> Tree:
    """Make a tree of some form from a parse, a text or a file's trees.

    The UNPARSED forms alone are made from a string, and a path takes its entities from `text`. A
    given tree is taken as it is: the one called `form`, or an only one of no known form.
    """
    return _unflatten(*_nodes(source, form, collapsed, text, tokenizer))


def forest_of(
    rows: Iterable[tuple[Source | str, str]], form: str, collapsed: bool, tokenizer: int = TOKENIZER
) -> Forest:
    """Make the trees that `tree_of` would, for each source and its text, without any objects."""
    return Forest.from_nodes(_nodes(own, form, collapsed, text, tokenizer) for own, text in rows)


def _nodes(source: Source | str, form: str, collapsed: bool, text: str, tokenizer: int) -> FlatTree:
    if isinstance(source, str):
        if form == SPANS:
            return spans_nodes(entities_of(source), tokenizer)
        source = plain_quotes(untagged(source))
        if form != TOKENS:
            return under_root([("WORD", word, None, 0) for word in source.split()]), None
        tokens = tokens_of(source, tokenizer)
        return under_root([("LEX", own.lower(), at, 0) for at, own in enumerate(tokens)]), tokens
    if isinstance(source, list):
        if form == LEMMAS:
            kept = (each for each in enumerate(source) if each[1].relation != "punct")
            leaves: list[FlatNode] = [("WORD", word.lemma, at, 0) for at, word in kept]
            return under_root(leaves), tuple([word.form for word in source])
        if form != PATH:
            return _from_parse(source, form, collapsed)
        source = path_tree(entities_of(text), source, tokenizer)
    if isinstance(source, Tree):
        return source._flat(), source.context
    if form != LEMMAS and form not in source and (len(source) > 1 or source.keys() & FORMS):
        raise InputError(
            f"no tree is called {form!r}; the file has {', '.join(source)}, and --tree takes one, "
            "or two with a comma as a pair"
        )
    named = form if form != LEMMAS and form in source else next(iter(source))
    return brackets.parse(source[named]), None


def any_tree(given: Tree | dict[str, str]) -> Tree:
    """The given tree, or the first of a file's trees for a row."""
    return given if isinstance(given, Tree) else Tree.parse(next(iter(given.values())))


def root_kinds(trees: Forest) -> list[str]:
    """List the distinct kinds of the sentences' roots, in alphabetical order."""
    return sorted(set(_kinds_of_roots(trees)))


def check_roots(trees: Forest, kinds: Sequence[str], whose: str) -> None:
    """Refuse trees whose root is of none of the `kinds`, since they are of another form."""
    for number, kind in enumerate(_kinds_of_roots(trees), 1):
        if kind not in kinds:
            raise InputError(
                f"tree {number} has a {kind or 'plain'} root, but {whose} trees with a "
                f"{kinds[0] or 'plain'} one"
            )


def _kinds_of_roots(trees: Forest) -> list[str]:
    """The kind of each tree's root or, of several sentences, of the first one's."""
    roots = trees.start[:-1]
    are_forests = np.array(trees.kinds_at(roots), object) == FOREST
    return trees.kinds_at(roots + (are_forests & (trees.arity[roots] > 0)))
