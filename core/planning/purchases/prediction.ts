// What a machine will look like to the scheduler once it has started.
import { groupLabels } from '../../fleet/node-template.js';
import { Label } from '../../resources/names.js';
import type { Taint } from '../../resources/object.js';
import type { Cluster } from '../../scheduling/cluster.js';
import type { Node } from '../../scheduling/node.js';
import type { Labels } from '../../scheduling/objects.js';
import { isExtended, toResources } from '../../scheduling/quantity.js';
import { isHoldTaint, isStartupTaint } from '../../scheduling/taints.js';
import type { Choice } from './caps.js';

const KUBELET_LABELS = { 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' };
const STATUS_TAINT = 'status-taint.cluster-autoscaler.kubernetes.io/';
const DEFAULT_PODS = 110;
/** Until a node has joined, a disk that the offering does not state is taken to be big enough. */
const UNKNOWN_DISK = 2 ** 50;

export class Predictor {
  /** The labels under which CSI drivers repeat a node's zone. */
  private readonly zoneKeys: string[];
  /** The lowest limit that each driver has on any node. */
  private readonly lowestLimits: Record<string, number> = {};

  constructor({ csiNodes, volumes, storageClasses }: Cluster) {
    const terms = [
      ...volumes.flatMap(({ reach }) => reach.flat()),
      ...storageClasses.flatMap(({ allowedTopologies }) => allowedTopologies ?? []),
    ];
    const keys = new Set([
      ...csiNodes.flatMap(({ topologyKeys }) => topologyKeys),
      ...terms.flatMap(({ matchExpressions }) => matchExpressions?.map(({ key }) => key) ?? []),
    ]);
    this.zoneKeys = [...keys].filter((key) => key.endsWith('/zone'));
    for (const [driver, limit] of csiNodes.flatMap(({ limits }) => Object.entries(limits))) {
      this.lowestLimits[driver] = Math.min(limit, this.lowestLimits[driver] ?? limit);
    }
  }

  node(choice: Choice): Node {
    const { group, offering } = choice;
    const learned = learnedOf(choice);
    const zone = offering.zone ?? offering.labels?.[Label.zone] ?? learned?.labels?.[Label.zone];
    const allocatable = {
      pods: DEFAULT_PODS,
      'ephemeral-storage': UNKNOWN_DISK,
      ...toResources({ ...offering.allocatable, ...learned?.allocatable }),
    };
    const labels: Labels = {
      ...KUBELET_LABELS,
      ...learned?.labels,
      ...(zone && Object.fromEntries(this.zoneKeys.map((key) => [key, zone]))),
      ...offering.labels,
      ...groupLabels(group, offering),
    };
    const taints = [...(offering.taints ?? []), ...(group.spec.taints ?? [])].filter(
      (taint) => !passes(taint, group.spec.startupTaints) && !taint.key.startsWith(STATUS_TAINT),
    );
    const blank = { name: '', uid: '', annotations: {}, unschedulable: false, createdAt: 0 };
    const node = { ...blank, labels, taints, capacity: allocatable, allocatable, ready: true };
    return renamed(node, `${group.key}/${offering.id}`);
  }

  attachLimits(choice: Choice): Record<string, number> {
    return { ...this.lowestLimits, ...learnedOf(choice)?.attachLimits };
  }

  /** A Node that has registered, with what it has yet to get and without what it will lose. */
  finished(node: Node, choice: Choice): Node {
    const predicted = this.node(choice);
    const allocatable = { ...(node.allocatable.cpu ? node : predicted).allocatable };
    for (const [name, amount] of Object.entries(predicted.allocatable)) {
      if (isExtended(name)) allocatable[name] ||= amount;
    }
    const labels = {
      ...renamed(predicted, node.name).labels,
      ...node.labels,
      ...groupLabels(choice.group, choice.offering),
    };
    const { taints } = started(node, choice.group.spec.startupTaints);
    return { ...node, ready: true, allocatable, labels, taints: [...taints, ...predicted.taints] };
  }
}

export function renamed(node: Node, name: string): Node {
  return { ...node, name, labels: { ...node.labels, [Label.hostname]: name } };
}

export function started(node: Node, startupTaints?: Taint[]): Node {
  return { ...node, taints: node.taints.filter((taint) => !passes(taint, startupTaints)) };
}

function passes(taint: Taint, startupTaints: Taint[] | undefined): boolean {
  return isHoldTaint(taint) || isStartupTaint(taint, startupTaints);
}

type Learned = NonNullable<Choice['group']['status']['learned']>[number];

function learnedOf({ group, offering }: Choice): Learned | undefined {
  return group.status.learned?.find((entry) => entry.offering === offering.id);
}
