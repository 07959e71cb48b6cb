// The view that decisions are made from.
import { systemClock, type Clock } from '../../adapters/clock.js';
import type { ClusterCache } from '../../adapters/kubernetes/cluster-cache.js';
import { KubeError } from '../../adapters/kubernetes/errors.js';
import type { PolicySource } from '../../adapters/kubernetes/policy-source.js';
import type { RequestCache } from '../../adapters/kubernetes/request-cache.js';
import type { StopSwitch } from '../../adapters/kubernetes/stop-switch.js';
import type { Catalogues } from '../../adapters/kubernetes/worker-status.js';
import type { ProviderFor } from '../../providers/provider.js';
import { fleetRules, termsOf } from '../../core/config/policy.js';
import { messageOf } from '../../core/errors.js';
import type { ClusterLimits, Fleet } from '../../core/fleet/fleet.js';
import { keyOf } from '../../core/api/names.js';
import { haltOf, type Group, type SizeChoice } from '../../core/fleet/group.js';
import { groupKeyOf, phaseOf, toMachine, type Machine } from '../../core/fleet/machine.js';
import { atListPrice, isUnconfirmed, listedOffering } from '../../core/groups/authority.js';
import { atCurrentPrices } from '../../core/groups/current-prices.js';
import { resolveGroup, STOPPED, type ResolvedGroup } from '../../core/groups/resolve.js';
import { withSchedules } from '../../core/groups/schedules.js';
import { memoized } from '../../core/collections.js';
import { pausedForTakeover } from '../../core/migration/takeover-wait.js';
import { asAdopted } from '../../core/migration/adoption.js';
import { attemptOfMachine, isGivenBack } from '../../core/provisioning-requests/machines.js';
import type { Provisioning } from '../../core/provisioning-requests/request.js';
import { wouldPassCap } from '../../core/scale-up/recheck.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import type { Cluster, Pod } from '../../core/scheduling/cluster.js';
import { withSchedulingResultsShared } from '../../core/scheduling/untried.js';

export interface WorldSources {
  /** The default is the system's. */
  clock?: Clock;
  cache: ClusterCache;
  /** Absent where ProvisioningRequests are not served. */
  requests?: RequestCache;
  stopSwitch: StopSwitch;
  policy: PolicySource;
  providerFor: ProviderFor;
  /** Only a command has this. It stands in for a provider that the command does not ask itself. */
  recordedCatalogue?: (group: NodeGroup) => Catalogues[string] | undefined;
  limits: ClusterLimits;
  defaultSizes: SizeChoice;
}

export interface ResolvedWorld {
  cluster: Cluster;
  fleet: Omit<Fleet, 'groups'> & { groups: ResolvedGroup[] };
  now: number;
}

/** What earlier lists have shown a cache to have, so that a large cluster is not listed needlessly. */
export interface CaughtUp {
  hasEveryGrant?: boolean;
  /** The Nodes that have been read since their records became Ready. */
  readyNodes?: Set<string>;
}

const MOST_SINGLE_READS = 20;
const BEHIND = "The autoscaler's view of ProvisioningRequests is behind the API server.";
const NOT_WANTED = { code: 'Paused', reason: 'buys nothing for a request that has ended' } as const;

/** A view that shows every earlier grant, whichever replica made it. It updates `caughtUp`. */
export async function readWorld(
  sources: WorldSources & { startedAt: number },
  caughtUp: CaughtUp = {},
): Promise<ResolvedWorld> {
  const { cache } = sources;
  const [hasEveryBooking] = await Promise.all([
    sources.requests?.catchUp(),
    cache.groups.catchUp(),
    caughtUp.hasEveryGrant || cache.records.catchUp(),
  ]);
  // The Nodes are read after the records, or a machine recorded as Ready could seem to have no Node.
  const ready = cache.records.all().filter((record) => phaseOf(record) === 'Ready');
  const names = ready.flatMap(({ status }) => status?.nodeName ?? []);
  const unread = names.filter((name) => !caughtUp.readyNodes?.has(name));
  await (caughtUp.readyNodes && unread.length <= MOST_SINGLE_READS
    ? Promise.all(unread.map((name) => cache.cluster.nodes.catchUpOn({ name })))
    : cache.cluster.nodes.catchUp());
  caughtUp.readyNodes = new Set(names);
  const world = await cachedWorld(sources);
  const groups = pausedForTakeover(world.fleet, cache.records.all(), world.now - sources.startedAt);
  const { provisioning } = world.fleet;
  if (provisioning && !hasEveryBooking) provisioning.pause ??= BEHIND;
  return { ...world, fleet: { ...world.fleet, groups } };
}

/** For commands that change nothing. It shows the Go autoscaler's records as the takeover will leave them. */
export async function previewWorld(sources: WorldSources): Promise<ResolvedWorld> {
  const groups = await resolveAll(sources);
  return worldOf(sources, groups, recordsAsAdopted(sources, groups));
}

/** With `pods`, the cluster has those alone. */
export async function cachedWorld(sources: WorldSources, pods?: Pod[]): Promise<ResolvedWorld> {
  const groups = await resolveAll(sources);
  return worldOf(sources, groups, sources.cache.records.all(), pods);
}

