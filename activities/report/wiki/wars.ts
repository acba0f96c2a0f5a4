import type { EditWarsOptions } from '../../wiki/wars/options.js';
import type { EditWarsResult } from '../../wiki/wars/result.js';
import type { Answer } from '../answers.js';

export type Wars = Answer<EditWarsResult, EditWarsOptions & { wiki: string }>;

/** Follows the name of every figure that rests on reverts. */
export const estimated = ({ result }: Wars): string => (result.revertsEstimated ? ' (estimated)' : '');

/** The same label for a download's rows. */
export const withEstimate = <Row extends object>(
  { result }: Wars,
  rows: Row[],
): (Row & { reverts_estimated: boolean })[] =>
  rows.map((row) => ({ ...row, reverts_estimated: result.revertsEstimated }));
