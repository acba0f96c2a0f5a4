import { DefaultLogger, Runtime } from '@temporalio/worker';
import { Lake } from '../../lib/lake/lake.js';
import { temporalBinary } from '../../worker/server/binary.js';
import { EmbeddedServer } from '../../worker/server/server.js';

/** A real Temporal server on loopback that belongs to no command. It keeps its files in `folder`. */
export async function startServer(folder) {
  const server = new EmbeddedServer(Lake.openOrCreate(folder), await temporalBinary(console.error), () => {});
  return { ...(await server.start()), stop: () => server.stop() };
}

let isQuiet = false;

/** A process has one Temporal runtime, which the first test to need it sets up. */
export function quietRuntime() {
  if (!isQuiet) Runtime.install({ logger: new DefaultLogger('ERROR') });
  isQuiet = true;
}
