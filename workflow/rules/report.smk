rule record_provenance:
    input:
        needs("record_provenance"),
    output:
        files["record_provenance"],
    log:
        own_log("record_provenance.log"),
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("record_provenance"),
    message:
        "Recording what was used"
    script:
        "../scripts/run_stage.py"


rule write_tables:
    input:
        needs("write_tables"),
    output:
        files["write_tables"],
    log:
        own_log("write_tables.log"),
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("write_tables"),
    message:
        "Writing the tables"
    script:
        "../scripts/run_stage.py"


rule write_report:
    input:
        needs("write_report"),
    output:
        files["write_report"],
    log:
        own_log("write_report.log"),
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("write_report"),
    message:
        "Writing the report"
    script:
        "../scripts/run_stage.py"
