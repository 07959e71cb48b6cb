import { resolveGroup } from '../../../core/groups/resolve.js';
import { adoptWorkers, checkMayAdopt } from '../../../core/migration/existing-workers.js';
import { Label } from '../../../core/api/names.js';
import { toNode } from '../../../core/scheduling/node.js';
import { fingerprints } from '../../../core/inventory/fingerprints.js';
import { offering, rawNode } from '../../support/builders.js';
import { ago, nodeGroup, record } from '../../support/records.js';

const catalogue = { location: { resourceIdentifier: 'c' }, offerings: [offering('2')] };
const web = (spec = {}, metadata = {}, around = {}) =>
  resolveGroup(nodeGroup(spec, metadata), {
    catalogue,
    defaultSizes: {},
    stopped: false,
    ...around,
  });

const nodes = [
  ...['free', 'mine', 'theirs', 'new', 'elsewhere'].map((name) => rawNode(name)),
  rawNode('down', { ready: false }),
  rawNode('master', { labels: { 'node-role.kubernetes.io/control-plane': '' } }),
].map(toNode);
const listed = ['free', 'mine', 'theirs', 'down', 'master'];
const workers = [...listed, 'new'].map((hostname) => ({ hostname, id: `id-${hostname}` }));
const request = { sentAt: ago(5), outcome: 'Accepted', workersBefore: fingerprints(listed) };
const records = [
  record('web-1', { phase: 'Ready', hostname: 'mine' }),
  record('db-1', { phase: 'Ready', hostname: 'theirs', spec: { nodeGroupName: 'db' } }),
  record('web-2', { phase: 'Provisioning', request }),
];
const adopt = (names, spec = {}) =>
  adoptWorkers(names, { group: web(spec), workers, nodes, records });

test('a free worker gets a record with its id, size and price, and a member is skipped', () => {
  expect(adopt(['FREE', 'free', 'mine'])).toMatchObject([
    {
      name: expect.stringMatching(/^web-[0-9a-f]{8}$/),
      spec: { vpsieNodeIdentifier: 'id-free', instanceType: '2', grant: { monthlyPrice: 40 } },
    },
  ]);
});

test('--all takes only the free ones', () => {
  expect(adopt('all')).toEqual(adopt(['free']));
});

test.each([
  ['typo', 'There is no Node typo'],
  ['theirs', 'belongs to the VPSieNode default/db-1'],
  ['master', 'control plane'],
  ['elsewhere', 'VPSie lists no worker elsewhere'],
  ['down', 'is not Ready'],
  ['new', 'may be the machine that default/web-2 waits for'],
])('%s is refused', (name, cause) => {
  expect(() => adopt(['free', name])).toThrow(cause);
});

test('a group never adopts more than it would keep', () => {
  expect(() => adopt(['free'], { maxNodes: 2 })).toThrow('above its maxNodes of 2');
  expect(() => adopt(['free'], { replicas: 2 })).toThrow('above its replicas of 2');
  expect(adopt(['free'], { maxNodes: 3 })).toHaveLength(1);
});

test('a paused group may adopt; an unmanaged or broken one may not', () => {
  expect(() => checkMayAdopt(web({ paused: true }))).not.toThrow();
  const unmanaged = web({}, { labels: { [Label.managed]: 'false' } });
  expect(() => checkMayAdopt(unmanaged)).toThrow('managed=false');
  const broken = web({}, {}, { catalogue: { error: 'VPSie is down.' } });
  expect(() => checkMayAdopt(broken)).toThrow('VPSie is down.');
});

test.each([false, true])(
  'a group that is being deleted may not adopt (stop switch: %s)',
  (stopped) => {
    const going = web({}, { deletionTimestamp: ago(5) }, { stopped });
    expect(() => checkMayAdopt(going)).toThrow('is being deleted');
  },
);

test('a candidate of an open question is not adopted, which would settle it unasked', () => {
  const doubt = { reason: 'OtherMachines', candidates: ['free'] };
  const asking = [record('web-1', { phase: 'Ready', hostname: 'mine', unproven: true, doubt })];
  const candidates = { group: web(), workers, nodes, records: asking };
  expect(() => adoptWorkers(['free'], candidates)).toThrow('answer the question');
});
