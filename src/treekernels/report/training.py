"""The account of a fit, which `train`, the estimators and the workflow all give."""

from math import isnan

from treekernels.learning.metrics import plain_name
from treekernels.learning.validation import FitRecord
from treekernels.models.learners import Training
from treekernels.report.figures import (
    INTERVAL,
    TITLES,
    class_table,
    figure,
    interval,
    with_interval,
)
from treekernels.utils.text import aligned, printable

WORST = 10  # classes that are shown


def training_report(name: str, training: Training, record: FitRecord) -> str:
    """The held-out score, each kernel's share, the worst classes and the chosen settings."""
    labels = (own.label for own in record.classes)
    metric = plain_name(training.metric or training.task.metric, labels)
    sections = [
        _scores(name, training, record, metric),
        _groups(record),
        _shares(record, metric),
        _ranking(record),
        _classes(record),
        _withholding(training, record),
        "\n".join(filter(None, [_form(training, record), _chosen(record)])),
    ]
    return "\n\n".join(filter(None, sections))


def _form(training: Training, record: FitRecord) -> str:
    """Say what the model has weights for, if that was chosen or is not the training rows."""
    weighed = [f"{record.dimensions:,} features"] * bool(record.dimensions)
    weighed += [f"{record.landmarks:,} landmarks"] if record.landmarks else []
    if weighed:
        return f"Form: linear, on {' and '.join(weighed)}"
    return "Form: exact, with a weight for each training row" * bool(training.exact_tokens)


def _chosen(record: FitRecord) -> str:
    chosen = [f"{k} = {v:.4g}" for k, v in record.chosen.items() if k not in record.alone]
    for kernel, options in record.tuned.items():
        own = f"{kernel}." * (len(record.tuned) > 1)
        chosen += [f"{own}{key} = {value}" for key, value in options.items()]
    return printable(f"Chosen: {', '.join(chosen)}") if chosen else ""


def _scores(name: str, training: Training, record: FitRecord, metric: str) -> str:
    title = f"Cross-validated {TITLES[metric]}, {record.folds} folds"
    if training.leaves_one_out and not record.streamed:
        title = f"Cross-validated {TITLES[metric]}, leaving out each {record.left_out}"
    elif not training.learns:
        title = f"{TITLES[metric]} of the kernel's value, from which nothing is learnt"
    scores = {printable(name) or "tree kernel": record.validated}
    scores |= {} if record.baseline is None else {"bag of words": record.baseline}
    width = max(map(len, scores))
    lines = (
        f"{k:{width}}  {figure(value, metric):>6}"
        + f"  ({INTERVAL}: {interval(low, high, metric)})" * (not isnan(low))
        for k, (value, low, high) in scores.items()
    )
    return "\n".join([title, *lines])


def _groups(record: FitRecord) -> str:
    """Say which rows were held out together, and which texts were not new even so."""
    lines = []
    if record.groups < record.rows:
        named = f"the rows of a {record.left_out}, " * (record.left_out != "row")
        lines.append(
            f"The {record.rows:,} rows are held out in {record.groups:,} groups: {named}"
            "near-duplicates and rows that share a text stay together."
        )
    if record.leaking:
        lines.append(
            f"{record.leaking:,} rows still share a text, or most of one, with another group, "
            "since too few groups would be left otherwise. Wholly new texts may score lower."
        )
    return "\n".join(lines)


def _shares(record: FitRecord, metric: str) -> str:
    if len(record.alone) < 2:
        return ""
    alone = f"alone, on {record.sample:,} rows" if record.sample else "alone"
    rows = [["kernel", "share", alone, INTERVAL]]
    for name, (value, low, high) in record.alone.items():
        share = f"{record.chosen[name]:.2f}"
        rows.append([printable(name), share, figure(value, metric), interval(low, high, metric)])
    return aligned(rows)


def _ranking(record: FitRecord) -> str:
    if not record.ranking:
        return ""
    both = " and ".join(f"{TITLES[k]} {with_interval(v, k)}" for k, v in record.ranking.items())
    return f"{both}, on the {record.queries:,} queries with both kinds of candidate"


def _classes(record: FitRecord) -> str:
    if not (classes := [own for own in record.classes if own.rows]):
        return ""
    many = len(classes) > WORST
    rows = class_table(sorted(classes, key=lambda own: own.f1 * many)[:WORST])
    title = f"The {WORST} worst of the {len(classes):,} classes\n" * many
    return title + aligned([list(map(printable, row)) for row in rows])


def _withholding(training: Training, record: FitRecord) -> str:
    if not (training.abstain and record.answered):
        return ""
    share = 100 * max(training.abstain, 1 / (record.rows + 1))  # few rows cannot show less
    return (
        f"It withholds its answer on about {share:.2g}% of texts like these. On the rest, its "
        f"accuracy in % is {with_interval(record.answered, 'accuracy')}."
    )
