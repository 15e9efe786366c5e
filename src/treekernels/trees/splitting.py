"""Splitting a text into sentences, by its punctuation.

It needs no parser, so all parsers get the same sentences, and so does an explanation.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any

import regex

from treekernels.trees.sentence import ROOT, Sentence, joined, single_rooted
from treekernels.trees.tokens import Span, entities_of, has_tags, token_spans, untagged
from treekernels.utils.errors import InputError

# A parser's memory grows with the square of a sentence's tokens, and so does a kernel's.
LONGEST_RUN = 200  # between two ends of sentences
MOST_UNSPLIT, MOST_UNSPLIT_CHARACTERS = 1_000, 10_000

_END = regex.compile(
    r"""(?P<marks>\p{Sentence_Terminal}(?:\s?\p{Sentence_Terminal})*+)
    (?P<quote>["'\p{Pf}])?+ (?:["'\p{Pf}]|\s?\p{Pe})*+ (?P<space>\s*+)""",
    regex.VERBOSE,
)
_NEEDS_NO_SPACE = "。！？｡"
_LAST_WORD = regex.compile(r"(?r)([\w.]*)\s?$")
# An initial, letters with stops as in `U.S`, an ordinal or an item's number, and the usual others.
_ABBREVIATION = regex.compile(
    r"(?i)\p{LC}|(\p{L}{1,2}\.)+\p{L}|\d\d?|mrs?|ms|dr|prof|rev|hon|gen|col|lt|sgt|capt|gov|sen|"
    r"rep|st|mt|jr|sr|vs|cf|fig|approx|mme|mlle|hr|fr|nr|ca|bzw|vgl|sra"
)
_MAYBE_ABBREVIATION = regex.compile(r"\p{Lu}\p{L}{1,3}|etc|inc|corp|ltd|co|al")
_HAS_WORD = regex.compile(r"[\p{L}\p{N}]").search


def parse_by_sentence(
    texts: Sequence[str], split: bool, parse: Callable[[list[str]], Mapping[str, Sentence]]
) -> list[Sentence]:
    """Parse each text, with a function that gives the parses of distinct sentences."""
    sentences = {text: split_text(text, split) for text in dict.fromkeys(texts)}
    parsed = parse(list(dict.fromkeys(chain.from_iterable(sentences.values()))))
    whole = {text: joined(map(parsed.__getitem__, own)) for text, own in sentences.items()}
    return [whole[text] for text in texts]


def unsplit(item: Any) -> Any:
    """Hang a given parse's further sentences on the first, if a parser would take them as one.

    Any other item is returned as it is.
    """
    fits = isinstance(item, list) and len(item) <= MOST_UNSPLIT
    return single_rooted(item) if fits and sum(w.head == ROOT for w in item) > 1 else item


def split_text(text: str, always: bool = True) -> list[str]:
    """List the sentences that a parser is to read, without entity tags.

    Unless `always`, a text stays whole if a parser can take it so.

    >>> split_text("Dr. Lee left at 5 p.m. today. It was raining!")
    ['Dr. Lee left at 5 p.m. today.', 'It was raining!']
    """
    plain, entities = untagged(text), list[Span]()
    if not always and len(plain) <= MOST_UNSPLIT_CHARACTERS and len(_starts(plain)) <= MOST_UNSPLIT:
        return [plain]
    if has_tags(text):
        with suppress(InputError):  # only a model of relations minds a wrong tag
            _, *entities = entities_of(text)
    return [plain[start:end] for start, end in sentence_spans(plain, entities)]


def sentence_spans(text: str, whole: Sequence[Span] = ()) -> list[Span]:
    """Locate the sentences, which hold all but the white space between them.

    No punctuation ends one inside a span that is to stay `whole`. A longer stretch than
    LONGEST_RUN without an end is cut into equal parts.
    """
    ends = (end.end() for end in _END.finditer(text) if _ends_sentence(text, end))
    edges = [0, *(at for at in ends if not any(a < at < b for a, b in whole)), len(text)]
    # What has no word, such as a smiley, goes with the sentence before.
    starts = [start for start, end in pairwise(edges) if _HAS_WORD(text, start, end)]
    cuts = [at for span in pairwise([0, *starts[1:], len(text)]) for at in _cuts(text, *span)]
    return [_stripped(text, *span) for span in pairwise([*cuts, len(text)])]


def _ends_sentence(text: str, end: regex.Match[str]) -> bool:
    marks, following = end["marks"], text[end.end() : end.end() + 1]
    if following in ",;:" or not (end["space"] or marks[-1] in _NEEDS_NO_SPACE):
        return False
    if end["quote"] and following.islower():  # "Why?" she asked
        return False
    if marks.endswith(".") and marks.count(".") > 1:
        return following.isupper()
    if marks != ".":
        return True
    [word] = _LAST_WORD.findall(text[max(end.start() - 20, 0) : end.start()])[:1]
    goes_on = following.islower() or following.isdigit() or following == "("
    return not (_ABBREVIATION.fullmatch(word) or goes_on and _MAYBE_ABBREVIATION.fullmatch(word))


def _starts(text: str) -> list[int]:
    """Find where each token starts. spaCy makes one of each underscore in a run."""
    return [start for start, _ in token_spans(text.replace("__", "--"))]


def _cuts(text: str, start: int, end: int) -> Iterator[int]:
    """Yield where a sentence starts and, if it is too long, its further parts, best at a space."""
    yield start
    tokens = [start + at for at in _starts(text[start:end])] if end - start > LONGEST_RUN else []
    for part in range(1, parts := -(-len(tokens) // LONGEST_RUN)):
        first = len(tokens) * part // parts
        near = tokens[first : first + 10]
        yield next((at for at in near if text[at - 1].isspace()), near[0])


def _stripped(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())
