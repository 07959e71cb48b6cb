import { loadYaml } from '../../adapters/files/yaml.js';
import { nodeGroupSpec } from '../../core/api/node-group.js';
import { rawNode, rawPod } from '../support/builders.js';
import { runCli } from '../support/cli.js';
import { mixedCluster } from '../support/gke-dump.js';

const savings = (items, ...flags) =>
  runCli(
    ['savings', '-f', '-', ...flags],
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  );

test('the printed NodeGroups are valid, and give the printed figures', async () => {
  const { status, stdout } = await savings(mixedCluster());
  expect(status).toBe(0);
  const groups = loadYaml(stdout.slice(stdout.indexOf('# A NodeGroup')));
  expect(groups.map(({ spec }) => nodeGroupSpec.parse(spec))).toHaveLength(4);

  const again = JSON.parse((await savings([...mixedCluster(), ...groups], '-o', 'json')).stdout);
  const { now, after } = again.monthlyCost;
  expect(stdout).toContain(
    `cost ${now.toFixed(2)} a month. With the autoscaler they would cost ${after.toFixed(2)},`,
  );
  expect(stdout).toContain('Amounts are in US dollars');
  expect(again.unpriced).toEqual(['gke-prod-future-1a2b3c4d-n0']);
  expect(stdout).toContain('\n  gke-prod-future-1a2b3c4d-n0\n');
}, 120_000);

test('a cluster with no known price is not said to cost nothing', async () => {
  const { stdout } = await savings([rawNode('a'), rawPod('web', { nodeName: 'a' })]);
  expect(stdout).toMatch(/^No node could be priced.*--offerings.\n {2}a\n\nNotes\n.*\.\n$/s);
});

test('names in the page stay text', async () => {
  const node = rawNode('<b>a</b>', { labels: { 'node.kubernetes.io/instance-type': '<i>' } });
  const { stdout } = await savings([node, rawPod('web', { nodeName: '<b>a</b>' })], '-o', 'html');
  expect(stdout).toContain('&#60;b&#62;a&#60;/b&#62;');
  expect(stdout).toContain('known for &#60;i&#62;.');
});

test.each([
  ['The input has no pods. Make a dump with: kubectl get', [rawNode('a')], []],
  ['The input has no nodes', [rawPod('web')], []],
  ['cannot be used with', [rawNode('a')], ['--context', 'prod']],
])('refuses with: %s', async (message, items, flags) => {
  expect(await savings(items, ...flags)).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});
