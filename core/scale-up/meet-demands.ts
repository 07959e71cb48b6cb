// Buys for a list of demands, whatever their sources: room for their pods, and their minimum sizes.
import type { Demand } from '../demand/demand.js';
import type { Capped } from '../demand/capped.js';
import { countsTowardSize } from '../fleet/machine.js';
import { capsAfter } from '../forecast/caps.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { defaultOption } from '../forecast/default-option.js';
import { costOf, growsOnDemand, type Purchase } from '../forecast/option.js';
import { placeAll, placeGranted, unplaced } from '../forecast/placement.js';
import type { Pod } from '../scheduling/pod.js';
import type { BuyRequest } from './buy.js';
import { whyIneligible } from './eligibility.js';
import { buyWithFewNewPools } from './existing-pools.js';
import { whyCannotBuy } from './explain.js';
import type { PlannedPurchase } from './launches.js';
import { buyPreferring } from './preferences.js';
import { buyAhead } from './ramp.js';

interface Result {
  purchases: PlannedPurchase[];
  /** One entry for each machine of a minimum that could not be bought. */
  capped: Capped[];
  /** The eligible pods that still have no room. */
  left: Pod[];
}

/** `earlier` are the purchases that the same plan has made for other demands. */
export function meetDemands(
  forecast: ClusterForecast,
  demands: Demand[],
  earlier: Purchase[],
): Result {
  const { simulation } = forecast;
  reopenChoices(forecast, demands);
  const pods = demands.flatMap(({ pods, alreadyGranted }) =>
    unplaced(simulation, pods).filter(
      (pod) => !alreadyGranted?.has(pod) && !whyIneligible(forecast, pod),
    ),
  );
  const buy = (request: BuyRequest): Purchase[] =>
    buyWithFewNewPools(forecast, request, (each) => buyAhead(forecast, each, demands));
  const attempt = (first: 'minimums' | 'pods'): Result => {
    const purchases = first === 'minimums' ? buyMinimums(forecast, demands, earlier).purchases : [];
    const caps = capsAfter(forecast.caps, [...earlier, ...purchases]);
    const request = { pods, earlier: purchases, caps, allows: growsOnDemand };
    purchases.push(...buyPreferring(forecast, request, buy));
    const forMinimums = buyMinimums(forecast, demands, [...earlier, ...purchases]);
    purchases.push(...forMinimums.purchases);
    const simNodes = purchases.map(({ simNode }) => simNode);
    const left = placeAll(simulation, unplaced(simulation, pods), simNodes);
    return { purchases, capped: forMinimums.capped, left };
  };
  const isBelowMinimum = demands.some((demand) => missingMachines(forecast, demand, earlier) > 0);
  if (pods.length === 0 || !isBelowMinimum) return attempt('pods');

  // The machines of a minimum may hold the pods, or the pods' machines may meet the minimum.
  const mark = simulation.checkpoint();
  const minimumsFirst = attempt('minimums');
  simulation.rollback(mark);
  const podsFirst = attempt('pods');
  if (isBetter(podsFirst, minimumsFirst)) return podsFirst;
  simulation.rollback(mark);
  return attempt('minimums');
}

/**
 * The forecast gives a pod any spare room on a machine that is on its way, whatever it prefers.
 * So only the pods that such a machine was bought for keep their place.
 */
function reopenChoices(forecast: ClusterForecast, demands: Demand[]): void {
  const { simulation } = forecast;
  const upcoming = forecast.nodes.filter((node) => node.upcoming && node.machine);
  const simNodes = new Set(upcoming.map(({ simNode }) => simNode));
  const hasChoice = (pod: Pod): boolean =>
    pod.shape.preferences !== undefined &&
    simNodes.has(simulation.nodeOf(pod)!) &&
    !(pod.nodeName ?? pod.nominatedNodeName ?? pod.toleratedHolds ?? whyIneligible(forecast, pod));
  const pods = demands.flatMap((demand) => demand.pods.filter(hasChoice));
  for (const pod of pods) simulation.unplace(pod);
  placeGranted(simulation, pods, upcoming);
}

function isBetter(one: Result, other: Result): boolean {
  const difference =
    one.capped.length - other.capped.length ||
    one.left.length - other.left.length ||
    costOf(one.purchases) - costOf(other.purchases);
  return difference < 0;
}

function buyMinimums(
  forecast: ClusterForecast,
  demands: Demand[],
  earlier: Purchase[],
): Omit<Result, 'left'> {
  const purchases: PlannedPurchase[] = [];
  const capped: Capped[] = [];
  let caps = capsAfter(forecast.caps, earlier);
  for (const demand of demands) {
    const { group, name, minMachines } = demand;
    if (!group) continue;
    const missing = missingMachines(forecast, demand, [...earlier, ...purchases]);
    for (let count = 0; count < missing; count++) {
      const option = defaultOption(forecast, group, caps, [...earlier, ...purchases]);
      if (!option) {
        capped.push({
          group: group.key,
          reason: whyCannotBuy({ ...forecast, caps }, group).reason,
        });
        continue;
      }
      const reason = `to reach ${name} ${minMachines}`;
      purchases.push({ ...forecast.purchaseOptions.buy(option), reason });
      caps = capsAfter(caps, [option]);
    }
  }
  return { purchases, capped };
}

function missingMachines({ world }: ClusterForecast, demand: Demand, planned: Purchase[]): number {
  const { group, minMachines } = demand;
  if (!group || group.halted || !minMachines) return 0;
  const present = world.fleet.machines.filter(
    (machine) => machine.group === group.key && countsTowardSize(machine),
  );
  const bought = planned.filter((purchase) => purchase.group.key === group.key);
  return minMachines - present.length - bought.length;
}
