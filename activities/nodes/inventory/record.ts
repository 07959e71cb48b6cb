// Writes the results of an audit to the records.
import { heartbeat } from '@temporalio/activity';
import pLimit from 'p-limit';
import { withMetadata, type Edited } from '../../../adapters/kubernetes/store.js';
import { messageOf } from '../../../core/errors.js';
import { groupKeyOf, isUnproven, phaseOf } from '../../../core/fleet/machine.js';
import { doubtOf, isSameDoubt } from '../../../core/inventory/answers.js';
import { claimOf } from '../../../core/inventory/claims.js';
import * as statusUpdates from '../../../core/inventory/status-updates.js';
import type {
  FoundMachine,
  MachineMatch,
  Reassignment,
  StatusUpdates,
} from '../../../core/inventory/audit-result.js';
import { unprovenMessage } from '../../../core/inventory/questions.js';
import { hasOpenAdd } from '../../../core/inventory/requests.js';
import { givenBack } from '../../../core/inventory/unproven-mark.js';
import { asBought } from '../../../core/lifecycle/transitions.js';
import { doubtAboutRequest } from '../../../core/migration/authority.js';
import { Annotation, keyOf, Label, refOf, type ObjectRef } from '../../../core/api/names.js';
import { PHASES, type Phase } from '../../../core/api/phases.js';
import type { VpsieNode, VpsieNodeStatus } from '../../../core/api/vpsie-node.js';
import { toTimestamp } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { updateStatus } from '../machine/status.js';
import { applyNodeTemplate } from '../machine/own-node.js';
import { isStillValid } from '../validity.js';
import type { Validity } from '../../../core/decisions/scale-requests.js';
import { haltReasonFor } from '../world.js';

const PARALLEL_WRITES = 32;
/** The phases in which a machine can be lost. */
const LAUNCHED: Phase[] = ['Provisioning', 'Provisioned', 'Joining', 'Ready'];

/** A write that fails holds up no other. The first failure is thrown once they have all ended. */
export async function recordInventory(
  dependencies: Dependencies,
  updates: StatusUpdates,
  validity: Validity,
): Promise<void> {
  const limit = pLimit(PARALLEL_WRITES);
  const failures: unknown[] = [];
  let dropped = 0;

  function writeAll<T, Result>(
    items: T[],
    write: (dependencies: Dependencies, item: T) => Promise<Result>,
  ): Promise<(Result | undefined)[]> {
    return limit.map(items, async (item) => {
      try {
        if (isStillValid(validity)) return await write(dependencies, item);
        dropped++;
      } catch (error) {
        failures.push(error);
      } finally {
        heartbeat();
      }
      return undefined;
    });
  }

  function editAll<T extends { record: ObjectRef }>(
    items: T[],
    from: readonly Phase[],
    edit: (record: VpsieNode, item: T, now: number) => VpsieNodeStatus | undefined,
    announce?: typeof announceDoubt,
  ): Promise<unknown> {
    return writeAll(items, async (_, item) => {
      const edited = await updateStatus(dependencies, item.record, from, (record, now) =>
        edit(record, item, now),
      );
      if (edited) announce?.(dependencies, edited);
    });
  }

  // The claims go first, since a new Node has none of its group's taints and may be Ready any moment.
  const claimed = await writeAll(updates.claims, recordClaim);
  await Promise.all([
    editAll(updates.traces, PHASES, statusUpdates.withTrace),
    editAll(updates.proofs, PHASES, statusUpdates.withProof, announceDoubt),
    writeAll(updates.reassignments, recordReassignment),
    editAll(updates.unmanagedUpdates, PHASES, ({ status }, { fingerprints }) => ({
      ...status,
      strangers: fingerprints || undefined,
    })),
    writeAll(updates.turns, recordTurn),
    editAll(updates.losses, LAUNCHED, (record, loss, now) =>
      withAuthorChecked(dependencies, record, statusUpdates.withLoss(record, loss, now)),
    ),
    writeAll(updates.timeouts, recordTimeout),
    // This starts no repair. The planner decides on that, within the disruption budgets.
    editAll(updates.healthChanges, ['Ready'], statusUpdates.withHealthChange),
    writeAll(updates.repeats, repeatRequest),
  ]);
  // A claim that was written is copied to the spec, however old the audit is by now.
  await limit.map(updates.claims, async (claim, index) => {
    await copyToSpec(dependencies, claim, claimed[index]).catch((error) => failures.push(error));
    heartbeat();
  });
  if (dropped > 0) {
    dependencies.log.warn(`A listing grew too old to record ${dropped} updates; listing again`);
  }
  if (failures.length > 0) throw failures[0];
}

/** Resolves to the record, if it holds the machine. */
async function recordClaim(
  dependencies: Dependencies,
  claim: MachineMatch,
): Promise<VpsieNode | undefined> {
  const { cache, events } = dependencies;
  const { machine, record: ref, succeeds } = claim;
  if (succeeds) await forgetAnswer(dependencies, ref);
  // A first claim may start from the cached record, since a write from a stale copy is rejected.
  const cached = cache.records.get(keyOf(ref));
  const subject = cached?.metadata.uid === ref.uid && hasOpenAdd(cached) ? cached : ref;
  const edited = await updateStatus(dependencies, subject, PHASES, (record, now) =>
    withAuthorChecked(dependencies, record, statusUpdates.withMatch(record, claim, now)),
  );
  const record = edited?.after;
  if (!record || !statusUpdates.holds(record, claim) || !claimOf(record)) return undefined;
  announceDoubt(dependencies, edited);
  if (succeeds && edited.changed) {
    const message = `The provider has put ${machine.hostname} in the place of ${succeeds}`;
    events.record(record, { reason: 'MachineSucceeded', message });
  }
  if (phaseOf(record) === 'Provisioned') {
    await applyNodeTemplate(dependencies, record, cache.groups.get(groupKeyOf(record)));
  }
  return record;
}

