import { ineffectiveFields } from '../../../core/groups/ineffective-fields.js';
import { resolveGroup } from '../../../core/groups/resolve.js';
import { groupConditions, tally } from '../../../core/groups/status.js';
import { offering } from '../../support/builders.js';
import { ago, nodeGroup, record } from '../../support/records.js';

const catalogue = {
  location: { resourceIdentifier: 'c' },
  offerings: [offering('1'), offering('2')],
};
const resolved = (spec, around = {}) =>
  resolveGroup(nodeGroup(spec), { catalogue, defaultSizes: {}, stopped: false, ...around });
const finding = (conditionUpdates, type) => conditionUpdates.find((each) => each.type === type);

test('counts follow what each machine is to the group and to the bill', () => {
  const records = [
    record('ready', { phase: 'Ready' }),
    record('coming', { phase: 'Provisioning' }),
    record('going', { phase: 'Terminating' }),
    record('unresolved', { phase: 'Provisioning', request: { outcome: 'Unresolved' } }),
    record('failed', { phase: 'Failed' }),
  ];
  expect(tally({ minNodes: 0, maxNodes: 9 }, records)).toEqual({
    desiredNodes: 2,
    currentNodes: 3,
    readyNodes: 1,
    monthlyCost: 80,
  });
  expect(tally({ minNodes: 4, maxNodes: 9 }, records).desiredNodes).toBe(4);
});

test('a shortage is an Error only while something waits for a machine', () => {
  const soldOut = (grant = {}, reason = 'OutOfStock') =>
    record('a', {
      grant,
      phase: 'Failed',
      failure: { code: 'OutOfStock', at: ago(10) },
      conditions: [{ type: 'Error', status: 'True', reason, message: 'none left' }],
    });
  const replacing = (code) => ({ replaces: ['default/b'], reason: `to replace b (${code})` });
  const isError = (failed, hasPendingPods) =>
    finding(groupConditions(resolved(), [failed], hasPendingPods), 'Error').holds;
  expect(isError(soldOut(), true)).toBe(true);
  expect(isError(soldOut(), false)).toBe(false);
  expect(isError(soldOut(replacing('Consolidated')), true)).toBe(false);
  expect(isError(soldOut(replacing('Unhealthy')), false)).toBe(true);
  expect(isError(soldOut({}, 'VPSDeleteFailed'), false)).toBe(true);
});

test("a machine's failure is the group's Error until a later machine is Ready", () => {
  const conditions = [{ type: 'Error', status: 'True', reason: 'JoiningTimeout', message: 'late' }];
  const failed = record('a', {
    phase: 'Failed',
    failure: { code: 'JoiningTimeout', at: ago(10) },
    conditions,
  });
  const error = (...records) => finding(groupConditions(resolved(), records), 'Error');
  expect(error(failed)).toMatchObject({
    holds: true,
    reason: 'NodeProvisioningFailed',
    message: 'a: late',
  });
  expect(error(failed, record('b', { phase: 'Ready', readyAt: ago(5) })).holds).toBe(false);
});

test('the default sizes apply only to a group that names none', () => {
  const around = { defaultSizes: { kubeSizeID: 2 } };
  expect(resolved({}, around).spec.kubeSizeID).toBe(2);
  expect(resolved({ offeringIDs: ['1'] }, around).spec.kubeSizeID).toBeUndefined();
});

test('a mistake that got past the API server halts the group, naming the field', () => {
  expect(resolved({ minNodes: 11 })).toMatchObject({
    halted: { code: 'Broken' },
    problem: { reason: 'ValidationFailed', message: expect.stringContaining('spec.minNodes') },
  });
  expect(resolved({ disruption: { budgets: [{ nodes: 'many' }] } }).halted).toBeUndefined();
});

test('every field without effect is named', () => {
  const ignored = (spec) => finding(ineffectiveFields(resolved(spec)), 'FieldsIgnored');
  expect(ignored({ notes: 'ours' }).holds).toBe(false);
  expect(
    ignored({ tags: [], scaleUpPolicy: { cpuThreshold: 80 }, offeringIDs: ['1', '9'] }).message,
  ).toBe('No effect: tags, scaleUpPolicy.cpuThreshold, the size "9" (it is not on offer).');
  expect(ignored({ offeringIDs: ['1'], preferredInstanceType: '2' }).message).toContain(
    'preferredInstanceType',
  );
  expect(ignored({ kubeSizeID: 1, offeringIDs: ['2'] }).message).toContain('kubeSizeID alone');
});
