// The wait of a Pending machine for a pool that its group has yet to create.
import { keyOf, refOf, type ObjectRef } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { revisionOf, sizeChoiceOf } from '../../../core/fleet/group.js';
import { apiErrorOf } from '../../../core/fleet/location.js';
import { groupKeyOf } from '../../../core/fleet/machine.js';
import type { Lesson } from '../../../core/fleet/pool-progress.js';
import { ProviderError } from '../../../core/fleet/provider.js';
import { withEntry, withSkipped } from '../../../core/groups/own-pools.js';
import type { ResolvedGroup } from '../../../core/groups/resolve.js';
import { failPending, maySend } from '../../../core/lifecycle/launch.js';
import { enterPhase } from '../../../core/lifecycle/transitions.js';
import { toTimestamp } from '../../../core/time.js';
import { expiryOfAttempt, notYet } from '../../drain/attempts.js';
import type { Dependencies } from '../dependencies.js';
import { groupOf, haltReasonFor } from '../world.js';
import { applyEffects } from './effects.js';
import { reportProblem, updateStatus } from './status.js';

/** Whether the record's pool was chosen for deletion. group/own-pools.ts has the other half. */
export async function isPoolRetired({ cache }: Dependencies, record: VpsieNode): Promise<boolean> {
  await cache.groups.catchUp();
  return cache.groups.all().some(({ metadata, status }) => {
    const entry = status?.ownPools?.find(({ name }) => name === record.spec.instanceType);
    // Only the pool's own group knows not to use a deleted pool's name again.
    return entry?.retiredAt && (!entry.deletedAt || keyOf(metadata) === groupKeyOf(record));
  });
}

/** Says so on the record, which lengthens its deadline. */
export async function startAwaitingPool(
  dependencies: Dependencies,
  record: VpsieNode,
): Promise<VpsieNode | undefined> {
  const edited = await updateStatus(dependencies, refOf(record), ['Pending'], (current, now) => ({
    ...enterPhase(current, 'Pending', now),
    poolAwaitedSince: current.status?.poolAwaitedSince ?? toTimestamp(now),
  }));
  return edited?.after;
}

/**
 * Takes one step towards the record's pool, and fails while the pool is not there yet. It ends
 * once the pool is ready, or once the record has no more use for it.
 */
export async function createPool(dependencies: Dependencies, ref: ObjectRef): Promise<void> {
  const { records, providerFor, clock } = dependencies;
  const checkExpiry = expiryOfAttempt(clock);
  const record = await records.read(ref);
  const group = record && maySend(record) && (await groupOf(dependencies, record));
  const pools = record && providerFor(record.spec).ownPools;
  if (!group || group.halted || !pools) return;

  const commit = async (): Promise<void> => {
    await recordRequest(dependencies, record, group);
    checkExpiry();
  };
  const progress = await pools.create(record, group, commit).catch(async (error: unknown) => {
    if (!(error instanceof ProviderError)) throw error;
    const { kind, message } = error;
    if (kind !== 'Transient') return { state: 'Refused', kind, message, lessons: [] } as const;
    await reportProblem(dependencies, record, { code: apiErrorOf(record.spec), message });
    throw error;
  });
  // The group learns first, since the next plan starts as soon as the record fails.
  await learn(dependencies, group, [...(progress.lessons ?? [])]);
  if (progress.state === 'Waiting') throw notYet(progress.note);
  if (progress.state === 'Ready') return;
  const effect =
    progress.state === 'Refused'
      ? failPending(progress.kind, progress.message)
      : ({ kind: 'withdraw' } as const);
  await applyEffects(dependencies, record, [effect]);
}

/** The group's deletion waits for every pool in its status, so the entry comes before the request. */
async function recordRequest(
  dependencies: Dependencies,
  record: VpsieNode,
  { resource }: ResolvedGroup,
): Promise<void> {
  const { groups, events, clock } = dependencies;
  const name = record.spec.instanceType;
  const requestedAt = toTimestamp(clock.now());
  const edited = await groups.editStatus(refOf(resource), ({ metadata, status }) =>
    metadata.deletionTimestamp
      ? undefined
      : withEntry(status, name, { requestedAt, deletedAt: undefined }),
  );
  const halted = await haltReasonFor(dependencies, record);
  const isRetired = edited?.after.status?.ownPools?.some(
    (one) => one.name === name && one.retiredAt,
  );
  if (!edited || edited.after.metadata.deletionTimestamp || halted || isRetired) {
    throw notYet('The group may not create this pool now.');
  }
  const message = `Creating node pool ${name} for ${record.metadata.name}`;
  events.record(resource, { reason: 'NodePoolCreating', message });
}

async function learn(
  { groups, events, clock }: Dependencies,
  group: ResolvedGroup,
  lessons: Lesson[],
): Promise<void> {
  if (lessons.length === 0) return;
  const revision = revisionOf(sizeChoiceOf(group));
  const skipped = lessons.map(({ lasts, ...lesson }) => ({
    ...lesson,
    revision,
    until: toTimestamp(clock.now() + lasts),
  }));
  await groups.editStatus(refOf(group.resource), ({ status }) => withSkipped(status, skipped));
  for (const { message } of lessons) {
    events.record(group.resource, { reason: 'OfferingSkipped', message, warning: true });
  }
}
