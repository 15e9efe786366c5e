"""Parsing in several processes."""

from workflows import snakemake, with_sample

from treekernels.parsing.parsers import BATCH, open_parser, parse_texts, read_parser_record
from treekernels.trees.conllu_file import write_conllu


def test_spacy_in_two_processes_gives_the_parses_of_one_and_asks_for_no_gpu(small_parser, tmp_path):
    texts = [f"Who fed {row % (2 * BATCH + 9)} cats?" for row in range(3 * BATCH)]  # some twice
    rows = "".join(f"{text},{'xy'[row % 2]}\n" for row, text in enumerate(texts))
    (with_sample(tmp_path) / "own.csv").write_text(f"text,label\n{rows}")
    tasks = {
        "questions": None,
        "captions": None,
        "own": {"train": "own.csv", "models": ["ptk_lct"]},
    }
    target = "--until", "parse_dataset", "--set-threads", "parse_dataset=2", "--benchmark-extended"
    result = snakemake(tmp_path, *target, overrides={"tasks": tasks, "stanza": {"gpu": True}})
    assert result.returncode == 0, result.stdout
    [record], [parses] = (tmp_path.glob(f"re*/**/{kind}/*.*") for kind in ("parsers", "parses"))
    parser = open_parser("spacy", read_parser_record(record)["settings"], threads=1)
    write_conllu(tmp_path / "expected", texts, parse_texts(parser, texts))
    assert parses.read_text() == (tmp_path / "expected").read_text()
    [benchmark] = (tmp_path / "logs/parse_dataset").glob("*.benchmark.tsv")
    assert "'mem_mb'" in benchmark.read_text() and "'gpu': 1" not in benchmark.read_text()
