import { memoized } from '../collections.js';
import { CONFIG_NAME, termsOf, type Policy } from '../config/policy.js';
import { UserError } from '../errors.js';
import { haltOf, type BuyingGroup, type Group } from '../fleet/group.js';
import { toMachine, type Machine } from '../fleet/machine.js';
import { answersTo, type Offering } from '../fleet/offering.js';
import type { Catalogue } from '../fleet/provider.js';
import { atListPrice, listedOffering } from '../groups/authority.js';
import { unaskedSpot } from '../groups/ineffective-fields.js';
import { unmetRequirements, withSizes } from '../groups/resolve.js';
import { withSchedules } from '../groups/schedules.js';
import { asAdopted } from '../migration/adoption.js';
import { NO_INHERITANCE } from '../migration/inheritance.js';
import type { AutoscalerConfig } from '../api/autoscaler-config.js';
import { keyOf, Label, nameFromKey } from '../api/names.js';
import type { NodeGroup } from '../api/node-group.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import { isControlPlane, type Node } from '../scheduling/node.js';
import { MIB } from '../scheduling/quantity.js';
import { toTimestamp } from '../time.js';
import type { Manifests } from './manifests.js';
import { offeringFinder, offeringNamesOf } from './node-offering.js';
import type { Notes } from './notes.js';

const UNPRICED = 'Nodes whose instance type is not among the offerings are priced at 0';

export function policyOf(manifests: Manifests): Policy {
  const config = manifests.get<AutoscalerConfig>('AutoscalerConfig', CONFIG_NAME);
  if (config?.spec?.globalSettings?.enableDynamicNodeGroupCreation) {
    manifests.notes.add('Dynamic groups that do not exist yet are left out.');
  }
  return { requireManagedLabel: false, inheritance: NO_INHERITANCE, config };
}

export type OnSale = Pick<Catalogue, 'offerings' | 'unavailable'>;

export function groupsOf(
  manifests: Manifests,
  onSale: (group: BuyingGroup) => OnSale,
  now: number,
): Group[] {
  const policy = policyOf(manifests);
  return manifests.all<NodeGroup>('NodeGroup').map((resource) => {
    const { metadata, status = {} } = resource;
    const spec = withSizes(termsOf(resource, policy).spec, {});
    const buyer = { key: keyOf(metadata), spec, status };
    const { offerings: catalogue, unavailable: all = [] } = onSale(buyer);
    const unavailable = all.filter(
      (one) => one.concernsGroup ?? spec.offeringIDs?.includes(one.id),
    );
    for (const { message } of unavailable) manifests.notes.add(message);
    const group = { ...buyer, catalogue, unavailable, halted: haltOf(metadata, spec) };
    for (const unused of unaskedSpot(group)) {
      manifests.notes.add(`NodeGroup ${group.key} does not use ${unused}.`);
    }
    // What is missing from the catalogue is a better reason than the requirement that asks for it.
    const unmet = unavailable.length === 0 && unmetRequirements(group);
    if (unmet) manifests.notes.add(`NodeGroup ${group.key} buys nothing. ${unmet}`);
    return withSchedules(group, now);
  });
}

/** A machine for each VPSieNode, and for each other Node whose label names a group. */
export function machinesOf(
  manifests: Manifests,
  { nodes, groups, now }: { nodes: Node[]; groups: Group[]; now: number },
): Machine[] {
  const records = manifests.all<VpsieNode>('VPSieNode').map((record) => {
    const creationTimestamp = record.metadata.creationTimestamp ?? toTimestamp(now);
    return { ...record, metadata: { ...record.metadata, creationTimestamp } };
  });
  // The Go autoscaler's records name no real size. One written by hand has no vpsieGroupID.
  const recorded = records
    .flatMap((one) =>
      one.spec.vpsieGroupID ? asAdopted({ groups, records, nodes, now }, [one]) : one,
    )
    .map(toMachine)
    .map((machine) => withPrice(machine, groups, manifests.notes));
  const recordedNodes = new Set(recorded.map(({ nodeName }) => nodeName));
  const finderOf = memoized(offeringFinder);
  const labelled = nodes.flatMap((node) => {
    if (recordedNodes.has(node.name)) return [];
    const group = groupOf(node, groups);
    if (!group) {
      const sentence = 'Nodes of no NodeGroup are room for pods, and are not in the monthly cost';
      if (!isControlPlane(node)) manifests.notes.addAbout(node.name, sentence);
      return [];
    }
    const offering = finderOf(group)(node.labels);
    const machine = machineOf(node, group, offering, now);
    if (!offering) manifests.notes.addAbout(machine.offering, UNPRICED);
    return machine;
  });
  return [...recorded, ...labelled];
}

/** A record with no grant does not say what its machine costs. */
function withPrice(machine: Machine, groups: Group[], notes: Notes): Machine {
  const group = groups.find(({ key }) => key === machine.group);
  const listed = group && listedOffering(machine, group);
  if (listed?.billedAsListed) return atListPrice(machine, listed);
  if (machine.grant || machine.state === 'gone') return machine;
  const offering = group?.catalogue.find((each) => answersTo(each, machine.offering));
  if (!offering) notes.addAbout(machine.offering, UNPRICED);
  return { ...machine, monthlyPrice: offering?.monthlyPrice ?? 0 };
}

function groupOf({ name: nodeName, labels }: Node, groups: Group[]): Group | undefined {
  const named = groups.filter(({ key }) => {
    const { namespace, name } = nameFromKey(key);
    const isHere = (labels[Label.nodeGroupNamespace] ?? namespace) === namespace;
    return isHere && labels[Label.nodeGroup] === name;
  });
  if (named.length <= 1) return named[0];
  throw new UserError(
    `Node ${nodeName} could belong to ${named.map(({ key }) => key).join(' or ')}; ` +
      `give it the label ${Label.nodeGroupNamespace}.`,
  );
}

function machineOf(node: Node, group: Group, offering: Offering | undefined, now: number): Machine {
  const [size = 'unknown'] = offeringNamesOf(node.labels, group);
  const createdAt = node.createdAt || now;
  return {
    key: keyOf({ ...nameFromKey(group.key), name: node.name }),
    group: group.key,
    state: node.terminatingAt === undefined ? 'serving' : 'leaving',
    offering: offering?.id ?? size,
    zone: offering?.zone && (node.labels[Label.zone] ?? offering.zone),
    monthlyPrice: offering?.monthlyPrice ?? 0,
    cpu: offering?.cpu ?? Math.ceil((node.capacity.cpu ?? 0) / 1000),
    memoryMB: offering?.memoryMB ?? Math.ceil((node.capacity.memory ?? 0) / MIB),
    createdAt,
    readyAt: createdAt,
    nodeName: node.name,
    nodeUid: node.uid,
  };
}
