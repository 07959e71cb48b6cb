// The records by which `adopt` puts workers that already exist into a group.
import { moduleFor } from '../../providers/registry.js';
import { UserError } from '../errors.js';
import type { ExistingPool } from '../fleet/existing-pool.js';
import { haltOf, revisionOf, sizeBounds } from '../fleet/group.js';
import { countsTowardSize, groupKeyOf, toMachine } from '../fleet/machine.js';
import { grantFieldsOf, type Offering } from '../fleet/offering.js';
import type { ListedMachine } from '../fleet/provider.js';
import { isHealthy } from '../forecast/expected-nodes.js';
import { recordName, type NewMachine } from '../groups/grants.js';
import type { ResolvedGroup } from '../groups/resolve.js';
import { questionOf } from '../inventory/questions.js';
import { keyOf, Label } from '../api/names.js';
import type { VpsieNode, VpsieNodeSpec } from '../api/vpsie-node.js';
import { isControlPlane, type Node } from '../scheduling/node.js';
import { openAdds } from '../../providers/vpsie/core/adds.js';
import { isPoolOf } from './adopted-pools.js';
import { adoptedSpec, workerNameOf } from './adoption.js';

export interface Candidates {
  group: ResolvedGroup;
  /** What the provider lists in the group's cluster, or in the pools that it may adopt from. */
  workers: ListedMachine[];
  /** Set where the provider keeps its machines in pools. */
  pools?: ExistingPool[];
  nodes: Node[];
  records: VpsieNode[];
}

const REASON = 'adopted by command';

/** Adopts all the workers, or throws an error that names every obstacle. The group's own are skipped. */
export function adoptWorkers(names: string[] | 'all', candidates: Candidates): NewMachine[] {
  const { group, workers, records } = candidates;
  const wanted =
    names === 'all'
      ? workers.map(({ hostname }) => hostname).filter((name) => !obstacleTo(name, candidates))
      : [...new Set(names.map((name) => name.toLowerCase()))].filter(
          (name) => !isMember(name, candidates),
        );
  const obstacles = wanted.flatMap((name) => obstacleTo(name, candidates) ?? []);
  if (obstacles.length > 0) throw new UserError(`Nothing was adopted. ${obstacles.join(' ')}`);

  const members = records.map(toMachine).filter((one) => one.group === group.key);
  const size = members.filter(countsTowardSize).length + wanted.length;
  const { max } = sizeBounds(group.spec);
  if (wanted.length > 0 && size > max) {
    const limit = group.spec.replicas === undefined ? 'maxNodes' : 'replicas';
    throw new UserError(
      `Nothing was adopted. ${group.key} would have ${size} machines, and would delete those above its ${limit} of ${max}: raise that first.`,
    );
  }
  return wanted.sort().map((name) => toAdoption(name, candidates));
}

/** Why each of these workers cannot be adopted, by its name. The group's own are not among them. */
export function skippedWorkers(names: string[], candidates: Candidates): Map<string, string> {
  const others = names.filter((name) => !isMember(name, candidates));
  return new Map(
    others.flatMap((name): [string, string][] => {
      const obstacle = obstacleTo(name, candidates);
      return obstacle ? [[name, obstacle]] : [];
    }),
  );
}

/** A paused group may adopt: that is how to fill a minNodes with no purchase. */
export function checkMayAdopt(group: ResolvedGroup): void {
  const { key, spec, resource, halted, problem } = group;
  // The stop switch hides the group's own state, and a deletion would take the workers with it.
  const refusal = [haltOf(resource.metadata, spec), halted].find(
    (halt) => halt?.code === 'Unmanaged' || halt?.code === 'Deleting',
  );
  if (refusal) throw new UserError(`${key} ${refusal.reason}.`);
  if (problem) throw new UserError(`${key} cannot adopt: ${problem.message}`);
}

function isMember(name: string, candidates: Candidates): boolean {
  const owner = ownerOf(name, candidates);
  return owner !== undefined && groupKeyOf(owner) === candidates.group.key;
}

