rule fetch_input:
    output:
        directory(files["input"]),
    log:
        "logs/fetch_input/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("input"),
    message:
        "Fetching and unpacking {params.arguments[name]}"
    script:
        "../scripts/fetch_input.py"
