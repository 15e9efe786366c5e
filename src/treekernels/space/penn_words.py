"""The key of a word in Penn brackets, which have its form and its tag, but not its lemma."""

import re
from collections.abc import Container

from treekernels.trees.labels import word_key

EMPTY = "-NONE-"  # the tag of traces and other things that are not in the text

# A function tag or an index may follow, as in NNS-HLN.
_INFLECTED = re.compile(r"(NNP?S|VB[DGNPZ]|JJ[RS]|RB[RS])\b")


def penn_key(form: str, tag: str, space: Container[str]) -> str:
    """The English lemma if the tag says that the word is inflected, and else the form.

    The dictionary knows no tags, so it would make the noun `saw` a `see`. But a space of plain text
    has only its lemmas and a published one may have only forms, so each falls back on the other.
    """
    import simplemma

    keys = [word_key(word, tag) for word in (form, simplemma.lemmatize(form, "en"))]
    if _INFLECTED.match(tag):
        keys.reverse()
    return next((key for key in keys if key in space), keys[0])
