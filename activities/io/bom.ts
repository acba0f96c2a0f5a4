/** The length of a UTF-8 byte order mark at the start, or 0. */
export const bomBytes = (head: Buffer): number => (head.toString('utf8', 0, 3) === '\uFEFF' ? 3 : 0);
