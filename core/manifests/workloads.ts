// The pods that controllers would create, given the ones that exist.
import { groupBy } from '../collections.js';
import { digest } from '../digest.js';
import { keyOf } from '../api/names.js';
import type { Condition, KubeObject } from '../api/object.js';
import type { Labels, LabelSelector, RawClaim, RawPod } from '../scheduling/objects.js';
import type { RawPodTemplate } from '../scheduling/objects.js';
import { isMovable, type Pod } from '../scheduling/pod.js';
import { matchesSelector } from '../scheduling/selectors.js';
import type { Manifests } from './manifests.js';

export interface Workload extends KubeObject {
  kind: string;
  spec: {
    template: RawPodTemplate;
    selector?: LabelSelector;
    replicas?: number;
    ordinals?: { start?: number };
    volumeClaimTemplates?: RawClaim[];
    parallelism?: number;
    completions?: number;
    suspend?: boolean;
    paused?: boolean;
    updateStrategy?: { type?: string; rollingUpdate?: { partition?: number } };
    workloadRef?: { kind?: string; name: string };
  };
  status?: { succeeded?: number; conditions?: Condition[]; updateRevision?: string };
}

/** What tells which workload a pod belongs to. */
type PodIdentity = Pick<Pod, 'namespace' | 'name' | 'labels' | 'owner'>;

export interface Shortfall {
  workload: Workload;
  /** How many pods it lacks. */
  count: number;
  /** One of the pods that it has. */
  sibling?: Pod;
}

/** StatefulSets come first, since only their pods' names are fixed. */
const KINDS = [
  'StatefulSet',
  'Deployment',
  'Rollout',
  'ReplicaSet',
  'ReplicationController',
  'Job',
];
/** These make their pods through ReplicaSets. */
const DEPLOYMENT_KINDS = ['Deployment', 'Rollout'];
const REVISION_LABELS: Labels = {
  Deployment: 'pod-template-hash',
  Rollout: 'rollouts-pod-template-hash',
  StatefulSet: 'controller-revision-hash',
};

export function workloadsOf(manifests: Manifests): Workload[] {
  const all = KINDS.flatMap((kind) => manifests.all<Workload>(kind));
  return all.filter((workload) => !deploymentOver(workload, manifests));
}

export function shortfalls(manifests: Manifests, pods: Pod[]): Shortfall[] {
  const byWorkload = groupBy(pods, (pod) => workloadOf(pod, manifests));
  return workloadsOf(manifests).flatMap((workload) => {
    // A StatefulSet replaces a pod only once it is gone; the others do not wait.
    const counts = (pod: Pod): boolean => workload.kind === 'StatefulSet' || isMovable(pod);
    const own = byWorkload.get(workload)?.filter(counts) ?? [];
    const count = wantedPods(workload) - own.length;
    return count > 0 ? { workload, count, sibling: own[0] } : [];
  });
}

export function wantedPods({ kind, metadata, spec, status }: Workload): number {
  if (metadata.deletionTimestamp) return 0;
  if (kind !== 'Job') return spec.replicas ?? 1;
  const hasEnded = status?.conditions?.some(
    ({ type, status }) => status === 'True' && /^(Complete|Fail|SuccessCriteriaMet)/.test(type),
  );
  if (hasEnded || spec.suspend) return 0;
  const succeeded = status?.succeeded ?? 0;
  // With no `completions`, the first success ends the Job.
  const left = (spec.completions ?? (succeeded > 0 ? 0 : Infinity)) - succeeded;
  return Math.min(spec.parallelism ?? 1, left);
}

function deploymentOver({ metadata }: Workload, manifests: Manifests): Workload | undefined {
  const owner = metadata.ownerReferences?.find(({ kind }) => DEPLOYMENT_KINDS.includes(kind));
  return owner && manifests.get(owner.kind, keyOf({ ...metadata, name: owner.name }));
}

export function identityOf({ metadata }: RawPod): PodIdentity {
  const { namespace = 'default', name, labels = {}, ownerReferences } = metadata;
  return { namespace, name, labels, owner: ownerReferences?.find(({ controller }) => controller) };
}

