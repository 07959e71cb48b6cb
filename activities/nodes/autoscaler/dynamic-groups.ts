// Makes NodeGroups for pods that no group suits, where the AutoscalerConfig turns that on.
import { isStatus } from '../../../adapters/kubernetes/client.js';
import { Resource } from '../../../adapters/kubernetes/paths.js';
import { isRefused } from '../../../adapters/kubernetes/refusals.js';
import {
  MOST_DYNAMIC_GROUPS,
  proposeGroups,
  roomForGroups,
} from '../../../core/config/dynamic-groups.js';
import { settingsOf } from '../../../core/config/policy.js';
import { NO_MEMORY } from '../../../core/decisions/memory.js';
import { messageOf } from '../../../core/errors.js';
import type { PurchasePlan } from '../../../core/scale-up/plan-purchases.js';
import { keyOf } from '../../../core/api/names.js';
import type { NodeGroup } from '../../../core/api/node-group.js';
import type { Dependencies } from '../dependencies.js';
import { resolve, type ResolvedWorld } from '../world.js';

/** The proposed groups that a trial plan buys from, so that no group is created in vain. */
export async function wantedGroups(
  dependencies: Dependencies,
  plan: Pick<PurchasePlan, 'unschedulable'>,
  world: ResolvedWorld,
): Promise<NodeGroup[]> {
  const { defaults, global } = settingsOf(dependencies.policy.current);
  const { groups } = world.fleet;
  // A group whose sizes cannot be read just now may well be the one that suits.
  const isSomeUnread = groups.some(({ source, halted }) => !source && halted?.code === 'Broken');
  if (!global.enableDynamicNodeGroupCreation || isSomeUnread) return [];
  const existing = groups.map(({ resource }) => resource);
  const proposals = proposeGroups(plan.unschedulable, existing, defaults);
  if (proposals.length === 0) return [];
  const onTrial = await Promise.all(
    proposals.map((one) => resolve(dependencies, { ...one, spec: { ...one.spec, minNodes: 0 } })),
  );
  const fleet = { ...world.fleet, groups: [...groups, ...onTrial] };
  const trial = { ...world, fleet, memory: NO_MEMORY, planId: 'trial' };
  const { launch } = (await dependencies.planner.ask('decideScaleUp', trial)).plan;
  return proposals.filter(({ metadata }) => launch.some(({ group }) => group === keyOf(metadata)));
}

/** The watch then reports the new groups, and the next plan buys from them. */
export async function createWantedGroups(
  dependencies: Dependencies,
  plan: Pick<PurchasePlan, 'unschedulable'>,
  world: ResolvedWorld,
): Promise<void> {
  const { kube, events, policy, cache } = dependencies;
  const wanted = await wantedGroups(dependencies, plan, world);
  const room = roomForGroups(cache.groups.all());
  const warn = (cause: string): void => {
    const { config } = policy.current;
    const message = `Could not create a NodeGroup: ${cause}`;
    if (config) events.record(config, { reason: 'DynamicGroupFailed', message, warning: true });
  };
  if (wanted.length > room) warn(`there may be ${MOST_DYNAMIC_GROUPS} dynamic groups at most`);
  for (const group of wanted.slice(0, room)) {
    try {
      const created = await kube.create<NodeGroup>(Resource.nodeGroups, group);
      const message = 'Created for pending pods that no other group suits';
      events.record(created, { reason: 'DynamicGroupCreated', message });
    } catch (error) {
      if (isRefused(error)) warn(messageOf(error));
      else if (!isStatus(error, 409)) throw error;
    }
  }
}
