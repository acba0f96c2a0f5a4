import { itemsCorpus } from './hn/corpus.js';
import { postsCorpus } from './so/corpus.js';
import type { Corpus } from './text/corpus.js';
import { commentsCorpus } from './wiki/corpus.js';

export const corpora: Record<'so' | 'hn' | 'wiki', Corpus> = {
  so: postsCorpus,
  hn: itemsCorpus,
  wiki: commentsCorpus,
};

/** The input of `tfidf` that gives a manifest's options, or the default ones where only the collection is known. */
export const tfidfInputOf = ({
  source,
  collection,
  ...rest
}: Record<string, unknown>): Record<string, unknown> => ({
  source,
  site: source === 'so' ? collection : undefined,
  wiki: source === 'wiki' ? collection : undefined,
  ...rest,
  all: 'terms' in rest && rest.topUsers === undefined,
});
