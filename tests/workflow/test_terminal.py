"""What a run prints."""

import re
import shutil

from workflows import ROOT, finished_jobs, snakemake

SNAKEFILE = """
import os

rule second:
    input: "an input"
    log: "second.log"
    retries: 1
    message: "Failing twice"
    shell: "echo the cause >&2; exit 3"

rule first:
    output: touch("an input")
    message: "Succeeding"

rule stopping:
    input: "an input"
    output: touch("stopped")
    shell: f"kill {os.getpid()}; sleep 1"

rule later:
    input: "stopped"
"""


def test_each_job_has_one_short_line_and_the_log_has_the_rest(first_run):
    folder, output = first_run
    log = min(folder.glob(".snakemake/log/*.log")).read_text()
    rules = re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", log)
    assert [rule for _, rule in finished_jobs(output)] == rules
    assert re.findall(rf"\[ *(\d+)/{len(rules)}\]", output)[-1] == str(len(rules))
    assert max(map(len, re.findall(r"(?m)^\[.*", output))) <= 120
    assert output.index("(all)") < output.index("questions: accuracy")
    for detail in "Reason:", "Select jobs", "Removing temporary", "steps (":
        assert detail in log and detail not in output
    assert "Changes since" not in output


def test_a_failure_a_kill_a_dry_run_and_the_full_output(tmp_path):
    shutil.copytree(ROOT / "profiles", tmp_path / "profiles")
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    listed = snakemake(tmp_path, "-s", "Snakefile", "-n", overrides={"a": 1}, configs=[]).stdout
    assert "Succeeding (first)\nFailing twice (second)\nJob stats:" in listed

    def run(*more):
        return snakemake(tmp_path, "-s", "Snakefile", *more, configs=["overrides.yaml"]).stdout

    output = run()
    assert finished_jobs(output) == [("Succeeding ", "first")]
    assert output.count("Failed: Failing twice (second)") == output.count("log: second.log") == 2
    assert output.count("Trying again: Failing twice (second)") == 1
    assert "the cause\n" in output and ".snakemake/log/" in output and "an input" not in output
    output = run("later", "--forceall", "--until", "stopping")
    assert "Will exit after finishing currently running jobs" in output
    assert re.findall(r"\[ *(\d+/\d+)\]", output) == ["1/2", "2/2"]
    assert "Failing twice\nReason: " in run("-n", "--logger-treekernels-full")
