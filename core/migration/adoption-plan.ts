// What `adopt` will change, and what the autoscaler will then do with each node.
import { preview, type Preview } from '../decisions/preview.js';
import { keyOf } from '../api/names.js';
import { sumOf } from '../collections.js';
import { UserError } from '../errors.js';
import type { ExistingPool } from '../fleet/existing-pool.js';
import { allowedOfferings, listedOfferings, namedOfferings } from '../fleet/group.js';
import { meeting } from '../fleet/requirements.js';
import type { World } from '../forecast/cluster-forecast.js';
import { daemonPodsOf } from '../forecast/purchase-options.js';
import type { NewMachine } from '../groups/grants.js';
import type { ResolvedGroup } from '../groups/resolve.js';
import { driftIn } from '../scale-down/drift.js';
import type { Pod } from '../scheduling/pod.js';
import { selectsNode } from '../scheduling/simulated-node.js';
import { hasAdopted, isPoolOf, withPools } from './adopted-pools.js';
import { asIfAdopted, asMember } from './as-if-adopted.js';
import {
  adoptWorkers,
  checkMayAdopt,
  skippedWorkers,
  type Candidates,
} from './existing-workers.js';
import { describePods, strandedPods } from './stranded-pods.js';

interface AdoptionRequest {
  nodes: string[] | 'all';
  /** Their nodes are adopted, and the provider's autoscaler is turned off in them. */
  pools: string[];
}

export interface AdoptionPlan {
  /** As it will be. */
  group: ResolvedGroup;
  pools: ExistingPool[];
  adoptions: NewMachine[];
  /** Why each other node of those pools is left out. */
  skipped: string[];
  /** The pools with nodes that the group does not have, and is not to have. */
  otherPools: string[];
}

export interface Outlook {
  /** What would become of each adopted node, by its name. */
  nodes: Map<string, string>;
  /** The names of those that the group's rules do not allow. */
  drifted: Set<string>;
  /** What those first steps would add to the monthly bill. */
  monthlyChange: number;
}

/** Throws an error that names every obstacle. */
export function planAdoption(
  request: AdoptionRequest,
  candidates: Candidates,
  world: World,
  idlePods: Pod[] = [],
): AdoptionPlan {
  const pools = [...new Set(request.pools)].map((name) => findPool(name, candidates));
  refuse(pools.flatMap((pool) => obstacleTo(pool, candidates.group, world) ?? []));
  const group = withPools(candidates.group, pools);
  checkMayAdopt(group);

  const freed = candidates.pools?.map((pool) =>
    pools.includes(pool) ? { ...pool, autoscaling: undefined } : pool,
  );
  const after = { ...candidates, group, pools: freed };
  const members = pools.flatMap(({ nodes }) => nodes);
  const skipped = skippedWorkers(members, after);
  const names =
    request.nodes === 'all'
      ? 'all'
      : [...request.nodes, ...members.filter((name) => !skipped.has(name))];
  const plan = {
    group,
    pools,
    adoptions: adoptWorkers(names, after),
    skipped: [...skipped.values()],
    otherPools: (freed ?? [])
      .filter((pool) => pool.nodes.length > 0 && !isPoolOf(group, pool))
      .map(({ name }) => name),
  };
  refuse([
    ...stoppedDaemons(plan, world),
    ...podsWithoutAutoscaler(plan, candidates, world, idlePods),
  ]);
  return plan;
}

/** It ignores a pause and every waiting period, since those only put these steps off. */
export function outlookOf({ group, adoptions }: AdoptionPlan, world: World): Outlook {
  const adopted = asIfAdopted(world, { ...group, halted: undefined }, adoptions);
  const plan = preview(adopted);
  const { actions } = plan.removals;
  const keys = new Set(adoptions.map(keyOf));
  const own = actions.filter(({ machines }) => machines.some(({ key }) => keys.has(key)));
  return {
    nodes: new Map(adoptions.map((one) => [one.spec.nodeName ?? '', fateOf(keyOf(one), plan)])),
    drifted: new Set(
      adopted.fleet.machines.filter(driftIn(group)).flatMap(({ nodeName }) => nodeName ?? []),
    ),
    monthlyChange: sumOf(
      own,
      ({ launch, machines }) =>
        sumOf(launch, ({ offering }) => offering.monthlyPrice) -
        sumOf(machines, (one) => one.monthlyPrice),
    ),
  };
}

