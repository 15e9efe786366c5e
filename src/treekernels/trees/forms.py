"""The tree forms, built from a dependency parse or from a plain text."""

from collections.abc import Iterable, Sequence

from treekernels.trees.collapsing import collapse
from treekernels.trees.phrases import FLAT
from treekernels.trees.relations import PATH, SPANS, path_tree, spans_tree
from treekernels.trees.sentence import (
    NO_WORD,
    ROOT,
    Sentence,
    compound_label,
    dependents,
    top_down,
    word_key,
)
from treekernels.trees.tokens import TOKENIZER, entities_of, plain_quotes, tokens_of, untagged
from treekernels.trees.tree import Tree, leaf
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
    """
    if form not in FORMS:
        raise InputError(f"a tree form is one of {', '.join(FORMS)}, not {form!r}")
    dependents(sentence)  # for its checks
    words = collapse(sentence) if collapsed else dict(enumerate(sentence))
    keys = {index: word_key(word.lemma, word.tag) for index, word in words.items()}
    below: dict[int, list[int]] = {index: [] for index in (ROOT, *words)}
    for index, word in words.items():
        below[word.head].append(index)

    built: dict[int, Tree] = {}
    for index in reversed(top_down(below)):
        word, key = words[index], keys[index]
        lex = leaf("LEX", key, index)
        children = [built.pop(i) for i in below[index]]
        if form in ("grct", "cgrct"):
            children.insert(
                sum(i < index for i in below[index]), Tree(word.tag, (lex,), kind="POS")
            )
        elif form in ("lct", "clct"):
            children += [leaf("POS", word.tag), leaf("SYNT", word.relation)]
        if form == "clct":
            children.append(lex)

        if form in ("clct", "cgrct"):
            pair = (key, NO_WORD) if word.head == ROOT else (keys[word.head], key)
            kind, label = "COMP", compound_label(word.relation, *pair)
        else:
            kind, label = ("SYNT", word.relation) if form == "grct" else ("LEX", key)
        context = tuple(each.form for each in sentence) if word.head == ROOT else None
        built[index] = Tree(label, tuple(children), kind=kind, position=index, context=context)
    return built[below[ROOT][0]]


def form_of(tree: Tree) -> str | None:
    """Tell a tree's form from its root, or return None for plain brackets and the like."""
    tags = [child for child in tree.children if child.kind == "POS"]
    if tree.kind == "LEX":
        return "lct" if tags else "loct"
    if tree.kind == "COMP" and tags:
        return "cgrct" if tags[0].children else "clct"
    return "grct" if tree.kind == "SYNT" and tags else None


def _flat_tree(words: Iterable[str]) -> Tree:
    return Tree("text", tuple(leaf("WORD", word) for word in words), kind=FLAT)


def _token_tree(text: str, tokenizer: int) -> Tree:
    tokens = tokens_of(text, tokenizer)
    words = tuple(leaf("LEX", token.lower(), at) for at, token in enumerate(tokens))
    return Tree("text", words, kind=FLAT, context=tokens)


def tree_of(
    source: Source | str, form: str, collapsed: bool, text: str = "", tokenizer: int = TOKENIZER
) -> Tree:
    """Make a tree of some form from a parse, a text or a file's trees.

    The UNPARSED forms alone are made from a string, and a path takes its entities from `text`. A
    given tree is taken as it is: the one called `form`, or an only one of no known form.
    """
    if form == PATH and isinstance(source, list):
        return path_tree(entities_of(text), source, tokenizer)
    if isinstance(source, str):
        if form == SPANS:
            return spans_tree(entities_of(source), tokenizer)
        source = plain_quotes(untagged(source))
        return _token_tree(source, tokenizer) if form == TOKENS else _flat_tree(source.split())
    if isinstance(source, list):
        if form == LEMMAS:
            return _flat_tree(word.lemma for word in source if word.relation != "punct")
        return build_tree(source, form, collapsed=collapsed)
    if isinstance(source, Tree) or form == LEMMAS:
        return any_tree(source)
    if form in source:
        return Tree.parse(source[form])
    if len(source) > 1 or source.keys() & FORMS:
        raise InputError(
            f"no tree is called {form!r}; the file has {', '.join(source)}, and --tree takes one, "
            "or two with a comma as a pair"
        )
    return any_tree(source)


def any_tree(given: Tree | dict[str, str]) -> Tree:
    """The given tree, or the first of a file's trees for a row."""
    return given if isinstance(given, Tree) else Tree.parse(next(iter(given.values())))


def check_roots(trees: Iterable[Tree], kinds: Sequence[str], whose: str) -> None:
    """Refuse trees whose root is of none of the `kinds`, since they are of another form."""
    for number, tree in enumerate(trees, 1):
        if tree.kind not in kinds:
            raise InputError(
                f"tree {number} has a {tree.kind or 'plain'} root, but {whose} trees with a "
                f"{kinds[0] or 'plain'} one"
            )
