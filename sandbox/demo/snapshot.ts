import type { VpsieNodeSpec, VpsieNodeStatus } from '../../core/api/vpsie-node.js';
import { sumOf } from '../../core/collections.js';
import { isTrue, Path, type KubeObject, type Pod } from '../objects.js';
import type { Sandbox } from '../sandbox.js';

/** The cluster at one moment. */
export interface Snapshot {
  machines: { name: string; size: string; phase: string; pods: number; monthlyPrice: number }[];
  running: number;
  waiting: number;
  /** This comes from the simulated cloud, not from the autoscaler's records. */
  billed: number;
  monthlyCost: number;
}

export async function observe({ api, vpsie, gke }: Sandbox): Promise<Snapshot> {
  const [records, allPods] = await Promise.all([
    api.list<KubeObject<VpsieNodeSpec, VpsieNodeStatus>>(Path.vpsieNodes),
    // The demo does not show the cloud's own pods in kube-system.
    api.list<Pod>('/api/v1/namespaces/default/pods'),
  ]);
  const pods = allPods.filter((pod) => !pod.metadata.deletionTimestamp);
  const running = pods.filter((pod) => isTrue(pod.status?.conditions, 'Ready'));
  const billed = [...vpsie.billed(), ...gke.billed()];

  const machines = records.map(({ metadata, spec, status }) => {
    const sizeId = spec?.instanceType;
    const size = vpsie.cloud.sizes.find(({ id }) => String(id) === sizeId);
    const grant = spec?.grant;
    const name = size?.name ?? [sizeId, grant?.zone].filter(Boolean).join(' in ');
    const nodeName = status?.nodeName ?? spec?.nodeName;
    return {
      name: metadata.name,
      size: grant ? `${name} (${grant.cpu} CPU, ${grant.memoryMB / 1024} GB)` : name,
      phase: status?.phase ?? 'Pending',
      pods: running.filter((pod) => pod.spec?.nodeName === nodeName).length,
      monthlyPrice: grant?.monthlyPrice ?? 0,
    };
  });
  return {
    machines,
    running: running.length,
    waiting: pods.length - running.length,
    billed: billed.length,
    monthlyCost: sumOf(billed, (machine) => machine.monthlyPrice),
  };
}
