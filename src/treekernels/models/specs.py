"""What a model's name says: `auto`, `lin_bow`, `svr_bow+ptk_grct`."""

from difflib import get_close_matches
from typing import Any, NamedTuple

from treekernels.encoders.onnx_bert import ENGLISH, MULTILINGUAL
from treekernels.models.config import Config, default_config
from treekernels.models.kernels import KernelSpec, kernel_spec
from treekernels.models.learners import LEARNERS, Training
from treekernels.models.tasks import Task
from treekernels.trees.forms import UNPARSED
from treekernels.utils.errors import InputError

AUTO, TREELESS = "auto", "auto_treeless"


class ModelSpec(NamedTuple):
    name: str
    kernels: list[KernelSpec]
    training: Training
    encoder: str | None = None  # if it is not the config's `encoder.model`


def model_spec(name: str, task: Task, config: Config) -> ModelSpec:
    if combined := config["combinations"].get(name):
        if task not in LEARNERS["blend"].tasks:
            raise InputError(f"{name!r} is no model for {task.rows}; write ridge_{name}")
        kernels = [kernel_spec(each, task, config) for each in combined]
        return ModelSpec(name, kernels, Training.of("blend", task, config, tuned=True))
    if name in (AUTO, TREELESS):
        own = auto_section(task, config)
        return auto_spec(name, task, config, own["shares"], own["candidates"])
    if name in ("selected", "selected_ppmi"):
        raise InputError(f"{name} is a run's best model; scores.tsv says which it stands for")
    prefix, _, rest = name.partition("_")
    if not prefix or prefix not in {learner.prefix for learner in LEARNERS.values()}:
        prefix, rest = "", name
    learners = {key: each for key, each in LEARNERS.items() if task in each.tasks and each.takes}
    if not prefix and task.width == 1 and all(each.prefix for each in learners.values()):
        prefix = LEARNERS[task.learner].prefix
    if prefix not in {learner.prefix for learner in learners.values()}:
        right = LEARNERS[task.learner].prefix
        hint = f"write {right}_..." if right else f"leave out {prefix}_"
        raise InputError(f"{name!r} is no model for {task.rows}; {hint}")
    try:
        listed = config["combinations"].get(rest) if prefix == "ridge" else None
        kernels = [kernel_spec(each, task, config) for each in listed or rest.split("+")]
    except InputError:
        if close := get_close_matches(name, config["combinations"], n=1, cutoff=0.8):
            raise InputError(f"unknown model {name!r}; did you mean {close[0]!r}?") from None
        raise
    if len(kernels) > 1 and not prefix:
        raise InputError(f"{name!r} is a sum of kernels; list them under 'combinations'")
    for key, learner in learners.items():
        if learner.prefix == prefix and all(each.output == learner.takes for each in kernels):
            training = Training.of(key, task, config, name.startswith("tuned_"))
            if learner.leaves_one_out:
                kernels = list({each.name: each for each in kernels}.values())
                training = Training.ridge(task, config, {each.name: 1.0 for each in kernels})
            return ModelSpec(name, kernels, training)
    raise InputError(
        f"{name!r} has kernels that its learner cannot take; put it under 'combinations'"
    )


def auto_section(task: Task, config: Config) -> dict[str, Any]:
    """Where the config has the kernels of `auto` for this kind of row."""
    auto = config["auto"]
    return auto["relations"] if task.entities else auto["pairs"] if task.width == 2 else auto


def auto_spec(name: str, task: Task, config: Config, *sections: dict[str, float]) -> ModelSpec:
    """Ridge regression on the kernels that have a share, and then on the candidates for one."""
    specs = {k: kernel_spec(k, task, config) for each in sections for k in each if each[k]}
    kernels = [
        spec._replace(sample=config["ridge"]["rows"])
        for spec in specs.values()
        if name == AUTO or spec.form in UNPARSED
    ]
    shares, candidates = (
        {k.name: each[k.name] for k in kernels if each.get(k.name)} for each in sections
    )
    if not shares:
        raise InputError("config key 'auto': no kernel has a share")
    if other := next((each.name for each in kernels if each.output != "matrix"), None):
        raise InputError(f"config key 'auto': {other} gives vectors, and no matrix")
    training = Training.ridge(task, config, shares, **candidates)
    encoder, named = config["auto"]["encoder"], config["encoder"]["model"]
    if not encoder and named == default_config()["encoder"]["model"]:
        encoder = ENGLISH if config["language"] == "en" else MULTILINGUAL
    label_names = config["auto"]["label_names"] and task.width == 1
    label_names &= not (task.scored or task.entities)
    return ModelSpec(name, kernels, training._replace(label_names=label_names), encoder)
