"""Parquet files, as pandas and `datasets` write them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow
import pyarrow.parquet

from storage.errors import InputError
from storage.tables.headers import Column
from storage.tables.rows import MAX_UNPACKED_BYTES, Row, cell_text, check_size
from storage.tables.table import Table, tabulate


def read_parquet(path: Path, required: Sequence[Column]) -> Table:
    """Read the file's columns, but not the index that pandas adds."""
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            return tabulate(path.name, _rows(path.name, file), required)
    except (pyarrow.ArrowException, OSError):
        raise InputError(f"{path.name} is not a Parquet file; save it again.") from None


def _rows(name: str, file: pyarrow.parquet.ParquetFile) -> Iterator[Row]:
    titles = [title for title in file.schema_arrow.names if not title.startswith("__index_level_")]
    check_size(name, file.metadata.num_rows, len(titles))
    yield 0, titles
    number = unpacked = 0
    # Repeated values are stored once, so the size is only known as the rows are read.
    for batch in file.iter_batches(batch_size=256, columns=titles):
        unpacked += batch.nbytes
        if unpacked > MAX_UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to over {MAX_UNPACKED_BYTES >> 20} MB; split it.")
        for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            number += 1
            yield number, [cell_text(value) for value in values]
