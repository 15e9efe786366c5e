"""From a config to every file that the workflow makes, with what it needs and how it is made.

A shared file is named by a digest of its stage's arguments. Those hold the names of the files
before it, so a name stands for every setting upstream, and configs never overwrite each other.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from treekernels.errors import InputError, located
from treekernels.kernels.composition import OPERATORS
from treekernels.learning.published import PUBLISHED
from treekernels.naming import digest
from treekernels.pipeline.config import Config
from treekernels.pipeline.model_names import BOW, kernel_spec, split_model

SHARED = {
    "input": "resources/inputs/{key}",
    "parser": "resources/parsers/{key}.json",
    "counts": "results/stages/counts/{key}",
    "space": "results/stages/spaces/{key}",
    "dataset": "results/stages/datasets/{key}.json",
    "parses": "results/stages/parses/{key}.conllu",
    "trees": "results/stages/trees/{key}.jsonl",
    "bow": "results/stages/bow/{key}",
    "shard": "results/stages/shards/{key}",
    "gram": "results/stages/grams/{key}",
    "pairs": "results/stages/pairs/{key}",
}
FINAL = {
    "model": "{task}/models/{model}",
    "predictions": "{task}/predictions/{model}.tsv",
    "scores": "{task}/scores.tsv",
    "space_scores": "space_scores.tsv",
    "provenance": "provenance.json",
    "tables": "tables.txt",
    "report": "report.html",
}


class Step(NamedTuple):
    needs: list[str]
    arguments: dict[str, Any]  # of the stage's function


class Plan:
    def __init__(self, config: Config, name: str | None) -> None:
        self.config = config
        self.tasks = {key: task for key, task in config["tasks"].items() if task}
        if not self.tasks:
            raise InputError("config key 'tasks': every task is switched off")
        taken = {"stages", *PUBLISHED, *FINAL.values()}
        if name in taken or (not name and "stages" in self.tasks):
            raise InputError(f"results/{name or 'stages'} has another use; choose another name")
        for operator, options in config["composition"].items():
            with located(f"config key 'composition.{operator}'"):
                OPERATORS[operator](**options)
        self.folder = f"results/{name}" if name else "results"
        self.patterns = SHARED | {stage: f"{self.folder}/{path}" for stage, path in FINAL.items()}
        self.steps: dict[str, Step] = {}
        self._needed_for: dict[str, str] = {}  # a file that a stage reads -> the rule's input
        self._space_files: dict[str, str] = {}
        self._finals: list[str] = []
        self._report()
        # Snakemake makes a deleted file again only if it is a target.
        self.targets = [self._parser(), *self._finals]

    def step(self, stage: str, wildcards: Mapping[str, str]) -> Step:
        path = self.patterns[stage].format(**wildcards)
        if path not in self.steps:
            raise InputError(f"{path} is not a file of this config")
        return self.steps[path]

    def _add(self, stage: str, wildcards: Mapping[str, str], /, **arguments: Any) -> str:
        """Plan one file. It needs every planned or declared file that its arguments name."""
        path = self.patterns[stage].format(**wildcards)
        files = (self._needed_for.get(text) for text in _strings(arguments))
        self.steps[path] = Step(list(dict.fromkeys(filter(None, files))), arguments)
        self._needed_for[path] = path
        if stage in FINAL:
            self._finals.append(path)
        return path

    def _share(self, stage: str, label: str, /, **arguments: Any) -> str:
        return self._add(stage, {"key": f"{label}-{digest(arguments)}"}, **arguments)

    def _file(self, reference: str, key: str) -> str:
        """`name://file` is a file of a declared input; anything else is the user's own."""
        if match := re.fullmatch(r"([\w-]+)://(.+)", reference):
            name, declared = match[1], self.config["inputs"].get(match[1])
            if declared is None:
                raise InputError(f"config key {key!r}: {name!r} is not declared under 'inputs'")
            # Where it comes from is no argument: the checksum settles what it is.
            folder = self._share(
                "input", name, name=name, sha256=declared["sha256"], unpack=declared["unpack"]
            )
            path, needed = f"{folder}/{match[2]}", folder
        else:
            path = needed = Path(reference).expanduser().absolute().as_posix()
            if not Path(path).is_file():
                raise InputError(f"config key {key!r}: there is no file {reference}")
            if Path(path).is_relative_to(Path.cwd()):  # so that the folder can be moved
                needed = Path(path).relative_to(Path.cwd()).as_posix()
                path = f"./{needed}"  # so that `_add` takes no setting for this file's name
        self._needed_for[path] = needed
        return path

    def _space(self) -> str:
        corpus, settings = self.config["corpus"], self.config["space"]
        counts = self._share(
            "counts",
            f"window{settings['window']}",
            files=[self._file(file, "corpus.files") for file in corpus["files"]],
            language=corpus["language"],
            **{key: settings[key] for key in ("window", "min_count", "features")},
        )
        space = self._share(
            "space",
            f"dim{settings['dim']}",
            counts=counts,
            seed=self.config["seed"],
            **{key: settings[key] for key in ("dim", "context_power", "singular_power")},
        )
        self._space_files = {"counts": counts, "space": space}
        return space

    def _parser(self) -> str:
        names = self.config["parser"]
        names = [names] if isinstance(names, str) else names
        candidates = [[name, self.config[name]] for name in names]
        return self._share("parser", "-".join(names), candidates=candidates)

    def _kernel_values(self, task: str, name: str, parses: str, pairs: bool) -> str:
        """A Gram matrix of the task's texts, or one value for each of its pairs."""
        spec = kernel_spec(name, self.config)
        if spec == BOW:
            return self._share("bow", task, parses=parses, pairs=pairs)
        form, label = spec["form"], f"{task}-{name}"
        trees = self._share(
            "trees", f"{task}-{form}", parses=parses, form=form, **self.config["trees"]
        )
        space = None if spec["type"] == "ptk" else self._space()
        arguments = {"trees": trees, "kernel": spec, "space": space}
        if pairs:
            return self._share("pairs", label, **arguments)
        count = self.config["gram"]["shards"]
        shards = [
            self._share("shard", f"{label}-{i + 1}of{count}", shard=i, shards=count, **arguments)
            for i in range(count)
        ]
        return self._share("gram", label, shards=shards)

    def _model(self, task: str, name: str, dataset: str, parses: str) -> dict[str, str]:
        pairs = self.tasks[task]["format"] == "sts"
        is_svr, kernels = split_model(name)
        with located(f"config key 'tasks.{task}.models'"):
            if is_svr and not pairs:
                raise InputError(f"{name!r} scores pairs, but this task classifies texts")
            specs = [kernel_spec(kernel, self.config) for kernel in kernels]
        values = [self._kernel_values(task, kernel, parses, pairs) for kernel in kernels]
        learner = "svr" if is_svr else "unsupervised" if pairs else "svm"
        search = (
            {**self.config[learner], "seed": self.config["seed"]} if learner in self.config else {}
        )
        wildcards, data = {"task": task, "model": name}, {"dataset": dataset, "values": values}
        model = self._add("model", wildcards, learner=learner, search=search, kernels=specs, **data)
        predictions = self._add("predictions", wildcards, model=model, **data)
        return {"model": model, "predictions": predictions}

    def _task(self, name: str) -> dict[str, Any]:
        task = self.tasks[name]
        files = {part: self._file(task[part], f"tasks.{name}.{part}") for part in ("train", "test")}
        dataset = self._share("dataset", name, file_format=task["format"], **files)
        parses = self._share("parses", name, dataset=dataset, parser=self._parser())
        models = {model: self._model(name, model, dataset, parses) for model in task["models"]}
        scores = self._add(
            "scores",
            {"task": name},
            predictions={model: made["predictions"] for model, made in models.items()},
            metric="pearson" if task["format"] == "sts" else "accuracy",
            published=PUBLISHED.get(name, {}),
            seed=self.config["seed"],
        )
        return {"dataset": dataset, "parses": parses, "models": models, "scores": scores}

    def _report(self) -> None:
        tasks = {name: self._task(name) for name in self.tasks}
        ratings = {
            name: self._file(file, f"space.ratings.{name}")
            for name, file in self.config["space"]["ratings"].items()
        }
        space_scores = None
        if ratings:
            space_scores = self._add("space_scores", {}, space=self._space(), ratings=ratings)
        provenance = self._add(
            "provenance", {}, config=dict(self.config), parser=self._parser(), **self._space_files
        )
        scores = {name: task["scores"] for name, task in tasks.items()}
        shown = {"provenance": provenance, "space_scores": space_scores}
        self._add("report", {}, tasks=tasks, **shown)
        self._add("tables", {}, scores=scores, **shown)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | Sequence):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)
