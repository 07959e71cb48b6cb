// A stand-in for kube-scheduler: the filters of core/scheduling, its scores, and preemption.
import { Label } from '../core/api/names.js';
import { maxBy, minBy, sortBy } from '../core/collections.js';
import { dependsOnOrder } from '../core/forecast/placement.js';
import { isMovable, type Pod } from '../core/scheduling/pod.js';
import type { SimulatedNode } from '../core/scheduling/simulated-node.js';
import { Simulation } from '../core/scheduling/simulation.js';
import { replicaKey } from '../core/scheduling/untried.js';
import { chance } from './chance.js';
import { Timer } from './clock.js';
import type { MemoryCluster } from './cluster.js';
import { withHoldTolerations } from './holds.js';
import { scoreNodes } from './scores.js';
import type { Workloads } from './workloads.js';

export class Scheduler {
  /** A pod that is bound may be what an affinity or a spread waits for, or may end a nomination. */
  private mayBindingHelp = false;

  constructor(
    private readonly cluster: MemoryCluster,
    private readonly workloads: Workloads,
    private readonly seed: number,
  ) {
    const { clock, pods, nodes } = cluster;
    const timer = new Timer(clock, () => this.scheduleAll());
    pods.onChange((before, after) => {
      if (!before || !after || before.toleratedHolds !== after.toleratedHolds)
        timer.runBy(clock.now);
      else if (before.nodeName !== after.nodeName && this.mayBindingHelp) timer.runBy(clock.now);
    });
    nodes.onChange(() => timer.runBy(clock.now));
  }

  private scheduleAll(): void {
    const { pods, clock } = this.cluster;
    const isWaiting = (pod: Pod): boolean => !pod.nodeName && !pod.gated && isMovable(pod);
    if (!pods.all().some(isWaiting)) return;
    const all = pods.all().map(withHoldTolerations);
    const waiting = all.filter(isWaiting);
    this.mayBindingHelp = waiting.some((pod) => dependsOnOrder(pod) || pod.nominatedNodeName);
    const simulation = Simulation.of({ ...this.cluster.snapshot(), pods: all });
    const refused = new Set<string>();
    for (const pod of sortBy(waiting, [({ priority }) => -priority])) {
      const isHopeless = !pod.nominatedNodeName && refused.has(replicaKey(pod));
      const simNode = isHopeless ? undefined : chooseNode(simulation, pod, this.seed);
      if (simNode) {
        simulation.place(pod, simNode);
        this.bindVolumes(pod, simNode);
        this.workloads.start(pod, simNode.name);
        continue;
      }
      const nominatedNodeName = isHopeless ? undefined : this.preemptFor(simulation, pod);
      if (!nominatedNodeName) refused.add(replicaKey(pod));
      if (pod.unschedulableAt === undefined || nominatedNodeName !== pod.nominatedNodeName) {
        pods.update(pod, { unschedulableAt: pod.unschedulableAt ?? clock.now, nominatedNodeName });
      }
    }
  }

  /** Evicts the fewest pods of lower priority that make room on one node, and returns its name. */
  private preemptFor(simulation: Simulation, pod: Pod): string | undefined {
    const choices = simulation.nodes().flatMap((simNode) => {
      const victims = victimsOn(simulation, simNode, pod);
      return victims ? { simNode, victims } : [];
    });
    const best = minBy(choices, ({ victims }) => victims.filter(isMovable).length);
    for (const victim of best?.victims ?? []) this.workloads.evict(victim, 'Preemption');
    best?.simNode.nominees.push(pod);
    return best?.simNode.name;
  }

  /** A new volume is made in the zone of its first pod, and keeps later pods in that zone. */
  private bindVolumes({ namespace, claims: names }: Pod, { node }: SimulatedNode): void {
    const { claims, volumes } = this.cluster;
    const zone = node.labels[Label.zone];
    for (const claim of names.map((name) => claims.get(`${namespace}/${name}`))) {
      if (!claim || claim.volumeName || !zone) continue;
      const inZone = { matchExpressions: [{ key: Label.zone, operator: 'In', values: [zone] }] };
      const name = claim.key;
      const { storageClasses } = this.cluster.snapshot();
      const driver = storageClasses.find((one) =>
        claim.storageClass === undefined ? one.isDefault : one.name === claim.storageClass,
      )?.provisioner;
      volumes.set({
        ...claim,
        name,
        driver,
        labels: {},
        available: false,
        topologyTerms: [[inZone]],
      });
      claims.update(claim, { volumeName: name });
    }
  }
}

/** The pod's nominated node if it fits there, and otherwise the feasible node with the best score. */
function chooseNode(simulation: Simulation, pod: Pod, seed: number): SimulatedNode | undefined {
  const nominated = simulation.node(pod.nominatedNodeName ?? '');
  if (nominated && simulation.fits(pod, nominated)) return nominated;
  const feasible = simulation.nodes().filter((simNode) => simulation.fits(pod, simNode));
  if (feasible.length <= 1) return feasible[0];
  const scores = scoreNodes(simulation, pod, feasible);
  const highest = maxBy(scores, Number);
  const best = feasible.filter((_, at) => scores[at] === highest);
  return best[Math.floor(chance(seed, `node for ${pod.uid}`) * best.length)];
}

/** Undefined if the pod would not fit even with all pods of lower priority gone. */
function victimsOn(simulation: Simulation, simNode: SimulatedNode, pod: Pod): Pod[] | undefined {
  const lower = [...simNode.pods].filter((other) => other.priority < pod.priority && !other.daemon);
  // The scheduler preempts no pod for its devices.
  if (lower.length === 0 || simNode.whyNoDevices(simulation.podClasses.of(pod))) return undefined;
  const mark = simulation.checkpoint();
  const victims: Pod[] = [];
  for (const victim of sortBy(lower, [isMovable, 'priority'])) {
    if (simulation.fits(pod, simNode)) break;
    simulation.unplace(victim);
    victims.push(victim);
  }
  const fits = simulation.fits(pod, simNode);
  simulation.rollback(mark);
  return fits ? victims : undefined;
}
