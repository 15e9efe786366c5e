"""One spelling for parses from any source: Penn's tags, and plain quotes.

Words are compared by the first letter of their tag, and that letter means something else in each
treebank's own tags (XPOS). The universal tags (UPOS) would join adjectives and prepositions.
"""

from collections.abc import Collection
from typing import NamedTuple

from treekernels.trees.sentence import Sentence, Word, single_rooted
from treekernels.trees.tokens import plain_quotes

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


class Tagged(NamedTuple):
    words: list[Word]  # with their own tags, and one root or more
    universal: list[str]


class Respelt(list[Word]):
    """A parse that `respelt` has changed. Models of the first release take it as `given`."""

    given: Sentence


def are_penn(tags: Collection[str]) -> bool:
    """Ask it of a whole file or model: one sentence may look so by chance."""
    return sum(tag in _PENN for tag in tags) >= PENN_SHARE * len(tags)


def penn_tag(own: str, universal: str, penn: bool) -> str:
    """`penn` says whether the own tag's set is Penn's. Without a universal tag, it stays."""
    return own if penn and own in _PENN else _FROM_UNIVERSAL.get(universal, own)


def standardised(parse: Tagged, penn: bool) -> Sentence:
    return respelt(Tagged(single_rooted(parse.words), parse.universal), penn)


def respelt(parse: Tagged, penn: bool) -> Sentence:
    words = Respelt(
        Word(plain_quotes(form), plain_quotes(lemma), penn_tag(tag, upos, penn), head, relation)
        for (form, lemma, tag, head, relation), upos in zip(*parse, strict=True)
    )
    words.given = parse.words
    return parse.words if words == parse.words else words


def as_given(sentence: Sentence) -> Sentence:
    return sentence.given if isinstance(sentence, Respelt) else sentence
