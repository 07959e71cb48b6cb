// Explains a pod, or all the pods of a workload.
import { groupBy, sumOf } from '../../core/collections.js';
import { nodeBlockers } from '../../core/explain/node-blockers.js';
import type { World } from '../../core/forecast/cluster-forecast.js';
import { scheduleNotes } from '../../core/groups/schedule-status.js';
import type { Subject } from '../../core/history/selection.js';
import { workloadOf } from '../../core/scale-up/launches.js';
import { planPurchases, type PurchasePlan } from '../../core/scale-up/plan-purchases.js';
import { isFinished, needsNode, type Pod } from '../../core/scheduling/pod.js';
import { counted } from '../../core/text.js';
import { sizeName } from '../plan-output.js';
import { money } from '../print.js';
import {
  describeKeepers,
  describeProblem,
  errorOf,
  section,
  sentence,
  whyHeldUp,
  type Keeper,
} from './lines.js';

/** Undefined when there is no such pod. */
export function explainPod(key: string, world: World): string | undefined {
  const pod = world.cluster.pods.find((each) => each.key === key);
  if (!pod) return undefined;
  if (!needsNode(pod)) {
    const placed = pod.nodeName && !isFinished(pod) ? [pod] : [];
    return [
      `Pod ${key} ${whyNoNeed(pod)}.`,
      ...troubledNodes(placed, world),
      ...section(
        'It keeps that node from being removed:',
        describeKeepers(keepersAmong(placed, world)),
      ),
    ].join('\n');
  }
  const plan = planPurchases(world);
  return [
    sentence(`Pod ${key} ${whatIsPlanned(pod, plan, world)}`),
    ...delays([pod], plan, world),
    ...openSchedules(world),
  ].join('\n');
}

/** The pods that have not finished, by the `namespace/name` of each workload that fits the subject. */
export function podsOfWorkloads(subject: Subject, { cluster }: World): Map<string, Pod[]> {
  const { workloadKind, namespace, name } = subject;
  const viaReplicaSet = workloadKind === 'Deployment' || workloadKind === 'Rollout';
  const ownerKinds = [workloadKind === 'CronJob' ? 'Job' : workloadKind];
  if (viaReplicaSet) ownerKinds.push('ReplicaSet');
  const ownerOf = (pod: Pod): string => {
    if (workloadKind === 'CronJob') return workloadOf(pod).replace(/-\d+$/, '');
    const hash = pod.labels['rollouts-pod-template-hash'];
    return hash ? workloadOf(pod).replace(`-${hash}`, '') : workloadOf(pod);
  };
  const pods = cluster.pods.filter(
    (pod) =>
      ownerKinds.includes(pod.owner?.kind) &&
      !isFinished(pod) &&
      ownerOf(pod) === `${namespace ?? pod.namespace}/${name}`,
  );
  return groupBy(pods, ownerOf);
}

export function explainWorkload(title: string, pods: Pod[], world: World): string {
  const live = pods.filter(({ terminatingAt }) => terminatingAt === undefined);
  const placed = live.filter(({ nodeName }) => nodeName);
  const pending = live.filter(({ nodeName }) => !nodeName);
  const nodes = new Set(placed.map(({ nodeName }) => nodeName));
  const unready = placed.filter(({ ready }) => !ready).length;
  const parts = [
    `${placed.length} on ${counted(nodes.size, 'node')}${unready > 0 ? ` (${unready} not Ready)` : ''}`,
    `${pending.length} pending`,
    ...(pods.length > live.length ? [`${pods.length - live.length} being deleted`] : []),
  ];

  const keepers = keepersAmong(placed, world);
  return [
    `${title} has ${counted(pods.length, 'pod')}: ${parts.join(', ')}.`,
    ...section('Its pending pods:', pendingLines(pending, world)),
    ...section('Its nodes that are down or leaving:', troubledNodes(placed, world)),
    ...section('What its pods do to keep nodes from being removed:', describeKeepers(keepers)),
    ...(placed.length > 0 && keepers.length === 0
      ? ['Its pods block the removal of no node.']
      : []),
    ...(pending.length > 0 ? openSchedules(world) : []),
  ].join('\n');
}

/** The blockers that these pods cause on their nodes. */
function keepersAmong(placed: Pod[], world: World): Keeper[] {
  const own = new Set(placed.map(({ key }) => key));
  const nodes = new Set(placed.map(({ nodeName }) => nodeName));
  const blockers = nodeBlockers(world, (machine) => nodes.has(machine.nodeName));
  return world.fleet.machines.flatMap((machine) =>
    (blockers.get(machine.key) ?? [])
      .filter(({ pod }) => own.has(pod ?? ''))
      .map((blocker) => ({ ...blocker, machine })),
  );
}

