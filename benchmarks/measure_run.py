"""Run the workflow, and record each job's time and memory, and the disk in use. Linux only.

usage: measure_run.py TABLE COMMAND...

TABLE gets a row for each job as it ends. The peak of memory is the kernel's own count, with the
mapped files. Its anonymous part, which cannot be paged out, is sampled 20 times a second. The disk
is that of results/ as the job ran. Snakemake's own process has a row too. At the end, the sums and
the peaks of each script are printed.
"""

import argparse
import re
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pandas as pd
import psutil

INTERVAL = 0.05  # seconds
SCRIPT = re.compile(r"\.snakemake/scripts/\w+\.(\w+)\.py$")
COLUMNS = "script", "start", "seconds", "cpu_seconds", "peak_mb", "anonymous_mb", "disk_mb"


@dataclass
class Job:
    process: psutil.Process
    script: str
    cpu: float = 0
    peak: float = 0
    anonymous: float = 0
    disk: float = 0

    def sample(self, disk):
        """Take the process's figures, and tell whether it still runs."""
        with suppress(psutil.Error, OSError, KeyError):  # a process that has ended has no memory
            times = self.process.cpu_times()
            self.cpu = sum(times[: 2 if self.script == "snakemake" else 4])  # 4 with its children
            status = Path(f"/proc/{self.process.pid}/status").read_text()
            sizes = {name: int(n) * 1024e-6 for name, n in re.findall(r"(\w+):\s+(\d+) kB", status)}
            self.peak = max(self.peak, sizes["VmHWM"])
            self.anonymous = max(self.anonymous, sizes["RssAnon"])
            self.disk = max(self.disk, disk)
            return True
        return False

    def row(self):
        start = self.process.create_time()
        figures = start, time.time() - start, self.cpu, self.peak, self.anonymous, self.disk
        return "\t".join([self.script, *(f"{figure:.1f}" for figure in figures)])


def scripts_below(process):
    with suppress(psutil.Error):
        for child in process.children(recursive=True):
            command = child.cmdline()
            if len(command) == 2 and (script := SCRIPT.search(command[1])):
                yield child, script[1]


def disk_mb():
    listing = subprocess.run(["du", "-sB1", "results"], capture_output=True, check=False).stdout
    return int(listing.split()[0]) / 1e6 if listing else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    run = psutil.Popen(given.command)
    jobs, seen = [Job(run, "snakemake")], set()
    with given.table.open("w", buffering=1) as table:
        print(*COLUMNS, sep="\t", file=table)
        for tick in count():
            if tick % 20 == 0:
                disk = disk_mb()
            for process, script in scripts_below(run) if tick % 4 == 0 else ():
                if process not in seen:
                    seen.add(process)
                    jobs.append(Job(process, script))
            for job in [job for job in jobs if not job.sample(disk)]:
                jobs.remove(job)
                print(job.row(), file=table)
            if not jobs:
                break
            time.sleep(INTERVAL)
    scripts = pd.read_csv(given.table, sep="\t").groupby("script", sort=False)
    sums, peaks = scripts[list(COLUMNS[2:4])].sum(), scripts[list(COLUMNS[4:])].max()
    print(pd.concat([scripts.size().rename("jobs"), sums, peaks], axis=1).to_string())
    sys.exit(run.wait())
