"""A text with two entities. Everywhere it is one string: `The <e1>cat</e1> has <e2>fur</e2>`."""

import re
from numbers import Integral
from typing import Any, NamedTuple

from treekernels.trees.tokens import Span
from treekernels.utils.errors import InputError

_TAG = re.compile(r"</?e[12]>", re.IGNORECASE)
_TAGS = "<e1>", "</e1>", "<e2>", "</e2>"


class Entities(NamedTuple):
    """A text without its tags, and where its two entities are in it."""

    text: str  # as `untagged` gives it
    first: Span
    second: Span


def has_tags(text: str) -> bool:
    return bool(_TAG.search(text))


def untagged(text: str) -> str:
    """Remove the entity tags, and the surplus white space that they leave."""
    return " ".join(_TAG.sub("", text).split()) if has_tags(text) else text


def blanked(text: str) -> str:
    """Replace the entity tags by spaces, so that every other character keeps its place."""
    return _TAG.sub(lambda tag: " " * len(tag[0]), text)


def entities_of(text: str) -> Entities:
    """Locate a tagged text's entities, without white space at their edges. They may overlap."""
    found = [tag.lower() for tag in _TAG.findall(text)]
    for tag in _TAGS:
        if (count := found.count(tag)) != 1:
            fault = f"occurs {count} times" if count else "is missing"
            raise InputError(f"the tag {tag} {fault}; a row needs <e1>...</e1> and <e2>...</e2>")
    plain, letters = untagged(text), 0
    places = [at for at, character in enumerate(plain) if not character.isspace()]
    before = {}  # each tag, and how many of those characters precede it
    for tag, piece in zip(found, _TAG.split(text), strict=False):
        before[tag] = letters = letters + len("".join(piece.split()))

    def span(opening: str, closing: str) -> Span:
        if before[opening] >= before[closing]:
            raise InputError(f"there is no text between {opening} and {closing}")
        return places[before[opening]], places[before[closing] - 1] + 1

    return Entities(plain, span(*_TAGS[:2]), span(*_TAGS[2:]))


def tagged(text: str, first: Any, second: Any) -> str:
    """Insert the entity tags at two (start, end) offsets that a user gave."""
    if has_tags(text):
        raise InputError("the text has entity tags as well as offsets; give one or the other")
    for span in (first, second):
        pair = isinstance(span, tuple | list) and len(span) == 2
        if not (pair and all(isinstance(edge, Integral) for edge in span)):
            raise InputError(f"an entity is a start and an end, such as (4, 7), not {span!r:.60}")
        if not 0 <= span[0] < span[1] <= len(text):
            raise InputError(
                f"the entity from {span[0]} to {span[1]} is empty, or outside the text's "
                f"{len(text)} characters; offsets count from 0, and the end is not included"
            )
    # From the end, so that no offset shifts. Where two tags meet, the closing one is first.
    for at, tag in sorted(zip((*first, *second), _TAGS, strict=True), reverse=True):
        text = text[:at] + tag + text[at:]
    return text
