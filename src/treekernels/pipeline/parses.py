"""Parsing a data set in several processes, since spaCy holds the GIL."""

import logging
from collections.abc import Sequence
from functools import cache
from itertools import chain

from joblib import Parallel, delayed, parallel_config

from treekernels.parsing.parsers import BATCH, Backend, open_parser, parse_texts, read_parser_record
from treekernels.pipeline.runs import end_with_snakemake
from treekernels.trees.sentence import Sentence
from treekernels.utils.environment import claim_process
from treekernels.utils.progress import progress

log = logging.getLogger(__name__)


def parse_in_processes(record: str, processes: int, distinct: list[str]) -> dict[str, Sentence]:
    """Parse sentences with the parser that the file `record` names. Any processes agree."""
    batches = [distinct[at : at + BATCH] for at in range(0, len(distinct), BATCH)]
    with parallel_config("loky", inner_max_num_threads=1):
        done = Parallel(processes, return_as="generator")(
            delayed(_parse)(record, batch) for batch in batches
        )
        parses = chain.from_iterable(progress(done, "Parsing", len(batches), unit=" batches"))
        return dict(zip(distinct, parses, strict=True))


def _parse(record: str, texts: Sequence[str]) -> list[Sentence]:
    return parse_texts(_own_parser(record), texts)


@cache
def _own_parser(record: str) -> Backend:
    claim_process()
    end_with_snakemake()
    fields = read_parser_record(record)
    parser = open_parser(fields["name"], fields["settings"], threads=1)
    log.info("Parsing on the device %s", parser.device)
    return parser
