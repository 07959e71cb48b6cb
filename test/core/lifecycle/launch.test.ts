import { confirmation } from '../../../core/groups/authority.js';
import { checkDeadline } from '../../../core/lifecycle/initialization.js';
import { afterRejection, nextLaunchAction } from '../../../core/lifecycle/launch.js';
import { MINUTE } from '../../../core/time.js';
import { NOW } from '../../support/builders.js';
import { ago, record } from '../../support/records.js';

const granted = (fields = {}) => {
  const pending = record('a', { phase: 'Pending', ...fields });
  return { ...pending, status: { ...pending.status, ...confirmation(pending) } };
};
const sellingAt = (monthlyPrice) => ({
  catalogue: [{ id: '1', cpu: 2, memoryMB: 4096, monthlyPrice, billedAsListed: true }],
});
const request = { sentAt: ago(90), outcome: 'Unclear' };

describe('a Pending machine', () => {
  const withdrawn = { effects: [{ kind: 'withdraw' }] };
  const refused = { effects: [{ kind: 'fail', problem: { code: 'NoGrant' } }] };

  test.each([
    ['is launched once confirmed', granted(), {}, { kind: 'launch' }],
    ['waits for its confirmation', record('a'), {}, { kind: 'awaitConfirmation' }],
    ['fails if none comes', record('a'), { attempt: 4 }, refused],
    ['fails if it was requested before', granted({ request }), {}, refused],
    [
      'is withdrawn if deleted',
      granted({ metadata: { deletionTimestamp: ago(1) } }),
      {},
      withdrawn,
    ],
    ['is withdrawn with its group', granted(), { group: undefined }, withdrawn],
    ['is withdrawn by a pause', granted(), { group: { ...sellingAt(20), halted: {} } }, withdrawn],
    ['is withdrawn over a cap', granted(), { isOverCap: true }, withdrawn],
    ['is withdrawn at a higher price', granted(), { group: sellingAt(30) }, withdrawn],
    ['is launched at a lower price', granted(), { group: sellingAt(10) }, { kind: 'launch' }],
  ])('%s', (_, pending, facts, action) => {
    const usual = { group: sellingAt(20), isOverCap: false, attempt: 1 };
    expect(nextLaunchAction(pending, { ...usual, ...facts })).toMatchObject(action);
  });
});

test.each([
  ['Transient', 'Provisioning', 'Pending', undefined],
  ['Unclear', 'Provisioning', 'Provisioning', 'Unclear'],
  ['OutOfStock', 'Provisioning', 'Failed', 'Refused'],
  ['Refused', 'Provisioned', 'Provisioned', 'Refused'],
])('a rejection that is %s leaves a %s machine %s', (kind, from, to, outcome) => {
  const status = afterRejection(
    record('a', { phase: from, request }),
    { kind, message: 'no' },
    NOW,
  );
  expect([status.phase, status.request?.outcome]).toEqual([to, outcome]);
});

describe('at its deadline, a machine', () => {
  const timings = { provisionTimeout: MINUTE, joinTimeout: MINUTE };
  const failed = (code) => ({ effects: [{ kind: 'fail', problem: { code } }] });
  const overdue = { ...request, overdueAt: ago(1) };

  test.each([
    ['that is Pending fails', { phase: 'Pending' }, failed('ProvisioningTimeout')],
    [
      'waits for a listing',
      { phase: 'Provisioning', request },
      { effects: [], needsListing: true },
    ],
    ['fails after one', { phase: 'Provisioning', request: overdue }, failed('ProvisioningTimeout')],
    ['that is Joining fails', { phase: 'Joining', hostname: 'a' }, failed('JoiningTimeout')],
    [
      'that came late gets more time',
      { phase: 'Joining', provisionedAt: ago(59) },
      { effects: [] },
    ],
  ])('%s', (_, status, result) => {
    expect(checkDeadline(record('a', status), timings, NOW)).toMatchObject(result);
  });
});
