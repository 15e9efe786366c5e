"""What `train` prints about the model that it has learnt."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

import numpy as np

from treekernels.data.datasets import Row, queries_of
from treekernels.learning.ranking import RANK_METRICS, query_scores
from treekernels.report.tables import TITLES, aligned, figure
from treekernels.utils.text import printable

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
    right, own, said = Counter[Any](), Counter[Any](), Counter[Any]()
    for pair in zip(gold, held_out, strict=True):
        true, given = ({*each} if isinstance(each, tuple) else {each} for each in pair)
        right.update(true & given)
        own.update(true)
        said.update(given)
    rows = [["class", "rows", "precision", "recall"]]
    for label, size in sorted(own.items()):
        precision = f"{100 * right[label] / said[label]:.1f}" if said[label] else "-"
        recall = f"{100 * right[label] / size:.1f}"
        rows.append([printable(str(label)), f"{size:,}", precision, recall])
    if never := sorted(own.keys() - said.keys()):
        listed = ", ".join(map(repr, never[:5])) + f" and {len(never) - 5} more" * (len(never) > 5)
        log.warning("Never predicted for a held-out row: %s. More examples would help.", listed)
    return aligned(rows)