/** A pod on a dead node can still look Ready, so the Node's own state is given. */
function troubledNodes(placed: Pod[], { cluster, fleet }: World): string[] {
  const down = new Set(cluster.nodes.filter(({ ready }) => !ready).map(({ name }) => name));
  const leaving = new Map(
    fleet.machines.filter(({ state }) => state === 'leaving').map((one) => [one.nodeName, one]),
  );
  return [...groupBy(placed, ({ nodeName = '' }) => nodeName)].flatMap(([name, { length }]) => {
    const machine = leaving.get(name);
    const why = machine?.retirement?.code ?? machine?.failure?.code ?? 'Deleted';
    const states = [down.has(name) && 'NotReady', machine && `leaving (${why})`].filter(Boolean);
    if (states.length === 0) return [];
    const pods = placed.length > 1 ? `, with ${counted(length, 'pod')}` : '';
    return `${name} is ${states.join(' and ')}${pods}.${machine ? whyHeldUp(machine) : ''}`;
  });
}

/** A machine counts as on its way even while the provider fails every call for it. */
function delays(pods: Pod[], { waiting }: PurchasePlan, { fleet }: World): string[] {
  const own = new Set(pods);
  const hosts = new Set(waiting.filter(({ pod }) => own.has(pod)).map(({ on }) => on));
  const buyers = new Set(
    fleet.machines
      .filter(({ state, nodeName, key }) => state === 'arriving' && hosts.has(nodeName ?? key))
      .map(({ group }) => group),
  );
  return fleet.groups.flatMap((group) => {
    const error = buyers.has(group.key) && errorOf(group);
    return error ? `The worker reports of ${group.key}: ${describeProblem(error)}` : [];
  });
}

function pendingLines(pods: Pod[], world: World): string[] {
  if (pods.length === 0) return [];
  const plan = planPurchases(world);
  const own = new Set(pods);
  const launches = plan.launch.filter((launch) => launch.pods.some((pod) => own.has(pod)));
  const provided = new Set(launches.flatMap((launch) => launch.pods).filter((pod) => own.has(pod)));
  const cost = money(sumOf(launches, ({ offering }) => offering.monthlyPrice));
  const sizes = [
    ...groupBy(launches, ({ offering, group }) => `${sizeName(offering)} from ${group}`),
  ]
    .map(([size, { length }]) => `${length} of size ${size}`)
    .join(', ');
  const bought = `For ${counted(provided.size, 'pod')}, the plan is to buy ${sizes}, at ${cost} a month.`;

  const waiting = new Map(plan.waiting.map(({ pod, on }) => [pod, on]));
  const refusals = new Map(plan.unschedulable.map((refusal) => [refusal.pod, refusal]));
  const arriving = new Set(
    world.fleet.machines.flatMap((one) =>
      one.state === 'arriving' ? (one.nodeName ?? one.key) : [],
    ),
  );
  const fateOf = (pod: Pod): string => {
    if (!needsNode(pod)) return whyNoNeed(pod);
    const refusal = refusals.get(pod);
    if (refusal) return `gets no machine (${refusal.code}): ${refusal.reason}`;
    return arriving.has(waiting.get(pod) ?? '')
      ? 'waits for a machine that is on its way'
      : 'has room on a node, so nothing is bought for it';
  };
  const rest = groupBy(
    pods.filter((pod) => !provided.has(pod)),
    fateOf,
  );
  return [
    ...(launches.length > 0 ? [bought] : []),
    ...[...rest].map(([fate, [first, ...others]]) => {
      const more = others.length > 0 ? ` The same goes for ${others.length} more.` : '';
      return `${sentence(`${first?.name} ${fate}`)}${more}`;
    }),
    ...delays(pods, plan, world),
  ];
}

function openSchedules({ fleet }: World): string[] {
  return scheduleNotes(
    fleet.groups.filter(({ scheduled }) => scheduled?.windows.some(({ open }) => open)),
  );
}

function whyNoNeed(pod: Pod): string {
  if (isFinished(pod)) return 'has finished';
  if (pod.terminatingAt !== undefined) return 'is being deleted';
  if (pod.nodeName) return `is on the node ${pod.nodeName}`;
  if (pod.gated) return 'has a scheduling gate; nothing is bought until that is lifted';
  if (pod.daemon || pod.mirror) return 'belongs to one node, so a new machine would not help it';
  return 'has not been marked Unschedulable; nothing is bought until its scheduler has tried it';
}

function whatIsPlanned(pod: Pod, plan: PurchasePlan, world: World): string {
  const { launch, unschedulable, waiting } = plan;
  const refusal = unschedulable.find((each) => each.pod === pod);
  if (refusal) return `gets no machine (${refusal.code}): ${refusal.reason}`;
  const bought = launch.find(({ pods }) => pods.includes(pod));
  if (bought) {
    const { group, offering, pods } = bought;
    const zone = offering.zone ? ` in zone ${offering.zone}` : '';
    const shared = pods.length > 1 ? `, shared with ${counted(pods.length - 1, 'other pod')}` : '';
    const price = `${money(offering.monthlyPrice)} a month`;
    const more = bought.note ? `.\nThe pods' ${bought.note}` : '';
    return `needs a new machine: ${sizeName(offering)}${zone} from ${group}, at ${price}${shared}${more}`;
  }
  const host = waiting.find((each) => each.pod === pod)?.on;
  const machine = world.fleet.machines.find(({ key, nodeName }) => host === (nodeName ?? key));
  return machine?.state === 'arriving'
    ? `waits for the machine ${machine.key}, which is on its way`
    : `has room on the node ${host}, so nothing is bought for it`;
}
