// From a registered Node to the moment that it is asked to leave.
import { timingsUnder } from '../../../core/config/policy.js';
import { groupKeyOf, phaseOf } from '../../../core/fleet/machine.js';
import { hasOpenAdd } from '../../../core/inventory/requests.js';
import { nextLookAt } from '../../../core/lifecycle/next-look.js';
import { renewHold, uncordonFor } from '../../../core/lifecycle/node-marks.js';
import { retirementStep, type RetirementStep } from '../../../core/lifecycle/retirement.js';
import {
  enterPhase,
  fail,
  note,
  cancelRemoval,
  type Problem,
} from '../../../core/lifecycle/transitions.js';
import type { MachineView } from '../../../core/lifecycle/view.js';
import { nameFromKey, type ObjectRef } from '../../../core/api/names.js';
import type { Phase } from '../../../core/api/phases.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { isUsable, toNode } from '../../../core/scheduling/node.js';
import { formatDuration, fromTimestamp } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { groupOf, haltReasonFor } from '../world.js';
import { holdDrain, retryRefusal } from './drain-start.js';
import { updateStatus, isKept, view } from './status.js';
import { followMachineType } from './machine-type.js';
import { applyNodeTemplate, editNode } from './own-node.js';
import { enforceTaints } from './taints.js';
import { checkRecord } from './takeover.js';

const ARRIVING: Phase[] = ['Pending', 'Provisioning', 'Provisioned', 'Joining'];

type Step = (ref: ObjectRef) => Promise<MachineView | undefined>;

export type ServeActivities = Record<
  'inspectMachine' | 'admitNode' | 'giveUpOnMachine' | 'tendNode',
  Step
>;

