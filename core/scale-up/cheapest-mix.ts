// States pod batches and options as a bin-packing problem, and turns the answer into machines.
import { ensure, groupBy, sumOf } from '../collections.js';
import { capUsage, type Cap } from '../forecast/caps.js';
import type { Option } from '../forecast/option.js';
import { FILTERS } from '../scheduling/filters.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import type { Simulation } from '../scheduling/simulation.js';
import type { Topology } from '../scheduling/topology.js';
import { pack } from './packing/pack.js';
import type { Bin, Item, PerNodeLimit, Work } from './packing/problem.js';
import type { PodBatch } from './pod-batches.js';

interface MixRequest {
  batches: PodBatch[];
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
  const dimensions = FILTERS.flatMap((filter) => filter.dimensions?.(podClasses) ?? []);
  const perNodeLimits = new PerNodeLimits(simulation.topology, podClasses, request.cautious);
  const priorities = [...new Set(podClasses.map(({ shape }) => shape.priority))].sort(
    (a, b) => a - b,
  );
  const choices = new Map(
    [...new Set(batches.map((batch) => batch.allowed))].map((each, i) => [each, i]),
  );
  const described = batches.map(({ podClass, pods, allowed }) => {
    const rank = priorities.indexOf(podClass.shape.priority);
    const needs = dimensions.map((dimension) => dimension.need(podClass));
    return { pods, allowed, rank, needs, limits: perNodeLimits.of(podClass) };
  });
  const alike = groupBy(described, ({ allowed, rank, needs, limits }) =>
    JSON.stringify([choices.get(allowed), rank, needs, limits]),
  );
  const queues = [...alike.values()].map((each) => each.flatMap(({ pods }) => pods).reverse());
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
  const loads = pack(
    { items, bins, caps: caps.map(({ left }) => left), rules: perNodeLimits.count },
    work,
  );
  const places = new Map(options.map((option, index) => [option, index]));
  return loads.flatMap(({ bin, contents, times }) =>
    Array.from({ length: times }, () => ({
      option: options[bin.index]!,
      pods: contents.flatMap(({ item, count }) => queues[item.index]!.splice(-count).reverse()),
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
class PerNodeLimits {
  count = 0;
  /** For each thing that is counted, the number of the rule for each maximum on it. */
  private readonly rules = new Map<unknown, Map<number, number>>();
  private readonly obeyed = new Map<PodClass, PerNodeLimit[]>();

  constructor(
    private readonly topology: Topology,
    podClasses: PodClass[],
    cautious: boolean,
  ) {
    const raised = new Set(podClasses.flatMap((podClass) => this.raisedBy(podClass)));
    for (const podClass of podClasses) {
      const maxima = new Map<unknown, number>();
      for (const filter of FILTERS) {
        for (const [counted, max] of filter.limits?.(podClass, topology, cautious) ?? []) {
          // A limit on a count that none of these pods raises cannot be broken.
          if (raised.has(counted)) maxima.set(counted, max);
        }
      }
      const own = this.raisedBy(podClass);
      const limits = [...maxima].map(([counted, max]) => {
        const byMax = ensure(this.rules, counted, () => new Map<number, number>());
        const rule = ensure(byMax, max, () => this.count++);
        return { rule, max, counts: own.includes(counted), obeys: true };
      });
      this.obeyed.set(podClass, limits);
    }
  }

  /** The limits that the class must obey, and those of other classes that it counts toward. */
  of(podClass: PodClass): PerNodeLimit[] {
    const obeyed = this.obeyed.get(podClass) ?? [];
    const ofOthers = this.raisedBy(podClass)
      .flatMap((counted) => [...(this.rules.get(counted) ?? [])])
      .filter(([, rule]) => !obeyed.some((limit) => limit.rule === rule))
      .map(([max, rule]) => ({ rule, max, counts: true, obeys: false }));
    return [...obeyed, ...ofOthers];
  }

  private raisedBy(podClass: PodClass): unknown[] {
    const raised: unknown[] = [];
    for (const filter of FILTERS)
      raised.push(...(filter.countsToward?.(podClass, this.topology) ?? []));
    return raised;
  }
}
