"""One task's models, their scores, and what is selected and compared among them."""

from collections.abc import Iterator
from typing import Any

from treekernels.learning.published import PUBLISHED
from treekernels.pipeline.config import Config
from treekernels.pipeline.forecast import Matrices
from treekernels.pipeline.ingredients import Ingredients
from treekernels.pipeline.model_names import needs_encoder, split_model
from treekernels.pipeline.tasks import Task
from treekernels.pipeline.value_plan import Source, ValuePlan, Values
from treekernels.utils.errors import InputError, located

Made = dict[str, str]  # a model's folder, and its predictions


class TaskPlan:
    def __init__(
        self, config: Config, shared: Ingredients, task: Task, sources: dict[str, Source]
    ) -> None:
        """`sources` has the texts of the tasks so far, and gains this one's."""
        self._config, self._steps, self.task = config, shared.steps, task
        self._dataset = parses = self._steps.shared(
            "read_dataset", task.name, layout=task.layout, shape=list(task.shape), **task.files
        )
        if task.texts not in sources:
            if task.shape.given == "texts":
                parsing = {"dataset": self._dataset, "parser": shared.parser}
                parses = self._steps.shared("parse_dataset", task.name, **parsing)
            sources[task.texts] = Source(task.name, self._dataset, parses)
        self._source = sources[task.texts]
        self._plan = ValuePlan(config, shared, task, self._dataset, self._source)
        self._values: dict[str, dict[str, Values]] = {}  # by model, and then by kernel
        self._learners: dict[str, str | None] = {}
        with located(f"config key 'tasks.{task.name}.models'"):
            models = {name: self._model(name) for name in task.models}
        self.results = self._results(models)

    @property
    def is_cross_validated(self) -> bool:
        return "test" not in self.task.files and any(self._learners.values())

    def matrices(self) -> Iterator[Matrices]:
        """For the forecast, by their width."""
        widths: dict[int | None, dict[str, bool]] = {}
        for path, spec, kind, _ in (v for own in self._values.values() for v in own.values()):
            dim = spec.get("distributed", self._config["space"])["dim"]
            if kind != "features":
                sharded = widths.setdefault(dim if kind == "vectors" else None, {})
                sharded[path] = "shards" in self._steps[path].arguments
        threads, folds = self._config["gram"]["threads"], self._config["svm"]["folds"]
        for dim, sharded in widths.items():
            yield Matrices(self.task, sharded, self._plan.shards, threads, folds, dim)

    def _model(self, name: str) -> Made:
        combined = self._config["combinations"].get(name)
        own = {kernel: self._plan.of(kernel) for kernel in combined or split_model(name)[1]}
        learner = "blend" if combined else self.task.learner(name, [v.kind for v in own.values()])
        self._values[name], self._learners[name] = own, learner
        data = {"dataset": self._dataset, "values": [values.path for values in own.values()]}
        training = self._blending(name) if combined else {"search": self._search(name, learner)}
        task = self.task.name
        trained = learner and self._steps.shared(
            "train_model", f"{task}-{name}", task=task, learner=learner, **training, **data
        )
        return self._stored(
            name,
            data["values"],
            trained=trained,
            kernels=[values.spec for values in own.values()],
            tuned={kernel: values.tuned for kernel, values in own.items() if values.tuned},
            **data,
        )

    def _stored(self, name: str, paths: Any, /, **arguments: Any) -> Made:
        wildcards = {"task": self.task.name, "model": name}
        model = self._steps.final("store_model", wildcards, **arguments)
        predicting = {"model": model, "dataset": self._dataset, "values": paths}
        return {
            "model": model,
            "predictions": self._steps.final("predict", wildcards, **predicting),
        }

    def _search(self, name: str, learner: str | None) -> dict[str, Any]:
        config = self._config
        search = {**config["svr" if learner == "svr" else "svm"], "seed": config["seed"]}
        if not self.task.shape.pairs:
            del search["gamma"]
            if name.startswith("tuned_"):
                search["class_weight"] = config["tuning"]["class_weight"]
        elif self.task.landmarks:
            search["landmarks"] = self.task.landmarks
        return search

    def _blending(self, name: str) -> dict[str, Any]:
        """The arguments for training on a weighted sum of a model's kernels."""
        if self.task.landmarks:
            raise InputError(f"a combination or a curve, as of {name!r}, cannot take landmarks")
        tuning = self._config["tuning"]
        search = dict(self._config["svr" if self.task.shape.scored else "svm"])
        del search["gamma"]
        if not self.task.shape.scored:
            tuned = name in self._config["combinations"] or name.startswith("tuned_")
            search["class_weight"] = tuning["class_weight"] if tuned else [0]
        used = ["rows", "weight", "gamma"] if self.task.shape.pairs else ["rows", "weight"]
        search["tuning"] = {key: tuning[key] for key in used}
        kinds = {kernel: values.kind for kernel, values in self._values[name].items()}
        return {"search": search | {"seed": self._config["seed"]}, "kinds": kinds}

    def _selections(self, models: dict[str, Made]) -> dict[str, Made]:
        static = [
            name
            for name, own in self._values.items()
            if not any(needs_encoder(values.spec) for values in own.values())
        ]
        return {
            selection: self._stored(
                selection,
                [values.path for name in names for values in self._values[name].values()],
                among={name: models[name]["model"] for name in names},
            )
            for selection, names in (("selected", list(models)), ("selected_ppmi", static))
            if names
        }

    def _curves(self) -> str | None:
        task, curves = self.task, {}
        for name in task.curves:
            with located(f"config key 'tasks.{task.name}.curves'"):
                if name not in self._values:
                    raise InputError(f"{name!r} is not among the task's models")
                curves[name] = self._steps.shared(
                    "trace_curve",
                    f"{task.name}-{name}",
                    dataset=self._dataset,
                    values=[values.path for values in self._values[name].values()],
                    metric=task.metric,
                    **self._blending(name),
                    **self._config["curves"],
                )
        wildcards = {"task": task.name}
        return self._steps.final("collect_curves", wildcards, curves=curves) if curves else None

    def _results(self, models: dict[str, Made]) -> dict[str, Any]:
        task, select = self.task, self._config["tuning"]["select"]
        models |= self._selections(models) if select else {}
        wildcards = {"task": task.name}
        scoring: dict[str, Any] = {"metric": task.metric, "seed": self._config["seed"]}
        scoring["predictions"] = {name: made["predictions"] for name, made in models.items()}
        if select:
            scoring["comparisons"] = self._steps.final("compare_models", wildcards, **scoring)
            scoring["models"] = {name: made["model"] for name, made in models.items()}
        published = PUBLISHED.get(task.name, {}) if "test" in task.files else {}
        return {
            "dataset": self._dataset,
            "parses": self._source.parses,
            "models": models,
            "scores": self._steps.final("score_task", wildcards, published=published, **scoring),
            "curves": self._curves(),
        }
