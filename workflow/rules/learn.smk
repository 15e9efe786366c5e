# Finding near-duplicates and spreading the classes take seconds, which every model would repeat.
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


# A model keeps what it needs to compute its kernels for new texts.
MODEL_INPUTS = KERNEL_INPUTS | dict(
    kernels=kernel_values,
    tuned=made_by(rules.tune_kernel, "tuned"),
    folds=made_by(rules.assign_folds, "folds"),
    parser=made_by(rules.fetch_parser, "parser"),
    encoder_folder=given("encoder_folder"),
)


rule train_model:
    input:
        **MODEL_INPUTS,
        solvers=lambda wildcards: warmed_up("solvers") if stage(wildcards).folds else [],
    output:
        model=directory("results/stages/trained/{key}"),
        predictions="results/stages/predictions/{key}.tsv",
    log:
        "logs/train_model/{key}.log",
    benchmark:
        "logs/train_model/{key}.benchmark.tsv"
    priority: ON_LONGEST_CHAIN
    group:
        group_if_small
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(resources.train_model),
    params:
        model=stage,
        folders=lambda _: plan.model_folders,
        code=code("train_model"),
    message:
        "Training {wildcards.key}"
    script:
        "../scripts/train_model.py"


MODEL, PREDICTED = "<results>/{task}/models/{model}", "<results>/{task}/predictions/{model}.tsv"


# Put a model and its predictions among this config's results. Configs share the training, and a
# model that learns nothing, since its kernel's value is a pair's score, is made here.
rule predict:
    input:
        **{name: branch(learns_nothing, then=files) for name, files in MODEL_INPUTS.items()},
        trained=finished(rules.train_model.output.model, MODEL),
        predicted=finished(rules.train_model.output.predictions, PREDICTED),
        record=SNAKEMAKE_RECORD,
    output:
        model=directory(MODEL),
        predictions=PREDICTED,
    log:
        "<logs>/predict/{task}/{model}.log",
    benchmark:
        "<logs>/predict/{task}/{model}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(resources.predict),
    params:
        names=lambda wildcards: task(wildcards).models[wildcards.model],
        model=branch(learns_nothing, then=stage),
        folders=lambda _: plan.model_folders,
        code=code("predict", candidates),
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