/** A first claim is unproven if the request behind it may not be one that we wrote. */
function withAuthorChecked(
  { policy }: Dependencies,
  before: VpsieNode,
  status: VpsieNodeStatus | undefined,
): VpsieNodeStatus | undefined {
  if (!status?.hostname || !hasOpenAdd(before)) return status;
  const doubt = doubtAboutRequest(before, policy.current.inheritance.records);
  return doubt
    ? { ...status, unproven: true, doubt: { ...doubt, ...status.doubt, reason: doubt.reason } }
    : status;
}

/** The spec follows the claim, for people and for a restore from a backup. */
async function copyToSpec(
  { records }: Dependencies,
  { machine, node }: Partial<FoundMachine>,
  record: VpsieNode | undefined,
): Promise<void> {
  if (!record) return;
  const facts = {
    nodeName: node?.name,
    vpsieNodeIdentifier: machine?.id,
    vpsieInstanceID: machine?.number ?? 0,
    ipAddress: machine?.ipAddress,
  };
  const known = Object.fromEntries(Object.entries(facts).filter(([, value]) => value));
  const wasAnother = ({ spec }: VpsieNode): boolean => spec.nodeName !== record.status?.nodeName;
  await records.edit(
    refOf(record),
    (old) => asBought(old, wasAnother(old) ? facts : known),
    record,
  );
}

async function recordReassignment(
  dependencies: Dependencies,
  reassignment: Reassignment,
): Promise<void> {
  const { records, events } = dependencies;
  const { record: ref, from, cause, to } = reassignment;
  if ((await records.read(ref))?.status?.hostname !== from) return;
  // The Node goes first, since no later listing would bring up a machine that the record has left.
  await releaseNode(dependencies, reassignment);
  await forgetAnswer(dependencies, ref);
  const edited = await updateStatus(dependencies, ref, PHASES, (record, now) =>
    statusUpdates.withReassignment(record, reassignment, now),
  );
  if (!edited?.changed) return;
  // The machine's workflow may have put the group's labels back in the meantime.
  await releaseNode(dependencies, reassignment);
  await copyToSpec(dependencies, to ?? {}, edited.after);
  const message =
    cause === 'NotOurs' ? `${from} is someone else's, and is kept` : `${from} has gone`;
  events.record(edited.after, { reason: 'MachineReleased', message });
  announceDoubt(dependencies, edited);
}

async function releaseNode(
  { nodes }: Dependencies,
  { record, from, cause }: Reassignment,
): Promise<void> {
  const node = await nodes.read({ name: from });
  if (!node) return;
  if (cause === 'NotOurs') {
    await nodes.edit(node.metadata, (current) => givenBack(current, keyOf(record)), node);
  } else if (node.metadata.labels?.[Label.vpsieNode] === record.name) {
    await nodes.delete(node.metadata);
  }
}

/** An answer is about one machine, and must be gone before the record takes another. */
async function forgetAnswer({ records }: Dependencies, ref: ObjectRef): Promise<void> {
  await records.edit(ref, (record) => {
    const { [Annotation.confirmed]: answer, ...annotations } = record.metadata.annotations ?? {};
    return answer === undefined ? undefined : withMetadata(record, { annotations });
  });
}

/** A doubt that time alone will end is not worth a warning. */
function announceDoubt({ events }: Dependencies, { before, after }: Edited<VpsieNode>): void {
  const doubt = doubtOf(after);
  if (!doubt || !isUnproven(after) || isSameDoubt(doubtOf(before), doubt)) return;
  const warning = doubt.reason !== 'TooEarly' && doubt.reason !== 'UpgradeRunning';
  events.record(after, { reason: 'MachineUnproven', message: unprovenMessage(after), warning });
}

async function recordTurn(dependencies: Dependencies, ref: ObjectRef): Promise<void> {
  await updateStatus(dependencies, ref, ['Pending'], ({ status }, now) => ({
    ...status,
    turn: 'Granted',
    turnAt: toTimestamp(now),
  }));
}

async function recordTimeout(
  dependencies: Dependencies,
  { record, timeout }: StatusUpdates['timeouts'][number],
): Promise<void> {
  const edited = await updateStatus(dependencies, record, ['Provisioning', 'Failed'], (old, now) =>
    statusUpdates.withTimeout(old, timeout, now),
  );
  if (!edited?.changed || timeout !== 'unresolved') return;
  const message = 'The request left no trace. It may be replaced; a late machine is still claimed';
  dependencies.events.record(edited.after, { reason: 'RequestUnresolved', message, warning: true });
}

/** The attempt is noted even where none may be made, so that the next is not due at once. */
async function repeatRequest(dependencies: Dependencies, refs: ObjectRef[]): Promise<void> {
  const noted = await pLimit(PARALLEL_WRITES).map(refs, (ref) =>
    updateStatus(dependencies, ref, ['Provisioning'], statusUpdates.withRepeat),
  );
  const wanted: VpsieNode[] = [];
  for (const edited of noted) {
    if (!edited?.changed || edited.after.metadata.deletionTimestamp) continue;
    if (!(await haltReasonFor(dependencies, edited.after))) wanted.push(edited.after);
  }
  if (!wanted[0]) return;
  try {
    await dependencies.providerFor(wanted[0].spec).repeat?.(wanted);
  } catch (error) {
    dependencies.log.warn(`Could not repeat a request for machines: ${messageOf(error)}`);
  }
}
