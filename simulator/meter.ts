// Adds up a run: its totals, and a timeline to plot.
import { tally } from '../core/collections.js';
import type { Machine } from '../core/fleet/machine.js';
import { removalSettings } from '../core/scale-down/settings.js';
import type { Pod } from '../core/scheduling/pod.js';
import { HOUR, MONTH, SECOND } from '../core/time.js';
import { machineName } from './cloud.js';
import type { MemoryCluster } from './cluster.js';
import type { Change } from './events.js';
import type { Requests } from './floor.js';

export interface Totals {
  /** Money over the run, at 730 hours a month. */
  cost: number;
  floorCost: number;
  podsCreated: number;
  podsWaited: number;
  waitSeconds: number;
  /** The pods that had no node when the run ended. */
  podsPending: number;
  evictions: number;
  /** Per pod that exists, and per day. */
  evictionsPerPodDay: number;
  machinesLaunched: number;
  seconds: number;
}

/** One stretch of the run. Prices are monthly, and like the machines they are its averages. */
export interface Sample {
  /** Its start, in seconds. */
  t: number;
  bill: number;
  floor: number;
  /** By offering. */
  machines: Record<string, number>;
  /** The most that waited at once. */
  waitingPods: number;
  evictions: number;
}

const DAY = 24 * HOUR;
const MOST_SAMPLES = 720;

export class Meter {
  readonly timeline: Sample[] = [];
  private readonly sums = {
    cost: 0,
    floorCost: 0,
    podsCreated: 0,
    podsWaited: 0,
    evictions: 0,
    machinesLaunched: 0,
  };
  private readonly billed = new Map<string, Machine>();
  private readonly bySize = new Map<string, number>();
  /** By pod, when it was created. */
  private readonly waiting = new Map<string, number>();
  private readonly requests: Requests = { cpu: 0, memory: 0 };
  private readonly start: number;
  private readonly sampleMs: number;
  private monthlyBill = 0;
  private pods = 0;
  private podMs = 0;
  private waitMs = 0;
  private countedUntil: number;

  constructor(
    private readonly cluster: MemoryCluster,
    private readonly floorOf: (requests: Requests) => number,
    private readonly durationMs: number,
  ) {
    this.start = this.countedUntil = cluster.clock.now;
    this.sampleMs = Math.max(Math.ceil(durationMs / MOST_SAMPLES / SECOND), 1) * SECOND;
  }

  /** Counts the requests of the pods that need our machines, which leaves out other people's nodes. */
  watchPods(foreignNodes: Set<string>): void {
    const count = (pod: Pod | undefined, sign: number): void => {
      if (!pod || pod.daemon || pod.mirror || foreignNodes.has(pod.nodeName ?? '')) return;
      this.requests.cpu += sign * (pod.shape.requests.cpu ?? 0);
      this.requests.memory += sign * (pod.shape.requests.memory ?? 0);
    };
    this.cluster.pods.onChange((before, after) => {
      this.catchUp();
      count(before, -1);
      count(after, 1);
    });
  }

  note(change: Change): void {
    this.catchUp();
    switch (change.type) {
      case 'launched':
        return this.startBilling(change.machine);
      case 'ready':
        return;
      case 'deleted':
        return this.stopBilling(change.machine);
      case 'created':
        this.sums.podsCreated++;
        this.pods++;
        return void this.waiting.set(change.pod, this.countedUntil);
      case 'bound':
        return this.endWait(change.pod);
      case 'evicted':
      case 'removed':
        this.pods--;
        if (change.type === 'evicted') this.countEviction();
        return this.endWait(change.pod);
    }
  }

  /** Call it once, when the run has ended. */
  finish(): Totals {
    this.catchUp();
    const podsPending = this.waiting.size;
    for (const pod of this.waiting.keys()) this.endWait(pod);
    return {
      ...this.sums,
      waitSeconds: this.waitMs / SECOND,
      podsPending,
      evictionsPerPodDay: this.podMs > 0 ? this.sums.evictions / (this.podMs / DAY) : 0,
      seconds: this.durationMs / SECOND,
    };
  }

  private startBilling(name: string): void {
    const machine = this.cluster.machines.all().findLast((one) => machineName(one) === name)!;
    this.billed.set(name, machine);
    this.monthlyBill += machine.monthlyPrice;
    tally(this.bySize, machine.offering, 1);
    this.sums.machinesLaunched++;
  }

  /** A billing period that has begun is paid in full. */
  private stopBilling(name: string): void {
    const machine = this.billed.get(name)!;
    this.billed.delete(name);
    this.monthlyBill -= machine.monthlyPrice;
    tally(this.bySize, machine.offering, -1);
    const group = this.cluster.groups.get(machine.group);
    const period = group && removalSettings(group.spec).billingPeriodMs;
    if (!period) return;
    const age = this.countedUntil - machine.createdAt;
    const unused = Math.min(
      Math.ceil(age / period) * period - age,
      this.start + this.durationMs - this.countedUntil,
    );
    this.sums.cost += (machine.monthlyPrice * unused) / MONTH;
  }

  private endWait(pod: string): void {
    const waited = this.countedUntil - (this.waiting.get(pod) ?? Infinity);
    this.waiting.delete(pod);
    if (waited <= 0) return;
    this.sums.podsWaited++;
    this.waitMs += waited;
  }

  private countEviction(): void {
    this.sums.evictions++;
    // The run's last moment belongs to the last sample, and starts no other.
    const lastMoment = this.start + Math.max(this.durationMs - 1, 0);
    this.sampleAt(Math.min(this.countedUntil, lastMoment)).evictions++;
  }

  /** Counts the time since the last change, during which nothing changed. */
  private catchUp(): void {
    const { now } = this.cluster.clock;
    if (now <= this.countedUntil) return;
    const monthlyFloor = this.floorOf(this.requests);
    this.sums.cost += (this.monthlyBill * (now - this.countedUntil)) / MONTH;
    this.sums.floorCost += (monthlyFloor * (now - this.countedUntil)) / MONTH;
    this.podMs += this.pods * (now - this.countedUntil);
    while (this.countedUntil < now) {
      const sample = this.sampleAt(this.countedUntil);
      const from = sample.t * SECOND;
      const length = Math.min(this.sampleMs, this.durationMs - from);
      const until = Math.min(now, this.start + from + length);
      const share = (until - this.countedUntil) / length;
      sample.bill += share * this.monthlyBill;
      sample.floor += share * monthlyFloor;
      sample.waitingPods = Math.max(sample.waitingPods, this.waiting.size);
      for (const [size, count] of this.bySize)
        sample.machines[size] = (sample.machines[size] ?? 0) + share * count;
      this.countedUntil = until;
    }
  }

  private sampleAt(time: number): Sample {
    const index = Math.floor((time - this.start) / this.sampleMs);
    const t = (index * this.sampleMs) / SECOND;
    return (this.timeline[index] ??= {
      t,
      bill: 0,
      floor: 0,
      machines: {},
      waitingPods: 0,
      evictions: 0,
    });
  }
}
