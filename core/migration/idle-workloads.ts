// The pods that workloads will make later, though they have none now.
import type { KubeObject } from '../api/object.js';
import type { World } from '../forecast/cluster-forecast.js';
import { admitted } from '../provisioning-requests/admission.js';
import type { RawPodTemplate, RuntimeClass } from '../scheduling/objects.js';
import { toPod, type Pod } from '../scheduling/pod.js';
import { withoutEphemeralVolumes, withPodDefaults } from '../scheduling/templates.js';

export interface Workload extends KubeObject {
  kind: string;
  spec: {
    replicas?: number;
    suspend?: boolean;
    template?: RawPodTemplate;
    jobTemplate?: { spec: { template: RawPodTemplate } };
  };
}

/** One pod for each CronJob, suspended Job and workload at zero replicas, named for the workload. */
export function idlePodsOf(
  workloads: Workload[],
  runtimeClasses: RuntimeClass[],
  { cluster, fleet }: World,
): Pod[] {
  return workloads.flatMap(({ kind, metadata: { namespace, name }, spec }) => {
    const isIdle = spec.replicas === 0 || spec.suspend;
    const template = spec.jobTemplate?.spec.template ?? (isIdle ? spec.template : undefined);
    if (!template) return [];
    const owner = { apiVersion: '', kind, name, uid: '', controller: true };
    const { metadata, spec: podSpec = {} } = admitted(template, runtimeClasses, fleet.groups);
    const pod = {
      metadata: { namespace, name, labels: metadata?.labels, ownerReferences: [owner] },
      spec: withoutEphemeralVolumes(podSpec),
    };
    return toPod(withPodDefaults(pod, cluster.limitRanges));
  });
}
