// Which nodes a change takes pods off, and whether it may begin.
import { groupBy, sumOf } from '../collections.js';
import { parseGroupUrl } from '../../providers/gke/core/api.js';
import { whyDrainCannotFinish } from '../drain/can-finish.js';
import { sortBy } from '../collections.js';
import { isEvicted, isRunning, toleratesDrain } from '../drain/drained-pods.js';
import { PodBudgets } from '../scale-down/pod-budgets.js';
import { deviceClaim, isEssential, nodeMark, podProtection } from '../scale-down/protection.js';
import type { DrainSettings } from '../scale-down/settings.js';
import type { Node, Pod } from '../scheduling/cluster.js';
import { isMovable } from '../scheduling/pod.js';
import type { Disruption } from './changes.js';
import { drainSettingsOf, isCordonedBy, mustLeave } from './drain.js';
import type { Obstacle } from './intent.js';
import { refusalAfterDrains } from './retry.js';
import type { DisruptiveStep, Situation } from './steps.js';
import type { Member, Survey } from './survey.js';
import { undoneReason } from './undone.js';

export interface WorkerFacts {
  now: number;
  /** The name of the pod that we run in, if we do. */
  podName?: string;
}

/** How many instances each zone has too many. */
type Excess = Map<string, number>;

const ELSEWHERE =
  "The pool's nodes are not in the cluster that this worker runs against, so it cannot drain them or read their budgets. Drain them yourself, then set spec.drain.force.";
const WORKER_HAS_NO_NODE =
  'this worker runs on the pool, and no other node could take it, so nobody would be left to finish the job. Add another pool first';

/** The members that the step's drain covers, if it is on record and has cordoned a node. */
export function drainUnderWay(step: DisruptiveStep, situation: Situation): Member[] | undefined {
  const { resource } = situation;
  const { drain } = resource.status ?? {};
  if (drain?.step !== step.id) return undefined;
  let members = membersIn(step.disruption, situation);
  if (step.disruption.kind === 'shrink') {
    const recorded = members.filter(({ name }) => drain.instances?.includes(name));
    members = withinExcess(recorded, excessByZone(step.disruption.perZone, situation));
  }
  return nodesIn(members).some((node) => isCordonedBy(node, resource)) ? members : undefined;
}

/** The members to drain now, or why the change must wait. A shrink may take fewer than it needs. */
export function planDrain(
  step: DisruptiveStep,
  facts: Situation & WorkerFacts,
): { members: Member[] } | { obstacle: Obstacle } {
  const { disruption } = step;
  const blocked = (why: string): { obstacle: Obstacle } => {
    const message = `${step.message.replace(/\.$/, '')} must wait. ${why}`;
    return { obstacle: { reason: 'DrainBlocked', message } };
  };
  const checks = new DrainChecks(step, facts);
  if (facts.membership?.isElsewhere && !checks.settings.force) return blocked(ELSEWHERE);
  const members = membersIn(disruption, facts);
  if (disruption.kind === 'shrink') {
    const excess = excessByZone(disruption.perZone, facts);
    const { chosen, why } = chooseToRemove(members, excess, checks);
    if (chosen.length > 0) return { members: chosen };
    return blocked(why ? `No node can go: ${why}.` : "The pool's instances are changing.");
  }
  const nodes = nodesIn(members);
  const why = nodes.map((node) => checks.whyStays(node)).find(Boolean);
  // GKE adds a node before it takes one, so a roll needs no room of ours.
  if (disruption.kind === 'roll') {
    return why ? blocked(`GKE would recreate every node: ${why}.`) : { members };
  }
  const blocker = why ?? checks.whyNotTogether(nodes);
  return blocker ? blocked(`The drain could not finish: ${blocker}.`) : { members };
}

export function nodesIn(members: Member[] = []): Node[] {
  return members.flatMap(({ node }) => node ?? []);
}

function membersIn(disruption: Disruption, { membership }: Survey): Member[] {
  const members = membership?.members ?? [];
  if (disruption.kind !== 'dropZones') return members;
  return members.filter(({ group }) => disruption.zones.includes(group.zone));
}

/** A group's size and its listing change at different moments, so the smaller counts. */
function excessByZone(perZone: number, { own, membership }: Survey): Excess {
  const listed = [...groupBy(membership?.members ?? [], ({ group }) => group.zone)];
  if (!own || listed.length === 0) return new Map();
  const zones = [...new Set(own.pool.instanceGroupUrls.map((url) => parseGroupUrl(url).zone))];
  return new Map(
    listed.map(([zone, { length }]) => [
      zone,
      Math.min(length, own.sizes[zones.indexOf(zone)] ?? 0) - perZone,
    ]),
  );
}

/** The first members of each zone, as many as it has too many and `accepts` lets through. */
function withinExcess(
  members: Member[],
  excess: Excess,
  accepts: (member: Member, taken: Member[]) => boolean = () => true,
): Member[] {
  const left = new Map(excess);
  const taken: Member[] = [];
  for (const member of members) {
    const count = left.get(member.group.zone) ?? 0;
    if (count <= 0 || !accepts(member, taken)) continue;
    left.set(member.group.zone, count - 1);
    taken.push(member);
  }
  return taken;
}

