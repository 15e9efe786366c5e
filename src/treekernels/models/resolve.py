"""From a request to a ModelSpec: the one place where names, configs and options meet.

auto                 ridge regression on the kernels that the config's `auto` lists
A, or A+B            a kernel, or the sum of kernels, with the usual learner for the task
svr_A+B, ridge_A+B   that learner, which learns how much each kernel counts
a combination        a learnt sum of the kernels that the config lists under this name
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from treekernels.encoders.onnx_bert import ENGLISH, MULTILINGUAL
from treekernels.kernels.algebra import PairKernel, require_kernel
from treekernels.kernels.partial_tree import CSPTK
from treekernels.models.config import Config, default_config
from treekernels.models.kernel_names import kernel_spec, with_encoder, with_options
from treekernels.models.language import depends_on_language, in_language_of, named_language
from treekernels.models.learners import LEARNERS, Training
from treekernels.models.model import ModelSpec, NamedInputs
from treekernels.models.parser import Parser, configured_parser
from treekernels.models.registry import KERNELS, KernelSpec, Part
from treekernels.models.targets import Classes
from treekernels.models.tasks import TEXT, TEXT_CLASSES, Task
from treekernels.trees.forms import FORMS, LEMMAS, UNPARSED, any_tree
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.languages import is_english, language_code

log = logging.getLogger(__name__)

AUTO, TREELESS = "auto", "auto_treeless"
SELECTED, SELECTED_WITHOUT_ENCODER = "selected", "selected_without_encoder"

_KERNEL_FOR_FORM = {
    "clct": "csptk_sum_clct",
    "cgrct": "csptk_sum_cgrct",
    "lct": "sptk_lct",
    "grct": "sptk_grct",
    "loct": "sptk_loct",
}
_FORM_FOR_ROOT = {"COMP": "clct", "LEX": "lct", "SYNT": "grct"}
_OF_KERNELS = "lam", "mu", "penn_leaves", "layer", "prefix"
_OF_TRAINING = "folds", "seed", "metric", "class_weight", "class_names", "abstain"
_OF_INPUTS = "encoder", "space", "matrices"


def resolve(
    model: Any,
    task: Task,
    config: Config,
    example: Any = "",
    texts: Iterable[str] = (),
    **overrides: Any,
) -> ModelSpec:
    """Say what to train.

    `model` is a name, kernels, an earlier spec, or None for the default. `example` is a text of
    the data, or the parse or the trees that stand for one. The training `texts`, as strings,
    are read only if their language matters and nothing names it. An override changes only
    what it names, and beats the config; one that is None was not given. They are:

    - of the texts: parser, collapsed and, for kernels that are objects, form;
    - of named kernels: lam, mu, penn_leaves, layer, prefix, encoder, space and matrices;
    - of the learner: folds, seed, landmarks, metric, class_weight, class_names, abstain, C,
      epsilon and gamma.
    """
    given = {key: value for key, value in overrides.items() if value is not None}
    parser, form = given.pop("parser", None), given.pop("form", None)
    of_kernels = {key: given.pop(key) for key in (*_OF_KERNELS, *_OF_INPUTS) if key in given}
    if model is None and isinstance(example, Tree | dict):
        model, form = model_for_trees(task, example, form), None
    if form and isinstance(model, str | ModelSpec | None):
        raise InputError("a model's name says its form; give form only with a kernel, as PTK()")

    if isinstance(model, ModelSpec):
        if model.training.task != task:
            raise InputError(f"this model is for {model.training.task.rows}, not for {task.rows}")
        spec = _reconfigured(model, config, parser or Parser())
    else:
        parser = parser or Parser()
        new = partial(_new, model, task, config, example, form, of_kernels)
        spec = new(parser)
        if not named_language(config, parser) and depends_on_language(spec, example):
            spec = in_language_of(texts, new, parser)
    collapsed = given.pop("collapsed", spec.collapsed)
    return spec._replace(training=_with_settings(spec, **given), collapsed=collapsed)


def _new(
    model: Any,
    task: Task,
    config: Config,
    example: Any,
    form: str | None,
    of_kernels: dict[str, Any],
    parser: Parser,
) -> ModelSpec:
    language = language_code(named_language(config, parser))
    parser = configured_parser(config, parser)
    kernels: Sequence[KernelSpec | Part]
    if isinstance(model, str | None):
        name, has_parses = model or AUTO, parser._is_usable or not isinstance(example, str)
        kernels, training = _named(name, task, config, has_parses)
        kernels = _overridden(name, kernels, config, of_kernels)
    else:
        name, (kernels, training) = "", _of_objects(model, form, task, config)
    pinned = ENGLISH if is_english(language) else MULTILINGUAL
    inputs = NamedInputs(language, config["encoder"]["model"] or pinned)
    inputs = inputs._replace(**{k: str(of_kernels[k]) for k in of_kernels.keys() & _OF_INPUTS})
    return ModelSpec(name, kernels, training, parser, config["trees"]["collapsed"], inputs)


def _reconfigured(spec: ModelSpec, config: Config, parser: Parser) -> ModelSpec:
    """Keep an earlier spec's kernels, learner and language. The rest is as for a new one."""
    old = spec.training
    new = training_of(old.learner, old.task, config)
    candidates = {key: new.grid[key] for key in LEARNERS[old.learner].settings if key in new.grid}
    parser = replace(parser, language=parser.language or spec.parser.language)
    kept = {
        key: getattr(old, key)
        for key in ("label_names", "familiar", "exact_tokens", "word_weights")
    }
    return spec._replace(
        training=new._replace(grid=old.grid | candidates, **kept),
        parser=configured_parser(config, parser),
        collapsed=config["trees"]["collapsed"],
    )


