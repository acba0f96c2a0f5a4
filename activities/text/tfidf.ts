import { analysisStage, type AnalysisStage } from '../analysis/stage.js';
import { populationOf, type Period, type Population } from '../analysis/population.js';
import type { Json } from '../lake/values.js';
import { writeParquet } from '../lake/files.js';
import type { Lake } from '../lake/lake.js';
import { literal, scan } from '../lake/sql.js';
import { tableFile, type Table } from '../lake/table.js';
import { ENGLISH_STOP_WORDS } from './stop-words.js';
import { tfidfTable } from './table.js';
import { countTerms, foldCase } from './tokens.js';

/** How a source's rows become documents, one a user. */
export interface Corpus {
  table: Table;
  collection(lake: Lake, input: { site?: string }): string;
  /** SQL for the rows that count, with at least the columns `_user`, `_weight` and `_time`. */
  select(rows: string, period: Period): string;
  /** The columns that `text` needs. */
  textColumns: string[];
  text(values: Json[]): string;
}

export type Weighting = 'classic' | 'sklearn';

export interface TfidfOptions extends Period {
  source: 'so';
  site?: string;
  topUsers: number;
  terms: number;
  weighting: Weighting;
  stopWords?: string[];
}

export interface TfidfResult {
  documents: { key: string; terms: { term: string; score: number }[] }[];
  population: Population;
  notes: string[];
}

type Options = TfidfOptions & { collection: string };

/** Scores from `counts(key, term, n, df)`. Sums are ordered, so that they never differ between runs. */
const SCORES: Record<Weighting, (documents: number) => string> = {
  classic: (documents) => `
    SELECT key, term, n / sum(n) OVER (PARTITION BY key) * log10(${documents} / df) AS score FROM counts`,
  sklearn: (documents) => `
    WITH weights AS (SELECT key, term, n * (ln((1 + ${documents}) / (1 + df)) + 1) AS weight FROM counts)
    SELECT key, term, weight / norm AS score
    FROM weights JOIN (SELECT key, sqrt(sum(weight * weight ORDER BY term)) AS norm FROM weights GROUP BY key) USING (key)`,
};

const ONE_DOCUMENT =
  'Every score is 0: with one document each term is in all documents, and log10(1 / 1) is 0. ' +
  'Use more users, or --weighting sklearn.';

export function tfidfStage(
  corpora: Record<TfidfOptions['source'], Corpus>,
): AnalysisStage<TfidfOptions, TfidfResult> {
  const selected = (rows: string, options: Options): string =>
    `(${corpora[options.source].select(rows, options)})`;
  const ofUsers = (rows: string, options: Options, keys: string[]): string =>
    `(FROM ${selected(rows, options)} WHERE _user::VARCHAR IN (SELECT unnest([${keys.map(literal).join(', ')}]::VARCHAR[])))`;

  return analysisStage({
    name: 'tfidf',
    version: 1,

    scope(lake, input: TfidfOptions) {
      const corpus = corpora[input.source];
      const collection = corpus.collection(lake, input);
      return {
        table: corpus.table,
        collection,
        options: { ...input, site: undefined, collection },
      };
    },

    async prepare(sql, rows, options): Promise<string[]> {
      const top = await sql.all<{ key: string }>(`
        SELECT _user::VARCHAR AS key FROM ${selected(rows, options)}
        GROUP BY _user ORDER BY sum(_weight) DESC, _user LIMIT ${options.topUsers}`);
      return top.map((user) => user.key);
    },

    partColumns: { key: 'text', term: 'text', n: 'integer' },

    async part({ sql, rows, options, shared: keys, add, checkCancelled }) {
      const corpus = corpora[options.source];
      const stopWords = new Set((options.stopWords ?? ENGLISH_STOP_WORDS).map(foldCase));
      const { batches } = await sql.stream(
        `SELECT _user::VARCHAR, ${corpus.textColumns.join(', ')} FROM ${ofUsers(rows, options, keys)}`,
      );
      for await (const batch of batches) {
        checkCancelled();
        const documents = new Map<string, Map<string, number>>();
        for (const [key, ...values] of batch as [string, ...Json[]][]) {
          if (!documents.has(key)) documents.set(key, new Map());
          countTerms(corpus.text(values), stopWords, documents.get(key)!);
        }
        for (const [key, counts] of documents) for (const [term, n] of counts) add({ key, term, n });
      }
    },

    async answer({ sql, rows, parts, options, shared: keys, keep }): Promise<TfidfResult> {
      await sql.run(`
        CREATE TEMP TABLE counts AS
        SELECT key, term, sum(n)::BIGINT AS n, count(*) OVER (PARTITION BY term) AS df FROM ${parts} GROUP BY key, term`);
      // Scores that differ only by rounding are a tie, which the term decides.
      const ranked = await keep(
        'tfidf',
        `SELECT ${literal(options.source)} AS source, ${literal(options.collection)} AS collection, key, term, score,
           row_number() OVER (PARTITION BY key ORDER BY round(score, 14) DESC, term) AS rank
         FROM (${SCORES[options.weighting](keys.length)}) QUALIFY rank <= ${options.terms} ORDER BY key, rank`,
      );
      const documents = new Map(
        keys.map((key): [string, TfidfResult['documents'][number]] => [key, { key, terms: [] }]),
      );
      const terms = await sql.all<{ key: string; term: string; score: number }>(
        `FROM ${ranked} ORDER BY key, rank`,
      );
      for (const { key, term, score } of terms) documents.get(key)!.terms.push({ term, score });
      return {
        documents: [...documents.values()],
        population: await populationOf(sql, options.collection, ofUsers(rows, options, keys)),
        notes: keys.length === 1 && options.weighting === 'classic' ? [ONE_DOCUMENT] : [],
      };
    },

    install: (lake, sql, folder, { source, collection }) =>
      writeParquet(
        lake,
        sql,
        `FROM ${scan([folder.tablePath('tfidf')])}`,
        tableFile(lake, tfidfTable, `${source}/${collection}`),
      ),
  });
}
