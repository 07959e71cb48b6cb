// Manifests as `simulate` reads them: a cluster to start from, and workloads that can be scaled.
import { keyOf } from '../api/names.js';
import { groupBy, maxBy } from '../collections.js';
import { fleetRules } from '../config/policy.js';
import { deploymentOf } from '../drain/single-replica.js';
import { allowedOfferings } from '../fleet/group.js';
import type { Offering } from '../fleet/offering.js';
import type { World } from '../forecast/cluster-forecast.js';
import type { Claim, Cluster, Pod } from '../scheduling/cluster.js';
import type { RawDisruptionBudget, RawPod, RawPodSpec } from '../scheduling/objects.js';
import { isMovable, timeOf } from '../scheduling/pod.js';
import { HOUR, SECOND } from '../time.js';
import { policyOf } from './fleet.js';
import { Manifests } from './manifests.js';
import { admission } from './pods.js';
import { storageOf } from './storage.js';
import {
  claimsFor,
  hasDistinctPods,
  replicaOf,
  wantedPods,
  workloadOf,
  workloadsOf,
} from './workloads.js';
import type { Workload as RawWorkload } from './workloads.js';
import { toWorld, type OfflineInput } from './world.js';

export interface Workload {
  /** `namespace/name`, as a load names it. */
  key: string;
  /** `Pod` for a pod that has no controller. */
  kind: string;
  replicas: number;
  firstOrdinal: number;
  /** The pods that it has at the start. */
  pods: Pod[];
  /** How long a pod takes to be Ready, and to stop. */
  startMs: number;
  stopMs: number;
  create(ordinal: number): { pod: Pod; claims: Claim[] };
}

/** Its cluster holds only the pods that belong to nodes. The others are with their workloads. */
export interface Scenario extends World {
  workloads: Workload[];
  /** They have no status, which a run works out as the pods change. */
  budgets: RawDisruptionBudget[];
  offerings: Offering[];
  /** What was assumed or left out, for people. */
  notes: string[];
}

interface ScenarioInput extends Omit<OfflineInput, 'now'> {
  /** When the load began, if it has dates. */
  loadStart?: number;
}

/** A Monday, for an input with no date at all. */
const DEFAULT_START = Date.UTC(2024, 0, 1);
const WEEK = 7 * 24 * HOUR;

export function toScenario(input: ScenarioInput): Scenario {
  const manifests = new Manifests(input.documents);
  const now = startOf(manifests, input.loadStart);
  const { cluster, fleet } = toWorld({ ...input, now }, manifests);
  const machines = fleet.machines.filter(({ state }) => state === 'serving');
  const lost = new Set(
    fleet.machines.filter(({ state }) => state !== 'serving').map(({ nodeName }) => nodeName),
  );
  const nodes = cluster.nodes.filter(({ name }) => !lost.has(name));
  const nodeNames = new Set(nodes.map(({ name }) => name));
  const isOnNode = ({ nodeName }: Pod): boolean => nodeNames.has(nodeName ?? '');
  if (lost.size > 0) manifests.notes.add('Machines that are not Ready are left out.');

  for (const group of fleet.groups.filter((one) => allowedOfferings(one).length === 0)) {
    manifests.notes.add(`NodeGroup ${group.key} allows none of the offerings, so it buys nothing.`);
  }

  const given = cluster.pods
    .filter((pod) => isMovable(pod) && manifests.get('Pod', pod.key))
    .map((pod) => (isOnNode(pod) ? pod : asNew(pod)));
  const workloads = scalableWorkloads(manifests, cluster, given);
  const pods = cluster.pods.filter((pod) => (pod.daemon || pod.mirror) && isOnNode(pod));
  // A stored forecast is of another load, and of times that a run may start before.
  const groups = fleet.groups.map((group) => ({
    ...group,
    status: { ...group.status, forecast: undefined },
  }));
  return {
    now,
    cluster: { ...cluster, nodes, pods },
    fleet: { ...fleet, ...fleetRules(policyOf(manifests), input.limits ?? {}), groups, machines },
    workloads,
    budgets: manifests
      .all<RawDisruptionBudget>('PodDisruptionBudget')
      .map((budget) => ({ ...budget, status: undefined })),
    offerings: input.builtIn ? fleet.groups.flatMap(allowedOfferings) : input.offerings,
    notes: manifests.notes.list(),
  };
}

