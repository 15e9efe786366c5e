import sys
import time

from treekernels.errors import InputError
from treekernels.pipeline.config import check, read_yaml, results_name
from treekernels.pipeline.job import errors_since
from treekernels.pipeline.plan import Plan
from treekernels.runtime import usable_threads

STARTED = time.time()

try:
    check(config, read_yaml(Path(workflow.basedir, "workflow/schemas/config.schema.yaml")))
    name = results_name(config, read_yaml(DEFAULT_CONFIG), workflow.overwrite_configfiles)
    plan = Plan(config, name)
except InputError as error:
    sys.exit(f"Error: {error}")

files = plan.patterns


def own_log(path):
    """A log for a result of this config alone."""
    return f"logs/{plan.folder}/{path}"


def needs(stage):
    return lambda wildcards: plan.step(stage, wildcards).needs


def arguments(stage):
    return lambda wildcards: plan.step(stage, wildcards).arguments


wildcard_constraints:
    key=r"[^/]+",
    task="|".join(plan.tasks),
    model=r"[^/.]+",


onstart:
    # Jobs beyond the machine's cores would only add up their memory.
    if workflow.local_exec:
        workflow.register_resource("_cores", usable_threads(workflow.cores))


onsuccess:
    tables = Path(files["tables"])
    if tables.exists() and tables.stat().st_mtime >= STARTED:
        print(f"\n{tables.read_text(encoding='utf-8')}Report: {files['report']}")


onerror:
    for message in errors_since(STARTED):
        print(f"\n{message}", file=sys.stderr)
