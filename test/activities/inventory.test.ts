import { MockActivityEnvironment } from '@temporalio/testing';
import { recordInventory } from '../../activities/nodes/inventory/record.js';
import { validFromNow } from '../../activities/nodes/validity.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { systemClock } from '../../adapters/clock.js';
import { mergeAudits } from '../../core/inventory/audit-result.js';
import { record } from '../support/records.js';

/** Records that three machines have vanished. The API server refuses to update the first record. */
async function recordVanished(validityChanges = {}) {
  const written = [];
  const records = {
    async editStatus({ name }, edit) {
      if (name === 'refused') throw new Error('A webhook says no');
      const before = record(name, { phase: 'Ready' });
      const after = { ...before, status: edit(before) };
      if (after.status.vanished) written.push(name);
      return { before, after, changed: true };
    },
  };
  const healthChanges = ['refused', 'a', 'b'].map((name) => ({ record: { name }, vanished: true }));
  const environment = new MockActivityEnvironment();
  const error = await environment
    .run(() =>
      recordInventory(
        { records, log: silentLogger(), clock: systemClock },
        { ...mergeAudits([]), healthChanges },
        { ...validFromNow(), ...validityChanges },
      ),
    )
    .catch(({ message }) => message);
  return { written, error };
}

test('one refused write fails the step, after the others have been made', async () => {
  expect(await recordVanished()).toEqual({ written: ['a', 'b'], error: 'A webhook says no' });
});

test.each([
  ['has expired', { until: Date.now() }],
  ['another run made', { runId: 'another' }],
])('an audit that %s writes nothing', async (_, stale) => {
  expect(await recordVanished(stale)).toEqual({ written: [], error: undefined });
});
