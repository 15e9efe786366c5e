# The config and its plan.
#
# A shared file's `{key}` is a label and a digest of its stage: its settings, and the keys of the
# stages that it reads. `treekernels.pipeline.stages` lists each stage's fields.

import re
import sys
from contextlib import contextmanager
from pathlib import Path

from joblib import cpu_count

from treekernels.models.config import checked_config, read_config
from treekernels.pipeline import runs
from treekernels.pipeline.code import library_code
from treekernels.pipeline.plan import Plan, results_name
from treekernels.pipeline.preflight import extras_to_plan, extras_to_run, require_extras
from treekernels.pipeline.tasks import plan_tasks
from treekernels.pipeline.user_files import STATE
from treekernels.utils.environment import set_offline
from treekernels.utils.errors import InputError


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
        for file in workflow.overwrite_configfiles:
            read_config(file)  # Snakemake has read it, but lets a repeated key pass
        default = read_config(workflow.source_path("../../config/config.yaml"))
        config = checked_config(default, config)
        name = results_name(config, checked_config(default), workflow.overwrite_configfiles)
        library = library_code(STATE / "code.json")
        facts = {"config": config, "name": name, "files": {}, "code": library}
    config = facts["config"]
    if config["offline"]:
        set_offline()  # the jobs inherit it
    require_extras(extras_to_plan(config))
    plan = Plan(config, facts["files"])
    tasks, notices = plan_tasks(plan, facts["name"])
    require_extras(extras_to_run(plan))
    ratings = [
        plan.file(file, f"space.ratings.{name}")
        for name, file in config["space"]["ratings"].items()
    ]
    rated_space = plan.space if ratings else None
    plan.keep_shards(lambda key: any(Path("results/stages").glob(f"*/{key}")))
    plan.shards = facts.setdefault("shards", plan.shards)

RESULTS = f"results/{facts['name']}" if facts["name"] else "results"
# Results that have no digest in their names are made again once Snakemake has lost its record of
# their settings, because this file is then new.
SNAKEMAKE_RECORD = STATE / "record"
CORES = cpu_count()
ON_A_CLUSTER = workflow.resource_settings.nodes is not None
ON_LONGEST_CHAIN = 1  # the priority of jobs that should not wait behind quick ones


pathvars:
    results=RESULTS,  # this config's own; the stages that configs share are in results/stages
    logs=f"logs/{RESULTS}",


wildcard_constraints:
    key="|".join(map(re.escape, plan)),
    task="|".join(tasks),
    model=r"[^/.]+",
    shard=r"\d+",
    shards=r"\d+",
