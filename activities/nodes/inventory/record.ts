// Writes what a ledger has found on the records.
import pLimit from 'p-limit';
import { withMetadata, type Edited } from '../../../adapters/kubernetes/store.js';
import { messageOf } from '../../../core/errors.js';
import { groupKeyOf, isUnproven, phaseOf } from '../../../core/fleet/machine.js';
import { doubtOf, isSameDoubt } from '../../../core/inventory/answers.js';
import { claimOf } from '../../../core/inventory/claims.js';
import * as entry from '../../../core/inventory/status-updates.js';
import type {
  MachineMatch,
  StatusUpdates,
  Found,
  Loss,
  Reassignment,
  Proof,
} from '../../../core/inventory/findings.js';
import type { FirstListing, HealthChange } from '../../../core/inventory/findings.js';
import { unprovenMessage } from '../../../core/inventory/questions.js';
import { hasOpenAdd } from '../../../core/inventory/requests.js';
import { givenBack } from '../../../core/inventory/unproven-mark.js';
import { asBought } from '../../../core/lifecycle/transitions.js';
import { doubtAboutRequest } from '../../../core/migration/authority.js';
import { Annotation, keyOf, Label, refOf, type ObjectRef } from '../../../core/api/names.js';
import { PHASES } from '../../../core/api/phases.js';
import type { VpsieNode, VpsieNodeStatus } from '../../../core/api/vpsie-node.js';
import { toTimestamp } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { updateStatus } from '../machine/status.js';
import { applyNodeTemplate } from '../machine/own-node.js';
import { isStillValid, type Validity } from '../validity.js';
import { haltReasonFor } from '../world.js';

const PARALLEL_WRITES = 32;

export async function recordStatusUpdates(
  dependencies: Dependencies,
  entries: StatusUpdates,
  validity: Validity,
): Promise<void> {
  const { claims, proofs, moves, neighbours, turns, losses, lapses, sightings, repeats } = entries;
  const each = <T>(
    items: T[],
    write: (dependencies: Dependencies, item: T) => Promise<void>,
  ): (() => Promise<void>)[] => items.map((item) => () => write(dependencies, item));
  const writes = [
    ...each(entries.firstListings, recordFirstListing),
    ...each(proofs, recordProof),
    ...each(moves, recordMove),
    ...each(neighbours, recordNeighbours),
    ...each(turns, recordTurn),
    ...each(losses, recordLoss),
    ...each(lapses, recordLapse),
    ...each(sightings, recordSighting),
    ...each(repeats, repeatRequest),
  ];
  const limit = pLimit(PARALLEL_WRITES);
  let dropped = 0;
  const whileValid = async <T>(write: () => Promise<T>): Promise<T | undefined> => {
    if (isStillValid(validity)) return write();
    dropped++;
    return undefined;
  };
  // The claims go first, since a new Node is bare and may be Ready any moment.
  const claimed = await limit.map(claims, (one) =>
    whileValid(() => recordClaim(dependencies, one)),
  );
  await limit.map(writes, whileValid);
  await limit.map(claims, (claim, index) => describeMachine(dependencies, claim, claimed[index]));
  if (dropped > 0) {
    dependencies.log.warn(`A listing grew too old to record ${dropped} findings; listing again`);
  }
}

