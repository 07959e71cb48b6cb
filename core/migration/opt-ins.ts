// The Go autoscaler's CRDs stored defaults that it then ignored. Nobody chose those, so on the
// resources that it left they stay without effect until an annotation opts in.
import type { AutoscalerConfig, GlobalSettings } from '../api/autoscaler-config.js';
import type { ConditionUpdate } from '../api/conditions.js';
import { Annotation, keyOf } from '../api/names.js';
import type { NodeGroup, NodeGroupSpec } from '../api/node-group.js';
import type { ObjectMeta } from '../api/object.js';
import type { Inheritance } from './inheritance.js';

type ConfigSpec = NonNullable<AutoscalerConfig['spec']>;

/** Settings that have no effect until their word is in the annotation. */
interface OptIn<Spec> {
  /** The word for it in the annotation. */
  name: string;
  condition: string;
  /** The fields of this spec that wait for it, if any. */
  fieldsIn(spec: Spec): string[];
  /** The spec as it takes effect until then. */
  disable(spec: Spec): Spec;
}

const named = (path: string, values: object = {}, keys = Object.keys(values)): string[] =>
  Object.entries(values).flatMap(([key, value]) =>
    keys.includes(key) && value !== undefined ? `${path}.${key}` : [],
  );

export const GROUP_OPT_INS: OptIn<NodeGroupSpec>[] = [
  {
    name: 'cost-optimization',
    condition: 'CostOptimizationHeld',
    fieldsIn: ({ costOptimization }) =>
      costOptimization?.enabled === false
        ? []
        : ['costOptimization (replacing nodes by cheaper ones)'],
    disable: (spec) => ({
      ...spec,
      costOptimization: { ...spec.costOptimization, enabled: false },
    }),
  },
  {
    name: 'thresholds',
    condition: 'ThresholdsHeld',
    fieldsIn: ({ scaleDownPolicy }) =>
      named('scaleDownPolicy', scaleDownPolicy, ['cpuThreshold', 'memoryThreshold']),
    disable: (spec) => ({
      ...spec,
      scaleDownPolicy: { ...spec.scaleDownPolicy, cpuThreshold: 50, memoryThreshold: 50 },
    }),
  },
  {
    // The Go autoscaler had no such field, so whoever sets one has opted in.
    name: 'repair',
    condition: 'RepairHeld',
    fieldsIn: ({ disruption }) =>
      disruption?.repair ? [] : ['disruption.repair (replacing nodes that are NotReady or lost)'],
    disable: (spec) => ({
      ...spec,
      disruption: { ...spec.disruption, repair: { enabled: false } },
    }),
  },
];

function ofSettings(
  name: string,
  condition: string,
  keys: (keyof GlobalSettings)[],
): OptIn<ConfigSpec> {
  const unset = Object.fromEntries(keys.map((key) => [key, undefined]));
  return {
    name,
    condition,
    fieldsIn: ({ globalSettings }) => named('globalSettings', globalSettings, keys),
    disable: (spec) => ({ ...spec, globalSettings: { ...spec.globalSettings, ...unset } }),
  };
}

export const CONFIG_OPT_INS: OptIn<ConfigSpec>[] = [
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
    fieldsIn: ({ nodeGroupDefaults }) => named('nodeGroupDefaults', nodeGroupDefaults),
    disable: (spec) => ({ ...spec, nodeGroupDefaults: undefined }),
  },
];

function hasOptedIn(metadata: ObjectMeta, name: string): boolean {
  const words = (metadata.annotations?.[Annotation.optIn] ?? '').toLowerCase().split(/[\s,]+/);
  return words.some((word) => [name, 'all', 'true'].includes(word));
}

/** The spec as it takes effect, and a condition for each opt-in. */
export function withOptIns<Spec>(
  optIns: OptIn<Spec>[],
  { metadata, spec }: { metadata: ObjectMeta; spec: Spec },
): { spec: Spec; conditionUpdates: ConditionUpdate[] } {
  const awaited = optIns.filter(
    (optIn) => !hasOptedIn(metadata, optIn.name) && optIn.fieldsIn(spec).length > 0,
  );
  const conditionUpdates = optIns.map((optIn): ConditionUpdate => {
    const type = optIn.condition;
    if (!awaited.includes(optIn)) return { type, holds: false, reason: 'NothingHeld' };
    const message =
      `Without effect, as under the Go autoscaler: ${optIn.fieldsIn(spec).join(', ')}. ` +
      `To opt in, add "${optIn.name}" (or "all") to the annotation ${Annotation.optIn}.`;
    return { type, holds: true, reason: 'AwaitingOptIn', message };
  });
  return { spec: awaited.reduce((result, optIn) => optIn.disable(result), spec), conditionUpdates };
}

/** Why a group that the Go autoscaler could not size is still left alone, if it is. */
export function whyUnsized(
  { metadata, spec }: NodeGroup,
  { unsizedGroups }: Inheritance,
): string | undefined {
  const unsized = unsizedGroups.includes(keyOf(metadata)) && spec.kubeSizeID === undefined;
  if (!unsized || hasOptedIn(metadata, 'sizes')) return undefined;
  return (
    'is idle, as it was under the Go autoscaler, until it has a kubeSizeID ' +
    `or "sizes" (or "all") in the annotation ${Annotation.optIn}`
  );
}
