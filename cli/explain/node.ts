import { nameFromKey } from '../../core/api/names.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { describeRoom } from '../../core/demand/forecast/room.js';
import { groupAlike, nodeBlockers } from '../../core/explain/node-blockers.js';
import type { Machine } from '../../core/fleet/machine.js';
import type { World } from '../../core/forecast/cluster-forecast.js';
import { scheduleNotes } from '../../core/groups/schedule-status.js';
import { statusSummaryOf } from '../../core/lifecycle/status-summary.js';
import { describePayback } from '../../core/scale-down/payback.js';
import { planRemovals } from '../../core/scale-down/plan-removals.js';
import { remedyFor } from '../../core/scale-down/remedies.js';
import type { Verdict } from '../../core/scale-down/verdicts.js';
import { money } from '../print.js';
import { describeAlike, remedyOnce, section, sentence, whyHeldUp } from './lines.js';

interface Options {
  ignoreWaits: boolean;
  /** It says what a machine that is not serving waits for. */
  record?: VpsieNode;
}

/** Takes a Node's name or a VPSieNode's. */
export function findMachine(name: string, { fleet }: World): Machine | undefined {
  const machines = fleet.machines.filter(({ state }) => state !== 'gone');
  return (
    machines.find(({ nodeName }) => nodeName === name) ??
    machines.find(({ key }) => nameFromKey(key).name === name)
  );
}

/** Undefined when neither a Node nor a machine has that name any more. */
export function explainNode(name: string, world: World, options: Options): string | undefined {
  const machine = findMachine(name, world);
  if (!machine) {
    if (!world.cluster.nodes.some((node) => node.name === name)) return undefined;
    return `Node ${name} stays: no NodeGroup owns it, so it is never removed.`;
  }
  const { group, offering, monthlyPrice, grant, taintDrain, state } = machine;
  const origin = grant ? `, ${grant.reason}` : '';
  const own = world.fleet.groups.filter(({ key }) => key === group);
  const [fate = '', ...details] =
    state === 'serving' ? verdictOn(machine, world, options) : progressOf(machine, options);
  return [
    sentence(`Node ${name} ${fate}`),
    ...details,
    `It is a machine of size ${offering} in ${group}, at ${money(monthlyPrice)} a month${origin}.`,
    ...(taintDrain ? [`On it, ${taintDrain.reason}.`] : []),
    ...scheduleNotes(own),
    ...own.flatMap(({ status, halted }) =>
      !halted && status.forecast?.room ? describeRoom(status.forecast.room) : [],
    ),
  ].join('\n');
}

function progressOf(machine: Machine, { record }: Options): string[] {
  const fate = fateOf(machine);
  const step =
    record && statusSummaryOf(record).reason.replace(`${machine.retirement?.reason}; `, '');
  const status = step && !fate.includes(step) ? [sentence(`Its status says: ${step}`)] : [];
  const isSaid = machine.drainFailure && step?.includes(machine.drainFailure.reason);
  return [`${sentence(fate)}${isSaid ? '' : whyHeldUp(machine)}`, ...status];
}

function fateOf({ state, retirement, failure }: Machine): string {
  if (retirement) {
    const { code, reason, requestedBy, monthlySaving = 0, payback } = retirement;
    const saving = monthlySaving > 0 ? `, saving ${money(monthlySaving)} a month` : '';
    return `is leaving (${code}): ${reason}. Asked by ${requestedBy}${saving}${payback ? `.\n${payback}` : ''}`;
  }
  if (state === 'leaving') return `is leaving (${failure?.code ?? 'Deleted'})`;
  if (state === 'arriving') return 'is on its way';
  return 'was requested, and the provider has not shown it yet';
}

function verdictOn(machine: Machine, world: World, { ignoreWaits }: Options): string[] {
  const { verdicts } = planRemovals({ ...world, ignoreWaits });
  const verdict = verdicts.find((each) => each.machine === machine.key);
  if (!verdict) return ['stays: its NodeGroup is not there to decide'];
  const { removable, code, reason } = verdict;
  if (removable) return [`will go (${code}): ${reason}${sumBehind(verdict)}`];
  const wayOut = remedyFor(code);
  const others = otherBlockers(machine, verdict, world);
  const price = `${code === 'Preference' ? 'The whole node' : 'That'} costs ${money(machine.monthlyPrice)} a month`;
  const advice = wayOut
    ? `.\n${price}. To ${others.length > 0 ? 'lift that' : 'let it go'}, ${wayOut}`
    : ifLoadStays(machine, world);
  return [`stays (${code}): ${reason}${advice}`, ...section('It also stays because of:', others)];
}

function otherBlockers({ key }: Machine, verdict: Verdict, world: World): string[] {
  const all = nodeBlockers(world, (machine) => machine.key === key).get(key) ?? [];
  const others = all.filter(({ reason }) => !verdict.reason.endsWith(reason));
  const remedy = remedyOnce(new Set([verdict.code]));
  return groupAlike(others).flatMap((alike) => [describeAlike(alike), ...remedy(alike[0]!.code)]);
}

function sumBehind({ payback }: Verdict): string {
  return payback?.paysAfterMs ? `.\n${describePayback(payback)}` : '';
}

/** A replacement is not looked for while the node's pods are young, so this says what is passed over. */
function ifLoadStays(machine: Machine, world: World): string {
  const { verdicts } = planRemovals({ ...world, ignoreWaits: true });
  const verdict = verdicts.find((each) => each.machine === machine.key);
  if (!verdict?.removable) return '';
  if (verdict.code === 'Unhealthy')
    return `.\nUnless it recovers, it will go once ${verdict.reason}`;
  return `.\nIf the load stays as it is, it will go later, since ${verdict.reason}${sumBehind(verdict)}`;
}
