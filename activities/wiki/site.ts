import { BadRecord } from '../io/errors.js';
import { XmlText } from '../io/xml-text.js';
import { isTag, LT, nextMarkup, readChildren, readTag } from '../io/xml.js';

const SITE_INFO = Buffer.from('<siteinfo');
const WIKIMEDIA =
  /^([a-z-]+)\.(?:m\.)?(wikipedia|wikimedia|wiktionary|wiki(?:books|news|quote|source|versity|voyage))\.org$/;
/** What installers call the database, and so what many unrelated wikis do. */
const COMMON_DATABASE = /^(my_wiki|wikidb|wiki|mediawiki|bitnami_mediawiki)$/i;

export interface Site {
  name?: string;
  /** Two dumps of one wiki share at least one of these, even after a move to another address. */
  marks: string[];
  namespaces: Record<string, number>;
}

const asName = (text = ''): string =>
  text
    .toLowerCase()
    .replace(/[^\w.-]+/g, '-')
    .slice(0, 100)
    .replace(/^[\W_]+|[\W_]+$/g, '');

/** Old dumps have no database name, so it is made from the address as Wikimedia makes it. */
function namesOf({
  dbname = '',
  base = '',
  sitename = '',
}: Record<string, string>): Omit<Site, 'namespaces'> {
  const host = URL.canParse(base) ? new URL(base).hostname : '';
  const [, language, project = ''] = WIKIMEDIA.exec(host) ?? [];
  const fromHost = language
    ? language.replaceAll('-', '_') + project.replace(/^wiki[pm]edia$/, 'wiki')
    : host;
  const own = [COMMON_DATABASE.test(dbname) ? '' : dbname, fromHost].map(asName);
  return {
    name: [...own, asName(sitename), asName(dbname)].find(Boolean),
    // Many of Wikimedia's languages share a title.
    marks: [...new Set([...own, language ? '' : sitename])].filter(Boolean),
  };
}

/** What a dump's `<siteinfo>` says. It is optional, and a damaged one says nothing. */
export function siteOf(head: Buffer): Site {
  const facts: Record<string, string> = {};
  const namespaces: [string, number][] = [];
  const values = new XmlText().of(head);
  let at = head.indexOf(LT);
  while (at >= 0 && !isTag(head, at, SITE_INFO)) at = nextMarkup(head, at);
  if (at < 0) return { marks: [], namespaces: {} };
  try {
    readChildren(head, at, head.length, (child) => {
      if (['dbname', 'base', 'sitename'].includes(child.name))
        facts[child.name] = values.text(child.start, child.end).trim();
      if (child.name !== 'namespaces') return;
      readChildren(head, child.at, child.after, (namespace) =>
        readTag(head, namespace.at, namespace.start, (attribute, start, end) => {
          const key = Number(head.toString('latin1', start, end));
          if (attribute === 'key' && key) namespaces.push([values.text(namespace.start, namespace.end), key]);
        }),
      );
    });
  } catch (error) {
    if (!(error instanceof BadRecord)) throw error;
  }
  return { ...namesOf(facts), namespaces: Object.fromEntries(namespaces) };
}