function ownerOf(name: string, { records, nodes }: Candidates): VpsieNode | undefined {
  return records.find(
    (one) =>
      !one.status?.deletedAt && (workerNameOf(one, nodes) ?? one.status?.request?.name) === name,
  );
}

function obstacleTo(name: string, candidates: Candidates): string | undefined {
  const { group, workers, pools, nodes, records } = candidates;
  const node = nodes.find((one) => one.name === name);
  const owner = ownerOf(name, candidates);
  if (owner) return `${name} belongs to the VPSieNode ${keyOf(owner.metadata)}.`;
  if (!node) return `There is no Node ${name}.`;
  if (isControlPlane(node)) return `${name} is part of the control plane.`;
  const inPool = pools && obstacleInPool(node, candidates);
  if (inPool) return inPool;
  if (!workers.some(({ hostname }) => hostname === name)) {
    return `${moduleFor(group.spec).words.title} lists no worker ${name} in the group's cluster.`;
  }
  if (!node.ready) return `${name} is not Ready, and would be deleted for that.`;
  if (!isHealthy(node)) return `${name} is being removed.`;
  const asking = records.find((one) => questionOf(one)?.candidates.includes(name));
  if (asking) {
    return `${name} may be the machine that ${keyOf(asking.metadata)} bought: answer the question in vpsie-autoscaler status first.`;
  }
  const add = pools ? undefined : openAdds(records).find((one) => one.couldHaveMade(name));
  if (!add) return undefined;
  return `${name} may be the machine that ${keyOf(add.record.metadata)} waits for: try again later.`;
}

/** Whoever else sets a pool's size would put back each node that we remove, so the user must name it. */
function obstacleInPool(node: Node, candidates: Candidates): string | undefined {
  const pool = poolOf(node, candidates);
  if (!pool) return `${node.name} is in no pool of the group's cluster.`;
  if (pool.autoscaling || !isPoolOf(candidates.group, pool)) {
    return `${node.name} is in the pool ${pool.name}, which the group does not scale. To take that over, pass --pool ${pool.name}.`;
  }
  if (offeringOf(node, candidates)) return undefined;
  return pool.problem ?? `${node.name} is not in a zone of its pool ${pool.name}.`;
}

function poolOf({ name }: Node, { pools }: Candidates): ExistingPool | undefined {
  return pools?.find(({ nodes }) => nodes.includes(name));
}

function offeringOf(node: Node, candidates: Candidates): Offering | undefined {
  return poolOf(node, candidates)?.offerings.find(({ zone }) => zone === node.labels[Label.zone]);
}

/** The name follows from the Node, so two commands at once make one record. */
export function adoptionName(groupName: string, node: { name: string; uid?: string }): string {
  return recordName(groupName, `${node.name}/${node.uid}`);
}

export function toAdoption(name: string, candidates: Candidates): NewMachine {
  const { group, workers, nodes } = candidates;
  const { metadata } = group.resource;
  const node = nodes.find((one) => one.name === name);
  const spec = {
    nodeGroupName: metadata.name,
    instanceType: 'unknown',
    ...group.source?.location,
    project: group.spec.project,
    kubernetesVersion: group.spec.kubernetesVersion,
    nodeName: name,
    vpsieNodeIdentifier: workers.find(({ hostname }) => hostname === name)?.id,
  };
  const offering = node && offeringOf(node, candidates);
  return {
    namespace: metadata.namespace,
    name: adoptionName(metadata.name, { name, uid: node?.uid }),
    groupUid: metadata.uid,
    spec: offering
      ? { ...spec, ...boughtAs(offering, group) }
      : adoptedSpec(spec, group, node, REASON),
  };
}

function boughtAs(
  offering: Offering,
  { spec }: ResolvedGroup,
): Pick<VpsieNodeSpec, 'instanceType' | 'grant'> {
  const grant = { plan: 'adopted', reason: REASON, ...grantFieldsOf(offering) };
  return { instanceType: offering.id, grant: { ...grant, adoptedUnder: revisionOf(spec) } };
}
