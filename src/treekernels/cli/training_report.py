"""What `train` prints about the model that it has learnt."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from treekernels.learning.scores import class_counts
from treekernels.report.tables import TITLES, aligned, figure
from treekernels.utils.text import printable

log = logging.getLogger(__name__)


def scores(metric: str, records: Mapping[str, Any]) -> str:
    folds, width = records["bag of words"]["folds"], max(map(len, records))
    lines = [f"{k:{width}}  {figure(v['validated'], metric):>6}" for k, v in records.items()]
    return "\n".join([f"Cross-validated {TITLES[metric]}, {folds} folds", *lines])


def shares(name: str, metric: str, record: Mapping[str, Any]) -> str:
    """A ridge model's score, and each of its kernels' share and score alone."""
    title = f"Cross-validated {TITLES[metric]}, leaving out each row"
    lines = [title, f"{name}  {figure(record['validated'], metric):>6}"]
    if len(alone := record["alone"]) > 1:
        part = record["sample"] < len(record["held_out"])
        rows = [["kernel", "share", "alone" + f", on {record['sample']:,} rows" * part]]
        rows += [[k, f"{record['chosen'][k]:.2f}", figure(v, metric)] for k, v in alone.items()]
        lines += ["", aligned(rows)]
    return "\n".join(lines)


def per_class(gold: Sequence[Any], held_out: Sequence[Any]) -> str:
    """Also warns of the classes that no held-out row was given."""
    classes, counts = class_counts(np.array(gold), np.array(held_out))
    right, own, said = counts(np.arange(len(gold)))
    rows = [["class", "rows", "precision", "recall"]]
    for label, hits, size, given in zip(classes.tolist(), right, own, said, strict=True):
        precision = f"{100 * hits / given:.1f}" if given else "-"
        rows.append([printable(str(label)), f"{size:,}", precision, f"{100 * hits / size:.1f}"])
    if never := classes[said == 0].tolist():
        listed = ", ".join(map(repr, never[:5])) + f" and {len(never) - 5} more" * (len(never) > 5)
        log.warning("Never predicted for a held-out row: %s. More examples would help.", listed)
    return aligned(rows)