export function workloadOf(pod: PodIdentity, manifests: Manifests): Workload | undefined {
  const { namespace, owner } = pod;
  const find = (kind: string, name: string): Workload | undefined =>
    manifests.get(kind, keyOf({ namespace, name }));
  const isWorkload = owner && (KINDS.includes(owner.kind) || owner.kind === 'DaemonSet');
  const direct = isWorkload && find(owner.kind, owner.name);
  if (direct) return deploymentOver(direct, manifests) ?? direct;
  if (owner && owner.kind !== 'ReplicaSet') return undefined;
  // Dumps often omit ReplicaSets, and hand-written pods omit owners, so match by name too.
  const kinds = owner ? DEPLOYMENT_KINDS : KINDS;
  return stemsOf(owner?.name ?? pod.name)
    .flatMap((name) => kinds.flatMap((kind) => find(kind, name) ?? []))
    .find(({ spec }) =>
      matchesSelector(spec.selector ?? { matchLabels: spec.template.metadata?.labels }, pod.labels),
    );
}

/** `web-5d9c-x7k2` gives itself, `web-5d9c` and `web`. */
function stemsOf(name: string): string[] {
  const parts = name.split('-');
  return [0, 1, 2].map((dropped) => parts.slice(0, parts.length - dropped).join('-'));
}

/** The lowest ordinals whose pod names are free. It adds their keys to `taken`. */
export function takeOrdinals({ workload, count }: Shortfall, taken: Set<string>): number[] {
  const ordinals: number[] = [];
  for (let next = workload.spec.ordinals?.start ?? 0; ordinals.length < count; next++) {
    const key = `${keyOf(workload.metadata)}-${next}`;
    if (taken.has(key)) continue;
    taken.add(key);
    ordinals.push(next);
  }
  return ordinals;
}

/** Whether its pods differ in more than their names. */
export function hasDistinctPods({ kind, spec }: Workload): boolean {
  const volumes = spec.template.spec?.volumes ?? [];
  return kind === 'StatefulSet' || volumes.some(({ ephemeral }) => ephemeral);
}

export function replicaOf(shortfall: Shortfall, ordinal: number): RawPod {
  const { workload } = shortfall;
  const { metadata, spec = {} } = workload.spec.template;
  const name = `${workload.metadata.name}-${ordinal}`;
  const claimed = (workload.spec.volumeClaimTemplates ?? []).map((claim) => ({
    name: claim.metadata.name,
    persistentVolumeClaim: { claimName: `${claim.metadata.name}-${name}` },
  }));
  const others = (spec.volumes ?? []).filter(
    (own) => !claimed.some(({ name }) => name === own.name),
  );
  const kind = DEPLOYMENT_KINDS.includes(workload.kind) ? 'ReplicaSet' : workload.kind;
  const owner = { apiVersion: '', kind, name: workload.metadata.name, uid: '', controller: true };
  return {
    metadata: {
      name,
      namespace: workload.metadata.namespace,
      labels: { ...controllerLabels(shortfall, ordinal), ...metadata?.labels },
      annotations: metadata?.annotations,
      ownerReferences: [owner],
    },
    spec: { ...spec, volumes: [...claimed, ...others] },
  };
}

/** Selectors and `matchLabelKeys` may rely on these. */
function controllerLabels({ workload, sibling }: Shortfall, ordinal: number): Labels {
  const { kind, metadata } = workload;
  const revision = REVISION_LABELS[kind];
  return {
    ...(revision && { [revision]: sibling?.labels[revision] ?? digest(kind + metadata.name) }),
    ...(kind === 'Job' && {
      'job-name': metadata.name,
      'batch.kubernetes.io/job-name': metadata.name,
    }),
    ...(kind === 'StatefulSet' && {
      'statefulset.kubernetes.io/pod-name': `${metadata.name}-${ordinal}`,
      'apps.kubernetes.io/pod-index': String(ordinal),
    }),
  };
}

/** The claims that controllers would create along with the pod. */
export function claimsFor(pod: RawPod, workload?: Workload): RawClaim[] {
  const { name, namespace } = pod.metadata;
  const stable = (workload?.spec.volumeClaimTemplates ?? []).map(({ metadata, spec }) => ({
    metadata: { namespace, name: `${metadata.name}-${name}` },
    spec,
  }));
  const ephemeral = (pod.spec?.volumes ?? [])
    .filter((volume) => volume.ephemeral)
    .map((volume) => ({
      metadata: { namespace, name: `${name}-${volume.name}` },
      spec: volume.ephemeral?.volumeClaimTemplate?.spec,
    }));
  return [...stable, ...ephemeral];
}
