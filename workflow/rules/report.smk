rule record_provenance:
    input:
        needs("provenance"),
    output:
        files["provenance"],
    log:
        own_log("record_provenance.log"),
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("provenance"),
    message:
        "Recording what was used"
    script:
        "../scripts/record_provenance.py"


rule write_tables:
    input:
        needs("tables"),
    output:
        files["tables"],
    log:
        own_log("write_tables.log"),
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("tables"),
    message:
        "Writing the tables"
    script:
        "../scripts/write_tables.py"


rule write_report:
    input:
        needs("report"),
    output:
        files["report"],
    log:
        own_log("write_report.log"),
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("report"),
    message:
        "Writing the report"
    script:
        "../scripts/write_report.py"
