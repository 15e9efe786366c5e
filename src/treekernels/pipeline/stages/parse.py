from typing import Any

from treekernels.data.datasets import Dataset, read_rows
from treekernels.parsing import parsers
from treekernels.parsing.conllu_file import read_conllu, write_conllu
from treekernels.trees.forms import build_tree
from treekernels.trees.tree_file import write_trees


def choose_parser(output: str, *, candidates: list[Any]) -> None:
    parsers.choose_parser(candidates, output)


def read_dataset(output: str, *, file_format: str, train: str, test: str) -> None:
    Dataset(read_rows(train, file_format), read_rows(test, file_format)).save(output)


def parse_dataset(output: str, *, dataset: str, parser: str, threads: int) -> None:
    texts = Dataset.load(dataset).texts
    write_conllu(output, texts, parsers.parse_texts(parsers.open_chosen(parser, threads), texts))


def build_trees(output: str, *, parses: str, form: str, collapsed: bool) -> None:
    sentences = read_conllu(parses)
    write_trees(output, [build_tree(sentence, form, collapsed=collapsed) for sentence in sentences])
