import fc from 'fast-check';
import { Annotation, Label } from '../../../core/resources/names.js';
import { toNode } from '../../../core/scheduling/node.js';
import { fingerprints, nextTurns } from '../../../core/vpsie/adds.js';
import { reviewLedger } from '../../../core/vpsie/ledger.js';
import { NOW } from '../../support/builders.js';
import { ago, record } from '../../support/records.js';

const SMALL = { cpu: 2, memoryMB: 4096 };
const LARGE = { cpu: 2, memoryMB: 8192 };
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
  return reviewLedger({ records, listing, nodes, onSale: [SMALL, LARGE], unclearTimeout: 60_000 });
}

const pairs = ({ claims }) =>
  Object.fromEntries(claims.map((c) => [c.record.name, c.machine.hostname]));
const names = (refs) => refs.map(({ name }) => name);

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

  test('a worker that was there before the add is a stranger', () => {
    const result = review([add('a', { before: ['W1'] })], { nodes: [node('w1')] });
    expect(result).toMatchObject({ claims: [], surplus: [], strangers: ['w1'] });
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

  test.each([
    ['Accepted', false],
    ['Unclear', true],
  ])('amid a surplus, an add that was %s has unproven=%s', (outcome, unproven) => {
    const result = review([add('a', { outcome })], { nodes: [node('w1'), node('w2')] });
    expect(result).toMatchObject({ claims: [{ unproven }], surplus: ['w2'], strangers: ['w2'] });
  });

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
    expect(review([unclear(59)], { groupSizes: { 1: 3 } }).unresolved).toEqual([]);
    expect(names(review([unclear(60)], { groupSizes: { 1: 3 } }).unresolved)).toEqual(['a']);
  });

  test('is waited for when the list or the count shows it', () => {
    expect(review([unclear(60)], { listed: ['w1'] }).unresolved).toEqual([]);
    expect(review([unclear(60)], { groupSizes: { 1: 4 } }).unresolved).toEqual([]);
  });

  test('is not vouched for by a count that another add explains', () => {
    const result = review([unclear(60), add('b', { age: 30 })], { groupSizes: { 1: 4 } });
    expect(names(result.unresolved)).toEqual(['a']);
  });
});

describe('a claimed machine', () => {
  const serving = (id = 'id-w1') =>
    record('a', {
      phase: 'Ready',
      hostname: 'w1',
      nodeUID: 'w1',
      spec: { vpsieNodeIdentifier: id },
    });

  test('needs no entry while all is well', () => {
    expect(review([serving()], { nodes: [node('w1')] })).toMatchObject({
      claims: [],
      vanished: [],
      strangers: [],
    });
  });

  test('has vanished only when it is not listed and its Node is not Ready', () => {
    expect(review([serving()], { nodes: [node('w1')], listed: [] }).vanished).toEqual([]);
    expect(
      names(
        review([serving()], { nodes: [node('w1', { ready: 'Unknown' })], listed: [] }).vanished,
      ),
    ).toEqual(['a']);
  });

  test('is not confused with a later machine of the same name', () => {
    const result = review([serving('id-of-the-dead')], { nodes: [node('w1', { uid: 'new' })] });
    expect(result).toMatchObject({ claims: [], vanished: [{ name: 'a' }], strangers: ['w1'] });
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
    expect(turns([add('a', { hostname: 'w1' }), waiting('b', '7')])).toEqual(['b']);
  });
});
