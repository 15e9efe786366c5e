"""A random sample of a corpus's sentences, as text for a parser."""

import heapq
import re
from collections.abc import Iterator, Sequence

import numpy as np

from treekernels.space.chunks import chunks
from treekernels.space.corpus_files import CONLLU, TokenColumns, clean, decode, find_layout
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath
from treekernels.utils.progress import progress

MOST_WORDS = 40  # a longer line is cut, since it is seldom one sentence
LONGEST_WORD = 50

_TAGGED_END = re.compile(rb"\n(?:</s>|[ \t]*\n)|\tSENT\t.*")


def sample_sentences(files: Sequence[StrPath], count: int, seed: int) -> list[str]:
    """Draw `count` sentences. With one seed, a larger sample includes every smaller one."""
    kept: list[tuple[float, str]] = []  # a heap of (-number, sentence)
    for chunk in progress(chunks(files, 0, 1), "Sampling", unit=" chunks"):
        with located(chunk.source):
            layout = find_layout(chunk.head)
        pieces = _TAGGED_END.split(clean(chunk.text)) if layout else clean(chunk.text).split(b"\n")
        numbers = np.random.default_rng([seed, *chunk.place]).random(len(pieces))
        for index in np.argsort(numbers):
            if len(kept) == count and numbers[index] >= -kept[0][0]:
                break
            words = [word for word in _words(pieces[index], layout) if len(word) <= LONGEST_WORD]
            if len(words) > 1:
                entry = -numbers[index], " ".join(words[:MOST_WORDS])
                (heapq.heappush if len(kept) < count else heapq.heapreplace)(kept, entry)
    if not kept:
        raise InputError("the corpus has no sentence of two words")
    return [sentence for _, sentence in sorted(kept, reverse=True)]


def _words(piece: bytes, layout: TokenColumns | None) -> Iterator[str]:
    if layout is None:
        yield from decode(b" ".join(piece.split(None, MOST_WORDS)[:MOST_WORDS])).split()
        return
    for fields in (line.split(b"\t") for line in piece.split(b"\n")):
        if len(fields) > 2 and (layout not in CONLLU or fields[0].isdigit()):
            yield from decode(fields[layout in CONLLU]).split()
