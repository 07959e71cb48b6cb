// Measures a group's joined nodes, to predict its next node better than the offering alone does.
import { Label } from '../api/names.js';
import type { NodeGroupStatus } from '../api/node-group.js';
import { compareText, groupBy, sortBy, sumOf } from '../collections.js';
import { isOursToUpdate, type Group } from '../fleet/group.js';
import { countsTowardSize, type Machine } from '../fleet/machine.js';
import { answersTo } from '../fleet/offering.js';
import { isSameJson } from '../json.js';
import type { Cluster } from '../scheduling/cluster.js';
import { isUsable, type Node } from '../scheduling/node.js';
import type { Labels } from '../scheduling/objects.js';
import { holdsResources } from '../scheduling/pod.js';
import { toQuantity, toResources } from '../scheduling/quantity.js';
import { SECOND } from '../time.js';
import type { World } from './cluster-forecast.js';
import { learnDevices } from './expected-devices.js';
import { nodeOf } from './expected-nodes.js';
import { choiceOf } from './option.js';
import { lowestAttachLimits, type Learned } from './prediction.js';
import { driversDueBy, sharedValue, TopologyLabels } from './topology-labels.js';
import { findUnhelpful, type Joined } from './unhelpful.js';

export type LearnedStatus = Required<Pick<NodeGroupStatus, 'learned' | 'unhelpful'>>;

interface Context {
  group: Group;
  /** The cluster with only its static pods. */
  cluster: Cluster;
  topology: TopologyLabels;
  /** The previous entry for this size, while its nodes' CSI drivers may still be starting. */
  earlier?: Learned;
}

/**
 * Labels that come with the machine, besides those that a CSINode names. Other labels are not
 * learned, as they may come from a person or from an earlier spec.
 */
const MACHINE_LABEL =
  /^((beta\.|topology\.|failure-domain\.beta\.|(feature\.)?node\.)?kubernetes\.io|cloud\.google\.com|([a-z0-9.-]+\.)?gke\.io|nvidia\.com|topology\.[a-z.-]+)\/|^projectcalico\.org\/ds-ready$/;
const NOT_LEARNED: string[] = [Label.hostname, Label.instanceType, Label.excludeFromLoadBalancers];
/** A boot time that has moved by less than this share is not worth a write. */
const BOOT_TOLERANCE = 0.2;

/** The group's new `status.learned` and `status.unhelpful`. Unchanged facts give equal values. */
export function learn(
  group: Group,
  machines: Machine[],
  cluster: Cluster,
  now: number,
): LearnedStatus {
  const nodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  const registered = machines
    .filter((machine) => machine.group === group.key && countsTowardSize(machine))
    .flatMap((machine) => {
      const node = nodeOf(machine, nodes);
      const { offering } = choiceOf(machine, group);
      // A node from before its offering changed says nothing about the next one.
      const isTypical = machine.grant?.template === offering.template;
      return node && isTypical ? { machine, node, offering } : [];
    });
  const joined = registered.filter(({ node, offering }) => isUsable(node, group, offering, now));
  const bySize = groupBy(joined, ({ offering }) => offering.id);
  const statics = cluster.pods.filter((pod) => pod.mirror && holdsResources(pod));
  const topology = new TopologyLabels(cluster);
  const isSold = (id: string): boolean =>
    group.catalogue.length === 0 || group.catalogue.some((offering) => answersTo(offering, id));
  const known = [
    ...(group.status.learned ?? []).filter(
      ({ offering }) => !bySize.has(offering) && isSold(offering),
    ),
    ...[...bySize].map(([offering, same]) => {
      const template = same[0]?.machine.grant?.template;
      // What was learned of drivers holds until they have had time to register on these nodes.
      const isEarly = same.every(({ machine, node }) => now < driversDueBy(machine, node, now));
      const earlier = group.status.learned?.find(
        (entry) => isEarly && entry.offering === offering && entry.template === template,
      );
      const context = { group, cluster: { ...cluster, pods: statics }, topology, earlier };
      const before = group.status.learned?.find((entry) => entry.offering === offering);
      const bootSeconds = usualBoot(same, before?.bootSeconds);
      const devices = learnDevices(
        same.map(({ node }) => node),
        cluster.resourceSlices,
        (before?.template === template && before?.devices) || [],
        now,
      );
      return {
        offering,
        template,
        ...measure(same, context),
        ...(devices.length > 0 && { devices }),
        ...(bootSeconds && { bootSeconds }),
      };
    }),
  ];
  const unmeasured = registered.filter(({ offering }) => !bySize.has(offering.id));
  const learned = sortBy(withShortfalls(known, unmeasured), ['offering']);
  const updated = { ...group, status: { ...group.status, learned } };
  return { learned, unhelpful: findUnhelpful(joined, updated, cluster, now) };
}

/**
 * A Node reports its allocatable long before it is usable. If that is less than predicted, its pods
 * are planned again at once, and must not get the same size.
 */
