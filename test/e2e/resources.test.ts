import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { keepsAdoptedPools } from '../../core/api/adoption-fields.js';
import { toCrd } from '../../core/api/crd.js';
import { DEFINITIONS } from '../../core/api/definitions.js';
import { API_VERSION } from '../../core/api/names.js';
import { nodeGroupSpec } from '../../core/api/node-group.js';
import { startBareCluster, type BareCluster } from '../support/bare-cluster.js';
import { recorded, RELEASES } from '../support/releases.js';

const GO_MANIFEST = 'test/e2e/fixtures/go-autoscaler.yaml';

let cluster: BareCluster;

beforeAll(async () => {
  cluster = await startBareCluster();
  await cluster.installCrds();
});
afterAll(() => cluster?.stop());

const bounded = (spec: object) => ({ minNodes: 0, maxNodes: 5, ...spec });
const apply = (name: string, spec: object) =>
  cluster.kubectl(['apply', '-f', '-'], {
    apiVersion: API_VERSION,
    kind: 'NodeGroup',
    metadata: { name },
    spec: bounded(spec),
  });
const specOf = async (...args: string[]) =>
  JSON.parse(await cluster.kubectl(['get', ...args, '-o', 'json'])).spec;

const taint = (fields: object) => ({ taints: [{ key: 'gpu', effect: 'NoSchedule', ...fields }] });
const rollout = (fields: object) => ({ disruption: { rollout: fields } });
const budget = (fields: object) => ({ disruption: { budgets: [{ nodes: 1, ...fields }] } });
const window = { schedule: '@daily', duration: '1h' };
const scheduled = (fields: object) => ({ schedules: [{ ...window, minNodes: 1, ...fields }] });
const gke = (fields = {}) => ({ gke: { project: 'p', cluster: 'c', nodePools: ['a'], ...fields } });
const template = (poolTemplate: object) => gke({ nodePools: undefined, poolTemplate });
const requiring = (key: string, operator: string, ...values: string[]) => ({
  requirements: [{ key: `autoscaler.vpsie.com/${key}`, operator, values }],
});
const twice = { key: 'gpu', effect: 'NoSchedule' };

const MISTAKES: [field: string, spec: object][] = [
  ['spec.minNodes', { minNodes: 6 }],
  ['spec.devices[0].attributes', { devices: [{ driver: 'a.io', attributes: { model: {} } }] }],
  ['spec.minNodes', { minNodes: -1 }],
  ['spec.maxNodes', { maxNodes: 0 }],
  ['spec.maxNodes', { maxNodes: undefined }],
  ['spec.maxNode', { maxNode: 3 }],
  ['spec.labels', { labels: { 'no spaces': 'a' } }],
  ['spec.labels', { labels: { 'kubernetes.io/role': 'a' } }],
  ['spec.labels.tier', { labels: { tier: 'no spaces' } }],
  ['spec.taints[0].key', taint({ key: 'k8s.io/mine' })],
  ['spec.taints[0].value', taint({ value: 'no spaces' })],
  ['spec.taints[0].effect', taint({ effect: 'Never' })],
  ['spec.taints', { taints: [twice, twice] }],
  ['spec.startupTaints[0].effect', { startupTaints: [{ key: 'cni', effect: 'Never' }] }],
  ['spec.kubernetesVersion', { kubernetesVersion: '1.34' }],
  ['spec.gke.project', gke({ project: '../other' })],
  ['spec.gke.nodePools', gke({ nodePools: [] })],
  ['spec.gke.nodePools', gke({ nodePools: ['a', 'a'] })],
  ['spec.gke.nodePools[0]', gke({ nodePools: ['Pool'] })],
  ['spec.gke.prices.nodePools.a', gke({ prices: { nodePools: { a: 0 } } })],
  ['spec.gke.poolTemplate', gke({ poolTemplate: {} })],
  [
    'spec.gke.poolTemplate',
    template({
      sysctls: { Somaxconn: '1' },
      metadata: { 'no spaces': 'a' },
      resourceLabels: { Team: 'a' },
      kubeletConfig: { cpuCfsQuotaPeriod: '2s' },
      upgradeSettings: { strategy: 'BLUE_GREEN', maxSurge: 30 },
    }),
  ],
  ['spec.requirements[0].values', requiring('cpu', 'In')],
  ['spec.requirements[0].values', requiring('capacity-type', 'Exists', 'cheap')],
  ['spec.requirements[0].values', requiring('memory-gib', 'Gt', '16Gi')],
  ['spec.kubeSizeID', { ...gke(), kubeSizeID: 1 }],
  ['spec.offeringIDs', { ...gke(), offeringIDs: ['a'] }],
  ['spec.datacenterID', { ...gke(), datacenterID: 'a' }],
  ['spec.resourceIdentifier', { ...gke(), resourceIdentifier: 'a' }],
  ['spec.limits.memory', { limits: { memory: 'plenty' } }],
  ['spec.disruption.minNodeAge', { disruption: { minNodeAge: '3 days' } }],
  ['spec.disruption.rollout.maxSurge', rollout({ maxSurge: '120%' })],
  ['spec.disruption.rollout.maxUnavailable', rollout({ maxSurge: 0, maxUnavailable: '0%' })],
  ['spec.disruption.budgets[0].nodes', budget({ nodes: -1 })],
  ['spec.disruption.budgets[0].schedule', budget({ ...window, schedule: 'at night' })],
  ['spec.disruption.budgets[0].schedule', budget({ ...window, schedule: '0 22-2 * * *' })],
  ['spec.disruption.budgets[0].timeZone', budget({ ...window, timeZone: 'Europe/Atlantis' })],
  ['spec.disruption.budgets[0].timeZone', budget({ timeZone: 'UTC' })],
  ['spec.disruption.budgets[0].duration', budget({ ...window, duration: undefined })],
  ['spec.disruption.budgets[0].duration', budget({ ...window, duration: '0s' })],
  ['spec.schedules[0].schedule', scheduled({ schedule: '0 7 * * fri-mon' })],
  ['spec.schedules[0].schedule', scheduled({ schedule: '0 7 30 feb *' })],
  ['spec.schedules[0].duration', scheduled({ duration: '0s' })],
  ['spec.schedules[0].timeZone', scheduled({ timeZone: 'Europe/Atlantis' })],
  ['spec.schedules[0].minNodes', scheduled({ minNodes: 3, maxNodes: 2 })],
  ['spec.schedules[0]', scheduled({ minNodes: undefined })],
  ['spec.schedules', scheduled({ minNodes: 6 })],
  ['spec.schedules', { minNodes: 2, ...scheduled({ minNodes: undefined, maxNodes: 1 }) }],
];

