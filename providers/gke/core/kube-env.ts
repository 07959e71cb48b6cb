// What GKE writes into an instance template for autoscalers: the node that the template makes.
import type { Taint } from '../../../core/api/object.js';
import { parseQuantity } from '../../../core/scheduling/quantity.js';

export interface KubeEnv {
  labels: Record<string, string>;
  taints: Taint[];
  /** What the kubelet keeps from pods, in millicores and bytes. Each is missing if it is not stated. */
  reserved: { cpu?: number; memory?: number; disk?: number; evictionMemory?: number };
  /** How many local SSDs hold the pods' ephemeral storage, if that is stated. */
  ephemeralSsds?: number;
  /** From the template's machine settings. GKE lowers it by itself for gVisor on some machines. */
  threadsPerCore?: number;
}

/**
 * Reads AUTOSCALER_ENV_VARS, such as `kube_reserved=cpu=70m,memory=1Gi;node_labels=a=b,c=d`.
 * GKE gives every node some labels, so a line with none is of no use.
 */
export function parseKubeEnv(line: string): KubeEnv | undefined {
  const variables = new Map(pairsIn(line, ';'));
  const listed = (name: string): [string, string][] => pairsIn(variables.get(name) ?? '', ',');
  const amount = (variable: string, resource: string): number | undefined =>
    parseQuantity(new Map(listed(variable)).get(resource) ?? '', resource === 'cpu' ? 3 : 0);
  const labels = listed('node_labels');
  if (labels.length === 0) return undefined;
  return {
    labels: Object.fromEntries(labels),
    taints: (variables.get('node_taints') ?? '').split(',').flatMap(toTaint),
    reserved: {
      cpu: amount('kube_reserved', 'cpu'),
      memory: amount('kube_reserved', 'memory'),
      disk: amount('kube_reserved', 'ephemeral-storage'),
      evictionMemory: amount('evictionHard', 'memory.available'),
    },
    ephemeralSsds: Number(variables.get('ephemeral_storage_local_ssd_count')) || undefined,
  };
}

/** Only the first `=` ends a key, since a value may be a list of pairs itself. */
function pairsIn(text: string, separator: string): [string, string][] {
  return text.split(separator).flatMap((pair): [string, string][] => {
    const at = pair.indexOf('=');
    return at > 0 ? [[pair.slice(0, at).trim(), pair.slice(at + 1).trim()]] : [];
  });
}

function toTaint(text: string): Taint[] {
  const [, key, value, effect] = /^([^=:]+)(?:=([^:]*))?:(\w+)$/.exec(text.trim()) ?? [];
  return key && effect ? [{ key, ...(value && { value }), effect }] : [];
}
