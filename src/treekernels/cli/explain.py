"""`explain`: why a model decides as it does."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import click

from treekernels.cli import options
from treekernels.cli.output import check_is_no_file, result_file
from treekernels.cli.stored_model import held_for, model_argument
from treekernels.data.cells import checked_tree
from treekernels.data.table import Layout
from treekernels.explain.explainer import Explainer, check_labels
from treekernels.explain.explanation import SHOWN_WORDS
from treekernels.models.model import Model
from treekernels.models.texts import Texts
from treekernels.report.marking import has_colour
from treekernels.report.page import whole_page
from treekernels.utils.errors import InputError, located
from treekernels.utils.progress import hidden, progress
from treekernels.utils.text import printable


@click.command()
@model_argument
@click.argument("first", metavar="[TEXT]", required=False)
@click.argument("second", metavar="[TEXT]", required=False)
@click.option(
    "--file",
    "data",
    type=Path,
    metavar="DATA",
    help="Explain each row of a file, which is read as by predict.",
)
@click.option(
    "--label", help="The class to explain.  [default: the predicted one, or all with --fragments]"
)
@click.option("--against", help="The class to compare it with.  [default: the best of the others]")
@click.option(
    "--top", default=SHOWN_WORDS, type=options.COUNT, help="Words, passages or fragments to list."
)
@click.option("--fragments", is_flag=True, help="List the tree fragments that the model relies on.")
@click.option("--min-nodes", default=1, type=options.COUNT, help="The least size of a fragment.")
@click.option("--min-rows", default=1, type=options.COUNT, help="The fewest rows that have it.")
@click.option("--structure", is_flag=True, help="List only fragments without words.")
@click.option("--html", type=Path, metavar="FILE", help="Also write a page.")
@options.layout_options(labelled=False)
def explain(
    model: Model,
    first: str | None,
    second: str | None,
    data: Path | None,
    label: str | None,
    against: str | None,
    top: int,
    fragments: bool,
    min_nodes: int,
    min_rows: int,
    structure: bool,
    html: Path | None,
    layout: Layout,
) -> None:
    """Show why a model decides as it does, for a text or a pair.

    It shades the words by how much they speak for the label and against the runner-up, and lists
    the training examples that count most. The words, or for a pair the model's kernels, add up to
    the difference of the two decision values. For a model trained on trees, TEXT may be brackets.

    With --fragments and no TEXT, it lists the tree fragments of greatest weight for and against
    each class, in the notation that search takes.
    """
    texts = [text for text in (first, second) if text is not None]
    if bool(texts) + bool(data) + fragments != 1:
        raise InputError("give either a TEXT or --file DATA or --fragments")
    if against is not None if fragments else structure or max(min_nodes, min_rows) > 1:
        raise InputError(
            "--min-nodes, --min-rows and --structure need --fragments, which takes no --against"
        )
    if not data and layout != Layout():
        raise InputError("the options for columns and formats are for --file DATA")
    given = [("", _given_row(model, texts))] if texts else []
    classes = {str(name): name for name in model.weights.labels.tolist()}
    named = [None if name is None else classes.get(name, name) for name in (label, against)]
    check_labels(model, *named)

    sections, colour = [], has_colour(sys.stdout)
    with result_file(html, ["html", "htm"]) if html else nullcontext() as page:
        if fragments:
            from treekernels.explain.fragments import fragments_of  # and numba

            listed = fragments_of(
                model,
                named[0],
                top=top,
                min_nodes=min_nodes,
                min_rows=min_rows,
                structure=structure,
            )
            click.echo(listed.to_text(colour=colour), nl=False)
            if page:
                page.write(listed.to_html().encode())
            return
        explainer = Explainer(model)
        rows = _rows_of_file(model, data, layout) if data else given
        for number, (place, row) in enumerate(rows):
            with located(place) if place else nullcontext():
                why = explainer.explain(row, *named)
            heading = "\n" * bool(number) + f"== {printable(place)}\n" if place else ""
            with hidden():
                click.echo(heading + why.to_text(top, colour=colour), nl=False)
            if page:
                place = place.replace(str(data), data.name) if data else place
                sections.append(why._section(top, with_tree=not data, place=place))
        if page:
            title = f"Why: {data.name if data else ' | '.join(texts):.200}"
            page.write(whole_page(title, *sections).encode())


def _given_row(model: Model, texts: list[str]) -> Texts:
    if len(texts) != model.task.width:
        raise InputError(f"this model is for {model.task.rows}, so give {model.task.width} text(s)")
    for text in texts:
        check_is_no_file(text, "for its rows, give it as --file")
    brackets = model.parsed_by is None and texts[0].lstrip().startswith("(")
    return model.texts([*map(checked_tree, texts)] if brackets else texts)


def _rows_of_file(model: Model, data: Path, layout: Layout) -> Iterator[tuple[str, Texts]]:
    """Yield each good row with its place, after naming any bad ones."""
    source = held_for(model, data, layout)
    for row in progress(model.task.rows_of(source), "Rows", unit=" rows"):
        yield source.table.place(row.id), model.texts_of([row])
