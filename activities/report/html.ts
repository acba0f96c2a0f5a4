import { escapeUTF8 } from 'entities';
import type { Mask } from './mask.js';

/** Markup that awaits its mask. Text enters the page only through `html`, which masks and escapes it. */
export interface Html {
  render(mask: Mask): Promise<string>;
}

export type Part = Html | string | number | false | null | undefined | Part[];

export async function render(part: Part, mask: Mask): Promise<string> {
  if (part === false || part === null || part === undefined) return '';
  if (Array.isArray(part)) return (await Promise.all(part.map((each) => render(each, mask)))).join('');
  return typeof part === 'object' ? part.render(mask) : escapeUTF8(mask.text(String(part)));
}

export const html = (strings: TemplateStringsArray, ...parts: Part[]): Html => ({
  async render(mask) {
    const rendered = await Promise.all(parts.map((part) => render(part, mask)));
    return strings.map((markup, i) => markup.replace(/\s*\n\s*/g, '\n') + (rendered[i] ?? '')).join('');
  },
});

/** For markup that is already masked and escaped. */
export const trusted = (markup: string): Html => ({ render: () => Promise.resolve(markup) });

export const masked = (make: (mask: Mask) => Part | Promise<Part>): Html => ({
  render: async (mask) => render(await make(mask), mask),
});
