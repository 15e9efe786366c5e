"""The choice of a parser from one run of the workflow to the next."""

import shutil

from treekernels.parsing.choice import read_choice
from workflows import rules_run, snakemake, with_sample

TARGET = "--until", "parse_dataset", "--benchmark-extended"  # which records the resources


def test_spacy_stands_in_until_stanza_is_there_and_only_stanza_gets_a_gpu(
    stanza_folder, small_parser, tmp_path
):
    folder, own = with_sample(tmp_path / "run"), tmp_path / "own"
    config = {"parser": ["stanza", "spacy"], "stanza": {"gpu": True}}
    config["tasks"] = {"questions": {"models": ["ptk_grct"]}, "captions": None}
    env = {"HF_HUB_OFFLINE": "1", "STANZA_RESOURCES_DIR": str(own)}

    def run():
        result = snakemake(folder, *TARGET, overrides=config, env=env)
        assert result.returncode == 0, result.stdout
        [record] = (folder / "resources/parsers").glob("*.json")
        [benchmark] = (folder / "logs/parse_dataset").glob("*.benchmark.tsv")
        asks_for_gpu = "'gpu': 1" in benchmark.read_text()
        parsings = rules_run(result.stdout)["parse_dataset"]
        return read_choice(record)["name"], parsings, asks_for_gpu, "for now" in result.stdout

    assert run() == ("spacy", 1, False, True)
    assert run() == ("spacy", 0, False, True)
    shutil.copytree(stanza_folder, own)
    assert run() == ("stanza", 1, True, False)
