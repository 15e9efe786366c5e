"""The number, time and memory of a run's jobs, and their longest chain, from the benchmark files.

    python benchmarks/jobs.py [--run] [--cores 16] [--threads RULE THREADS GAIN]... [-- ARGUMENTS]

Run it in the project's root. It covers every such file under logs/, so start from a fresh clone.
It imports nothing of ours, so another commit's Python can run it in that commit's root.

`seconds` is exact. `cpu` and `gb` are lower bounds: Snakemake samples a job twice a second for its
first 15 seconds, and then only every 30 seconds. For the exact CPU time, with Snakemake's own and
without the inputs' downloads, let `--run` make the run, on one core.

The time on many cores is computed, without the downloads and Snakemake's own time. Each job keeps
its seconds, takes one core, and starts by its priority and then by when its inputs were made. So
measure with `--cores 1`, and say under `--threads` how many a rule would take, and how many
times as fast it would then be.
"""

import argparse
import heapq
import io
import os
import re
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import pandas as pd
import yaml

SNAKEMAKE = sys.executable, "-m", "snakemake", "--cores", "1"
SUFFIX = ".benchmark.tsv"
DOWNLOADS = "fetch_input", "fetch_encoder"
RULE_FILES = Path("workflow/rules").glob("*.smk")
RULE = re.compile(r"(?m)^(?:use rule \w+ as|rule) (\w+)(?: with)?:\n((?: .*\n)*)")
RULES = dict(rule for file in RULE_FILES for rule in RULE.findall(file.read_text()))  # their texts


def rule_of(file):
    parts = file.with_name(file.name.removesuffix(SUFFIX)).parts
    return next((part for part in parts if part in RULES), parts[1])


def cost(file):
    """A job's rule, its seconds, CPU seconds and GB."""
    job = pd.read_csv(file, sep="\t", na_values="-").iloc[0]
    return rule_of(file), job.s, job.cpu_time, job.max_rss * 2**20 / 1e9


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
    command = [*SNAKEMAKE, *arguments, "--configfile", file]
    subprocess.run(command, check=True, stdout=sys.stderr)
    return by_rule(start)


def cpu_of_a_run(*arguments):
    """Fetch the inputs, and return the CPU seconds of all processes in the rest of the run."""
    subprocess.run(
        [*SNAKEMAKE, *arguments, "--until", "fetch_input"], check=True, stdout=sys.stderr
    )
    before = os.times()
    subprocess.run([*SNAKEMAKE, *arguments], check=True, stdout=sys.stderr)
    now = os.times()
    return now.children_user + now.children_system - before.children_user - before.children_system


def job_graph(*arguments):
    """For each job's benchmark file, those of the jobs that make its inputs."""
    command = [*SNAKEMAKE, "--detailed-summary", *arguments]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    files = pd.read_csv(io.StringIO(text[text.index("output_file") :]), sep="\t", index_col=0)
    files = files[files["log-file(s)"].str.endswith(".log", na=False)]
    job = files["log-file(s)"].str.removesuffix(".log") + SUFFIX
    return {
        job[output]: {job[file] for file in str(inputs).split(",") if file in job}
        for output, inputs in files["input-file(s)"].items()
    }


def longest_chain(before, seconds):
    @cache
    def ending_in(job):
        chain = max(map(ending_in, before[job]), default=[], key=length)
        return [*chain, job]

    def length(chain):
        return sum(map(seconds.get, chain))

    return max(map(ending_in, before), key=length)


def time_on(cores, before, seconds, threads):
    waiting, ready, running, done, now = dict(before), [], [], set(), 0.0
    while waiting or ready or running:
        ready += (new := [job for job in waiting if waiting[job] <= done])
        for job in new:
            del waiting[job]
        for job in sorted(ready, key=lambda job: "priority:" not in RULES[rule_of(Path(job))]):
            if threads[job] + sum(threads[other] for _, other in running) <= cores:
                heapq.heappush(running, (now + seconds[job], job))
                ready.remove(job)
        now, job = heapq.heappop(running)
        done.add(job)
    return now


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--run", action="store_true", help="run the workflow first")
    parser.add_argument("--cores", type=int, default=16)
    parser.add_argument(
        "--threads", action="append", default=[], nargs=3, metavar=("RULE", "THREADS", "GAIN")
    )
    parser.add_argument("snakemake", nargs="*", help="such as the run's --configfile")
    options = parser.parse_args()
    if options.run:
        print(f"The run took {cpu_of_a_run(*options.snakemake):.1f} CPU seconds\n")
    print((rules := by_rule()).to_string())
    sums = rules.drop(index=list(DOWNLOADS), errors="ignore").sum()
    print(
        f"\n{rules.jobs.sum()} jobs. Without the downloads they took {sums.seconds:.1f} s, "
        f"and at least {sums.cpu:.1f} CPU seconds"
    )

    before = job_graph(*options.snakemake)
    costs = {job: cost(Path(job)) for job in before}
    alone = {job: 0 if rule in DOWNLOADS else own for job, (rule, own, *_) in costs.items()}
    threads, seconds = dict.fromkeys(before, 1), dict(alone)
    for rule, count, gain in options.threads:
        for job in (job for job in before if costs[job][0] == rule):
            threads[job], seconds[job] = min(int(count), options.cores), alone[job] / float(gain)
    print("\nThe longest chain:")
    for job in (chain := longest_chain(before, seconds)):
        print(f"{seconds[job]:8.1f}  {job.removesuffix(SUFFIX)}")
    total, wide = sum(alone.values()), time_on(options.cores, before, seconds, threads)
    print(f"{sum(map(seconds.get, chain)):8.1f}  in all, of {total:.1f} s in {len(before)} jobs")
    print(f"Computed for {options.cores} cores: {wide:.1f} s, or {total / wide:.1f} times as fast")


if __name__ == "__main__":
    main()
