// A synthetic site and wiki that change over time, dumps of them, and a plain model of what a lake of those must hold.
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { csv } from '../ingest/support.js';

export function randomFrom(seed) {
  const generator = xoroshiro128plus(seed);
  const below = (count) => uniformInt(generator, 0, count - 1);
  const chance = (share) => below(1000) < 1000 * share;
  const shuffled = (items) =>
    items
      .map((item) => [below(1e9), item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item);
  return { below, chance, shuffled, pick: (items) => items[below(items.length)] };
}

/** The day of the world's state number `step`. */
export const dayOf = (step) => new Date(Date.UTC(2020, step, 1)).toISOString().slice(0, 10);
const timeAt = (step, second) => `${dayOf(step - 1)}T12:00:${String(second % 60).padStart(2, '0')}`;
const asStored = (value) => (/^\d{4}-.*T/.test(value) ? `${value}Z` : value);

const POST_FIELDS = {
  CreationDate: 'creation_date',
  Score: 'score',
  ViewCount: 'view_count',
  Body: 'body',
  OwnerUserId: 'owner_user_id',
  LastActivityDate: 'last_activity_date',
  Title: 'title',
  ClosedDate: 'closed_date',
};

/** Each state's posts. They lie in three partitions, and gain votes, views and edits, or lose owners, or are deleted. */
function siteStates({ below, chance }, steps) {
  let posts = [];
  let nextId = 1;
  return Array.from({ length: steps }, (_, step) => {
    posts = posts
      .filter(() => !chance(0.1))
      .map((post) => ({
        ...post,
        Score: post.Score + below(5) - 1,
        ViewCount: post.ViewCount && post.ViewCount + below(2) * below(9),
        ...(chance(0.2) && { Body: `edit ${step} of ${post.Id}`, LastActivityDate: timeAt(step, post.Id) }),
        ...(chance(0.1) && { OwnerUserId: null }),
        ...(chance(0.3) && { ClosedDate: post.ClosedDate ? null : timeAt(step, 0) }),
      }));
    for (let i = 0; i < (step === 0 ? 24 : 4); i++, nextId += 1 + below(70_000)) {
      const isQuestion = chance(0.5);
      posts.push({
        Id: nextId,
        CreationDate: timeAt(step, nextId),
        Score: below(10),
        ViewCount: isQuestion ? 1 + below(50) : null,
        Body: `body of ${nextId}`,
        OwnerUserId: 1 + below(5),
        LastActivityDate: timeAt(step, nextId),
        Title: isQuestion ? `title of ${nextId}` : null,
        ClosedDate: null,
      });
    }
    return posts;
  });
}

function siteInput(random, posts, form) {
  const all = Object.keys(POST_FIELDS);
  const fields =
    form === 'narrow'
      ? [...new Set(['Score', ...all.filter(() => random.chance(0.4))].slice(random.below(2)).concat('Body'))]
      : all;
  const chosen = /partial/.test(form) ? posts.filter((_, i) => i === 0 || random.chance(0.3)) : posts;
  const isDump = /dump/.test(form);
  const attributes = (post) =>
    Object.entries(post).flatMap(([name, value]) => (value === null ? [] : `${name}="${value}"`));
  return {
    extension: isDump ? 'xml' : 'csv',
    isDump,
    text: isDump
      ? `<posts>\n${chosen.map((post) => `<row ${attributes(post).join(' ')} />\n`).join('')}</posts>`
      : csv(
          ['Id', ...fields].join(),
          ...random.shuffled(chosen).map((post) => ['Id', ...fields].map((name) => post[name] ?? '')),
        ),
    rows: chosen.map((post) => ({
      key: { id: post.Id },
      values: Object.fromEntries(fields.map((name) => [POST_FIELDS[name], asStored(post[name])])),
    })),
  };
}

/** Each state's revisions. Users are renamed, pages are moved, and editors, comments and texts are hidden or shown again. */
function wikiStates({ below, chance }, steps) {
  const revisions = [];
  const [names, titles] = [{}, {}];
  return Array.from({ length: steps }, (_, step) => {
    for (let i = 0; i < (step === 0 ? 20 : 5); i++) {
      const id = revisions.length + 1;
      revisions.push({
        id,
        page: 1 + 700 * below(4),
        user: 1 + below(4),
        time: timeAt(step, id),
        hidden: {},
      });
    }
    for (const { user, page, hidden } of revisions) {
      if (!names[user] || chance(0.05)) names[user] = `User ${user} of ${step}`;
      if (!titles[page] || chance(0.05)) titles[page] = `Page ${page} of ${step}`;
      for (const part of ['user', 'comment', 'text']) if (chance(0.1)) hidden[part] = !hidden[part];
    }
    return revisions.map((each) => ({
      ...each,
      hidden: { ...each.hidden },
      name: names[each.user],
      title: titles[each.page],
    }));
  });
}

/** A narrow dump is an old stub, which has no parent, size or hash. */
function wikiInput(random, revisions, form) {
  const chosen = /partial/.test(form) ? revisions.filter((_, i) => i === 0 || random.chance(0.4)) : revisions;
  const isStub = form === 'narrow';
  const element = ({ id, page, title, user, name, time, hidden }) =>
    `<page><title>${title}</title><ns>0</ns><id>${page}</id><revision><id>${id}</id>` +
    `${isStub ? '' : `<parentid>${id + 100}</parentid>`}<timestamp>${time}Z</timestamp>` +
    (hidden.user
      ? '<contributor deleted="deleted" />'
      : `<contributor><username>${name}</username><id>${user}</id></contributor>`) +
    (hidden.comment ? '<comment deleted="deleted" />' : `<comment>comment ${id}</comment>`) +
    (hidden.text
      ? '<text deleted="deleted" />'
      : isStub
        ? `<text id="${id}" />`
        : `<text bytes="${id}" /><sha1>hash${id}</sha1>`) +
    '</revision></page>\n';
  return {
    extension: 'xml',
    text: `<mediawiki>\n${chosen.map(element).join('')}</mediawiki>`,
    rows: chosen.map(({ id, page, title, user, name, time, hidden }) => ({
      key: { page_id: page, rev_id: id },
      values: {
        title,
        timestamp: asStored(time),
        user_name: hidden.user ? null : name,
        user_id: hidden.user ? null : user,
        comment: hidden.comment ? null : `comment ${id}`,
        ...(!isStub && { parent_id: id + 100 }),
        ...(hidden.text
          ? { text_bytes: null, content_hash: null }
          : !isStub && { text_bytes: id, content_hash: `hash${id}` }),
      },
    })),
  };
}

export const WORLDS = {
  site: { states: siteStates, input: siteInput, columns: ['id', ...Object.values(POST_FIELDS)] },
  wiki: {
    states: wikiStates,
    input: wikiInput,
    columns:
      'page_id rev_id title timestamp user_name user_id comment parent_id text_bytes content_hash'.split(' '),
  },
};

/** One input for each of `steps` dates. */
export function inputsOf(world, random, steps) {
  const forms = random.shuffled([
    'dump',
    'dump',
    'narrow',
    'partial export',
    'partial dump',
    'narrow',
    'dump',
  ]);
  return world
    .states(random, steps)
    .map((state, step) => ({ step, ...world.input(random, state, forms[step]) }));
}

/** The rows of a lake with these inputs: each is written over the earlier ones, in the order of their dates. */
export function modelRows({ columns }, inputs) {
  const table = new Map();
  for (const { step, rows } of inputs.toSorted((a, b) => a.step - b.step)) {
    for (const { key, values } of rows) {
      const before =
        table.get(JSON.stringify(key)) ?? Object.fromEntries(columns.map((name) => [name, null]));
      table.set(JSON.stringify(key), { ...before, ...key, ...values, as_of: `${dayOf(step)}T00:00:00Z` });
    }
  }
  const [first, second] = columns;
  return [...table.values()].sort((a, b) => a[first] - b[first] || a[second] - b[second]);
}

/** The ids of the posts that a newer whole dump lacks. */
export function modelMissing(inputs) {
  const steps = new Map();
  for (const { step, rows } of inputs)
    for (const { key } of rows) steps.set(key.id, [...(steps.get(key.id) ?? []), step]);
  const missing = inputs
    .filter(({ isDump }) => isDump)
    .flatMap(({ step, rows }) => {
      const ids = rows.map(({ key }) => key.id);
      const expected = [...steps.keys()].filter(
        (id) => id >= ids[0] && id <= ids.at(-1) && Math.min(...steps.get(id)) < step,
      );
      const lacked = expected.filter((id) => !ids.includes(id));
      return 2 * lacked.length > expected.length
        ? []
        : lacked.filter((id) => Math.max(...steps.get(id)) < step);
    });
  return [...new Set(missing)].sort((a, b) => a - b);
}
