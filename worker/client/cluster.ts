import { readFileSync } from 'node:fs';
import type { Client, TLSConfig } from '@temporalio/client';

/** How to reach a Temporal server. */
export interface Cluster {
  address: string;
  namespace: string;
  apiKey?: string;
  tls?: TLSConfig | boolean;
}

/** A connected Temporal server. */
export interface Server {
  client: Client;
  /** The address of the user's cluster. It is absent for the lake's own server. */
  cluster?: string;
}

/** Whether a run or a schedule belongs to this server. Records of the first release name no namespace. */
export const isOn = (
  server: Server,
  { cluster, namespace }: { cluster?: string; namespace?: string },
): boolean => cluster === server.cluster && (!namespace || namespace === server.client.options.namespace);

export interface ClusterFlags {
  address?: string;
  namespace?: string;
  apiKey?: string;
  tls?: boolean;
  tlsCertPath?: string;
  tlsKeyPath?: string;
  tlsCaPath?: string;
}

/** The cluster that the flags or Temporal's usual variables name, if any. */
export function configuredCluster(flags: ClusterFlags, env = process.env): Cluster | undefined {
  const address = flags.address ?? env.TEMPORAL_ADDRESS;
  if (!address) return undefined;
  const [crt, key, ca] = [
    flags.tlsCertPath ?? env.TEMPORAL_TLS_CLIENT_CERT_PATH,
    flags.tlsKeyPath ?? env.TEMPORAL_TLS_CLIENT_KEY_PATH,
    flags.tlsCaPath ?? env.TEMPORAL_TLS_SERVER_CA_CERT_PATH,
  ].map((path) => (path ? readFileSync(path) : undefined));
  const apiKey = flags.apiKey ?? (env.TEMPORAL_API_KEY || undefined);
  const wantsTls =
    flags.tls ?? (env.TEMPORAL_TLS ? /^(1|true)$/i.test(env.TEMPORAL_TLS) : Boolean(apiKey ?? crt ?? ca));
  return {
    address,
    namespace: flags.namespace ?? (env.TEMPORAL_NAMESPACE || 'default'),
    apiKey,
    tls: wantsTls && {
      clientCertPair: crt && key && { crt, key },
      serverRootCACertificate: ca,
      serverNameOverride: env.TEMPORAL_TLS_SERVER_NAME,
    },
  };
}
