rule assign_folds:
    input:
        dataset=made_by(rules.read_dataset, "dataset"),
    output:
        folds=directory("results/stages/folds/{key}"),
    log:
        "logs/assign_folds/{key}.log",
    benchmark:
        "logs/assign_folds/{key}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        split=setting("split"),
        code=code("assign_folds"),
    message:
        "Assigning the folds {wildcards.key}"
    script:
        "../scripts/assign_folds.py"


# A model keeps what it needs to compute its kernels for new texts. This one learns nothing, since
# its kernel's value is a pair's score.
rule wrap_kernel:
    input:
        **KERNEL_INPUTS,
        kernels=kernel_values,
        tuned=made_by(rules.tune_kernel, "tuned"),
        folds=made_by(rules.assign_folds, "folds"),
        parser=made_by(rules.fetch_parser, "parser"),
        encoder_folder=given("encoder_folder"),
        solvers=lambda wildcards: warmed_up("solvers") if stage(wildcards).folds else [],
    output:
        model=directory("results/stages/untrained/{key}"),
    log:
        "logs/wrap_kernel/{key}.log",
    benchmark:
        "logs/wrap_kernel/{key}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        name=setting("name"),
        kernels=setting("specs"),
        training=setting("training"),
        reading=setting("reading"),
        folders=lambda _: plan.model_folders,
        code=code("train_model"),
    message:
        "Making a model of the kernel {wildcards.key}"
    script:
        "../scripts/train_model.py"


use rule wrap_kernel as train_model with:
    output:
        model=directory("results/stages/trained/{key}"),
    log:
        "logs/train_model/{key}.log",
    benchmark:
        "logs/train_model/{key}.benchmark.tsv"
    priority: ON_LONGEST_CHAIN
    group:
        group_if_small
    localrule: False
    resources:
        **requests(resources.train_model),
    message:
        "Training {wildcards.key}"


# Put a model among this config's results. Configs share the training itself.
rule store_model:
    input:
        trained=lambda wildcards: list(map(file_of, candidates(wildcards))),
        record=SNAKEMAKE_RECORD,
    output:
        model=directory("<results>/{task}/models/{model}"),
    log:
        "<logs>/store_model/{task}/{model}.log",
    benchmark:
        "<logs>/store_model/{task}/{model}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        names=lambda wildcards: task(wildcards).models[wildcards.model],
        code=code("store_model", candidates),
    message:
        "Storing {wildcards.model} of {wildcards.task}"
    script:
        "../scripts/store_model.py"


rule predict:
    input:
        model=rules.store_model.output.model,
        dataset=lambda wildcards: output_of(rules.read_dataset, task(wildcards).dataset),
        kernels=lambda w: [file_of(k) for model in candidates(w) for k in plan[model].kernels],
    output:
        predictions="<results>/{task}/predictions/{model}.tsv",
    log:
        "<logs>/predict/{task}/{model}.log",
    benchmark:
        "<logs>/predict/{task}/{model}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        ranked=lambda wildcards: task(wildcards).shape.ranked,
        code=code("predict"),
    message:
        "Predicting {wildcards.task} with {wildcards.model}"
    script:
        "../scripts/predict.py"


rule trace_curve:
    input:
        dataset=made_by(rules.read_dataset, "dataset"),
        kernels=kernel_values,
    output:
        curve="results/stages/curves/{key}.tsv",
    log:
        "logs/trace_curve/{key}.log",
    benchmark:
        "logs/trace_curve/{key}.benchmark.tsv"
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(resources.trace_curve),
    params:
        kernels=setting("specs"),
        training=setting("training"),
        metric=setting("metric"),
        draws=setting("draws"),
        code=code("trace_curve"),
    message:
        "Tracing the learning curve {wildcards.key}"
    script:
        "../scripts/trace_curve.py"
