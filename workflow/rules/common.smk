import sys
import time

from treekernels.utils.errors import InputError
from treekernels.pipeline import recovery
from treekernels.pipeline import stamps
from treekernels.pipeline.config import check
from treekernels.pipeline.config import read_yaml
from treekernels.pipeline.config import results_name
from treekernels.pipeline.demands import demand
from treekernels.pipeline.forecast import forecast
from treekernels.pipeline.handover import hand_over
from treekernels.pipeline.handover import handed_over
from treekernels.pipeline.job import errors_since
from treekernels.pipeline.plan import Plan
from treekernels.utils.threads import usable_threads

STARTED = time.time()

try:
    plan = None if workflow.is_main_process else handed_over()
    if plan is None:
        check(config, read_yaml(Path(workflow.basedir, "workflow/schemas/config.schema.yaml")))
        name = results_name(config, read_yaml(DEFAULT_CONFIG), workflow.overwrite_configfiles)
        plan = Plan(config, name)
    alarms = stamps.alarms(plan.steps) if workflow.is_main_process else {}
    if workflow.is_main_process:
        for line in [*plan.notices, *forecast(plan.matrices, outdated=alarms)]:
            print(line, file=sys.stderr)
except (InputError, OSError) as error:
    sys.exit(f"Error: {error}")

files = plan.steps.patterns
recovery.lead_jobs()


def own_log(path):
    """A log for a result of this config alone."""
    return f"logs/{plan.folder}/{path}"


def needs(rule):
    def inputs(wildcards):
        alarm = alarms.get(files[rule].format(**wildcards), [])
        return plan.steps.find(rule, wildcards).needs + alarm

    return inputs


def step(rule):
    return lambda wildcards: plan.steps.find(rule, wildcards)._asdict()


def asks(rule, resource):
    def amount(wildcards, attempt):
        arguments = plan.steps.find(rule, wildcards).arguments
        return getattr(demand(rule, arguments, plan.config["gram"]["threads"], attempt), resource)

    return amount


def memory_and_time(rule):
    return {resource: asks(rule, resource) for resource in ("mem_mb", "runtime")}


wildcard_constraints:
    key=r"[^/]+",
    task="|".join(plan.tasks),
    model=r"[^/.]+",


onstart:
    try:
        recovery.take_over(plan.steps, cluster=not workflow.local_exec)
        hand_over(plan)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    # Jobs beyond the machine's cores would only add up their memory.
    if workflow.local_exec:
        workflow.register_resource("_cores", usable_threads(workflow.cores))
        # Under a rate limit, Snakemake adds a lasting timer with each job, until they take a core.
        # Our jobs never start as fast as its default allows.
        rate = workflow.scheduling_settings.max_jobs_per_timespan
        if rate and rate.max_jobs / rate.timespan >= 100:
            workflow.scheduler.job_rate_limiter = None


onsuccess:
    if workflow.touch:
        for path, planned in plan.steps.items():
            stamps.record(path, planned.stamp)
    tables = Path(files["write_tables"])
    if tables.exists() and tables.stat().st_mtime >= STARTED:
        print(f"\n{tables.read_text(encoding='utf-8')}Report: {files['write_report']}")


onerror:
    for message in errors_since(STARTED):
        print(f"\n{message}", file=sys.stderr)
