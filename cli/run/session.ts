import type { Client } from '@temporalio/client';
import type { Lake } from '../../lib/lake/lake.js';
import { errorMessage, UserError } from '../../lib/util/errors.js';
import { attach, attachIfRunning, type Attachment, type FirstStart } from '../../worker/client/attach.js';
import { configuredCluster, type Cluster, type ClusterFlags } from '../../worker/client/cluster.js';
import { say } from '../render/terminal.js';

const CONNECT_MS = 4000;
/** The lake's own server is known to be up, so a slow answer only means a busy machine and is worth the wait. */
const OWN_SERVER_MS = 60_000;

/** A connection to the Temporal server that runs a lake's workflows. */
export interface Session {
  client: Client;
  address: string;
  /** The user's own cluster, if it is one. */
  cluster?: Cluster;
  /** The embedded server's web UI. */
  ui?: string;
  /** Resolves if the embedded server or its worker dies. */
  lost: Promise<void>;
  leave(): Promise<void>;
}

export async function connectTo({ namespace, ...server }: Cluster, patienceMs = CONNECT_MS): Promise<Client> {
  const { Client, Connection } = await import('@temporalio/client');
  try {
    const channelArgs = server.address.startsWith('127.0.0.1:') ? { 'grpc.enable_http_proxy': 0 } : {};
    const connection = await Connection.connect({ ...server, channelArgs, connectTimeout: patienceMs });
    await connection.withDeadline(Date.now() + patienceMs, () =>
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

export interface SessionOptions extends ClusterFlags, FirstStart {
  /** Ignores the flags and variables that name a cluster. */
  isEmbedded?: boolean;
}

async function clusterSession(cluster: Cluster): Promise<Session> {
  return {
    client: await connectTo(cluster),
    address: cluster.address,
    cluster,
    lost: new Promise(() => {}),
    leave: () => Promise.resolve(),
  };
}

async function embeddedSession({ notes, ...attachment }: Attachment): Promise<Session> {
  notes.forEach(say);
  return {
    ...attachment,
    client: await connectTo({ address: attachment.address, namespace: 'default' }, OWN_SERVER_MS),
  };
}

export async function openSession(
  lake: Lake,
  options: SessionOptions,
  signal: AbortSignal,
): Promise<Session> {
  const cluster = options.isEmbedded ? undefined : configuredCluster(options);
  if (cluster) {
    say(`Temporal: the cluster at ${cluster.address}, namespace ${cluster.namespace}`);
    return clusterSession(cluster);
  }
  return embeddedSession(await attach(lake, say, signal, options));
}

/** Uses the cluster and namespace of a run or schedule, or else the lake's own server if that is up. It never starts one. */
export async function withRunningServer<T>(
  lake: Lake,
  flags: ClusterFlags,
  { cluster: address, namespace = flags.namespace }: { cluster?: string; namespace?: string },
  use: (session: Session) => Promise<T>,
): Promise<T | undefined> {
  const attachment = address ? undefined : await attachIfRunning(lake);
  if (!address && !attachment) return undefined;
  const session = await (attachment
    ? embeddedSession(attachment)
    : clusterSession(configuredCluster({ ...flags, address, namespace })!));
  return use(session).finally(() => session.leave());
}
