import { toMachine } from '../../../core/fleet/machine.js';
import {
  impliedRetirement,
  isRetained,
  requesterOf,
  retirementStep,
} from '../../../core/lifecycle/retirement.js';
import { viewOf } from '../../../core/lifecycle/view.js';
import { MINUTE } from '../../../core/time.js';
import { NOW } from '../../support/builders.js';
import { ago, record } from '../../support/records.js';

const retirement = { code: 'Drifted', reason: 'old', requestedBy: 'x', requestedAt: ago(1) };
const retiring = record('a', { phase: 'Ready', retirement });
const deleted = (status = {}) =>
  record('a', { phase: 'Ready', metadata: { deletionTimestamp: ago(5) }, ...status });
const step = (subject, around = {}) =>
  retirementStep(subject, { replacements: [], now: NOW, ...around });
const paused = { code: 'Paused', reason: 'is paused' };

test.each([
  ['Ready', 'drain'],
  ['Joining', 'serve'],
  ['Failed', 'cancel'],
  [undefined, 'cancel'],
])('with a replacement that is %s, the step is %s', (phase, kind) => {
  expect(step(retiring, { replacements: [phase && record('b', { phase })] }).kind).toBe(kind);
});

test("a failed replacement is paced by its size's back-off, and a deleted one is not", () => {
  const failed = record('b', { phase: 'Failed', failure: { code: 'OutOfStock', at: ago(1) } });
  const causes = [failed, undefined].map((one) => step(retiring, { replacements: [one] }).cause);
  expect(causes).toEqual(['ReplacementFailed', undefined]);
});

test("a pause calls off our own removals, but not a user's deletion", () => {
  expect(step(retiring, { halted: paused }).kind).toBe('cancel');
  expect(step(deleted(), { halted: paused })).toMatchObject({
    kind: 'drain',
    retirement: { code: 'Deleted' },
  });
});

test("a failed machine's pods need room elsewhere, unless the user deleted it", () => {
  expect(impliedRetirement(record('a', { phase: 'Failed' }), NOW).code).toBe('Unhealthy');
  expect(impliedRetirement(deleted({ phase: 'Failed' }), NOW).code).toBe('Deleted');
});

test("Retain applies to a deleted record, by its own policy before its group's, until the delete is sent", () => {
  const group = { deletionPolicy: 'Retain' };
  expect(isRetained(deleted(), group)).toBe(true);
  expect(isRetained(retiring, group)).toBe(false);
  expect(isRetained(deleted({ spec: { deletionPolicy: 'Delete' } }), group)).toBe(false);
  expect(isRetained(deleted({ deletionSentAt: ago(1) }), group)).toBe(false);
  expect(isRetained(deleted({ phase: 'Failed' }), group)).toBe(false);
});

test.each([
  ['Refused', 30, 30],
  ['Refused', 0, undefined],
  ['Refused', 1, 1],
  ['Unresolved', 1, undefined],
])(
  'a failed record whose add was %s, with a TTL of %d min, stays %s min',
  (outcome, ttl, minutes) => {
    const failed = record('a', {
      phase: 'Failed',
      failure: { code: 'x', at: ago(0) },
      request: { sentAt: ago(9), outcome },
    });
    const { deadline } = viewOf(failed, {
      failedVpsienodeTtl: ttl * MINUTE,
      provisionTimeout: 10 * MINUTE,
    });
    expect(deadline).toBe(minutes && NOW + minutes * MINUTE);
  },
);

test.each([
  ['Drifted', {}, 'a change to the NodeGroup'],
  ['Drifted', { requestedAt: ago(1) }, 'the roll signal'],
  ['Drifted', { rollback: {} }, 'a rollback'],
  ['Resized', { requestedAt: ago(1) }, 'a change to the NodeGroup'],
  ['Empty', { requestedAt: ago(1) }, 'the autoscaler'],
])('%s with the rollout %j is asked for by %s', (code, rollout, requester) => {
  expect(requesterOf(code, { rollout })).toBe(requester);
});

test('a restored record that the garbage collector has deleted counts until it is replaced', () => {
  const restored = { claim: { recordUID: 'uid-a', hostname: 'w1', restored: true } };
  const stateIn = (phase) => toMachine(deleted({ phase, ...restored })).state;
  expect([stateIn('Provisioned'), stateIn('Ready')]).toEqual(['arriving', 'leaving']);
});
