export { pipeline } from './pipeline.js';
export {
  hnBackfill,
  hnSync,
  hnUsers,
  report,
  soAnalyze,
  soEtl,
  tfidf,
  verify,
  wikiEditWars,
  wikiParse,
} from './stages.js';
