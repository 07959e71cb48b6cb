import fc from 'fast-check';
import { countsAgainstCaps, toMachine } from '../../../../core/fleet/machine.js';
import { withTimeout } from '../../../../core/inventory/status-updates.js';
import { Annotation, Label } from '../../../../core/api/names.js';
import { toNode } from '../../../../core/scheduling/node.js';
import { fingerprints } from '../../../../core/inventory/fingerprints.js';
import { nextTurns } from '../../../../providers/vpsie/core/adds.js';
import { auditCluster } from '../../../../providers/vpsie/core/audit.js';
import { NOW } from '../../../support/builders.js';
import { ago, record } from '../../../support/records.js';

const SMALL = { cpu: 2, memoryMB: 4096 };
const LARGE = { cpu: 2, memoryMB: 8192 };
const timings = {
  unclearAddTimeout: 60_000,
  provisionTimeout: 600_000,
  failedVpsienodeTtl: 1_800_000,
};
const BIG = { grant: LARGE, spec: { instanceType: '2' } };

function add(name, { outcome = 'Accepted', age = 10, before = [], countBefore = 0, ...rest } = {}) {
  const sentAt = ago(age);
  const request = {
    sentAt,
    listedAt: sentAt,
    outcome,
    workersBefore: fingerprints(before),
    countBefore,
  };
  return record(name, { phase: 'Provisioning', request, ...rest });
}

function node(name, { memory = '3900Mi', ready = 'True', uid = name, ...metadata } = {}) {
  const status = { capacity: { cpu: '2', memory }, conditions: [{ type: 'Ready', status: ready }] };
  return toNode({ metadata: { name, uid, ...metadata }, status });
}

function review(records, { nodes = [], listed = nodes.map(({ name }) => name), groupSizes = {} }) {
  const workers = listed.map((hostname) => ({ hostname, id: `id-${hostname}` }));
  const listing = { name: 'HEL-K8s', workers, groupSizes, listedAt: NOW };
  return auditCluster({ records, listing, nodes, onSale: [SMALL, LARGE], timings });
}

const pairs = ({ claims }) =>
  Object.fromEntries(claims.map((c) => [c.record.name, c.machine.hostname]));
const timeouts = (result) =>
  result.timeouts.map(({ record, timeout }) => `${record.name} ${timeout}`);