def model_for_trees(task: Task, example: Any, form: str | None = None) -> str:
    """The kernels that suit a text's given trees, by their form, their names or their nodes."""
    if form:
        kernels = [_KERNEL_FOR_FORM.get(form, f"ptk_{form}")]
    elif isinstance(example, Tree) or not example.keys() & _KERNEL_FOR_FORM.keys():
        kind = any_tree(example).sentences()[0].kind
        kernels = [_KERNEL_FOR_FORM.get(_FORM_FOR_ROOT.get(kind, ""), "ptk_lct")]
    elif all(name.rpartition("_")[2] in example for name in task.row.on_trees):
        kernels = list(task.row.on_trees)
    else:
        kernels = [name for own, name in _KERNEL_FOR_FORM.items() if own in example][:1]
    if task.width == 1:
        return kernels[0]
    bags = bag_of_words(task)
    return "+".join([bags, *kernels] if bags else [f"rel_{name}" for name in kernels])


def bag_of_words(task: Task) -> str | None:
    """The name of the task's usual learner on bags of words, if it has one."""
    if task.width == 1:
        return "lin_bow"
    learner = _learner_of_features(task)
    return learner and f"{LEARNERS[learner].prefix}_bow"


def baseline_of(spec: ModelSpec) -> ModelSpec | None:
    """The spec of a bag of words with the same folds, to compare a model with.

    A ridge model has none, since its report shows each kernel's own score.
    """
    training, parser = spec.training, spec.parser
    name = bag_of_words(training.task)
    if not name or training.leaves_one_out or not parser._is_usable:
        return None
    usual = resolve(name, training.task, default_config()).training
    if training.learner != usual.learner:
        training = training._replace(learner=usual.learner, grid=usual.grid, landmarks="auto")
    training = training._replace(abstain=None)
    return spec._replace(name=name, kernels=[_bags(training.task)], training=training)


def training_of(learner: str, task: Task, config: Config, tuned: bool = False) -> Training:
    """A learner with the config's folds and candidates."""
    section, tuning = config[task.target.section], config["tuning"]
    grid = {key: section[key] for key in LEARNERS[learner].settings if key in section}
    if learner == "ridge":
        grid = config["ridge"] | {"candidates": {}}
    if learner == "blend":
        used = ["rows", "weight", "gamma"] if task.width == 2 else ["rows", "weight"]
        grid["tuning"] = {key: tuning[key] for key in used}
    if isinstance(task.target, Classes) and learner != "ridge" and (tuned or learner == "blend"):
        grid["class_weight"] = tuning["class_weight"] if tuned else [0]
    # A learner goes by accuracy, macro-F1 or the squared error, none of which suits relations.
    metric = task.metric if task.metric == "relation_f1" else None
    return Training(task, learner, grid, section["folds"], config["seed"], metric=metric)