/** A run starts no earlier than its dump was taken, and on the load's own weekday and time of day. */
function startOf(manifests: Manifests, loadStart: number | undefined): number {
  const objects = ['Pod', 'Node', 'VPSieNode'].flatMap((kind) => manifests.all(kind));
  const created = objects.flatMap(({ metadata }) => timeOf(metadata.creationTimestamp) ?? []);
  const newest = maxBy(created, Number);
  if (loadStart === undefined) return newest ?? DEFAULT_START;
  return loadStart + Math.ceil(Math.max((newest ?? 0) - loadStart, 0) / WEEK) * WEEK;
}

function scalableWorkloads(manifests: Manifests, cluster: Cluster, pods: Pod[]): Workload[] {
  const admit = admission(manifests, cluster);
  const byWorkload = groupBy(pods, (pod) => workloadOf(pod, manifests));
  const declared = workloadsOf(manifests).map((workload): Workload => {
    const own = byWorkload.get(workload) ?? [];
    const create = (ordinal: number): ReturnType<Workload['create']> => {
      const raw = replicaOf({ workload, count: 1, sibling: own[0] }, ordinal);
      const implied = claimsFor(raw, workload);
      // A Deployment's new pods belong to the same ReplicaSet as those that it has.
      const pod = admit(raw);
      return {
        pod: { ...pod, owner: own[0]?.owner ?? pod.owner },
        claims: implied.length > 0 ? storageOf(manifests, implied).claims : [],
      };
    };
    const model = create(0);
    return {
      ...identityOf(workload),
      ...timesOf(workload.spec.template.spec),
      pods: own,
      create: hasDistinctPods(workload) ? create : () => model,
    };
  });
  return [...declared, ...impliedWorkloads(manifests, byWorkload.get(undefined) ?? [])];
}

function identityOf(
  workload: RawWorkload,
): Pick<Workload, 'key' | 'kind' | 'replicas' | 'firstOrdinal'> {
  const { kind, metadata, spec } = workload;
  return {
    key: keyOf(metadata),
    kind,
    replicas: wantedPods(workload),
    firstOrdinal: spec.ordinals?.start ?? 0,
  };
}

/** Where a dump has pods without their controller, each new pod is a copy of one of them. */
function impliedWorkloads(manifests: Manifests, pods: Pod[]): Workload[] {
  const byOwner = groupBy(pods, (pod) => (pod.owner ? deploymentOf(pod) : pod.key));
  return [...byOwner].map(([key, own]) => {
    const model = own[0]!;
    const kind = model.owner?.kind ?? 'Pod';
    return {
      key,
      kind,
      replicas: own.length,
      firstOrdinal: 0,
      pods: own,
      ...timesOf(manifests.get<RawPod>('Pod', model.key)?.spec),
      create(ordinal) {
        const name = `${model.owner?.name}-${ordinal}`;
        return {
          pod: { ...asNew(own.find((pod) => pod.name === name) ?? model), name },
          claims: [],
        };
      },
    };
  });
}

function timesOf(spec: RawPodSpec = {}): Pick<Workload, 'startMs' | 'stopMs'> {
  const probes = (spec.containers ?? []).flatMap((one) => [one.startupProbe, one.readinessProbe]);
  const delays = probes.map((probe) => probe?.initialDelaySeconds ?? 0);
  return {
    startMs: Math.max(1, ...delays) * SECOND,
    stopMs: (spec.terminationGracePeriodSeconds ?? 0) * SECOND,
  };
}

function asNew(pod: Pod): Pod {
  const unbound = { nodeName: undefined, nominatedNodeName: undefined, unschedulableAt: undefined };
  const unstarted = { phase: 'Pending', ready: false, startedAt: undefined, readyAt: undefined };
  return { ...pod, ...unbound, ...unstarted, deletionCost: undefined, generatedClaims: undefined };
}
