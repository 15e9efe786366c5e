"""`trees`: a file's trees, as brackets, for KeLP or as a picture."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from treekernels.cli import options
from treekernels.cli.output import ending_of, has_labels, result_file, result_table
from treekernels.data.datasets import Gold, Row
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.data.writing import TABLE_ENDINGS
from treekernels.models.parser import Parser
from treekernels.models.tasks import TEXT_CLASSES
from treekernels.models.texts import Texts
from treekernels.trees import klp
from treekernels.trees.draw import draw_all
from treekernels.trees.forms import FORMS
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError, located
from treekernels.utils.progress import progress, step

RowTrees = list[tuple[str, dict[str, Tree]]]  # a row's one or two, each with its trees by name


@click.command()
@click.argument("data", type=Path)
@click.option(
    "--to",
    type=click.Choice(["brackets", "klp", "svg"]),
    help="The format.  [default: told from the ending of --out, or brackets]",
)
@click.option("--form", type=click.Choice(FORMS), help="[default: clct; for klp, all]")
@options.out_option
@options.layout_options(labelled=True)
@options.parser_options
def trees(
    data: Path, to: str | None, form: str | None, out: Path | None, layout: Layout, parser: Parser
) -> None:
    """Write the trees of DATA as brackets, for KeLP, or as a picture.

    Brackets and .klp have one line for each row. In brackets, a tab separates a pair's two trees.
    If FILE's name says a table, such as trees.csv, that has each row's line and brackets.
    """
    if not to and ending_of(out) in TABLE_ENDINGS:
        with result_table(out, has_labels) as writer:
            source, rows, texts = _read(data, layout, form, parser, False)
            names = ["tree_a", "tree_b"] if len(texts[0]) == 2 else ["tree"]
            both = zip(rows, texts, strict=True)
            writer.write([source.table.unit, *names], [[r.id, *_brackets(x)] for r, x in both])
        return
    endings = [to] if to else ["brackets", "klp", "svg", *TABLE_ENDINGS]
    to = to or ending_of(out)
    with result_file(out, endings) as file:
        _, rows, texts = _read(data, layout, form, parser, to == "klp")
        with located(data):
            lines = _as_klp(rows, texts) if to == "klp" else map("\t".join, map(_brackets, texts))
            each = progress(_as_svg(texts) if to == "svg" else lines, "Writing", unit=" lines")
            file.writelines(f"{line}\n".encode() for line in each)


def _read(
    data: Path, layout: Layout, form: str | None, parser: Parser, for_klp: bool
) -> tuple[Data, list[Row], list[RowTrees]]:
    """Read a file's rows, and build their trees: for .klp, with labels and in every form."""
    with step("Reading"):
        source = Data.read(data, layout, labelled=None if for_klp else False)
        if form and source.tree_names == [""]:
            raise InputError(f"{data} holds trees, which cannot be put into another --form")
        rows = source.rows(entities=False)
    every = [name or "tree" for name in source.tree_names] or FORMS
    names = [form] if form else every if for_klp or len(every) == 1 else ["clct"]
    with located(data):
        if for_klp and parser.split_sentences is None:  # KeLP knows no FOREST root
            parser = replace(parser, split_sentences=False)
        given = Texts.of_rows(rows, parser, collapsed=True)
        TEXT_CLASSES.check_texts(given.strings)
        forests = [given.trees(name) for name in names]
    named = (dict(zip(names, each, strict=True)) for each in zip(*forests, strict=True))
    return source, rows, [[(text, next(named)) for text in row.texts] for row in rows]


def _brackets(row: RowTrees) -> list[str]:
    return [str(tree) for _, named in row for tree in named.values()]


def _as_svg(rows: Sequence[RowTrees]) -> Iterator[str]:
    trees = ((text, tree) for row in rows for text, named in row for tree in named.values())
    yield step("Drawing")(draw_all)(trees)


def _as_klp(rows: Sequence[Row], texts: Sequence[RowTrees]) -> Iterator[str]:
    written: dict[str, Gold] = {}
    for row, examples in zip(rows, texts, strict=True):
        label = klp.as_label(row.gold)
        if written.setdefault(label, row.gold) != row.gold:
            raise InputError(f"the labels {row.gold!r} and {written[label]!r} are one in .klp")
        yield klp.write_line(label, examples)
