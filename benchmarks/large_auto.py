"""The time and memory of `treekernels train` on many generated questions, on one thread.

    python benchmarks/large_auto.py train_5500.label 10000 100000
    python benchmarks/large_auto.py train_5500.label 5000 --split 25

The questions are generated as in large_tasks.py. `--split` cuts each of the six classes at random.
"""

import argparse
import os
import random
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from large_tasks import generated


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("questions", type=Path)
    parser.add_argument("rows", type=int, nargs="+")
    parser.add_argument("--split", type=int, default=1)
    options, pick = parser.parse_args(), random.Random(0)
    for rows in options.rows:
        with TemporaryDirectory() as scratch:
            lines = [
                line.replace(":", f"{pick.randrange(options.split)}:", 1)
                for line in generated(options.questions, rows)
            ]
            (data := Path(scratch, "questions.label")).write_text("".join(lines), "utf-8")
            train = subprocess.Popen(
                ["treekernels", "train", data, "--out", Path(scratch, "model"), "--jobs", "1"],
                env=os.environ | {"OMP_NUM_THREADS": "1"},
            )
            _, status, used = os.wait4(train.pid, 0)
        if status:
            raise SystemExit("train failed")
        seconds, gigabytes = used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9
        print(f"{rows:,} rows: {seconds:.0f} CPU seconds, {gigabytes:.1f} GB", flush=True)


if __name__ == "__main__":
    main()
