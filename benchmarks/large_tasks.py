"""The workflow's time and memory on many generated questions, one job at a time.

    python benchmarks/large_tasks.py 15000 30000 60000
    python benchmarks/large_tasks.py 200500 --landmarks 1000

Run it in the project's root, after the default run. A question is one of UIUC's training
questions in which each rare word is, with even chance, replaced by another. The test questions
are UIUC's 500, which count among the texts.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from jobs import run_workflow

RARE = 20  # occurrences


def generated(source, count):
    rows = [line.split() for line in source.read_text("latin-1").splitlines()]
    seen, pick = Counter(word for row in rows for word in row[1:]), random.Random(0)
    rare = [word for word in seen.elements() if seen[word] < RARE]
    by_case = {case: [word for word in rare if word.islower() == case] for case in (True, False)}

    def varied(word):
        swap = seen[word] < RARE and pick.random() < 0.5
        return pick.choice(by_case[word.islower()]) if swap else word

    for label, *words in pick.choices(rows, k=count):
        yield " ".join([label, *map(varied, words)]) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("texts", type=int, nargs="+")
    parser.add_argument("--landmarks", type=int)
    options = parser.parse_args()

    source = next(Path("resources/inputs").glob("nltk_data-*/uiuc_train.label"))
    for texts in options.texts:
        train = Path(f"results/generated-{texts}.label")
        train.write_text("".join(generated(source, texts - 500)), "utf-8")
        task = {"format": "uiuc", "train": str(train), "test": "nltk_data://uiuc_test.label"}
        task |= {"models": ["csptk_sum_clct"], "landmarks": options.landmarks}
        config = {"name": train.stem, "tasks": {"uiuc": None, "msrvid": None, "generated": task}}
        jobs = run_workflow(config)
        print(f"{texts:,} texts", jobs.to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
