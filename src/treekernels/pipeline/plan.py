"""From a config to every file that the workflow makes, with what it needs and how it is made."""

from functools import partial
from typing import Any

from treekernels.errors import InputError, located
from treekernels.learning.published import PUBLISHED
from treekernels.pipeline import model_names
from treekernels.pipeline.config import Config
from treekernels.pipeline.demands import gram_shards
from treekernels.pipeline.forecast import Matrices
from treekernels.pipeline.ingredients import Ingredients
from treekernels.pipeline.model_names import BOW, Spec, gives_vectors, kernel_spec, split_model
from treekernels.pipeline.references import References
from treekernels.pipeline.steps import Steps
from treekernels.pipeline.tasks import Task

SHARED = {
    "fetch_input": "resources/inputs/{key}",
    "choose_parser": "resources/parsers/{key}.json",
    "read_corpus": "results/stages/corpus_shards/{key}",
    "merge_corpus": "results/stages/corpora/{key}",
    "count_shard": "results/stages/count_shards/{key}",
    "merge_counts": "results/stages/counts/{key}",
    "build_space": "results/stages/spaces/{key}",
    "import_space": "results/stages/vectors/{key}",
    "read_dataset": "results/stages/datasets/{key}.json",
    "parse_dataset": "results/stages/parses/{key}.conllu",
    "build_trees": "results/stages/trees/{key}.jsonl",
    "sample_corpus": "results/stages/samples/{key}.json",
    "learn_matrices": "results/stages/matrices/{key}",
    "compare_bags": "results/stages/bow/{key}",
    "compute_shard": "results/stages/shards/{key}",
    "merge_shards": "results/stages/grams/{key}",
    "compare_pairs": "results/stages/pairs/{key}",
    "train_model": "results/stages/trained/{key}",
}
FINAL = {
    "store_model": "{task}/models/{model}",
    "predict": "{task}/predictions/{model}.tsv",
    "score_task": "{task}/scores.tsv",
    "store_matrices": "full_additive",
    "score_space": "space_scores.tsv",
    "record_provenance": "provenance.json",
    "write_tables": "tables.txt",
    "write_report": "report.html",
}


