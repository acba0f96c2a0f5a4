import { Lake } from '../../activities/lake/lake.js';
import { temporalBinary } from '../../worker/binary.js';
import { EmbeddedServer } from '../../worker/server.js';

/** A real Temporal server on loopback that belongs to no command. It keeps its files in `folder`. */
export async function startServer(folder) {
  const server = new EmbeddedServer(Lake.openOrCreate(folder), await temporalBinary(console.error), () => {});
  return { ...(await server.start()), stop: () => server.stop() };
}
