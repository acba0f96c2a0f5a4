export function startsWith(bytes: Buffer, at: number, prefix: Buffer): boolean {
  for (let i = 0; i < prefix.length; i++) if (bytes[at + i] !== prefix[i]) return false;
  return true;
}

/** The length of a UTF-8 byte order mark at the start, or 0. */
export const bomBytes = (head: Buffer): number => (head.toString('utf8', 0, 3) === '\uFEFF' ? 3 : 0);
