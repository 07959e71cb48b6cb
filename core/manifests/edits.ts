// Brings the workloads and pods of the input to where their controllers would take them.
import { keyOf } from '../api/names.js';
import { groupBy, sortBy, tally } from '../collections.js';
import type { RawPod, RawPodTemplate } from '../scheduling/objects.js';
import { DELETION_COST, timeOf } from '../scheduling/pod.js';
import { keysOf } from '../scheduling/selectors.js';
import type { Manifests } from './manifests.js';
import { titleOf } from './notes.js';
import { scalersByTarget, withinBounds, type Scaler } from './scalers.js';
import { noteUnknownSidecars, withInjected } from './sidecars.js';
import { asksForLess, asksForMore, templatesDiffer, wasResized } from './template-changes.js';
import { identityOf, wantedPods, workloadOf, workloadsOf, type Workload } from './workloads.js';

const REVISION = 'controller-revision-hash';
/** A stored template has these, though nobody wrote them. */
const GENERATED_LABEL = /(^|\/)(pod-template-hash|job-name|controller-uid)$/;

/** Pods that were made from one template. */
interface Revision {
  pods: RawPod[];
  /** The one that best shows what they were made as. */
  sample: RawPod;
  template?: RawPodTemplate;
}

/**
 * Gives each workload its final replicas and template, and takes out the pods that it would delete.
 * The pods that it then lacks are made like those of any other workload.
 */
export function applyEdits(manifests: Manifests): void {
  resolveWorkloadRefs(manifests);
  const pods = manifests.all<RawPod>('Pod').filter(isActive);
  const byWorkload = groupBy(pods, (pod) => workloadOf(identityOf(pod), manifests));
  const workloads = [...workloadsOf(manifests), ...manifests.all<Workload>('DaemonSet')];
  const selectedKeys = selectedKeysOf([...pods, ...workloads.map(({ spec }) => spec.template)]);
  const scalers = scalersByTarget(manifests);
  for (const given of workloads) {
    const own = byWorkload.get(given) ?? [];
    const edited = editedCopy(given, own, manifests);
    const scaled = withReplicas(edited, own, scalers.get(titleOf(given)) ?? [], manifests);
    scalers.delete(titleOf(given));
    const staying = removeSurplus(scaled, own, manifests);
    manifests.replace(rollOut(scaled, staying, selectedKeys, manifests));
  }
  noteMissingTargets([...scalers.values()].flat(), pods, manifests);
}

function isActive({ metadata, status }: RawPod): boolean {
  return !metadata.deletionTimestamp && status?.phase !== 'Succeeded' && status?.phase !== 'Failed';
}

/** An Argo Rollout may take its template from a Deployment. */
function resolveWorkloadRefs(manifests: Manifests): void {
  for (const rollout of manifests.all<Workload>('Rollout')) {
    const { metadata, spec } = rollout;
    if (spec.template) continue;
    const { kind = 'Deployment', name = '' } = spec.workloadRef ?? {};
    const source = manifests.get<Workload>('Deployment', keyOf({ ...metadata, name }));
    if (source && kind === source.kind) {
      const { template, selector } = source.spec;
      manifests.replace({ ...rollout, spec: { selector, ...spec, template } });
    } else {
      manifests.remove(rollout);
      manifests.notes.addAbout(titleOf(rollout), 'Left out, as its template is not in the input');
    }
  }
}

