rule tune_kernel:
    input:
        needs("tune_kernel"),
    output:
        files["tune_kernel"],
    log:
        "logs/tune_kernel/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("tune_kernel", "threads")
    resources:
        **memory_and_time("tune_kernel"),
    params:
        step=step("tune_kernel"),
    message:
        "Tuning {wildcards.key}"
    script:
        "../scripts/run_stage.py"


rule trace_curve:
    input:
        needs("trace_curve"),
    output:
        files["trace_curve"],
    log:
        "logs/trace_curve/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("trace_curve", "threads")
    resources:
        **memory_and_time("trace_curve"),
    params:
        step=step("trace_curve"),
    message:
        "Tracing the learning curve {wildcards.key}"
    script:
        "../scripts/run_stage.py"


rule collect_curves:
    input:
        needs("collect_curves"),
    output:
        files["collect_curves"],
    log:
        own_log("collect_curves/{task}.log"),
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("collect_curves"),
    message:
        "Collecting the curves of {wildcards.task}"
    script:
        "../scripts/run_stage.py"


rule compare_models:
    input:
        needs("compare_models"),
    output:
        files["compare_models"],
    log:
        own_log("compare_models/{task}.log"),
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("compare_models"),
    message:
        "Comparing the models of {wildcards.task}"
    script:
        "../scripts/run_stage.py"
