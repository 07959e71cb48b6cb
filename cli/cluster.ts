// A command's connection to the cluster, and how it finds the NodeGroup that it was given.
import { KubeClient, unlessStatus } from '../adapters/kubernetes/client.js';
import { loadKubeconfig } from '../adapters/kubernetes/kubeconfig.js';
import { Resource, type ResourceType } from '../adapters/kubernetes/paths.js';
import { UserError } from '../core/errors.js';
import { keyOf } from '../core/api/names.js';
import type { NodeGroup } from '../core/api/node-group.js';
import { NODE_SCALING_CRDS } from '../workers/nodes/module.js';
import { checkCrds } from '../workers/preflight.js';
import type { GroupName, KubectlFlags } from './flags.js';

interface Connection {
  kube: KubeClient;
  findGroup: (name: GroupName) => Promise<NodeGroup>;
}

export async function withCluster<T>(
  flags: Omit<KubectlFlags, 'vpsieSecretNamespace'>,
  { readOnly, crds = NODE_SCALING_CRDS }: { readOnly?: boolean; crds?: ResourceType[] },
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const config = loadKubeconfig({ path: flags.kubeconfig, context: flags.context });
  const kube = new KubeClient(config, { readOnly });

  async function findGroup({ namespace: given, name }: GroupName): Promise<NodeGroup> {
    if (given && flags.namespace && given !== flags.namespace) {
      throw new UserError(`${given}/${name} and -n ${flags.namespace} name different namespaces.`);
    }
    const namespace = given ?? flags.namespace ?? config.namespace;
    const group = await kube.get<NodeGroup>(Resource.nodeGroups, { namespace, name });
    if (group) return group;
    const hint = await hintAt(kube, name);
    throw new UserError(`There is no NodeGroup ${name} in the namespace ${namespace}.${hint}`);
  }

  try {
    await checkCrds(kube, crds);
    return await work({ kube, findGroup });
  } finally {
    kube.close();
  }
}

/** Every group, or none where there is no CRD or the user's rights end at a namespace. */
export async function visibleGroups(kube: KubeClient): Promise<NodeGroup[]> {
  return (await unlessStatus(kube.list<NodeGroup>(Resource.nodeGroups), 403, 404)) ?? [];
}

async function hintAt(kube: KubeClient, name: string): Promise<string> {
  const all = (await visibleGroups(kube)).map(({ metadata }) => metadata);
  const sameName = all.find((each) => each.name === name);
  if (sameName) return ` Did you mean -n ${sameName.namespace}?`;
  return all.length > 0 ? ` Choose from: ${all.slice(0, 20).map(keyOf).join(', ')}.` : '';
}
