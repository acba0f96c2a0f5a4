import { join } from 'node:path';
import envPaths from 'env-paths';

/** What all of one user's lakes share: `$XDG_STATE_HOME/threadmill` on Linux. */
export const userStateFolder = (): string => envPaths('threadmill', { suffix: '' }).log;

/** A path in `folder` for what is kept by host and port. */
export function pathForHost(folder: string, kind: string, url: URL): string {
  const port = url.port || (url.protocol === 'https:' ? 443 : 80);
  return join(folder, `${kind}-${url.hostname.replace(/[^\w.-]/g, '_')}-${port}`);
}
