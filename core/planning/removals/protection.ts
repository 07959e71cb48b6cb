// The marks by which people keep a node or a pod where it is: ours, which are the Go autoscaler's,
// Cluster Autoscaler's and Karpenter's.
import { Annotation, Label } from '../../resources/names.js';
import type { Node } from '../../scheduling/node.js';
import { isExpendable, type Pod } from '../../scheduling/pod.js';
import { HOUR, MINUTE, parseDuration } from '../../time.js';
import type { Blocker } from './verdicts.js';

const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
const SAFE_VOLUMES = 'cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes';
const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
const DAY = 24 * HOUR;

const NODE_MARKS = [
  [Label.scaleDownDisabled, 'true'],
  [Annotation.protected, 'true'],
  [Annotation.scaleDown, 'disabled'],
  ['cluster-autoscaler.kubernetes.io/scale-down-disabled', 'true'],
  [DO_NOT_DISRUPT, 'true'],
  ['karpenter.sh/do-not-consolidate', 'true'],
] as const;

const POD_MARKS = [
  [SAFE_TO_EVICT, 'false'],
  [SAFE_TO_EVICT, 'on-completion'],
  [DO_NOT_DISRUPT, 'true'],
  ['karpenter.sh/do-not-evict', 'true'],
] as const;

/** A mark that keeps the node whatever the reason for taking it, short of deleting its record. */
export function nodeMark({ labels, annotations }: Node): Blocker | undefined {
  const mark = NODE_MARKS.find(([key, value]) => (annotations[key] ?? labels[key]) === value);
  return mark && { code: 'ProtectedNode', reason: `it is marked ${mark.join('=')}` };
}

/** A weaker wish, which a repair or a resize overrides. */
export function nodeRestriction(node: Node, now: number): Blocker | undefined {
  const origin = node.annotations[Annotation.creationReason];
  if (origin !== undefined && origin !== 'metrics') {
    return { code: 'ProtectedNode', reason: `it is marked ${Annotation.creationReason}=${origin}` };
  }
  const hours = node.annotations[Annotation.scaleDownAllowedHours];
  const until = hours === undefined ? undefined : nextOpening(hours, now);
  if (until === undefined) return undefined;
  return { code: 'ProtectedNode', reason: `it may go only during ${hours} UTC`, until };
}

/** When `HH:MM-HH:MM` next begins; undefined if it holds now, or cannot be read. */
function nextOpening(hours: string, now: number): number | undefined {
  const match = /^([01]?\d|2[0-3]):([0-5]\d)-([01]?\d|2[0-4]):([0-5]\d)$/.exec(hours.trim());
  if (!match) return undefined;
  const at = (index: number): number =>
    Number(match[index]) * HOUR + Number(match[index + 1]) * MINUTE;
  const sinceOpening = (now - at(1) + DAY) % DAY;
  const length = (at(3) - at(1) + DAY) % DAY || DAY;
  return sinceOpening < length ? undefined : now + DAY - sinceOpening;
}

/** Why a running pod must not be evicted, PodDisruptionBudgets aside. */
export function podProtection(pod: Pod, now: number): Blocker | undefined {
  const { annotations, key } = pod;
  const mark = POD_MARKS.find(([name, value]) => annotations[name] === value);
  if (mark) return { code: 'ProtectedPod', reason: `pod ${key} is marked ${mark.join('=')}` };
  const until = undisturbedUntil(pod, now);
  if (until > now) {
    const reason = `pod ${key} is marked ${DO_NOT_DISRUPT}=${annotations[DO_NOT_DISRUPT]}`;
    return { code: 'ProtectedPod', reason, until };
  }
  if (annotations[SAFE_TO_EVICT] === 'true' || isExpendable(pod)) return undefined;
  if (!pod.owner) return { code: 'BarePod', reason: `pod ${key} has no controller to restart it` };
  if (pod.localVolumes.length === 0) return undefined;
  const safe = annotations[SAFE_VOLUMES]?.split(',').map((name) => name.trim());
  const volume = pod.localVolumes.find((name) => !safe?.includes(name));
  if (volume === undefined) return undefined;
  return { code: 'LocalStorage', reason: `pod ${key} keeps data in its local volume ${volume}` };
}

function undisturbedUntil({ annotations, startedAt }: Pod, now: number): number {
  const text = annotations[DO_NOT_DISRUPT];
  const duration = text === undefined ? undefined : parseDuration(text);
  return duration ? (startedAt ?? now) + duration : -Infinity;
}

/** The autoscaler, or its Temporal. Evicted with nowhere to go, nobody would buy it a node. */
export function isEssential({ labels, daemon }: Pod): boolean {
  const mark = labels[Label.essential];
  // The name is the one that Temporal's own chart gives its pods.
  return !daemon && (mark ? mark === 'true' : labels['app.kubernetes.io/name'] === 'temporal');
}

/** It is waited for on the closed node, and never evicted. */
export function isLeftToFinish(pod: Pod, { waitForJobs }: { waitForJobs: boolean }): boolean {
  return waitForJobs && pod.owner?.kind === 'Job';
}
