"""Mitchell and Lapata's (2010) ratings of pairs of two-word phrases."""

import logging
from collections.abc import Sequence
from statistics import fmean

from treekernels.data.table import Given, Layout, Record, Table
from treekernels.trees.sentence import ROOT, Word
from treekernels.utils.decoding import numbered
from treekernels.utils.errors import InputError, located
from treekernels.utils.text import parse_score

log = logging.getLogger(__name__)

# A line has the modifier and then the head: their tags, and the relation.
TYPES = {
    "adjectivenouns": ("JJ", "NN", "amod"),
    "compoundnouns": ("NN", "NN", "compound"),
    "verbobjects": ("NN", "VB", "dobj"),
}


def read_phrases(source: str, lines: Sequence[str], layout: Layout) -> Table:
    """A row for each pair, at its first line, with its mean rating. `sheet` names one type."""
    if layout.sheet not in (None, *TYPES):
        raise InputError(f"{source}: its types are {', '.join(TYPES)}, not {layout.sheet!r}")
    ratings: dict[tuple[str, ...], tuple[int, list[float]]] = {}
    for number, line in numbered(lines):
        fields = line.lower().split()
        with located(source, number):
            if len(fields) == 8 and fields[1] in TYPES:
                pair = fields[1], *fields[3:7]
                ratings.setdefault(pair, (number, []))[1].append(parse_score(fields[7]))
            elif ratings or fields[:2] != ["participant", "type"]:
                raise InputError(
                    f"expected a participant, a type ({', '.join(TYPES)}), a group, four words "
                    f"and a rating, got {line[:60]!r}"
                )
    records = []
    for (kind, *words), (number, scores) in ratings.items():
        if layout.sheet in (None, kind):
            parses = [_parse(kind, *words[:2]), _parse(kind, *words[2:])]
            texts = [" ".join(word.form for word in parse) for parse in parses]
            records.append(Record(number, [*texts, repr(fmean(scores))], list[Given](parses)))
    log.info("%s: each of %d pairs is a row, with its mean rating", source, len(records))
    return Table(source, ["text_a", "text_b", "score"], records)


def _parse(kind: str, modifier: str, head: str) -> list[Word]:
    modifier_tag, head_tag, relation = TYPES[kind]
    head_first = kind == "verbobjects"
    words = [
        Word(modifier, modifier, modifier_tag, 0 if head_first else 1, relation),
        Word(head, head, head_tag, ROOT, "root"),
    ]
    return words[::-1] if head_first else words
