// The leader keeps in a ConfigMap what only a worker knows, so that a command on a laptop can judge
// as the worker does, with neither its flags nor its cloud credentials.
import { promisify } from 'node:util';
import { brotliCompress, brotliDecompressSync, constants } from 'node:zlib';
import type { ConfigMap } from '../../core/api/object.js';
import type { Catalogue } from '../../core/fleet/provider.js';
import { unlessStatus, type KubeClient } from './client.js';
import { Resource } from './paths.js';

export const WORKER_STATUS_NAME = 'vpsie-autoscaler-status';

/** What each NodeGroup's provider sells, or why the worker does not know, by the group's key. */
export type Catalogues = Record<string, Catalogue | { error: string }>;

export interface WorkerTemporal {
  address: string;
  namespace: string;
  /** The worker runs the server itself, on loopback. */
  isEmbedded: boolean;
  /** It takes TLS or an API key, which the status never holds. */
  isSecured: boolean;
}

/** It holds no secret. */
export interface WorkerStatus {
  version: string;
  /** The leader's hostname, which in a pod is the pod's name. */
  host: string;
  /** Set if the leader runs in a pod. */
  podNamespace?: string;
  /** The flags that it was given and that commands share, by their camel-cased names. */
  flags: Record<string, unknown>;
  temporal: WorkerTemporal;
  /** When a standby has led, with an embedded Temporal of its own. The last may have no end yet. */
  standbyTerms: { from: string; until?: string }[];
  catalogues: Catalogues;
}

interface StatusMap extends ConfigMap {
  binaryData?: Record<string, string>;
}

/** A ConfigMap holds 1 MiB. */
const MOST_BYTES = 900_000;
/** Groups often have the same catalogue, which a large window stores once. */
const COMPRESSION = { [constants.BROTLI_PARAM_QUALITY]: 4, [constants.BROTLI_PARAM_LGWIN]: 24 };

/** Undefined if no worker has written one, or if someone has damaged it. */
export async function readWorkerStatus(
  kube: Pick<KubeClient, 'get'>,
  namespace: string,
): Promise<WorkerStatus | undefined> {
  const address = { namespace, name: WORKER_STATUS_NAME };
  const { data, binaryData } = (await kube.get<StatusMap>(Resource.configMaps, address)) ?? {};
  try {
    const status = JSON.parse(data?.['worker.json'] ?? '') as WorkerStatus;
    if (!status.flags || !status.temporal.address || !Array.isArray(status.standbyTerms)) return;
    const packed = binaryData?.['catalogues.json.br'];
    const json = packed ? brotliDecompressSync(Buffer.from(packed, 'base64')).toString() : '{}';
    return { ...status, catalogues: JSON.parse(json) as Catalogues };
  } catch {
    return undefined;
  }
}

/** Catalogues that do not fit are left out, and commands then ask the provider themselves. */
export async function writeWorkerStatus(
  kube: Pick<KubeClient, 'replace' | 'create'>,
  namespace: string,
  { catalogues, ...worker }: WorkerStatus,
): Promise<void> {
  const packed = await promisify(brotliCompress)(JSON.stringify(catalogues), {
    params: COMPRESSION,
  });
  const configMap: StatusMap = {
    metadata: { namespace, name: WORKER_STATUS_NAME },
    data: { 'worker.json': JSON.stringify(worker, null, 2) },
    ...(packed.length <= MOST_BYTES && {
      binaryData: { 'catalogues.json.br': packed.toString('base64') },
    }),
  };
  const replaced = await unlessStatus(kube.replace(Resource.configMaps, configMap), 404);
  if (!replaced) await kube.create(Resource.configMaps, configMap);
}
