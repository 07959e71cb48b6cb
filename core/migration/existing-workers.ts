// The records by which `adopt` puts workers that already exist into a group.
import { moduleFor } from '../../providers/registry.js';
import { UserError } from '../errors.js';
import { haltOf, sizeBounds } from '../fleet/group.js';
import { countsTowardSize, groupKeyOf, toMachine } from '../fleet/machine.js';
import type { ListedMachine } from '../fleet/provider.js';
import { recordName, type NewMachine } from '../groups/grants.js';
import type { ResolvedGroup } from '../groups/resolve.js';
import { questionOf } from '../inventory/questions.js';
import { keyOf } from '../api/names.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import { isControlPlane, type Node } from '../scheduling/node.js';
import { openAdds } from '../../providers/vpsie/core/adds.js';
import { adoptedSpec, workerNameOf } from './adoption.js';

export interface Candidates {
  group: ResolvedGroup;
  /** What VPSie lists in the group's cluster. */
  workers: ListedMachine[];
  nodes: Node[];
  records: VpsieNode[];
}

/** Adopts all the workers, or throws an error that names every obstacle. The group's own are skipped. */
export function adoptWorkers(names: string[] | 'all', candidates: Candidates): NewMachine[] {
  const { group, workers, records } = candidates;
  const wanted =
    names === 'all'
      ? workers.map(({ hostname }) => hostname).filter((name) => !obstacleTo(name, candidates))
      : [...new Set(names.map((name) => name.toLowerCase()))].filter((name) => {
          const owner = ownerOf(name, candidates);
          return !owner || groupKeyOf(owner) !== group.key;
        });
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

/** A paused group may adopt: that is how to fill a minNodes with no purchase. */
export function clusterToAdoptFrom(group: ResolvedGroup): string {
  const { key, spec, resource, halted, problem, source } = group;
  const { name, words } = moduleFor(spec);
  if (name !== 'vpsie')
    throw new UserError(`${key} is on ${words.title}; this command adopts VPSie workers.`);
  // The stop switch hides the group's own state, and a deletion would take the workers with it.
  const refusal = [haltOf(resource.metadata, spec), halted].find(
    (halt) => halt?.code === 'Unmanaged' || halt?.code === 'Deleting',
  );
  if (refusal) throw new UserError(`${key} ${refusal.reason}.`);
  const clusterId = source?.location.resourceIdentifier;
  if (problem || !clusterId) throw new UserError(`${key} cannot adopt: ${problem?.message}`);
  return clusterId;
}

function ownerOf(name: string, { records, nodes }: Candidates): VpsieNode | undefined {
  return records.find((one) => !one.status?.deletedAt && workerNameOf(one, nodes) === name);
}

function obstacleTo(name: string, candidates: Candidates): string | undefined {
  const { workers, nodes, records } = candidates;
  const node = nodes.find((one) => one.name === name);
  const owner = ownerOf(name, candidates);
  if (owner) return `${name} belongs to the VPSieNode ${keyOf(owner.metadata)}.`;
  if (!node) return `There is no Node ${name}.`;
  if (isControlPlane(node)) return `${name} is part of the control plane.`;
  if (!workers.some(({ hostname }) => hostname === name)) {
    return `VPSie lists no worker ${name} in the group's cluster.`;
  }
  if (!node.ready) return `${name} is not Ready, and would be deleted for that.`;
  const asking = records.find((one) => questionOf(one)?.candidates.includes(name));
  if (asking) {
    return `${name} may be the machine that ${keyOf(asking.metadata)} bought: answer the question in vpsie-autoscaler status first.`;
  }
  const add = openAdds(records).find((one) => one.couldHaveMade(name));
  if (!add) return undefined;
  return `${name} may be the machine that ${keyOf(add.record.metadata)} waits for: try again later.`;
}

/** The name follows from the Node, so two commands at once make one record. */
function toAdoption(name: string, { group, workers, nodes }: Candidates): NewMachine {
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
  return {
    namespace: metadata.namespace,
    name: recordName(metadata.name, `${name}/${node?.uid}`),
    groupUid: metadata.uid,
    spec: adoptedSpec(spec, group, node, 'adopted by command'),
  };
}
