from pathlib import Path

import click

from treekernels.cli import options
from treekernels.cli.model_argument import model_argument
from treekernels.cli.output import result_file
from treekernels.data.cells import checked_tree
from treekernels.inspection.explain import explain_decision
from treekernels.models.model import Model
from treekernels.utils.errors import InputError


@click.command()
@model_argument
@click.argument("text")
@click.argument("second", metavar="[TEXT]", required=False)
@click.option("--label", help="The class to explain.  [default: the predicted one]")
@click.option("--top", default=8, type=options.COUNT, help="Rows of each table.")
@click.option("--html", type=Path, metavar="FILE", help="Also write a page with the drawn tree.")
def explain(
    model: Model, text: str, second: str | None, label: str | None, top: int, html: Path | None
) -> None:
    """Show why a model decides as it does, for a text or a pair.

    One table has the training examples that weigh most, and another TEXT's words or, for a pair,
    the model's kernels. Each adds up to the decision value. For a model trained on trees, TEXT may
    be brackets.
    """
    texts = [text] if second is None else [text, second]
    if len(texts) != model.task.width:
        raise InputError(f"this model is for {model.task.rows}, so give {model.task.width} text(s)")
    brackets = model.parsed_by is None and text.lstrip().startswith("(")
    classes = {str(name): name for name in model.weights.labels.tolist()}
    named = None if label is None else classes.get(label, label)
    explanation = explain_decision(model, [*map(checked_tree, texts)] if brackets else texts, named)
    if html:
        with result_file(html) as file:
            file.write(explanation.to_html(top, tables=True).encode())
    click.echo(explanation.to_text(top, tables=True), nl=False)
