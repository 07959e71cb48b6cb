// Writes down what a plan has decided. Every write here may be repeated.
import pLimit from 'p-limit';
import { isStatus } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { groupBy } from '../../core/collections.js';
import { messageOf } from '../../core/errors.js';
import { groupKeyOf } from '../../core/fleet/machine.js';
import { toRecord, type Purchase } from '../../core/groups/grants.js';
import { keyOf, nameFromKey, type ObjectRef } from '../../core/resources/names.js';
import type { NodeGroup } from '../../core/resources/node-group.js';
import type { Retirement, VpsieNode } from '../../core/resources/vpsie-node.js';
import { toTimestamp } from '../../core/time.js';
import { metricLabels, type Dependencies } from '../dependencies.js';
import { protect } from '../group/ownership.js';
import { advance } from '../machine/journal.js';
import type { Validity } from '../validity.js';
import type { GrantGate } from './gate.js';

export interface Grants {
  purchases: Purchase[];
  removals: { record: ObjectRef; retirement: Retirement }[];
  validity: Validity;
}

export interface GrantActivities {
  recordGrants: (grants: Grants) => Promise<void>;
}

const PARALLEL_WRITES = 16;

export function createGrantActivities(
  dependencies: Dependencies,
  gate: GrantGate,
): GrantActivities {
  const { kube, groups, cache, events, metrics } = dependencies;

  async function create(purchase: Purchase): Promise<VpsieNode | undefined> {
    try {
      const record = await kube.create<VpsieNode>(Resource.vpsieNodes, toRecord(purchase));
      const message = `Size ${purchase.spec.instanceType}, ${purchase.spec.grant?.reason}`;
      events.record(record, { reason: 'Initializing', message });
      return record;
    } catch (error) {
      if (isStatus(error, 409)) return undefined;
      // A namespace that is ending, a quota or a webhook must not stall the other groups.
      if (!isStatus(error, 400, 403, 404, 422)) throw error;
      const group = cache.groups.get(keyOf({ ...purchase, name: purchase.spec.nodeGroupName }));
      const message = `Could not create a VPSieNode: ${messageOf(error)}`;
      if (group) events.record(group, { reason: 'ScaleUpFailed', message, warning: true });
      return undefined;
    }
  }

  async function retire(removal: Grants['removals'][number]): Promise<VpsieNode | undefined> {
    const edited = await advance(dependencies, removal.record, ['Ready'], ({ status }) => ({
      retirement: removal.retirement,
      ...status,
    }));
    return edited?.changed ? edited.after : undefined;
  }

  async function announceGrowth(key: string, bought: VpsieNode[]): Promise<void> {
    const labels = metricLabels(key);
    metrics.scaleUpTotal.inc(labels);
    metrics.scaleUpNodesAdded.observe(labels, bought.length);
    const grants = bought.flatMap(({ spec }) => spec.grant ?? []);
    const forPods = grants.some(({ pods }) => pods?.length);
    const reason = grants[0]?.replaces ? 'replacement' : forPods ? 'pending_pods' : 'group_size';
    metrics.scalingDecisionsTotal.inc({ ...labels, decision: 'scale_up', reason });
    const group = await stamp(key, 'lastScaleUpTime');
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

  async function announceShrinkage(key: string, retired: VpsieNode[]): Promise<void> {
    const labels = metricLabels(key);
    metrics.scaleDownTotal.inc(labels);
    metrics.scaleDownNodesRemoved.observe(labels, retired.length);
    const group = await stamp(key, 'lastScaleDownTime');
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

  async function stamp(
    key: string,
    field: 'lastScaleUpTime' | 'lastScaleDownTime',
  ): Promise<NodeGroup | undefined> {
    const now = toTimestamp(Date.now());
    const edited = await groups.editStatus(nameFromKey(key), ({ status }) => ({
      ...status,
      lastScaleTime: now,
      [field]: now,
    }));
    return edited?.after;
  }

  return {
    async recordGrants({ purchases, removals, validity }) {
      const writeAll = async <T>(
        items: T[],
        write: (item: T) => Promise<VpsieNode | undefined>,
      ): Promise<Map<string, VpsieNode[]>> => {
        const written = await pLimit(PARALLEL_WRITES).map(items, (item) =>
          gate.write(validity, () => write(item)),
        );
        return groupBy(
          written.filter((record) => record !== undefined),
          groupKeyOf,
        );
      };
      for (const group of cache.groups.all()) {
        const buys = purchases.some(({ groupUid }) => groupUid === group.metadata.uid);
        if (buys) await protect(dependencies, group);
      }
      // Replacements first: a machine whose replacement does not exist calls its removal off.
      const bought = await writeAll(purchases, create);
      const retired = await writeAll(removals, retire);
      for (const [key, records] of bought) await announceGrowth(key, records);
      for (const [key, records] of retired) await announceShrinkage(key, records);
    },
  };
}

function describe(records: VpsieNode[]): string {
  return [...groupBy(records, ({ spec }) => spec.instanceType)]
    .map(([size, all]) => `${all.length} of size ${size}`)
    .join(', ');
}
