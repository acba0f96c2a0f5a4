export { pipeline } from './pipeline.js';
export { hnBackfill, hnSync, hnUsers, soAnalyze, soEtl, tfidf, wikiEditWars, wikiParse } from './stages.js';
