/** True for the result of an analysis or report whose snapshot the lake has moved on from. */
export const isOutdated = (result: unknown): boolean =>
  (result as { isCurrent?: boolean } | undefined)?.isCurrent === false;

/** The same for a workflow's result, which for a pipeline holds one result or several for each stage. */
export const holdsOutdated = (result: unknown): boolean =>
  [result, ...Object.values(result as Record<string, unknown>).flat()].some(isOutdated);
