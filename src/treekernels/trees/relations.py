"""The trees of a text with two entities: the words around them, and the path that links them.

A word's tag is its role, as in `child::1`, so SPTK's `same_pos` compares words of one role. In
both forms the positions are those of `tokens_of`, and every node of a word has the word's.
"""

from dataclasses import replace

from treekernels.trees.forest import FlatTree
from treekernels.trees.phrases import under_root
from treekernels.trees.pruning import MARK, parents_of, route
from treekernels.trees.sentence import ROOT, Sentence, dependents, sentences_in, top_down
from treekernels.trees.tokens import (
    TOKENIZER,
    Entities,
    Span,
    overlapping,
    token_spans,
    tokens_of,
    word_spans,
)
from treekernels.trees.tree import Tree

SPANS, PATH = "spans", "path"

FIRST, SECOND, BOTH = "1", "2", "3"
# "X owns Y" is another relation when Y is the first entity, so the words between have two roles.
BETWEEN, BACKWARDS = "b", "c"
LEFT, RIGHT, OFF_PATH = "l", "r", "o"

MARKS = "e1", "e2"
# The relations that link the root of an entity's sentence to that of the other's.
NEXT_SENTENCE, LATER_SENTENCE = "next_sentence", "later_sentence"
# Dependents that change what the path says, in spaCy's labels and UD's.
_FUNCTION_WORDS = {"aux", "auxpass", "aux:pass", "cop", "neg", "prt", "compound:prt", "case"}
_NEGATIONS = {"no", "not", "never", "neither", "nor"}  # UD has no label for them


def spans_nodes(entities: Entities, tokenizer: int = TOKENIZER) -> FlatTree:
    """Build a flat tree of the tokens, each tagged with its place relative to the entities.

    An entity takes all of a token that it cuts, and a token in both has a leaf for each. The tokens
    outside are of the kind WORD, which SPTK does not smooth: there are so many that they would
    drown the others.
    """
    tokens, spans = tokens_of(entities.text, tokenizer), token_spans(entities.text, tokenizer)
    first, second = overlapping(spans, entities.first), overlapping(spans, entities.second)
    roles = {
        LEFT: range(min(first.start, second.start)),
        FIRST: first,
        BETWEEN: range(first.stop, second.start),
        SECOND: second,
        BACKWARDS: range(second.stop, first.start),
        RIGHT: range(max(first.stop, second.stop), len(tokens)),
    }
    words = sorted((at, role) for role, own in roles.items() for at in own)
    leaves = [
        ("WORD" if role in (LEFT, RIGHT) else "LEX", f"{tokens[at].lower()}::{role}", at, 0)
        for at, role in words
    ]
    return under_root(leaves), tokens


def path_tree(entities: Entities, parse: Sentence, tokenizer: int = TOKENIZER) -> Tree:
    """Build the dependency path between the entities' marked heads, with its function words.

    As in LCT, a word's children are its dependents and then its relation, which on the path is an
    arrow as read from the first entity. The top word has no relation. Between two sentences, the
    path leads from one's root to the other's.
    """
    tokens = token_spans(entities.text, tokenizer)
    spans = word_spans(entities.text, [word.form for word in parse])
    wholes = [_whole_tokens(tokens, entity) for entity in (entities.first, entities.second)]
    first, second = heads = [_head(parse, spans, whole) for whole in wholes]
    sentence = _linked(parse, min(heads))
    below = dependents(sentence)
    order = top_down(below)
    for head, (start, end) in zip(heads, wholes, strict=True):
        if _shared(spans[head], (start, end)) > 0:  # its token is to be one of the entity's
            spans[head] = max(spans[head][0], start), min(spans[head][1], end)

    up, top, down = route([word.head for word in sentence], first, second)
    roles = dict.fromkeys([*up, top, *down], BETWEEN if first < second else BACKWARDS)
    roles |= {first: BOTH} if first == second else {first: FIRST, second: SECOND}
    relations = {index: f"<-{sentence[index].relation}-" for index in up}
    relations |= {index: f"-{sentence[index].relation}->" for index in down}
    for index in [each for governor in roles for each in below[governor] if each not in roles]:
        word = sentence[index]
        is_negation = word.lemma.lower() in _NEGATIONS and parse[index].head != ROOT
        if word.relation in _FUNCTION_WORDS or is_negation:
            roles[index], relations[index] = OFF_PATH, word.relation

    built: dict[int, Tree] = {}
    for index in filter(roles.__contains__, reversed(order)):
        position = _token(tokens, spans[index])
        marks = [name for name, head in zip(MARKS, heads, strict=True) if head == index]
        children = [Tree(name, kind=MARK, position=position) for name in marks]
        children += [built.pop(each) for each in below[index] if each in roles]
        if index != top:
            children.append(Tree(relations[index], kind="SYNT", position=position))
        label = f"{sentence[index].lemma.lower()}::{roles[index]}"
        built[index] = Tree(label, tuple(children), kind="LEX", position=position)
    return replace(built[top], context=tokens_of(entities.text, tokenizer))


def path_words(tree: Tree) -> list[tuple[int, str]]:
    """Read a path from its first entity on: each word's position, and the arrow after it.

    The arrows are like `<-nsubj-` and `-dobj->`, and the last is "".
    """
    nodes = list(tree.nodes())
    parents = parents_of(len(node.children) for node in nodes)
    marked = {node.label: parents[at] for at, node in enumerate(nodes) if node.kind == MARK}
    up, top, down = route(parents, *(marked[name] for name in MARKS))
    arrows = [nodes[at].children[-1].label for at in up + down]
    positions = [nodes[at].position or 0 for at in (*up, top, *down)]
    return list(zip(positions, [*arrows, ""], strict=True))


def _whole_tokens(tokens: list[Span], entity: Span) -> Span:
    """Widen an entity's span to the tokens that it touches."""
    own = overlapping(tokens, entity)
    return tokens[own[0]][0], tokens[own[-1]][1]


def _linked(parse: Sentence, earlier: int) -> Sentence:
    """Hang the roots of all other sentences on that of the sentence with the word `earlier`."""
    start = max(start for start, _ in sentences_in(parse) if start <= earlier)
    others, linked = [index for index, word in enumerate(parse) if word.head == ROOT], list(parse)
    if len(others) < 2:
        return parse
    others.remove(top := next(index for index in others if index >= start))
    following = next((index for index in others if index > top), None)
    for index in others:
        relation = NEXT_SENTENCE if index == following else LATER_SENTENCE
        linked[index] = parse[index]._replace(head=top, relation=relation)
    return linked


def _head(parse: Sentence, spans: list[Span], entity: Span) -> int:
    """An entity's highest word, and the last of several. If it has none, the nearest."""
    order, depths = top_down(dependents(sentence := _linked(parse, 0))), {ROOT: 0}
    for index in order:
        depths[index] = depths[sentence[index].head] + 1

    def rank(index: int) -> tuple[int, bool, int, int]:
        inside = min(_shared(spans[index], entity), 1)
        return inside, sentence[index].relation != "punct", -depths[index], index

    return max(order, key=rank)


def _token(tokens: list[Span], word: Span) -> int:
    """Find the token with most of a word: of several the last, so `'s` is not its apostrophe."""
    return max(reversed(overlapping(tokens, word)), key=lambda at: _shared(tokens[at], word))


def _shared(a: Span, b: Span) -> int:
    """Count the characters that two spans share; if they are apart, minus those between them."""
    return min(a[1], b[1]) - max(a[0], b[0])