class Plan:
    def __init__(self, config: Config, name: str | None) -> None:
        self.config = config
        self.folder = f"results/{name}" if name else "results"
        self.steps = Steps(SHARED | {rule: f"{self.folder}/{path}" for rule, path in FINAL.items()})
        self._named = References(config, self.steps)
        self._shared = Ingredients(config, self.steps, self._named)
        self.tasks, self.notices = self._named.possible_tasks()
        if not self.tasks:
            reasons = "; ".join(self.notices) or "every task is switched off"
            raise InputError(f"config key 'tasks': {reasons}")
        if name in {"stages", *PUBLISHED, *FINAL.values()}:
            raise InputError(f"results/{name} has another use; choose another name")
        if taken := {*self.tasks} & {*FINAL.values(), name or "stages"} - {name}:
            raise InputError(f"{self.folder}/{min(taken)} has another use; rename that task")
        self._check_options()
        self.matrices: list[Matrices] = []
        self._report()
        self.steps.known.save()
        # Snakemake makes a deleted file again only if it is a target.
        shared, parser = ("resources/", "results/stages/"), self._shared.used("parser")
        self.targets = [p for p in self.steps if p == parser or not p.startswith(shared)]

    def _check_options(self) -> None:
        for name in self.config["composition"]:
            with located(f"config key 'composition.{name}'"):
                if "file" not in (spec := model_names.operator_spec(name, self.config)):
                    model_names.make_operator(spec)
        for kernel, options in self.config["per_kernel"].items():
            with located(f"config key 'per_kernel.{kernel}'"):
                model_names.check_per_kernel(kernel, options)

    def _spec(self, name: str) -> Spec:
        spec = kernel_spec(name, self.config)
        if "file" in (operator := spec.get("composition", {})):
            operator["file"] = self._named.file(operator["file"], "composition")
        return spec

    def _kernel_values(self, task: Task, name: str, dataset: str, parses: str, shards: int) -> str:
        """A matrix of the task's texts, or one value for each of its pairs."""
        spec, pairs = self._spec(name), task.shape.pairs
        further: dict[str, Any] = {}
        if not pairs and not gives_vectors(spec) and (count := task.landmarks):
            further["landmarks"] = {"dataset": dataset, "count": count, "seed": self.config["seed"]}
        if spec == BOW:
            bags = {"parses": parses, "pairs": pairs, **further}
            return self.steps.shared("compare_bags", task.name, **bags)
        form, label = spec["form"], f"{task.name}-{name}"
        trees = self.steps.shared(
            "build_trees", f"{task.name}-{form}", parses=parses, form=form, **self.config["trees"]
        )
        if model_names.needs_matrices(spec):
            further["matrices"] = self._shared.matrices
        space = self._shared.space if model_names.needs_space(spec) else None
        arguments = {"trees": trees, "kernel": spec, "space": space, **further}
        if pairs:
            return self.steps.shared("compare_pairs", label, **arguments)
        return self.steps.sharded(("compute_shard", "merge_shards"), label, shards, **arguments)

    def _search(self, task: Task, learner: str) -> dict[str, Any]:
        search = {**self.config["svr" if learner == "svr" else "svm"], "seed": self.config["seed"]}
        if not task.shape.pairs:
            del search["gamma"]
        elif task.landmarks:
            search["landmarks"] = task.landmarks
        return search

    def _model(
        self, task: Task, name: str, dataset: str, parses: str, shards: int
    ) -> dict[str, str]:
        kernels = split_model(name)[1]
        with located(f"config key 'tasks.{task.name}.models'"):
            specs = list(map(self._spec, kernels))
            learner = task.learner(name, gives_vectors(specs[0]))
        values = [self._kernel_values(task, kernel, dataset, parses, shards) for kernel in kernels]
        wildcards, data = {"task": task.name, "model": name}, {"dataset": dataset, "values": values}
        trained = learner and self.steps.shared(
            "train_model",
            f"{task.name}-{name}",
            task=task.name,
            learner=learner,
            search=self._search(task, learner),
            **data,
        )
        model = self.steps.final("store_model", wildcards, trained=trained, kernels=specs, **data)
        predictions = self.steps.final("predict", wildcards, model=model, **data)
        return {"model": model, "predictions": predictions}

    def _task(self, task: Task) -> dict[str, Any]:
        name, shape = task.name, task.shape
        dataset = parses = self.steps.shared(
            "read_dataset", name, layout=task.layout, shape=list(shape), **task.files
        )
        if shape.given == "texts":
            parses = self.steps.shared(
                "parse_dataset", name, dataset=dataset, parser=self._shared.parser
            )
        worth = partial(gram_shards, given=shape.given, landmarks=task.landmarks)
        shards = self._shared.shards("gram", list(task.files.values()), worth)
        models = {model: self._model(task, model, dataset, parses, shards) for model in task.models}
        if not shape.pairs:
            self._foresee(task, [made["model"] for made in models.values()], shards)
        scores = self.steps.final(
            "score_task",
            {"task": name},
            predictions={model: made["predictions"] for model, made in models.items()},
            metric=task.metric,
            published=PUBLISHED.get(name, {}) if "test" in task.files else {},
            seed=self.config["seed"],
        )
        return {"dataset": dataset, "parses": parses, "models": models, "scores": scores}

    def _foresee(self, task: Task, models: list[str], shards: int) -> None:
        """Note the task's matrices for the forecast, by their width."""
        widths: dict[int | None, dict[str, bool]] = {}
        for model in models:
            [spec], [path] = (self.steps[model].arguments[key] for key in ("kernels", "values"))
            dim = spec.get("distributed", self.config["space"])["dim"]
            sharded = widths.setdefault(dim if gives_vectors(spec) else None, {})
            sharded[path] = "shards" in self.steps[path].arguments
        threads, folds = self.config["gram"]["threads"], self.config["svm"]["folds"]
        for dim, sharded in widths.items():
            self.matrices.append(Matrices(task, sharded, shards, threads, folds, dim))

    def _report(self) -> None:
        settings = self.config["tasks"]
        planned = {name: Task.of(name, settings[name], self._named) for name in self.tasks}
        tasks = {name: self._task(task) for name, task in planned.items()}
        scores = {name: task["scores"] for name, task in tasks.items()}
        ratings = {
            name: self._named.file(file, f"space.ratings.{name}")
            for name, file in self.config["space"]["ratings"].items()
        }
        space_scores = None
        if ratings:
            space_scores = self.steps.final(
                "score_space", {}, space=self._shared.space, ratings=ratings
            )
        provenance = self.steps.final(
            "record_provenance",
            {},
            config=dict(self.config),
            checksums=self._named.fetched | self.steps.checksums,
            results=list(filter(None, [*scores.values(), space_scores])),
            parser=self._shared.used("parser"),
            space=self._shared.used("space"),
        )
        learnt = self._shared.used("matrices")
        matrices = learnt and self.steps.final("store_matrices", {}, matrices=learnt)
        shown = {"provenance": provenance, "space_scores": space_scores, "matrices": matrices}
        self.steps.final("write_report", {}, tasks=tasks, **shown)
        without_test = [name for name, task in planned.items() if task.is_cross_validated]
        self.steps.final("write_tables", {}, scores=scores, without_test=without_test, **shown)
