import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runCli } from '../support/cli.js';
import {
  manifest,
  node,
  nodeGroup,
  offerings,
  podSpec,
  replica,
  workload,
} from '../support/manifests.js';

let dir;
let sizes;
beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'plan-'));
  sizes = join(dir, 'offerings.json');
  await writeFile(sizes, JSON.stringify(offerings));
});
afterAll(() => rm(dir, { recursive: true }));

const run = (args, items) =>
  runCli([...args, '-f', '-', '--offerings', sizes], JSON.stringify({ kind: 'List', items }));
const planFor = async (items, ...flags) =>
  JSON.parse((await run(['plan', '-o', 'json', ...flags], items)).stdout);

const web = (replicas) => workload('Deployment', 'web', { replicas });
const big = workload('Job', 'big', { pod: podSpec({ memory: '24Gi' }) });
const runningOn = (nodeName) => replica('web', nodeName, podSpec(undefined, { nodeName }));
const protectAll = manifest('policy/v1', 'PodDisruptionBudget', 'web', {
  spec: { maxUnavailable: 0, selector: { matchLabels: { app: 'web' } } },
});

describe('plan', () => {
  test('buys for a schedule that is open, and refuses one that cannot be read', async () => {
    const scheduled = (schedule) => [
      nodeGroup('any', { schedules: [{ schedule, duration: '48h', minNodes: 2 }] }),
    ];
    const open = await run(['plan', '-o', 'json'], scheduled('@daily'));
    expect(JSON.parse(open.stdout).launch).toHaveLength(2);
    expect(open.stderr).toContain('Schedule "@daily": Open, with minNodes 2.');
    expect(await run(['plan'], scheduled('0 7 * * 5-mon'))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('spec.schedules[0].schedule'),
    });
  });

  test('prints the documented JSON, and succeeds even with an unschedulable pod', async () => {
    const { status, stdout, stderr } = await run(
      ['plan', '-o', 'json'],
      [nodeGroup(), web(2), big],
    );
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    const pods = ['default/web-0', 'default/web-1'];
    expect(JSON.parse(stdout)).toEqual({
      launch: [{ nodeGroup: 'kube-system/any', offering: 'small', zone: null, pods }],
      remove: [],
      unschedulable: [
        { pod: 'default/big-0', code: 'TooLarge', reason: expect.stringContaining('24Gi') },
      ],
      monthlyCost: 20.1,
    });
  });

  test('notes go to standard error and into the JSON', async () => {
    const cache = manifest('example.com/v1', 'Cache', 'sessions');
    const { stdout, stderr } = await run(['plan', '-o', 'json'], [nodeGroup(), cache]);
    const { notes } = JSON.parse(stdout);
    expect(notes).toEqual([expect.stringMatching(/Cache in example.com\/v1 .*: sessions/)]);
    expect(stderr).toBe(`note: ${notes[0]}\n`);
  });

  test('the order of the input makes no difference', async () => {
    const items = [
      nodeGroup(),
      nodeGroup('other'),
      web(9),
      workload('StatefulSet', 'db'),
      node('n1'),
    ];
    expect(await planFor(items.toReversed())).toEqual(await planFor(items));
  });

  test('a replacement is launched, and the table shows the net saving', async () => {
    const items = [nodeGroup(), node('n1', { size: 'large' }), runningOn('n1')];
    expect(await planFor(items)).toMatchObject({
      launch: [{ offering: 'small', pods: ['default/web-5d9c-n1'] }],
      remove: [{ node: 'n1' }],
      monthlyCost: 20.1,
    });
    const { stdout } = await run(['plan'], items);
    expect(stdout).toContain('Remove 1 node, saving 50.10 a month after 1 replacement:');
    expect(stdout).toContain('Monthly cost: 70.20 now, 20.10 after this plan.');
  });

  test('a PDB with no status keeps its nodes, and only an empty node of ours goes', async () => {
    const nodes = [node('n1'), node('n2'), node('empty'), node('theirs', { group: 'none' })];
    const items = [nodeGroup(), ...nodes, runningOn('n1'), runningOn('n2'), protectAll];
    expect(await planFor(items)).toMatchObject({
      launch: [],
      remove: [{ node: 'empty', code: 'Empty' }],
    });
  });

  test('cluster-wide caps hold', async () => {
    const plan = await planFor([nodeGroup(), web(3)], '--max-monthly-cost', '30');
    expect(plan).toMatchObject({ monthlyCost: 20.1, unschedulable: [{ code: 'AtCap' }] });
  });

  test('fullness counts DaemonSets', async () => {
    const agent = workload('DaemonSet', 'agent', { pod: podSpec({ cpu: '500m', memory: '1Gi' }) });
    const { stdout } = await run(['plan'], [nodeGroup(), web(1), agent]);
    expect(stdout).toMatch(/small +- +20\.10 +1 +75% +25% /);
  });
});

test.each([
  [['plan', '-f', '-'], 'kind: Pod\n  bad: [', 'standard input:2:'],
  [['plan', '-f', '-'], '# nothing\n---\n', 'there are no objects'],
  [['plan', '-f', 'no-such.yaml'], '', 'no-such.yaml: there is no such file'],
  [['plan', '-f', '-', '--offerings', '-'], '', 'only once'],
  [['plan', '-f', '-', '-o', 'xml'], '', 'table, json'],
  [['plan', '-f', '-', '--context', 'prod'], '', '--context is for a live cluster'],
  [['plan', '--offerings', 'sizes.json'], '', '--offerings goes with -f'],
  [['plan'], '', 'No cluster to connect to'],
  [['explain', 'pod/a/b/c'], '', 'give pod/[NAMESPACE/]NAME'],
])('%j is bad input', async (args, input, message) => {
  const { status, stdout, stderr } = await runCli(args, input);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

describe('explain', () => {
  const nodes = [node('n1'), node('theirs', { group: 'none', spec: { unschedulable: true } })];
  const items = [nodeGroup(), ...nodes, runningOn('n1'), web(3), big, protectAll];
  const quiet = [nodeGroup(), node('n1'), node('n2'), node('n3'), runningOn('n1'), runningOn('n2')];

  test.each([
    ['pod/default/web-5d9c-n1', 'is on the node n1', items],
    ['pod/default/web-0', 'has room on the node n1', items],
    ['pod/web-0', 'Pod default/web-0 has room', items],
    ['pod/default/web-1', 'needs a new machine: small from kube-system/any, at 20.10', items],
    ['pod/default/big-0', 'gets no machine (TooLarge): needs 24Gi', items],
    ['deployment/web', 'has 3 pods: 1 on 1 node, 2 pending', items],
    ['nodegroup/any', 'Buy 1 of size small, at 20.10 a month', items],
    ['node/theirs', 'no NodeGroup owns it', items],
    ['node/n3', 'will go (Empty)', quiet],
    ['node/n1', 'stays (MinNodes)', [nodeGroup('any', { minNodes: 1 }), node('n1')]],
  ])('%s: %s', async (subject, words, input) => {
    expect((await run(['explain', subject], input)).stdout).toContain(words);
  });

  test.each(['pod/default/none', 'node/none', 'deployment/none', 'nodegroup/none'])(
    '%s is not there',
    async (subject) => {
      const stderr = expect.stringContaining('There is no');
      expect(await run(['explain', subject], items)).toMatchObject({ status: 2, stderr });
    },
  );
});
