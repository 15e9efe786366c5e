from treekernels.data.datasets import Dataset
from treekernels.parsing.parsers import open_chosen, parse_texts
from treekernels.trees.conllu_file import write_conllu


def run(output: str, *, dataset: str, parser: str, threads: int) -> None:
    texts = Dataset.load(dataset).texts
    write_conllu(output, texts, parse_texts(open_chosen(parser, threads), texts))
