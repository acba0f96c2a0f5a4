// Synthetic articles with a busy day of a known kind, as SNAP records without links, which are quick to write and read.
import { Random, times } from './random.js';
import {
  anonymous,
  anyRegistered,
  DAY,
  LAST_SECOND,
  ordinaryComment,
  registered,
  REVERT_COMMENTS,
  title,
  WAR_COMMENTS,
} from './snap.js';

const NO_LINKS = 'CATEGORY\nIMAGE\nMAIN\nTALK\nUSER\nUSER_TALK\nOTHER\nEXTERNAL\nTEMPLATE\n';
const BOTS = ['TidyBot 2000001', 'Linkbot_II 2000002'];
/** Of networks on five continents. */
const IPV6_PREFIXES = [
  '2001:200',
  '2001:630',
  '2001:4200',
  '2003:c0',
  '2401:4900',
  '2601:40',
  '2804:14c',
  '2a01:e0a',
];

/** `version` stands for the text, and becomes the word count. */
interface Edit {
  version: number;
  editor: string;
  comment: string;
}

interface Page {
  random: Random;
  /** A version that the page has never had. */
  fresh(): number;
}

type Script = (page: Page, start: number, edits: number) => Generator<Edit, never>;

function visitor(random: Random): string {
  if (!random.chance(0.05)) return anonymous(random);
  const address = `ip:${random.pick(IPV6_PREFIXES)}:${random.between(1, 0xffff).toString(16)}::1`;
  return `${address} ${address}`;
}

const SCRIPTS = {
  /** Many editors, as when the subject is in the news. Everyday editing is the same, only slower. */
  *news({ random, fresh }, version) {
    for (;;) {
      if (random.chance(0.05)) {
        yield { version: fresh(), editor: visitor(random), comment: '' };
        yield { version, editor: anyRegistered(random), comment: random.pick(REVERT_COMMENTS) };
      }
      const kind = random.fraction();
      const editor = kind < 0.03 ? random.pick(BOTS) : kind < 0.3 ? visitor(random) : anyRegistered(random);
      yield { version: (version = fresh()), editor, comment: ordinaryComment(random) };
    }
  },

  /** Two camps that restore their own version in turn. Longer wars draw larger camps. */
  *war({ random, fresh }, start, edits) {
    const size = random.between(1, Math.max(1, Math.min(3, Math.floor(edits / 12))));
    const camps = [fresh(), start].map((version) => ({
      version,
      editors: times(size, () => (random.chance(0.2) ? visitor(random) : registered(random.between(1, 1e6)))),
    }));
    for (;;)
      for (const { version, editors } of camps)
        yield { version, editor: random.pick(editors), comment: random.pick(WAR_COMMENTS) };
  },

  /** One person at work, who now and then takes an edit back. */
  *burst({ random, fresh }, version) {
    const editor = anyRegistered(random);
    for (;;) {
      yield { version: fresh(), editor, comment: ordinaryComment(random) };
      if (!random.chance(0.1)) version = fresh();
      yield { version, editor, comment: ordinaryComment(random) };
    }
  },

  /** A crowd of vandals, each seen once, and a few patrollers. */
  *vandalism({ random, fresh }, version) {
    const patrollers = times(random.between(2, 8), () => anyRegistered(random));
    for (;;) {
      yield { version: fresh(), editor: visitor(random), comment: '' };
      yield { version, editor: random.pick(patrollers), comment: random.pick(REVERT_COMMENTS) };
    }
  },
} satisfies Record<string, Script>;

export type BusyKind = keyof typeof SCRIPTS;

const KINDS: BusyKind[] = ['war', 'war', 'burst', 'vandalism', 'vandalism', 'news', 'news', 'news'];

export interface Article {
  pageId: number;
  /** The first everyday edit is on this day or later. Days count from 1970. */
  firstDay: number;
  everydayEdits: number;
  /** No everyday edit falls on this day. */
  busy?: { kind: BusyKind; day: number; edits: number };
}

export const LAST_DAY = Math.floor(LAST_SECOND / DAY);

/** Plans for articles with `revisions` edits in all or a few more, `busyShare` of them with a busy day. */
export function* plannedArticles(options: {
  seed: number;
  revisions: number;
  busyShare: number;
  firstPageId?: number;
  /** What the busy day of an article this many days old is drawn from. */
  kindsAt?: (age: number) => BusyKind[];
}): Generator<Article> {
  const random = new Random(options.seed);
  for (let pageId = options.firstPageId ?? 1, left = options.revisions; left > 0; pageId += random.gap(5)) {
    const age = Math.round(20 * 120 ** random.fraction());
    const article: Article = { pageId, firstDay: LAST_DAY - age, everydayEdits: 1 + random.skewed(36, 1.2) };
    if (random.chance(options.busyShare)) {
      const day = LAST_DAY - random.between(1, age - 1);
      article.busy = {
        kind: random.pick(options.kindsAt?.(age) ?? KINDS),
        day,
        edits: 16 + random.skewed(24, 0.5),
      };
    }
    left -= article.everydayEdits + (article.busy?.edits ?? 0);
    yield article;
  }
}

function* history(random: Random, { firstDay, everydayEdits, busy }: Article): Generator<[Edit, number]> {
  let [version, versions] = [100, 100];
  const page = { random, fresh: () => ++versions };
  function* play(script: Script, edits: number, from: number, to: number): Generator<[Edit, number]> {
    const made = script(page, version, edits);
    for (const at of random.ascending(edits, from * DAY, (to + 1) * DAY - 1)) {
      const edit = made.next().value;
      version = edit.version;
      yield [edit, at];
    }
  }
  if (!busy) {
    yield* play(SCRIPTS.news, everydayEdits, firstDay, LAST_DAY);
    return;
  }
  const before = Math.ceil((everydayEdits * (busy.day - firstDay)) / (LAST_DAY - firstDay));
  yield* play(SCRIPTS.news, before, firstDay, busy.day - 1);
  yield* play(SCRIPTS[busy.kind], busy.edits, busy.day, busy.day);
  yield* play(SCRIPTS.news, everydayEdits - before, busy.day + 1, LAST_DAY);
}

/** The articles' histories, one whole record a string. */
export function* plannedRecords(seed: number, articles: Iterable<Article>): Generator<string> {
  const random = new Random(seed);
  // Above the ids of snapRecords, so that the two can share a wiki.
  let revId = 1e8;
  for (const article of articles) {
    const pageTitle = title(article.pageId);
    for (const [{ version, editor, comment }, at] of history(random, article)) {
      const timestamp = `${new Date(at * 1000).toISOString().slice(0, 19)}Z`;
      yield (
        `REVISION ${article.pageId} ${++revId} ${pageTitle} ${timestamp} ${editor}\n${NO_LINKS}` +
        `COMMENT${comment && ` ${comment}`}\nMINOR ${random.chance(0.25) ? 1 : 0}\nTEXTDATA ${version}\n\n`
      );
    }
  }
}
