// Sends one step to Google, and puts its outcome on the resource.
import { setTimeout as sleep } from 'node:timers/promises';
import { monotonicNow } from '../../adapters/clock.js';
import type { GoogleClient } from '../../providers/gke/google/client.js';
import { groupBy } from '../../core/collections.js';
import type { GroupRef, Operation, ZoneOperation } from '../../providers/gke/core/api.js';
import { GoogleError, reasonOfCode } from '../../providers/gke/core/failures.js';
import { stepHeldBy, type Step } from '../../core/gke-node-pools/steps.js';
import type { Member } from '../../core/gke-node-pools/survey.js';
import { refOf } from '../../core/api/names.js';
import { MINUTE, SECOND } from '../../core/time.js';
import { publish, recordFailure, type Assessment, type PoolDependencies } from './assess.js';

const OPERATION = { poll: SECOND / 5, patience: 2 * MINUTE };

/** @param instances Those to delete, for a step that deletes instances. */
export async function sendStep(
  dependencies: PoolDependencies,
  assessment: Assessment,
  step: Step,
  instances: Member[] = [],
): Promise<void> {
  const { pools, google, events } = dependencies;
  const { resource, own } = assessment;
  // The claim goes on record first, and a worker that has fallen behind stops here.
  if (!(await publish(dependencies, assessment))) return;
  try {
    const operation = await send(google, step, { etag: own?.pool.etag, instances });
    if (operation) {
      await pools.editStatus(refOf(resource), ({ status }) => ({
        ...status,
        operation: { name: operation.name, step: step.id },
      }));
    }
    const names = instances.map(({ name }) => name).join(', ');
    const message = step.message + (names && ` Deleted ${names.slice(0, 800)}.`);
    events.record(resource, { reason: step.reason, message });
  } catch (error) {
    if (!(error instanceof GoogleError)) throw error;
    const { reason, message } = error;
    const afterDrain = assessment.status.drain?.step === step.id || undefined;
    const failure = { reason, message, afterDrain, step: stepHeldBy(step.id) };
    await recordFailure(dependencies, resource, failure);
  }
}

/** Resolves to GKE's operation. Compute Engine's are short, and are waited for here. */
async function send(
  google: GoogleClient,
  { ref, write }: Step,
  { etag, instances }: { etag?: string; instances: Member[] },
): Promise<Operation | undefined> {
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
    case 'growZone':
      await finish(google, write.group, await compute.resizeGroup(write.group, write.body));
      return undefined;
    case 'deleteInstances':
      await deleteInstances(google, instances);
      return undefined;
  }
}

export async function deleteInstances(google: GoogleClient, instances: Member[]): Promise<void> {
  for (const members of groupBy(instances, ({ group }) => group.name).values()) {
    const { group } = members[0]!;
    const names = members.map(({ name }) => name);
    await finish(google, group, await google.compute.deleteInstances(group, names));
  }
}

async function finish(
  google: GoogleClient,
  group: GroupRef,
  started: ZoneOperation,
): Promise<void> {
  const deadline = monotonicNow() + OPERATION.patience;
  let operation = started;
  for (let pause = OPERATION.poll; operation.status !== 'DONE'; pause *= 1.5) {
    if (monotonicNow() > deadline) {
      throw new GoogleError('Unavailable', `Operation ${operation.name} has yet to finish.`);
    }
    await sleep(pause);
    operation = await google.compute.getOperation(group, operation.name);
  }
  const [error] = operation.errors;
  if (!error) return;
  const message = `Operation ${operation.name} failed: Google said "${error.message.slice(0, 1000)}".`;
  throw new GoogleError(reasonOfCode(error.code), message);
}
