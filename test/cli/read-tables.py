"""Prints, as JSON, what pyarrow finds behind each glob: the rows, and each column's type and nulls."""
import glob
import json
import sys

import pyarrow.parquet


def describe(pattern):
    table = pyarrow.parquet.read_table(sorted(glob.glob(pattern, recursive=True)))
    table.validate(full=True)
    return {
        "rows": table.num_rows,
        "types": {field.name: str(field.type) for field in table.schema},
        "nulls": {name: table[name].null_count for name in table.column_names},
    }


json.dump([describe(pattern) for pattern in sys.argv[1:]], sys.stdout)
