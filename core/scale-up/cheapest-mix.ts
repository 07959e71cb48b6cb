// States pod batches and options as a bin-packing problem, and turns the answer into machines.
import { sumBy } from 'es-toolkit';
import { ensure, groupBy } from '../collections.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import type { Simulation } from '../scheduling/simulation.js';
import { drawOn, type Cap } from '../forecast/caps.js';
import type { PodBatch } from './pod-batches.js';
import type { Option } from '../forecast/option.js';
import { pack } from './packing/pack.js';
import type { Bin, Item, PerNodeLimit, Work } from './packing/problem.js';
import { FILTERS } from '../scheduling/filters.js';
import type { Topology } from '../scheduling/topology.js';

export interface MixRequest {
  lots: PodBatch[];
  /** Cheapest first. */
  options: Option[];
  caps: Cap[];
  work: Work;
  /** Assume that some new node will run none of the pods that are spread by hostname. */
  cautious: boolean;
}

/** One machine of the mix. */
interface Load {
  option: Option;
  pods: Pod[];
  /** Whether its pods' rules allow another option too. Room is not checked. */
  suits: (other: Option) => boolean;
}

/** Added to every price, so that fewer machines win a tie and free offerings have an order. */
const HANDLING_FEE = 1e-4;

export function cheapestMix(simulation: Simulation, request: MixRequest): Load[] {
  const { lots, options, work } = request;
  const podClasses = [...new Set(lots.map(({ kind }) => kind))];
  const dimensions = FILTERS.flatMap((filter) => filter.dimensions?.(podClasses) ?? []);
  const rules = new PerNodeLimits(simulation.topology, podClasses, request.cautious);
  const priorities = [...new Set(podClasses.map(({ shape }) => shape.priority))].sort(
    (a, b) => a - b,
  );
  const choices = new Map([...new Set(lots.map((lot) => lot.allowed))].map((each, i) => [each, i]));
  const described = lots.map(({ kind, pods, allowed }) => {
    const rank = priorities.indexOf(kind.shape.priority);
    const needs = dimensions.map((dimension) => dimension.need(kind));
    return { pods, allowed, rank, needs, ties: rules.of(kind) };
  });
  const alike = groupBy(described, ({ allowed, rank, needs, ties }) =>
    JSON.stringify([choices.get(allowed), rank, needs, ties]),
  );
  const queues = [...alike.values()].map((each) => each.flatMap(({ pods }) => pods).reverse());
  const items = [...alike.values()].map(([first], index): Item => {
    const { allowed, rank, needs, ties } = first!;
    return { index, count: queues[index]!.length, needs, allowed, rank, ties };
  });
  const caps = capsInReach(request);
  const bins = options.map((option, index): Bin => ({
    index,
    price: option.offering.monthlyPrice + HANDLING_FEE,
    room: dimensions.map((dimension) => dimension.free(option.blank)),
    draws: caps.map((cap) => drawOn(cap, option)),
  }));
  const loads = pack({ items, bins, caps: caps.map(({ left }) => left), rules: rules.count }, work);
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
function capsInReach({ lots, options, caps }: MixRequest): Cap[] {
  const pods = sumBy(lots, (lot) => lot.pods.length);
  return caps.filter((cap) =>
    options.some((option) => drawOn(cap, option) * pods > Math.max(cap.left, 0)),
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
    const raised = new Set(podClasses.flatMap((kind) => this.raisedBy(kind)));
    for (const kind of podClasses) {
      const maxima = new Map<unknown, number>();
      for (const filter of FILTERS) {
        for (const [counted, max] of filter.limits?.(kind, topology, cautious) ?? []) {
          // A limit on a count that none of these pods raises cannot be broken.
          if (raised.has(counted)) maxima.set(counted, max);
        }
      }
      const own = this.raisedBy(kind);
      const limits = [...maxima].map(([counted, max]) => {
        const byMax = ensure(this.rules, counted, () => new Map<number, number>());
        const rule = ensure(byMax, max, () => this.count++);
        return { rule, max, counts: own.includes(counted), obeys: true };
      });
      this.obeyed.set(kind, limits);
    }
  }

  /** The limits that the class must obey, and those of other classes that it counts toward. */
  of(kind: PodClass): PerNodeLimit[] {
    const obeyed = this.obeyed.get(kind) ?? [];
    const ofOthers = this.raisedBy(kind)
      .flatMap((counted) => [...(this.rules.get(counted) ?? [])])
      .filter(([, rule]) => !obeyed.some((limit) => limit.rule === rule))
      .map(([max, rule]) => ({ rule, max, counts: true, obeys: false }));
    return [...obeyed, ...ofOthers];
  }

  private raisedBy(kind: PodClass): unknown[] {
    const raised: unknown[] = [];
    for (const filter of FILTERS)
      raised.push(...(filter.countsToward?.(kind, this.topology) ?? []));
    return raised;
  }
}
