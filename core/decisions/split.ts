import { nameFromKey } from '../api/names.js';
import { groupBy } from '../collections.js';
import { ownerOf } from '../groups/grants.js';
import type { ResolvedGroup } from '../groups/resolve.js';
import type { Cluster } from '../scheduling/cluster.js';
import { creationsIn, effectsOfKind, type Effect } from './effects.js';
import { countPodsToMove } from './recheck-removals.js';
import type { ScaleRequest, Validity } from './scale-requests.js';

/** One request for each group that the effects make grow or shrink. */
export function toScaleRequests(
  effects: Effect[],
  { cluster, fleet }: { cluster: Cluster; fleet: { groups: ResolvedGroup[] } },
  { planId, validity }: { planId: string; validity: Validity },
): ScaleRequest[] {
  const removals = effectsOfKind(effects, 'RetireMachines');
  const podCounts = countPodsToMove(removals.length > 0 ? cluster.pods : []);
  return [...groupBy(effects, groupToAsk)].flatMap(([group, share]) => {
    if (!group) return [];
    const create = creationsIn(share).map(({ machine }) => machine);
    const retire = effectsOfKind(share, 'RetireMachines').flatMap(({ machines, retirement }) =>
      machines.map(({ key, uid = '', group, offering, nodeName }) => {
        const podCount = podCounts.get(nodeName ?? '') ?? 0;
        const record = { ...nameFromKey(key), uid };
        return { record, group, offering, nodeName, retirement, podCount };
      }),
    );
    const buyers = fleet.groups.filter(({ key }) =>
      create.some((machine) => machine.group === key),
    );
    const owners = Object.fromEntries(buyers.map((buyer) => [buyer.key, ownerOf(buyer)]));
    return { id: `${planId}/${group}`, group, create, retire, owners, validity };
  });
}

function groupToAsk(effect: Effect): string | undefined {
  if (effect.kind === 'CreateMachine') return effect.machine.group;
  return effect.kind === 'RetireMachines' ? effect.machines[0]?.group : undefined;
}
