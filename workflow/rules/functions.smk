# The functions in which the rules are written.

import math
from functools import cache
from pathlib import Path

from treekernels.models.resolve import bag_of_words
from treekernels.pipeline import resources, stages
from treekernels.pipeline.code import code_digest, code_of
from treekernels.space import chunks
from treekernels.utils.files import digest

# The rules that make each kind of stage. `rules_of` adds those of kernels.
MAKERS = {
    stages.Input: ["fetch_input"],
    stages.ReadCorpus: ["read_corpus", "merge_corpus"],
    stages.WordCounts: ["count_shard", "merge_counts"],
    stages.Space: ["build_space"],
    stages.Vectors: ["import_space"],
    stages.Sample: ["sample_corpus"],
    stages.Matrices: ["learn_matrices"],
    stages.FetchedParser: ["fetch_parser"],
    stages.HubEncoder: ["fetch_encoder"],
    stages.DataSet: ["read_dataset"],
    stages.Parses: ["parse_dataset"],
    stages.Trees: ["build_trees"],
    stages.EncodedTexts: ["encode_shard", "merge_encodings"],
    stages.GroupsAndFolds: ["assign_folds"],
    stages.Trained: ["train_model"],
    stages.Curve: ["trace_curve"],
}


def key_of(wildcards):
    """The key in a shared file's name, or that of the task's model that a result is named after."""
    if wildcards.get("task") and wildcards.get("model"):
        return task(wildcards).trained.get(wildcards.model)
    return wildcards.get("key")


def stage(wildcards):
    return plan[key_of(wildcards)]


def task(wildcards):
    return tasks[wildcards.task]


def setting(field):
    return lambda wildcards: getattr(stage(wildcards), field)


def output_of(producer, keys):
    """A rule's first output for one key, for each of a list, or for None, which gives no file."""
    files = expand(producer.output[0], key=keys or [])
    return files[0] if isinstance(keys, str) else files


def made_by(producer, field):
    """An input function: the producer's output for the key in the stage's `field`."""
    return lambda wildcards: output_of(producer, getattr(stage(wildcards), field))


def shards_of(producer):
    def shards(wildcards):
        count = plan.shards[wildcards.key]
        return expand(producer.output[0], key=wildcards.key, shard=range(count), shards=count)

    return shards


def files_of(files):
    """The rule's input for a File, or for each of a list: a user's file, or a fetched folder.

    A user's file is ancient, as its checksum is in the key.
    """
    if not files or isinstance(files, list):
        return list(map(files_of, files or []))
    return ancient(files.link) if files.link else output_of(rules.fetch_input, files.input)


def given(field):
    """An input function: the config's file or files in the stage's `field`."""
    return lambda wildcards: files_of(getattr(stage(wildcards), field))


def inside(field):
    """A params function: the path of each file in the stage's `field` within its fetched folder."""

    def paths(wildcards):
        files = getattr(stage(wildcards), field)
        return (
            [each.inside for each in files] if isinstance(files, list) else files and files.inside
        )

    return paths


def rules_of(key):
    """The rules that make a stage, in their order."""
    if not isinstance(made := plan[key], stages.KernelValues):
        return MAKERS[type(made)]
    if made.split:
        return ["tune_kernel"]
    if made.spec.can_be_sharded:
        return ["compute_shard", "merge_shards", "compute_matrix"]  # the last does both at once
    return ["compare_texts"]


def file_of(key):
    """The output of a stage that several rules could make."""
    return output_of(getattr(rules, rules_of(key)[-1]), key)


def code(script, keys=lambda wildcards: [wildcards.get("key")], modules=()):
    """A digest of the script, of all that it imports, and of the code behind the stages `keys`.

    Snakemake records a failed job's params too. If only that job's had changed, the next run would
    find the later files up to date.
    """
    own = script_code(script, *modules)
    return lambda wildcards: digest([own, [stage_code(key) for key in keys(wildcards) if key]])