describe('claiming', () => {
  test('a new Node goes to the oldest open add of its size', () => {
    const adds = [
      add('young', { age: 5 }),
      add('big', { age: 30, ...BIG }),
      add('old', { age: 20 }),
    ];
    expect(pairs(review(adds, { nodes: [node('w1')] }))).toEqual({ old: 'w1' });
    expect(pairs(review(adds, { nodes: [node('w1', { memory: '5000Mi' })] }))).toEqual({
      big: 'w1',
    });
  });

  test('a worker that was there before the add is unmanaged', () => {
    const result = review([add('a', { before: ['W1'] })], { nodes: [node('w1')] });
    expect(result).toMatchObject({ claims: [], surplus: [], unmanaged: ['w1'] });
  });

  test.each([
    ['a retained node', { annotations: { [Annotation.retained]: 'default/x' } }],
    ['the node of a lost record', { labels: { [Label.vpsieNode]: 'x' } }],
    ['a control-plane node', { labels: { 'node-role.kubernetes.io/control-plane': '' } }],
  ])('%s is never claimed', (_, metadata) => {
    expect(review([add('a')], { nodes: [node('w1', metadata)] }).claims).toEqual([]);
  });

  test("a Node that is not listed yet is claimed only if it bears the cluster's name", () => {
    const nodes = [node('my-laptop'), node('hel-k8s-slave-1')];
    expect(pairs(review([add('a'), add('b')], { nodes, listed: [] }))).toEqual({
      a: 'hel-k8s-slave-1',
    });
  });

  test('a later add is not left with only a worker that predates it', () => {
    const adds = [add('first', { age: 20 }), add('second', { before: ['w1'] })];
    expect(pairs(review(adds, { nodes: [node('w2')], listed: ['w1', 'w2'] }))).toEqual({
      second: 'w2',
    });
  });

  test('an accepted add goes before an older one that may never have happened', () => {
    const adds = [add('lost', { outcome: 'Unresolved', age: 90 }), add('replacement')];
    expect(pairs(review(adds, { nodes: [node('w1')] }))).toEqual({ replacement: 'w1' });
  });

  test('a worker with no Node is claimed only for a failed add, when no live one could own it', () => {
    const failed = add('failed', { phase: 'Failed', age: 700 });
    expect(pairs(review([add('a')], { listed: ['w1'] }))).toEqual({});
    expect(pairs(review([failed, add('a')], { listed: ['w1', 'w2'] }))).toEqual({});
    expect(pairs(review([failed, add('a', { before: ['w1'] })], { listed: ['w1'] }))).toEqual({
      failed: 'w1',
    });
  });

  test.each(['Accepted', 'Unclear'])(
    'amid a surplus, an add that was %s is unproven',
    (outcome) => {
      const result = review([add('a', { outcome })], { nodes: [node('w1'), node('w2')] });
      const doubt = { reason: 'OtherMachines', candidates: ['w2'] };
      expect(result).toMatchObject({ claims: [{ doubt }], surplus: ['w2'], unmanaged: ['w2'] });
    },
  );

  test('whatever the order of adds, list entries and Nodes, each add ends with one worker of its size', () => {
    const step = fc.record({
      act: fc.constantFrom('add', 'list', 'join'),
      pick: fc.nat(),
      big: fc.boolean(),
    });
    fc.assert(
      fc.property(fc.array(step, { maxLength: 40 }), (steps) => {
        const [records, machines] = [[], []];
        const settle = () => {
          const nodes = machines
            .filter((m) => m.join)
            .map((m) => node(m.name, { memory: m.big ? '8000Mi' : '3900Mi' }));
          const result = review(records, {
            nodes,
            listed: machines.filter((m) => m.list).map((m) => m.name),
          });
          for (const [name, hostname] of Object.entries(pairs(result))) {
            Object.assign(records.find((r) => r.metadata.name === name).status, {
              hostname,
              phase: 'Joining',
            });
          }
        };
        steps.forEach(({ act, pick, big }, index) => {
          if (act === 'add') {
            const before = machines.filter((m) => m.list || m.join).map((m) => m.name);
            records.push(add(`r${index}`, { age: 50 - index, before, ...(big && BIG) }));
            machines.push({ name: `hel-k8s-${pick}-${index}`, big });
          } else if (machines.length > 0) machines[pick % machines.length][act] = true;
          settle();
        });
        for (const machine of machines) Object.assign(machine, { list: true, join: true });
        settle();
        const got = records.map(
          ({ spec, status }) => `${status.hostname} ${spec.instanceType === '2'}`,
        );
        expect(got.sort()).toEqual(machines.map(({ name, big }) => `${name} ${big}`).sort());
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe('an unclear add', () => {
  const unclear = (age) => add('a', { outcome: 'Unclear', age, countBefore: 3 });

  test('is unresolved once neither the list nor the count has shown it in time', () => {
    expect(timeouts(review([unclear(59)], { groupSizes: { 1: 3 } }))).toEqual([]);
    expect(timeouts(review([unclear(60)], { groupSizes: { 1: 3 } }))).toEqual(['a unresolved']);
  });

  test('is waited for when the list or the count shows it', () => {
    expect(timeouts(review([unclear(60)], { listed: ['w1'] }))).toEqual([]);
    expect(timeouts(review([unclear(60)], { groupSizes: { 1: 4 } }))).toEqual([]);
  });

  test('is not vouched for by a count that another add explains', () => {
    const result = review([unclear(60), add('b', { age: 30 })], { groupSizes: { 1: 4 } });
    expect(timeouts(result)).toEqual(['a unresolved']);
  });

  test("does not take an accepted add's worker, though it was sent later", () => {
    const adds = [
      add('a1', { age: 30 }),
      add('a2', { age: 20 }),
      add('lost', { outcome: 'Unclear', before: ['w1'] }),
    ];
    expect(pairs(review(adds, { nodes: [node('w1'), node('w2')] }))).toEqual({
      a1: 'w1',
      a2: 'w2',
    });
  });
});

describe('an add past its deadline', () => {
  const failed = (seconds, outcome = 'Unresolved') =>
    add('a', { phase: 'Failed', outcome, age: 9000, failure: { code: 'x', at: ago(seconds) } });

  test('is overdue, unless its Node is there to be claimed', () => {
    expect(timeouts(review([add('a', { age: 600 })], {}))).toEqual(['a overdue']);
    const late = review([add('a', { age: 9000 })], { nodes: [node('w1')] });
    expect([timeouts(late), pairs(late)]).toEqual([[], { a: 'w1' }]);
  });

  const failure = { phase: 'Failed', failure: { code: 'x', at: ago(1) } };
  const afterListing = (before, listing) => {
    const [{ timeout }] = review([before], listing).timeouts;
    return { ...before, status: { ...withTimeout(before, timeout, NOW), ...failure } };
  };
  const counts = (one) => countsAgainstCaps(toMachine(one));

  test('that was accepted counts against caps until its watch is closed', () => {
    const stalled = afterListing(add('a', { age: 600 }), { listed: ['w1'] });
    const overdue = afterListing(stalled, {});
    expect([counts(stalled), counts(overdue)]).toEqual([true, true]);
    expect(timeouts(review([stalled], { listed: ['w1'] }))).toEqual([]);
    expect(counts(afterListing(failed(1800, 'Accepted'), {}))).toBe(false);
  });

  test.each([
    ['listed', { listed: ['w1'] }],
    ['counted', { groupSizes: { 1: 1 } }],
  ])('that left no trace counts against caps while a worker is %s for it', (_, listing) => {
    const overdue = afterListing(add('a', { age: 600, outcome: 'Unresolved' }), {});
    const stalled = afterListing(overdue, listing);
    expect([overdue, stalled, afterListing(stalled, {})].map(counts)).toEqual([false, true, false]);
  });

  test('is closed at the end of its watch, unless a worker has come or is counted', () => {
    const overdue = (seconds) => {
      const { status, ...rest } = failed(seconds);
      return { ...rest, status: { ...status, request: { ...status.request, overdueAt: ago(1) } } };
    };
    expect(timeouts(review([overdue(1799)], {}))).toEqual([]);
    expect(timeouts(review([overdue(1800)], {}))).toEqual(['a closed']);
    expect(timeouts(review([overdue(1800)], { groupSizes: { 1: 1 } }))).toEqual(['a stalled']);
    const late = review([overdue(8000)], { nodes: [node('w1')] });
    expect(late).toMatchObject({
      timeouts: [],
      claims: [{ doubt: { reason: 'RequestUnconfirmed' } }],
    });
  });

  test('is not closed beside a Node that may be its own with little memory, when no count tells', () => {
    const big = add('a', {
      age: 9000,
      ...BIG,
      phase: 'Failed',
      failure: { code: 'x', at: ago(8000) },
    });
    const nodes = [node('w1')];
    expect(timeouts(review([big], { nodes }))).toEqual(['a stalled']);
    expect(timeouts(review([big], { nodes, groupSizes: { 1: 1, 2: 0 } }))).toEqual(['a closed']);
  });

  test('is closed when a person says that it made no machine', () => {
    const answered = failed(10, 'Accepted');
    answered.metadata.annotations = { [Annotation.confirmed]: 'false' };
    expect(timeouts(review([answered], { groupSizes: { 1: 1 } }))).toEqual(['a closed']);
  });

  test('that left no trace does not take a worker of unknown size as its own', () => {
    expect(review([failed(10)], { listed: ['w1'] }).claims).toEqual([]);
    expect(review([failed(1800)], { listed: ['w1'] }).claims).toMatchObject([
      { doubt: { reason: 'RequestUnconfirmed' } },
    ]);
  });
});

describe('a claimed machine', () => {
  const serving = (id = 'id-w1', status = {}) =>
    record('a', {
      phase: 'Ready',
      hostname: 'W1',
      nodeUID: 'w1',
      claim: { recordUID: 'uid-a', hostname: 'w1', id },
      spec: { vpsieNodeIdentifier: id },
      ...status,
    });
  const dead = { nodes: [node('w1', { ready: 'Unknown' })], listed: [] };

  test('needs no entry while all is well', () => {
    expect(review([serving()], { nodes: [node('w1')] })).toMatchObject({
      claims: [],
      healthChanges: [],
      unmanaged: [],
    });
  });

  test('has vanished only when it is not listed and its Node is not Ready', () => {
    expect(review([serving()], { nodes: [node('w1')], listed: [] }).healthChanges).toEqual([]);
    expect(review([serving()], dead).healthChanges).toMatchObject([{ vanished: true }]);
  });

  test('is noted as vanished once, and no more when it is listed again', () => {
    const noted = serving('id-w1', { vanished: true });
    expect(review([noted], dead).healthChanges).toEqual([]);
    expect(review([noted], { ...dead, listed: ['w1'] }).healthChanges).toMatchObject([
      { vanished: false },
    ]);
  });

  test('is not confused with a later machine of the same name', () => {
    const result = review([serving('id-of-the-dead')], { nodes: [node('w1', { uid: 'new' })] });
    expect(result).toMatchObject({
      claims: [],
      healthChanges: [{ vanished: true }],
      unmanaged: ['w1'],
    });
  });

  test('is still told by its claimed id after an edit of the spec, which is put right', () => {
    const edited = serving('id-w1', { spec: { vpsieNodeIdentifier: 'id-w2' } });
    expect(review([edited], { nodes: [node('w1'), node('w2')] })).toMatchObject({
      claims: [{ machine: { id: 'id-w1' } }],
      unmanaged: ['w2'],
    });
  });

  test('is followed when its kubelet registers again', () => {
    const { claims } = review([serving()], { nodes: [node('w1', { uid: 'again' })] });
    expect(claims).toMatchObject([{ record: { name: 'a' }, node: { uid: 'again' } }]);
  });
});

describe('turns', () => {
  const waiting = (name, instanceType, grant = {}) =>
    record(name, { phase: 'Pending', turn: 'Waiting', spec: { instanceType }, grant });
  const turns = (records) => nextTurns(records).map(({ metadata }) => metadata.name);

  test('go to one of the sizes that look alike, and to any that does not', () => {
    const all = [waiting('a', '1'), waiting('b', '7'), waiting('c', '1'), waiting('d', '2', LARGE)];
    expect(turns(all)).toEqual(['a', 'c', 'd']);
  });

  test('wait for an open add of a size that looks alike', () => {
    expect(turns([add('a'), waiting('b', '7')])).toEqual([]);
    expect(turns([add('a', { outcome: 'Unresolved' }), waiting('b', '7')])).toEqual(['b']);
    expect(turns([add('a', { hostname: 'w1' }), waiting('b', '7')])).toEqual(['b']);
  });
});
