// The Nodes of a pool. Its label is not proof enough: another cluster may have a pool of that name.
import { heartbeat } from '@temporalio/activity';
import { unlessStatus } from '../../adapters/kubernetes/errors.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { podsOn, type WorkloadClient } from '../../adapters/kubernetes/workloads.js';
import { parseGroupUrl } from '../../providers/gke/core/api.js';
import { unlessMissing } from '../../providers/gke/core/failures.js';
import { uncordonFor } from '../../core/lifecycle/node-marks.js';
import { POOL_LABEL } from '../../providers/gke/core/drained-pools.js';
import { needsCluster, needsMembership } from '../../core/gke-node-pools/decide.js';
import { cordonForPool } from '../../core/gke-node-pools/drain.js';
import type { Step } from '../../core/gke-node-pools/steps.js';
import type { FoundPool, Member, Membership, Survey } from '../../core/gke-node-pools/survey.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';
import { Annotation, keyOf, type ObjectName } from '../../core/api/names.js';
import type { KubeObject } from '../../core/api/object.js';
import { toCluster, type Cluster, type Pod } from '../../core/scheduling/cluster.js';
import { toNode, type Node } from '../../core/scheduling/node.js';
import type { RawNode } from '../../core/scheduling/objects.js';
import { DEVICE_INPUTS, DRAIN_INPUTS, type PoolDependencies } from './dependencies.js';

/** For more nodes than this, one listing of every pod is cheaper than a listing for each. */
const MOST_LISTINGS = 10;

type Clients = Pick<PoolDependencies, 'kube' | 'google'>;

/** Adds as much of the pool's nodes and pods as a decision needs, which for a pool at rest is none. */
export async function withWorkloads(
  clients: Clients,
  resource: GkeNodePool,
  survey: Survey,
  now: number,
): Promise<Survey> {
  if (!survey.own || !needsMembership(resource, survey)) return survey;
  const known = { ...survey, membership: await membershipOf(clients, survey.own) };
  if (!needsCluster(resource, known, now)) return known;
  return { ...known, cluster: await readCluster(clients.kube) };
}

async function membershipOf(clients: Clients, own: FoundPool): Promise<Membership> {
  const { kube, google } = clients;
  const perGroup = own.pool.instanceGroupUrls.map(parseGroupUrl).map(async (group) => {
    const instances = (await unlessMissing(google.compute.listManagedInstances(group))) ?? [];
    const staying = instances.filter(({ currentAction }) => currentAction !== 'DELETING');
    return staying.map((instance) => ({ ...instance, group }));
  });
  const instances = (await Promise.all(perGroup)).flat();
  const withNodes = async (labelSelector?: string): Promise<Member[]> => {
    const nodes = (await kube.list<RawNode>(Resource.nodes, { labelSelector })).map(toNode);
    // A Node may be given its provider's id only after it has registered.
    const byId = new Map(nodes.map((node) => [node.providerId ?? node.name, node]));
    return instances.map(({ name, group, errors }) => ({
      name,
      group,
      node: byId.get(`gce://${group.project}/${group.zone}/${name}`) ?? byId.get(name),
      isFailing: errors.length > 0,
    }));
  };
  // An instance with no Node is deleted undrained, so a missing label must not hide one.
  const labelled = await withNodes(`${POOL_LABEL}=${own.ref.pool}`);
  const members = labelled.every(({ node }) => node) ? labelled : await withNodes();
  const isRunning = instances.some(({ instanceStatus }) => instanceStatus === 'RUNNING');
  const isUnseen = isRunning && !members.some(({ node }) => node);
  return { members, isElsewhere: isUnseen && !(await isThisCluster(clients, own)) };
}

/** An instance is named after its group, so one Node of any of its pools identifies a cluster. */
async function isThisCluster({ kube, google }: Clients, own: FoundPool): Promise<boolean> {
  const pools = await google.container.listPools(own.ref);
  const urls = pools.flatMap((pool) => pool.instanceGroupUrls);
  const prefixes = urls.map((url) => parseGroupUrl(url).name.replace(/grp$/, ''));
  const nodes = await kube.list<KubeObject>(Resource.nodes, { metadataOnly: true });
  return nodes.some(({ metadata }) => prefixes.some((prefix) => metadata.name.startsWith(prefix)));
}

/** Resolves to those that were not cordoned yet. */
export async function cordonNodes(
  dependencies: PoolDependencies,
  { resource, step, nodes }: { resource: GkeNodePool; step: Step; nodes: Node[] },
): Promise<Node[]> {
  const owner = keyOf(resource.metadata);
  const cordoned: Node[] = [];
  for (const node of nodes) {
    const { name, uid, annotations } = node;
    if (annotations[Annotation.poolDrain]) continue;
    const edited = await dependencies.nodes.edit({ name, uid }, (current) =>
      cordonForPool(current, owner, dependencies.clock.now(), step.disruption?.kind === 'taint'),
    );
    if (edited?.changed) cordoned.push(node);
    heartbeat();
  }
  return cordoned;
}

/** Uncordons those named, or else all that the pool's drain has cordoned. It does not call Google. */
export async function uncordonNodes(
  { kube, nodes }: PoolDependencies,
  pool: ObjectName,
  names?: string[],
): Promise<void> {
  const owner = keyOf(pool);
  const cordoned = async (): Promise<string[]> =>
    (await kube.list<KubeObject>(Resource.nodes, { metadataOnly: true }))
      .filter(({ metadata }) => metadata.annotations?.[Annotation.poolDrain] === owner)
      .map(({ metadata }) => metadata.name);
  for (const name of names ?? (await cordoned())) {
    await nodes.edit({ name }, (node) => uncordonFor(node, owner));
  }
}

export async function readCluster(kube: WorkloadClient): Promise<Cluster> {
  const lists = DRAIN_INPUTS.map((type) => kube.list<KubeObject>(type));
  const objects = (await Promise.all(lists)).flat();
  const cluster = toCluster(objects);
  if (!cluster.pods.some(({ shape }) => shape.claimsDevices)) return cluster;
  // Without these, no pod with a claim is taken to have another node, which is the safe answer.
  const optional = DEVICE_INPUTS.map(async (type) => {
    return (await unlessStatus(kube.list<KubeObject>(type), 403, 404)) ?? [];
  });
  return toCluster([...objects, ...(await Promise.all(optional)).flat()]);
}

export async function podsOnAll(kube: WorkloadClient, nodes: Node[]): Promise<Pod[]> {
  const names = nodes.map(({ name }) => name);
  if (names.length <= MOST_LISTINGS) {
    return (await Promise.all(names.map((name) => podsOn(kube, name)))).flat();
  }
  const { pods } = toCluster(await kube.list<KubeObject>(Resource.pods));
  return pods.filter(({ nodeName = '' }) => names.includes(nodeName));
}
