"""Which columns hold the texts, and which the labels or scores."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from treekernels.utils.errors import InputError

ROLES = ("text", "text_a", "text_b", "label", "score")
OFFSETS = ("e1_start", "e1_end", "e2_start", "e2_end")  # of two entities, in characters
TREES = ("tree", "treea", "treeb", "tree1", "tree2")  # columns that hold brackets

POSITION = "column_{}"  # a column's name where there is no header
NO_HEADER = (
    "if the first row is no header, give --no-header and each column's number, as in --text 1 "
    "(header: false, columns: {text: column_1})"
)

_TEXTS = (
    "text texts sentence sentences question utterance query message review comment tweet content "
    "body title headline document doc phrase input description sms tree"
)
_PAIRED = "text sentence sent s question string phrase tree"
_LABELS = (
    "label labels class category target intent tag sentiment polarity topic type y gold "
    "goldlabel isduplicate quality entailment entailmentjudgment"
)
_RARER_LABELS = "relation", "intents"  # of single texts, where there is no other
_SCORES = "score similarity similarityscore sim relatedness relatednessscore goldscore rating"


def _side(endings: str, *others: str) -> list[str]:
    return [stem + ending for stem in _PAIRED.split() for ending in endings] + [*others]


# The first name of a role wins over its others.
_NAMES = {
    "text": _TEXTS.split(),
    "text_a": _side("a1", "premise", "1string"),
    "text_b": _side("b2", "hypothesis", "2string"),
    "label": _LABELS.split(),
    "score": _SCORES.split(),
    **{role: [role.replace("_", "")] for role in OFFSETS},
}


class Roles(NamedTuple):
    texts: list[int]  # one column, or a pair's two
    gold: int | None
    scored: bool  # else the gold column holds classes
    offsets: Sequence[int] = ()  # as in OFFSETS
    group: int | None = None
    sets: bool = False  # whether a gold cell holds any number of labels


def normal_name(name: str) -> str:
    """Normalise a column's name, so that `Text_A`, `text a` and `textA` are equal."""
    return re.sub(r"[\W_]", "", name.casefold())


def roles_named(cells: Sequence[str], named: Mapping[str, str]) -> int:
    """How many roles would have a column, if these cells were the header."""
    found = set(map(normal_name, cells))
    names = ([normal_name(named[role])] if role in named else _NAMES[role] for role in ROLES)
    return sum(not found.isdisjoint(usual) for usual in names)


def has_offsets(names: Sequence[str], named: Mapping[str, str]) -> bool:
    return bool(named.keys() & OFFSETS) or _NAMES["e1_start"][0] in map(normal_name, names)


def find_roles(columns: Sequence[str], named: Mapping[str, str], labelled: bool | None) -> Roles:
    """Choose the text and gold columns. With `labelled` None, the gold column is optional."""
    if {"label", "score"} <= named.keys():
        raise InputError("name a label column or a score column, not both")
    if "text" in named and named.keys() & {"text_a", "text_b"}:
        raise InputError("name one text column or the two of a pair, not both")
    taken = {role: _named(columns, name) for role, name in named.items()}
    normal = list(map(normal_name, columns))
    group = taken.pop("group", None)  # it may have another role too

    def candidates(role: str) -> list[int]:
        if role in taken:
            return [taken[role]]
        free = [i for i in range(len(columns)) if i not in taken.values()]
        own = [i for i in free if normal[i] == _NAMES[role][0]]
        return own or [i for i in free if normal[i] in _NAMES[role]]

    def only(role: str) -> int:
        found = candidates(role)
        if len(found) == 1:
            return found[0]
        hint = f"name it with --{role.replace('_', '-')}, or columns.{role} in a config"
        if found:
            raise InputError(f"the {role} may be in {_listed([columns[i] for i in found])}; {hint}")
        if role == "text":
            hint += (
                f"; for pairs, give --text-a and --text-b; {NO_HEADER}, or a --format such as "
                "text or sts"
            )
        elif role == "label" and len(columns) == 1:
            hint = (
                "give --format label-first if each line starts with its label, or --labels FILE "
                "if another file has them (in a config: format, or train_labels); for "
                "'CLASS:subclass text', --format uiuc; for a table, --format csv"
            )
        elif role == "score" and "score" not in named:
            hint += "; for classes, give --label"
        raise InputError(f"no {role} column among {_listed(columns)}; {hint}")

    a, b = candidates("text_a"), candidates("text_b")
    pairs = "text" not in named and bool(a and b or named.keys() & {"text_a", "text_b"})
    pairs = pairs or bool(a or b) and not candidates("text")
    texts = [only("text_a"), only("text_b")] if pairs else [only("text")]

    with_offsets = named.keys() & OFFSETS or not pairs and all(map(candidates, OFFSETS))
    if with_offsets and pairs:
        raise InputError("entities are marked in single texts, not in pairs")
    offsets = list(map(only, OFFSETS)) if with_offsets else []

    golds = [role for role in ("label", "score") if role in named]
    rarer = [i for i, column in enumerate(columns) if normal_name(column) in _RARER_LABELS]
    if len(rarer) == 1 and not (pairs or golds or candidates("label")):
        taken["label"] = rarer[0]
    # Beside a single text's label, a score is often only another model's confidence.
    golds = golds or [role for role in ("label", "score") if candidates(role)][: 1 + pairs]
    if labelled is False or (labelled is None and sum(len(candidates(g)) for g in golds) != 1):
        return Roles(texts, None, False, offsets)
    if len(golds) > 1:
        both = _listed([columns[candidates(role)[0]] for role in golds])
        raise InputError(f"{both} could each be learnt; choose with --label or --score")
    role = golds[0] if golds else "score" if pairs else "label"
    if len({*texts, gold := only(role)}) <= len(texts):
        raise InputError("one column cannot have two roles")
    return Roles(texts, gold, role == "score", offsets, group)


def _named(columns: Sequence[str], name: str) -> int:
    found = [i for i, column in enumerate(columns) if column == name]
    found = found or [
        i for i, column in enumerate(columns) if normal_name(column) == normal_name(name)
    ]
    by_position = POSITION.format(1) in columns or list(columns) == ["text"]
    if by_position and not found:
        found = [i for i in range(len(columns)) if name in (str(i + 1), POSITION.format(i + 1))]
    if len(found) != 1:
        fault = f"{len(found) or 'no'} column(s) called {name!r} among {_listed(columns)}"
        numbered = name.removeprefix(POSITION.format("")).isdecimal()
        raise InputError(fault + f"; {NO_HEADER}" * (numbered and not by_position))
    return found[0]


def _listed(columns: Sequence[str]) -> str:
    columns = [column for column in columns if column]  # pandas gives its index no name
    return ", ".join(repr(column[:40]) for column in columns[:12]) + ", ..." * (len(columns) > 12)
