import { fileURLToPath } from 'node:url';
import { Client } from '@temporalio/client';
import { NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { Lake } from '../activities/lake/lake.js';
import { unitQueue, workflowQueue } from '../workflows/protocol.js';
import { createActivities } from './activities.js';
import type { Cluster } from './cluster.js';
import { createLogger } from './logging.js';
import { startPool } from './pool.js';
import { limitsOf, type WorkerSettings } from './settings.js';

export interface WorkerSetUp extends WorkerSettings {
  /** May still be starting, so that the threads warm up meanwhile. */
  server: Cluster | Promise<Cluster>;
  /** The address of the user's cluster, if it is one. */
  cluster?: string;
  /** The request limit is by IP address and the budget is by machine, so in a cluster only one machine should. */
  makesHnRequests: boolean;
  /** Called once connected, before any work is taken. */
  beforeWork(client: Client): Promise<void>;
}

/** Does a lake's work until the process ends. It needs no orderly shutdown, since any step may be killed. */
export async function runWorker(
  root: string,
  { server, cluster, makesHnRequests, beforeWork, ...settings }: WorkerSetUp,
): Promise<void> {
  const logger = createLogger(settings.logFormat ?? 'text');
  const metrics = settings.metrics ? { prometheus: { bindAddress: settings.metrics } } : undefined;
  Runtime.install({
    logger,
    shutdownSignals: [],
    telemetryOptions: { metrics, logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
  const { threads, main, pool } = limitsOf(settings);
  const lake = Lake.open(root, main);
  const activities = createActivities(lake, startPool(lake.root, threads, pool), cluster);

  const { namespace, ...endpoint } = await server;
  const connection = await NativeConnection.connect(endpoint);
  const shared = {
    connection,
    namespace,
    activities,
    maxHeartbeatThrottleInterval: '500ms',
  } satisfies Partial<WorkerOptions>;
  const queue = workflowQueue(lake.id);
  const options: WorkerOptions[] = [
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
    options.push({ ...shared, taskQueue: unitQueue(queue, 'hn'), maxConcurrentActivityTaskExecutions: 32 });

  const [workers] = await Promise.all([
    Promise.all(options.map((each) => Worker.create(each))),
    beforeWork(new Client({ connection, namespace })),
  ]);
  await Promise.all(workers.map((worker) => worker.run()));
}
