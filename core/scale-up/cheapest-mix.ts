// States lots and options as a packing problem, and reads the answer back.
import { ensure, groupBy, sumOf } from '../collections.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import type { Simulation } from '../scheduling/simulation.js';
import { drawOn, type Cap } from '../forecast/caps.js';
import { isPerNode, type PodBatch } from './pod-batches.js';
import type { Option } from '../forecast/market.js';
import { pack } from './packing/pack.js';
import type { Bin, Item, PerNodeLimit, Work } from './packing/problem.js';

export interface MixRequest {
  lots: PodBatch[];
  /** Cheapest first. */
  options: Option[];
  caps: Cap[];
  work: Work;
  /** Assume that some node will have none of the pods that are spread over nodes. */
  cautious: boolean;
}

/** One machine of the mix. */
interface Load {
  option: Option;
  pods: Pod[];
  /** Whether its pods' rules allow another option too. Room is not checked. */
  suits: (other: Option) => boolean;
}

/** At the same price, fewer machines are better. It also gives free offerings an order. */
const HANDLING_FEE = 1e-4;

export function cheapestMix(simulation: Simulation, request: MixRequest): Load[] {
  const { lots, options, work } = request;
  const kinds = [...new Set(lots.map(({ kind }) => kind))];
  const axes = new Axes(kinds);
  const rules = new NodeRules(simulation, kinds, request.cautious);
  const priorities = [...new Set(kinds.map(({ shape }) => shape.priority))].sort((a, b) => a - b);
  const choices = new Map([...new Set(lots.map((lot) => lot.allowed))].map((each, i) => [each, i]));
  const described = lots.map(({ kind, pods, allowed }) => {
    const rank = priorities.indexOf(kind.shape.priority);
    return { pods, allowed, rank, needs: axes.needsOf(kind), ties: rules.tiesOf(kind) };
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
    room: axes.roomOf(option),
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

/** A cap that a machine for every pod would not reach can be left out of the problem. */
function capsInReach({ lots, options, caps }: MixRequest): Cap[] {
  const pods = sumOf(lots, (lot) => lot.pods.length);
  return caps.filter((cap) =>
    options.some((option) => drawOn(cap, option) * pods > Math.max(cap.left, 0)),
  );
}

/** The resources that these kinds use, CPU and memory first, then attachments by driver. */
class Axes {
  private readonly slots: number[];
  private readonly drivers: string[];

  constructor(kinds: PodClass[]) {
    const used = kinds.flatMap(({ needs }) => needs.flatMap((need, slot) => (need ? slot : [])));
    this.slots = [...new Set([0, 1, ...used])];
    this.drivers = [...new Set(kinds.flatMap(({ drivers }) => drivers))];
  }

  needsOf({ needs, drivers }: PodClass): number[] {
    const volumes = this.drivers.map((name) => drivers.filter((each) => each === name).length);
    return [...this.slots.map((slot) => needs[slot] ?? 0), ...volumes];
  }

  roomOf({ blank }: Option): number[] {
    const volumes = this.drivers.map((name) => Math.min(blank.attachRoom(name), 1e6));
    return [...this.slots.map((slot) => Math.max(0, blank.free[slot] ?? 0)), ...volumes];
  }
}

/** Host ports, and anti-affinity and spread by hostname, as limits on who shares a machine. */
class NodeRules {
  count = 0;
  /** For each counter or port, the rule for each limit on it. */
  private readonly rules = new Map<unknown, Map<number, number>>();
  private readonly obeyed = new Map<PodClass, PerNodeLimit[]>();

  constructor(
    private readonly simulation: Simulation,
    kinds: PodClass[],
    cautious: boolean,
  ) {
    const { topology } = simulation;
    const subjects = new Set(kinds.flatMap((kind) => this.subjectsOf(kind)));
    for (const kind of kinds) {
      const { repelled, spread } = topology.rulesOf(kind);
      const own = this.subjectsOf(kind);
      const limits = new Map<unknown, number>(portsOf(kind).map((port) => [port, 1]));
      for (const { counter, maxSkew, minDomains } of spread) {
        if (!isPerNode(counter)) continue;
        limits.set(counter, maxSkew + (cautious ? 0 : counter.minimum(minDomains)));
      }
      for (const counter of repelled.filter(isPerNode)) {
        limits.set(counter, Number(own.includes(counter)));
      }
      const ties = [...limits]
        .filter(([subject]) => subjects.has(subject))
        .map(([subject, max]) => {
          const byLimit = ensure(this.rules, subject, () => new Map<number, number>());
          const rule = ensure(byLimit, max, () => this.count++);
          return { rule, max, counts: own.includes(subject), obeys: true };
        });
      this.obeyed.set(kind, ties);
    }
  }

  tiesOf(kind: PodClass): PerNodeLimit[] {
    const obeyed = this.obeyed.get(kind) ?? [];
    const counted = this.subjectsOf(kind)
      .flatMap((subject) => [...(this.rules.get(subject) ?? [])])
      .filter(([, rule]) => !obeyed.some((tie) => tie.rule === rule))
      .map(([max, rule]) => ({ rule, max, counts: true, obeys: false }));
    return [...obeyed, ...counted];
  }

  private subjectsOf(kind: PodClass): unknown[] {
    return [...portsOf(kind), ...this.simulation.topology.countersOf(kind).filter(isPerNode)];
  }
}

function portsOf({ shape }: PodClass): string[] {
  return [...new Set(shape.hostPorts.map(({ port, protocol }) => `${port}/${protocol}`))];
}
