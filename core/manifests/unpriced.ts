// Names the pods that were read, and that a plan buys nothing for.
import type { Cluster, Pod } from '../scheduling/cluster.js';
import { EXPENDABLE_BELOW, isMovable } from '../scheduling/pod.js';
import type { Manifests } from './manifests.js';
import { titleOf } from './notes.js';
import type { Workload } from './workloads.js';

export function noteUnpriced(manifests: Manifests, { pods, nodes }: Cluster): void {
  const { notes } = manifests;
  const nodeNames = new Set(nodes.map(({ name }) => name));
  for (const pod of pods.filter(isMovable)) {
    const cause = whyUnpriced(pod, nodeNames);
    if (cause) notes.addAbout(pod.key, `Pods ${cause} are not priced`);
  }
  for (const job of manifests.all<Workload>('Job').filter(({ spec }) => spec.suspend)) {
    notes.addAbout(titleOf(job), 'Suspended Jobs are not priced');
  }
}

function whyUnpriced({ nodeName, gated, priority }: Pod, nodes: Set<string>): string | undefined {
  if (nodeName) return nodes.has(nodeName) ? undefined : 'on nodes that are not in the input';
  if (gated) return 'with scheduling gates';
  return priority < EXPENDABLE_BELOW ? `with a priority below ${EXPENDABLE_BELOW}` : undefined;
}
