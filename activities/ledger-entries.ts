// Writes what a ledger has found on the records.
import pLimit from 'p-limit';
import { messageOf } from '../core/errors.js';
import { groupKeyOf, phaseOf } from '../core/fleet/machine.js';
import * as entry from '../core/ledger/entries.js';
import type { Claim, Entries, Loss, Sighting } from '../core/ledger/findings.js';
import { hasOpenAdd } from '../core/ledger/requests.js';
import { unprovenMessage } from '../core/lifecycle/retirement.js';
import { asBought } from '../core/lifecycle/transitions.js';
import { keyOf, type ObjectRef } from '../core/resources/names.js';
import { PHASES } from '../core/resources/phases.js';
import type { VpsieNode } from '../core/resources/vpsie-node.js';
import { toTimestamp } from '../core/time.js';
import type { Dependencies } from './dependencies.js';
import { advance } from './machine/journal.js';
import { dress } from './machine/own-node.js';
import { isStillValid, type Validity } from './validity.js';
import { haltOver } from './world.js';

const PARALLEL_WRITES = 32;

export async function recordEntries(
  dependencies: Dependencies,
  { claims, turns, losses, lapses, sightings, repeats }: Entries,
  validity: Validity,
): Promise<void> {
  const each = <T>(
    items: T[],
    write: (dependencies: Dependencies, item: T) => Promise<void>,
  ): (() => Promise<void>)[] => items.map((item) => () => write(dependencies, item));
  const writes = [
    ...each(turns, recordTurn),
    ...each(losses, recordLoss),
    ...each(lapses, recordLapse),
    ...each(sightings, recordSighting),
    ...each(repeats, repeatRequest),
  ];
  const limit = pLimit(PARALLEL_WRITES);
  // The claims go first, since a new Node is bare and may be Ready any moment.
  const claimed = await limit.map(claims, async (claim) =>
    isStillValid(validity) ? recordClaim(dependencies, claim) : undefined,
  );
  await limit.map(writes, (write) => (isStillValid(validity) ? write() : undefined));
  await limit.map(claims, (claim, index) => describeMachine(dependencies, claim, claimed[index]));
}

/** Resolves to the record, if it holds the machine. */
async function recordClaim(
  dependencies: Dependencies,
  claim: Claim,
): Promise<VpsieNode | undefined> {
  const { cache, events } = dependencies;
  const { machine, record: ref, succeeds } = claim;
  // A first claim is a compare-and-swap, which a stale copy cannot fool.
  const cached = cache.records.get(keyOf(ref));
  const subject = cached?.metadata.uid === ref.uid && hasOpenAdd(cached) ? cached : ref;
  const edited = await advance(dependencies, subject, [...PHASES], (record, now) =>
    entry.withClaim(record, claim, now),
  );
  const record = edited?.after;
  if (!record || !entry.holds(record, claim)) return undefined;
  if (claim.unproven) {
    const message = unprovenMessage(record);
    events.record(record, { reason: 'MachineUnproven', message, warning: true });
  }
  if (succeeds && edited.changed) {
    const message = `The provider has put ${machine.hostname} in the place of ${succeeds}`;
    events.record(record, { reason: 'MachineSucceeded', message });
  }
  if (phaseOf(record) === 'Provisioned') {
    await dress(dependencies, record, cache.groups.get(groupKeyOf(record)));
  }
  return record;
}

async function describeMachine(
  { records }: Dependencies,
  { machine, node, record: ref }: Claim,
  record: VpsieNode | undefined,
): Promise<void> {
  if (!record) return;
  const facts = {
    nodeName: node?.name,
    vpsieNodeIdentifier: machine.id,
    vpsieInstanceID: machine.number,
    ipAddress: machine.ipAddress,
  };
  const known = Object.fromEntries(Object.entries(facts).filter(([, value]) => value));
  await records.edit(ref, (old) => asBought(old, known), record);
}

async function recordTurn(dependencies: Dependencies, ref: ObjectRef): Promise<void> {
  await advance(dependencies, ref, ['Pending'], ({ status }, now) => ({
    ...status,
    turn: 'Granted',
    turnAt: toTimestamp(now),
  }));
}

async function recordLoss(dependencies: Dependencies, loss: Loss): Promise<void> {
  await advance(
    dependencies,
    loss.record,
    ['Provisioning', 'Provisioned', 'Joining', 'Ready'],
    (record, now) => entry.withLoss(record, loss, now),
  );
}

async function recordLapse(
  dependencies: Dependencies,
  { record, lapse }: Entries['lapses'][number],
): Promise<void> {
  const edited = await advance(dependencies, record, ['Provisioning', 'Failed'], (current, now) =>
    entry.withLapse(current, lapse, now),
  );
  if (!edited?.changed || lapse !== 'unresolved') return;
  const message = 'The request left no trace. It may be replaced; a late machine is still claimed';
  dependencies.events.record(edited.after, { reason: 'RequestUnresolved', message, warning: true });
}

/** Only the fact: it is the planner that grants a repair, within the brake and the budgets. */
async function recordSighting(dependencies: Dependencies, sighting: Sighting): Promise<void> {
  await advance(dependencies, sighting.record, ['Ready'], (record, now) =>
    entry.withSighting(record, sighting, now),
  );
}

/** The attempt is noted even where none may be made, so that the next is not due at once. */
async function repeatRequest(dependencies: Dependencies, refs: ObjectRef[]): Promise<void> {
  const noted = await pLimit(PARALLEL_WRITES).map(refs, (ref) =>
    advance(dependencies, ref, ['Provisioning'], entry.withRepeat),
  );
  const wanted: VpsieNode[] = [];
  for (const edited of noted) {
    if (!edited?.changed || edited.after.metadata.deletionTimestamp) continue;
    if (!(await haltOver(dependencies, edited.after))) wanted.push(edited.after);
  }
  if (!wanted[0]) return;
  try {
    await dependencies.providerFor(wanted[0].spec).repeat?.(wanted);
  } catch (error) {
    dependencies.log.warn(`Could not repeat a request for machines: ${messageOf(error)}`);
  }
}
