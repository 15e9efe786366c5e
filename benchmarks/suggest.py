"""Learning curves with the picks of `suggest`, beside random picks and uncertainty alone.

    python benchmarks/suggest.py FOLDER CACHE

Each seed splits a sample into test rows, a random start and a pool. The methods share that split,
so a gain's standard error is that of paired differences.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from label_tasks import TASKS, Sample, arguments, sample_of

from treekernels.analysis.labelling import covering
from treekernels.analysis.outcomes import outcomes_for
from treekernels.learning.metrics import PERCENTAGES, measure
from treekernels.utils.vectors import shuffled

TEST_ROWS, BATCH, ROUNDS = 400, 50, 4
METHODS = "random", "uncertainty", "suggest"


def curve(sample: Sample, method: str, seed: int) -> Iterator[tuple[int, float]]:
    gold, values = sample.gold, sample.values
    test, labelled, pool = np.split(shuffled(len(gold), seed), [TEST_ROWS, TEST_ROWS + BATCH])
    for _ in range(ROUNDS + 1):
        model = sample.fit(labelled, gold[labelled])
        weights = model.weights
        predicted = weights.best(weights.decide(values.between(test, labelled)))
        score = measure(sample.metric, gold[test], predicted)
        yield len(labelled), score * (1 if sample.metric in PERCENTAGES else 100)

        known, unsure = values.between(pool, labelled), np.ones(len(pool))
        if method != "random" and (uncertainty := outcomes_for(model).uncertainty):
            unsure = uncertainty(model, weights.decide(known))
        picks = np.argsort(-unsure, kind="stable")[:BATCH]  # the pool is shuffled
        if method == "suggest":
            shares = dict(zip(values.matrices, weights.shares.tolist(), strict=True))
            gram = values.among(pool).summed(shares, len(pool))
            picks = covering(gram, weights.kernel(known), unsure, BATCH)
        labelled, pool = np.append(labelled, pool[picks]), np.delete(pool, picks)


def main() -> None:
    given = arguments(__doc__.splitlines()[0], list(TASKS), seeds=10)
    for task in given.tasks:
        sample = sample_of(task, given)
        points = [
            {"method": method, "seed": seed, "rows": rows, "score": score}
            for method in METHODS
            for seed in range(given.seeds)
            for rows, score in curve(sample, method, seed)
        ]
        scores = pd.DataFrame(points).pivot_table("score", ["method", "seed"], "rows", sort=False)
        table, means = scores.groupby("method", sort=False).mean(), scores.iloc[:, 1:].mean(axis=1)
        table["mean"] = means.groupby("method").mean()  # without the start, which they share
        for rival in METHODS[:2]:
            gains = means.sub(means[rival], level="seed").groupby("method")
            table[f"over {rival}"], table[f"± ({rival})"] = gains.mean(), gains.sem()
        print(f"\n{task}, {sample.metric}\n{table.round(1).to_string()}", flush=True)


if __name__ == "__main__":
    main()
