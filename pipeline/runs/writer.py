"""Streams one shard's rows of one table into a Parquet file."""

import contextlib
import hashlib
import math
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.runs.format import Part
from pipeline.tables import Table, batch_schema

# Small batches are gathered into row groups of at least this much, since tiny ones read slowly.
_ROW_GROUP_ROWS = 2**17
_ROW_GROUP_BYTES = 2**24
# Past this, the rest of a row group's column is plain, which is then both quicker and smaller.
_DICTIONARY_BYTES = 2**17


def parquet_writer(sink: object, table: Table) -> pq.ParquetWriter:
    columns = table.columns
    return pq.ParquetWriter(
        sink,
        batch_schema(table),
        compression="zstd",
        compression_level=1,
        use_dictionary=[each.name for each in columns if each.encoding == "dictionary"],
        dictionary_pagesize_limit=_DICTIONARY_BYTES,
        write_page_checksum=True,
        data_page_version="1.0",  # Every reader knows it, and pyarrow's default varies by version.
        # Statistics let a filter skip row groups, but free text is slow to compare and never skips.
        write_statistics=[
            each.name for each in columns if (each.type, each.encoding) != ("string", "plain")
        ],
        write_batch_size=2**14,
        max_rows_per_page=2**16,  # The default of 20,000 is slower, and compresses less.
        # With Arrow's own schema in the file, pandas would read dictionaries back as categories.
        store_schema=False,
    )


class PartWriter:
    def __init__(self, path: Path, table: Table) -> None:
        self.path = path
        self._file = pa.OSFile(os.fsencode(path), "wb")
        self._writer = parquet_writer(self._file, table)
        self._buffer: list[pa.RecordBatch] = []
        self._buffered_rows = self._buffered_bytes = self._rows = 0

    def add(self, rows: pa.RecordBatch) -> None:
        if not rows.num_rows:
            return
        self._buffer.append(rows)
        self._buffered_rows += rows.num_rows
        self._buffered_bytes += rows.get_total_buffer_size()
        if self._buffered_rows >= _ROW_GROUP_ROWS or self._buffered_bytes >= _ROW_GROUP_BYTES:
            self._flush()

    def finish(self) -> Part:
        self._flush()
        self._writer.close()
        self._file.close()
        with self.path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return Part(self._rows, self.path.stat().st_size, digest)

    def close(self) -> None:
        """Close the file. After an error it may look like a complete part, and must be deleted."""
        for resource in (self._writer, self._file):
            with contextlib.suppress(OSError, pa.ArrowException):
                resource.close()

    def _flush(self) -> None:
        if self._buffer:
            rows = pa.Table.from_batches(self._buffer).unify_dictionaries()
            # A reader holds a whole row group, so a huge batch becomes several.
            groups = max(1, rows.nbytes // _ROW_GROUP_BYTES)
            self._writer.write_table(rows, row_group_size=math.ceil(len(rows) / groups))
        self._rows += self._buffered_rows
        self._buffer, self._buffered_rows, self._buffered_bytes = [], 0, 0
