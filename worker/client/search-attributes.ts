import type { SearchAttributePair } from '@temporalio/common';
import type { Request, Scope } from './requests.js';

const SOURCE = 'ThreadmillSource';
const COLLECTION = 'ThreadmillCollection';

/** Both have Temporal's type KeywordList, since a pipeline covers several sources, sites and wikis. */
export const SEARCH_ATTRIBUTES = [SOURCE, COLLECTION];

/** gRPC's status for a request that the server refuses as it stands. */
const INVALID_ARGUMENT = 3;

/** Each source's workflows have names that start with the source's. */
const sourceOf = (workflow: string, { source }: Scope): string | undefined =>
  source ?? /^(hn|so|wiki)(?=[A-Z])/.exec(workflow)?.[0];

/** The sources, sites and wikis that a request names. */
export function searchAttributesOf({ name, input }: Request): SearchAttributePair[] {
  const workflows = Object.entries((input.config ?? { [name]: input }) as Record<string, Scope>);
  const values = {
    [SOURCE]: input.sample
      ? ['hn', 'so', 'wiki']
      : workflows.flatMap(([workflow, scope]) => sourceOf(workflow, scope) ?? []),
    [COLLECTION]: workflows.flatMap(([, { site, wiki }]) => site ?? wiki ?? []),
  };
  return Object.entries(values)
    .filter(([, list]) => list.length > 0)
    .map(([key, list]) => ({ key: { name: key, type: 'KEYWORD_LIST' }, value: [...new Set(list)] }));
}

/**
 * Calls `send` with the request's search attributes, and again with fewer for as long as the server refuses it.
 * Asking first which attributes exist would cost every start a round trip, and needs an operator's rights.
 */
export async function withSearchAttributes<T>(
  request: Request,
  send: (attributes: SearchAttributePair[]) => Promise<T>,
): Promise<T> {
  const all = searchAttributesOf(request);
  const singles = all.map((attribute) => [attribute]);
  for (const attributes of all.length > 1 ? [all, ...singles] : singles) {
    try {
      return await send(attributes);
    } catch (error) {
      if (((error as Error).cause as { code?: number } | undefined)?.code !== INVALID_ARGUMENT) throw error;
    }
  }
  return send([]);
}
