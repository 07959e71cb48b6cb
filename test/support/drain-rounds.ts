// Takes a drain's rounds in the workflow's order, with no Temporal. The workflow's own timers are
// tested in test/workflows/drain.test.ts.
import { setTimeout as sleep } from 'node:timers/promises';
import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';

export function asActivity(activity, ...args) {
  const logger = new DefaultLogger('ERROR');
  const environment = new MockActivityEnvironment({ startToCloseTimeoutMs: 30_000 }, { logger });
  return environment.run(activity, ...args);
}

export async function takeRounds(cordoned, round) {
  if (!cordoned) return { kind: 'finished' };
  let { memory } = cordoned;
  const startedAt = Date.now();
  let progressedAt = startedAt;
  for (;;) {
    const times = { elapsed: Date.now() - startedAt, stalledFor: Date.now() - progressedAt };
    const result = await round({ memory, ...times });
    if (result.kind !== 'waiting') return { ...result, memory };
    memory = result.memory;
    if (result.progressed) progressedAt = Date.now();
    else if (result.timeLeft <= 0) {
      const blocker = { ...result.blocker, reason: `it ran out of time ${result.blocker.reason}` };
      return { kind: 'blocked', blocker, memory };
    }
    await sleep(result.retryAfter || 20);
  }
}
