"""A dependency parse, and its words' labels in a tree: `play::v` and `dobj<play::v,guitar::n>`.

Parses from any source get Penn's tags and plain quotes. Words are compared by the first letter of
their tag, which means something else in each treebank's own tags (XPOS). The universal tags (UPOS)
would join adjectives and prepositions.
"""

import re
from collections.abc import Collection, Iterable
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from treekernels.trees.tokens import plain_quotes
from treekernels.utils.errors import InputError

ROOT = -1

_PENN = {
    *("CC", "CD", "DT", "EX", "FW", "IN", "JJ", "JJR", "JJS", "LS", "MD", "NN", "NNP", "NNPS"),
    *("NNS", "PDT", "POS", "PRP", "PRP$", "RB", "RBR", "RBS", "RP", "SYM", "TO", "UH", "VB"),
    *("VBD", "VBG", "VBN", "VBP", "VBZ", "WDT", "WP", "WP$", "WRB", "``", "''", *'.,:$#"()'),
    *("-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"),
    *("ADD", "AFX", "GW", "HYPH", "NFP", "XX", "BES", "HVS", "_SP"),  # OntoNotes' and spaCy's
}
_FROM_UNIVERSAL = {
    **{"NOUN": "NN", "PROPN": "NNP", "VERB": "VB", "AUX": "VB", "ADJ": "JJ", "ADV": "RB"},
    **{"ADP": "IN", "SCONJ": "IN", "CCONJ": "CC", "CONJ": "CC", "DET": "DT", "PRON": "PRP"},
    **{"NUM": "CD", "PART": "RP", "INTJ": "UH", "PUNCT": ".", "SYM": "SYM", "X": "FW"},
}
PENN_SHARE = 0.8  # other sets have some of Penn's names, and English files have stray tags

_UD_RELATIONS = {
    *("acl", "advcl", "advmod", "amod", "appos", "aux", "case", "cc", "ccomp", "clf", "compound"),
    *("conj", "cop", "csubj", "dep", "det", "discourse", "dislocated", "expl", "fixed", "flat"),
    *("goeswith", "iobj", "list", "mark", "nmod", "nsubj", "nummod", "obj", "obl", "orphan"),
    *("parataxis", "punct", "reparandum", "root", "vocative", "xcomp"),
}
UD_SHARE = 0.99  # spaCy's English relations, and those of UD's version 1, are mostly these too

NO_WORD = "*::*"

_PART = r"(?:\\.|[^\\])"
# The head ends at its tag if it has one, so an unescaped `1,000::c` is read whole.
_COMPOUND = re.compile(rf"(?>({_PART}*?)<)({_PART}+?::[^\\]|{_PART}+?),({_PART}+)>", re.DOTALL)
_USUAL_COMPOUND = re.compile(r"([^<\\]*)<([^,\\]+),([^,\\]+)>")  # the same, but faster


class Word(NamedTuple):
    form: str
    lemma: str
    tag: str  # Penn
    head: int  # the governor's index from 0, or ROOT
    relation: str
    universal: str = ""  # its UPOS, only in a parse that is to be read as Universal Dependencies


# A text of several sentences has them one after another, each with its own root.
Sentence = list[Word]


class Tagged(NamedTuple):
    """A parse as its source gives it, with a universal tag for each word."""

    words: list[Word]  # with their own tags, and one root or more
    universal: list[str]


class _Normalised(list[Word]):
    """A parse that `normalise` changed. The first release's models need the one `given`."""

    given: Sentence


def dependents(sentence: Sentence) -> dict[int, list[int]]:
    """List each word's dependents in order, and ROOT's. Raise unless the words form one tree."""
    below: dict[int, list[int]] = {index: [] for index in range(ROOT, len(sentence))}
    for index, word in enumerate(sentence):
        if word.head not in below:
            raise InputError(f"the head of {word.form!r} is not a word of the sentence")
        below[word.head].append(index)
    if len(top_down(below)) != len(sentence):
        raise InputError("the heads form a cycle")
    if len(below[ROOT]) != 1:
        raise InputError(f"a sentence needs one root, not {len(below[ROOT])}")
    return below


def top_down(below: dict[int, list[int]]) -> list[int]:
    """Order the words under ROOT so that each comes after its governor."""
    order = list(below[ROOT])
    for index in order:
        order.extend(below[index])
    return order


def single_rooted(words: list[Word]) -> Sentence:
    """Join several roots into one tree, under the first that is not punctuation."""
    roots = [index for index, word in enumerate(words) if word.head == ROOT]
    if not roots:
        raise InputError("the parser found no words")
    top, sentence = min(roots, key=lambda index: words[index].relation == "punct"), list(words)
    for index in roots:
        relation = "punct" if words[index].relation == "punct" else "parataxis"
        sentence[index] = words[index]._replace(head=top, relation=relation)
    sentence[top] = words[top]._replace(relation="root")
    return sentence


