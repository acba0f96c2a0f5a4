import { digest } from '../io/digest.js';
import type { Lake } from '../lake/lake.js';
import type { ConfirmedUnit } from '../lake/publish.js';
import { readReceipt, receiptsIn } from '../lake/receipts.js';
import { overlaps, type TimeRange } from './ranges.js';
import { itemsTable } from './table.js';
import type { Gap } from './walk.js';

/** A time range that was fetched whole. A receipt's name says this much, so coverage is one folder listing. */
export interface Piece extends TimeRange {
  /** When its first request was sent. */
  fetchedMs: number;
  stem: string;
}

export interface ItemsReceipt extends Piece, ConfirmedUnit {
  apiUrl: string;
  /** The job that fetched it, and whose counts it is part of. */
  job: string;
  gaps: Gap[];
}

/** Coverage is kept by API address: what a mirror or a test server gave says nothing about the real one. */
export const apiFolder = (apiUrl: string): string => digest(apiUrl);

export const pieceStem = (apiUrl: string, { from, to }: TimeRange, fetchedMs: number): string =>
  `${apiFolder(apiUrl)}/${from}_${to}_${fetchedMs}`;

export function pieceOf(stem: string): Piece {
  const [from, to, fetchedMs] = stem
    .slice(stem.indexOf('/') + 1)
    .split('_')
    .map(Number) as [number, number, number];
  return { from, to, fetchedMs, stem };
}

export const piecesOf = (lake: Lake, apiUrl: string): Piece[] =>
  receiptsIn(lake, itemsTable, apiFolder(apiUrl)).map(pieceOf);

export const receiptsOf = (lake: Lake, stems: string[]): ItemsReceipt[] =>
  stems.flatMap((stem) => readReceipt<ItemsReceipt>(lake, itemsTable, stem) ?? []);

export function receiptsOver(lake: Lake, apiUrl: string, ranges: TimeRange[]): ItemsReceipt[] {
  const pieces = piecesOf(lake, apiUrl).filter((piece) => ranges.some((range) => overlaps(range, piece)));
  return receiptsOf(
    lake,
    pieces.map((piece) => piece.stem),
  );
}

/** Which earlier fetches a run accepts. */
export interface Trust {
  /** The index lags, so a second is final only if it was fetched at least this long afterwards. */
  settleSeconds: number;
  /** Fetches from this time on are the run's own, and need no second reading. */
  ownSinceMs: number;
}

export const trusted = (pieces: Piece[], { settleSeconds, ownSinceMs }: Trust): TimeRange[] =>
  pieces.map(({ from, to, fetchedMs }) => ({
    from,
    to: fetchedMs >= ownSinceMs ? to : Math.min(to, Math.floor(fetchedMs / 1000) - settleSeconds),
  }));

/** The gaps that the latest fetch of their second still had. */
export function openGaps(receipts: ItemsReceipt[]): Gap[] {
  const isLatest = (receipt: ItemsReceipt, { second }: Gap): boolean =>
    !receipts.some(
      (other) => other.fetchedMs > receipt.fetchedMs && overlaps(other, { from: second, to: second }),
    );
  return receipts
    .flatMap((receipt) => receipt.gaps.filter((gap) => isLatest(receipt, gap)))
    .sort((a, b) => a.second - b.second);
}
