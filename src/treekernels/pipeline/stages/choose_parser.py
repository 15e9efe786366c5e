from typing import Any

from treekernels.parsing.parsers import choose_parser


def run(output: str, *, candidates: list[Any]) -> None:
    choose_parser(candidates, output)
