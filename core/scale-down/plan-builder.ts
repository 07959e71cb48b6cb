import type { RetirementCode } from '../api/phases.js';
import { ensure, groupBy } from '../collections.js';
import { isEvicted, isRunning } from '../drain/drained-pods.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import { toCents } from '../fleet/offering.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { costOf, type Purchase } from '../forecast/option.js';
import { toLaunches, type Launch } from '../scale-up/launches.js';
import type { Pod } from '../scheduling/pod.js';
import { Budgets } from './budgets.js';
import { priceOf, type Candidate } from './candidates.js';
import { leavingNodes } from './evictions.js';
import type { Payback } from './payback.js';
import { PodBudgets } from './pod-budgets.js';
import type { Blocker, Verdict } from './verdicts.js';
import { isBacklog, lastScaleDown, RECOVERY_STEP, type Clock } from './waits.js';

export interface RemovalAction {
  code: RetirementCode;
  reason: string;
  machines: Machine[];
  /** The replacements, which must be usable before the machines are drained. */
  launch: Launch[];
  /** Below zero when the replacements cost more. */
  monthlySaving: number;
  payback?: Payback;
}

export interface Removal {
  code: RetirementCode;
  reason: string;
  toRemove: Candidate[];
  isSpare?: boolean;
  payback?: Payback;
}

/** Collects the actions and verdicts of one planning pass, and tracks its budgets. */
export class PlanBuilder {
  readonly actions: RemovalAction[] = [];
  readonly verdicts = new Map<string, Verdict>();
  readonly podBudgets: PodBudgets;
  recheckAt = Infinity;
  private readonly machines: Map<string, Machine[]>;
  private readonly budgets = new Map<Group, Budgets>();
  private readonly granted = new Set<Candidate>();
  private readonly shrunk = new Set<Group>();

  constructor(
    private readonly forecast: ClusterForecast,
    readonly clock: Clock,
  ) {
    const { cluster, fleet } = forecast.world;
    this.machines = groupBy(fleet.machines, ({ group }) => group);
    this.podBudgets = new PodBudgets(cluster.disruptionBudgets);
    const leaving = new Set(leavingNodes(forecast.world).map(({ name }) => name));
    const isLeaving = (pod: Pod): boolean => leaving.has(pod.nodeName ?? '') && isRunning(pod);
    this.podBudgets.reserve(cluster.pods.filter((pod) => isLeaving(pod) && isEvicted(pod)));
  }

  machinesOf({ key }: Group): Machine[] {
    return this.machines.get(key) ?? [];
  }

  budgetsOf(group: Group): Budgets {
    const { now } = this.clock;
    return ensure(this.budgets, group, () => new Budgets(group.spec, this.machinesOf(group), now));
  }

  isGranted(candidate: Candidate): boolean {
    return this.granted.has(candidate);
  }

  hasVerdict({ machine }: Candidate): boolean {
    return this.verdicts.has(machine.key);
  }

  /** The budget or pace that delays a removal which has been due since `dueAt`, if there is one. */
  whyMustWait({ code, toRemove }: Removal, dueAt: number): Blocker | undefined {
    if (this.clock.ignoreWaits) return undefined;
    for (const [group, { length }] of groupBy(toRemove, (candidate) => candidate.group)) {
      const budgets = this.budgetsOf(group);
      if (budgets.allows(code, length)) continue;
      const reason = `the disruption budget of ${group.key} allows no more for now`;
      return { code: 'Budget', reason, until: budgets.changesAt };
    }
    if (this.exceedsConcurrency(toRemove.length)) {
      return { code: 'Budget', reason: 'maxConcurrentScaleDowns allows no more for now' };
    }
    if (isBacklog(dueAt, this.clock)) {
      const last = toRemove.map((one) =>
        this.shrunk.has(one.group) ? this.clock.now : lastScaleDown(one),
      );
      const until = Math.max(...last) + RECOVERY_STEP;
      const reason = 'removals that fell due while the autoscaler was down go one at a time';
      if (until > this.clock.now) return { code: 'Recovering', reason, until };
    }
    if (code === 'Unhealthy') return undefined;
    return this.podBudgets.contention(toRemove.flatMap(evictedFrom));
  }

  grant({ code, reason, toRemove, isSpare, payback }: Removal, purchases: Purchase[]): void {
    const machines = toRemove.map(({ machine }) => machine);
    const replaces = machines.map(({ key }) => key);
    const purpose = `to replace ${replaces.join(', ')} (${code})`;
    const replacements = purchases.map((purchase) => ({ ...purchase, replaces, reason: purpose }));
    const launch = toLaunches(this.forecast, replacements, this.forecast.demands);
    for (const each of launch) each.hold = false;
    const monthlySaving = toCents(priceOf(toRemove) - costOf(purchases));
    this.actions.push({ code, reason, machines, launch, monthlySaving, payback });
    for (const candidate of toRemove) {
      this.granted.add(candidate);
      this.shrunk.add(candidate.group);
      this.budgetsOf(candidate.group).spend(code);
      this.podBudgets.reserve(evictedFrom(candidate));
      this.setVerdict(candidate, { removable: true, code, reason, isSpare, payback });
    }
  }

  /** Records that the node stays, and why. */
  keep(candidate: Candidate, { code, reason, until }: Blocker, removal?: RetirementCode): void {
    this.setVerdict(candidate, { removable: false, code, reason, removal });
    this.recheck(until);
  }

  /** Records that the nodes are removable, and what they wait for. */
  defer(
    { toRemove, reason, code: removal, isSpare, payback }: Removal,
    { code, reason: why, until }: Blocker,
  ): void {
    const verdict = {
      removable: true,
      code,
      reason: `${reason}; ${why}`,
      removal,
      isSpare,
      payback,
    };
    for (const candidate of toRemove) this.setVerdict(candidate, verdict);
    this.recheck(until);
  }

  recheck(time = Infinity): void {
    if (time > this.clock.now) this.recheckAt = Math.min(this.recheckAt, time);
  }

  /** A consolidation of more nodes than the limit may start when no other removal is under way. */
  private exceedsConcurrency(more: number): boolean {
    const { machines, pace } = this.forecast.world.fleet;
    if (pace?.leaving === undefined) return false;
    const leaving = machines.filter(({ state, failure }) => state === 'leaving' && !failure);
    const underWay = leaving.length + this.granted.size;
    return underWay > 0 && underWay + more > pace.leaving;
  }

  private setVerdict({ machine: { key } }: Candidate, verdict: Omit<Verdict, 'machine'>): void {
    this.verdicts.set(key, { machine: key, ...verdict });
  }
}

function evictedFrom({ running }: Candidate): Pod[] {
  return running.filter(isEvicted);
}
