"""A run's results as tables, for the terminal and for its page."""

from collections.abc import Container, Mapping
from typing import Any

import pandas as pd

from treekernels.report.figures import INTERVAL, TITLES, figure, p_value, with_interval
from treekernels.utils.text import aligned

ERRORS = "composed against observed phrase vectors: 1 - cosine, on held-out phrases"
MOST_RELATIONS = 8  # in the terminal


def readable(scores: pd.DataFrame) -> pd.DataFrame:
    """Format one task's scores, beside the paper's if it has any."""
    metric = scores.metric[0]

    def figures(values: pd.Series, sign: str = "") -> pd.Series:
        return values.map(lambda value: figure(value, metric, sign))

    def bracketed(name: str, metric: str) -> list[str]:
        ends = (scores[f"{name}_ci_{end}"] for end in ("low", "high"))
        return [with_interval(each, metric) for each in zip(scores[name], *ends, strict=True)]

    table = pd.DataFrame({"model": scores.model, "this run": figures(scores.value)})
    if "validated" in scores:
        table.insert(1, "cross-validated", bracketed("validated", metric))
    table[INTERVAL] = figures(scores.ci_low) + " to " + figures(scores.ci_high)
    table = table.assign(**{TITLES[k]: bracketed(k, k) for k in TITLES if k in scores})
    if "p_selected" in scores:
        table["p against selected"] = scores.p_selected.map(p_value)
    if scores.paper.notna().any():
        table["paper"] = figures(scores.paper)
        table["difference"] = figures(scores.value - scores.paper, "+")
    if "encoder" in scores:
        table["encoder"] = scores.encoder.fillna("-").map(lambda name: name.rpartition("/")[2])
    return table


def selections(scores: pd.DataFrame) -> list[str]:
    chosen = scores.dropna(subset="stands_for") if "stands_for" in scores else scores[:0]
    return [f"{row.model} is {row.stands_for}" for row in chosen.itertuples()]


def readable_agreement(agreement: pd.DataFrame) -> pd.DataFrame:
    covered = agreement.covered.astype(str) + " of " + agreement.pairs.astype(str)
    spearman = agreement.spearman.map(lambda value: figure(value, "spearman"))
    return pd.DataFrame({"ratings": agreement.ratings, "Spearman": spearman, "pairs": covered})


def readable_errors(errors: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(errors).map(lambda x: figure(x, "error") if isinstance(x, float) else x)


def _aligned(table: pd.DataFrame) -> str:
    return aligned([list(table.columns), *table.astype(str).to_numpy().tolist()])


def as_text(
    scores: Mapping[str, pd.DataFrame],
    without_test: Container[str],
    agreement: pd.DataFrame | None,
    errors: list[dict[str, Any]],
    provenance: Mapping[str, Any],
) -> str:
    parts = [
        f"{task}: {TITLES[table.metric[0]]}{', cross-validated' * (task in without_test)}\n"
        + "\n".join([_aligned(readable(table)), *selections(table)])
        for task, table in scores.items()
    ]
    if agreement is not None:
        parts.append(f"word space\n{_aligned(readable_agreement(agreement))}")
    if errors:
        parts.append(f"{ERRORS}\n{_aligned(readable_errors(errors[: MOST_RELATIONS + 2]))}")
    if provenance["space"]:
        parts += [f"Warning: {warning}" for warning in provenance["space"]["warnings"]]
    if provenance["encoder"]:
        parts.append(f"Encoder: {provenance['encoder']['model']}")
    if provenance["parser"]:
        parts.append(f"Parser: {provenance['parser']['description']}")
    return "\n\n".join(parts) + "\n"