function chooseToRemove(
  members: Member[],
  excess: Excess,
  checks: DrainChecks,
): { chosen: Member[]; why?: string } {
  const reasons: string[] = [];
  const passes = (why: string | undefined): boolean => {
    if (why) reasons.push(why);
    return !why;
  };
  const ranked = sortBy(members, ({ node }) => checks.effortToEmpty(node));
  const free = ranked.filter(
    ({ node, group }) =>
      (excess.get(group.zone) ?? 0) > 0 && (!node || passes(checks.whyStays(node))),
  );
  const preferred = withRoomFirst(free, excess, checks);
  const easiest = withinExcess(preferred, excess);
  // Each check simulates the cluster, so nodes are tried one by one only if they cannot all go.
  const chosen = checks.whyNotTogether(nodesIn(easiest))
    ? withinExcess(preferred, excess, (member, taken) =>
        passes(checks.whyNotTogether(nodesIn([...taken, member]))),
      )
    : easiest;
  return { chosen, why: reasons[0] };
}

/** Where there is a choice, a node whose pods would find room goes before one whose pods would wait. */
function withRoomFirst(members: Member[], excess: Excess, checks: DrainChecks): Member[] {
  const fit = (some: Member[]): boolean =>
    !checks.whyNotTogether(nodesIn(some), { needsRoom: true });
  const first = withinExcess(members, excess);
  if (first.length === members.length || fit(first)) return members;
  const roomy = withinExcess(members, excess, (member, taken) => fit([...taken, member]));
  return [...new Set([...roomy, ...members])];
}

/** Says what keeps pods on their nodes. Without the cluster, it lets no node go. */
class DrainChecks {
  readonly settings: DrainSettings;
  private readonly budgets: PodBudgets;
  private readonly leaving: Map<string | undefined, Pod[]>;

  constructor(
    private readonly step: DisruptiveStep,
    private readonly facts: Situation & WorkerFacts,
  ) {
    const { pods = [], disruptionBudgets = [] } = facts.cluster ?? {};
    const leaving = pods.filter((pod) => mustLeave(pod, step.disruption));
    this.settings = drainSettingsOf(facts.resource);
    this.budgets = new PodBudgets(disruptionBudgets);
    this.leaving = groupBy(leaving, ({ nodeName }) => nodeName);
  }

  /** Lower scores go first. An instance with no Node runs no pod. */
  effortToEmpty(node?: Node): (number | boolean)[] {
    const pods = this.movableOn(node);
    return [
      node !== undefined,
      pods.length > 0 && (node?.ready ?? false),
      pods.some(isEssential),
      pods.some((pod) => this.whyPodStays(pod)),
      pods.length > 0,
      node?.ready ?? false,
      !node?.unschedulable,
      pods.length,
      sumOf(pods, ({ shape }) => shape.requests.cpu ?? 0),
    ];
  }

  whyStays(node: Node): string | undefined {
    const { cluster, resource, now } = this.facts;
    if (!cluster) return `the pods of node ${node.name} have yet to be read`;
    const refusal = refusalAfterDrains(this.step.id, resource);
    if (refusal && this.movableOn(node).length > 0) {
      return `Google refused the request after each drain, so node ${node.name} is not drained again until the spec changes. ${refusal.message.replace(/\.$/, '')}`;
    }
    if (this.settings.force) return undefined;
    // A node that the spec itself does away with goes whatever it is marked.
    const heedsMarks = ['shrink', 'roll'].includes(this.step.disruption.kind);
    const why =
      (heedsMarks ? nodeMark(node)?.reason : undefined) ??
      this.movableOn(node)
        .map((pod) => this.whyPodStays(pod, node.ready))
        .find(Boolean) ??
      undoneReason(this.leaving.get(node.name) ?? [], { resource, cluster, now });
    return why && `node ${node.name} stays because ${why}`;
  }

  whyNotTogether(nodes: Node[], { needsRoom = false } = {}): string | undefined {
    const { settings, step } = this;
    const { cluster, resource, now, podName } = this.facts;
    if (!cluster || nodes.length === 0) return undefined;
    const names = new Set<string | undefined>(nodes.map(({ name }) => name));
    const pods = cluster.pods.filter(
      (pod) => !names.has(pod.nodeName) || mustLeave(pod, step.disruption),
    );
    const runsWorker = pods.some(({ name, nodeName }) => name === podName && names.has(nodeName));
    const isSchedulable = ({ name, ready, unschedulable }: Node): boolean =>
      ready && !unschedulable && !names.has(name);
    if (runsWorker && !cluster.nodes.some(isSchedulable)) return WORKER_HAS_NO_NODE;
    const blocker = whyDrainCannotFinish({ ...cluster, pods }, nodes, { now, settings, needsRoom });
    if (blocker ?? settings.force) return blocker?.reason;
    // A budget does not yet count the pods of nodes that we have just deleted.
    const going = cluster.nodes.filter(
      (node) => names.has(node.name) || isCordonedBy(node, resource),
    );
    const stopped = going
      .flatMap(({ name }) => this.leaving.get(name) ?? [])
      .filter((pod) => isRunning(pod) && !pod.mirror && (!isEvicted(pod) || toleratesDrain(pod)));
    return this.budgets.lossOf(stopped)?.reason;
  }

  /** On a dead node no pod runs, so only a budget can keep one there. */
  private whyPodStays(pod: Pod, isAlive = true): string | undefined {
    const { facts, settings, step } = this;
    // Nothing says where else a device could be had, and a shrink has other nodes to choose from.
    const device = step.disruption.kind === 'shrink' ? deviceClaim(pod) : undefined;
    const protection = isAlive ? (podProtection(pod, facts.now, settings) ?? device) : undefined;
    return (protection ?? this.budgets.refusal(pod))?.reason;
  }

  private movableOn(node?: Node): Pod[] {
    return node ? (this.leaving.get(node.name) ?? []).filter(isMovable) : [];
  }
}
