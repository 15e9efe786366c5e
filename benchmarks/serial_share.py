"""The share of a Gram matrix's time that threads cannot share, and the gain that it allows.

    python benchmarks/serial_share.py FOLDER

FOLDER holds KeLP's UIUC files, as for gram_speed.py. This needs py-spy, which samples one thread
that computes matrices. A sample is serial if it holds the GIL, or if it is outside a job, as while
the forest is cut and encoded.
"""

import argparse
import os
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs

CORES = 16


def sampled(kernel, trees, folder, seconds, *flags):
    """Compute matrices while py-spy watches, and count its samples outside jobs and in them."""
    record = ["py-spy", "record", "--format=raw", "--rate=500", "--nonblocking", "--idle", *flags]
    where = f"--duration={seconds}", f"--pid={os.getpid()}", f"--output={folder / 'samples'}"
    with subprocess.Popen([*record, *where], stdout=subprocess.DEVNULL) as spy:
        while spy.poll() is None:
            kernel(trees)
    counts = [0, 0]
    for line in (folder / "samples").read_text().splitlines():
        if "sampled (" in line:  # and not another thread, which only waits
            in_a_job = ";run_jobs (" in line and ";jobs (" not in line  # which makes the next one
            counts[in_a_job] += int(line.rsplit(" ", 1)[1])
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=int, default=10, help="of each of a kernel's two records")
    options = parser.parse_args()

    print("kernel", "outside jobs, %", "GIL in jobs, %", f"gain on {CORES} cores", sep="\t")
    for name, kernel, trees in inputs.cases(partial(inputs.uiuc_trees, options.folder)):
        with TemporaryDirectory() as folder:
            kernel(trees)  # compiles
            outside, inside = sampled(kernel, trees, Path(folder), options.seconds)
            _, held = sampled(kernel, trees, Path(folder), options.seconds, "--gil")
        before, gil = outside / (outside + inside), held / (outside + inside)
        gain = 1 / (before + gil + (1 - before - gil) / CORES)
        print(name, f"{100 * before:.1f}", f"{100 * gil:.1f}", f"{gain:.1f}", sep="\t")


if __name__ == "__main__":
    main()
