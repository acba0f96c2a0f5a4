// Makes the pieces, in threads, and keeps them between runs.
import { existsSync } from 'node:fs';
import { InputChanged } from '../io/errors.js';
import { assertUnchanged, type FileStamp } from '../io/file.js';
import { AnalysisFolder } from '../lake/analyses.js';
import { namesIn, readJson, remove, writeJson } from '../lake/files.js';
import type { Lake } from '../lake/lake.js';
import { scan } from '../lake/sql.js';
import type { ThreadContext } from '../stage.js';
import { countriesFolder, placeEdits, saveCountries, type CountriesScope, type Placed } from './countries.js';
import type { Piece, SectionPiece } from './plan.js';
import { sourcesOf } from './sources.js';

const folderOf = (lake: Lake): string => lake.path('_work', 'report');
const pathOf = (lake: Lake, key: string): string => lake.path('_work', 'report', `${key}.json`);

export const countriesScope = ({ subject }: SectionPiece): CountriesScope => ({
  ...subject,
  groupsOf: subject.answers.wikiEditWars?.[0],
});

export const isWiki = (piece: Piece): piece is SectionPiece =>
  piece.kind === 'section' && piece.subject.source === 'wiki';

export const isMade = (lake: Lake, piece: Piece): boolean =>
  existsSync(pathOf(lake, piece.key)) &&
  (!isWiki(piece) || countriesFolder(lake, countriesScope(piece)).isComplete());

export function readPiece<T>(lake: Lake, key: string): T {
  const made = readJson<T>(pathOf(lake, key));
  if (made === undefined) throw new InputChanged(folderOf(lake));
  return made;
}

export async function dropOtherPieces(lake: Lake, pieces: Piece[]): Promise<void> {
  const kept = new Set(pieces.map(({ key }) => `${key}.json`));
  for (const name of namesIn(folderOf(lake)))
    if (name.endsWith('.json') && !kept.has(name)) await remove(`${folderOf(lake)}/${name}`);
}

const withFullPaths = (lake: Lake, files: FileStamp[]): FileStamp[] =>
  files.map((file) => ({ ...file, path: lake.path(file.path) }));

const filesRead = (piece: Piece): FileStamp[] =>
  piece.kind === 'section' ? piece.subject.inputs : piece.inputs;

async function make({ lake, checkCancelled }: ThreadContext, piece: Piece, rows: string): Promise<unknown> {
  if (piece.kind === 'sources') return lake.sql((sql) => sourcesOf(lake, sql, piece.table));
  if (piece.kind === 'addresses') return lake.sql((sql) => placeEdits(sql, rows, checkCancelled));
  const placed = piece.addresses.map((key) => readPiece<Placed>(lake, key));
  if (isWiki(piece)) await saveCountries(lake, countriesScope(piece), placed);
  if (!piece.isDrawn) return null;
  // The chart library takes a while to load, and an unchanged lake never needs it.
  const { draw } = await import('./draw.js');
  return draw(
    lake,
    piece.subject,
    rows,
    placed.flatMap(({ otherNames }) => otherNames),
  );
}

/** Keeps nothing, and reports no other fault, unless the files were as planned throughout. */
export async function makePiece(context: ThreadContext, piece: Piece): Promise<void> {
  const { lake } = context;
  const files = withFullPaths(lake, filesRead(piece));
  const answers = piece.kind === 'section' ? Object.values(piece.subject.answers).flat() : [];
  const made = await make(context, piece, scan(files.map((file) => file.path))).finally(() => {
    files.forEach(assertUnchanged);
    for (const id of answers)
      if (!new AnalysisFolder(lake, id).isComplete()) throw new InputChanged(lake.path('_analyses', id));
  });
  await writeJson(pathOf(lake, piece.key), made);
}
