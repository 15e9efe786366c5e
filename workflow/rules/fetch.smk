rule fetch_input:
    input:
        needs("fetch_input"),
    output:
        directory(files["fetch_input"]),
    log:
        "logs/fetch_input/{key}.log",
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    threads:
        lambda wildcards: (
            4 if plan.steps.find("fetch_input", wildcards).arguments["unpack"] == "nltk" else 1
        )
    params:
        step=step("fetch_input"),
    message:
        "Fetching and unpacking {wildcards.key}"
    script:
        "../scripts/run_stage.py"
