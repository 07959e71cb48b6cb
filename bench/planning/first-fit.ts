// The baseline: first fit, largest pod first, on the planner's own simulation.
import { ensure, sumOf } from '../../core/collections.js';
import { Market } from '../../core/forecast/market.js';
import type { Option } from '../../core/forecast/option.js';
import type { World } from '../../core/forecast/cluster-forecast.js';
import { byKind } from '../../core/forecast/placement.js';
import type { SimulatedNode } from '../../core/scheduling/simulated-node.js';
import type { PodClass } from '../../core/scheduling/pod-class.js';
import { needsNode, type Pod } from '../../core/scheduling/pod.js';
import { Simulation } from '../../core/scheduling/simulation.js';
import { quickCheck, RESOURCE_FILTERS } from '../../core/scheduling/quick-check.js';

export interface Outcome {
  monthlyCost: number;
  /** The pods that got no node. */
  left: number;
}

/**
 * A pod that fits nowhere opens the size that is cheapest for each pod like it. At the end, every
 * new node shrinks to the cheapest size that holds its pods. Caps are ignored.
 */
export function firstFitDecreasing(world: World): Outcome {
  const simulation = Simulation.of(world.cluster);
  const market = new Market(simulation, world);
  const hosts = simulation.hosts();
  for (const host of hosts) market.expectDaemons(host);
  const bought = new Map<SimulatedNode, Option>();
  const rankings = new Map<string, Option[]>();
  const open = (pod: Pod, kind: PodClass): SimulatedNode | undefined => {
    const ranked = ensure(rankings, kind.needs.join(), () => rank(market.options, kind));
    const option = ranked.find(({ blank }) => simulation.fits(pod, blank));
    if (!option) return undefined;
    const host = market.launch(option);
    bought.set(host, option);
    hosts.push(host);
    return host;
  };
  let left = 0;
  for (const [kind, pods] of byKind(simulation, world.cluster.pods.filter(needsNode))) {
    for (const pod of pods) {
      const host =
        hosts.find(
          (each) => !quickCheck(kind, each, RESOURCE_FILTERS) && simulation.fits(pod, each),
        ) ?? open(pod, kind);
      if (host) simulation.place(pod, host);
      else left++;
    }
  }
  const shrunk = ([host, option]: [SimulatedNode, Option]): Option =>
    market.options.find(
      ({ blank, offering }) =>
        offering.zone === option.offering.zone &&
        option.blank.free.every((all, slot) => all - host.free[slot]! <= (blank.free[slot] ?? 0)),
    ) ?? option;
  return { monthlyCost: sumOf(bought, (each) => shrunk(each).offering.monthlyPrice), left };
}

function rank(options: Option[], { needs }: PodClass): Option[] {
  const priceEach = ({ blank, offering }: Option): number => {
    const room = Math.min(
      ...needs.map((need, slot) => (need ? (blank.free[slot] ?? 0) / need : Infinity)),
    );
    return offering.monthlyPrice / Math.max(0, Math.floor(room));
  };
  return options
    .map((option) => ({ option, price: priceEach(option) }))
    .filter(({ price }) => price < Infinity)
    .sort((first, second) => first.price - second.price)
    .map(({ option }) => option);
}
