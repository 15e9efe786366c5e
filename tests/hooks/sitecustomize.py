"""Strikes a job of the workflow at the worst moment: while its output is written but not whole.

Python imports this at start-up where this folder is on PYTHONPATH. STRIKES names a folder with a
file for each rule that is still to be struck, which says how. It becomes `struck-RULE`, and
holds the SLURM job's id. Without strikes, WARM_PYTHON may name the socket of warm_python.py.
"""

import errno
import fcntl
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path


def hook(event, arguments):
    if event not in ("os.mkdir", "os.rename") or ".partial-" not in str(arguments[0]):
        return
    job = getattr(sys.modules["__main__"], "snakemake", None)
    if not hasattr(job, "rule") or Path(job.output[0]).parent.name not in str(arguments[0]):
        return
    strikes = Path(os.environ["STRIKES"])
    with suppress(FileNotFoundError):
        how = (strikes / job.rule).read_text()
        if how == "a GB more":  # in every try
            if event == "os.rename":
                _ballast = b"x" * 1000 * 2**20
                time.sleep(3)  # until SLURM has looked
        elif (how == "full disk") == (event == "os.mkdir"):
            claimed = (strikes / job.rule).rename(strikes / str(os.getpid()))
            claimed.write_text(os.environ.get("SLURM_JOB_ID", ""))
            claimed.rename(strikes / f"struck-{job.rule}")
            strike(how, Path(arguments[0]))


def strike(how, partial):
    if how == "full disk":
        with suppress(OSError), Path("ballast").open("wb", buffering=0) as file:
            for _ in range(100):  # more than the test's small disk holds
                file.write(bytes(1 << 20))
        return
    for file in partial.iterdir() if partial.is_dir() else [partial]:
        if file.stat().st_nlink > 1:  # a link is never half made, and its content is another's
            file.unlink()
        else:
            os.truncate(file, file.stat().st_size // 2)
    if how == "Ctrl-C":
        os.killpg(0, signal.SIGINT)
    elif how == "kill all":
        os.killpg(0, signal.SIGKILL)
    elif how == "kill Snakemake":
        os.kill(os.getpgrp(), signal.SIGKILL)  # it leads the group
    time.sleep(300)  # for "hang"; an orphan that outlived this would put half a file in place


def without_flock(*_):
    raise OSError(errno.ENOSYS, "Function not implemented")


if "STRIKES" in os.environ:
    fcntl.flock = without_flock  # as on some clusters' file systems, where locks outlive a kill
    sys.addaudithook(hook)
elif "WARM_PYTHON" in os.environ and "snakemake" in " ".join(sys.orig_argv[1:4]):
    from warm_python import hand_over

    hand_over()
