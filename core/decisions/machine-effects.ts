// Turns planned purchases and removals into effects.
import { toCents } from '../fleet/offering.js';
import type { World } from '../forecast/cluster-forecast.js';
import { grantOf } from '../groups/grants.js';
import { requesterOf } from '../lifecycle/retirement.js';
import { planFor } from '../provisioning-requests/machines.js';
import { describePayback } from '../scale-down/payback.js';
import type { RemovalAction } from '../scale-down/plan-builder.js';
import type { Launch } from '../scale-up/launches.js';
import { toTimestamp } from '../time.js';
import type { CreateMachine, RetireMachines } from './effects.js';

export function createMachines(launches: Launch[], planId: string): CreateMachine[] {
  return launches.map((launch, index) => ({
    kind: 'CreateMachine',
    machine: grantOf(launch, launch.attempt ? planFor(planId, launch.attempt) : planId, index),
    launch,
  }));
}

export function retireMachines(
  { code, reason, machines, launch, monthlySaving, payback }: RemovalAction,
  planId: string,
  { fleet, now }: World,
): RetireMachines {
  const replacements = createMachines(launch, planId);
  const group = fleet.groups.find(({ key }) => key === machines[0]?.group);
  const retirement = {
    code,
    reason,
    payback: payback && payback.paysAfterMs > 0 ? describePayback(payback) : undefined,
    requestedBy: requesterOf(code, group?.status),
    requestedAt: toTimestamp(now),
    // Each machine gets a share, so that their savings add up to the whole.
    monthlySaving: toCents(monthlySaving / machines.length),
    replacements:
      replacements.length > 0 ? replacements.map(({ machine }) => machine.key) : undefined,
  };
  return { kind: 'RetireMachines', machines, retirement, replacements };
}
