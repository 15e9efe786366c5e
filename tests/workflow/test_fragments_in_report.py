"""The report shows the fragments of the paper's best model, if a task has that."""

from workflows import REPORT, SAMPLE, copy_of, rules_run, snakemake


def test_the_report_draws_them(first_run, tmp_path):
    folder = copy_of(first_run[0], tmp_path)
    assert "relies on" not in (report := folder / "results/sample/report.html").read_text()
    task = SAMPLE["tasks"]["questions"] | {"models": ["csptk_sum_clct"]}
    overrides = {"tasks": {"uiuc": task, "questions": None, "captions": None}}
    result = snakemake(folder, overrides=overrides)
    assert result.returncode == 0, result.stdout
    section = report.read_text().partition("The fragments that csptk_sum_clct relies on")[2]
    assert "<code>(where::w)</code>" in section.partition("For LOC")[2].partition("Against")[0]

    (folder / "results/sample/uiuc/fragments/csptk_sum_clct.html").unlink()
    assert rules_run(snakemake(folder, overrides=overrides).stdout) == REPORT | {
        "list_fragments": 1
    }
