# Compile while the texts are parsed. Else the first kernels' jobs would each do it, and later.
rule warm_up:
    output:
        done=touch("logs/warm_up/{compiled}.done"),
    log:
        "logs/warm_up/{compiled}.log",
    benchmark:
        "logs/warm_up/{compiled}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    message:
        "Compiling the {wildcards.compiled}"
    script:
        "../scripts/warm_up.py"


# What any kernel may read. A job gets those that its kernel needs.
KERNEL_INPUTS = dict(
    dataset=made_by(rules.read_dataset, "dataset"),
    trees=made_by(rules.build_trees, "trees"),
    space=made_by(SPACE, "space"),
    encodings=made_by(rules.merge_encodings, "encodings"),
    matrices=made_by(rules.learn_matrices, "matrices"),
    code_files=given("code_files"),
    warmed_up=warmed_up("kernels"),
)


rule tune_kernel:
    input:
        **KERNEL_INPUTS,
        solvers=warmed_up("solvers"),
    output:
        options="results/stages/tuned/{key}.json",
    log:
        "logs/tune_kernel/{key}.log",
    benchmark:
        "logs/tune_kernel/{key}.benchmark.tsv"
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(resources.tune_kernel),
    params:
        kernel=setting("spec"),
        split=setting("split"),
        code=code("tune_kernel"),
    message:
        "Tuning the kernel {wildcards.key}"
    script:
        "../scripts/tune_kernel.py"


rule compute_shard:
    input:
        **KERNEL_INPUTS,
        tuned=made_by(rules.tune_kernel, "tuned"),
    output:
        shard=temp(directory("results/stages/shards/{key}-{shard}of{shards}")),
    log:
        "logs/compute_shard/{key}-{shard}of{shards}.log",
    benchmark:
        "logs/compute_shard/{key}-{shard}of{shards}.benchmark.tsv"
    priority: ON_LONGEST_CHAIN
    conda:
        "../envs/treekernels.yaml"
    threads: threads_for(resources.compute_shard)
    resources:
        **requests(resources.compute_shard),
    params:
        kernel=setting("spec"),
        landmarks=setting("landmarks"),
        code=code("compute_shard"),
    message:
        "Computing the matrix {wildcards.key}-{wildcards.shard}of{wildcards.shards}"
    script:
        "../scripts/compute_shard.py"


rule merge_shards:
    input:
        shards=shards_of(rules.compute_shard),
    output:
        matrix=directory("results/stages/grams/{key}"),
    log:
        "logs/merge_shards/{key}.log",
    benchmark:
        "logs/merge_shards/{key}.benchmark.tsv"
    wildcard_constraints:
        key=keys_where(lambda shards: shards > 1),
    priority: ON_LONGEST_CHAIN
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(resources.merge_shards),
    params:
        code=code("merge_shards"),
    message:
        "Merging the matrix {wildcards.key}"
    script:
        "../scripts/merge_shards.py"


# A matrix that has only one shard.
rule compute_matrix:
    input:
        **KERNEL_INPUTS,
        tuned=made_by(rules.tune_kernel, "tuned"),
    output:
        matrix=directory("results/stages/grams/{key}"),
    log:
        "logs/compute_matrix/{key}.log",
    benchmark:
        "logs/compute_matrix/{key}.benchmark.tsv"
    wildcard_constraints:
        key=keys_where(lambda shards: shards == 1),
    priority: ON_LONGEST_CHAIN
    group:
        group_if_small
    conda:
        "../envs/treekernels.yaml"
    threads: threads_for(resources.compute_matrix)
    resources:
        **requests(resources.compute_matrix),
    params:
        kernel=setting("spec"),
        landmarks=setting("landmarks"),
        code=code("compute_matrix"),
    message:
        "Computing the matrix {wildcards.key}"
    script:
        "../scripts/compute_matrix.py"


# A kernel that cannot be cut into shards, such as one between the two texts of each pair.
rule compare_texts:
    input:
        **KERNEL_INPUTS,
        tuned=made_by(rules.tune_kernel, "tuned"),
    output:
        matrix=directory("results/stages/measures/{key}"),
    log:
        "logs/compare_texts/{key}.log",
    benchmark:
        "logs/compare_texts/{key}.benchmark.tsv"
    group:
        group_if_small
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(resources.compare_texts),
    params:
        kernel=setting("spec"),
        landmarks=setting("landmarks"),
        code=code("compare_texts"),
    message:
        "Comparing texts {wildcards.key}"
    script:
        "../scripts/compare_texts.py"
