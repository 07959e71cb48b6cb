import { toMachine } from '../../../core/fleet/machine.js';
import { toWorld } from '../../../core/manifests/world.js';
import { withoutAbandonedDrain, withoutEviction } from '../../../core/migration/adopted-node.js';
import { adopt, asAdopted } from '../../../core/migration/adoption.js';
import { awaitsAdoption } from '../../../core/migration/go-records.js';
import { driftIn } from '../../../core/scale-down/drift.js';
import { Annotation, Label } from '../../../core/api/names.js';
import { PHASES } from '../../../core/api/phases.js';
import { toNode } from '../../../core/scheduling/node.js';
import { auditCluster } from '../../../providers/vpsie/core/audit.js';
import { group, NOW, offering, rawNode } from '../../support/builders.js';
import { goGroup, goRecord } from '../../support/go-cluster.js';
import { ago, record } from '../../support/records.js';

const catalogue = [offering('1', { cpu: 2 }), offering('2', { cpu: 4 })];
const web = (spec = {}) =>
  group('web', { kubeSizeID: 1, ...spec }, { key: 'default/web', catalogue });
const node = (name, options = {}) =>
  toNode(rawNode(name, { cpu: 2, memory: '3900Mi', ...options }));
const DELETED = { deletionTimestamp: ago(5) };

function left(name, phase, { metadata = {}, ...options } = {}) {
  const stored = { uid: name, creationTimestamp: ago(3600), ...metadata };
  return goRecord(`web-${name}`, phase, { ...options, metadata: stored });
}

const sceneOf = (records, { nodes = [node('w1')], spec = {} } = {}) => ({
  groups: [web(spec)],
  records,
  nodes,
  now: NOW,
});
const adopted = (one, around?) => adopt(one, sceneOf([one], around));

describe('a record with a machine', () => {
  test.each([
    ['Pending', 'Provisioned'],
    ['Provisioning', 'Provisioned'],
    ['Provisioned', 'Provisioned'],
    ['Joining', 'Provisioned'],
    ['Ready', 'Ready'],
    ['Failed', 'Provisioned'],
    // As after a restore from a backup: nobody has asked for a deletion.
    ['Terminating', 'Provisioned'],
    ['Deleting', 'Provisioned'],
  ])('in %s keeps it, in %s', (phase, next) => {
    const { spec, status } = adopted(left('a', phase, { node: 'W1' }));
    expect(status).toMatchObject({ phase: next, hostname: 'w1', nodeUID: 'uid-w1' });
    expect(spec).toMatchObject({ instanceType: '1', grant: { monthlyPrice: 20, cpu: 2 } });
  });

  test('gets the whole time to join, however long the switch took', () => {
    const slow = left('a', 'Joining', { node: 'w1', status: { provisionedAt: ago(3000) } });
    expect(adopted(slow).status.provisionedAt).toBe(ago(0));
  });

  test.each(['Terminating', 'Deleting', 'Failed'])('deleted in %s is drained first', (phase) => {
    const going = left('a', phase, { node: 'w1', metadata: DELETED });
    expect(adopted(going).status.phase).toBe('Terminating');
    expect(adopted(going, { nodes: [] }).status).toMatchObject({
      phase: 'Deleting',
      hostname: 'w1',
    });
  });

  test('is found by its address only when it has no name, since addresses are reused', () => {
    const nodes = [{ ...node('w2'), internalIp: '10.0.0.7' }];
    const spec = { ipAddress: '10.0.0.7' };
    expect(adopted(left('a', 'Joining', { spec }), { nodes }).status.hostname).toBe('w2');
    expect(adopted(left('a', 'Ready', { spec, node: 'w1' }), { nodes }).status.hostname).toBe('w1');
  });

  test("of another size is not replaced until the group's sizes change", () => {
    const nodes = [node('w1', { cpu: 4, memory: '7900Mi' })];
    const machine = toMachine(adopted(left('a', 'Ready', { node: 'w1' }), { nodes }));
    expect(machine).toMatchObject({ offering: '2', monthlyPrice: 40 });
    expect(driftIn(web())(machine)).toBeUndefined();
    const changed = web({ kubeSizeID: undefined, offeringIDs: ['1'] });
    expect(driftIn(changed)(machine)).toContain('no longer allowed');
  });

  test('of a size that is off sale counts by its capacity', () => {
    const nodes = [node('w1', { cpu: 6, memory: '12Gi' })];
    const machine = toMachine(adopted(left('a', 'Ready', { node: 'w1' }), { nodes }));
    expect(machine).toMatchObject({ cpu: 6, memoryMB: 12288, monthlyPrice: 0 });
    expect(driftIn(web())(machine)).toBeUndefined();
  });

  test('that shares it with another leaves it to the one that stays, in either order', () => {
    const older = { ...DELETED, creationTimestamp: ago(9000) };
    const going = left('a', 'Terminating', { node: 'w1', metadata: older });
    const staying = left('b', 'Ready', { node: 'w1' });
    const [loser, winner] = asAdopted(sceneOf([going, staying]));
    expect([loser.status.hostname, loser.spec.nodeName]).toEqual([undefined, undefined]);
    expect(winner.status.hostname).toBe('w1');
    expect(asAdopted(sceneOf([loser, staying]))).toEqual([loser, winner]);
    expect(asAdopted(sceneOf([going, winner]))).toEqual([loser, winner]);
  });

  test('that shares it keeps it, though the Node bears the label of the other, adopted first', () => {
    const older = left('a', 'Ready', { node: 'w1', metadata: { creationTimestamp: ago(9000) } });
    const later = left('b', 'Ready', { node: 'w1' });
    const nodes = [node('w1', { labels: { [Label.vpsieNode]: 'web-b' } })];
    const loser = adopt(later, sceneOf([older, later], { nodes }));
    const winner = adopt(older, sceneOf([older, loser], { nodes }));
    expect([loser.status.phase, winner.status.phase]).toEqual(['Failed', 'Ready']);
  });

  test('and no status, as from `adopt` or a backup, has no deadline to join by', () => {
    const restored = { ...left('a', 'Ready', { node: 'w1' }), status: undefined };
    const { status } = adopted(restored, { nodes: [node('w1', { ready: false })] });
    expect(status).toMatchObject({ phase: 'Ready', hostname: 'w1' });
  });
});

