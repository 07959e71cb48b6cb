// The baseline: first fit, largest pod first, on the planner's own simulation.
import { ensure, sumOf } from '../../core/collections.js';
import type { World } from '../../core/forecast/cluster-forecast.js';
import { PurchaseOptions } from '../../core/forecast/purchase-options.js';
import type { Option } from '../../core/forecast/option.js';
import { byPodClass } from '../../core/forecast/placement.js';
import type { PodClass } from '../../core/scheduling/pod-class.js';
import { needsNode, type Pod } from '../../core/scheduling/pod.js';
import type { SimulatedNode } from '../../core/scheduling/simulated-node.js';
import { Simulation } from '../../core/scheduling/simulation.js';

export interface Outcome {
  monthlyCost: number;
  /** The pods that got no node. */
  left: number;
}

/**
 * A pod that fits nowhere gets the size that is cheapest for each pod like it. At the end, every
 * new node shrinks to the cheapest size that holds its pods. Caps are ignored.
 */
export function firstFitDecreasing(world: World): Outcome {
  const simulation = Simulation.of(world.cluster);
  const purchaseOptions = new PurchaseOptions(simulation, world);
  const simNodes = simulation.nodes();
  for (const simNode of simNodes) purchaseOptions.expectDaemons(simNode);
  const bought = new Map<SimulatedNode, Option>();
  const rankings = new Map<string, Option[]>();
  const buyFor = (pod: Pod, podClass: PodClass): SimulatedNode | undefined => {
    const ranked = ensure(rankings, podClass.needs.join(), () =>
      rank(purchaseOptions.all, podClass),
    );
    const option = ranked.find(({ emptyNode }) => simulation.fits(pod, emptyNode));
    if (!option) return undefined;
    const simNode = purchaseOptions.launch(option);
    bought.set(simNode, option);
    simNodes.push(simNode);
    return simNode;
  };
  // Most nodes are full, and the baseline should not be slowed by running the filters on them.
  const firstFit = (pod: Pod, podClass: PodClass): SimulatedNode | undefined =>
    simNodes.find((each) => each.insufficientSlot(podClass) < 0 && !simulation.whyNot(pod, each));
  let left = 0;
  for (const [podClass, pods] of byPodClass(simulation, world.cluster.pods.filter(needsNode))) {
    for (const pod of pods) {
      const simNode = firstFit(pod, podClass) ?? buyFor(pod, podClass);
      if (simNode) simulation.place(pod, simNode);
      else left++;
    }
  }
  const shrunk = ([simNode, option]: [SimulatedNode, Option]): Option =>
    purchaseOptions.all.find(
      ({ emptyNode, offering }) =>
        offering.zone === option.offering.zone &&
        option.emptyNode.free.every(
          (all, slot) => all - simNode.free[slot]! <= (emptyNode.free[slot] ?? 0),
        ),
    ) ?? option;
  return { monthlyCost: sumOf(bought, (each) => shrunk(each).offering.monthlyPrice), left };
}

function rank(options: Option[], { needs }: PodClass): Option[] {
  const priceEach = ({ emptyNode, offering }: Option): number => {
    const room = Math.min(
      ...needs.map((need, slot) => (need ? (emptyNode.free[slot] ?? 0) / need : Infinity)),
    );
    return offering.monthlyPrice / Math.max(0, Math.floor(room));
  };
  return options
    .map((option) => ({ option, price: priceEach(option) }))
    .filter(({ price }) => price < Infinity)
    .sort((first, second) => first.price - second.price)
    .map(({ option }) => option);
}
