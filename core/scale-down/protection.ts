// The labels and annotations that keep a node or a pod in place: our own, Cluster Autoscaler's and
// Karpenter's.
import { Annotation, Label } from '../api/names.js';
import type { Node } from '../scheduling/node.js';
import { isExpendable, type Pod } from '../scheduling/pod.js';
import type { Simulation } from '../scheduling/simulation.js';
import { HOUR, MINUTE, parseDuration } from '../time.js';
import type { DrainSettings } from './settings.js';
import type { Blocker } from './verdicts.js';

const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
const SAFE_VOLUMES = 'cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes';
const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
const DELAY_DELETION = 'delay-deletion.cluster-autoscaler.kubernetes.io/';
/** GKE's own pods keep only certificates and scratch files in local volumes, and GKE undoes any annotation on them. */
const GKE_COMPONENT = 'components.gke.io/component-name';
const DAY = 24 * HOUR;

/** How long an empty node waits for `deletionDelay`, as in Cluster Autoscaler. */
export const DELETION_DELAY_LIMIT = 2 * MINUTE;

const NODE_MARKS = [
  [Label.scaleDownDisabled, 'true'],
  [Annotation.protected, 'true'],
  [Annotation.scaleDown, 'disabled'],
  ['cluster-autoscaler.kubernetes.io/scale-down-disabled', 'true'],
  [DO_NOT_DISRUPT, 'true'],
  ['karpenter.sh/do-not-consolidate', 'true'],
] as const;

/** Karpenter heeds its marks on DaemonSets' and static pods too. Cluster Autoscaler does not. */
const ANY_POD_MARKS = [
  [DO_NOT_DISRUPT, 'true'],
  ['karpenter.sh/do-not-evict', 'true'],
] as const;

const WORKLOAD_MARKS = [
  [SAFE_TO_EVICT, 'false'],
  [SAFE_TO_EVICT, 'on-completion'],
  ...ANY_POD_MARKS,
] as const;

/** A mark that blocks every removal of the node, except by deleting its VPSieNode. */
export function nodeMark(node: Node): Blocker | undefined {
  return nodeMarks(node)[0];
}

export function nodeMarks({ labels, annotations }: Node): Blocker[] {
  return NODE_MARKS.filter(([key, value]) => (annotations[key] ?? labels[key]) === value).map(
    (mark) => ({ code: 'ProtectedNode', reason: `it is marked ${mark.join('=')}` }),
  );
}

/** The annotation by which another controller asks for time between the drain and the deletion. */
export function deletionDelay({ annotations }: Node): string | undefined {
  return Object.keys(annotations).find((key) => key.startsWith(DELAY_DELETION));
}

/** An annotation that blocks voluntary removals only. A repair or a resize overrides it. */
export function nodeRestriction(node: Node, now: number): Blocker | undefined {
  const origin = node.annotations[Annotation.creationReason];
  if (origin !== undefined && origin !== 'metrics') {
    return { code: 'ProtectedNode', reason: `it is marked ${Annotation.creationReason}=${origin}` };
  }
  const hours = node.annotations[Annotation.scaleDownAllowedHours] ?? '';
  const until = nextWindowStart(hours, now);
  if (until === undefined) return undefined;
  return { code: 'ProtectedNode', reason: `it may go only during ${hours} UTC`, until };
}

/** When `HH:MM-HH:MM` next begins; undefined if it holds now, or cannot be read. */
function nextWindowStart(hours: string, now: number): number | undefined {
  const match = /^([01]?\d|2[0-3]):([0-5]\d)-([01]?\d|2[0-4]):([0-5]\d)$/.exec(hours.trim());
  if (!match) return undefined;
  const at = (index: number): number =>
    Number(match[index]) * HOUR + Number(match[index + 1]) * MINUTE;
  const sinceStart = (now - at(1) + DAY) % DAY;
  const length = (at(3) - at(1) + DAY) % DAY || DAY;
  return sinceStart < length ? undefined : now + DAY - sinceStart;
}

/** The first reason why a running pod must not be evicted, PodDisruptionBudgets aside. */
export function podProtection(
  pod: Pod,
  now: number,
  settings: Partial<DrainSettings> = {},
): Blocker | undefined {
  return podMark(pod, now) ?? lackOfController(pod) ?? localData(pod, settings);
}

