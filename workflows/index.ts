export { pipeline } from './pipeline.js';
export { hnBackfill, soAnalyze, soEtl, tfidf, wikiParse } from './stages.js';
