"""From a config to every file that the workflow makes, with what it needs and how it is made."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from treekernels.errors import InputError, located
from treekernels.kernels.composition import OPERATORS
from treekernels.learning.published import PUBLISHED
from treekernels.pipeline.config import Config
from treekernels.pipeline.demands import gram_shards
from treekernels.pipeline.forecast import Matrices
from treekernels.pipeline.model_names import BOW, check_per_kernel, kernel_spec, split_model
from treekernels.pipeline.references import References
from treekernels.pipeline.steps import Steps
from treekernels.pipeline.tasks import Task
from treekernels.space.work import counting_shards, reading_shards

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
    "score_space": "space_scores.tsv",
    "record_provenance": "provenance.json",
    "write_tables": "tables.txt",
    "write_report": "report.html",
}


class Plan:
    def __init__(self, config: Config, name: str | None) -> None:
        self.config = config
        self.tasks = [key for key, task in config["tasks"].items() if task is not None]
        if not self.tasks:
            raise InputError("config key 'tasks': every task is switched off")
        taken = {"stages", *PUBLISHED, *FINAL.values()}
        if name in taken or (not name and "stages" in self.tasks):
            raise InputError(f"results/{name or 'stages'} has another use; choose another name")
        for operator, options in config["composition"].items():
            with located(f"config key 'composition.{operator}'"):
                OPERATORS[operator](**options)
        for kernel, options in config["per_kernel"].items():
            with located(f"config key 'per_kernel.{kernel}'"):
                check_per_kernel(kernel, options)
        self.folder = f"results/{name}" if name else "results"
        self.steps = Steps(SHARED | {rule: f"{self.folder}/{path}" for rule, path in FINAL.items()})
        self._named = References(config, self.steps)
        self._used_space: str | None = None
        self._used_parser: str | None = None
        self.matrices: list[Matrices] = []
        self._report()
        self.steps.known.save()
        # Snakemake makes a deleted file again only if it is a target.
        shared = ("resources/", "results/stages/")
        self.targets = [p for p in self.steps if p == self._used_parser or not p.startswith(shared)]

    def _shards(self, section: str, files: list[str], worth: Callable[[Sequence[str]], int]) -> int:
        """A declared input has no size here: it may not be fetched yet, and plans must agree."""
        count = self.config[section]["shards"]
        return worth([f for f in files if f in self.steps.checksums]) if count == "auto" else count

    def _counts(self) -> str:
        files, settings = self._named.corpus(), self.config["space"]
        corpus = self.steps.sharded(
            ("read_corpus", "merge_corpus"),
            "corpus",
            self._shards("corpus", files, reading_shards),
            files=files,
            language=self.config["corpus"]["language"] or self.config["language"],
        )
        return self.steps.sharded(
            ("count_shard", "merge_counts"),
            f"window{settings['window']}",
            self._shards("corpus", files, counting_shards),
            {"corpus": corpus},
            corpus=corpus,
            **{key: settings[key] for key in ("window", "min_count", "features")},
        )

    @cached_property
    def _space(self) -> str:
        settings = self.config["space"]
        if settings["vectors"]:
            vectors = self._named.file(settings["vectors"], "space.vectors", Path.exists)
            space = self.steps.shared("import_space", "imported", vectors=vectors)
        else:
            space = self.steps.shared(
                "build_space",
                f"dim{settings['dim']}",
                counts=self._counts(),
                seed=self.config["seed"],
                **{key: settings[key] for key in ("dim", "context_power", "singular_power")},
            )
        self._used_space = space
        return space

    @cached_property
    def _parser(self) -> str:
        names = self.config["parser"]
        names = [names] if isinstance(names, str) else names
        language = {"language": self.config["stanza"]["language"] or self.config["language"]}
        candidates = [[name, self.config[name] | language] for name in names]
        for _, settings in candidates:
            if settings["folder"] and (folder := Path(settings["folder"]).expanduser()).is_dir():
                settings["folder"] = self.steps.user_file(folder)
        parser = self.steps.shared("choose_parser", "-".join(names), candidates=candidates)
        self._used_parser = parser
        return parser

    def _kernel_values(self, task: Task, name: str, dataset: str, parses: str, shards: int) -> str:
        """A matrix of the task's texts, or one value for each of its pairs."""
        spec, pairs = kernel_spec(name, self.config), task.shape.pairs
        columns: dict[str, Any] = {}
        if not pairs and (count := task.landmarks):
            columns["landmarks"] = {"dataset": dataset, "count": count, "seed": self.config["seed"]}
        if spec == BOW:
            bags = {"parses": parses, "pairs": pairs, **columns}
            return self.steps.shared("compare_bags", task.name, **bags)
        form, label = spec["form"], f"{task.name}-{name}"
        trees = self.steps.shared(
            "build_trees", f"{task.name}-{form}", parses=parses, form=form, **self.config["trees"]
        )
        space = None if spec["type"] == "ptk" else self._space
        arguments = {"trees": trees, "kernel": spec, "space": space, **columns}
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
            specs = [kernel_spec(kernel, self.config) for kernel in kernels]
            learner = task.learner(name)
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
            parses = self.steps.shared("parse_dataset", name, dataset=dataset, parser=self._parser)
        worth = partial(gram_shards, given=shape.given, landmarks=task.landmarks)
        shards = self._shards("gram", list(task.files.values()), worth)
        models = {model: self._model(task, model, dataset, parses, shards) for model in task.models}
        if not shape.pairs:
            paths = [self.steps[made["model"]].arguments["values"][0] for made in models.values()]
            sharded = {path: "shards" in self.steps[path].arguments for path in paths}
            threads, folds = self.config["gram"]["threads"], self.config["svm"]["folds"]
            self.matrices.append(Matrices(task, sharded, shards, threads, folds))
        scores = self.steps.final(
            "score_task",
            {"task": name},
            predictions={model: made["predictions"] for model, made in models.items()},
            metric="pearson" if shape.scored else "accuracy",
            published=PUBLISHED.get(name, {}) if "test" in task.files else {},
            seed=self.config["seed"],
        )
        return {"dataset": dataset, "parses": parses, "models": models, "scores": scores}

    def _report(self) -> None:
        settings = self.config["tasks"]
        tasks = {
            name: self._task(Task.of(name, settings[name], self._named)) for name in self.tasks
        }
        scores = {name: task["scores"] for name, task in tasks.items()}
        ratings = {
            name: self._named.file(file, f"space.ratings.{name}")
            for name, file in self.config["space"]["ratings"].items()
        }
        space_scores = None
        if ratings:
            space_scores = self.steps.final("score_space", {}, space=self._space, ratings=ratings)
        provenance = self.steps.final(
            "record_provenance",
            {},
            config=dict(self.config),
            checksums=self._named.fetched | self.steps.checksums,
            results=list(filter(None, [*scores.values(), space_scores])),
            parser=self._used_parser,
            space=self._used_space,
        )
        shown = {"provenance": provenance, "space_scores": space_scores}
        self.steps.final("write_report", {}, tasks=tasks, **shown)
        without_test = [name for name in self.tasks if not settings[name].get("test")]
        self.steps.final("write_tables", {}, scores=scores, without_test=without_test, **shown)
