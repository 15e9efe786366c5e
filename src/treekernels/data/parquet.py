"""Parquet files, as data sets come from Hugging Face."""

from collections.abc import Iterator
from typing import IO

from treekernels.data import limits
from treekernels.data.keyed import as_cell
from treekernels.data.table import Layout, Record, Streamed, Table
from treekernels.utils.compression import reading
from treekernels.utils.errors import InputError


def read_parquet(source: str, file: IO[bytes], _: Layout) -> Table:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError(
            f"{source}: reading Parquet needs pyarrow, the extra 'parquet': pip install pyarrow"
        ) from None

    fault = f"{source}: not a whole Parquet file"
    with reading(fault, Exception):
        parquet = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        columns, about = parquet.schema_arrow.names, parquet.metadata
        size = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
    limits.check(source, size, limits.MAX_SIZE, "bytes when unpacked")
    limits.check(source, about.num_rows, limits.MAX_LINES, "rows")
    limits.check(source, len(columns), limits.MAX_COLUMNS, "columns", "remove those not needed")

    def records() -> Iterator[Record]:
        number = size = 0
        with reading(fault, Exception):
            for batch in parquet.iter_batches(64, use_threads=False):
                size += batch.nbytes  # a value that repeats is stored once
                limits.check(source, size, limits.MAX_SIZE, "bytes when unpacked")
                for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    yield Record(number := number + 1, list(map(as_cell, row)))

    return Table(source, columns, Streamed(records), "row")
