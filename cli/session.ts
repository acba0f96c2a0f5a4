import type { Client } from '@temporalio/client';
import { errorMessage, UserError } from '../activities/io/errors.js';
import type { Lake } from '../activities/lake/lake.js';
import { attach } from '../worker/attach.js';
import { configuredCluster, type Cluster } from '../worker/cluster.js';
import type { ClusterFlags } from './options.js';
import { say } from './terminal.js';

const CONNECT_MS = 4000;

/** A connection to the Temporal server that runs a lake's workflows. */
export interface Session {
  client: Client;
  /** The user's own cluster, if it is one. */
  cluster?: Cluster;
  /** The embedded server's web UI. */
  ui?: string;
  /** Resolves if the embedded server or its worker dies. */
  lost: Promise<void>;
  leave(): Promise<void>;
}

export async function connectTo({ namespace, ...server }: Cluster): Promise<Client> {
  const { Client, Connection } = await import('@temporalio/client');
  try {
    const channelArgs = server.address.startsWith('127.0.0.1:') ? { 'grpc.enable_http_proxy': 0 } : {};
    const connection = await Connection.connect({ ...server, channelArgs, connectTimeout: CONNECT_MS });
    await connection.withDeadline(Date.now() + CONNECT_MS, () =>
      connection.workflowService.describeNamespace({ namespace }),
    );
    return new Client({ connection, namespace });
  } catch (error) {
    throw new UserError(
      `Cannot reach the Temporal namespace "${namespace}" at ${server.address}: ${errorMessage(error)}\n` +
        'Check that the server runs there. Without --address and TEMPORAL_ADDRESS, threadmill starts its own.',
    );
  }
}

export async function openSession(lake: Lake, flags: ClusterFlags, signal: AbortSignal): Promise<Session> {
  const cluster = configuredCluster(flags);
  if (cluster) {
    say(`Temporal: the cluster at ${cluster.address}, namespace ${cluster.namespace}`);
    return {
      client: await connectTo(cluster),
      cluster,
      lost: new Promise(() => {}),
      leave: () => Promise.resolve(),
    };
  }
  // The client library loads while the server starts.
  const [{ address, ...attachment }] = await Promise.all([
    attach(lake, say, signal),
    import('@temporalio/client'),
  ]);
  return { ...attachment, client: await connectTo({ address, namespace: 'default' }) };
}
