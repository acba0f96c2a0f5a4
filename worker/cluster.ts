import { readFileSync } from 'node:fs';
import type { TLSConfig } from '@temporalio/client';

/** How to reach a Temporal server. */
export interface Cluster {
  address: string;
  namespace: string;
  apiKey?: string;
  tls?: TLSConfig | boolean;
}

/** The cluster that the flags or Temporal's usual variables name, if any. */
export function configuredCluster(
  flags: { address?: string; namespace?: string },
  env = process.env,
): Cluster | undefined {
  const address = flags.address ?? env.TEMPORAL_ADDRESS;
  if (!address) return undefined;
  const [crt, key, ca] = ['CLIENT_CERT', 'CLIENT_KEY', 'SERVER_CA_CERT'].map((name) => {
    const path = env[`TEMPORAL_TLS_${name}_PATH`];
    return path ? readFileSync(path) : undefined;
  });
  const apiKey = env.TEMPORAL_API_KEY || undefined;
  const wantsTls = env.TEMPORAL_TLS ? /^(1|true)$/i.test(env.TEMPORAL_TLS) : Boolean(apiKey ?? crt ?? ca);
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
