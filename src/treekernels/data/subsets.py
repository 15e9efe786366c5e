"""A task's rows as a config wants them: held out, few of each class, or with the classes' names."""

from treekernels.data.datasets import Dataset, Row, groups_of
from treekernels.data.label_names import label_texts
from treekernels.utils.errors import InputError
from treekernels.utils.vectors import draw_rows, first_of_each, shuffled

NAME = 0  # the id of a row that is a class's name; a file's lines count from 1


def held_out(data: Dataset, share: float, seed: int, ranked: bool = False) -> Dataset:
    """A random share of the rows, or of their groups or queries, become the test rows."""
    if data.test:
        raise InputError("a task has a test file or hold_out, not both")
    units = groups = groups_of(data.train, ranked)
    if ranked or data.train[0].group is not None:
        units = list(dict.fromkeys(groups))
    drawn = {units[at] for at in draw_rows(len(units), round(share * len(units)), seed)}
    if not 0 < len(drawn) < len(set(groups)):
        raise InputError(f"a hold_out of {share} leaves no training rows, or no test rows")
    rows = list(zip(data.train, groups, strict=True))
    return Dataset(*([r for r, own in rows if (own in drawn) == test] for test in (False, True)))


def with_few(data: Dataset, per_class: int, seed: int) -> Dataset:
    """At most so many training rows of each class, drawn at random."""
    order = shuffled(len(data.train), seed)
    kept = order[first_of_each((data.train[row].gold for row in order), per_class)]
    return Dataset([data.train[row] for row in sorted(kept)], data.test)


def with_names(data: Dataset) -> Dataset:
    names = label_texts(row.gold for row in data.train).items()
    return Dataset(data.train + [Row(NAME, label, [text]) for label, text in names], data.test)


def name_count(data: Dataset) -> int:
    return sum(row.id == NAME for row in data.train)
