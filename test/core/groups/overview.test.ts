import { overviewOf, machineListOf } from '../../../core/groups/overview.js';
import { statusSummaryOf } from '../../../core/lifecycle/status-summary.js';
import { nodeGroup, record } from '../../support/records.js';

const overview = (input) =>
  overviewOf({
    groups: [],
    records: [],
    pods: [],
    refusals: new Map(),
    stopSwitch: false,
    ...input,
  });
const holds = (type, reason, status = 'True') => ({ type, status, reason, message: 'words' });
const seen = (spec, ...conditions) => ({ ...nodeGroup(spec), status: { conditions } });

test.each([
  ['Unseen', nodeGroup()],
  ['Ready', seen({})],
  ['Scaling', seen({ minNodes: 1 })],
  ['Error', seen({}, holds('Error', 'VPSieAPIError'))],
  ['Paused', seen({ paused: true }, holds('Error', 'VPSieAPIError'))],
  ['Stopped', seen({}, holds('Paused', 'Stopped'))],
  ['Unmanaged', seen({}, holds('Paused', 'Unmanaged'))],
  ['Unmanaged', nodeGroup({}, { labels: { 'autoscaler.vpsie.com/managed': 'false' } })],
])('a group is %s', (state, group) => {
  expect(overview({ groups: [group] }).groups[0].state).toBe(state);
});

test('only conditions that call for attention are blockers', () => {
  const group = seen(
    {},
    holds('Ready', 'ScalingComplete'),
    holds('Error', 'NoError', 'False'),
    holds('BudgetsValid', 'InvalidBudget', 'False'),
    holds('RepairHeld', 'AwaitingOptIn'),
    holds('Paused', 'Unmanaged'),
  );
  expect(overview({ groups: [group] }).groups[0].blockers).toEqual(
    ['Unmanaged', 'InvalidBudget', 'AwaitingOptIn'].map((code) => ({ code, reason: 'words' })),
  );
});

test('the cost counts a machine whose group is gone, and none that is no longer billed', () => {
  const records = [record('a', { phase: 'Ready' }), record('b', { phase: 'Failed' })];
  expect(overview({ records }).monthlyCost).toBe(20);
});

test("a large group's roster is cut short, and keeps the machine that is not simply serving", () => {
  const serving = Array.from({ length: 20 }, (_, at) => record(`a${at}`, { phase: 'Ready' }));
  const { shown, more } = machineListOf([...serving, record('z', { phase: 'Joining' })]);
  expect([shown[0].name, shown.length, more]).toEqual(['default/z', 12, 9]);
});

const retirement = { code: 'Empty', reason: 'it is empty' };

test.each([
  ['Joining', 'to become usable', { phase: 'Joining' }],
  ['Unresolved', 'lost', { phase: 'Provisioning', request: { outcome: 'Unresolved' } }],
  ['OutOfStock', 'no', { phase: 'Failed', failure: { code: 'OutOfStock' }, lastError: 'no' }],
  ['MinNodes', 'min', { phase: 'Ready', verdict: { code: 'MinNodes', reason: 'min' } }],
  ['Unproven', "someone else's", { phase: 'Ready', unproven: true }],
  [
    'Empty',
    'its replacement',
    { phase: 'Ready', retirement: { ...retirement, replacements: ['b'] } },
  ],
  [
    'Empty',
    'it is empty; words',
    { phase: 'Terminating', retirement, conditions: [holds('Drained', 'Draining', 'False')] },
  ],
  [
    'VPSDeleteFailed',
    'words',
    { phase: 'Deleting', retirement, conditions: [holds('Error', 'VPSDeleteFailed')] },
  ],
  [
    'DrainFailed',
    'words',
    {
      phase: 'Ready',
      metadata: { deletionTimestamp: 'now' },
      verdict: { code: 'Needed', reason: 'old news' },
      conditions: [holds('Drained', 'DrainFailed', 'False')],
    },
  ],
])('a machine stands at %s: %s', (code, words, fields) => {
  expect(statusSummaryOf(record('a', fields))).toEqual({
    code,
    reason: expect.stringContaining(words),
  });
});

test('an unproven machine and an unmatched purchase are questions, and both are in the cost', () => {
  const doubt = { reason: 'OtherMachines', candidates: ['w2'] };
  const request = { sentAt: '2027-01-01T00:00:00Z', outcome: 'Accepted' };
  const { questions, monthlyCost } = overview({
    records: [
      record('a', { phase: 'Ready', hostname: 'w1', unproven: true, doubt }),
      record('b', { phase: 'Failed', request }),
      record('c', { phase: 'Ready', hostname: 'w3' }),
    ],
  });
  expect(monthlyCost).toBe(60);
  expect(questions).toMatchObject([
    { machine: 'default/a', code: 'OtherMachines', candidates: ['w1', 'w2'] },
    { machine: 'default/b', code: 'Unmatched' },
  ]);
  expect(questions[0].answers[1].command).toBe(
    'kubectl annotate vpsienode -n default a autoscaler.vpsie.com/confirmed=w2 --overwrite',
  );
});
