import sys
import time

from treekernels.errors import InputError
from treekernels.pipeline import recovery
from treekernels.pipeline.config import check, read_yaml, results_name
from treekernels.pipeline.demands import demand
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

files = plan.steps.patterns
recovery.lead_jobs()


def own_log(path):
    """A log for a result of this config alone."""
    return f"logs/{plan.folder}/{path}"


def needs(rule):
    return lambda wildcards: plan.steps.find(rule, wildcards).needs


def step(rule):
    """Snakemake reruns a job when a parameter changes, unless its function takes `input`."""
    return {
        "stamp": lambda wildcards: plan.steps.find(rule, wildcards).stamp,
        "step": lambda wildcards, input: plan.steps.find(rule, wildcards)._asdict(),
    }


def asks(rule, resource):
    def amount(wildcards, attempt):
        arguments = plan.steps.find(rule, wildcards).arguments
        return getattr(demand(rule, arguments, config["gram"]["threads"], attempt), resource)

    return amount


def memory_and_time(rule):
    return {resource: asks(rule, resource) for resource in ("mem_mb", "runtime")}


wildcard_constraints:
    key=r"[^/]+",
    task="|".join(plan.tasks),
    model=r"[^/.]+",


onstart:
    try:
        recovery.take_over()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    # Jobs beyond the machine's cores would only add up their memory.
    if workflow.local_exec:
        workflow.register_resource("_cores", usable_threads(workflow.cores))


onsuccess:
    tables = Path(files["write_tables"])
    if tables.exists() and tables.stat().st_mtime >= STARTED:
        print(f"\n{tables.read_text(encoding='utf-8')}Report: {files['write_report']}")


onerror:
    for message in errors_since(STARTED):
        print(f"\n{message}", file=sys.stderr)
