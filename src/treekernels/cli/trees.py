from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from treekernels.cli import options
from treekernels.cli.output import result_file
from treekernels.data.datasets import Row
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.trees import klp
from treekernels.trees.draw import draw_all
from treekernels.trees.forms import FORMS, tree_of
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError, located

if TYPE_CHECKING:
    from treekernels.parsing.settings import Parser

Texts = list[tuple[str, dict[str, Tree]]]  # a row's one or two, each with its trees by name


@click.command()
@click.argument("data", type=Path)
@click.option(
    "--to",
    type=click.Choice(["brackets", "klp", "svg"]),
    help="Else told from the ending of --out, or brackets.",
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
    """
    from treekernels.parsing.settings import sources

    to = to or (out.suffix.lower().removeprefix(".") if out else "")
    if to in ("png", "jpg", "jpeg", "pdf"):
        raise InputError(f"{out}: pictures are drawn as .svg")
    source = Data.read(data, layout, labelled=None if to == "klp" else False)
    if form and source.tree_names == [""]:
        raise InputError(f"{data} holds trees, which cannot be put into another --form")
    rows = source.rows()
    every = [name or "tree" for name in source.tree_names] or FORMS
    names = [form] if form else every if to == "klp" or len(every) == 1 else ["clct"]
    with result_file(out, data) as file, located(data):
        parses = iter(sources([item for row in rows for item in row.items], parser))

        def with_trees(text: str) -> tuple[str, dict[str, Tree]]:
            parse = next(parses)
            return text, {name: tree_of(parse, name, collapsed=True) for name in names}

        texts = [list(map(with_trees, row.texts)) for row in rows]
        lines = _as_klp(rows, texts) if to == "klp" else _as_brackets(texts)
        file.writelines(f"{line}\n".encode() for line in (_as_svg(texts) if to == "svg" else lines))


def _as_brackets(rows: Sequence[Texts]) -> Iterator[str]:
    return ("\t".join(str(tree) for _, named in row for tree in named.values()) for row in rows)


def _as_svg(rows: Sequence[Texts]) -> Iterator[str]:
    yield draw_all((text, tree) for row in rows for text, named in row for tree in named.values())


def _as_klp(rows: Sequence[Row], texts: Sequence[Texts]) -> Iterator[str]:
    written: dict[str, str | float] = {}
    for row, examples in zip(rows, texts, strict=True):
        label = klp.as_label(row.gold)
        if written.setdefault(label, row.gold) != row.gold:
            raise InputError(f"the labels {row.gold!r} and {written[label]!r} are one in .klp")
        yield klp.write_line(label, examples)
