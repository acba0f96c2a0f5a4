import { MAX_BLOCK_BYTES } from './format.js';
import type { Column } from './symbols.js';

/*
 * Each row of the column links to the row of the byte before it in the text. Following the links one by one waits
 * for a cache miss on every byte. So the chain is cut at evenly spaced rows, sixteen walkers walk one piece each in
 * step, and the pieces are put in order afterwards.
 */

const WALKERS = 16;
const PIECE_ROWS = 1024;
const MAX_PIECES = Math.ceil(MAX_BLOCK_BYTES / PIECE_ROWS);
/** One piece can be the whole block. As a rule only the top of a walker is touched, and the rest costs no memory. */
const WALKER_BYTES = MAX_BLOCK_BYTES + 64;
const TEXT_START = WALKERS * WALKER_BYTES;
/** Links to itself, and so holds the walkers that have no piece left to walk. */
const IDLE_ROW = MAX_BLOCK_BYTES + 8;
const LONG_RUN = 256;
/** Changes no index, but shows V8 that sums with it cannot overflow. */
const INDEX_MASK = 2 ** 20 - 1;

/** For each row, `distance to the linked row << 8 | byte`, which is the same all along a run. */
const links = new Int32Array(IDLE_ROW + 1);
const nextRow = new Int32Array(256);

/** The walkers, each filled from its top down, and then the text. One array, because `copyWithin` is cheap to call. */
const bytes = new Uint8Array(TEXT_START + MAX_BLOCK_BYTES);
/** Given a buffer, because V8 keeps so small an array on its heap, where access is slower. */
const walkerRow = new Int32Array(new ArrayBuffer(WALKERS * 4));
const walkerPiece = new Int32Array(WALKERS);

const pieceRow = new Int32Array(MAX_PIECES);
const pieceLink = new Int32Array(MAX_PIECES);
const pieceStart = new Int32Array(MAX_PIECES);
const pieceEnd = new Int32Array(MAX_PIECES);
const pieceBefore = new Int32Array(MAX_PIECES);

/** Undoes the Burrows-Wheeler transform. The result is valid until the next call. */
export function invert(column: Column, origin: number): Buffer {
  link(column);
  walk(cut(column.length, origin % PIECE_ROWS));
  return assemble(column.length, Math.floor(origin / PIECE_ROWS));
}

function link({ runs, counts }: Column): void {
  for (let byte = 0, row = 0; byte < 256; row += counts[byte++]!) nextRow[byte] = row;
  let row = 0;
  for (let index = 0; index < runs.length; index++) {
    const length = runs[index]! >> 8;
    const entry = linkOfRun(row, runs[index]! & 255, length);
    const end = (row + length) | 0;
    if (length > LONG_RUN) links.fill(entry, row, end);
    else for (; row < end; row += 8) linkEight(row & INDEX_MASK, entry);
    row = end;
  }
}

/** Equal bytes keep their order when sorted, so a run takes the next free rows of its byte. */
function linkOfRun(row: number, byte: number, length: number): number {
  const target = nextRow[byte]!;
  nextRow[byte] = target + length;
  return ((target - row) << 8) | byte;
}

/** Writing past a short run is cheaper than a mispredicted branch, and the next run overwrites it. */
function linkEight(row: number, entry: number): void {
  links[row] = links[row + 1] = links[row + 2] = links[row + 3] = entry;
  links[row + 4] = links[row + 5] = links[row + 6] = links[row + 7] = entry;
}

/** Starts a piece at evenly spaced rows. A walker that runs into one is sent to the negative row `~piece`. */
function cut(length: number, firstRow: number): number {
  let piece = 0;
  for (let row = firstRow; row < length; row += PIECE_ROWS, piece++) {
    pieceRow[piece] = row;
    pieceLink[piece] = links[row]!;
    links[row] = (~piece - row) << 8;
  }
  return piece;
}

function walk(pieces: number): void {
  let depth = WALKER_BYTES - 1;
  let started = 0;
  for (let walker = 0; walker < WALKERS; walker++) startPiece(walker, depth, started++, pieces);
  while (started < pieces + WALKERS) {
    depth = advance(depth);
    for (let walker = 0; walker < WALKERS; walker++) {
      if (walkerRow[walker]! >= 0) continue;
      pieceStart[walkerPiece[walker]!] = walker * WALKER_BYTES + depth + 1;
      pieceBefore[walkerPiece[walker]!] = ~walkerRow[walker]!;
      startPiece(walker, depth, started++, pieces);
    }
  }
}

/** Takes a piece's first step, or idles the walker when there are no more. */
function startPiece(walker: number, depth: number, piece: number, pieces: number): void {
  walkerRow[walker] = IDLE_ROW;
  if (piece >= pieces) return;
  const at = walker * WALKER_BYTES + depth;
  bytes[at] = pieceLink[piece]!;
  walkerRow[walker] = pieceRow[piece]! + (pieceLink[piece]! >> 8);
  walkerPiece[walker] = piece;
  pieceEnd[piece] = at + 1;
}

/** Must stay tiny, or V8 will not inline all sixteen calls. */
const step = (row: number, at: number): number => {
  const entry = links[row]!;
  bytes[at] = entry;
  return (row + (entry >> 8)) | 0;
};

/** Steps all walkers until one has left its piece. Written out, because a loop over the walkers is far slower. */
function advance(depth: number): number {
  const rows = walkerRow;
  let signs: number;
  do {
    depth = (depth - 1) & INDEX_MASK;
    signs =
      (rows[0] = step(rows[0]!, depth + 0 * WALKER_BYTES)) |
      (rows[1] = step(rows[1]!, depth + 1 * WALKER_BYTES)) |
      (rows[2] = step(rows[2]!, depth + 2 * WALKER_BYTES)) |
      (rows[3] = step(rows[3]!, depth + 3 * WALKER_BYTES)) |
      (rows[4] = step(rows[4]!, depth + 4 * WALKER_BYTES)) |
      (rows[5] = step(rows[5]!, depth + 5 * WALKER_BYTES)) |
      (rows[6] = step(rows[6]!, depth + 6 * WALKER_BYTES)) |
      (rows[7] = step(rows[7]!, depth + 7 * WALKER_BYTES)) |
      (rows[8] = step(rows[8]!, depth + 8 * WALKER_BYTES)) |
      (rows[9] = step(rows[9]!, depth + 9 * WALKER_BYTES)) |
      (rows[10] = step(rows[10]!, depth + 10 * WALKER_BYTES)) |
      (rows[11] = step(rows[11]!, depth + 11 * WALKER_BYTES)) |
      (rows[12] = step(rows[12]!, depth + 12 * WALKER_BYTES)) |
      (rows[13] = step(rows[13]!, depth + 13 * WALKER_BYTES)) |
      (rows[14] = step(rows[14]!, depth + 14 * WALKER_BYTES)) |
      (rows[15] = step(rows[15]!, depth + 15 * WALKER_BYTES));
  } while (signs >= 0);
  return depth;
}

/** Joins the pieces from the end of the text backwards. The links are a permutation, so they come round. */
function assemble(length: number, lastPiece: number): Buffer {
  let start = length;
  let piece = lastPiece;
  do {
    start -= pieceEnd[piece]! - pieceStart[piece]!;
    bytes.copyWithin(TEXT_START + start, pieceStart[piece]!, pieceEnd[piece]);
    piece = pieceBefore[piece]!;
  } while (piece !== lastPiece);
  const text = Buffer.from(bytes.buffer, TEXT_START, length);
  // A periodic text comes round after one period.
  return text.fill(text.subarray(start), 0, start);
}
