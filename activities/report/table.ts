import type { Table } from '../../lib/lake/table.js';
import { digest } from '../../lib/util/basics.js';

/** Derived: each report replaces the folder of each wiki. A null country holds the edits that could not be placed. */
export const countriesTable: Table = {
  name: 'wiki/countries',
  collection: 'wiki',
  columns: { edits_of: 'text', country_code: 'text', country: 'text', edits: 'integer' },
};

/** The folder under `_analyses` that holds a wiki's counts by country. */
export const countriesScopeId = (wiki: string): string => `countries/${digest(wiki)}`;

/** Where the report's pieces are kept between runs. */
export const PIECES_FOLDER = '_work/report';

/** The report's path in the lake. */
export const REPORT_FILE = 'report.html';