export function createServeActivities(dependencies: Dependencies): ServeActivities {
  const { records, groups, events, timings, policy } = dependencies;

  async function retireIfDue(record: VpsieNode): Promise<MachineView | undefined> {
    if (await isKept(dependencies, record)) return view(dependencies, record);
    const names = record.status?.retirement?.replacements ?? [];
    const replacements = await Promise.all(names.map((key) => records.read(nameFromKey(key))));
    const asked = record.metadata.deletionTimestamp ?? record.status?.retirement;
    const halted = asked ? await haltReasonFor(dependencies, record) : undefined;
    const step = retirementStep(record, { halted, replacements, now: Date.now() });
    const hold = step.kind === 'drain' && (await holdDrain(dependencies, record, step.retirement));
    if (hold) return lookingAgain(await view(dependencies, hold.record), hold);
    const result = await view(dependencies, await take(step, record, halted !== undefined));
    return step.kind === 'serve' ? lookingAgain(result, step) : result;
  }

  async function take(
    step: RetirementStep,
    record: VpsieNode,
    isHalted: boolean,
  ): Promise<VpsieNode | undefined> {
    if (step.kind === 'serve') {
      if (step.note && record.metadata.deletionTimestamp) {
        events.record(record, {
          reason: 'NodeTerminationFailed',
          message: step.note,
          warning: true,
        });
      }
      return record;
    }
    if (step.kind === 'cancel') {
      const message = `The removal was called off: ${step.reason}`;
      events.record(record, { reason: 'NodeDrainFailed', message, warning: true });
    }
    // The planner sees for itself when a pause has ended, so that cause needs no back-off.
    const code = step.kind === 'cancel' && (isHalted ? 'Halted' : step.cause);
    const failure = code ? { code, reason: step.reason } : undefined;
    const edited = await updateStatus(dependencies, record, ['Joining', 'Ready'], (current, now) =>
      step.kind === 'drain'
        ? { ...enterPhase(current, 'Terminating', now), retirement: step.retirement }
        : cancelRemoval(current, { message: step.reason, failure }, now),
    );
    return edited?.after;
  }

  async function admitNode(ref: ObjectRef): Promise<MachineView | undefined> {
    const record = await records.read(ref);
    if (!record || !['Provisioned', 'Joining'].includes(phaseOf(record))) {
      return view(dependencies, record);
    }
    const group = await groupOf(dependencies, record);
    const offering = group?.catalogue.find(({ id }) => id === record.spec.instanceType);
    const node = await applyNodeTemplate(dependencies, record, group?.resource, (marked) =>
      isUsable(toNode(marked), group, offering, Date.now())
        ? renewHold(marked, Date.now() + timings.holdTimeout)
        : marked,
    );
    if (node) await enforceTaints(dependencies, record, { group: group?.resource, node });

    let edited = await updateStatus(dependencies, record, ['Provisioned'], (current, now) =>
      enterPhase(current, 'Joining', now),
    );
    if (edited && node && isUsable(node, group, offering, Date.now())) {
      edited = await updateStatus(dependencies, edited.after, ['Joining'], (current, now) =>
        enterPhase(current, 'Ready', now),
      );
    }
    return edited && retireIfDue(edited.after);
  }

  function timeoutOf(record: VpsieNode): Problem {
    const { hostname, lastError } = record.status ?? {};
    if (hostname) {
      const limit = formatDuration(timingsUnder(policy.current, timings).joinTimeout);
      return { code: 'JoiningTimeout', message: `${hostname} was not usable within ${limit}.` };
    }
    const message = `No node appeared within ${formatDuration(timings.provisionTimeout)}.`;
    return { code: 'ProvisioningTimeout', message: [message, lastError].join(' ').trim() };
  }

  return {
    async inspectMachine(ref) {
      const stored = await records.read(ref);
      return view(dependencies, stored && (await checkRecord(dependencies, stored)));
    },

    admitNode,

    async giveUpOnMachine(ref) {
      // Only a look taken after the deadline counts: the Node may have come while we were away.
      const lookedAt = Date.now();
      const seen = await admitNode(ref);
      if (!seen || !ARRIVING.includes(seen.phase)) return seen;
      const record = await records.read(ref);
      const deadline = (await view(dependencies, record))?.deadline;
      if (!record || phaseOf(record) !== seen.phase || !deadline || deadline > lookedAt)
        return seen;
      // After an outage the machine may well be there, and the ledger has yet to look.
      if (hasOpenAdd(record) && !record.status?.request?.overdueAt) {
        return {
          ...seen,
          deadline: undefined,
          note: 'overdue; waiting for the provider to confirm it',
        };
      }
      const edited = await updateStatus(dependencies, record, [seen.phase], (current, now) =>
        fail(current, timeoutOf(current), now),
      );
      return view(dependencies, edited?.after);
    },

    async tendNode(ref) {
      const stored = await records.read(ref);
      if (!stored || phaseOf(stored) !== 'Ready') return view(dependencies, stored);
      const record = await retryRefusal(dependencies, stored);
      // Not from the cache, which on this replica may be behind the signal: no other will come.
      const group = await groups.read(nameFromKey(groupKeyOf(record)));
      const node =
        (await applyNodeTemplate(dependencies, record, group, uncordonFor)) ??
        (await editNode(dependencies, record, uncordonFor));
      // A node that is leaving loses its pods to that drain.
      const isStaying = node && !record.metadata.deletionTimestamp && !record.status?.retirement;
      const taintsAt = isStaying
        ? await enforceTaints(dependencies, record, { group, node })
        : undefined;
      const reason = !node ? 'NodeNotFound' : node.ready ? 'Ready' : 'NotReady';
      const edited = await updateStatus(dependencies, record, ['Ready'], (current, now) => ({
        ...note(current, [{ type: 'NodeReady', holds: reason === 'Ready', reason }], now),
        ...(node && current.spec.grant?.version && { kubeletVersion: node.kubeletVersion }),
      }));
      const isCurrent = !node || (await followMachineType(dependencies, record, node));
      const seen = edited && (await retireIfDue(edited.after));
      const now = Date.now();
      const { drainFailure, drainFailedAt } = record.status ?? {};
      const until = Math.min(
        taintsAt ?? Infinity,
        isCurrent ? Infinity : now + timings.sweepPeriod,
        drainFailure?.refused ? nextLookAt(fromTimestamp(drainFailedAt) ?? now, now) : Infinity,
      );
      return seen?.phase === 'Ready' ? lookingAgain(seen, { note: seen.note, until }) : seen;
    },
  };
}

/** The view with a note, and with a deadline no later than `until`. */
function lookingAgain(
  seen: MachineView | undefined,
  { note, until = Infinity }: { note?: string; until?: number },
): MachineView | undefined {
  const deadline = Math.min(seen?.deadline ?? Infinity, until);
  return seen && { ...seen, note, deadline: Number.isFinite(deadline) ? deadline : undefined };
}
