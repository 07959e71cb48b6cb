// The Go autoscaler's CRDs stored defaults that it then ignored. Nobody chose those, so on the
// resources that it left they stay without effect until an annotation opts in.
import type { AutoscalerConfig, GlobalSettings } from '../api/autoscaler-config.js';
import type { ConditionUpdate } from '../api/conditions.js';
import { Annotation } from '../api/names.js';
import type { NodeGroupSpec } from '../api/node-group.js';
import type { ObjectMeta } from '../api/object.js';

type ConfigSpec = NonNullable<AutoscalerConfig['spec']>;

interface Hold<Spec> {
  /** The word for it in the annotation. */
  name: string;
  condition: string;
  /** What it keeps from taking effect in this spec, if anything. */
  withholds(spec: Spec): string[];
  apply(spec: Spec): Spec;
}

const named = (path: string, values: object = {}, keys = Object.keys(values)): string[] =>
  Object.entries(values).flatMap(([key, value]) =>
    keys.includes(key) && value !== undefined ? `${path}.${key}` : [],
  );

export const GROUP_HOLDS: Hold<NodeGroupSpec>[] = [
  {
    name: 'cost-optimization',
    condition: 'CostOptimizationHeld',
    withholds: ({ costOptimization }) =>
      costOptimization?.enabled === false
        ? []
        : ['costOptimization (replacing nodes by cheaper ones)'],
    apply: (spec) => ({ ...spec, costOptimization: { ...spec.costOptimization, enabled: false } }),
  },
  {
    name: 'thresholds',
    condition: 'ThresholdsHeld',
    withholds: ({ scaleDownPolicy }) =>
      named('scaleDownPolicy', scaleDownPolicy, ['cpuThreshold', 'memoryThreshold']),
    apply: (spec) => ({
      ...spec,
      scaleDownPolicy: { ...spec.scaleDownPolicy, cpuThreshold: 50, memoryThreshold: 50 },
    }),
  },
  {
    // The Go autoscaler had no such field, so whoever sets one has opted in.
    name: 'repair',
    condition: 'RepairHeld',
    withholds: ({ disruption }) =>
      disruption?.repair ? [] : ['disruption.repair (replacing nodes that are NotReady or lost)'],
    apply: (spec) => ({ ...spec, disruption: { ...spec.disruption, repair: { enabled: false } } }),
  },
];

function ofSettings(
  name: string,
  condition: string,
  keys: (keyof GlobalSettings)[],
): Hold<ConfigSpec> {
  const unset = Object.fromEntries(keys.map((key) => [key, undefined]));
  return {
    name,
    condition,
    withholds: ({ globalSettings }) => named('globalSettings', globalSettings, keys),
    apply: (spec) => ({ ...spec, globalSettings: { ...spec.globalSettings, ...unset } }),
  };
}

export const CONFIG_HOLDS: Hold<ConfigSpec>[] = [
  ofSettings('worker-cap', 'WorkerCapHeld', ['maxClusterWorkers']),
  ofSettings('concurrency', 'ConcurrencyHeld', [
    'maxConcurrentScaleUps',
    'maxConcurrentScaleDowns',
  ]),
  ofSettings('timings', 'TimingsHeld', [
    'scaleUpCooldownSeconds',
    'scaleDownCooldownSeconds',
    'unschedulablePodGracePeriodSeconds',
    'podEvictionTimeoutSeconds',
    'nodeReadyTimeoutSeconds',
  ]),
  ofSettings('dynamic-groups', 'DynamicGroupsHeld', ['enableDynamicNodeGroupCreation']),
  ofSettings('cost-optimization', 'CostOptimizationHeld', ['enableRebalancing']),
  {
    name: 'group-defaults',
    condition: 'GroupDefaultsHeld',
    withholds: ({ nodeGroupDefaults }) => named('nodeGroupDefaults', nodeGroupDefaults),
    apply: (spec) => ({ ...spec, nodeGroupDefaults: undefined }),
  },
];

export function hasOptedIn(metadata: ObjectMeta, name: string): boolean {
  const words = (metadata.annotations?.[Annotation.optIn] ?? '').toLowerCase().split(/[\s,]+/);
  return words.some((word) => [name, 'all', 'true'].includes(word));
}

/** The spec as it takes effect, and a condition for each hold. */
export function withHolds<Spec>(
  holds: Hold<Spec>[],
  { metadata, spec }: { metadata: ObjectMeta; spec: Spec },
): { spec: Spec; conditionUpdates: ConditionUpdate[] } {
  const inForce = holds.filter(
    (hold) => !hasOptedIn(metadata, hold.name) && hold.withholds(spec).length > 0,
  );
  const conditionUpdates = holds.map((hold): ConditionUpdate => {
    const type = hold.condition;
    if (!inForce.includes(hold)) return { type, holds: false, reason: 'NothingHeld' };
    const message =
      `Without effect, as under the Go autoscaler: ${hold.withholds(spec).join(', ')}. ` +
      `To opt in, add "${hold.name}" (or "all") to the annotation ${Annotation.optIn}.`;
    return { type, holds: true, reason: 'AwaitingOptIn', message };
  });
  return { spec: inForce.reduce((held, hold) => hold.apply(held), spec), conditionUpdates };
}