def joined(sentences: Iterable[Sentence]) -> Sentence:
    """Make one parse of a text's sentences, in which the heads count from the text's start."""
    first, *others = sentences
    if not others:
        return first
    words = _Normalised()
    words.given = []
    for sentence in (first, *others):
        words.given += _shifted(as_given(sentence), len(words))
        words += _shifted(sentence, len(words))
    return words.given if words == words.given else words


def sentences_in(parse: Sentence) -> list[tuple[int, Sentence]]:
    """Undo `joined`: list each sentence, after the index of its first word.

    A sentence ends where no dependency reaches across.
    """
    if sum(word.head == ROOT for word in parse) < 2:
        return [(0, parse)]
    reach = list(range(len(parse)))  # the last word that each is linked with
    for index, word in enumerate(parse):
        if 0 <= word.head < len(parse):
            left, right = sorted((index, word.head))
            reach[left] = max(reach[left], right)
    ends = [index + 1 for index, last in enumerate(accumulate(reach, max)) if last == index]
    return [(start, _shifted(parse[start:end], -start)) for start, end in pairwise([0, *ends])]


def _shifted(words: list[Word], by: int) -> list[Word]:
    return [word if word.head == ROOT else word._replace(head=word.head + by) for word in words]


def is_tag(name: str) -> bool:
    """Whether this is a Penn tag or a universal one."""
    return name in _PENN or name in _FROM_UNIVERSAL


def are_penn(tags: Collection[str]) -> bool:
    """Whether a whole file's or model's tags are Penn's. One sentence may look so by chance."""
    return sum(tag in _PENN for tag in tags) >= PENN_SHARE * len(tags)


def are_ud(relations: Collection[str]) -> bool:
    """Whether these relations are those of Universal Dependencies, version 2."""
    known = sum(relation.partition(":")[0] in _UD_RELATIONS for relation in relations)
    return known >= UD_SHARE * len(relations)


def penn_tag(own: str, universal: str, penn: bool) -> str:
    """Choose a word's Penn tag: its own if its source uses Penn's, or else the universal tag's.

    A word without a universal tag keeps its own.
    """
    return own if penn and own in _PENN else _FROM_UNIVERSAL.get(universal, own)


def to_sentence(parse: Tagged, penn: bool, ud: bool = False) -> Sentence:
    """Give a parser's output one root, Penn's tags and plain quotes."""
    return normalise(Tagged(single_rooted(parse.words), parse.universal), penn, ud)


def normalise(parse: Tagged, penn: bool, ud: bool) -> Sentence:
    """Give a parse Penn's tags and plain quotes.

    `penn` says whether its source uses Penn's tags, and `ud` whether it uses UD's relations. One
    sentence could not tell, so the words of a source in UD keep their universal tags.
    """
    words = _Normalised(
        Word(
            *(plain_quotes(form), plain_quotes(lemma), penn_tag(tag, upos, penn), head, relation),
            universal=upos if ud and upos not in (None, "_") else "",
        )
        for (form, lemma, tag, head, relation, _), upos in zip(*parse, strict=True)
    )
    words.given = parse.words
    return parse.words if words == parse.words else words


def as_given(sentence: Sentence) -> Sentence:
    """The parse with the tags and the quotes that it had before `normalise`."""
    return sentence.given if isinstance(sentence, _Normalised) else sentence


def as_released(item: Any) -> Any:
    """Drop a parse's universal tags, so that it keeps UD's heads and relations in its trees.

    The models and indexes of earlier releases learnt from those. Any other item is returned as is.
    """
    return [word._replace(universal="") for word in item] if isinstance(item, list) else item


def word_key(lemma: str, tag: str) -> str:
    """Make a word's label from its lemma and the first letter of its tag, as in `play::v`."""
    return f"{lemma}::{tag[:1]}".lower()


def split_key(key: str) -> tuple[str, str]:
    """Return (lemma, tag); the tag is "" if the key has none."""
    if len(key) > 3 and key[-3:-1] == "::":
        return key[:-3], key[-1]
    return key, ""


def compound_label(relation: str, head: str, modifier: str) -> str:
    """Make a COMP node's label, escaped so that `split_compound` can take it apart."""
    return f"{_escaped(relation)}<{_escaped(head)},{_escaped(modifier)}>"


def _escaped(part: str) -> str:
    return part.replace("\\", "\\\\").replace(",", "\\,").replace("<", "\\<")


def split_compound(label: str) -> tuple[str, str, str]:
    """Return (relation, head key, modifier key)."""
    if usual := _USUAL_COMPOUND.fullmatch(label):
        return usual[1], usual[2], usual[3]
    closed = label.endswith(">") and (len(label) - len(label[:-1].rstrip("\\"))) % 2  # unescaped
    match = closed and _COMPOUND.fullmatch(label)  # which is slow to fail otherwise
    if not match:
        raise InputError(
            f"the COMP label {label[:80]!r} is not of the form relation<head,modifier>"
        )
    relation, head, modifier = (re.sub(r"\\([\\,<])", r"\1", part) for part in match.groups())
    return relation, head, modifier
