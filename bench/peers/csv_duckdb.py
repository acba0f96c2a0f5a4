"""The Data Explorer's CSV to Parquet, with DuckDB's own reader. Only several exports can repeat an id."""

import duckdb

from common import COLLECTION, INPUTS, OUTPUT
from sede import POST_COLUMNS, snake_case

columns = {snake_case(name): kind for name, kind in POST_COLUMNS.items()}
duckdb.sql(f"""
    SET preserve_insertion_order = false;
    COPY (
        SELECT {"DISTINCT ON (id)" if len(INPUTS) > 1 else ""}
            '{COLLECTION}' AS site, * REPLACE (string_split(trim(tags, '<>'), '><') AS tags)
        FROM read_csv({INPUTS}, columns = {columns}, header = true, auto_detect = false, escape = '"', new_line = '\\r\\n')
    ) TO '{OUTPUT}/posts.parquet' (COMPRESSION zstd, COMPRESSION_LEVEL 1)""")
