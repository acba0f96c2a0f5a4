import { populationOf, type Period, type Population } from '../analysis/population.js';
import { analysisStage, type AnalysisStage } from '../analysis/stage.js';
import { literal } from '../lake/sql.js';
import { wholeWordTest } from '../text/tokens.js';
import { postsCorpus } from './corpus.js';
import { postsTable } from './table.js';

export interface SoAnalyzeOptions extends Period {
  top: number;
  term: string;
  site?: string;
  postType: 'all' | 'question' | 'answer';
}

export interface SoAnalyzeResult {
  topPosts: { id: number; score: number; ownerUserId: number; title: string | null }[];
  topUsers: { ownerUserId: number; totalScore: number }[];
  mentions: { term: string; users: number; usersBySubstring: number };
  population: Population;
}

type Options = SoAnalyzeOptions & { site: string };

const POST_TYPES = { all: 'true', question: 'post_type_id = 1', answer: 'post_type_id = 2' };

const postsOf = (rows: string, options: Options): string =>
  `(FROM (${postsCorpus.select(rows, options)}) WHERE ${POST_TYPES[options.postType]})`;

/** Matches all raw text in which the term may turn out to be, so that little HTML has to be parsed. */
function mayHold(term: string): string {
  const runs = term.normalize('NFC').match(/[a-z\d]+/gi) ?? [''];
  const longest = runs.reduce((a, b) => (b.length > a.length ? b : a));
  // Markup can split a word, and a numeric entity can spell any letter.
  return `(?i)${[...longest].join('(?:<[^>]*>)*')}|&#`;
}

export const soAnalyze: AnalysisStage<SoAnalyzeOptions, SoAnalyzeResult> = analysisStage({
  name: 'soAnalyze',
  version: 1,

  scope(lake, input: SoAnalyzeOptions) {
    const site = postsCorpus.collection(lake, input);
    return { table: postsTable, collection: site, options: { site, ...input } };
  },

  prepare: () => Promise.resolve(null),

  partColumns: { user: 'integer', word: 'boolean', substring: 'boolean' },

  async part({ sql, rows, options, add, checkCancelled }) {
    const hasWord = wholeWordTest(options.term);
    const { batches } = await sql.stream(`
      SELECT _user, title, body, array_to_string(tags, '\n') AS tag_text FROM ${postsOf(rows, options)}
      WHERE regexp_matches(concat_ws('\n', title, body, tag_text), ${literal(mayHold(options.term))})`);
    for await (const batch of batches) {
      checkCancelled();
      for (const [user, ...texts] of batch as [number, ...(string | null)[]][]) {
        const word = hasWord(`${postsCorpus.text(texts)}\n${texts[2] ?? ''}`);
        const substring = texts.some((text) => text?.includes(options.term));
        if (word || substring) add({ user, word, substring });
      }
    }
  },

  async answer({ sql, rows, parts, options, keep }): Promise<SoAnalyzeResult> {
    const posts = postsOf(rows, options);
    const kept = async <Row>(name: string, query: string): Promise<Row[]> =>
      sql.all(`FROM ${await keep(name, query)}`);
    const [mentions] = await kept<SoAnalyzeResult['mentions']>(
      'mentions',
      `SELECT ${literal(options.term)} AS term, count(DISTINCT "user") FILTER (word) AS users,
         count(DISTINCT "user") FILTER ("substring") AS usersBySubstring FROM ${parts}`,
    );
    return {
      topPosts: await kept(
        'top_posts',
        `SELECT id, score, _user AS ownerUserId, title FROM ${posts} ORDER BY score DESC, id LIMIT ${options.top}`,
      ),
      topUsers: await kept(
        'top_users',
        `SELECT _user AS ownerUserId, sum(score)::BIGINT AS totalScore FROM ${posts}
         GROUP BY _user ORDER BY totalScore DESC, _user LIMIT ${options.top}`,
      ),
      mentions: mentions!,
      population: await populationOf(sql, options.site, posts),
    };
  },
});
