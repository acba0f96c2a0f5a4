import { createRequire } from 'node:module';

export const { version: VERSION } = createRequire(import.meta.url)('threadmill/package.json') as {
  version: string;
};
