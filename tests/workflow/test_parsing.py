"""Parsing in several processes."""

from workflows import snakemake, with_sample

from treekernels.parsing.parsers import BATCH, open_chosen, parse_texts
from treekernels.trees.conllu_file import write_conllu


def test_two_processes_give_the_parses_of_one(small_parser, tmp_path):
    texts = [f"Who fed {row % (2 * BATCH + 9)} cats?" for row in range(3 * BATCH)]  # some twice
    rows = "".join(f"{text},{'xy'[row % 2]}\n" for row, text in enumerate(texts))
    (with_sample(tmp_path) / "own.csv").write_text(f"text,label\n{rows}")
    tasks = {
        "questions": None,
        "captions": None,
        "own": {"train": "own.csv", "models": ["ptk_lct"]},
    }
    target = "--until", "parse_dataset", "--set-threads", "parse_dataset=2"
    result = snakemake(tmp_path, *target, overrides={"tasks": tasks})
    assert result.returncode == 0, result.stdout
    [choice], [parses] = (tmp_path.glob(f"re*/**/{kind}/*.*") for kind in ("parsers", "parses"))
    write_conllu(tmp_path / "expected", texts, parse_texts(open_chosen(choice, 1), texts))
    assert parses.read_text() == (tmp_path / "expected").read_text()
