/** True for the result of an analysis or report if its tables changed while it ran. */
export const isOutdated = (result: unknown): boolean =>
  (result as { isCurrent?: boolean } | undefined)?.isCurrent === false;

/** The same for any workflow's result, including a pipeline's, which holds the results of its children. */
export const holdsOutdated = (result: unknown): boolean =>
  [result, ...Object.values(result as Record<string, unknown>).flat()].some(isOutdated);
