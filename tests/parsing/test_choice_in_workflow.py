"""Stanza as the workflow's parser."""

import subprocess
import sys

from workflows import ROOT, rules_run, snakemake, with_sample

from treekernels.parsing.parsers import read_parser_record

TARGET = "--until", "parse_dataset", "--benchmark-extended"  # which records the resources


def test_stanza_parses_where_it_is_named_and_asks_for_a_gpu(stanza_folder, tmp_path):
    config = {"parser": "stanza", "stanza": {"gpu": True, "folder": str(stanza_folder)}}
    config["tasks"] = {"questions": {"models": ["ptk_grct"]}, "captions": None}
    result = snakemake(with_sample(tmp_path), *TARGET, overrides=config | {"offline": True})
    assert rules_run(result.stdout)["parse_dataset"] == 1, result.stdout
    [record] = (tmp_path / "resources/parsers").glob("*.json")
    [benchmark] = (tmp_path / "logs/parse_dataset").glob("*.benchmark.tsv")
    assert read_parser_record(record)["name"] == "stanza"
    assert "'gpu': 1" in benchmark.read_text()


def test_without_stanza_no_job_starts_and_the_error_says_how_to_install_it(tmp_path):
    hidden = "import sys, snakemake.cli; sys.modules['stanza'] = None; snakemake.cli.main()"
    command = [sys.executable, "-c", hidden, "--snakefile", ROOT / "Snakefile", "--cores", "1"]
    command += ["--config", "parser=stanza", "offline=true"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 78
    assert result.stderr.endswith('run: pip install -e ".[stanza]"\n')
    assert not {path.name for path in tmp_path.iterdir()} & {"results", "resources", "logs"}
