export const HIT_CAP = 1000;

/** A request that the API answers with status 400. */
export class BadQuery extends Error {}

export interface HnQuery {
  /** Bounds on `created_at_i`, both included. */
  from: number;
  to: number;
  /** A hit needs one tag of every group. */
  tagGroups: string[][];
  page: number;
  hitsPerPage: number;
  highlight: boolean;
}

function timeRange(numericFilters: string): { from: number; to: number } {
  let from = -Infinity;
  let to = Infinity;
  for (const filter of numericFilters.split(',').filter(Boolean)) {
    const [, field, operator, digits] = /^\s*(\w+)\s*(<=?|=|>=?)\s*(-?\d+(?:\.\d+)?)\s*$/.exec(filter) ?? [];
    if (!operator) throw new BadQuery(`Invalid syntax for numeric condition: ${filter}`);
    if (field === 'points') {
      throw new BadQuery(
        'invalid numeric attribute(points), attribute not specified in numericAttributesForFiltering setting',
      );
    }
    const value = Number(digits);
    // A misspelt field is no error to the API: it just matches nothing.
    if (field !== 'created_at_i') to = -Infinity;
    if (!operator.startsWith('<')) from = Math.max(from, operator === '>' ? Math.floor(value) + 1 : value);
    if (!operator.startsWith('>')) to = Math.min(to, operator === '<' ? Math.ceil(value) - 1 : value);
  }
  return { from, to };
}

/** `a,(b,c)` is a AND (b OR c). Negation is left out, as the API is not known to support it. */
function tagGroups(tags: string): string[][] {
  return (tags.match(/\([^)]*\)|[^,()\s]+/g) ?? []).map((group) => group.match(/[^,()\s]+/g) ?? []);
}

function wholeNumber(params: URLSearchParams, name: string, fallback: number): number {
  const value = params.get(name) ?? `${fallback}`;
  if (!/^\d+$/.test(value)) throw new BadQuery(`Invalid value for "${name}" parameter: ${value}`);
  return Number(value);
}

export function parseQuery(params: URLSearchParams): HnQuery {
  return {
    ...timeRange(params.get('numericFilters') ?? ''),
    tagGroups: tagGroups(params.get('tags') ?? ''),
    page: wholeNumber(params, 'page', 0),
    hitsPerPage: Math.min(HIT_CAP, wholeNumber(params, 'hitsPerPage', 20)),
    highlight: !['none', '[]'].includes(params.get('attributesToHighlight') ?? ''),
  };
}
