// States pod batches and options as a bin-packing problem, and turns the answer into machines.
import { ensure, groupBy, memoized, sumOf } from '../collections.js';
import { capUsage, type Cap } from '../forecast/caps.js';
import type { Option } from '../forecast/option.js';
import { FILTERS } from '../scheduling/filters.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import type { Simulation } from '../scheduling/simulation.js';
import type { Topology } from '../scheduling/topology.js';
import type { PackedBatch } from './claim-sharers.js';
import { pack } from './packing/pack.js';
import type { Bin, Item, PerNodeLimit, Work } from './packing/problem.js';

interface MixRequest {
  batches: PackedBatch[];
  /** Cheapest first. */
  options: Option[];
  caps: Cap[];
  work: Work;
  /** Assume that some new node will run none of the pods that are spread by hostname. */
  cautious: boolean;
}

/** One machine of the mix. */
interface MixMachine {
  option: Option;
  pods: Pod[];
  /** Whether its pods' rules allow another option too. Room is not checked. */
  suits: (other: Option) => boolean;
}

/** Added to every price, so that fewer machines win a tie and free offerings have an order. */
const HANDLING_FEE = 1e-4;

export function cheapestMix(simulation: Simulation, request: MixRequest): MixMachine[] {
  const { batches, options, work } = request;
  const podClasses = [...new Set(batches.map(({ podClass }) => podClass))];
  const onSale = options.map(({ emptyNode }) => emptyNode);
  const dimensions = FILTERS.flatMap((filter) => filter.dimensions?.(podClasses, onSale) ?? []);
  const { limitsOf, rules } = perNodeLimits(simulation.topology, podClasses, request.cautious);
  const priorities = [...new Set(podClasses.map(({ shape }) => shape.priority))];
  priorities.sort((first, second) => first - second);
  const choices = positionsIn([...new Set(batches.map(({ allowed }) => allowed))]);
  const described = batches.map(({ podClass, pods, allowed, joined }) => {
    const rank = priorities.indexOf(podClass.shape.priority);
    const needs = dimensions.map((dimension) => dimension.need(podClass));
    const units: (Pod | Pod[])[] = joined ? [pods] : pods;
    return { units, allowed, rank, needs, limits: limitsOf(podClass) };
  });
  const alike = groupBy(described, ({ allowed, rank, needs, limits }) =>
    JSON.stringify([choices.get(allowed), rank, needs, limits]),
  );
  const queues = [...alike.values()].map((each) => each.flatMap(({ units }) => units).reverse());
  const items = [...alike.values()].map(([first], index): Item => {
    const { allowed, rank, needs, limits } = first!;
    return { index, count: queues[index]!.length, needs, allowed, rank, limits };
  });
  const caps = bindingCaps(request);
  const bins = options.map((option, index): Bin => ({
    index,
    price: option.offering.monthlyPrice + HANDLING_FEE,
    capacity: dimensions.map((dimension) => dimension.free(option.emptyNode)),
    capUsage: caps.map((cap) => capUsage(cap, option)),
  }));
  const loads = pack({ items, bins, caps: caps.map(({ left }) => left), rules }, work);
  const places = positionsIn(options);
  return loads.flatMap(({ bin, contents, times }) =>
    Array.from({ length: times }, () => ({
      option: options[bin.index]!,
      pods: contents.flatMap(({ item, count }) =>
        queues[item.index]!.splice(-count).reverse().flat(),
      ),
      suits: (other: Option) => contents.every(({ item }) => item.allowed[places.get(other)!]),
    })),
  );
}

/** Leaves out the caps that even one machine for each pod would not reach. */
function bindingCaps({ batches, options, caps }: MixRequest): Cap[] {
  const pods = sumOf(batches, (batch) => batch.pods.length);
  return caps.filter((cap) =>
    options.some((option) => capUsage(cap, option) * pods > Math.max(cap.left, 0)),
  );
}

/** Numbers the filters' limits on which pods share a machine, as the packer needs them. */
function perNodeLimits(
  topology: Topology,
  podClasses: PodClass[],
  cautious: boolean,
): { rules: number; limitsOf: (podClass: PodClass) => PerNodeLimit[] } {
  const raisedBy = memoized((podClass: PodClass) =>
    FILTERS.flatMap((filter) => filter.countsToward?.(podClass, topology) ?? []),
  );
  const raised = new Set(podClasses.flatMap(raisedBy));
  // For each thing that is counted, the number of the rule for each maximum on it.
  const numbers = new Map<unknown, Map<number, number>>();
  let rules = 0;
  const obeyedBy = (podClass: PodClass): PerNodeLimit[] => {
    const all = FILTERS.flatMap((filter) => filter.limits?.(podClass, topology, cautious) ?? []);
    // A limit on a count that none of these pods raises cannot be broken.
    const maxima = new Map(all.filter(([counted]) => raised.has(counted)));
    return [...maxima].map(([counted, max]) => {
      const byMax = ensure(numbers, counted, () => new Map<number, number>());
      const rule = ensure(byMax, max, () => rules++);
      return { rule, max, counts: raisedBy(podClass).includes(counted), obeys: true };
    });
  };
  const obeyed = new Map(podClasses.map((podClass) => [podClass, obeyedBy(podClass)]));
  // The limits that the class must obey, and those of other classes that it counts toward.
  const limitsOf = (podClass: PodClass): PerNodeLimit[] => {
    const own = obeyed.get(podClass)!;
    const ofOthers = raisedBy(podClass)
      .flatMap((counted) => [...(numbers.get(counted) ?? [])])
      .filter(([, rule]) => !own.some((limit) => limit.rule === rule))
      .map(([max, rule]) => ({ rule, max, counts: true, obeys: false }));
    return [...own, ...ofOthers];
  };
  return { rules, limitsOf };
}

function positionsIn<T>(values: T[]): Map<T, number> {
  return new Map(values.map((value, index) => [value, index]));
}
