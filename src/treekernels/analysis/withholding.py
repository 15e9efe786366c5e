"""Scoring a model's abstention: what it costs on rows in scope, and catches of the others."""

import numpy as np

from treekernels.analysis.outcomes import Outcomes
from treekernels.data.groups import numbered
from treekernels.learning.intervals import Score, score
from treekernels.models.model import Judgement
from treekernels.report.evaluation import TradeOff, Withholding

SHARES = 0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5  # of the rows in scope, that the curve withholds


def withholding(
    own: Outcomes, judged: Judgement, unknown: np.ndarray, groups: np.ndarray
) -> Withholding:
    """Score the withheld answers, where the `unknown` rows should have none.

    For a model that never abstains, the curve shows what a limit on its confidence would do.
    """
    model, known = own.model, ~unknown
    right, withheld = own.array(own.gold) == own.array(own.predicted), model.reasons(judged) != ""
    if judged.trust is None:
        trust = model.any_calibration(own.decisions)[
            range(len(right)), own.decisions.argmax(axis=1)
        ]
    else:
        trust = judged.trust.sum(axis=1)

    def rate(marks: np.ndarray, rows: np.ndarray) -> Score:
        how = numbered(groups[rows].tolist()), model.spec.training.seed
        return score("accuracy", marks[rows], rows[rows], *how)

    def trade_off(least: float) -> TradeOff:
        below = trust < least
        each = below[known], (right & ~below)[known], below[unknown]
        return TradeOff(*(100 * float(marks.mean()) for marks in each))

    thresholds = np.unique(np.quantile(trust[known], SHARES, method="higher"))
    return Withholding(
        withheld=rate(withheld, known),
        accuracy_answered=rate(right, known & ~withheld),
        accuracy_in_scope=rate(right & ~withheld, known),
        out_of_scope=int(unknown.sum()),
        recall_out_of_scope=rate(withheld, unknown),
        auroc=score("auroc", known, trust, groups, model.spec.training.seed),
        curve=list(map(trade_off, thresholds)) if unknown.any() else [],
    )