/** Resolves to the record, if it holds the machine. */
async function recordClaim(
  dependencies: Dependencies,
  claim: MachineMatch,
): Promise<VpsieNode | undefined> {
  const { cache, events } = dependencies;
  const { machine, record: ref, succeeds } = claim;
  if (succeeds) await forgetAnswer(dependencies, ref);
  // A first claim is a compare-and-swap, which a stale copy cannot fool.
  const cached = cache.records.get(keyOf(ref));
  const subject = cached?.metadata.uid === ref.uid && hasOpenAdd(cached) ? cached : ref;
  const edited = await updateStatus(dependencies, subject, [...PHASES], (record, now) =>
    withAuthorChecked(dependencies, record, entry.withMatch(record, claim, now)),
  );
  const record = edited?.after;
  if (!record || !entry.holds(record, claim) || !claimOf(record)) return undefined;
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
async function describeMachine(
  { records }: Dependencies,
  { machine, node }: Partial<Found>,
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

async function recordProof(dependencies: Dependencies, proof: Proof): Promise<void> {
  const edited = await updateStatus(dependencies, proof.record, [...PHASES], (record) =>
    entry.withProof(record, proof),
  );
  if (edited) announceDoubt(dependencies, edited);
}

async function recordMove(dependencies: Dependencies, move: Reassignment): Promise<void> {
  const { records, events } = dependencies;
  const { record: ref, from, cause, to } = move;
  if ((await records.read(ref))?.status?.hostname !== from) return;
  // The Node goes first, since no later listing would bring up a machine that the record has left.
  await releaseNode(dependencies, move);
  await forgetAnswer(dependencies, ref);
  const edited = await updateStatus(dependencies, ref, [...PHASES], (record, now) =>
    entry.withReassignment(record, move, now),
  );
  if (!edited?.changed) return;
  // The machine's workflow may have put the group's labels back in the meantime.
  await releaseNode(dependencies, move);
  await describeMachine(dependencies, typeof to === 'object' ? to : {}, edited.after);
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
  const [was, is] = [before, after].map(doubtOf);
  if (!is || !isUnproven(after) || isSameDoubt(was, is)) return;
  const warning = is.reason !== 'TooEarly' && is.reason !== 'UpgradeRunning';
  events.record(after, { reason: 'MachineUnproven', message: unprovenMessage(after), warning });
}

async function recordFirstListing(dependencies: Dependencies, seen: FirstListing): Promise<void> {
  await updateStatus(dependencies, seen.record, [...PHASES], (record) =>
    entry.withFirstListing(record, seen),
  );
}

async function recordNeighbours(
  dependencies: Dependencies,
  { record, strangers }: StatusUpdates['neighbours'][number],
): Promise<void> {
  await updateStatus(dependencies, record, [...PHASES], ({ status }) => ({
    ...status,
    strangers: strangers || undefined,
  }));
}

async function recordTurn(dependencies: Dependencies, ref: ObjectRef): Promise<void> {
  await updateStatus(dependencies, ref, ['Pending'], ({ status }, now) => ({
    ...status,
    turn: 'Granted',
    turnAt: toTimestamp(now),
  }));
}

async function recordLoss(dependencies: Dependencies, loss: Loss): Promise<void> {
  await updateStatus(
    dependencies,
    loss.record,
    ['Provisioning', 'Provisioned', 'Joining', 'Ready'],
    (record, now) => withAuthorChecked(dependencies, record, entry.withLoss(record, loss, now)),
  );
}

async function recordLapse(
  dependencies: Dependencies,
  { record, lapse }: StatusUpdates['lapses'][number],
): Promise<void> {
  const edited = await updateStatus(
    dependencies,
    record,
    ['Provisioning', 'Failed'],
    (current, now) => entry.withTimeout(current, lapse, now),
  );
  if (!edited?.changed || lapse !== 'unresolved') return;
  const message = 'The request left no trace. It may be replaced; a late machine is still claimed';
  dependencies.events.record(edited.after, { reason: 'RequestUnresolved', message, warning: true });
}

/** Only the fact: it is the planner that grants a repair, within the brake and the budgets. */
async function recordSighting(dependencies: Dependencies, sighting: HealthChange): Promise<void> {
  await updateStatus(dependencies, sighting.record, ['Ready'], (record, now) =>
    entry.withHealthChange(record, sighting, now),
  );
}

/** The attempt is noted even where none may be made, so that the next is not due at once. */
async function repeatRequest(dependencies: Dependencies, refs: ObjectRef[]): Promise<void> {
  const noted = await pLimit(PARALLEL_WRITES).map(refs, (ref) =>
    updateStatus(dependencies, ref, ['Provisioning'], entry.withRepeat),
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
