from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from treekernels.cli import options
from treekernels.data.datasets import Row
from treekernels.data.duplicates import check_gold
from treekernels.data.rows import Data, Shape
from treekernels.data.table import Layout
from treekernels.pipeline.model_names import kernel_names
from treekernels.utils.errors import located

if TYPE_CHECKING:
    from treekernels.parsing.settings import Parser

log = logging.getLogger(__name__)


@click.command()
@click.argument("data", type=Path)
@click.option("--out", required=True, type=Path, metavar="MODEL", help="The folder to write.")
@options.layout_options(labelled=True)
@options.kernel_options("csptk_sum_clct; for pairs, ptk_grct+csptk_dilation_cgrct")
@options.parser_options
@click.option("--folds", default=5, type=click.IntRange(min=2), help="For cross-validation.")
@click.option("--seed", default=0, type=options.SEED, help="For the folds and the landmarks.")
@click.option(
    "--landmarks",
    type=options.COUNT,
    help="Training rows to compare each row with.  [default: all, unless there are many]",
)
def train(
    data: Path,
    out: Path,
    layout: Layout,
    kernels: options.KernelChoice,
    parser: Parser,
    folds: int,
    seed: int,
    landmarks: int | None,
) -> None:
    """Learn to classify texts, or to score or classify pairs.

    DATA has the columns text and label; or text_a, text_b and score or label; or their usual other
    names. The SVM's settings are chosen by cross-validation, whose score is printed beside that of
    a bag of words.
    """
    source = Data.read(data, layout)
    rows, shape = source.rows(), source.shape

    from treekernels.estimators.saving import check_target

    check_target(out)
    gold = [row.gold for row in rows]
    with located(source.table.source):
        check_gold(gold, [row.key for row in rows])
    log.info("%s", _summary(source, rows))
    model = _estimator(shape, rows[0], kernels, parser)
    model.set_params(parser=parser, folds=folds, random_state=seed, landmarks=landmarks or "auto")
    items = [row.items if shape.pairs else row.items[0] for row in rows]
    texts = [text for row in rows for text in row.texts]
    baseline = model._fit(items, gold, texts)._baseline(items, gold, texts)
    model._fitted.columns = source.text_columns
    model.save(out)
    click.echo(_scores(model, baseline, shape))
    chosen = ", ".join(f"{name} = {value:g}" for name, value in model.best_params_.items())
    log.info("Saved %s, with %s", out, chosen)


def _summary(source: Data, rows: Sequence[Row]) -> str:
    columns = [source.table.columns[i] for i in (*source.roles.texts, source.roles.gold or 0)]
    classes = "" if source.roles.scored else f" in {len({row.gold for row in rows})} classes"
    return f"{len(rows):,} {source.shape}{classes}, from {', '.join(map(repr, columns))}"


def _estimator(shape: Shape, first: Row, kernels: options.KernelChoice, parser: Parser) -> Any:
    from treekernels.estimators.pairs import PairClassifier, PairRegressor
    from treekernels.estimators.texts import TextClassifier

    usual = kernel_names(first.items[0], shape.pairs)
    if shape.pairs:
        return (PairRegressor if shape.scored else PairClassifier)(kernels.each(usual, parser))
    kernel, form = kernels.summed(usual, parser)
    return TextClassifier(kernel, form=form)


def _scores(model: Any, baseline: float, shape: Shape) -> str:
    from treekernels.report.tables import TITLES, figure

    metric, scale = ("pearson", 1) if shape.scored else ("accuracy", 100)
    return (
        f"Cross-validated {TITLES[metric]}, {model._fitted.record['folds']} folds\n"
        f"tree kernel   {figure(scale * model.cv_score_, metric):>6}\n"
        f"bag of words  {figure(scale * baseline, metric):>6}"
    )
