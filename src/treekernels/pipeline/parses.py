"""Parsing a data set in several processes, since spaCy holds the GIL."""

import logging
from collections.abc import Sequence
from functools import cache
from itertools import chain

from joblib import Parallel, delayed, parallel_config

from treekernels.parsing.parsers import BATCH, Backend, open_chosen, parse_texts
from treekernels.pipeline.runs import end_with_snakemake
from treekernels.trees.sentence import Sentence
from treekernels.utils.process import claim_process
from treekernels.utils.progress import progress

log = logging.getLogger(__name__)


def parse_in_processes(choice: str, texts: Sequence[str], processes: int) -> list[Sentence]:
    """With the parser that the file `choice` names. The batches are the same for any number."""
    distinct = list(dict.fromkeys(texts))
    batches = [distinct[at : at + BATCH] for at in range(0, len(distinct), BATCH)]
    with parallel_config("loky", inner_max_num_threads=1):
        done = Parallel(processes, return_as="generator")(
            delayed(_parse)(choice, batch) for batch in batches
        )
        parses = chain.from_iterable(progress(done, "Parsing", len(batches), unit=" batches"))
        parsed = dict(zip(distinct, parses, strict=True))
    return [parsed[text] for text in texts]


def _parse(choice: str, texts: Sequence[str]) -> list[Sentence]:
    return parse_texts(_own_parser(choice), texts)


@cache
def _own_parser(choice: str) -> Backend:
    claim_process()
    end_with_snakemake()
    parser = open_chosen(choice, threads=1)
    log.info("Parsing on the device %s", parser.device)
    return parser
