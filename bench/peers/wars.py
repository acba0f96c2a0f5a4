"""Article days, reverts, M and outlier days from a lake's revisions, in pandas with no loop over rows."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.stats import poisson

from common import INPUTS, write

RADIUS, MIN_EDITS, QUANTILE = 15, 10, 0.95
NAMES = ["wiki", "title", "user_name"]
OTHERS = ["page_id", "rev_id", "namespace", "timestamp", "is_anonymous", "word_count", "content_hash"]


def load():
    """Articles' revisions in order, with integers for days, editors and texts."""
    edits = pq.read_table(f"{INPUTS[0]}/wiki/revisions", columns=NAMES + OTHERS, read_dictionary=NAMES).to_pandas()
    seconds = edits.timestamp.to_numpy("datetime64[s]").astype("int64")
    page = edits.page_id.to_numpy() << 32
    edits["day"] = (seconds // 86_400).astype("int32")
    edits["editor"] = edits.user_name.cat.codes.astype("int64") * 2 + edits.is_anonymous
    # An empty text is like no other.
    text = page | edits.pop("content_hash").factorize()[0]
    edits["text"] = np.where(edits.pop("word_count") == 0, -1 - np.arange(len(edits)), text)
    order = np.lexsort((edits.rev_id, page | seconds))
    return edits.take(order[edits.namespace.to_numpy()[order] == 0]).reset_index(drop=True)


def count(edits, by):
    """Edits by each editor on each page, or page and day. One packed key is much faster than several columns."""
    group = np.r_[0, (np.diff(by) != 0).cumsum()]
    keys, counts = np.unique(group << 32 | edits.editor.to_numpy(), return_counts=True)
    first = np.flatnonzero(np.diff(group, prepend=-1))
    totals = edits[["page_id", "day"]].take(first).reset_index(drop=True)
    totals["edits"] = np.diff(first, append=len(edits))
    totals["editors"] = np.bincount(keys >> 32)
    return totals, keys, counts


def find_reverts(edits):
    text = edits.text.to_numpy()
    distance = np.zeros(len(edits), "int8")
    for back in range(RADIUS + 1, 0, -1):
        distance[back:][text[back:] == text[:-back]] = back
    at = np.flatnonzero(distance > 1)
    undone = distance[at].astype("int64") - 1
    revert, oldest = (edits.take(rows).reset_index(drop=True) for rows in (at, at - undone))
    ids, offsets = edits.rev_id.to_numpy(), np.r_[0, undone.cumsum()]
    undone_ids = ids[np.arange(offsets[-1]) + np.repeat(at - offsets[1:], undone)]
    table = revert[["wiki", "page_id", "rev_id", "timestamp"]].assign(
        reverted_to_id=ids[at - undone - 1],
        reverted_ids=pd.arrays.ArrowExtensionArray(pa.ListArray.from_arrays(offsets, undone_ids)),
        reverter=revert.user_name,
        reverter_is_anonymous=revert.is_anonymous,
        reverted=oldest.user_name,
        reverted_is_anonymous=oldest.is_anonymous,
        is_self_revert=revert.editor == oldest.editor,
        reverts_estimated=True,
    )
    return table, pd.DataFrame({"page_id": revert.page_id, "a": revert.editor, "b": oldest.editor})


def controversy(who, edits_of):
    """M of each page that has a mutual pair."""
    each_way = who.groupby(["page_id", "a", "b"], sort=False, as_index=False).size()
    pairs = each_way[each_way.a < each_way.b].merge(
        each_way, left_on=["page_id", "a", "b"], right_on=["page_id", "b", "a"], suffixes=("", "_back")
    )
    pairs["reverts"] = pairs["size"] + pairs.size_back
    pairs["weight"] = np.minimum(edits_of(pairs.page_id, pairs.a), edits_of(pairs.page_id, pairs.b))
    pairs["share"] = pairs.weight * pairs.reverts
    shares = pairs.sort_values(["weight", "reverts"]).groupby("page_id").share
    editors = pairs.melt("page_id", ["a", "b"]).groupby("page_id").value.nunique()
    return editors * (shares.sum() - shares.last())


def save(name, frame):
    columns = {column: pa.array(values) for column, values in frame.items()}
    for column, values in columns.items():
        # Parquet would repeat a whole dictionary in every row group.
        if pa.types.is_dictionary(values.type):
            columns[column] = values.cast(values.type.value_type)
    if "day" in columns:
        columns["day"] = columns["day"].cast(pa.date32())
    write(name, [pa.table(columns)])


edits = load()
page = edits.page_id.to_numpy()
articles, editor_keys, editor_edits = count(edits, page)
days, _, _ = count(edits, page << 32 | edits.day.to_numpy())
reverts, who = find_reverts(edits)


def place_of(page_ids):
    return articles.page_id.searchsorted(page_ids)


def edits_of(page_ids, editors):
    return editor_edits[editor_keys.searchsorted(place_of(page_ids) << 32 | editors.to_numpy())]


articles["title"] = edits.title.array.take(articles.edits.cumsum() - 1)
articles["daily_mean"] = articles.edits / (edits.day.max() - articles.pop("day") + 1)
articles["m"] = controversy(who, edits_of).reindex(articles.page_id, fill_value=0).to_numpy()
days["title"] = articles.title.array.take(place_of(days.page_id))

busy = days[days.edits >= MIN_EDITS].merge(articles[["page_id", "daily_mean"]])
busy["poisson_threshold"] = poisson.ppf(QUANTILE, busy.daily_mean).astype("int64")

save("article_days", days.assign(wiki=edits.wiki.array[: len(days)]))
save("reverts", reverts)
save("articles", articles)
save("outlier_days", busy[busy.edits >= busy.poisson_threshold])