def _named(
    name: str, task: Task, config: Config, has_parser: bool
) -> tuple[list[KernelSpec], Training]:
    if listed := config["combinations"].get(name):
        if not LEARNERS["blend"].suits(task):
            raise InputError(f"{name!r} is no model for {task.rows}; write ridge_{name}")
        kernels = [kernel_spec(each, task, config) for each in listed]
        return kernels, training_of("blend", task, config, tuned=True)
    if name in (AUTO, TREELESS):
        return _auto(task, config, with_trees=name == AUTO and has_parser)
    if name in (SELECTED, SELECTED_WITHOUT_ENCODER):
        raise InputError(f"{name} is a run's best model; scores.tsv says which it stands for")
    prefix, _, rest = name.partition("_")
    if not prefix or prefix not in {learner.prefix for learner in LEARNERS.values()}:
        prefix, rest = "", name
    listed = config["combinations"].get(rest) if prefix == "ridge" else None
    try:
        kernels = [kernel_spec(each, task, config) for each in listed or rest.split("+")]
    except InputError:
        if close := get_close_matches(name, config["combinations"], n=1, cutoff=0.8):
            raise InputError(f"unknown model {name!r}; did you mean {close[0]!r}?") from None
        raise
    if len({kernel.name for kernel in kernels}) < len(kernels):
        raise InputError(f"{name!r} names a kernel twice")
    if len(kernels) > 1 and not prefix and any(each.is_several_features for each in kernels):
        raise InputError(f"{name!r} adds kernels that give several features; name a learner")
    learner = _learner(name, prefix, task, [kernel.output for kernel in kernels])
    if LEARNERS[learner].takes == "matrix":
        kernels = [kernel._replace(output="matrix") for kernel in kernels]
    training = training_of(learner, task, config, name.startswith("tuned_"))
    return kernels, _for_kernels(training, kernels, plain_sum=not prefix)


def _learner(name: str, prefix: str, task: Task, outputs: Sequence[str]) -> str:
    """The learner that a name's prefix stands for. Without a usual one, it is ridge regression."""
    if outputs != ["vectors"] or prefix or not LEARNERS["linear_svm"].suits(task):
        outputs = ["matrix" if output == "vectors" else output for output in outputs]
    suited = {key: each for key, each in LEARNERS.items() if each.suits(task)}
    for wanted in (prefix, prefix or "ridge"):
        for key, learner in suited.items():
            if learner.prefix == wanted and {learner.takes} == set(outputs):
                return key
    if len(set(outputs)) > 1:
        advice = "its kernels are of two kinds, so list them under 'combinations'"
    elif "matrix" in outputs:
        advice = f"leave out {prefix}_"
    elif bags := bag_of_words(task):
        advice = f"write {bags}+{name.removeprefix(prefix and f'{prefix}_').removeprefix('bow+')}"
    else:
        advice = "take kernels between pairs, such as word_edits"
    raise InputError(f"{name!r} is no model for {task.rows}; {advice}")


def _learner_of_features(task: Task) -> str | None:
    each = LEARNERS.items()
    return next((k for k, v in each if v.suits(task) and v.takes == "features" and v.prefix), None)


def _for_kernels(
    training: Training, kernels: Sequence[KernelSpec | Part], plain_sum: bool
) -> Training:
    grid = dict(training.grid)
    if training.leaves_one_out:
        grid["shares"] = {kernel.name: 1.0 for kernel in kernels}
    if plain_sum and len(kernels) > 1 and training.learner != "svm":  # which always adds them
        grid["plain_sum"] = True
    return training._replace(grid=grid)


def _auto(task: Task, config: Config, with_trees: bool) -> tuple[list[KernelSpec], Training]:
    """Ridge regression on the kernels that have a share, and then on the candidates for one."""
    section = config["auto"][task.row.auto] if task.row.auto else config["auto"]
    listed = section["shares"], section["candidates"]
    specs = {name: kernel_spec(name, task, config) for own in listed for name in own if own[name]}
    kernels = [
        spec._replace(sample=config["ridge"]["rows"])
        for spec in specs.values()
        if with_trees or spec.form in UNPARSED
    ]
    shares, candidates = (
        {k.name: own[k.name] for k in kernels if own.get(k.name)} for own in listed
    )
    if not shares:
        raise InputError("config key 'auto': no kernel has a share")
    if other := next((each.name for each in kernels if each.output != "matrix"), None):
        raise InputError(f"config key 'auto': {other} gives vectors, and no matrix")
    training = training_of("ridge", task, config)
    return kernels, training._replace(
        grid=training.grid | {"shares": shares, "candidates": candidates},
        label_names=config["auto"]["label_names"] and task.row == TEXT and not task.scored,
        familiar={name: share for name, share in section.get("familiar", {}).items() if share},
        exact_tokens=section.get("exact_tokens"),
        word_weights=config["auto"]["word_weights"] and task == TEXT_CLASSES,
    )


