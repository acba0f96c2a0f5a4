"""What the peers share. Each is run as: script OUTPUT_FOLDER SITE_OR_WIKI INPUT..."""

import subprocess
import sys
from contextlib import contextmanager
from itertools import chain

OUTPUT, COLLECTION, *INPUTS = sys.argv[1:]

UNPACKERS = {"bz2": ["lbzip2", "-dc"], "7z": ["7z", "e", "-so"]}


@contextmanager
def unpacked(path):
    """The file's bytes, from a decoder that runs beside us."""
    command = UNPACKERS.get(path.rsplit(".")[-1])
    if not command:
        with open(path, "rb") as stream:
            yield stream
        return
    with subprocess.Popen([*command, path], stdout=subprocess.PIPE, pipesize=1 << 20) as decoder:
        yield decoder.stdout
    if decoder.returncode:
        sys.exit(f"{command[0]} failed")


def write(name, tables):
    # Imported here, so that DuckDB's start-up does not pay for it.
    import pyarrow.parquet as pq

    tables = iter(tables)
    first = next(tables)
    with pq.ParquetWriter(f"{OUTPUT}/{name}.parquet", first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table)
