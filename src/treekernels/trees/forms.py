"""The tree forms, built from a dependency parse or from a plain text."""

from collections.abc import Iterable, Sequence

from treekernels.trees.phrases import FLAT
from treekernels.trees.relations import PATH, SPANS, path_tree, spans_tree
from treekernels.trees.sentence import (
    NO_WORD,
    ROOT,
    Sentence,
    Word,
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

_PREPOSITION = ("prep", "agent", "dative")  # spaCy's
_OBJECT = {"pobj": "prep", "pcomp": "prepc"}
_CASE_MARKED = ("nmod", "obl")  # UD's
_POSSESSIVE = "POS"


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


def collapse(sentence: Sentence) -> dict[int, Word]:
    """Drop punctuation, and fold prepositions and conjunctions into relations.

    This gives the authors' collapsed dependencies (`prep_of`, `conj_and`) from both label schemes:

        spaCy   capital -prep-> of -pobj-> Peru     cats -cc-> and, cats -conj-> dogs
        UD      capital -nmod-> Peru -case-> of     cats -conj-> dogs -cc-> and

    A preposition without an object, or a conjunction without a conjunct, stays a word. Returns
    the words that stay, by their index in the sentence, with their new heads and relations.
    """
    below = dependents(sentence)
    words = dict(enumerate(sentence))
    gone = {i for i, word in words.items() if word.relation == "punct" and word.head != ROOT}

    def having(index: int, *relations: str) -> list[int]:
        return [i for i in below[index] if sentence[i].relation.split(":")[0] in relations]

    def fold(markers: list[int], prefix: str, into: list[int]) -> None:
        markers = sorted(markers + [i for marker in markers for i in having(marker, "fixed")])
        relation = "_".join([prefix, *(sentence[i].form.lower() for i in markers)])
        gone.update(markers)
        for index in into:
            words[index] = words[index]._replace(relation=relation)

    heirs: dict[int, int] = {}  # who takes over a folded preposition's other dependents
    chains: dict[int, list[int]] = {}  # a preposition's words so far, as in "out of"
    for index in top_down(below):
        relation = sentence[index].relation
        if relation in _PREPOSITION or index in chains:
            markers = chains.get(index, []) + [index]
            objects = having(index, *_OBJECT)
            inner = [i for i in having(index, "prep", "pcomp") if having(i, "pobj")]
            inner = [i for i in inner if sentence[i].tag in ("IN", "TO")]
            if inner and not having(index, "pobj"):
                chains[inner[0]] = markers
            elif objects:
                fold(markers, _OBJECT[sentence[objects[0]].relation], objects)
                heirs.update(dict.fromkeys(markers, objects[0]))
                for i in objects:
                    words[i] = words[i]._replace(head=sentence[markers[0]].head)
        elif relation.split(":")[0] in _CASE_MARKED:
            markers = [i for i in having(index, "case") if sentence[i].tag != _POSSESSIVE]
            if markers:
                fold(markers, "prep", [index])

    # From the last conjunct back, so that "a, b and c" makes b a conj_and too.
    conjunction: dict[int, int] = {}
    for index in reversed(range(len(sentence))):
        if sentence[index].relation == "conj":
            head = sentence[index].head
            own = [i for i in having(index, "cc") if i < index]
            earlier = [i for i in having(head, "cc") if head < i < index]
            later = [i for i in having(index, "conj") + having(head, "conj") if i in conjunction]
            if found := own or earlier[::-1] or [conjunction[i] for i in later]:
                conjunction[index] = found[0]
                fold(found[:1], "conj", [index])

    def governor(index: int) -> int:
        head = words[index].head
        while head in gone:
            head = heirs.get(head, words[head].head)
        return head

    return {i: word._replace(head=governor(i)) for i, word in words.items() if i not in gone}
