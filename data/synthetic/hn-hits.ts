import type { HnItem } from './hn-items.js';

/** The API changed shape in October 2023. */
export type HitShape = 'old' | 'new';

type Json = Record<string, unknown>;

const HIGHLIGHTED = [
  'author',
  'title',
  'url',
  'story_text',
  'comment_text',
  'job_text',
  'story_title',
  'story_url',
];

const oldDate = (seconds: number): string => new Date(seconds * 1000).toISOString();
const newDate = (seconds: number): string => oldDate(seconds).replace('.000Z', 'Z');

export function tagsOf(item: HnItem): string[] {
  const storyId = item.type === 'comment' ? item.storyId : item.id;
  return [item.type, `author_${item.author}`, ...(storyId ? [`story_${storyId}`] : []), ...(item.tags ?? [])];
}

/** Every type has every key. */
function oldFields(item: HnItem): Json {
  const isComment = item.type === 'comment';
  return {
    created_at: oldDate(item.createdAt),
    title: item.title ?? null,
    url: item.url ?? (item.type === 'story' ? '' : null),
    points: item.points ?? null,
    story_text: isComment ? null : (item.text ?? ''),
    comment_text: isComment ? (item.text ?? '') : null,
    num_comments: item.numComments ?? null,
    story_id: isComment ? (item.storyId ?? null) : null,
    story_title: item.storyTitle ?? null,
    story_url: item.storyUrl ?? null,
    parent_id: item.parentId ?? null,
  };
}

/** Each type has keys of its own, and those left undefined vanish from the JSON. */
function newFields(item: HnItem): Json {
  const { title, url, text, points, children, parts, numComments: num_comments } = item;
  switch (item.type) {
    case 'story':
      return { title, url, story_text: text, points, num_comments, story_id: item.id, children };
    case 'comment':
      return {
        comment_text: text,
        parent_id: item.parentId,
        story_id: item.storyId,
        story_title: item.storyTitle,
        story_url: item.storyUrl,
        points,
        children,
      };
    case 'poll':
      return { title, points, num_comments, parts, children };
    case 'pollopt':
      return { points };
    case 'job':
      return { title, url, job_text: text };
  }
}

function highlights(hit: Json): Json {
  const result: Json = {};
  for (const key of HIGHLIGHTED) {
    const text = hit[key];
    if (typeof text !== 'string') continue;
    // Partly decoded, as the API's are: a client that stores this text gets it wrong.
    result[key] = { matchLevel: 'none', matchedWords: [], value: text.replaceAll('&#x27;', "'") };
  }
  return result;
}

export function toHit(item: HnItem, shape: HitShape, highlight: boolean): Json {
  const hit = shape === 'old' ? oldFields(item) : newFields(item);
  if (shape === 'new') hit.created_at = hit.updated_at = newDate(item.createdAt);
  hit.author = item.author;
  hit.created_at_i = item.createdAt;
  hit._tags = tagsOf(item);
  hit.objectID = `${item.id}`;
  if (highlight) hit._highlightResult = highlights(hit);
  return hit;
}

/** A synthetic profile that depends on the name alone. */
export function toUser(username: string, shape: HitShape): Json {
  const karma = Buffer.from(username).reduce((hash, byte) => (hash * 31 + byte) % 10_007, 0);
  const user = { about: `I&#x27;m ${username}.<p>A synthetic profile.`, karma, username };
  if (shape === 'new') return user;
  const joined = 1_160_418_111 + karma;
  return {
    ...user,
    id: karma,
    created_at: oldDate(joined),
    created_at_i: joined,
    updated_at: oldDate(joined),
    avg: 1.5,
    delay: null,
    submitted: 3,
    submission_count: 1,
    comment_count: 2,
    objectID: username,
  };
}
