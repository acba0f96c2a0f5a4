import { Parser } from 'htmlparser2';

const PARAGRAPHS = new Set('p pre blockquote div h1 h2 h3 h4 h5 h6 hr ul ol dl table'.split(' '));
const LINES = new Set('br li dt dd tr td th img'.split(' '));

/** What to show for a link. */
export type LinkText = (text: string, address: string) => string;

/**
 * Text without markup. Tags go first and entities are then decoded once, so `&lt;vector&gt;` survives. A paragraph
 * break becomes a blank line, so that the words on its two sides never join.
 */
export function htmlToText(html: string, linkText?: LinkText): string {
  if (!/[<&]/.test(html)) return html;
  const parts: string[] = [];
  let pendingBreak = '';
  let link: { address: string; from: number } | undefined;

  const edge = (tag: string): void => {
    if (PARAGRAPHS.has(tag)) pendingBreak = '\n\n';
    else if (LINES.has(tag)) pendingBreak ||= '\n';
  };
  const settleBreak = (): void => {
    if (pendingBreak && parts.length > 0) parts.push(parts.pop()!.trimEnd(), pendingBreak);
    pendingBreak = '';
  };
  new Parser({
    onopentag(tag, { href }) {
      edge(tag);
      if (tag !== 'a' || !href || !linkText) return;
      settleBreak();
      link = { address: href, from: parts.length };
    },
    ontext(text) {
      const kept = pendingBreak ? text.replace(/^[\r\n]+/, '') : text;
      if (kept === '') return;
      settleBreak();
      parts.push(kept);
    },
    onclosetag(tag) {
      edge(tag);
      if (tag !== 'a' || !link) return;
      parts.push(linkText!(parts.splice(link.from).join(''), link.address));
      link = undefined;
    },
  }).end(html);
  return parts.join('');
}
