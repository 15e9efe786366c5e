"""The stages of a config's tasks: their data, their kernels' values and their models."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import cached_property
from typing import Any, NamedTuple, cast

from treekernels.data.cells import ANSWER
from treekernels.data.columns import OFFSETS
from treekernels.data.rows import Data, Shape
from treekernels.data.table import Layout, names_in
from treekernels.data.task_files import read_test_file, read_training_files
from treekernels.models.config import ENGLISH_INPUTS, unset_folder
from treekernels.models.language import depends_on_language, named_language
from treekernels.models.learners import Training
from treekernels.models.model import ModelSpec
from treekernels.models.parser import Parser, configured_parser
from treekernels.models.registry import KernelSpec
from treekernels.models.resolve import (
    SELECTED,
    SELECTED_WITHOUT_ENCODER,
    bag_of_words,
    resolve,
    training_of,
)
from treekernels.models.sizing import are_too_many
from treekernels.models.tasks import task_for
from treekernels.pipeline import resources, stages
from treekernels.pipeline.plan import Plan, links_of
from treekernels.pipeline.stages import File, Key
from treekernels.pipeline.user_files import file_behind
from treekernels.report.published import PUBLISHED
from treekernels.space.chunks import text_bytes
from treekernels.trees.forms import ON_TOKENS, TOKENS, UNPARSED
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError, located, without_notices
from treekernels.utils.files import digest

SMALL_TREES_MB = 8
_SMALL_INPUTS = {"nltk", "msrvid"}  # the ways to unpack an input that give only small tasks
_GIVEN = dict.fromkeys(["conllu", "conllu-documents", "phrases"], "parses")
_GIVEN |= {"penn": "trees", "klp": "trees"}
_EXAMPLES: dict[str, Any] = {"texts": "", "parses": [], "trees": {"tree": Tree("S")}}
_KEPT_OPTIONS = "label_separator", "offsets", "raw_labels"  # that a model keeps for later files
_RESULTS = {"full_additive", "space_scores.tsv", "tables.txt", "report.html"}
_RESULTS |= {"provenance.json", "history.json"}


def plan_tasks(plan: Plan, name: str | None) -> tuple[dict[str, "TaskPlan"], list[str]]:
    """Plan the tasks that are switched on. One that lacks its files gets a notice instead."""
    wanted, notices = [], []
    for task, settings in plan.config["tasks"].items():
        train = names_in(settings["train"]) if settings else []
        if lacking := [file for file in train if unset_folder(file, plan.config)]:
            folder, _, file = lacking[0].partition("://")
            notices.append(f"{task} is skipped: set folders.{folder} to where {file} is")
        elif settings:
            wanted.append(task)
    if not wanted:
        raise InputError(
            f"config key 'tasks': {'; '.join(notices) or 'every task is switched off'}"
        )
    if name in {"stages", *PUBLISHED, *_RESULTS}:
        raise InputError(f"results/{name} has another use; choose another name")
    if taken := {*wanted} & (_RESULTS if name else {"stages", *_RESULTS}):
        raise InputError(f"the results' {min(taken)} has another use; rename that task")
    by_texts: dict[str, TextStages] = {}
    return {task: TaskPlan(plan, task, by_texts) for task in wanted}, notices


class TextStages(NamedTuple):
    """The data sets that have a model's texts and its labels."""

    name: str
    texts: Key  # a data set, which may be that of a task with other labels
    labelled: Key


