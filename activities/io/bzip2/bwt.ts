import { MAX_BLOCK_BYTES } from './format.js';
import type { Column } from './symbols.js';

/*
 * Each row of the column links to the row of the byte before it in the text. Following the links one by one waits
 * for a cache miss on every byte. So the chain is cut at evenly spaced rows, several lanes walk one piece each at
 * the same time, and the pieces are put in order afterwards.
 */

const LANES = 16;
const PIECE_SHIFT = 10;
const PIECE_MASK = (1 << PIECE_SHIFT) - 1;
const MAX_PIECES = (MAX_BLOCK_BYTES >> PIECE_SHIFT) + 1;
/** One piece can be the whole block. Pages that no lane reaches are never touched, and cost no memory. */
const LANE_BYTES = MAX_BLOCK_BYTES;

/** For each row, `distance to the linked row << 8 | byte`, which is the same all along a run. */
const links = new Int32Array(MAX_BLOCK_BYTES + 8);
const nextRow = new Int32Array(256);

const laneRow = new Int32Array(LANES);
const laneCursor = new Int32Array(LANES);
const lanePiece = new Int32Array(LANES);
const walked = new Uint8Array(LANES * LANE_BYTES);

const pieceStart = new Int32Array(MAX_PIECES);
const pieceEnd = new Int32Array(MAX_PIECES);
const pieceBefore = new Int32Array(MAX_PIECES);

const text = Buffer.alloc(MAX_BLOCK_BYTES);

/** Undoes the Burrows-Wheeler transform. The result is valid until the next call. */
export function invert(column: Column, origin: number): Buffer {
  link(column);
  walk(column.length, origin & PIECE_MASK);
  return assemble(column.length, origin >> PIECE_SHIFT);
}

function link({ runs, counts }: Column): void {
  for (let byte = 0, row = 0; byte < 256; row += counts[byte++]!) nextRow[byte] = row;
  let row = 0;
  for (let index = 0; index < runs.length; index++) {
    const run = runs[index]!;
    const byte = run & 255;
    const target = nextRow[byte]!;
    const entry = ((target - row) << 8) | byte;
    const end = (row + (run >> 8)) | 0;
    nextRow[byte] = target + (run >> 8);
    // Writing past a short run is cheaper than a mispredicted branch, and the next run overwrites it.
    do {
      links[row] = links[row + 1] = links[row + 2] = links[row + 3] = entry;
      links[row + 4] = links[row + 5] = links[row + 6] = links[row + 7] = entry;
      row += 8;
    } while (row < end);
    row = end;
  }
}

/** Walks every piece. One starts at each row whose low bits are `phase`, and ends before the next such row. */
function walk(length: number, phase: number): void {
  const pieces = ((length - 1 - phase) >> PIECE_SHIFT) + 1;
  let lanes = Math.min(LANES, pieces);
  let started = 0;
  for (let lane = 0; lane < lanes; lane++) {
    laneCursor[lane] = (lane + 1) * LANE_BYTES;
    startPiece(lane, started++, phase);
  }
  while (lanes > 0) {
    for (let lane = 0; lane < lanes; lane++) {
      const entry = links[laneRow[lane]!]!;
      const row = (laneRow[lane]! + (entry >> 8)) | 0;
      const cursor = (laneCursor[lane]! - 1) | 0;
      walked[cursor] = entry;
      laneCursor[lane] = cursor;
      laneRow[lane] = row;
      if ((row & PIECE_MASK) !== phase) continue;
      pieceStart[lanePiece[lane]!] = cursor;
      pieceBefore[lanePiece[lane]!] = row >> PIECE_SHIFT;
      if (started < pieces) {
        startPiece(lane, started++, phase);
      } else {
        lanes--;
        laneRow[lane] = laneRow[lanes]!;
        laneCursor[lane] = laneCursor[lanes]!;
        lanePiece[lane] = lanePiece[lanes]!;
      }
    }
  }
}

function startPiece(lane: number, piece: number, phase: number): void {
  laneRow[lane] = (piece << PIECE_SHIFT) | phase;
  lanePiece[lane] = piece;
  pieceEnd[piece] = laneCursor[lane]!;
}

/** Joins the pieces from the end of the text backwards. The links are a permutation, so they come round. */
function assemble(length: number, lastPiece: number): Buffer {
  let start = length;
  let piece = lastPiece;
  do {
    const bytes = walked.subarray(pieceStart[piece], pieceEnd[piece]);
    start -= bytes.length;
    text.set(bytes, start);
    piece = pieceBefore[piece]!;
  } while (piece !== lastPiece);
  // A periodic text comes round after one period.
  if (start > 0) text.fill(text.subarray(start, length), 0, start);
  return text.subarray(0, length);
}
