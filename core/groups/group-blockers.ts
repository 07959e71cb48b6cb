// What `status` lists as a group's blockers, each of them once.
import { findCondition } from '../api/conditions.js';
import type { NodeGroupStatus } from '../api/node-group.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import { uniqBy } from '../collections.js';
import { toMachine } from '../fleet/machine.js';
import { statusSummaryOf, type StatusSummary } from '../lifecycle/status-summary.js';
import { blockerCosts, remedyFor } from '../scale-down/remedies.js';
import { HOUR } from '../time.js';
import { troublesOf } from './status.js';

const UNDONE_DRAIN_SHOWN_FOR = HOUR;

export function groupBlockers(
  status: NodeGroupStatus,
  records: VpsieNode[],
  now: number,
): StatusSummary[] {
  const machines = records
    .map((record) => ({ ...toMachine(record), ...machineSummaryOf(record) }))
    .filter(({ state }) => state !== 'gone');
  const resize = findCondition(status.conditions, 'ResizeBlocked');
  const heldBy = resize?.status === 'True' ? resize.reason : undefined;
  const costs = blockerCosts(machines).map((cost) =>
    machines.some(({ code, verdict }) => code === cost.code && verdict?.removal === 'Resized')
      ? { ...cost, reason: `${cost.reason} The group cannot shrink to its size meanwhile.` }
      : cost,
  );
  const isInCosts = costs.some(({ code }) => code === heldBy);
  const brake = machines.find(({ code }) => code === 'Brake');
  const undone = machines.filter(
    ({ state, code, drainFailure, drainFailedAt = 0 }) =>
      state === 'serving' &&
      drainFailure &&
      now < drainFailedAt + UNDONE_DRAIN_SHOWN_FOR &&
      !remedyFor(code),
  );
  const all = [
    ...troublesOf(status, { without: isInCosts ? ['ResizeBlocked'] : [] }),
    ...(brake && heldBy !== 'Brake' ? [{ code: brake.code, reason: brake.reason }] : []),
    ...costs,
    ...undone.map(({ nodeName, drainFailure }) => ({
      code: 'DrainUndone',
      reason: `The last drain of ${nodeName} was undone: ${drainFailure?.reason}`,
    })),
  ];
  // Two conditions may carry one message, as Error and OfferingsUnavailable do.
  return uniqBy(all, ({ code, reason }) => `${code} ${reason}`);
}

/** An undone drain clears the verdict, and until the next one it is what keeps the node. */
export function machineSummaryOf(record: VpsieNode): StatusSummary {
  const summary = statusSummaryOf(record);
  const { drainFailure } = record.status ?? {};
  if (summary.code !== 'Ready' || !drainFailure) return summary;
  return { code: 'DrainFailed', reason: `its last drain was undone: ${drainFailure.reason}` };
}
