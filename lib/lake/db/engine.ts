// `import` would first scan all of the package's files for their names, which doubles its share of each start.
import { createRequire } from 'node:module';
import type * as Api from '@duckdb/node-api';
import type * as Bindings from '@duckdb/node-bindings';

const load = createRequire(import.meta.url);

export const api = load('@duckdb/node-api') as typeof Api;
export const bindings = load('@duckdb/node-bindings') as typeof Bindings;
