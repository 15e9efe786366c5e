"""From a kernel's name to the steps that give its values on a task."""

from functools import partial
from typing import Any, NamedTuple

from treekernels.pipeline import model_names as names
from treekernels.pipeline.config import Config
from treekernels.pipeline.demands import encoding_shards, gram_shards
from treekernels.pipeline.ingredients import Ingredients
from treekernels.pipeline.tasks import Task
from treekernels.utils.errors import InputError


class Source(NamedTuple):
    """A task's texts. Tasks that differ only in their labels share the first one's."""

    name: str
    dataset: str
    parses: str


class Values(NamedTuple):
    path: str
    spec: names.Spec
    kind: str  # "matrix", "vectors", or a pair's "features"
    tuned: str | None


class ValuePlan:
    def __init__(
        self, config: Config, shared: Ingredients, task: Task, dataset: str, source: Source
    ) -> None:
        self._config, self._shared, self._steps = config, shared, shared.steps
        self._task, self._dataset, self._source = task, dataset, source
        worth = partial(gram_shards, given=task.shape.given, landmarks=task.landmarks)
        self.shards = shared.shards("gram", list(task.files.values()), worth)

    def of(self, name: str) -> Values:
        spec, steps, source = self._spec(name), self._steps, self._source
        kind, further = self._kind(name, spec), dict[str, Any]()
        if kind == "matrix" and not self._task.shape.pairs and (count := self._task.landmarks):
            seed = self._config["seed"]
            further["landmarks"] = {"dataset": source.dataset, "count": count, "seed": seed}
        if spec == names.BOW and not name.startswith("tuned_"):
            bags = {"parses": source.parses, "pairs": self._task.shape.pairs, **further}
            return Values(steps.shared("compare_bags", source.name, **bags), spec, kind, None)

        label, arguments = f"{source.name}-{name}", self._arguments(spec)
        if name.startswith("tuned_"):
            further["tuned"] = self._tuned(name, arguments)
        arguments |= further
        if spec["type"] not in names.KERNELS or names.is_between_pairs(spec):
            path = steps.shared("compare_texts", label, dataset=source.dataset, **arguments)
        elif self._task.shape.pairs:
            path = steps.shared("compare_pairs", label, **arguments)
        else:
            path = steps.sharded(("compute_shard", "merge_shards"), label, self.shards, **arguments)
        return Values(path, spec, kind, further.get("tuned"))

    def _spec(self, name: str) -> names.Spec:
        spec = names.kernel_spec(name.removeprefix("tuned_"), self._config)
        if "file" in (operator := spec.get("composition", {})):
            operator["file"] = self._shared.named.file(operator["file"], "composition")
        return spec

    def _kind(self, name: str, spec: names.Spec) -> str:
        if self._task.shape.pairs:
            return "matrix" if names.is_between_pairs(spec) else "features"
        if names.is_between_pairs(spec) or spec["type"].startswith("align_"):
            raise InputError(f"{name!r} is for pairs, but this task classifies texts")
        return "vectors" if names.gives_vectors(spec) else "matrix"

    def _arguments(self, spec: names.Spec) -> dict[str, Any]:
        source, contextual = self._source, names.needs_encoder(spec)
        settings = self._config["trees"] | ({"contexts": True} if contextual else {})
        trees = spec.get("form") and self._steps.shared(
            "build_trees",
            f"{source.name}-{spec['form']}",
            parses=source.parses,
            form=spec["form"],
            **settings,
        )
        space = self._shared.space if names.needs_space(spec) else None
        arguments = {"trees": trees, "kernel": spec, "space": space}
        if contextual:
            arguments["space"] = self._encodings()
        if names.needs_matrices(spec):
            arguments["matrices"] = self._shared.matrices
        return arguments

    def _encodings(self) -> str:
        if self._task.shape.given == "trees":
            raise InputError("an encoder needs texts or parses, but this task's file gives trees")
        return self._steps.sharded(
            ("encode_shard", "merge_encodings"),
            self._source.name,
            self._shared.shards("encoder", list(self._task.files.values()), encoding_shards),
            dataset=self._source.dataset,
            parses=self._source.parses,
            encoder=self._shared.encoder,
            layers=self._shared.layers,
        )

    def _tuned(self, name: str, arguments: dict[str, Any]) -> str:
        spec, tuning = arguments["kernel"], self._config["tuning"]
        grid = {
            key: line
            for key, line in tuning["kernel"].items()
            if key in spec.get("options", {}) and line
        }
        if self._task.shape.pairs:
            grid.pop("gamma", None)  # a pair's value is the cosine
        if not grid or names.is_between_pairs(spec):
            raise InputError(f"{name!r} has nothing that can be tuned here")
        return self._steps.shared(
            "tune_kernel",
            f"{self._task.name}-{name}",
            dataset=self._dataset,
            grid=grid,
            rows=tuning["rows"],
            folds=self._config["svm"]["folds"],
            seed=self._config["seed"],
            **arguments,
        )
