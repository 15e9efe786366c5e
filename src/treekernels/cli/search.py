"""`search`: the texts of a file or of a stored index that are most like a query."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from treekernels.analysis.search import (
    FORMAT,
    StoredIndex,
    fingerprint,
    read_index,
    write_index,
)
from treekernels.analysis.search_index import KERNEL, Hit, Index, check_query
from treekernels.cli import options
from treekernels.cli.gram import read_texts
from treekernels.cli.output import check_is_no_file, guard, has_labels, result_table
from treekernels.data.cells import checked_text, checked_tree
from treekernels.data.formats import STANDARD_INPUT
from treekernels.data.table import Layout
from treekernels.explain.matches import excerpt
from treekernels.models.parser import Parser
from treekernels.models.registry import Part
from treekernels.models.texts import Texts
from treekernels.report.figures import matched_name
from treekernels.report.marking import has_colour, highlighted
from treekernels.storage.permissions import Permissions
from treekernels.trees.brackets import end_of_tree
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import recover, sha256
from treekernels.utils.languages import language_code
from treekernels.utils.store import HEADER
from treekernels.utils.text import printable

log = logging.getLogger(__name__)

MANY = 2_000  # texts, which take some seconds to parse


@click.command()
@click.argument("data", type=Path)
@click.argument("query", metavar="TEXT")
@click.option("--top", default=10, type=options.COUNT, metavar="K", help="How many to show.")
@click.option("--structure", is_flag=True, help="Compare the trees without their words.")
@click.option("--fragment", is_flag=True, help="Find the texts that hold most of these brackets.")
@click.option(
    "--index",
    "folder",
    type=Path,
    metavar="DIR",
    help="Keep DATA's parses and vectors here, and renew them if DATA or an option changes.",
)
@click.option("--tsv", is_flag=True, help="Print a table for programs and spreadsheets.")
@click.option(
    "--out", type=Path, metavar="FILE", help="Write that table, in the format that the name says."
)
@options.layout_options(labelled=False)
@options.kernel_options(
    "A tree kernel, or on words tfidf, bow, or pooled for an encoder's sentence vectors.", KERNEL
)
@options.parser_options
@click.option(
    "--encoder-folder", metavar="DIR", help="If DATA is an index: its encoder, if it has its own."
)
@click.option(
    "--allow-download", is_flag=True, help="If DATA is an index: download its encoder, if need be."
)
def search(
    data: Path,
    query: str,
    top: int,
    structure: bool,
    fragment: bool,
    folder: Path | None,
    tsv: bool,
    out: Path | None,
    layout: Layout,
    kernels: options.KernelOptions,
    parser: Parser,
    encoder_folder: str | None,
    allow_download: bool,
) -> None:
    """Find the texts of DATA that are most like a text or a tree.

    DATA is a file, or the folder of an index. TEXT may be a tree in brackets, or a fragment of
    one: "(root nsubjpass prep_by)" finds passives with an agent.
    """
    check_is_no_file(query, "the file to search comes first, and the query second")
    with located("the query"):
        asked = _text_or_tree(query)
    holds_labels = partial(has_labels, result="structure")
    with result_table(out, holds_labels) if tsv or out else nullcontext() as writer:
        if data.is_dir():
            own = layout != Layout() or parser != Parser(folder=parser.folder)
            if own or folder or kernels.model or kernels.overrides:
                raise InputError(
                    "an index has its own texts, kernel and parser; to change them, search the "
                    f"file with --index {data}"
                )
            index = read_index(
                data, Permissions(parser.folder, encoder_folder, None, allow_download)
            )
        else:
            if encoder_folder or allow_download:
                raise InputError(
                    "--encoder-folder and --allow-download are for an index; give --encoder"
                )
            parts = kernels.parts(KERNEL, parser, words=True)
            check_query(asked, parts, structure, fragment)  # before the long work
            if folder:
                index = _kept_index(
                    folder, data, layout, parts, parser, kernels.overrides.get("encoder")
                )
            else:
                index = _new_index(data, layout, parts, parser)
                if len(index.texts) > MANY:
                    log.info("With --index DIR, later searches would not repeat this work")
        hits, unit = index.search(asked, top, structure, fragment), index.origin.get("unit", "row")
        if not hits:
            log.warning("No text has anything in common with the query")
        if writer:
            rows = [
                [hit.row, hit.score, hit.text, _matched_words(hit), hit.structure] for hit in hits
            ]
            writer.write([unit, "score", "text", "words", "structure"], rows)
        else:
            click.echo("".join(_listing(hits, unit)), nl=False)


def _text_or_tree(query: str) -> str | Tree:
    """Read a query as brackets, unless text goes on after the first bracket closes."""
    query = query.strip()
    if query.startswith("(") and query[end_of_tree(query, 0) :].strip()[:1] in ("", "(", ")"):
        return checked_tree(query)
    return checked_text(query)


def _kept_index(
    folder: Path, data: Path, layout: Layout, parts: list[Part], parser: Parser, encoder: str | None
) -> Index:
    """Open the stored index if its data and options are unchanged, or else make it anew."""
    guard(folder)
    recover(folder)
    stored = StoredIndex(folder) if (folder / HEADER).exists() else None
    # A pipe can be read only once, so its rows always count as new.
    content = sha256(data) if data.is_file() and str(data) != STANDARD_INPUT else ""
    spelt = replace(parser, language=language_code(parser.language))
    made_from = {"sha256": content, "options": fingerprint(parts, layout, spelt)}
    if stored:
        if content and made_from.items() <= stored.origin.items():
            is_folder = encoder and Path(encoder).expanduser().is_dir()
            return stored.opened(Permissions(parser.folder, encoder if is_folder else None))
        same = content and content == stored.origin.get("sha256")
        log.warning(
            "Renewing %s, which was made from other %s", folder, "options" if same else "data"
        )
    FORMAT.target(folder)  # only now, as an index that is current may be read-only
    index = _new_index(data, layout, parts, parser, stored)
    index.origin |= made_from
    write_index(index, folder)
    return index


def _new_index(
    data: Path, layout: Layout, parts: list[Part], parser: Parser, old: StoredIndex | None = None
) -> Index:
    table, rows = read_texts(data, replace(layout, skip_incomplete=True), labelled=False)
    texts = Texts.of_rows(rows, parser, collapsed=True)
    if old:
        old.give_parses(texts)
    with located(table.source):
        index = Index.of(texts, parts, [row.id for row in rows])
    index.origin = {
        "file": printable(table.source.replace(str(data), data.name)),
        "unit": table.unit,
    }
    return index


def _listing(hits: Sequence[Hit], unit: str) -> Iterator[str]:
    """Yield the lines that show the hits in a terminal."""
    colour, width = has_colour(sys.stdout), max((len(str(hit.row)) for hit in hits), default=0)
    for hit in hits:
        start = printable(f"{hit.score:.3f}  {unit} {hit.row:<{width}}  ")
        yield f"{start}{highlighted(*excerpt(hit.text, hit.spans), colour)}\n"
        for note in filter(None, [hit.structure, _matched_words(hit)]):
            yield f"{' ' * len(start)}{printable(note)}\n"


def _matched_words(hit: Hit) -> str:
    return ", ".join(matched_name(*pair) for pair in hit.words)
