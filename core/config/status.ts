import { overruledSizes } from '../fleet/group.js';
import { inertFieldsIn, ignoredCondition } from '../groups/ineffective-fields.js';
import type { AutoscalerConfig } from '../api/autoscaler-config.js';
import { mergeConditions } from '../api/conditions.js';
import { toTimestamp } from '../time.js';
import { CONFIG_NAME, settingsOf, type Policy } from './policy.js';

type Status = NonNullable<AutoscalerConfig['status']>;

/** The same config gives the same status, so an idle cluster sees no writes. */
export function configStatus(config: AutoscalerConfig, policy: Policy, now: number): Status {
  const { metadata, status: old = {} } = config;
  const active = metadata.name === CONFIG_NAME;
  const { conditionUpdates: conditions } = settingsOf({ ...policy, config });
  const held = conditions.filter(({ holds }) => holds).map(({ type }) => type);
  const message = describe(active, held);
  const unchanged = old.observedGeneration === metadata.generation && old.message === message;
  return {
    active,
    message,
    observedGeneration: metadata.generation,
    lastUpdated: unchanged ? old.lastUpdated : toTimestamp(now),
    conditions: active
      ? mergeConditions(old.conditions, [...conditions, ignoredCondition(ignoredIn(config))], now)
      : undefined,
  };
}

function describe(active: boolean, held: string[]): string {
  if (!active) return `No effect: only the AutoscalerConfig named "${CONFIG_NAME}" is read.`;
  return held.length > 0 ? `Parts wait for you to opt in: see ${held.join(', ')}.` : 'In effect.';
}

function ignoredIn({ spec }: AutoscalerConfig): string[] {
  const { nodeGroupDefaults: defaults = {}, globalSettings: global = {} } = spec ?? {};
  const forDynamicGroups = (['namespace', 'minNodes', 'maxNodes', 'notes'] as const)
    .filter((key) => defaults[key] !== undefined && !global.enableDynamicNodeGroupCreation)
    .map((key) => `${key} (dynamic groups are off)`);
  const ofDefaults = [
    ...inertFieldsIn({ ...defaults, spotConfig: undefined }),
    ...(['spotConfig', 'kubernetesVersion'] as const).filter((key) => defaults[key] !== undefined),
    ...overruledSizes(defaults),
    ...forDynamicGroups,
  ];
  return ofDefaults.map((field) => `nodeGroupDefaults.${field}`);
}
