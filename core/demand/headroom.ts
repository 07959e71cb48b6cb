// Spare room is planned as pods that exist only in the simulation.
import { sumOf } from '../collections.js';
import type { Group } from '../fleet/group.js';
import { Label, nameFromKey } from '../api/names.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Labels, Quantities } from '../scheduling/objects.js';
import { isMovable, toPod, type Pod } from '../scheduling/pod.js';

const OWNER_KIND = 'Headroom';

export function isHeadroom({ owner }: Pod): boolean {
  return owner?.kind === OWNER_KIND;
}

/** The key of the group whose headroom the pod stands for. */
export function headroomGroupOf(pod: Pod): string | undefined {
  return isHeadroom(pod) ? pod.owner?.name : undefined;
}

export function membershipLabels(groupKey: string): Labels {
  const { namespace, name } = nameFromKey(groupKey);
  return { [Label.nodeGroup]: name, [Label.nodeGroupNamespace]: namespace };
}

/** `hosts` are the group's own, with the pods that they run or will. */
export function headroomPods(group: Group, hosts: SimulatedNode[]): Pod[] {
  const { pods = [], percent = 0 } = group.spec.headroom ?? {};
  const wanted = [...pods, ...(percent > 0 ? shareOf(hosts, percent) : [])];
  return wanted.flatMap(({ count, requests }, entry) => {
    const model = standIn(group, requests);
    return Array.from({ length: count }, (_, index) => {
      return { ...model, key: `${model.key}-${entry}-${index}` };
    });
  });
}

/** So many more pods of the average size: room in crumbs would be of no use. */
function shareOf(
  hosts: SimulatedNode[],
  percent: number,
): { count: number; requests: Quantities }[] {
  const pods = hosts.flatMap((host) => [...host.pods].filter(isMovable));
  if (pods.length === 0) return [];
  const count = Math.ceil((pods.length * percent) / 100);
  const each = (resource: string): number =>
    Math.ceil((sumOf(pods, ({ shape }) => shape.requests[resource] ?? 0) * percent) / 100 / count);
  return [{ count, requests: { cpu: `${each('cpu')}m`, memory: each('memory') } }];
}

function standIn({ key, spec, catalogue }: Group, requests: Quantities): Pod {
  const taints = [...(spec.taints ?? []), ...catalogue.flatMap((each) => each.taints ?? [])];
  const taintKeys = [...new Set(taints.map((taint) => taint.key))].sort();
  const pod = toPod({
    // No namespace has this name, so no selector of a real pod counts it.
    metadata: { namespace: '(headroom)', name: key },
    spec: {
      containers: [{ resources: { requests } }],
      nodeSelector: membershipLabels(key),
      tolerations: taintKeys.map((taintKey) => ({ key: taintKey, operator: 'Exists' })),
    },
  });
  return { ...pod, owner: { kind: OWNER_KIND, name: key } };
}
