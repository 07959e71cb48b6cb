// What keeps nodes that would otherwise go or be replaced, and what a person can do about it.
import { Label } from '../api/names.js';
import { ensure, groupBy, sortBy, sumOf, uniqBy } from '../collections.js';
import { podBlocker } from '../drain/can-finish.js';
import { isRunning } from '../drain/drained-pods.js';
import { allowedOfferings, type Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import { toCents } from '../fleet/offering.js';
import type { World } from '../forecast/cluster-forecast.js';
import { Predictor } from '../forecast/prediction.js';
import { PodBudgets } from '../scale-down/pod-budgets.js';
import { nodeMark, nodeRestriction } from '../scale-down/protection.js';
import { remedyFor } from '../scale-down/remedies.js';
import { drainSettings, removalSettings } from '../scale-down/settings.js';
import type { Verdict } from '../scale-down/verdicts.js';
import type { Node, Pod } from '../scheduling/cluster.js';
import { isWorthMoving } from '../scheduling/pod.js';
import type { Shape } from '../scheduling/shape.js';
import { selectsNode } from '../scheduling/simulated-node.js';
import { idleCostOf, isAccelerator } from './allocation.js';
import type { Settled } from './settle.js';
import { workloadOf } from './workloads.js';

export interface Obstacle {
  code: string;
  /** The workload that is to blame, if one is. */
  workload?: string;
  /** Why the first of the nodes stays. */
  reason: string;
  fix: string;
  nodes: string[];
  /** The price of those nodes, and the part of it that no pod requests. */
  monthlyCost: number;
  idleMonthlyCost: number;
}

type Cause = Pick<Obstacle, 'code' | 'workload' | 'reason'>;

/** These are for causes that `plan` does not count as blockers, since the pods may need them. */
const FIXES: Record<string, string> = {
  NodeSelector:
    "drop the selector, or select a label of your own in place of the pool's name or the type",
  Affinity: 'loosen the anti-affinity or the spread, or run fewer replicas',
  MinNodes: 'lower spec.minNodes on the NodeGroup',
  Headroom: 'lower spec.headroom on the NodeGroup',
};
/** The verdicts that only a simulation can give. The other causes are found here, each of them. */
const FROM_VERDICTS = ['Affinity', 'Preference', 'DeviceClaim', 'MinNodes', 'Headroom'];

/** Those that keep the most idle room come first. A node is listed under every cause that keeps it. */
export function obstaclesOf({ world, plan }: Settled): Obstacle[] {
  const { cluster, fleet } = world;
  const nodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  const podsOn = groupBy(cluster.pods.filter(isRunning), ({ nodeName }) => nodeName);
  const verdicts = new Map(plan.verdicts.map((verdict) => [verdict.machine, verdict]));
  const causes = new Causes(world);
  const found = fleet.machines.flatMap((machine) => {
    const node = nodes.get(machine.nodeName ?? '')!;
    const pods = podsOn.get(node.name) ?? [];
    const { spec } = fleet.groups.find(({ key }) => key === machine.group)!;
    const price = machine.monthlyPrice;
    const idle = idleCostOf([{ price, allocatable: node.allocatable, pods }]);
    const hard = [...causes.ofNode(node), ...causes.ofPods(pods, spec)];
    const isWasteful = idle >= removalSettings(spec).minMonthlySavings;
    const soft = isWasteful
      ? [...causes.ofSelectors(pods, machine), ...causes.ofVerdict(verdicts.get(machine.key))]
      : [];
    return uniqBy([...hard, ...soft], keyOf).map((cause) => ({
      cause,
      node: node.name,
      price,
      idle,
    }));
  });
  const obstacles = [...groupBy(found, ({ cause }) => keyOf(cause)).values()].map(
    (kept): Obstacle => {
      const { cause } = kept[0]!;
      return {
        ...cause,
        fix: FIXES[cause.code] ?? remedyFor(cause.code) ?? '',
        nodes: kept.map(({ node }) => node).sort(),
        monthlyCost: toCents(sumOf(kept, ({ price }) => price)),
        idleMonthlyCost: toCents(sumOf(kept, ({ idle }) => idle)),
      };
    },
  );
  return sortBy(obstacles, [(one) => -one.idleMonthlyCost, (one) => -one.monthlyCost, keyOf]);
}

function keyOf({ code, workload }: Cause): string {
  return `${code} ${workload}`;
}

class Causes {
  private readonly budgets: PodBudgets;
  /** One node of each offering on sale. */
  private readonly onSale: Node[];
  private readonly podsByKey: Map<string, Pod>;
  private readonly typesByShape = new Map<Shape, Set<string | undefined>>();

  constructor(private readonly world: World) {
    const predictor = new Predictor(world.cluster);
    this.budgets = new PodBudgets(world.cluster.disruptionBudgets);
    this.podsByKey = new Map(world.cluster.pods.map((pod) => [pod.key, pod]));
    this.onSale = world.fleet.groups.flatMap((group) =>
      allowedOfferings(group).map((offering) => predictor.node({ group, offering }, '')),
    );
  }

  ofNode(node: Node): Cause[] {
    const cordon = node.unschedulable
      ? { code: 'ProtectedNode', reason: 'someone has cordoned it' }
      : undefined;
    const blocker = nodeMark(node) ?? cordon ?? nodeRestriction(node, this.world.now);
    return blocker
      ? [{ code: blocker.code, reason: `node ${node.name} stays, as ${blocker.reason}` }]
      : [];
  }

  ofPods(pods: Pod[], spec: Group['spec']): Cause[] {
    const rules = { now: this.world.now, settings: drainSettings(spec), budgets: this.budgets };
    return pods.flatMap((pod) => {
      const blocker = podBlocker([pod], rules);
      return blocker
        ? { code: blocker.code, reason: blocker.reason, workload: workloadOf(pod) }
        : [];
    });
  }

  /** A verdict names the pod that is to blame only in its reason. */
  ofVerdict(verdict: Verdict | undefined): Cause[] {
    if (!verdict || !FROM_VERDICTS.includes(verdict.code)) return [];
    const { code, reason } = verdict;
    const pod = this.podsByKey.get(/\bpod ([\w./-]+)/.exec(reason)?.[1] ?? '');
    return [{ code, reason, ...(pod && { workload: workloadOf(pod) }) }];
  }

  /** A pod that needs an accelerator has few machine types to choose from in any case. */
  ofSelectors(pods: Pod[], { grant, offering }: Machine): Cause[] {
    const isPinned = (pod: Pod): boolean =>
      isWorthMoving(pod) &&
      !Object.keys(pod.shape.requests).some(isAccelerator) &&
      this.selectsOneType(pod.shape);
    return pods.filter(isPinned).map((pod) => ({
      code: 'NodeSelector',
      reason: `pod ${pod.key} selects no other machine type than ${grant?.machineType ?? offering}`,
      workload: workloadOf(pod),
    }));
  }

  private selectsOneType(shape: Shape): boolean {
    if (!shape.nodeSelector && !shape.nodeAffinity) return false;
    const typesOf = (nodes: Node[]): Set<string | undefined> =>
      new Set(nodes.map(({ labels }) => labels[Label.instanceType]));
    const types = ensure(this.typesByShape, shape, () =>
      typesOf(this.onSale.filter((node) => selectsNode(shape, node))),
    );
    return (
      types.size <= 1 && this.onSale.some(({ labels }) => !types.has(labels[Label.instanceType]))
    );
  }
}