def _overridden(
    name: str, kernels: list[KernelSpec], config: Config, given: dict[str, Any]
) -> list[KernelSpec]:
    """The kernels with the user's options. An option that none of them has is an error."""
    has_encoder = any(kernel.needs_encoder for kernel in kernels)
    if "encoder" in given and "space" in given and not has_encoder:
        raise InputError("give --space or --encoder, not both")
    is_sum = name.split("+") == [kernel.name for kernel in kernels]
    if "encoder" in given and "space" not in given and (is_sum or not has_encoder):
        kernels = [with_encoder(kernel, config) for kernel in kernels]
    kernels = [with_options(kernel, given) for kernel in kernels]
    used = {key for kernel in kernels for key in kernel.options}
    for key in _OF_INPUTS:
        used |= {key} if any(getattr(kernel, f"needs_{key}") for kernel in kernels) else set()
    if unused := given.keys() - used:
        option = min(unused)
        user = {"layer": "ctx_sptk_lct", "prefix": "ctx_sptk_lct", "matrices": "fadd"}
        flag = option.replace("prefix", "encoder-prefix").replace("_", "-")
        raise InputError(
            f"{name} has no use for --{flag}; leave that out, or name a model that has, such as "
            f"--model {user.get(option, 'sptk_lct')}"
        )
    return kernels


def _of_objects(
    model: Any, form: str | None, task: Task, config: Config
) -> tuple[list[Part], Training]:
    """Take a Kernel for texts; and for pairs a PairKernel, or a list of features for an SVM."""
    if task.width == 1:
        parts = [part_of(require_kernel(model), form, task)]
    elif isinstance(model, list | tuple | PairKernel):
        each = [model] if isinstance(model, PairKernel) else model
        listed = (x if isinstance(x, tuple) else (x, None) for x in each)
        parts = [part_of(kernel, own, task) for kernel, own in listed]
    else:
        raise TypeError(f"kernels must be a list, such as [PTK()], or a PairKernel, not {model!r}")
    if [part.output for part in parts] == ["matrix"]:
        learner = _learner("", "", task, ["matrix"])
    elif any(part.output == "matrix" for part in parts):
        raise InputError("a PairKernel must be the only kernel; to sum several, name them")
    elif learner := _learner_of_features(task) or "":
        parts = [_bags(task), *parts]
    else:
        raise InputError(f"for {task.rows}, give a PairKernel or name a model, such as auto")
    return parts, _for_kernels(training_of(learner, task, config), parts, plain_sum=False)


def part_of(kernel: Any, form: str | None, task: Task) -> Part:
    """A user's kernel as a model's part. Without a form, it gets the one that it can use."""
    between_pairs = isinstance(kernel, PairKernel)
    leaves = (kernel if between_pairs else require_kernel(kernel))._leaves()
    forms = ("grct", "cgrct") if any(leaf._WANTS_WORD_ORDER for leaf in leaves) else task.row.forms
    form = form or forms[any(isinstance(leaf, CSPTK) for leaf in leaves)]
    output: Any = "matrix" if task.width == 1 or between_pairs else "features"
    return Part("kernel", kernel, form, output, width=task.width)


def given_kernels(spec: ModelSpec) -> list[tuple[Any, str]] | None:
    """The kernels and forms from which `resolve` made this spec, if it was given no name."""
    parts = [part for part in spec.parts if part.name != "bow"]
    if spec.name or spec.training.task.row.entities or not all(p.form in FORMS for p in parts):
        return None
    return [(part.kernel, part.form) for part in parts]


def _bags(task: Task) -> Part:
    output: Any = "matrix" if task.width == 1 else "features"
    return Part("bow", KERNELS["bow"].cls(), LEMMAS, output, width=task.width)


def _with_settings(spec: ModelSpec, **given: Any) -> Training:
    training, task = spec.training, spec.training.task
    if "metric" in given and given["metric"] not in task.target.metrics:
        raise InputError(f"the metric {given['metric']} is not for {task.rows}")
    for option in given.keys() & {"class_weight", "abstain"}:
        task.require(option)
    if not 0 <= given.get("abstain", 0) < 1:
        raise InputError(f"abstain is a share below 1, such as 0.05, not {given['abstain']}")
    if given.get("folds", training.folds) != training.folds and training.leaves_one_out:
        log.warning(
            "%s leaves out each row in turn, so folds have no effect on few rows", spec.title
        )
    training = training.with_landmarks(given.pop("landmarks", None))
    own = {key: given.pop(key) for key in _OF_TRAINING if key in given}
    if foreign := given.keys() - training.grid.keys():
        raise InputError(f"{spec.title} has no setting {min(foreign)}")
    return training._replace(grid=training.grid | given, **own)