@cache
def script_code(script, *modules):
    source = Path(workflow.source_path(f"../scripts/{script}.py"))
    return code_digest(code_of(source), facts["code"], modules)


@cache
def stage_code(key):
    own = [script_code(rule, *getattr(plan[key], "modules", ())) for rule in rules_of(key)]
    return digest([own, list(map(stage_code, plan.before(key)))])


def request(work, wildcards, input, attempt=1):
    estimate = work(input, plan.get(key_of(wildcards)), int(wildcards.get("shards", 1)))
    return resources.request(estimate, config["gram"]["threads"], attempt)


def threads_for(work):
    return lambda wildcards, input: request(work, wildcards, input).threads


def requests(work=resources.little):
    """Memory and minutes, from an estimate of the work. Each retry asks for more."""

    def memory(wildcards, input, attempt):
        return request(work, wildcards, input, attempt).mem_mb

    def memory_per_cpu(wildcards, input, attempt, threads):
        # The executor prefers this to mem_mb. A site that sets it may accept nothing else.
        if "mem_mb_per_cpu" in (workflow.resource_settings.default_resources or ()):
            return math.ceil(memory(wildcards, input, attempt) / threads)

    return dict(
        mem_mb=memory,
        mem_mb_per_cpu=memory_per_cpu,
        runtime=lambda wildcards, input, attempt: request(work, wildcards, input, attempt).runtime,
        machine_cores=lambda wildcards, threads: min(threads, CORES),
    )


def warmed_up(compiled):
    """The input that makes a job wait for `warm_up`. It is ancient, as it changes no value."""
    return ancient(expand(rules.warm_up.output.done, compiled=compiled)[0])


def group_if_small(wildcards):
    return "small" if wildcards.key in facts.get("small", ()) else None


def keys_where(test):
    """A wildcard constraint: the keys whose number of shards passes the test."""
    return "|".join(re.escape(key) for key, count in plan.shards.items() if test(count)) or "none"


def kernel_values(wildcards):
    return list(map(file_of, stage(wildcards).stored_kernels))


def candidates(wildcards):
    """The keys of the models behind a result: its own, or all that it is the best of."""
    return [task(wildcards).trained[name] for name in task(wildcards).models[wildcards.model]]


def learns_nothing(wildcards):
    return bool(key_of(wildcards)) and not stage(wildcards).training.learns


def finished(staged, result):
    """An input function: what a model's result is copied from.

    That is the output `staged` of its training or, for a selected model, each candidate's `result`.
    """

    def files(wildcards):
        if not (key := key_of(wildcards)):
            return expand(
                result, task=wildcards.task, model=task(wildcards).models[wildcards.model]
            )
        return [] if learns_nothing(wildcards) else expand(staged, key=key)

    return files


def of_each_model(pattern):
    return lambda wildcards: expand(pattern, task=wildcards.task, model=task(wildcards).models)


def of_all_models(pattern):
    return [expand(pattern, task=name, model=each.models) for name, each in tasks.items()]


def gpus_to_parse(wildcards):
    """One GPU for Stanza, if the config says so. None asks the cluster for nothing."""
    return 1 if config["stanza"]["gpu"] and plan[plan.parser].library == "stanza" else None


def parsing_threads(wildcards, input):
    """Processes to parse in. Each loads the parser, which only pays where cores would be idle."""
    wanted = request(resources.parse_dataset, wildcards, input).threads
    return wanted if ON_A_CLUSTER else min(wanted, max(CORES // 2, 1))


def space_threads(wildcards, input):
    """Threads for a job of the word space, by its input's size.

    A job that asks for more than a node has never starts, and one that asks for all of this
    machine waits until it is idle.
    """
    most = config["gram"]["threads"] if ON_A_CLUSTER else max(CORES // 2, 2)
    return min(chunks.threads_for_stored(input), most)


def counting_threads(wildcards, input):
    return chunks.counting_threads(space_threads(wildcards, input), int(wildcards.shards))


def merging_threads(wildcards, input):
    return min(space_threads(wildcards, input), len(input.shards))
