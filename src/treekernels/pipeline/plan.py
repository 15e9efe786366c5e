"""From a config to every file that the workflow makes, with what it needs and how it is made."""

from treekernels.learning.published import PUBLISHED
from treekernels.pipeline import model_names
from treekernels.pipeline.config import Config
from treekernels.pipeline.ingredients import Ingredients
from treekernels.pipeline.references import References
from treekernels.pipeline.steps import Steps
from treekernels.pipeline.task_plan import TaskPlan
from treekernels.pipeline.tasks import Task
from treekernels.pipeline.value_plan import Source
from treekernels.utils.errors import InputError, located

SHARED = {
    "fetch_input": "resources/inputs/{key}",
    "choose_parser": "resources/parsers/{key}.json",
    "fetch_encoder": "resources/encoders/{key}",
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
    "encode_shard": "results/stages/encoding_shards/{key}",
    "merge_encodings": "results/stages/encodings/{key}",
    "tune_kernel": "results/stages/tuned/{key}.json",
    "compare_texts": "results/stages/measures/{key}",
    "compare_bags": "results/stages/bow/{key}",
    "compute_shard": "results/stages/shards/{key}",
    "merge_shards": "results/stages/grams/{key}",
    "compare_pairs": "results/stages/pairs/{key}",
    "train_model": "results/stages/trained/{key}",
    "trace_curve": "results/stages/curves/{key}.tsv",
}
FINAL = {
    "store_model": "{task}/models/{model}",
    "predict": "{task}/predictions/{model}.tsv",
    "compare_models": "{task}/comparisons.tsv",
    "collect_curves": "{task}/curves.tsv",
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
        sources: dict[str, Source] = {}
        tasks = (Task.of(name, config["tasks"][name], self._named) for name in self.tasks)
        planned = {task.name: TaskPlan(config, self._shared, task, sources) for task in tasks}
        self.matrices = [matrices for task in planned.values() for matrices in task.matrices()]
        self._report(planned)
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
                model_names.check_per_kernel(kernel, options, self.config)

    def _report(self, planned: dict[str, TaskPlan]) -> None:
        tasks = {name: task.results for name, task in planned.items()}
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
            encoder=self._shared.used("encoder"),
        )
        learnt = self._shared.used("matrices")
        matrices = learnt and self.steps.final("store_matrices", {}, matrices=learnt)
        shown = {"provenance": provenance, "space_scores": space_scores, "matrices": matrices}
        self.steps.final("write_report", {}, tasks=tasks, **shown)
        without_test = [name for name, task in planned.items() if task.is_cross_validated]
        self.steps.final("write_tables", {}, scores=scores, without_test=without_test, **shown)
