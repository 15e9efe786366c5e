"""The account of a fit, which `train`, the estimators and the workflow all give."""

from treekernels.learning.metrics import RANK_METRICS
from treekernels.learning.validation import FitRecord
from treekernels.models.learners import Training
from treekernels.report.figures import TITLES, figure, percentage
from treekernels.utils.text import aligned, printable


def training_report(name: str, training: Training, record: FitRecord) -> str:
    """The held-out score, each kernel's share, the classes' scores and the chosen settings."""
    metric = training.metric or training.task.metric
    sections = [
        _scores(name, training, record, metric),
        _shares(record, metric),
        _ranking(record),
        _classes(record),
        (chosen := _chosen(record)) and f"Chosen: {chosen}",
    ]
    return "\n\n".join(filter(None, sections))


def _chosen(record: FitRecord) -> str:
    chosen = [f"{k} = {v:.4g}" for k, v in record.chosen.items() if k not in record.alone]
    for kernel, options in record.tuned.items():
        own = f"{kernel}." * (len(record.tuned) > 1)
        chosen += [f"{own}{key} = {value}" for key, value in options.items()]
    return printable(", ".join(chosen))


def _scores(name: str, training: Training, record: FitRecord, metric: str) -> str:
    title = f"Cross-validated {TITLES[metric]}, {record.folds} folds"
    if training.leaves_one_out:
        title = f"Cross-validated {TITLES[metric]}, leaving out each {record.left_out}"
    elif not training.learns:
        title = f"{TITLES[metric]} of the kernel's value, from which nothing is learnt"
    scores = {printable(name) or "tree kernel": record.validated}
    scores |= {} if record.baseline is None else {"bag of words": record.baseline}
    width = max(map(len, scores))
    return "\n".join([title, *(f"{k:{width}}  {figure(v, metric):>6}" for k, v in scores.items())])


def _shares(record: FitRecord, metric: str) -> str:
    if len(record.alone) < 2:
        return ""
    rows = [["kernel", "share", f"alone, on {record.sample:,} rows" if record.sample else "alone"]]
    for name, score in record.alone.items():
        rows.append([printable(name), f"{record.chosen[name]:.2f}", figure(score, metric)])
    return aligned(rows)


def _ranking(record: FitRecord) -> str:
    if not (scores := record.ranking):
        return ""
    both = " and ".join(f"{TITLES[k]} {figure(scores[k], k)}" for k in RANK_METRICS)
    return f"{both}, on the {scores['queries']:,} queries with both kinds of candidate"


def _classes(record: FitRecord) -> str:
    rows = [["class", "rows", "precision", "recall"]]
    for own in (each for each in record.classes if each.rows):
        rates = map(percentage, (own.precision, own.recall))
        rows.append([printable(str(own.label)), f"{own.rows:,}", *rates])
    return aligned(rows) if record.classes else ""
