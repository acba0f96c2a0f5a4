"""Posts.xml to Parquet. Attributes stay text until Arrow casts whole columns."""

from itertools import batched

import pyarrow as pa
from lxml import etree

from common import INPUTS, unpacked, write
from sede import NAMES
from tables import posts

AS_TEXT = pa.struct(dict.fromkeys(NAMES, pa.string()))


def rows(stream):
    for _, row in etree.iterparse(stream, tag="row", huge_tree=True):
        yield dict(row.items())
        row.clear()
        if row.getprevious() is not None:
            del row.getparent()[0]


def table(batch):
    return posts(pa.Table.from_struct_array(pa.array(batch, AS_TEXT)))


with unpacked(INPUTS[0]) as stream:
    # A larger batch would leave the decoder waiting on a full pipe while it is written.
    write("posts", map(table, batched(rows(stream), 2048)))
