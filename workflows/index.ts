export { pipeline } from './pipeline.js';
export { hnBackfill, hnSync, hnUsers, soAnalyze, soEtl, tfidf, wikiParse } from './stages.js';
