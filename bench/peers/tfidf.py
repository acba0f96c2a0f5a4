"""Each user's ten most telling terms, with scikit-learn. Its inputs are a lake and the stop words."""

import html
import re
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
from sklearn.feature_extraction.text import TfidfVectorizer

from common import COLLECTION, INPUTS, write

TERMS = 10
# threadmill's terms, as far as the synthetic posts need. Python's \w lacks the marks of Devanagari.
TOKEN = r"\d*+[^\W\d][\w\u0900-\u097f]*+(?:[.']\w++)*+(?:#|\+\+)?|\.net\b"
TAG = re.compile(r"<[^>]*>")

lake, stop_words = INPUTS
valid = pc.field("owner_user_id").is_valid() & pc.field("score").is_valid() & pc.field("deletion_date").is_null()
texts = defaultdict(list)
for batch in ds.dataset(f"{lake}/so/posts").to_batches(["owner_user_id", "title", "body"], filter=valid):
    for user, title, body in zip(*(column.to_pylist() for column in batch.columns)):
        texts[user] += title or "", html.unescape(TAG.sub(" ", body or ""))

users = list(texts)
vectorizer = TfidfVectorizer(token_pattern=TOKEN, stop_words=stop_words.split())
scores = vectorizer.fit_transform("\n".join(texts.pop(user)) for user in users)

# Terms are numbered in sorted order, so a stable sort gives a tie to the first.
scores.sort_indices()
bounds = scores.indptr.tolist()
best = [start + (-scores.data[start:end]).argsort(kind="stable")[:TERMS] for start, end in zip(bounds, bounds[1:])]
counts = np.minimum(np.diff(scores.indptr), TERMS)
best = np.concatenate(best)
write("tfidf", [pa.table({
    "source": pa.repeat("so", len(best)),
    "collection": pa.repeat(COLLECTION, len(best)),
    "key": pa.array(np.repeat(users, counts)).cast(pa.string()),
    "term": vectorizer.get_feature_names_out()[scores.indices[best]],
    "score": scores.data[best],
    "rank": np.arange(len(best)) - np.repeat(counts.cumsum() - counts, counts) + 1,
})])
