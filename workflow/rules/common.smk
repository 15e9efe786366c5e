# The config, its plan, and the few functions in which the rules are written.
#
# A shared file's `{key}` is a label and a digest of its stage: its settings, and the keys of the
# stages that it reads. `treekernels.pipeline.stages` lists each stage's fields.

import re
import sys
from contextlib import contextmanager
from pathlib import Path

from treekernels.models.config import checked_config, read_config
from treekernels.models.kernels import KERNELS
from treekernels.pipeline import resources, runs
from treekernels.pipeline.code import code_digest, code_of, library_code
from treekernels.pipeline.plan import Plan, results_name
from treekernels.pipeline.tasks import plan_tasks
from treekernels.pipeline.user_files import STATE
from treekernels.utils.errors import InputError
from treekernels.utils.threads import usable_threads


@contextmanager
def without_traceback():
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


with without_traceback():
    # A cluster's job reads this file again. It takes what the run found, which may have changed.
    facts = {} if workflow.is_main_process else runs.current_run().get("facts", {})
    if not facts:
        default = read_config(workflow.source_path("../../config/config.yaml"))
        config = checked_config(default, config)
        name = results_name(config, checked_config(default), workflow.overwrite_configfiles)
        facts = {"config": config, "name": name, "files": {}, "code": library_code()}
    config = facts["config"]
    plan = Plan(config, facts["files"])
    tasks, notices = plan_tasks(plan, facts["name"])
    ratings = [
        plan.file(file, f"space.ratings.{name}")
        for name, file in config["space"]["ratings"].items()
    ]
    rated_space = plan.space if ratings else None

RESULTS = f"results/{facts['name']}" if facts["name"] else "results"
LOGS = f"logs/{RESULTS}"
# Results that have no digest in their names are made again once Snakemake has lost its record of
# their settings, because this file is then new.
SNAKEMAKE_RECORD = STATE / "record"
CORES = usable_threads(-1)


wildcard_constraints:
    key="|".join(map(re.escape, plan)),
    task="|".join(tasks),
    model=r"[^/.]+",
    shard=r"\d+",
    shards=r"\d+",


def stage(wildcards):
    return plan[wildcards.key]


def task(wildcards):
    return tasks[wildcards.task]


def setting(field):
    return lambda wildcards: getattr(stage(wildcards), field)


def output_of(producer, keys):
    """A rule's output for one key, for each of a list, or for None, which gives no file."""
    files = expand(producer.output[0], key=keys or [])
    return files[0] if isinstance(keys, str) else files


def made_by(producer, field):
    """The output of that rule, for the key that the job's stage has in `field`."""
    return lambda wildcards: output_of(producer, getattr(stage(wildcards), field))


def shards_of(producer):
    def shards(wildcards):
        count = plan.shards[wildcards.key]
        return expand(producer.output[0], key=wildcards.key, shard=range(count), shards=count)

    return shards


def files_of(files):
    """A user's file is ancient, as its checksum is in the key. A fetched one is in its folder."""
    if not files or isinstance(files, list):
        return list(map(files_of, files or []))
    return ancient(files.link) if files.link else output_of(rules.fetch_input, files.input)


def given(field):
    """The file or files of the config that the job's stage has in `field`."""
    return lambda wildcards: files_of(getattr(stage(wildcards), field))


def inside(field):
    """For each of those, its path inside its fetched folder, if it has one."""

    def paths(wildcards):
        files = getattr(stage(wildcards), field)
        return (
            [each.inside for each in files] if isinstance(files, list) else files and files.inside
        )

    return paths


def code(script, modules=lambda wildcards: []):
    """A digest of the script, of the library's code that it imports, and of further modules."""
    own = code_of(Path(workflow.source_path(f"../scripts/{script}.py")))
    return lambda wildcards: code_digest(own, facts["code"], modules(wildcards))


def request(work, wildcards, input, attempt=1):
    estimate = work(input, plan.get(wildcards.get("key")), int(wildcards.get("shards", 1)))
    return resources.request(estimate, config["gram"]["threads"], attempt)


def threads_for(work):
    return lambda wildcards, input: request(work, wildcards, input).threads


def requests(work=resources.little):
    """Memory and minutes, from an estimate of the work. Each retry asks for more."""
    return dict(
        mem_mb=lambda wildcards, input, attempt: request(work, wildcards, input, attempt).mem_mb,
        runtime=lambda wildcards, input, attempt: request(work, wildcards, input, attempt).runtime,
        machine_cores=lambda wildcards, threads: min(threads, CORES),
    )
