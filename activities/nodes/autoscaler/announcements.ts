// Tells people, in Events, metrics and the group's status, of what a decision has granted.
import { groupBy } from '../../../core/collections.js';
import { messageOf } from '../../../core/errors.js';
import { nameFromKey } from '../../../core/api/names.js';
import type { NodeGroup } from '../../../core/api/node-group.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { toTimestamp } from '../../../core/time.js';
import { metricLabels, type Dependencies } from '../dependencies.js';

export async function announceGrowth(
  dependencies: Dependencies,
  key: string,
  bought: VpsieNode[],
): Promise<void> {
  const { events, metrics } = dependencies;
  const labels = metricLabels(key);
  metrics.scaleUpTotal.inc(labels);
  metrics.scaleUpNodesAdded.observe(labels, bought.length);
  const grants = bought.flatMap(({ spec }) => spec.grant ?? []);
  const forPods = grants.some(({ pods }) => pods?.length);
  const reason = grants[0]?.replaces ? 'replacement' : forPods ? 'pending_pods' : 'group_size';
  metrics.scalingDecisionsTotal.inc({ ...labels, decision: 'scale_up', reason });
  const group = await stamp(dependencies, key, 'lastScaleUpTime');
  if (!group) return;
  const cost = grants.reduce((sum, { monthlyPrice }) => sum + monthlyPrice, 0).toFixed(2);
  const message = `Adding ${describe(bought)}, for ${cost} a month`;
  events.record(group, { reason: 'ScalingUp', message });
  const why = [...new Set(grants.map((grant) => grant.reason))].slice(0, 5).join('; ');
  events.record(group, { reason: 'ScaleUpTriggered', message: why });
  if (reason === 'pending_pods') {
    const pods = grants.flatMap((grant) => grant.pods ?? []).reduce((n, p) => n + p.count, 0);
    events.record(group, { reason: 'UnschedulablePods', message: `Pods with no room: ${pods}` });
  }
}

export async function announceShrinkage(
  dependencies: Dependencies,
  key: string,
  retired: VpsieNode[],
): Promise<void> {
  const { events, metrics } = dependencies;
  const labels = metricLabels(key);
  metrics.scaleDownTotal.inc(labels);
  metrics.scaleDownNodesRemoved.observe(labels, retired.length);
  const group = await stamp(dependencies, key, 'lastScaleDownTime');
  for (const { status: { retirement, nodeName } = {} } of retired) {
    const { code = '', reason, replacements } = retirement ?? {};
    metrics.scalingDecisionsTotal.inc({ ...labels, decision: 'scale_down', reason: code });
    if (replacements?.length) {
      metrics.rebalancerOperationsTotal.inc({ ...labels, operation: code, result: 'started' });
    }
    const message = `Removing ${nodeName} (${code}): ${reason}`;
    if (group) events.record(group, { reason: 'ScaleDownTriggered', message });
  }
  const message = `Removing ${describe(retired)}`;
  if (group) events.record(group, { reason: 'ScalingDown', message });
}

/** The grants stand whether or not the group's status can be written. */
async function stamp(
  { groups, cache, log }: Dependencies,
  key: string,
  field: 'lastScaleUpTime' | 'lastScaleDownTime',
): Promise<NodeGroup | undefined> {
  const now = toTimestamp(Date.now());
  try {
    const edited = await groups.editStatus(nameFromKey(key), ({ status }) => ({
      ...status,
      lastScaleTime: now,
      [field]: now,
    }));
    return edited?.after;
  } catch (error) {
    log.warn({ nodeGroup: key }, `Could not write ${field}: ${messageOf(error)}`);
    return cache.groups.get(key);
  }
}

function describe(records: VpsieNode[]): string {
  return [...groupBy(records, ({ spec }) => spec.instanceType)]
    .map(([size, all]) => `${all.length} of size ${size}`)
    .join(', ');
}
