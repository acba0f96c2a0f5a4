import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import type { Lake } from '../activities/lake/lake.js';
import { unitQueue, workflowQueue } from '../workflows/protocol.js';
import { createActivities } from './activities.js';
import type { Cluster } from './cluster.js';
import { startPool } from './pool.js';

export interface WorkerSettings {
  threads?: number;
  /** The request limit is by IP address and the budget is by machine, so in a cluster only one machine should. */
  makesHnRequests: boolean;
}

/**
 * Does a lake's work until the process ends. It needs no orderly shutdown, since any step may be killed.
 * `cluster` may still be starting, so that the threads warm up meanwhile.
 */
export async function runWorker(
  lake: Lake,
  cluster: Cluster | Promise<Cluster>,
  { threads = availableParallelism(), makesHnRequests }: WorkerSettings,
): Promise<void> {
  Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
  const activities = createActivities(lake, startPool(lake.root, threads));
  const { namespace, ...server } = await cluster;
  const shared = {
    connection: await NativeConnection.connect(server),
    namespace,
    activities,
    maxHeartbeatThrottleInterval: '500ms',
  } satisfies Partial<WorkerOptions>;

  const queue = workflowQueue(lake.id);
  const workers: WorkerOptions[] = [
    {
      ...shared,
      taskQueue: queue,
      workflowBundle: { codePath: fileURLToPath(new URL('../workflow-bundle.js', import.meta.url)) },
      // The wait for a dead worker before a run moves to this one.
      stickyQueueScheduleToStartTimeout: '1s',
      maxCachedWorkflows: 50,
      // A bug in workflow code would otherwise leave the run open for ever.
      workflowFailureErrorTypes: { '*': ['Error'] },
    },
    // One unit more than there are threads, so that a thread never waits for Temporal.
    { ...shared, taskQueue: unitQueue(queue, 'cpu'), maxConcurrentActivityTaskExecutions: threads + 1 },
  ];
  if (makesHnRequests)
    workers.push({ ...shared, taskQueue: unitQueue(queue, 'hn'), maxConcurrentActivityTaskExecutions: 32 });
  await Promise.all(workers.map(async (options) => (await Worker.create(options)).run()));
}
