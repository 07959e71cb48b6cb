// Which of several autoscalers that name one workload may scale it.
import { findCondition } from '../api/conditions.js';
import { keyOf } from '../api/names.js';
import type { Condition, KubeObject } from '../api/object.js';

interface TargetRef {
  apiVersion?: string;
  kind?: string;
  name: string;
}

/** The `scale` subresource of a workload. */
export interface Scale extends KubeObject {
  spec: { replicas?: number };
  status: { replicas: number; selector?: string };
}

/** An HPA, a ScaledObject of KEDA's, a WatermarkPodAutoscaler or a StateMonitor. */
export interface RawAutoscaler extends KubeObject {
  spec?: { scaleTargetRef?: TargetRef; namespace?: string; dryRun?: boolean };
  status?: { conditions?: Condition[] };
}

export interface Autoscaler {
  /** Such as `HorizontalPodAutoscaler shop/web`. */
  title: string;
  /** The same for every way to spell one workload. */
  target: string;
  createdAt: string;
  /** True if this program runs it, and so makes it stand down for an older one. */
  isOurs: boolean;
}

/** Undefined for a dry run, and for any other autoscaler that scales nothing. */
export function toAutoscaler(raw: RawAutoscaler): Autoscaler | undefined {
  const { kind, metadata, spec = {} } = raw;
  const isOurs = isRunByUs(raw);
  if (!spec.scaleTargetRef || spec.dryRun || (isOurs && metadata.deletionTimestamp)) {
    return undefined;
  }
  return {
    title: `${kind} ${keyOf(metadata)}`,
    // A StateMonitor is in no namespace, and names its target's.
    target: targetKey(metadata.namespace ?? spec.namespace, spec.scaleTargetRef),
    createdAt: metadata.creationTimestamp ?? '',
    isOurs,
  };
}

/** Why this autoscaler of ours must leave its target alone, if it must. */
export function reasonToStandDown(raw: RawAutoscaler, all: Autoscaler[]): string | undefined {
  const self = toAutoscaler(raw);
  if (!self) return undefined;
  const age = ({ createdAt, title }: Autoscaler): string => createdAt + title;
  const owners = all
    .filter(({ target, title }) => target === self.target && title !== self.title)
    .filter((other) => !other.isOurs || age(other) < age(self))
    .map(({ title, isOurs }) => (isOurs ? `the older ${title}` : title));
  if (owners.length === 0) return undefined;
  const { kind, name } = raw.spec?.scaleTargetRef ?? {};
  return `${kind} ${name} is scaled by ${owners.sort().join(' and ')}. This one stands down until that has gone`;
}

/** A WPA may be run by Datadog's controller, which unlike us never writes `FieldsIgnored`. */
function isRunByUs({ kind, status }: RawAutoscaler): boolean {
  if (kind !== 'WatermarkPodAutoscaler') return kind === 'StateMonitor';
  const { conditions = [] } = status ?? {};
  return conditions.length === 0 || findCondition(conditions, 'FieldsIgnored') !== undefined;
}

/** KEDA's defaults are a Deployment of `apps`, which old manifests call `extensions`. */
function targetKey(namespace = '', { apiVersion, kind, name }: TargetRef): string {
  const group = (apiVersion || 'apps/v1').replace(/\/?[^/]*$/, '').replace(/^extensions$/, 'apps');
  return [group, (kind || 'Deployment').toLowerCase(), namespace, name].join('/');
}
