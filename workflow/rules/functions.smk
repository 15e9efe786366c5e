# The functions in which the rules are written.

from pathlib import Path

from treekernels.models.kernels import KERNELS
from treekernels.pipeline import resources
from treekernels.pipeline.code import code_digest, code_of


def stage(wildcards):
    return plan[wildcards.key]


def task(wildcards):
    return tasks[wildcards.task]


def setting(field):
    return lambda wildcards: getattr(stage(wildcards), field)


def output_of(producer, keys):
    """A rule's output for one key, for each of a list, or for None, which gives no file."""
    files = expand(producer.output[0], key=keys or [])
    return files[0] if isinstance(keys, str) else files


def made_by(producer, field):
    """The output of that rule, for the key that the job's stage has in `field`."""
    return lambda wildcards: output_of(producer, getattr(stage(wildcards), field))


def shards_of(producer):
    def shards(wildcards):
        count = plan.shards[wildcards.key]
        return expand(producer.output[0], key=wildcards.key, shard=range(count), shards=count)

    return shards


def files_of(files):
    """A user's file is ancient, as its checksum is in the key. A fetched one is in its folder."""
    if not files or isinstance(files, list):
        return list(map(files_of, files or []))
    return ancient(files.link) if files.link else output_of(rules.fetch_input, files.input)


def given(field):
    """The file or files of the config that the job's stage has in `field`."""
    return lambda wildcards: files_of(getattr(stage(wildcards), field))


def inside(field):
    """For each of those, its path inside its fetched folder, if it has one."""

    def paths(wildcards):
        files = getattr(stage(wildcards), field)
        return (
            [each.inside for each in files] if isinstance(files, list) else files and files.inside
        )

    return paths


def code(script, modules=lambda wildcards: []):
    """A digest of the script, of the library's code that it imports, and of further modules."""
    own = code_of(Path(workflow.source_path(f"../scripts/{script}.py")))
    return lambda wildcards: code_digest(own, facts["code"], modules(wildcards))


def request(work, wildcards, input, attempt=1):
    estimate = work(input, plan.get(wildcards.get("key")), int(wildcards.get("shards", 1)))
    return resources.request(estimate, config["gram"]["threads"], attempt)


def threads_for(work):
    return lambda wildcards, input: request(work, wildcards, input).threads


def requests(work=resources.little):
    """Memory and minutes, from an estimate of the work. Each retry asks for more."""
    return dict(
        mem_mb=lambda wildcards, input, attempt: request(work, wildcards, input, attempt).mem_mb,
        runtime=lambda wildcards, input, attempt: request(work, wildcards, input, attempt).runtime,
        machine_cores=lambda wildcards, threads: min(threads, CORES),
    )


def kernel_code(wildcards):
    return stage(wildcards).spec.modules


def values_of(key):
    """A kernel's values, from the rule that suits it."""
    spec = plan[key].spec
    if spec.can_be_sharded:
        return output_of(rules.merge_shards, key)
    if spec.type == "bow":
        return output_of(rules.compare_bags, key)
    if spec.output == "features" and not KERNELS[spec.type].baseline:
        return output_of(rules.compare_pairs, key)
    return output_of(rules.compare_texts, key)


def kernel_values(wildcards):
    return list(map(values_of, stage(wildcards).kernels))


def learner_code(wildcards):
    return stage(wildcards).spec.training.modules


def candidates(wildcards):
    """The key of a task's model or, for a selected one, of each that it is selected from."""
    return [task(wildcards).trained[name] for name in task(wildcards).models[wildcards.model]]


def model_of(key):
    return output_of(rules.train_model if plan[key].folds else rules.wrap_kernel, key)


def of_each_model(pattern):
    return lambda wildcards: expand(pattern, task=wildcards.task, model=task(wildcards).models)


def of_all_models(pattern):
    return [expand(pattern, task=name, model=each.models) for name, each in tasks.items()]
