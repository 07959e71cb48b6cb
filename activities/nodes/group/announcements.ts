// Tells people, in Events, metrics and the group's status, that a group has grown or shrunk.
import { nameFromKey } from '../../../core/api/names.js';
import type { NodeGroup } from '../../../core/api/node-group.js';
import { sumOf } from '../../../core/collections.js';
import type { RetiringMachine, Scaling } from '../../../core/decisions/scale-requests.js';
import { withScaleTime } from '../../../core/decisions/status-changes.js';
import { messageOf } from '../../../core/errors.js';
import type { GrantedMachine } from '../../../core/groups/grants.js';
import {
  countBySize,
  describePurchase,
  purchaseReasons,
} from '../../../core/groups/scaling-summary.js';
import { metricLabels, type Dependencies } from '../dependencies.js';

export async function announceScaling(
  dependencies: Dependencies,
  key: string,
  { create, retire }: Scaling,
): Promise<void> {
  if (create.length > 0) await announceScaleUp(dependencies, key, create);
  if (retire.length > 0) await announceScaleDown(dependencies, key, retire);
}

async function announceScaleUp(
  dependencies: Dependencies,
  key: string,
  machines: GrantedMachine[],
): Promise<void> {
  const { events, metrics } = dependencies;
  const labels = metricLabels(key);
  const pods = sumOf(
    machines.flatMap(({ grant }) => grant.pods ?? []),
    ({ count }) => count,
  );
  let reason = pods > 0 ? 'pending_pods' : 'group_size';
  if (machines[0]?.grant.replaces) reason = 'replacement';
  metrics.scaleUpTotal.inc(labels);
  metrics.scaleUpNodesAdded.observe(labels, machines.length);
  metrics.scalingDecisionsTotal.inc({ ...labels, decision: 'scale_up', reason });
  const group = await writeScaleTime(dependencies, key, 'up');
  if (!group) return;
  events.record(group, { reason: 'ScalingUp', message: `Adding ${describePurchase(machines)}` });
  events.record(group, { reason: 'ScaleUpTriggered', message: purchaseReasons(machines) });
  if (reason === 'pending_pods') {
    events.record(group, { reason: 'UnschedulablePods', message: `Pods with no room: ${pods}` });
  }
}

async function announceScaleDown(
  dependencies: Dependencies,
  key: string,
  machines: RetiringMachine[],
): Promise<void> {
  const { events, metrics } = dependencies;
  const labels = metricLabels(key);
  metrics.scaleDownTotal.inc(labels);
  metrics.scaleDownNodesRemoved.observe(labels, machines.length);
  const group = await writeScaleTime(dependencies, key, 'down');
  for (const { retirement, nodeName } of machines) {
    const { code, reason, replacements } = retirement;
    metrics.scalingDecisionsTotal.inc({ ...labels, decision: 'scale_down', reason: code });
    if (replacements?.length) {
      metrics.rebalancerOperationsTotal.inc({ ...labels, operation: code, result: 'started' });
    }
    const message = `Removing ${nodeName} (${code}): ${reason}`;
    if (group) events.record(group, { reason: 'ScaleDownTriggered', message });
  }
  const message = `Removing ${countBySize(machines)}`;
  if (group) events.record(group, { reason: 'ScalingDown', message });
}

/** The scaling stands whether or not the group's status can be written. */
async function writeScaleTime(
  { groups, cache, log, clock }: Dependencies,
  key: string,
  direction: 'up' | 'down',
): Promise<NodeGroup | undefined> {
  try {
    const edited = await groups.editStatus(nameFromKey(key), ({ status }) =>
      withScaleTime(status, direction, clock.now()),
    );
    return edited?.after;
  } catch (error) {
    log.warn({ nodeGroup: key }, `Could not write lastScaleTime: ${messageOf(error)}`);
    return cache.groups.get(key);
  }
}
