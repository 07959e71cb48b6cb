// Lists what scheduling depends on, once. It needs none of our CRDs, and no right but `list`.
import { unlessStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { OPTIONAL_PLANNING_TYPES, Resource } from '../../adapters/kubernetes/paths.js';
import type { ResourceType } from '../../adapters/kubernetes/paths.js';
import type { KubeObject } from '../../core/api/object.js';
import { toCluster, type Cluster } from '../../core/scheduling/cluster.js';
import { withCluster } from '../cluster.js';
import type { SavingsFlags } from './command.js';
import { readInstallation, type Installation } from './installation.js';

const OPTIONAL = [
  ...[Resource.daemonSets, Resource.namespaces, Resource.limitRanges],
  ...[Resource.claims, Resource.volumes, Resource.storageClasses, Resource.csiNodes],
  ...OPTIONAL_PLANNING_TYPES,
];

export function readLiveCluster(
  flags: SavingsFlags,
  onProgress: (share: number) => void,
): Promise<{ cluster: Cluster; installation: Installation; notes: string[] }> {
  return withCluster(flags, { readOnly: true, crds: [] }, async ({ kube }) => {
    const nodes = await kube.list<KubeObject>(Resource.nodes);
    // Without the budgets, the estimate would promise removals that they forbid.
    const budgets = await kube.list<KubeObject>(Resource.disruptionBudgets);
    const pods = await listPods(kube, onProgress);
    const optional = await Promise.all(
      OPTIONAL.map((type) => unlessStatus(listIfServed(kube, type), 403)),
    );
    const refused = OPTIONAL.filter((_, at) => !optional[at]).map(({ plural }) => plural);
    return {
      cluster: toCluster([nodes, budgets, pods, ...optional].flatMap((list) => list ?? [])),
      installation: await readInstallation(kube),
      notes:
        refused.length > 0
          ? [`These are left out, as you may not list them: ${refused.join(', ')}.`]
          : [],
    };
  });
}

async function listIfServed(kube: KubeClient, type: ResourceType): Promise<KubeObject[]> {
  return (await unlessStatus(kube.list<KubeObject>(type), 404)) ?? [];
}

async function listPods(
  kube: KubeClient,
  onProgress: (share: number) => void,
): Promise<KubeObject[]> {
  const pods: KubeObject[] = [];
  for await (const { items, metadata } of kube.pages<KubeObject>(Resource.pods)) {
    pods.push(...items);
    const { remainingItemCount: left } = metadata;
    if (left) onProgress(pods.length / (pods.length + left));
  }
  return pods;
}
