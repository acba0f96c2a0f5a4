"""The Data Explorer's CSV to Parquet, one row an id. Arrow casts text faster than pandas makes nullable integers."""

import pandas as pd
import pyarrow as pa

from common import INPUTS, write
from tables import posts

frame = pd.concat(pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""]) for path in INPUTS)
write("posts", [posts(pa.Table.from_pandas(frame.drop_duplicates("Id"), preserve_index=False))])
