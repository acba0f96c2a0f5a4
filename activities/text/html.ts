import { decodeHTML, decodeHTMLAttribute } from 'entities';

const breaks = (tags: string, text: string): [string, string][] => tags.split(' ').map((tag) => [tag, text]);

const BREAKS = new Map([
  ...breaks('p pre blockquote div h1 h2 h3 h4 h5 h6 hr ul ol dl table', '\n\n'),
  ...breaks('br li dt dd tr td th img', '\n'),
]);

/** A tag or a comment. No part but a comment passes a `<`, which keeps the search linear. Sites sanitise their HTML. */
const MARKUP = /<(\/?)([a-z][a-z\d]*)(?![a-z\d])([^<>"]*(?:"[^<"]*"[^<>"]*)*|[^<>]*)>|<!--.*?(?:-->|$)/gis;
const ADDRESS = /\shref\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))/i;

/** What to show for a link. */
export type LinkText = (text: string, address: string) => string;

/**
 * Text without markup. Tags go first and entities are then decoded once, so `&lt;vector&gt;` survives. A paragraph
 * break becomes a blank line, so that the words on its two sides never join.
 */
export function htmlToText(html: string, linkText?: LinkText): string {
  const parts: string[] = [];
  let pendingBreak = '';
  let link: { address: string; from: number } | undefined;

  const settleBreak = (): void => {
    if (pendingBreak && parts.length > 0) parts.push(parts.pop()!.trimEnd(), pendingBreak);
    pendingBreak = '';
  };
  const addText = (from: number, to: number): void => {
    while (pendingBreak && (html[from] === '\n' || html[from] === '\r')) from++;
    if (from >= to) return;
    settleBreak();
    const text = html.slice(from, to);
    parts.push(text.includes('&') ? decodeHTML(text) : text);
  };
  const endLink = (): void => {
    if (link) parts.push(linkText!(parts.splice(link.from).join(''), link.address));
    link = undefined;
  };

  let position = (MARKUP.lastIndex = 0);
  for (let match; (match = MARKUP.exec(html)); position = MARKUP.lastIndex) {
    addText(position, match.index);
    const tag = match[2]?.toLowerCase() ?? '';
    const wanted = BREAKS.get(tag) ?? '';
    if (wanted.length > pendingBreak.length) pendingBreak = wanted;
    if (tag !== 'a' || !linkText) continue;
    endLink();
    const address = !match[1] && ADDRESS.exec(match[3]!)?.slice(1).join('');
    if (!address) continue;
    settleBreak();
    link = { address: decodeHTMLAttribute(address), from: parts.length };
  }
  addText(position, html.length);
  endLink();
  return parts.join('');
}