function fateOf(machine: string, { removals }: Preview): string {
  const action = removals.actions.find(({ machines }) =>
    machines.some(({ key }) => key === machine),
  );
  if (!action) {
    const verdict = removals.verdicts.find((one) => one.machine === machine);
    return verdict ? `Stays: ${verdict.reason}` : 'Stays';
  }
  const verb = action.launch.length > 0 ? 'Replaced' : 'Removed';
  const isSaving = ['Empty', 'Underused', 'Consolidated'].includes(action.code);
  return `${verb} ${isSaving ? 'to save money' : "by the group's rules"}: ${action.reason}`;
}

function refuse(obstacles: string[]): void {
  if (obstacles.length > 0) throw new UserError(`Nothing was adopted. ${obstacles.join(' ')}`);
}

function findPool(name: string, { group, pools }: Candidates): ExistingPool {
  if (!pools)
    throw new UserError(
      `The provider of ${group.key} has no pools. Name the Nodes, or pass --all.`,
    );
  const found = pools.find((pool) => pool.name === name);
  if (found) return found;
  const names = pools.map((pool) => pool.name).join(', ') || 'none';
  throw new UserError(`Nothing was adopted. The cluster has no pool ${name}. It has: ${names}.`);
}

function obstacleTo(
  pool: ExistingPool,
  group: ResolvedGroup,
  { fleet }: World,
): string | undefined {
  const rival = fleet.groups.find((other) => other.key !== group.key && hasAdopted(other, pool));
  if (rival) return `The pool ${pool.name} is adopted by ${rival.key}: hand it back first.`;
  if (pool.problem) return pool.problem;
  if (pool.autoscaling && group.halted?.code === 'Stopped') {
    return `The stop switch is set, so nothing would scale the pool ${pool.name}.`;
  }
  const isChanging = pool.offerings.some(({ upgrading }) => upgrading);
  // Our own change of its autoscaling may be the one that is under way.
  if (!isChanging || hasAdopted(group, pool)) return undefined;
  return `The pool ${pool.name} is being upgraded or changed: try again when that has ended.`;
}

/** A DaemonSet deletes its pod from a Node whose labels it no longer selects. */
function stoppedDaemons({ group, adoptions }: AdoptionPlan, { cluster }: World): string[] {
  const nodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  return daemonPodsOf(cluster).flatMap(({ namespace, name, shape }) => {
    const lost = adoptions.find((adoption) => {
      const node = nodes.get(adoption.spec.nodeName ?? '')!;
      return selectsNode(shape, node) && !selectsNode(shape, asMember(node, group, adoption));
    });
    if (!lost) return [];
    return `The labels of ${group.key} would stop the DaemonSet ${namespace}/${name} on ${lost.spec.nodeName}.`;
  });
}

function podsWithoutAutoscaler(
  plan: AdoptionPlan,
  candidates: Candidates,
  world: World,
  idlePods: Pod[],
): string[] {
  const autoscaled = candidates.pools?.filter((pool) => pool.autoscaling) ?? [];
  const left = autoscaled.filter((pool) => !plan.pools.includes(pool));
  // A pool of a fixed size counts too if the group would remove its spare nodes and never add one.
  const given = plan.pools.filter((pool) => pool.autoscaling ?? whyNotBought(plan.group, pool));
  if (given.length === 0) return [];
  const { groups } = asIfAdopted(world, plan.group, []).fleet;
  const before = { groups: [], pools: [...left, ...given] };
  const stranded = strandedPods(world, idlePods, before, { groups, pools: left });
  if (stranded.length === 0) return [];
  return [
    `No autoscaler could add a node for ${describePods(stranded)} any more.`,
    ...plan.pools.flatMap((pool) => {
      const cause = whyNotBought(plan.group, pool);
      return cause ? `The group would not buy from ${pool.name}, since ${cause}.` : [];
    }),
    `Let ${plan.group.key} buy from their pool, check that they tolerate its taints, or leave that pool out.`,
  ];
}

/** Undefined if the group may add nodes to the pool. */
export function whyNotBought(group: ResolvedGroup, { name }: ExistingPool): string | undefined {
  const isAmong = (offerings: { id: string }[]): boolean => offerings.some(({ id }) => id === name);
  if (isAmong(allowedOfferings(group))) return undefined;
  if (isAmong(namedOfferings(group))) return 'it is Spot, which takes spotConfig.enabled: true';
  if (!isAmong(listedOfferings(group))) return 'it is not in gke.nodePools';
  return isAmong(meeting(group.spec.requirements, group.catalogue))
    ? 'allowMixedInstances is false'
    : 'the requirements rule it out';
}