function worldOf(
  sources: WorldSources,
  groups: ResolvedGroup[],
  records: VpsieNode[],
  pods?: Pod[],
): ResolvedWorld {
  const { cache, limits, policy } = sources;
  if (!cache.healthy || !policy.watch.healthy)
    throw new KubeError(0, 'Stale', 'A watch is cut off, so nothing is decided');
  const byKey = new Map(groups.map((group) => [group.key, group]));
  const machines = records.map((record) => {
    const machine = machineOf(record);
    const group = byKey.get(machine.group);
    return atListPrice(machine, group && listedOffering(machine, group));
  });
  const now = (sources.clock ?? systemClock).now();
  const provisioning = provisioningOf(sources, now);
  const fleet = { groups, machines, provisioning, ...fleetRules(policy.current, limits) };
  const cluster = cache.snapshot(pods);
  cluster.pods = withSchedulingResultsShared(cluster.pods);
  return { cluster, fleet, now };
}

function provisioningOf(sources: WorldSources, now: number): Provisioning | undefined {
  const { requests, cache, stopSwitch } = sources;
  const found = requests?.snapshot({
    groups: cache.groups.all(),
    limitRanges: cache.cluster.limitRanges.all(),
    now,
  });
  if (!found || !stopSwitch.lastSeenSet) return found;
  return { ...found, pause: `The autoscaler ${STOPPED.reason}.` };
}

/** Every step of every drain looks at the whole fleet, and a cached record never changes. */
const machineOf = memoized((record: VpsieNode): Machine => {
  const machine = toMachine(record);
  // No pod may count on it, but it counts against caps: its confirmation may be on its way.
  return isUnconfirmed(record) ? { ...machine, state: 'unresolved' } : machine;
});

/** The VPSieNodes, with those that we are yet to take over shown as they will be. */
export function recordsAsAdopted({ cache }: WorldSources, groups: Group[]): VpsieNode[] {
  const records = cache.records.all();
  return asAdopted({ groups, records, nodes: cache.cluster.nodes.all(), now: Date.now() });
}

export function resolveAll(sources: WorldSources): Promise<ResolvedGroup[]> {
  return Promise.all(sources.cache.groups.all().map((group) => resolve(sources, group)));
}

export async function resolve(sources: WorldSources, resource: NodeGroup): Promise<ResolvedGroup> {
  const { defaultSizes, stopSwitch } = sources;
  const terms = termsOf(resource, sources.policy.current);
  const catalogue = await catalogueOf(sources, resource, terms.spec);
  const group = resolveGroup(resource, {
    catalogue,
    defaultSizes,
    terms,
    stopped: stopSwitch.lastSeenSet,
  });
  return withSchedules(group, (sources.clock ?? systemClock).now());
}

export async function catalogueOf(
  sources: WorldSources,
  resource: NodeGroup,
  spec = termsOf(resource, sources.policy.current).spec,
): Promise<Catalogues[string]> {
  return (
    sources.recordedCatalogue?.(resource) ??
    sources
      .providerFor(resource.spec)
      .catalogue(spec, { key: keyOf(resource.metadata), spec, status: resource.status ?? {} })
      .catch((error: unknown) => ({ error: messageOf(error) }))
  );
}

export async function groupOf(
  sources: WorldSources,
  record: VpsieNode,
): Promise<ResolvedGroup | undefined> {
  const resource = sources.cache.groups.get(groupKeyOf(record));
  const group = resource && (await resolve(sources, resource));
  if (!group || !isNoLongerWanted(sources, record)) return group;
  return { ...group, halted: group.halted ?? NOT_WANTED };
}

/** A machine that has yet to be requested is withdrawn if its ProvisioningRequest would only give it back. */
function isNoLongerWanted(sources: WorldSources, record: VpsieNode): boolean {
  if (!sources.requests) return false;
  const machine = machineOf(record);
  if (!machine.unrequested || attemptOfMachine(machine) === undefined) return false;
  const now = (sources.clock ?? systemClock).now();
  return isGivenBack(machine, { provisioning: provisioningOf(sources, now) }, now);
}

/** Whether the caps, as they are this moment, have no room for this record's machine. */
export function isOverCap(sources: WorldSources, record: VpsieNode, group: Group): boolean {
  const { cache, policy, limits } = sources;
  // The plan counted today's prices. At older, higher ones, its grant would be withdrawn again and again.
  const machines = atCurrentPrices(cache.records.all(), cache.groups.all()).map(machineOf);
  const fleet = { groups: [group], machines, ...fleetRules(policy.current, limits) };
  return wouldPassCap(machineOf(record), fleet, cache.cluster.nodes.all());
}

/** Why nothing may be started for this record, with the stop switch as it is this moment. */
export async function haltReasonFor(
  sources: WorldSources,
  record: VpsieNode,
): Promise<Group['halted']> {
  if (await sources.stopSwitch.isSet()) return STOPPED;
  const group = sources.cache.groups.get(groupKeyOf(record));
  return group && haltOf(group.metadata, group.spec, termsOf(group, sources.policy.current).idle);
}
