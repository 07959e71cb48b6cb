// What applies beyond a NodeGroup's own spec: the AutoscalerConfig, and the opt-ins of a migration.
import type { ClusterLimits, Pace } from '../fleet/fleet.js';
import type { Timings } from '../lifecycle/timings.js';
import { CONFIG_OPT_INS, GROUP_OPT_INS, whyUnsized, withOptIns } from '../migration/opt-ins.js';
import { hasManagedLabel, type Inheritance } from '../migration/inheritance.js';
import type { AutoscalerConfig, GlobalSettings, GroupDefaults } from '../api/autoscaler-config.js';
import type { ConditionUpdate } from '../api/conditions.js';
import { keyOf, Label } from '../api/names.js';
import type { NodeGroup, NodeGroupSpec } from '../api/node-group.js';
import { SECOND } from '../time.js';
import { withDefaults } from './defaults.js';

export const CONFIG_NAME = 'default';

export interface Policy {
  requireManagedLabel: boolean;
  inheritance: Inheritance;
  /** The one named `default`. */
  config?: AutoscalerConfig;
}

/** The part of the AutoscalerConfig that is in effect. */
interface Settings {
  defaults: GroupDefaults;
  global: GlobalSettings;
  conditionUpdates: ConditionUpdate[];
}

export interface Terms {
  /** The spec as it takes effect. It is never written back. */
  spec: NodeGroupSpec;
  /** Why the group is left alone, as it follows "the group ...". */
  idle?: string;
  conditionUpdates: ConditionUpdate[];
}

export function settingsOf({ config, inheritance }: Policy): Settings {
  const stored = config?.spec ?? {};
  const { spec, conditionUpdates } =
    config && inheritance.configs.includes(config.metadata.name)
      ? withOptIns(CONFIG_OPT_INS, { metadata: config.metadata, spec: stored })
      : { spec: stored, conditionUpdates: [] };
  return {
    defaults: spec.nodeGroupDefaults ?? {},
    global: spec.globalSettings ?? {},
    conditionUpdates,
  };
}

export function termsOf(group: NodeGroup, policy: Policy): Terms {
  const { metadata } = group;
  const spec = withDefaults(group.spec, settingsOf(policy));
  const held = policy.inheritance.groups.includes(keyOf(metadata))
    ? withOptIns(GROUP_OPT_INS, { metadata, spec })
    : { spec, conditionUpdates: [] };
  return { ...held, idle: whyIdle(group, policy) };
}

function whyIdle(group: NodeGroup, policy: Policy): string | undefined {
  const { unlabelledGroups } = policy.inheritance;
  const key = keyOf(group.metadata);
  if (!hasManagedLabel(group)) {
    const idle = `is idle until it is labelled ${Label.managed}=true`;
    if (policy.requireManagedLabel) return `${idle}, as --require-managed-label is set`;
    if (unlabelledGroups.includes(key)) return `${idle}, as it was under the Go autoscaler`;
  }
  return whyUnsized(group, policy.inheritance);
}

/** The flags' caps hold as well. */
export function fleetRules(
  policy: Policy,
  limits: ClusterLimits,
): { limits: ClusterLimits; pace: Pace } {
  const { global } = settingsOf(policy);
  return {
    limits: { ...limits, workers: global.maxClusterWorkers || undefined },
    pace: {
      arriving: global.maxConcurrentScaleUps,
      leaving: global.maxConcurrentScaleDowns,
      scaleUpCooldownMs: (global.scaleUpCooldownSeconds ?? 0) * SECOND,
      podGraceMs: (global.unschedulablePodGracePeriodSeconds ?? 0) * SECOND,
    },
  };
}

/** The config's deadline comes before the flag's. */
export function timingsUnder(policy: Policy, timings: Timings): Timings {
  const seconds = settingsOf(policy).global.nodeReadyTimeoutSeconds;
  return seconds ? { ...timings, joinTimeout: seconds * SECOND } : timings;
}