/** Every such reason, for people. */
export function podProtections(pod: Pod, now: number, settings: DrainSettings): Blocker[] {
  return [podMark(pod, now), lackOfController(pod), localData(pod, settings)].flatMap(
    (blocker) => blocker ?? [],
  );
}

function ofPod({ key }: Pod, code: Blocker['code'], words: string): Blocker {
  return { code, reason: `pod ${key} ${words}`, pod: key };
}

function podMark(pod: Pod, now: number): Blocker | undefined {
  const { annotations } = pod;
  const marks = pod.daemon || pod.mirror ? ANY_POD_MARKS : WORKLOAD_MARKS;
  const mark = marks.find(([name, value]) => annotations[name] === value);
  if (mark) return ofPod(pod, 'ProtectedPod', `is marked ${mark.join('=')}`);
  const duration = parseDuration(annotations[DO_NOT_DISRUPT]);
  const until = duration ? (pod.startedAt ?? now) + duration : -Infinity;
  if (until <= now) return undefined;
  const words = `is marked ${DO_NOT_DISRUPT}=${annotations[DO_NOT_DISRUPT]}`;
  return { ...ofPod(pod, 'ProtectedPod', words), until };
}

function mayBeLost(pod: Pod): boolean {
  return pod.daemon || pod.mirror || pod.annotations[SAFE_TO_EVICT] === 'true' || isExpendable(pod);
}

function lackOfController(pod: Pod): Blocker | undefined {
  if (pod.owner || mayBeLost(pod)) return undefined;
  return ofPod(pod, 'BarePod', 'has no controller to restart it');
}

function localData(pod: Pod, { deleteEmptyDirData }: Partial<DrainSettings>): Blocker | undefined {
  const volumes = deleteEmptyDirData ? pod.hostPaths : pod.localVolumes;
  if (volumes.length === 0 || mayBeLost(pod) || GKE_COMPONENT in pod.annotations) return undefined;
  const safe = pod.annotations[SAFE_VOLUMES]?.split(',').map((name) => name.trim());
  const volume = volumes.find((name) => !safe?.includes(name));
  if (volume === undefined) return undefined;
  return ofPod(pod, 'LocalStorage', `keeps data in its local volume ${volume}`);
}

/** For the shrink of a GKE pool, which has other nodes to choose from. */
export function deviceClaim({ key, shape }: Pod): Blocker | undefined {
  if (!shape.claimsDevices) return undefined;
  return { code: 'DeviceClaim', reason: `pod ${key} claims devices`, pod: key };
}

/** Why the simulation cannot tell where the pod would find its devices, or knows that it would find none. */
export function deviceBlocker(simulation: Simulation, pod: Pod, node?: Node): Blocker | undefined {
  const { key, shape } = pod;
  const { podClasses, devices } = simulation;
  const because = (words: string): Blocker => {
    return { code: 'DeviceClaim', reason: `pod ${key} ${words}`, pod: key };
  };
  const problem = shape.claimsDevices && podClasses.of(pod).devices?.problem;
  if (problem) return because(`cannot move: ${problem.reason}`);
  const feature = shape.claimsDevices && devices.unmodelledDeviceOf(pod);
  if (feature) return because(`has a device with ${feature}, which is not modelled`);
  for (const resource in shape.requests) {
    const source = !node?.allocatable[resource] && podClasses.deviceClaims.featureBehind(resource);
    if (source) return because(`gets ${resource} through ${source}, which is not modelled`);
  }
  return undefined;
}

/**
 * Whether the pod is the autoscaler or its Temporal server. If one of these were left Pending,
 * nothing would buy a node for it.
 */
export function isEssential({ labels, daemon }: Pod): boolean {
  const mark = labels[Label.essential];
  // The name is the one that Temporal's own chart gives its pods.
  return !daemon && (mark ? mark === 'true' : labels['app.kubernetes.io/name'] === 'temporal');
}

/** Whether a drain waits for the pod to finish on the cordoned node, and never evicts it. */
export function isLeftToFinish(pod: Pod, { waitForJobs }: { waitForJobs: boolean }): boolean {
  return waitForJobs && pod.owner?.kind === 'Job';
}
