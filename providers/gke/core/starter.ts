// A first NodeGroup for a cluster of which only the Nodes are known.
import { Label } from '../../../core/api/names.js';
import type { Node } from '../../../core/scheduling/node.js';
import type { Starter } from '../../provider.js';
import { POOL_LABEL } from './drained-pools.js';
import { ACCELERATOR } from './gpu-sharing.js';

const FAMILY = 'cloud.google.com/machine-family';
/** These x86 families are for general use, and can attach the disks that most clusters have. */
const USUAL_FAMILIES = ['e2', 'n2', 'n2d', 't2d'];

export const starter: Starter = {
  systemLabels: /(^|\.)(google\.com|gke\.io|projectcalico\.org)\//,
  gpuLabel: ACCELERATOR,
  locationOf: (nodes) => ({ gke: { project: projectOf(nodes), cluster: clusterOf(nodes) } }),
  requirementsFor(nodes) {
    const inUse = nodes.flatMap((node) => familyOf(node) ?? []);
    const values = [...new Set([...USUAL_FAMILIES, ...inUse])].sort();
    return [{ key: FAMILY, operator: 'In', values }];
  },
};

/** The oldest family is the one whose custom types have no prefix. */
function familyOf({ labels }: Node): string | undefined {
  return labels[FAMILY] ?? labels[Label.instanceType]?.split('-')[0]?.replace('custom', 'n1');
}

function projectOf(nodes: Node[]): string {
  const ids = nodes.map(
    ({ providerId = '' }) => /^gce:\/\/([a-z0-9][a-z0-9-]*)\//.exec(providerId)?.[1],
  );
  return ids.find(Boolean) ?? 'your-project';
}

/** GKE names a node `gke-CLUSTER-POOL-HASH-SUFFIX`, and cuts both names short if they are long. */
function clusterOf(nodes: Node[]): string {
  const names = nodes.map(({ name, labels }) => {
    const stem = /^gke-([a-z][a-z0-9-]*)-[a-z0-9]+-[a-z0-9]+$/.exec(name)?.[1] ?? '';
    const ending = `-${labels[POOL_LABEL]}`;
    return stem.endsWith(ending) ? stem.slice(0, -ending.length) : '';
  });
  // A name that is as long as this may have been cut.
  return names.find((name) => /^[a-z]([a-z0-9-]{0,13}[a-z0-9])?$/.test(name)) ?? 'your-cluster';
}