function withShortfalls(known: Learned[], registered: Joined[]): Learned[] {
  const bySize = new Map(known.map((entry) => [entry.offering, entry]));
  for (const { node, offering } of registered) {
    const { id, template } = offering;
    const before = bySize.get(id);
    const entry = before?.template === template ? before : undefined;
    const expected = toResources({ ...offering.allocatable, ...entry?.allocatable });
    const less: Record<string, string> = {};
    for (const resource of ['cpu', 'memory']) {
      const amount = node.allocatable[resource];
      if (amount && amount < (expected[resource] ?? 0))
        less[resource] = toQuantity(resource, amount);
    }
    if (Object.keys(less).length === 0) continue;
    const allocatable = { ...entry?.allocatable, ...less };
    bySize.set(id, { ...entry, offering: id, template, allocatable });
  }
  return [...bySize.values()];
}

/**
 * Applies `learn` at once, as waiting for the status would repeat a wrong purchase. `learned` has an
 * entry for each group whose joined nodes have shown something new.
 */
export function withLearnedStatus({ cluster, fleet, now }: World): {
  world: World;
  learned: Map<string, LearnedStatus>;
} {
  const learned = new Map<string, LearnedStatus>();
  const groups = fleet.groups.map((group) => {
    if (!isOursToUpdate(group)) return group;
    const lessons = learn(group, fleet.machines, cluster, now);
    const known = { learned: group.status.learned ?? [], unhelpful: group.status.unhelpful ?? [] };
    if (isSameJson(known, lessons)) return group;
    learned.set(group.key, lessons);
    return { ...group, status: { ...group.status, ...lessons } };
  });
  return { world: { cluster, now, fleet: { ...fleet, groups } }, learned };
}

/** The median, so that one boot that was held up does not count. An adopted machine's is unknown. */
function usualBoot(joined: Joined[], known: number | undefined): number | undefined {
  const boots = joined.flatMap(({ machine: { grant, createdAt, readyAt = createdAt } }) => {
    const wasBought = grant !== undefined && grant.plan !== 'adopted';
    return wasBought && readyAt > createdAt ? Math.ceil((readyAt - createdAt) / SECOND) : [];
  });
  const median = boots.sort((a, b) => a - b)[Math.floor((boots.length - 1) / 2)];
  if (median === undefined || known === undefined) return median ?? known;
  return Math.abs(median - known) > known * BOOT_TOLERANCE ? median : known;
}

/** The least that any of the nodes offers, after its static pods. Taints come from the spec. */
function measure(joined: Joined[], context: Context): Omit<Learned, 'offering'> {
  const { cluster, earlier } = context;
  const nodes = joined.map(({ node }) => node);
  const names = new Set(nodes.map(({ name }) => name));
  const staticsOn = groupBy(cluster.pods, ({ nodeName }) => nodeName);
  const usable = ({ name, allocatable }: Node, resource: string): number => {
    const taken = sumOf(staticsOn.get(name) ?? [], ({ shape }) =>
      resource === 'pods' ? 1 : (shape.requests[resource] ?? 0),
    );
    return Math.max(0, (allocatable[resource] ?? 0) - taken);
  };
  const resources = new Set(nodes.flatMap(({ allocatable }) => Object.keys(allocatable)));
  const allocatable = [...resources].sort().map((resource): [string, string] => {
    const least = Math.min(...nodes.map((node) => usable(node, resource)));
    return [resource, toQuantity(resource, least)];
  });
  const csiNodes = cluster.csiNodes.filter(({ name }) => names.has(name));
  const limits = { ...earlier?.attachLimits, ...lowestAttachLimits(csiNodes) };
  const labels = sharedLabels(joined, context);
  return {
    allocatable: Object.fromEntries(allocatable),
    ...(Object.keys(labels).length > 0 && { labels }),
    ...(Object.keys(limits).length > 0 && { attachLimits: limits }),
  };
}

function sharedLabels(joined: Joined[], { group, topology, earlier }: Context): Labels {
  const nodes = joined.map(({ node }) => node);
  const zoned = joined.some(({ machine }) => machine.zone !== undefined);
  const valueOf = (key: string): string | undefined => {
    if (MACHINE_LABEL.test(key) && !topology.keys.has(key)) {
      return zoned && key.endsWith('/zone') ? undefined : sharedValue(key, nodes);
    }
    // Nodes that the driver has not labelled yet are ignored.
    const labelled = nodes.filter(({ labels }) => key in labels);
    if (labelled.length === 0) return earlier?.labels?.[key];
    return zoned && topology.variesByZone(key) ? undefined : sharedValue(key, labelled);
  };
  const ofMachine = Object.keys(nodes[0]?.labels ?? {}).filter((key) => MACHINE_LABEL.test(key));
  const keys = new Set([...ofMachine, ...topology.keys, ...Object.keys(earlier?.labels ?? {})]);
  const shared = [...keys]
    .filter((key) => !NOT_LEARNED.includes(key) && !(key in (group.spec.labels ?? {})))
    .sort(compareText)
    .map((key) => [key, valueOf(key)])
    .filter(([, value]) => value !== undefined);
  return Object.fromEntries(shared) as Labels;
}
