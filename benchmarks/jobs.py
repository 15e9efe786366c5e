"""The time and memory of the workflow's jobs, by rule, from Snakemake's benchmark files.

    python benchmarks/jobs.py

Run it in the project's root. It covers every such file under logs/, so start from a fresh clone.
`seconds` is exact. `cpu` and `gb` are lower bounds: Snakemake samples a job twice a second for its
first 15 seconds, and then only every 30 seconds.
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml

SUFFIX = ".benchmark.tsv"
RULE_FILES = (Path(__file__).parents[1] / "workflow/rules").glob("*.smk")
RULES = {name for file in RULE_FILES for name in re.findall(r"(?m)^rule (\w+):", file.read_text())}


def cost(file):
    """A job's rule, which is a part of its file's path, its seconds, CPU seconds and GB."""
    parts = file.with_name(file.name.removesuffix(SUFFIX)).parts
    job = pd.read_csv(file, sep="\t", na_values="-").iloc[0]
    rule = next((part for part in parts if part in RULES), parts[1])
    return rule, job.s, job.cpu_time, job.max_rss * 2**20 / 1e9


def by_rule(since=0.0):
    files = sorted(Path("logs").rglob(f"*{SUFFIX}"), key=lambda file: file.stat().st_mtime)
    rows = [cost(file) for file in files if file.stat().st_mtime >= since]
    jobs = pd.DataFrame(rows, columns=["rule", "seconds", "cpu", "gb"]).groupby("rule", sort=False)
    return jobs.agg(
        jobs=("gb", "size"), seconds=("seconds", "sum"), cpu=("cpu", "sum"), gb=("gb", "max")
    ).round(2)


def run_workflow(config, *arguments):
    """Run the default workflow with these changes, and return the jobs that it took."""
    file, start = Path("results", f"{config['name']}.yaml"), time.time()
    file.write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *arguments, "--configfile", file]
    subprocess.run(command, check=True, stdout=sys.stderr)
    return by_rule(start)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    print(by_rule().to_string())