/** The messages of our own rules that the spec breaks, as zod sees it offline. */
function brokenRules(spec: object) {
  const issues = nodeGroupSpec.safeParse(bounded(spec)).error?.issues ?? [];
  return issues.filter(({ code }) => code === 'custom').map(({ message }) => message);
}

test.each(MISTAKES)(
  'a mistake in %s is refused by name, and offline too: %j',
  async (field, spec) => {
    const refusal = await apply('mistaken', spec).catch((error) => error.stderr);
    for (const words of [field, ...brokenRules(spec)]) expect(refusal).toContain(words);
    expect(nodeGroupSpec.safeParse(bounded(spec)).success).toBe(false);
  },
);

test('those mistakes, and dropping adopted pools, break every CEL rule', async () => {
  const messages = new Set<string>();
  JSON.stringify(toCrd(DEFINITIONS[0]!), (key, value) => {
    if (key === 'x-kubernetes-validations') for (const rule of value) messages.add(rule.message);
    return value;
  });
  const broken = MISTAKES.flatMap(([, spec]) => brokenRules(spec));
  expect(new Set([...broken, keepsAdoptedPools.message])).toEqual(messages);

  // That rule is about a change, so it takes a group that exists.
  const adopted = gke({ adoptedPools: [{ name: 'a' }] });
  await apply('adopter', adopted);
  const refusal = await apply('adopter', gke()).catch((error) => error.stderr);
  expect(refusal).toContain(keepsAdoptedPools.message);
  await apply('adopter', { ...adopted, paused: true });
  await apply('adopter', { ...gke(), paused: true });
});

test('a group needs only its bounds, and gains no other field', async () => {
  await apply('least', {});
  expect(await specOf('ng', 'least')).toEqual({ minNodes: 0, maxNodes: 5 });
});

describe("the Go autoscaler's manifests", () => {
  beforeAll(() => cluster.kubectl(['apply', '-f', GO_MANIFEST]));

  test('are stored whole', async () => {
    for (const document of parseAllDocuments(readFileSync(GO_MANIFEST, 'utf8'))) {
      const { kind, metadata, spec } = document.toJS();
      expect(await specOf(kind, metadata.name, '-n', 'kube-system')).toEqual(spec);
    }
  });

  test.each([
    [['ng', 'ngs'], /^NAME +MIN +MAX +DESIRED +CURRENT +READY +AGE\nlegacy +2 +9 /],
    [
      ['vn', 'vns'],
      /^NAME +VPS ID +NODE +PHASE +INSTANCE TYPE +NODEGROUP +AGE\n\S+ +0 +14 +legacy /,
    ],
  ])('are listed by %j in the same columns', async (names, table) => {
    for (const name of names) {
      expect(await cluster.kubectl(['get', name, '-n', 'kube-system'])).toMatch(table);
    }
  });
});

test('kubectl scale pins a group that was not pinned', async () => {
  await apply('scaled', {});
  await cluster.kubectl(['scale', 'ng/scaled', '--replicas=3']);
  expect(await specOf('ng', 'scaled')).toMatchObject({ replicas: 3 });
});

describe.each(RELEASES)('what release %s stored', (release) => {
  const { items } = JSON.parse(recorded(`${release}/resources.json`));

  test.each(items.map((item) => [item.kind, item]))('opens whole: %s', async (kind, stored) => {
    const definition = DEFINITIONS.find((each) => each.kind === kind);
    const { name, namespace } = stored.metadata;
    const manifest = { ...stored, metadata: { name, namespace } };
    const path = await cluster.api.pathOf(manifest);
    await cluster.api.create(path.slice(0, path.lastIndexOf('/')), manifest);
    const { spec, status } = await cluster.api.patch(`${path}/status`, { status: stored.status });
    await cluster.api.delete(path);
    expect({ spec, status }).toEqual({ spec: stored.spec, status: stored.status });
    expect(definition.spec.parse(spec)).toEqual(spec);
    expect(definition.status.optional().parse(status)).toEqual(status);
  });
});

test('a release has stored a resource of every kind', () => {
  const kinds = RELEASES.flatMap((release) =>
    JSON.parse(recorded(`${release}/resources.json`)).items.map(({ kind }) => kind),
  );
  expect(kinds).toEqual(expect.arrayContaining(DEFINITIONS.map(({ kind }) => kind)));
});
