"""The time and memory of the workflow's jobs, by rule, from their logs.

    python benchmarks/jobs.py

Run it in the project's root. It covers every log there, so start from a fresh clone.
"""

import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml

from treekernels.pipeline.plan import FINAL, SHARED

RULES = SHARED | FINAL
COST = re.compile(r"Took ([\d.]+) s, ([\d.]+) s of CPU, and ([\d.]+) GB")


def by_rule(since=0.0):
    rows = [
        (
            next(part for part in log.with_suffix("").parts if part in RULES),
            *map(float, cost.groups()),
        )
        for log in sorted(Path("logs").rglob("*.log"), key=lambda log: log.stat().st_mtime)
        if log.stat().st_mtime >= since and (cost := COST.search(log.read_text()))
    ]
    jobs = pd.DataFrame(rows, columns=["rule", "seconds", "cpu", "gb"]).groupby("rule", sort=False)
    return jobs.agg(
        jobs=("gb", "size"), seconds=("seconds", "sum"), cpu=("cpu", "sum"), gb=("gb", "max")
    )


def run_workflow(config, *arguments):
    """Run the default workflow with these changes, and return the jobs that it took."""
    file, start = Path("results", f"{config['name']}.yaml"), time.time()
    file.write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *arguments, "--configfile", file]
    subprocess.run(command, check=True, stdout=sys.stderr)
    return by_rule(start)


if __name__ == "__main__":
    print(by_rule().to_string())
