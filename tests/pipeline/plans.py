"""Plans of changed configs."""

import copy
from pathlib import Path

from treekernels.models.config import checked_config, read_config
from treekernels.pipeline import stages
from treekernels.pipeline.plan import Plan
from treekernels.pipeline.tasks import plan_tasks
from treekernels.pipeline.user_files import file_behind

ROOT = Path(__file__).parents[2]
DEFAULT = checked_config(read_config(ROOT / "config/config.yaml"))


def changed(key, value):
    config = section = copy.deepcopy(DEFAULT)
    *parents, last = key.split(".")
    for parent in parents:
        section = section[parent]
    section[last] = value
    return config


def planned(config):
    """The plan, with its tasks and their notices."""
    plan = Plan(config := checked_config(config), files={})
    plan.tasks, plan.notices = plan_tasks(plan, config["name"])
    return plan


def of_kind(plan, kind):
    return {key: stage for key, stage in plan.items() if isinstance(stage, kind)}


def first(plan, kind):
    return next(iter(of_kind(plan, kind).values()))


def corpus_files(plan):
    return [file.inside or file_behind(file.link) for file in first(plan, stages.ReadCorpus).files]


def sparse_file(path, size):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("wb") as file:
        file.truncate(int(size))
    return str(path)
