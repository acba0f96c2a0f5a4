import type { Command } from 'commander';
import { Lake } from '../activities/lake/lake.js';
import { configuredCluster } from '../worker/cluster.js';
import { withCluster, withLake, type ClusterFlags, type LakeFlags } from './options.js';
import { say } from './terminal.js';

interface WorkerFlags extends LakeFlags, ClusterFlags {
  hnRequests?: boolean;
}

export function addWorker(command: Command): void {
  withCluster(withLake(command))
    .description("Do a lake's work on your own Temporal cluster, until stopped")
    .option('--hn-requests', 'also make Hacker News requests; give this to the workers of one machine only')
    .action(async (flags: WorkerFlags) => {
      const cluster =
        configuredCluster(flags) ?? command.error('error: give --address, or set TEMPORAL_ADDRESS');
      await (await (await import('./session.js')).connectTo(cluster)).connection.close();
      const lake = Lake.openOrCreate(flags.dataPath);
      say(
        `Lake: ${lake.root}\nWorking for the cluster at ${cluster.address}. Ctrl-C stops; other workers take over.`,
      );
      await (
        await import('../worker/worker.js')
      ).runWorker(lake, cluster, { makesHnRequests: flags.hnRequests === true });
    });
}
