"""SNAP's history to Parquet. Records have 14 lines, so a slice of the lines is a column, which Arrow takes apart."""

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh64_hexdigest

from common import INPUTS, unpacked, write
from tables import revisions

LINES = 14
BATCH = 65_536


def batches(stream):
    """The lines that are kept of each record, and its fingerprint."""
    columns = heads, comments, minors, words, hashes = [], [], [], [], []
    rest = b""
    while chunk := stream.read(1 << 18):
        lines = (rest + chunk).split(b"\n")
        end = (len(lines) - 1) // LINES * LINES
        rest = b"\n".join(lines[end:])
        heads += lines[0:end:LINES]
        comments += lines[10:end:LINES]
        minors += lines[11:end:LINES]
        for at in range(0, end, LINES):
            count = int(lines[at + 12][9:])
            # The comment's place ends the last link line.
            lines[at + 10] = b""
            words.append(count)
            hashes.append(xxh64_hexdigest(b"\n".join(lines[at + 1 : at + 11]), count))
        if len(heads) >= BATCH:
            yield columns
            columns = heads, comments, minors, words, hashes = [], [], [], [], []
    if heads:
        yield columns


def table(heads, comments, minors, words, hashes):
    fields = pc.split_pattern(pa.array(heads, pa.string()), " ")
    page_id, rev_id, title, timestamp, user, user_id = (pc.list_element(fields, i) for i in range(1, 7))
    anonymous = pc.starts_with(user, "ip:")
    return revisions(
        page_id=page_id,
        rev_id=rev_id,
        title=pc.replace_substring(title, "_", " "),
        namespace=pa.repeat(0, len(heads)),
        timestamp=timestamp,
        user_name=pc.replace_substring(pc.if_else(anonymous, pc.utf8_slice_codeunits(user, 3), user), "_", " "),
        user_id=pc.if_else(anonymous, None, user_id),
        is_anonymous=anonymous,
        is_temporary=pa.repeat(False, len(heads)),
        comment=pc.utf8_slice_codeunits(pa.array(comments, pa.string()), len("COMMENT ")),
        is_minor=pc.equal(pa.array(minors), b"MINOR 1"),
        word_count=words,
        content_hash=hashes,
    )


with unpacked(INPUTS[0]) as stream:
    write("revisions", (table(*batch) for batch in batches(stream)))
