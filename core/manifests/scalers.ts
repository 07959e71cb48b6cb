// The bounds that autoscalers of workloads put on replicas.
import { keyOf } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import type { StateMonitor } from '../api/state-monitor.js';
import { groupBy, maxBy } from '../collections.js';
import { targetOf } from '../replicas/monitor-target.js';
import { countNodes, replicasFor, toCountedNode } from '../replicas/proportional.js';
import type { RawNode } from '../scheduling/objects.js';
import type { Manifests } from './manifests.js';
import { titleOf, type Notes } from './notes.js';

export interface Scaler {
  title: string;
  /** Such as `Deployment shop/web`. */
  target: string;
  min: number;
  max: number;
  /** An HPA leaves alone a workload that was scaled to zero. */
  scalesFromZero: boolean;
}

interface RawScaler extends KubeObject {
  spec: {
    scaleTargetRef: { kind?: string; name: string };
    minReplicas?: number;
    maxReplicas?: number;
    minReplicaCount?: number;
    maxReplicaCount?: number;
    dryRun?: boolean;
  };
}

const KEDA_PAUSED_AT = 'autoscaling.keda.sh/paused-replicas';
const KEDA_DEFAULT_MAX = 100;

export function scalersByTarget(manifests: Manifests): Map<string, Scaler[]> {
  const scaledObjects = manifests.all<RawScaler>('ScaledObject').map(fromScaledObject);
  const kedaTargets = new Set(scaledObjects.map(({ target }) => target));
  const horizontal = ['HorizontalPodAutoscaler', 'WatermarkPodAutoscaler']
    .flatMap((kind) => manifests.all<RawScaler>(kind))
    .filter(({ spec }) => !spec.dryRun)
    .map(fromHorizontal)
    // KEDA makes an HPA of its own, which follows the ScaledObject.
    .filter(({ target }) => !kedaTargets.has(target));
  const all = [...scaledObjects, ...horizontal, ...fromMonitors(manifests)];
  return groupBy(all, ({ target }) => target);
}

/** Scalers that share a target undo each other, so the one that asks for most is taken. */
export function withinBounds(replicas: number, scalers: Scaler[], notes: Notes): number {
  const answerOf = ({ min, max, scalesFromZero }: Scaler): number =>
    replicas === 0 && !scalesFromZero ? 0 : Math.max(min, Math.min(replicas, max));
  const scaler = maxBy(scalers, answerOf);
  if (!scaler) return replicas;
  const answer = answerOf(scaler);
  if (answer !== replicas) {
    const subject = `${scaler.target} from ${replicas} to ${answer} (${scaler.title})`;
    notes.addAbout(subject, "Replicas are brought within their autoscaler's bounds");
  }
  return answer;
}

function fromHorizontal(raw: RawScaler): Scaler {
  const { minReplicas: min = 1, maxReplicas: max = Infinity } = raw.spec;
  return { ...namesOf(raw), min, max, scalesFromZero: false };
}

function fromScaledObject(raw: RawScaler): Scaler {
  const { minReplicaCount: min = 0, maxReplicaCount: max = KEDA_DEFAULT_MAX } = raw.spec;
  const paused = raw.metadata.annotations?.[KEDA_PAUSED_AT] ?? '';
  const bounds = /^\d+$/.test(paused) ? { min: Number(paused), max: Number(paused) } : { min, max };
  return { ...namesOf(raw), ...bounds, scalesFromZero: true };
}

function namesOf(raw: RawScaler): Pick<Scaler, 'title' | 'target'> {
  const { kind = 'Deployment', name } = raw.spec.scaleTargetRef;
  return { title: titleOf(raw), target: `${kind} ${keyOf({ ...raw.metadata, name })}` };
}

function fromMonitors(manifests: Manifests): Scaler[] {
  const monitors = manifests.all<StateMonitor>('StateMonitor');
  if (monitors.length === 0) return [];
  const nodes = manifests.all<RawNode>('Node').map((raw) => {
    // A Node with no conditions is taken to be Ready.
    const conditions = raw.status?.conditions ?? [{ type: 'Ready', status: 'True' }];
    return toCountedNode({ ...raw, status: { ...raw.status, conditions } });
  });
  return monitors.flatMap((monitor) => {
    const title = titleOf(monitor);
    const target = targetOf(monitor)?.title;
    if (!target) {
      manifests.notes.addAbout(title, 'No machine is bought for the pods of');
      return [];
    }
    manifests.notes.addAbout(title, 'Only the Nodes of the input, and no new ones, count for');
    const replicas = replicasFor(monitor.spec, countNodes(monitor.spec, nodes));
    return { title, target, min: replicas, max: replicas, scalesFromZero: true };
  });
}
