// What a machine will look like to the scheduler once it has started.
import { Label } from '../api/names.js';
import type { Taint } from '../api/object.js';
import { copyOf, memoized } from '../collections.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import { aliasedLabels } from '../fleet/label-aliases.js';
import { groupLabels } from '../fleet/node-template.js';
import { KUBELET_LABELS } from '../fleet/requirements.js';
import type { Cluster, CsiNode } from '../scheduling/cluster.js';
import type { Node } from '../scheduling/node.js';
import type { Labels, Quantities } from '../scheduling/objects.js';
import { isExtended, toResources, type Resources } from '../scheduling/quantity.js';
import { isHoldTaint, isStartupTaint } from '../scheduling/taints.js';
import type { Choice } from './caps.js';
import { awaitedDevices, devicesDueBy, expectedDevicesOf } from './expected-devices.js';
import { choiceOf } from './option.js';
import { driversDueBy, TopologyLabels } from './topology-labels.js';

/** Kubelets also set these labels under their beta names, which older charts select. */
const OLD_LABELS = Object.keys(KUBELET_LABELS).map((key) => [`beta.${key}`, key] as const);
const STATUS_TAINT = 'status-taint.cluster-autoscaler.kubernetes.io/';

/** Until a node has joined, a disk that the offering does not state is taken to be big enough. */
const DEFAULTS: Resources = { pods: 110, 'ephemeral-storage': 2 ** 50 };

export type Learned = NonNullable<Group['status']['learned']>[number];

/** Every decision predicts a node for every offering, and these seldom change. */
const resourcesOf = memoized((quantities: Quantities) => toResources(quantities));

interface Awaited {
  node: Node;
  attachLimits: Record<string, number>;
  deadline: number;
  /** Some volume cannot be used on the node until then. */
  blocksVolumes: boolean;
}

export class Predictor {
  private readonly topology: TopologyLabels;
  /** The nodes on which a CSI driver has registered. */
  private readonly withDriver: Set<string>;
  private readonly lowestLimits: Record<string, number>;
  private readonly slices: Cluster['resourceSlices'];

  constructor(cluster: Cluster) {
    const { csiNodes } = cluster;
    this.slices = cluster.resourceSlices;
    this.topology = new TopologyLabels(cluster);
    this.withDriver = new Set(csiNodes.filter(hasDriver).map(({ name }) => name));
    this.lowestLimits = lowestAttachLimits(csiNodes);
  }

  node(choice: Choice, name: string): Node {
    const { group, offering } = choice;
    const learned = learnedOf(choice);
    const measured = learned?.allocatable && resourcesOf(learned.allocatable);
    const allocatable = merged(DEFAULTS, resourcesOf(offering.allocatable), measured);
    const taints = [...(offering.taints ?? []), ...(group.spec.taints ?? [])].filter(
      (taint) =>
        !isTemporary(taint, group.spec.startupTaints) && !taint.key.startsWith(STATUS_TAINT),
    );
    return {
      name,
      uid: name,
      labels: this.labels(choice, name),
      annotations: {},
      taints,
      unschedulable: false,
      capacity: allocatable,
      allocatable,
      ready: true,
      createdAt: 0,
      expectedDevices: expectedDevicesOf(choice),
    };
  }

  attachLimits(choice: Choice): Record<string, number> {
    return merged(this.lowestLimits, choice.offering.attachLimits, learnedOf(choice)?.attachLimits);
  }

  /**
   * A serving machine's node with the labels that its CSI drivers have yet to give it, for as long
   * as they may take. Undefined if it awaits none.
   */
  awaitingDrivers(machine: Machine, group: Group, node: Node, now: number): Awaited | undefined {
    const deadline = driversDueBy(machine, node, now);
    if (deadline <= now) return undefined;
    const choice = choiceOf(machine, group);
    const late = this.lateLabels(node, choice);
    const keys = Object.keys(late);
    if (keys.length === 0) return undefined;
    return {
      node: copyOf(node, { labels: { ...node.labels, ...late } }),
      attachLimits: this.attachLimits(choice),
      deadline,
      blocksVolumes: keys.some((key) => this.topology.required.has(key)),
    };
  }

  /** A registered Node with the devices that its drivers have yet to publish. Undefined if it awaits none. */
  awaitingDevices(
    choice: Choice,
    node: Node,
    now: number,
  ): Pick<Awaited, 'node' | 'deadline'> | undefined {
    const expectedDevices = awaitedDevices(choice, node, this.slices, now);
    if (expectedDevices.length === 0) return undefined;
    return { node: copyOf(node, { expectedDevices }), deadline: devicesDueBy(node, now) };
  }

