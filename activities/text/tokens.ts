/** Marks and joiners belong to the word: without them `हिन्दी` falls apart. */
const INNER = String.raw`\p{L}\p{M}\p{N}_\u200c\u200d`;
const WORD = String.raw`[\p{L}\p{N}_][${INNER}]*`;

/** A word, or words joined by dots or apostrophes, with the endings of `c#` and `c++`; or `.net`. */
const TOKEN = new RegExp(
  String.raw`\.net(?![${INNER}])|${WORD}(?:[.']${WORD})*(?:(?:\+\+|#(?!\p{L}))(?:'s(?![${INNER}]))?)?`,
  'gu',
);

const LETTER = /\p{L}/u;

export const foldCase = (text: string): string => text.normalize('NFC').toLowerCase().replaceAll('’', "'");

export const tokensOf = (text: string): string[] => foldCase(text).match(TOKEN) ?? [];

/** The term that a token stands for. Numbers are not terms. */
export const termOf = (token: string): string | undefined =>
  LETTER.test(token) ? token.replace(/(?:'s)+$/, '') : undefined;

/** Tests plain text for `term` as a whole word in any case. `java` is not in `javascript`, nor `c` in `c#`. */
export function wholeWordTest(term: string): (text: string) => boolean {
  const folded = foldCase(term);
  const escaped = folded.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '\\s+');
  const after = /[#+]$/.test(folded) ? String.raw`\p{L}` : String.raw`[${INNER}]|\+\+|#(?!\p{L})`;
  const pattern = new RegExp(`(?<![${INNER}])${escaped}(?!${after})`, 'u');
  return (text) => pattern.test(foldCase(text));
}
