// Sends one step to Google, and puts its outcome on the resource.
import type { EventSpec } from '../../adapters/kubernetes/events.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';
import { refOf, type ObjectRef } from '../../core/api/names.js';
import { groupBy } from '../../core/collections.js';
import type { Failure } from '../../core/gke-node-pools/retry.js';
import { stepHeldBy, type Step } from '../../core/gke-node-pools/steps.js';
import type { Member } from '../../core/gke-node-pools/survey.js';
import type { GroupRef, Operation } from '../../providers/gke/core/api.js';
import { GoogleError, reasonOfCode } from '../../providers/gke/core/failures.js';
import type { GoogleClient } from '../../providers/gke/google/client.js';
import { notYet } from '../drain/attempts.js';
import { publish, recordFailure, type Assessment } from './assess.js';
import type { PoolDependencies } from './dependencies.js';

/** Compute Engine's operations are short, so the workflow follows them and the status does not. */
export interface ZoneOperations {
  operations: ZoneOperationRef[];
  /** What a failure holds back. */
  held: Pick<Failure, 'step' | 'afterDrain'>;
  /** To record once they have all succeeded. */
  event?: EventSpec;
}

interface ZoneOperationRef {
  group: GroupRef;
  name: string;
}

/** @param instances Those to delete, for a step that deletes instances. */
export async function sendStep(
  dependencies: PoolDependencies,
  assessment: Assessment,
  step: Step,
  instances: Member[] = [],
): Promise<ZoneOperations | undefined> {
  const { pools, google, events } = dependencies;
  const { resource, own } = assessment;
  // The claim is written first, and a worker that has fallen behind stops here.
  if (!(await publish(dependencies, assessment))) return undefined;
  const afterDrain = assessment.status.drain?.step === step.id || undefined;
  const held = { afterDrain, step: stepHeldBy(step.id) };
  const names = instances.map(({ name }) => name).join(', ');
  const message = step.message + (names && ` Deleted ${names.slice(0, 800)}.`);
  const event = { reason: step.reason, message };
  return recordingRefusal(dependencies, resource, held, async () => {
    const sent = await send(google, step, { etag: own?.pool.etag, instances });
    if ('operations' in sent) return { operations: sent.operations, held, event };
    const operation = { name: sent.name, step: step.id };
    await pools.editStatus(refOf(resource), ({ status }) => ({ ...status, operation }));
    events.record(resource, event);
    return undefined;
  });
}

export function deleteStartingInstances(
  dependencies: PoolDependencies,
  resource: GkeNodePool,
  step: Step,
  instances: Member[],
): Promise<ZoneOperations | undefined> {
  const held = { step: step.id, afterDrain: true };
  return recordingRefusal(dependencies, resource, held, async () => ({
    operations: await deleteInstances(dependencies.google, instances),
    held,
  }));
}

/** Looks once. While one runs it fails with "not yet", or on the last look records a failure. */
export async function checkZoneOperations(
  dependencies: PoolDependencies,
  ref: ObjectRef,
  { operations, held, event }: ZoneOperations,
  { isLastLook = false } = {},
): Promise<'ended'> {
  const { pools, google, events } = dependencies;
  const resource = await pools.read(ref);
  if (!resource) return 'ended';
  await recordingRefusal(dependencies, resource, held, async () => {
    for (const { group, name } of operations) {
      const { status, errors } = await google.compute.getOperation(group, name);
      if (status !== 'DONE') {
        const message = `Operation ${name} has yet to finish.`;
        throw isLastLook ? new GoogleError('Unavailable', message) : notYet(message);
      }
      const [error] = errors;
      if (!error) continue;
      const message = `Operation ${name} failed: Google said "${error.message.slice(0, 1000)}".`;
      throw new GoogleError(reasonOfCode(error.code), message);
    }
    if (event) events.record(resource, event);
  });
  return 'ended';
}

/** Google's errors go on the resource, whose status paces the next attempt. */
async function recordingRefusal<T>(
  dependencies: PoolDependencies,
  resource: GkeNodePool,
  held: ZoneOperations['held'],
  work: () => Promise<T>,
): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof GoogleError)) throw error;
    const { reason, message } = error;
    await recordFailure(dependencies, resource, { ...held, reason, message });
    return undefined;
  }
}

/** GKE answers with one operation, and Compute Engine with one for each instance group. */
async function send(
  google: GoogleClient,
  { ref, write }: Step,
  { etag, instances }: { etag?: string; instances: Member[] },
): Promise<Operation | Pick<ZoneOperations, 'operations'>> {
  const { container, compute } = google;
  switch (write.call) {
    case 'createPool':
      return container.createPool(ref, write.body);
    case 'updatePool':
      return container.updatePool(ref, { ...write.body, etag: etag || undefined });
    case 'setAutoscaling':
      return container.setAutoscaling(ref, write.body);
    case 'setManagement':
      return container.setManagement(ref, write.body);
    case 'setSize':
      return container.setSize(ref, write.body);
    case 'deletePool':
      return container.deletePool(ref);
    case 'growZone': {
      const { name } = await compute.resizeGroup(write.group, write.body);
      return { operations: [{ group: write.group, name }] };
    }
    case 'deleteInstances':
      return { operations: await deleteInstances(google, instances) };
  }
}

async function deleteInstances(
  { compute }: GoogleClient,
  instances: Member[],
): Promise<ZoneOperationRef[]> {
  const operations: ZoneOperationRef[] = [];
  for (const members of groupBy(instances, ({ group }) => group.name).values()) {
    const { group } = members[0]!;
    const names = members.map(({ name }) => name);
    operations.push({ group, name: (await compute.deleteInstances(group, names)).name });
  }
  return operations;
}
