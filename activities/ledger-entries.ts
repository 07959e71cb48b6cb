// Writes what a ledger has found on the records.
import pLimit from 'p-limit';
import { messageOf } from '../core/errors.js';
import { groupKeyOf, phaseOf } from '../core/fleet/machine.js';
import * as entry from '../core/ledger/entries.js';
import type { Claim, Entries, Loss, Sighting } from '../core/ledger/findings.js';
import { unprovenMessage } from '../core/lifecycle/retirement.js';
import type { ObjectRef } from '../core/resources/names.js';
import { PHASES } from '../core/resources/phases.js';
import type { VpsieNode } from '../core/resources/vpsie-node.js';
import { toTimestamp } from '../core/time.js';
import type { Dependencies } from './dependencies.js';
import { advance } from './machine/journal.js';
import { dress } from './machine/own-node.js';
import { isStillValid, type Validity } from './validity.js';
import { haltOver } from './world.js';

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
    ...each(claims, recordClaim),
    ...each(turns, recordTurn),
    ...each(losses, recordLoss),
    ...each(lapses, recordLapse),
    ...each(sightings, recordSighting),
    ...each(repeats, repeatRequest),
  ];
  await pLimit(16).map(writes, (write) => (isStillValid(validity) ? write() : undefined));
}

async function recordClaim(dependencies: Dependencies, claim: Claim): Promise<void> {
  const { cache, records, events } = dependencies;
  const { machine, record: ref, succeeds } = claim;
  const edited = await advance(dependencies, ref, [...PHASES], (record, now) =>
    entry.withClaim(record, claim, now),
  );
  const record = edited?.after;
  if (!record || !entry.holds(record, claim)) return;
  if (claim.unproven) {
    const message = unprovenMessage(record);
    events.record(record, { reason: 'MachineUnproven', message, warning: true });
  }
  if (succeeds && edited.changed) {
    const message = `The provider has put ${machine.hostname} in the place of ${succeeds}`;
    events.record(record, { reason: 'MachineSucceeded', message });
  }
  // Without waiting for the machine's workflow: the Node is bare, and may be Ready any moment.
  if (phaseOf(record) === 'Provisioned') {
    await dress(dependencies, record, cache.groups.get(groupKeyOf(record)));
  }
  const facts = {
    nodeName: claim.node?.name,
    vpsieNodeIdentifier: machine.id,
    vpsieInstanceID: machine.number,
    ipAddress: machine.ipAddress,
  };
  const known = Object.fromEntries(Object.entries(facts).filter(([, value]) => value));
  await records.edit(ref, (old) => ({ ...old, spec: { ...old.spec, ...known } }), record);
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
  const noted = await pLimit(16).map(refs, (ref) =>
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
