"""The time to train on 500 pairs of texts with the paper's kernels.

    python benchmarks/pair_training.py SICK_train.txt

It needs the default word space, or one in $TREEKERNELS_SPACE. It uses only the public names, so
$PYTHONPATH may name another release's source. A few rows first load the parser and the engine. Each
fit then gets texts that the process has not parsed.
"""

import sys
import time
from pathlib import Path

from treekernels import PairClassifier, PairRegressor

PAIRS, KERNELS = 500, "bow+ptk_grct+csptk_dilation_cgrct"


def main():
    _, *rows = (line.split("\t") for line in Path(sys.argv[1]).read_text().splitlines())
    seen, fresh = set(), []
    for row in rows:
        if not seen & {row[1], row[2]}:
            seen |= {row[1], row[2]}
            fresh.append(row)
    estimators = {
        PairRegressor(f"svr_{KERNELS}"): lambda row: float(row[3]),
        PairClassifier(f"svm_{KERNELS}"): lambda row: row[4],
    }
    print("| Estimator | Seconds | Of CPU | Cross-validated |\n|---|---|---|---|")
    for number, (estimator, gold) in enumerate(estimators.items()):
        for own in (fresh[2::3][:30], fresh[number::3][:PAIRS]):
            clock, cpu = time.perf_counter(), time.process_time()
            model = estimator.fit([row[1:3] for row in own], list(map(gold, own)))
        assert len(own) == PAIRS
        times = time.perf_counter() - clock, time.process_time() - cpu
        name = type(estimator).__name__
        print(f"| {name} | {times[0]:.2f} | {times[1]:.2f} | {model.cv_score_:.4f} |")


if __name__ == "__main__":
    main()
