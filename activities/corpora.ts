import { itemsCorpus } from './hn/corpus.js';
import { postsCorpus } from './so/corpus.js';
import type { Corpora } from './text/tfidf-phases.js';
import { commentsCorpus } from './wiki/corpus.js';

export const corpora: Corpora = { so: postsCorpus, hn: itemsCorpus, wiki: commentsCorpus };
