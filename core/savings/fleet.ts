// The fleet that some NodeGroups would have once they had adopted a cluster's nodes.
import { moduleFor } from '../../providers/registry.js';
import { keyOf, Label } from '../api/names.js';
import { groupBy, sumOf } from '../collections.js';
import type { Fleet } from '../fleet/fleet.js';
import { revisionOf, type BuyingGroup, type Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import { grantFieldsOf, offeringKey, type Offering } from '../fleet/offering.js';
import { withSizes } from '../groups/resolve.js';
import { withPoolLabels } from '../manifests/node-offering.js';
import type { Notes } from '../manifests/notes.js';
import { remembering } from '../migration/adopted-pools.js';
import type { Cluster } from '../scheduling/cluster.js';
import { holdsResources } from '../scheduling/pod.js';
import { toQuantity } from '../scheduling/quantity.js';
import { HOUR } from '../time.js';
import type { Adoption } from './adoptions.js';
import { sharedLabels, sharedTaints, type PricedNode, type PriceLists } from './nodes.js';
import { isSystemLabel, selectedKeys } from './marks.js';

export interface Setting {
  cluster: Cluster;
  prices: PriceLists;
  notes: Notes;
  now: number;
}

export function fleetOf(adoptions: Adoption[], setting: Setting): Fleet {
  const pools = new Set(adoptions.flatMap((adoption) => adoption.pools));
  const parts = adoptions.map(({ manifest, pools: names, members: own }) => {
    const spec = remembering(
      withSizes(manifest.spec, {}),
      names.map((name) => ({ name })),
    );
    const bare = { key: keyOf(manifest.metadata), spec, status: {} };
    const catalogue = withClusterLabels(
      catalogueOf(bare, own, pools, setting),
      own,
      setting.cluster,
    );
    const listed = withPoolLabels({ ...bare, catalogue });
    const group =
      moduleFor(bare.spec).completeOfferings?.(listed, setting.cluster, setting.notes) ?? listed;
    return { group, machines: own.map((one) => machineOf(one, group, setting.now)) };
  });
  return {
    groups: parts.map(({ group }) => group),
    machines: parts.flatMap(({ machines }) => machines),
    limits: {},
  };
}

/** A list of offerings may lack the cluster's pools, or their labels and taints, which the nodes show. */
function catalogueOf(
  group: BuyingGroup,
  members: PricedNode[],
  pools: Set<string>,
  { cluster, prices: { listed, builtIn }, notes }: Setting,
): Offering[] {
  const known = builtIn?.get(moduleFor(group.spec));
  if (!listed) return known?.catalogue(group, { cluster, notes }).offerings ?? [];
  return [...poolOfferings(members, cluster), ...listed.filter(({ id }) => !pools.has(id))];
}

/** A pool's new node is like those that it has in that zone, and has room for the same static pods. */
function poolOfferings(members: PricedNode[], { pods }: Cluster): Offering[] {
  const mirrors = pods.filter((pod) => pod.mirror && holdsResources(pod));
  const staticPods = groupBy(mirrors, ({ nodeName }) => nodeName);
  const zoned = members
    .filter(({ pool }) => pool)
    .map((one) => ({ ...one, offering: inItsZone(one) }));
  return [...groupBy(zoned, ({ offering }) => offeringKey(offering)).values()].map((alike) => {
    const { node, offering } = alike.find((one) => one.node.ready) ?? alike[0]!;
    const nodes = alike.map((one) => one.node);
    const allocatable = Object.entries(node.allocatable).map(([name, amount]): [string, string] => {
      const taken = sumOf(
        staticPods.get(node.name) ?? [],
        ({ shape }) => shape.requests[name] ?? 0,
      );
      return [name, toQuantity(name, Math.max(amount - taken, 0))];
    });
    return {
      ...offering,
      allocatable: Object.fromEntries(allocatable),
      labels: { ...offering.labels, ...Object.fromEntries(sharedLabels(nodes)) },
      taints: sharedTaints(nodes),
    };
  });
}

function inItsZone({ node, offering }: PricedNode): Offering {
  return { ...offering, zone: node.labels[Label.zone] ?? offering.zone };
}

/** Add-ons, such as a network plugin, select labels that the provider puts on every node of a cluster. */
function withClusterLabels(
  offerings: Offering[],
  members: PricedNode[],
  cluster: Cluster,
): Offering[] {
  const selected = selectedKeys({ ...cluster, pods: cluster.pods.filter(({ daemon }) => daemon) });
  const { provider } = members[0] ?? {};
  const own: (string | undefined)[] = [
    Label.zone,
    Label.instanceType,
    provider?.admission?.nodeLabel,
  ];
  const shared = sharedLabels(members.map(({ node }) => node)).filter(
    ([key]) => provider && selected.has(key) && isSystemLabel(key, provider) && !own.includes(key),
  );
  const labels = Object.fromEntries(shared);
  return offerings.map((offering) => ({ ...offering, labels: { ...labels, ...offering.labels } }));
}

function machineOf(priced: PricedNode, group: Group, now: number): Machine {
  const { node, pool } = priced;
  const offering = pool || priced.offering.zone ? inItsZone(priced) : priced.offering;
  const { zone, monthlyPrice, cpu, memoryMB } = offering;
  // A node that has only just started is judged as it will be once its drivers run.
  const readyAt = Math.min(node.createdAt, now - HOUR);
  return {
    key: node.name,
    group: group.key,
    state: 'serving',
    offering: offering.id,
    ...{ zone, monthlyPrice, cpu, memoryMB },
    createdAt: readyAt,
    readyAt,
    nodeName: node.name,
    nodeUid: node.uid,
    grant: {
      ...grantFieldsOf(offering),
      plan: 'adopt',
      reason: '',
      adoptedUnder: revisionOf(group.spec),
    },
  };
}
