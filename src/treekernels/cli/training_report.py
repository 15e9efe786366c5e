"""What `train` prints about the model that it has learnt."""

import logging
from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

import numpy as np

from treekernels.data.datasets import Row, queries_of
from treekernels.learning.ranking import RANK_METRICS, query_scores
from treekernels.report.breakdown import class_scores
from treekernels.report.figures import TITLES, figure, percentage
from treekernels.utils.text import aligned, printable, some

log = logging.getLogger(__name__)


def scores(metric: str, records: Mapping[str, Any]) -> str:
    folds, width = (
        min(record.get("folds", inf) for record in records.values()),
        max(map(len, records)),
    )
    lines = [f"{k:{width}}  {figure(v['validated'], metric):>6}" for k, v in records.items()]
    return "\n".join([f"Cross-validated {TITLES[metric]}, {folds} folds", *lines])


def shares(name: str, metric: str, record: Mapping[str, Any], unit: str) -> str:
    """A ridge model's score, and each of its kernels' share and score alone."""
    title = f"Cross-validated {TITLES[metric]}, leaving out each {unit}"
    lines = [title, f"{name}  {figure(record['validated'], metric):>6}"]
    if len(alone := record["alone"]) > 1:
        part = record["sample"] < len(record["held_out"])
        rows = [["kernel", "share", "alone" + f", on {record['sample']:,} rows" * part]]
        rows += [[k, f"{record['chosen'][k]:.2f}", figure(v, metric)] for k, v in alone.items()]
        lines += ["", aligned(rows)]
    return "\n".join(lines)


def ranking(rows: Sequence[Row], held_out: Sequence[float]) -> str:
    values = np.array([row.gold for row in rows]), np.array(held_out), queries_of(rows)
    each = {metric: query_scores(metric, *values) for metric in RANK_METRICS}
    both = " and ".join(f"{TITLES[k]} {figure(v.mean(), k)}" for k, v in each.items())
    return f"{both}, on the {len(each['map']):,} queries with both kinds of candidate"


def per_class(gold: Sequence[Any], held_out: Sequence[Any]) -> str:
    """Also warns of the classes that no held-out row was given."""
    classes = class_scores(gold, held_out)
    rows = [["class", "rows", "precision", "recall"]]
    rows += [
        [printable(str(label)), f"{own.rows:,}", percentage(own.precision), percentage(own.recall)]
        for label, own in classes.items()
        if own.rows
    ]
    if never := [label for label, own in classes.items() if not own.predicted]:
        log.warning(
            "Never predicted for a held-out row: %s. More examples would help.", some(never)
        )
    return aligned(rows)