/** The label keys that affinity and spread rules select pods by. */
function selectedKeysOf(pods: RawPodTemplate[]): Set<string> {
  const terms = pods.flatMap(({ spec = {} }) => [
    ...(spec.topologySpreadConstraints ?? []),
    ...(spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
  ]);
  return new Set(terms.flatMap(({ labelSelector }) => keysOf(labelSelector)));
}

function earlierCopy({ kind, metadata }: Workload, manifests: Manifests): Workload | undefined {
  return manifests.earliest(kind, keyOf(metadata));
}

/** If one stored version is given twice, the edit is the copy that its pods were not made from. */
function editedCopy(last: Workload, pods: RawPod[], manifests: Manifests): Workload {
  const first = earlierCopy(last, manifests);
  const sample = pods.find((pod) => !wasResized(pod));
  if (!first?.metadata.uid || !first.spec.template || !sample) return last;
  const { uid, resourceVersion } = last.metadata;
  if (first.metadata.uid !== uid || first.metadata.resourceVersion !== resourceVersion) return last;
  const isEdited = ({ spec }: Workload): boolean =>
    asksForMore(spec.template, sample) || (spec.replicas ?? 0) > pods.length;
  if (!isEdited(first) || isEdited(last)) return last;
  manifests.swapCopies(last, first);
  manifests.notes.addAbout(titleOf(last), 'The first copy counts where only it has been edited');
  return first;
}

/** As with `kubectl apply`, a manifest that states no replicas keeps those that are running. */
function withReplicas(
  workload: Workload,
  pods: RawPod[],
  scalers: Scaler[],
  manifests: Manifests,
): Workload {
  const { kind, spec } = workload;
  if (kind === 'Job' || kind === 'DaemonSet') return workload;
  const earlier = earlierCopy(workload, manifests);
  const running = earlier?.spec.replicas ?? pods.length;
  let replicas = spec.replicas ?? earlier?.spec.replicas ?? Math.max(pods.length, 1);
  // An autoscaler soon undoes a lower count, since the load has not changed.
  if (scalers.length > 0 && replicas > 0) replicas = Math.max(replicas, running);
  replicas = withinBounds(replicas, scalers, manifests.notes);
  return { ...workload, spec: { ...spec, replicas } };
}

/** Returns the pods that stay. */
function removeSurplus(workload: Workload, pods: RawPod[], manifests: Manifests): RawPod[] {
  // Pods that were written by hand beside one copy of their workload are meant to be there.
  const isOfCluster = earlierCopy(workload, manifests) ?? pods[0]?.metadata.uid;
  if (!isOfCluster || workload.kind === 'DaemonSet') return pods;
  const surplus = new Set(surplusOf(workload, pods));
  if (surplus.size === 0) return pods;
  surplus.forEach((pod) => manifests.remove(pod));
  const subject = `${titleOf(workload)} (${surplus.size} of ${pods.length})`;
  manifests.notes.addAbout(subject, 'Pods beyond the replicas are taken to be deleted');
  return pods.filter((pod) => !surplus.has(pod));
}

function surplusOf(workload: Workload, pods: RawPod[]): RawPod[] {
  const wanted = Math.max(wantedPods(workload), 0);
  if (workload.kind === 'StatefulSet') {
    const start = workload.spec.ordinals?.start ?? 0;
    return pods.filter((pod) => ordinalOf(pod) < start || ordinalOf(pod) >= start + wanted);
  }
  if (pods.length <= wanted) return [];
  const firstToGo = sortBy(pods, [
    ({ spec }) => Number(Boolean(spec?.nodeName)),
    ({ metadata }) => Number(metadata.annotations?.[DELETION_COST]) || 0,
    ({ metadata }) => -(timeOf(metadata.creationTimestamp) ?? 0),
  ]);
  return firstToGo.slice(0, pods.length - wanted);
}

function ordinalOf({ metadata }: RawPod): number {
  return Number(metadata.name.split('-').at(-1));
}

/** Takes out the pods of other templates, and returns the workload that makes their successors. */
function rollOut(
  workload: Workload,
  pods: RawPod[],
  selectedKeys: Set<string>,
  manifests: Manifests,
): Workload {
  const { notes } = manifests;
  const { template } = workload.spec;
  const title = titleOf(workload);
  const differs = (other: RawPodTemplate): boolean => {
    const keys = Object.keys({ ...template.metadata?.labels, ...other.metadata?.labels });
    const selected = keys.filter((key) => selectedKeys.has(key) && !GENERATED_LABEL.test(key));
    return templatesDiffer(template, other, selected);
  };
  const revisions = revisionsOf(workload, pods, manifests);
  const earlier = earlierCopy(workload, manifests);
  // A Job that is applied again unchanged does not run again.
  let status = workload.status;
  if (earlier?.spec.template && !differs(earlier.spec.template)) status = earlier.status ?? status;

  for (const { pods: alike, sample, template: madeFrom } of revisions) {
    if (!(madeFrom ? differs(madeFrom) : asksForMore(template, sample))) {
      if (!madeFrom && asksForLess(template, sample)) {
        notes.addAbout(title, 'Pods that ask for more than their template are kept as they are');
      }
      continue;
    }
    const replaced = alike.filter((pod) => isReplaced(pod, workload));
    replaced.forEach((pod) => manifests.remove(pod));
    if (replaced.length > 0) {
      notes.addAbout(title, 'Pods are made anew from a changed template, with no room for a surge');
    }
    if (replaced.length < alike.length) {
      notes.addAbout(title, 'A changed template is not priced for pods that no rollout replaces');
      // This tells a removal that such a pod would come back from the new template.
      status = { ...status, updateRevision: 'edited' };
    }
  }
  const [first] = revisions;
  if (!first) noteUnknownSidecars(workload, manifests);
  const admitted = first ? withInjected(template, first.sample, first.template) : template;
  return { ...workload, status, spec: { ...workload.spec, template: admitted } };
}

function revisionsOf(workload: Workload, pods: RawPod[], manifests: Manifests): Revision[] {
  const byRevision = groupBy(pods, (pod) => {
    return `${identityOf(pod).owner?.name}/${pod.metadata.labels?.[REVISION]}`;
  });
  return [...byRevision.values()].map((alike) => {
    const sample = alike.find((pod) => !wasResized(pod)) ?? alike[0]!;
    const { namespace, owner } = identityOf(sample);
    // A Rollout adds rules of its own to its ReplicaSets, so theirs would always look changed.
    const hasReplicaSet = owner?.kind === 'ReplicaSet' && workload.kind === 'Deployment';
    const replicaSet = hasReplicaSet
      ? manifests.get<Workload>(owner.kind, keyOf({ namespace, name: owner.name }))
      : undefined;
    const source = replicaSet ?? earlierCopy(workload, manifests);
    return { pods: alike, sample, template: source?.spec.template };
  });
}

/** A Job's template cannot be changed, so an edited Job is taken to be deleted and made again. */
function isReplaced(pod: RawPod, { kind, spec }: Workload): boolean {
  if (kind === 'ReplicaSet' || kind === 'ReplicationController' || spec.paused) return false;
  const { type, rollingUpdate } = spec.updateStrategy ?? {};
  const partition = rollingUpdate?.partition ?? 0;
  if (type === 'OnDelete') return false;
  return partition === 0 || ordinalOf(pod) - (spec.ordinals?.start ?? 0) >= partition;
}

/** A target that is not given makes no difference if enough of its pods are. */
function noteMissingTargets(scalers: Scaler[], pods: RawPod[], { notes }: Manifests): void {
  const running = new Map<string, number>();
  for (const { namespace, owner } of scalers.length > 0 ? pods.map(identityOf) : []) {
    if (owner?.kind === 'ReplicaSet') {
      tally(running, `Deployment ${namespace}/${owner.name.replace(/-[^-]*$/, '')}`, 1);
    } else if (owner) tally(running, `${owner.kind} ${namespace}/${owner.name}`, 1);
  }
  for (const { title, target, min } of scalers) {
    if ((running.get(target) ?? 0) >= Math.max(min, 1)) continue;
    notes.addAbout(`${target} (${title})`, 'Scale targets that were not read are not priced');
  }
}
