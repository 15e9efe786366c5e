"""Passing a run's plan to its cluster jobs.

Each job reads the Snakefile again, and would else plan from a config that was edited since.
"""

import os
import pickle
from pathlib import Path

from treekernels.pipeline.checksums import STATE
from treekernels.pipeline.plan import Plan
from treekernels.utils.files import atomic

_VARIABLE = "TREEKERNELS_PLAN"


def hand_over(plan: Plan) -> None:
    with atomic(STATE / "plan.pickle") as partial:
        partial.write_bytes(pickle.dumps(plan))
    os.environ[_VARIABLE] = str(STATE / "plan.pickle")


def handed_over() -> Plan | None:
    path = os.environ.get(_VARIABLE)
    return pickle.loads(Path(path).read_bytes()) if path else None
