import { describeRoom } from '../core/demand/forecast/room.js';
import type { Machine } from '../core/fleet/machine.js';
import type { World } from '../core/forecast/cluster-forecast.js';
import { scheduleNotes } from '../core/groups/schedule-status.js';
import { planPurchases } from '../core/scale-up/plan-purchases.js';
import { planRemovals } from '../core/scale-down/plan-removals.js';
import { describePayback } from '../core/scale-down/payback.js';
import type { Verdict } from '../core/scale-down/verdicts.js';
import { remedyFor } from '../core/scale-down/remedies.js';
import { nameFromKey } from '../core/api/names.js';
import { isFinished, needsNode, type Pod } from '../core/scheduling/pod.js';
import { sizeName } from './plan-output.js';
import { counted, money } from './print.js';

/** Undefined when there is no such pod. */
export function explainPod(key: string, world: World): string | undefined {
  const pod = world.cluster.pods.find((each) => each.key === key);
  if (!pod) return undefined;
  if (!needsNode(pod)) return `Pod ${key} ${whyNoNeed(pod)}.`;
  const onSchedule = world.fleet.groups.filter(({ scheduled }) =>
    scheduled?.windows.some(({ open }) => open),
  );
  return [`Pod ${key} ${whatIsPlanned(pod, world)}.`, ...scheduleNotes(onSchedule)].join('\n');
}

function whyNoNeed(pod: Pod): string {
  if (isFinished(pod)) return 'has finished';
  if (pod.terminatingAt !== undefined) return 'is being deleted';
  if (pod.nodeName) return `is on the node ${pod.nodeName}`;
  if (pod.gated) return 'has a scheduling gate; nothing is bought until that is lifted';
  if (pod.daemon || pod.mirror) return 'belongs to one node, so a new machine would not help it';
  return 'has not been marked Unschedulable; nothing is bought until its scheduler has tried it';
}

function whatIsPlanned(pod: Pod, world: World): string {
  const { launch, unschedulable, waiting } = planPurchases(world);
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

/** Takes a Node's name or a VPSieNode's. Undefined when neither is there any more. */
export function explainNode(
  name: string,
  world: World,
  options: { ignoreWaits: boolean },
): string | undefined {
  const machines = world.fleet.machines.filter(({ state }) => state !== 'gone');
  const machine =
    machines.find(({ nodeName }) => nodeName === name) ??
    machines.find(({ key }) => nameFromKey(key).name === name);
  if (!machine) {
    if (!world.cluster.nodes.some((node) => node.name === name)) return undefined;
    return `Node ${name} stays: no NodeGroup owns it, so it is never removed.`;
  }
  const { group, offering, monthlyPrice, grant, taintDrain } = machine;
  const origin = grant ? `, ${grant.reason}` : '';
  const own = world.fleet.groups.filter(({ key }) => key === group);
  return [
    `Node ${name} ${fateOf(machine, { ...world, ...options })}.`,
    `It is a machine of size ${offering} in ${group}, at ${money(monthlyPrice)} a month${origin}.`,
    ...(taintDrain ? [`On it, ${taintDrain.reason}.`] : []),
    ...scheduleNotes(own),
    ...own.flatMap(({ status, halted }) =>
      !halted && status.forecast?.room ? describeRoom(status.forecast.room) : [],
    ),
  ].join('\n');
}

function fateOf(machine: Machine, input: World & { ignoreWaits: boolean }): string {
  const { state, retirement, failure, drainFailure, monthlyPrice } = machine;
  if (retirement) {
    const { code, reason, requestedBy, monthlySaving = 0, payback } = retirement;
    const saving = monthlySaving > 0 ? `, saving ${money(monthlySaving)} a month` : '';
    return `is leaving (${code}): ${reason}. Asked by ${requestedBy}${saving}${payback ? `.\n${payback}` : ''}`;
  }
  if (state === 'leaving') {
    const held = drainFailure ? `. Its last drain failed: ${drainFailure.reason}` : '';
    return `is leaving (${failure?.code ?? 'Deleted'})${held}`;
  }
  if (state === 'arriving') return 'is on its way';
  if (state === 'unresolved') return 'was requested, and the provider has not shown it yet';
  const verdict = planRemovals(input).verdicts.find((each) => each.machine === machine.key);
  if (!verdict) return 'stays: its NodeGroup is not there to decide';
  const { removable, code, reason } = verdict;
  if (removable) return `will go (${code}): ${reason}${sumBehind(verdict)}`;
  const wayOut = remedyFor(code);
  const advice = wayOut
    ? `.\n${code === 'Preference' ? 'The whole node' : 'That'} costs ${money(monthlyPrice)} a month. To let it go, ${wayOut}`
    : ifLoadStays(machine, input);
  return `stays (${code}): ${reason}${advice}`;
}

function sumBehind({ payback }: Verdict): string {
  return payback?.paysAfterMs ? `.\n${describePayback(payback)}` : '';
}

/** A replacement is not looked for while the node's pods are young, so this says what is passed over. */
function ifLoadStays(machine: Machine, world: World): string {
  const { verdicts } = planRemovals({ ...world, ignoreWaits: true });
  const verdict = verdicts.find((each) => each.machine === machine.key);
  if (!verdict?.removable) return '';
  return `.\nIf the load stays as it is, it will go later, since ${verdict.reason}${sumBehind(verdict)}`;
}