  /**
   * Whether a CSI driver has registered on the node. An empty CSINode does not count, because the
   * kubelet creates one before any driver runs.
   */
  hasDriver({ name }: Node): boolean {
    return this.withDriver.has(name);
  }

  /** A registered Node as it will be once started, with all of its labels and devices. */
  finished(node: Node, choice: Choice): Node {
    const predicted = this.node(choice, node.name);
    const allocatable = { ...(node.allocatable.cpu ? node : predicted).allocatable };
    for (const [name, amount] of Object.entries(predicted.allocatable)) {
      if (isExtended(name)) allocatable[name] ||= amount;
    }
    const { group, offering } = choice;
    const labels = { ...predicted.labels, ...node.labels, ...groupLabels(group, offering) };
    const { taints } = started(node, group.spec.startupTaints);
    return copyOf(node, {
      ready: true,
      allocatable,
      labels,
      taints: [...taints, ...predicted.taints],
    });
  }

  private labels(choice: Choice, name: string): Labels {
    const { group, offering } = choice;
    const learned = learnedOf(choice);
    const zone = offering.zone ?? offering.labels?.[Label.zone] ?? learned?.labels?.[Label.zone];
    const labels = merged(
      KUBELET_LABELS,
      this.topology.ofNeighbours(group, zone),
      learned?.labels,
      zone ? this.topology.ofZone(zone) : undefined,
      offering.labels,
      // A driver's label, as seen on a node of this size, outweighs the provider's guess at it.
      learned?.labels &&
        labelsWhere(learned.labels, (key) => this.topology.has(key) && key !== Label.zone),
      groupLabels(group, offering),
    );
    labels[Label.hostname] = name;
    for (const [old, key] of OLD_LABELS) labels[old] = labels[key]!;
    return Object.assign(labels, aliasedLabels(labels, group.spec.labelAliases));
  }

  /** The labels that a CSI driver is expected to put on a machine's node, and has not yet. */
  private lateLabels(node: Node, choice: Choice): Labels {
    // On the first node, no CSINode says yet which of the offering's labels are the driver's.
    const isFirst = this.withDriver.size === 0 && choice.offering.attachLimits !== undefined;
    if (!isFirst && this.topology.isEmpty()) return {};
    const isLate = (key: string): boolean =>
      this.topology.has(key) || (isFirst && key in (choice.offering.labels ?? {}));
    return labelsWhere(
      this.labels(choice, node.name),
      (key) => !(key in node.labels) && isLate(key),
    );
  }
}

/** The lowest limit that each driver has on any of the nodes. */
export function lowestAttachLimits(csiNodes: CsiNode[]): Record<string, number> {
  const lowest: Record<string, number> = {};
  for (const [driver, limit] of csiNodes.flatMap(({ limits }) => Object.entries(limits))) {
    lowest[driver] = Math.min(limit, lowest[driver] ?? limit);
  }
  return lowest;
}

export function renamed(node: Node, name: string): Node {
  return copyOf(node, { name, labels: { ...node.labels, [Label.hostname]: name } });
}

/** This is several times faster than object spreads, which matters with thousands of offerings. */
function merged<T>(...layers: (Record<string, T> | undefined)[]): Record<string, T> {
  const result: Record<string, T> = {};
  for (const layer of layers) Object.assign(result, layer);
  return result;
}

function labelsWhere(labels: Labels, isWanted: (key: string) => boolean): Labels {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => isWanted(key)));
}

function hasDriver({ limits, topologyKeys }: CsiNode): boolean {
  return topologyKeys.length > 0 || Object.keys(limits).length > 0;
}

/** The node without its start-up taints and our hold. */
export function started(node: Node, startupTaints?: Taint[]): Node {
  const taints = node.taints.filter((taint) => !isTemporary(taint, startupTaints));
  return taints.length === node.taints.length ? node : copyOf(node, { taints });
}

function isTemporary(taint: Taint, startupTaints: Taint[] | undefined): boolean {
  return isHoldTaint(taint) || isStartupTaint(taint, startupTaints);
}

function learnedOf({ group, offering }: Choice): Learned | undefined {
  return group.status.learned?.find(
    (entry) => entry.offering === offering.id && entry.template === offering.template,
  );
}
