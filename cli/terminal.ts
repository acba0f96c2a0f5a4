import Table from 'cli-table3';

/** Users' text must not steer the terminal, so control characters are shown as escapes. */
export const printable = (text: string): string =>
  text.replace(/[^\P{Cc}\n]/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);

/** Progress and errors. */
export const say = (line: string): void => void process.stderr.write(`${printable(line)}\n`);

/** Results. */
export const print = (text: string): void => void process.stdout.write(`${printable(text)}\n`);

export const printJson = (value: unknown): void =>
  void process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);

export { number, plural } from '../workflows/describe.js';

const CELL_CHARACTERS = 100;

function cell(value: unknown): string {
  const text = typeof value === 'string' ? value : value === null ? 'NULL' : JSON.stringify(value);
  const line = printable(text.slice(0, 4 * CELL_CHARACTERS).replace(/\s*\n\s*/g, ' '));
  return line.length > CELL_CHARACTERS ? `${line.slice(0, CELL_CHARACTERS - 1).toWellFormed()}…` : line;
}

/** A table for reading: one line a row, long text cut, numbers to the right. */
export function table(head: string[], rows: unknown[][]): string {
  const colAligns = head.map((_, i) => (rows.some((row) => typeof row[i] === 'number') ? 'right' : 'left'));
  const drawn = new Table({
    head: head.map(cell),
    colAligns,
    style: { head: [], border: [], compact: true },
  });
  drawn.push(...rows.map((row) => row.map(cell)));
  return drawn.toString();
}

export { shellWord } from '../activities/io/command.js';
