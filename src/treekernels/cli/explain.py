from pathlib import Path

import click

from treekernels.cli import options
from treekernels.cli.output import result_file
from treekernels.data.cells import checked_tree
from treekernels.models.explanation import explain as explain_text
from treekernels.models.model import Model


@click.command()
@options.model_argument
@click.argument("text")
@click.option("--label", help="The class to explain.  [default: the predicted one]")
@click.option("--top", default=8, type=options.COUNT, help="Rows of each table.")
@click.option("--html", type=Path, metavar="FILE", help="Also write a page with the drawn tree.")
def explain(model: Model, text: str, label: str | None, top: int, html: Path | None) -> None:
    """Show why a classifier of texts decides as it does.

    One table has the training examples that weigh most, and the other TEXT's head-modifier pairs.
    Each adds up to the decision value. For a model trained on trees, TEXT may be brackets.
    """
    brackets = model.parsed_by is None and text.lstrip().startswith("(")
    classes = {str(name): name for name in model.weights.labels.tolist()}
    named = None if label is None else classes.get(label, label)
    explanation = explain_text(model, checked_tree(text) if brackets else text, named)
    if html:
        with result_file(html) as file:
            file.write(explanation.to_html(top).encode())
    click.echo(explanation.to_text(top), nl=False)