describe('a record with no machine yet', () => {
  const timings = { unclearAddTimeout: 60_000, provisionTimeout: 600_000, failedVpsienodeTtl: 0 };
  const since = (seconds) => ({ createdAt: NOW - seconds * 1000 });

  function claims(records, nodes) {
    const workers = nodes.map(({ name }) => ({ hostname: name }));
    const listing = { name: 'k8s', workers, groupSizes: {}, listedAt: NOW };
    const ours = asAdopted(sceneOf(records, { nodes }));
    const entries = auditCluster({ records: ours, listing, nodes, onSale: catalogue, timings });
    return entries.claims.map(({ machine, doubt }) => [machine.hostname, doubt !== undefined]);
  }

  test('claims only a free Node that came soon after its request, and asks about it', () => {
    const nodes = [
      node('before', since(3700)),
      node('taken', since(3550)),
      node('timely', since(3500)),
      node('weeks-later', since(10)),
    ];
    const records = [left('a', 'Provisioning'), left('b', 'Provisioned', { node: 'taken' })];
    expect(claims(records, nodes)).toEqual([['timely', true]]);
  });

  test('is unproven when two Nodes could be its own', () => {
    const nodes = [node('w1', since(3500)), node('w2', since(3400))];
    expect(claims([left('a', 'Provisioning')], nodes)).toEqual([['w1', true]]);
  });

  test('never sends a request that may have gone out', () => {
    const outcomeOf = (phase, requested) =>
      adopted(left('a', phase, { requested })).status.request.outcome;
    expect(outcomeOf('Pending', true)).toBe('Accepted');
    expect(outcomeOf('Provisioning', false)).toBe('Unclear');
  });

  test('that had failed claims nothing, so that nothing is deleted on its account', () => {
    const failed = left('a', 'Failed');
    expect(toMachine(adopted(failed)).state).toBe('gone');
    expect(claims([failed], [node('w1', since(3500))])).toEqual([]);
  });

  test('that was never sent goes on only as far as minNodes needs it', () => {
    const records = [
      left('a', 'Pending'),
      left('b', 'Pending'),
      left('c', 'Failed', { node: 'w1' }),
    ];
    const kept = (minNodes) =>
      asAdopted(sceneOf(records, { spec: { minNodes } })).map(({ metadata }) => metadata.name);
    expect([kept(1), kept(2)]).toEqual([['web-c'], ['web-a', 'web-c']]);
  });
});

test.each(PHASES)('a takeover in %s is done once, and can be resumed half-way', (phase) => {
  const before = left('a', phase, { node: 'w1' });
  const after = adopted(before);
  expect([awaitsAdoption(before), awaitsAdoption(after)]).toEqual([true, false]);
  expect(adopted({ ...before, spec: after.spec })).toEqual(after);
});

test('our own records, and ones written by hand, are not taken over', () => {
  const byHand = record('a', { spec: { grant: undefined } });
  expect([record('a', { phase: 'Ready' }), byHand].filter(awaitsAdoption)).toEqual([]);
});

test("a plan from files knows the real size of the Go autoscaler's machines", () => {
  const worker = rawNode('w1', { cpu: 2, memory: '3900Mi' });
  const objects = [goGroup('web'), goRecord('web-a', 'Ready', { node: 'w1' }), worker];
  const documents = objects.map((value) => ({ value, placeOf: () => 'file' }));
  const { fleet } = toWorld({ documents, offerings: catalogue, now: NOW });
  expect(fleet.machines).toMatchObject([{ offering: '1', monthlyPrice: 20, state: 'serving' }]);
});

test('NoExecute becomes NoSchedule, once', () => {
  const taint = (key, effect) => ({ key, effect });
  const taints = [taint('a', 'NoExecute'), taint('b', 'NoExecute'), taint('b', 'NoSchedule')];
  expect(withoutEviction(taints)).toEqual([taint('a', 'NoSchedule'), taint('b', 'NoSchedule')]);
});

test("an abandoned drain is undone, but not a person's cordon", () => {
  const stillCordoned = (annotations) =>
    withoutAbandonedDrain(rawNode('w1', { unschedulable: true, annotations })).spec.unschedulable;
  expect(stillCordoned({ [Annotation.drainStatus]: 'draining' })).toBeUndefined();
  expect(stillCordoned({ [Annotation.drainStatus]: 'failed' })).toBe(true);
  expect(stillCordoned({})).toBe(true);
});