class TaskPlan:
    """One task's files, and the keys of its stages.

    Tasks that differ only in their labels share the first one's texts, through `by_texts`.
    """

    def __init__(self, plan: Plan, name: str, by_texts: dict[str, TextStages]) -> None:
        self._plan, self.name, settings = plan, name, plan.config["tasks"][name]
        self._train = [plan.file(x, f"tasks.{name}.train") for x in names_in(settings["train"])]
        test = plan.file(settings["test"], f"tasks.{name}.test") if settings.get("test") else None
        self._test, self.files = test, [*self._train, *filter(None, [test])]
        self.layout = {
            f.name: settings[f.name]
            for f in fields(Layout)
            if settings.get(f.name) not in (f.default, None, "", {}, [])
        }
        self.labels = [
            plan.file(settings[key], f"tasks.{name}.{key}") if settings.get(key) else None
            for key in ("train_labels", "test_labels")
        ]
        self.shape, example = self._shape()
        self._text_mb = sum(map(text_bytes, links_of(self.files))) / 1e6
        self.trees_mb = resources.TREES_PER_FILE[self.shape.given] * self._text_mb
        self.landmarks, self._own_metric = settings.get("landmarks"), settings.get("metric")
        parser = Parser(split_sentences=settings.get("split_sentences"))
        self._splits = configured_parser(plan.config, parser)._splits
        drawn = settings.get("hold_out"), settings.get("per_class")
        with located(f"config key 'tasks.{name}'"):
            self.kind = task_for(self.shape)
            if drawn[1]:
                self.kind.require("per_class")
        if self.layout.get("format") == "phrases" and self.kind.metric == "pearson":
            self._own_metric = self._own_metric or "spearman"  # as in the literature on them
        self.metric = self._own_metric or self.kind.metric
        self.subset = stages.Subset(*drawn, plan.config["seed"] if any(drawn) else None)
        data = stages.DataSet(self._train, test, self.layout, self.shape, self.subset, *self.labels)
        self.dataset = plan.add(name, data)
        ours = all(f.input and plan[f.input].unpack in ENGLISH_INPUTS for f in self.files)
        as_published = ours and test and not any(drawn) and self._own_metric in (None, "accuracy")
        self.published = PUBLISHED.get(name, {}) if as_published else {}

        columns = self.layout.get("columns", {}).items()
        self._columns = {k: v for k, v in columns if k not in ("label", "score", "group")}
        self._gold_column = dict(columns).get("label") or dict(columns).get("score")
        texts: list[Any] = [
            self._train,
            test,
            self.layout | {"columns": self._columns},
            self.shape.pairs,
        ]
        # Which rows are skipped or drawn depends on their labels.
        skips = (
            self.layout.keys() & {"skip_incomplete", "skip_label"}
            or ANSWER in dict(columns).values()
        )
        texts.append(self.dataset if any(drawn) or skips else None)
        first = by_texts.setdefault(digest(texts), TextStages(name, self.dataset, self.dataset))
        self.source = first._replace(labelled=self.dataset)

        with located(f"config key 'tasks.{name}.models'"):
            on_texts = self.shape.given == "texts"
            baseline = self.kind.row.on_words if on_texts else bag_of_words(self.kind)
            models = settings.get("models") or [*filter(None, [baseline]), None]
            own = {"landmarks": self.landmarks, "metric": self._own_metric}
            own |= {"abstain": settings.get("abstain"), "parser": parser}
            specs = [
                resolve(model, self.kind, plan.config, example, self._texts(), **own)
                for model in models
            ]
            self.specs = {spec.name: spec for spec in specs}
            self.trained = {spec.name: self._trained(spec) for spec in specs}
        with located(f"config key 'tasks.{name}.curves'"):
            self.curves = {model: self._curve(model) for model in settings.get("curves", [])}
        # Each model among the results is the best of some that were trained.
        self.models = {model: [model] for model in self.trained}
        if plan.config["tuning"]["select"]:
            self.models[SELECTED] = list(self.trained)
            if static := [n for n, key in self.trained.items() if not plan[key].encodings]:
                self.models[SELECTED_WITHOUT_ENCODER] = static

    @property
    def is_at_hand(self) -> bool:
        """Whether all its files are the user's own, and so can be read before any job."""
        return all(file.link for file in [*self.files, *self.labels] if file)

    @property
    def has_little_text(self) -> bool:
        """Whether its files are known to be so small that a kernel takes seconds at most."""
        if self.is_at_hand:
            return self.trees_mb <= SMALL_TREES_MB
        known = (f.input and self._plan[f.input].unpack in _SMALL_INPUTS for f in self.files)
        return all(known) and not any(self.labels)

    @property
    def _may_be_foreign(self) -> bool:
        """Whether its texts' language is unknown, since none is named and they come later."""
        config, fetched = self._plan.config, self.files[0].input
        if self.is_at_hand or named_language(config, Parser()):
            return False
        return not (fetched and self._plan[fetched].unpack in ENGLISH_INPUTS)

    @cached_property
    def gold_cells(self) -> list[list[str]]:
        """The label or score of each row, for the training files and for any test file."""
        parts = [files := self._training_files]
        if self._test:
            labels = self.labels[1] and _behind(self.labels[1])
            with without_notices():
                parts.append([read_test_file(_behind(self._test), files[0], labels)])
        return [[r.cells[x.roles.gold or 0] for x in own for r in x.table.records] for own in parts]

    @property
    def is_cross_validated(self) -> bool:
        tested = self._test or self.subset.hold_out
        return not tested and any(spec.training.learns for spec in self.specs.values())

    @property
    def parses(self) -> Key | None:
        """The parses of its texts, if any model needs those."""
        own = (key for key, stage in self._plan.items() if isinstance(stage, stages.Parses))
        own = (key for key in own if self._plan[key].split_sentences == self._splits)
        return next((key for key in own if self._plan[key].dataset == self.source.texts), None)

    @property
    def encoders(self) -> dict[str, str]:
        """The encoder of each model that has one."""
        encoded = (name for name, key in self.trained.items() if self._plan[key].encodings)
        return {name: inputs.encoder for name in encoded if (inputs := self.specs[name].inputs)}

    def _texts(self) -> Iterator[str]:
        """The training texts, read on demand. Those of an input are not known before its job."""
        for file in self._training_files if self.is_at_hand else ():
            yield from (row.cells[at] for row in file.table.records for at in file.roles.texts)

    @cached_property
    def _training_files(self) -> list[Data]:
        layout = Layout(**self.layout, labels=self.labels[0] and _behind(self.labels[0]))
        test = self._test and _behind(self._test)
        with without_notices():
            return read_training_files(list(map(_behind, self._train)), layout, test)

    def _shape(self) -> tuple[Shape, Any]:
        """The files' shape, and an example. For an input yet to be fetched, the config says."""
        at_hand = all(file.link for file in [*self._train, self.labels[0]] if file)
        if (
            not at_hand
            or self.layout.get("format") in ("uiuc", "sts")
            and not self.layout.get("columns")
        ):
            return _declared_shape(self.layout)
        first = self._training_files[0]
        return first.shape, first.example or ""

    def _split(self, training: Training) -> stages.Split:
        return self.shape.scored, training.folds, training.seed, self.shape.ranked

    def _parses(self, source: TextStages) -> Key | None:
        if self.shape.given != "texts":
            return None
        stage = stages.Parses(source.texts, None, self._plan.parser, self._splits)
        return self._plan.add(source.name, stage)

    def _is_large(self, spec: ModelSpec) -> bool:
        """Whether `auto` may need its linear form. An input's size is not known before its job."""
        settings, training = self._plan.config["tasks"][self.name], spec.training
        is_exact = self.subset.per_class or spec.name in settings.get("curves", [])
        return not (is_exact or self.landmarks) and are_too_many(training, self._texts())

    def _trained(self, spec: ModelSpec) -> Key:
        plan, config, source, training = self._plan, self._plan.config, self.source, spec.training
        if self._is_large(spec):
            training = training.with_landmarks("auto")
        is_linear = training.leaves_one_out and training.landmarks  # it streams its rows itself
        if training.label_names and self.shape.given == "texts":
            named = plan[self.dataset]._replace(subset=self.subset._replace(names=True))
            source = TextStages(self.name, *[plan.add(f"{self.name}-named", named)] * 2)
        assert spec.inputs
        encoder, own = spec.inputs.encoder, cast(list[KernelSpec], spec.kernels)
        parses = self.shape.given == "texts" and any(k.form not in UNPARSED for k in own)
        if parses and spec.parser.language != plan.parser_settings[0]["language"]:
            raise InputError(
                f"{spec.name} parses its texts, and a config has one parser; set the key language, "
                f"to {spec.parser.language} if that is theirs"
            )
        encodings = self._encodings(source, encoder, [k for k in own if k.needs_encoder])
        keys = [self._kernel(kernel, training, source, encodings) for kernel in own]
        kernels = [plan[key] for key in keys]

        def shared(name: str) -> Any:
            return next(filter(None, (getattr(kernel, name) for kernel in kernels)), None)

        split = self._split(training if training.learns else training._replace(folds=0))
        folds = stages.GroupsAndFolds(source.labelled, split)
        reading = config["trees"] | {"split_sentences": self._splits}
        language = {"language": spec.parser.language}
        reading["parser"] = spec.parser.library, plan.parser_settings[0] | language
        reading["file"] = {"text_columns": self._columns, "gold_column": self._gold_column}
        reading["file"] |= {key: self.layout[key] for key in _KEPT_OPTIONS if key in self.layout}
        reading["file"]["group_column"] = self.layout.get("columns", {}).get("group")
        if self._may_be_foreign and depends_on_language(spec, _EXAMPLES[self.shape.given]):
            reading["taken_for_english"] = True
        folder = plan.encoder(encoder)[1] if encodings else None
        if encodings and not folder:
            reading["encoder"] = encoder
        trained = stages.Trained(
            *(spec.name, [k.spec for k in kernels], training),
            source.labelled,
            None if training.leaves_one_out else plan.add(self.name, folds),
            keys,
            [kernel.trees for kernel in kernels],
            [kernel.tuned for kernel in kernels if kernel.tuned],
            *(shared("space"), encodings, shared("matrices")),
            [file for kernel in kernels for file in kernel.code_files],
            plan.parser if any(plan[kernel.trees].parses for kernel in kernels) else None,
            folder,
            reading,
            [k.name for k in own if is_linear or k.is_quick_on_pairs and self.has_little_text],
        )
        return plan.add(f"{self.name}-{spec.name}", trained)

    def _kernel(
        self, spec: KernelSpec, training: Training, source: TextStages, encodings: Key | None
    ) -> Key:
        plan = self._plan
        code = {role: x._replace(file=plan.file(x.file, x.key)) for role, x in spec.code.items()}
        spec = spec._replace(code=code)
        parses = None if spec.form in UNPARSED else self._parses(source)
        how = plan.config["trees"] | {"split_sentences": self._splits}
        trees = stages.Trees(source.texts, parses, spec.form, **how)
        kernel = stages.KernelValues(
            spec,
            source.texts,
            plan.add(f"{source.name}-{spec.form}", trees),
            plan.space if spec.needs_space else None,
            encodings if spec.needs_encoder else None,
            plan.matrices if spec.needs_matrices else None,
            [each.file for each in code.values()],
        )
        if spec.tuning:
            tuning = kernel._replace(dataset=source.labelled, split=self._split(training))
            kernel = kernel._replace(tuned=plan.add(f"{self.name}-{spec.name}", tuning))
        if self.landmarks and spec.output == "matrix":
            kernel = kernel._replace(landmarks=(self.landmarks, training.seed))
        key = plan.add(f"{source.name}-{spec.name}", kernel)
        plan.set_shards(key, "gram", resources.gram_shards(self.trees_mb, self.landmarks))
        return key

    def _encodings(self, source: TextStages, encoder: str, kernels: list[KernelSpec]) -> Key | None:
        """Plan the encoded texts for all of a model's kernels. Most models can share them."""
        if not kernels:
            return None
        plan, config = self._plan, self._plan.config
        forms = sorted({TOKENS if kernel.form in ON_TOKENS else "parses" for kernel in kernels})
        if self.shape.given == "trees" and "parses" in forms:
            raise InputError("an encoder needs texts or parses, but this task's file gives trees")
        layers = {config["encoder"]["layer"], *config["tuning"]["kernel"]["layer"]}
        layers |= {kernel.options["layer"] for kernel in kernels if "layer" in kernel.options}
        layers |= {
            n for kernel in kernels if kernel.tuning for n in kernel.tuning.grid.get("layer", [])
        }
        parses = self._parses(source) if "parses" in forms else None
        reading = config["encoder"]["prefix"], config["encoder"]["window"]
        stage = stages.EncodedTexts(
            source.texts, parses, *plan.encoder(encoder), sorted(layers), forms, *reading
        )
        key = plan.add(source.name, stage)
        plan.set_shards(key, "encoder", resources.encoding_shards(self._text_mb))
        return key

    def _curve(self, model: str) -> Key:
        if model not in self.trained:
            raise InputError(f"{model!r} is not among the task's models")
        plan, trained = self._plan, self._plan[self.trained[model]]
        if self.landmarks:
            raise InputError("a combination or a learning curve cannot take landmarks")
        self.kind.require("curves", "a learning curve")
        if (training := trained.training).learner not in ("ridge", "blend"):
            # This learner takes any kernels. Their shares stay as they are.
            blend = training_of("blend", self.kind, plan.config, model.startswith("tuned_"))
            blend.grid["tuning"] |= {"weight": [1]}
            training = blend._replace(metric=training.metric)
        values = trained.dataset, trained.kernels, self.metric, plan.config["curves"]
        return plan.add(f"{self.name}-{model}", stages.Curve(trained.specs, training, *values))


def _behind(file: File) -> str:
    return file_behind(file.link) if file.link else file.inside


def _declared_shape(layout: Mapping[str, Any]) -> tuple[Shape, Any]:
    """The shape that a task's options imply, and an example of its items."""
    format, columns = layout.get("format", ""), layout.get("columns", {})
    ranked, sets = layout.get("rank", False), "label_separator" in layout
    sets = sets or len(names_in(columns.get("label", ()))) > 1
    pairs = ranked or format in ("sts", "phrases") or bool(columns.keys() & {"text_a", "text_b"})
    entities = format == "semeval" or bool(columns.keys() & OFFSETS)
    pairs = pairs or "score" in columns and "text" not in columns
    scored = ranked or "score" in columns or pairs and not sets and "label" not in columns
    given = _GIVEN.get(format, "texts")
    return Shape(pairs, scored, given, entities, sets, ranked), _EXAMPLES[given]
