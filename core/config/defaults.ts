import { moduleFor } from '../../providers/registry.js';
import type { GlobalSettings, GroupDefaults } from '../api/autoscaler-config.js';
import type { NodeGroupSpec } from '../api/node-group.js';
import { isRecord } from '../manifests/document.js';

const LONGEST_COOLDOWN_SECONDS = 3600;

/** The group's own value wins, even `false`, 0 or an empty list; then nodeGroupDefaults'. */
export function withDefaults(
  spec: NodeGroupSpec,
  { defaults, global }: { defaults: GroupDefaults; global: GlobalSettings },
): NodeGroupSpec {
  const { labels, taints, scaleUpPolicy, scaleDownPolicy, costOptimization } = defaults;
  const shared = { labels, taints, scaleUpPolicy, scaleDownPolicy, costOptimization };
  const ofProvider = moduleFor(spec).groupDefaults?.(spec, defaults);
  return fill(fill(spec, { ...shared, ...ofProvider }), groupSettings(global));
}

function groupSettings(global: GlobalSettings): Partial<NodeGroupSpec> {
  const { scaleDownCooldownSeconds: cooldown, podEvictionTimeoutSeconds: timeout } = global;
  const { enableRebalancing: enabled } = global;
  return {
    ...(cooldown !== undefined && {
      scaleDownPolicy: { cooldownSeconds: Math.min(cooldown, LONGEST_COOLDOWN_SECONDS) },
    }),
    ...(enabled !== undefined && { costOptimization: { enabled } }),
    ...(timeout && { disruption: { drain: { timeout: `${timeout}s` } } }),
  };
}

function fill<T extends object>(own: T, gaps: Partial<T>): T {
  const filled = new Map<string, unknown>(Object.entries(own));
  for (const [key, fallback] of Object.entries(gaps)) {
    const value = filled.get(key);
    if (isRecord(value) && isRecord(fallback)) filled.set(key, fill(value, fallback));
    else if (value === undefined && fallback !== undefined) filled.set(key, fallback);
  }
  return Object.fromEntries(filled) as T;
}
