import { setTimeout as sleep } from 'node:timers/promises';
import type { GroupRef, ZoneOperation } from './core/api.js';
import { GoogleError, reasonOfCode } from './core/failures.js';
import { SECOND } from '../../core/time.js';
import type { ComputeApi } from './google/compute.js';

const POLLS = [100, 200, 500, SECOND, 2 * SECOND, 4 * SECOND];

/**
 * Google accepts a write to an instance group at once, and reports its failure in the operation.
 * One that is slow or cannot be read counts as no failure, since a listing will show its result.
 *
 * @param action Follows "could not ...".
 */
export async function failureOf(
  compute: ComputeApi,
  { group, action }: { group: GroupRef; action: string },
  begun: ZoneOperation,
): Promise<GoogleError | undefined> {
  let operation = begun;
  for (const wait of POLLS) {
    if (operation.status === 'DONE') break;
    await sleep(wait);
    operation = await compute.getOperation(group, begun.name).catch(() => begun);
  }
  const [error] = operation.errors;
  if (!error) return undefined;
  const message = `Google could not ${action} ${group.name}: ${error.message}`;
  return new GoogleError(reasonOfCode(error.code), message);
}
