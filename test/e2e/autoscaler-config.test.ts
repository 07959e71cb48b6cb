// On a cluster that never had the Go autoscaler: AutoscalerConfig, the opt-in flag, and `adopt`.
import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { API_VERSION, Label } from '../../core/api/names.js';
import { runCli } from '../support/cli.js';
import { followEach } from '../support/manual.js';
import { GROUPS, NEVER, NODES, RECORDS, Size, until, useStage } from '../support/stage.js';

const CONFIGS = `/apis/${API_VERSION}/autoscalerconfigs`;
const MANAGED = { labels: { [Label.managed]: 'true' } };

const stage = useStage({ workerArgs: ['--require-managed-label'] });

afterEach(() => stage.api.delete(CONFIGS));

async function configure(spec, name = 'default') {
  const config = { apiVersion: API_VERSION, kind: 'AutoscalerConfig', metadata: { name }, spec };
  await stage.api.apply(config);
  return until('the config to be seen', async () => {
    const { metadata, status } = await stage.api.get(`${CONFIGS}/${name}`);
    return status?.observedGeneration === metadata.generation && status;
  });
}

test('a config applies without a restart, and its defaults only fill gaps', async () => {
  const nodeGroupDefaults = { labels: { team: 'ops', tier: 'any' }, tags: ['x'] };
  const status = await configure({ nodeGroupDefaults, globalSettings: { maxClusterWorkers: 1 } });
  expect(status.active).toBe(true);
  expect(status.conditions).toMatchObject([{ message: 'No effect: nodeGroupDefaults.tags.' }]);
  expect(await configure({ globalSettings: { maxClusterWorkers: 9 } }, 'other')).toMatchObject({
    active: false,
  });

  await stage.applyGroup('unlabelled', { minNodes: 1 });
  await stage.applyGroup('web', { minNodes: 2, labels: { tier: 'web' } }, MANAGED);
  await stage.untilEvent('web', 'CapacityLimitReached');
  await stage.untilReady(1);
  expect((await stage.nodes())[0].metadata.labels).toMatchObject({ team: 'ops', tier: 'web' });

  await configure({ nodeGroupDefaults: { labels: { team: 'shop' } } });
  const records = await stage.untilReady(2);
  await until('the new label', async () =>
    (await stage.nodes()).every(({ metadata }) => metadata.labels.team === 'shop'),
  );
  expect((await stage.group('web')).spec.labels).toEqual({ tier: 'web' });
  expect(records.map(({ spec }) => spec.nodeGroupName)).toEqual(['web', 'web']);
  await stage.untilCondition('unlabelled', 'Paused', ({ message }) =>
    message.includes('--require-managed-label'),
  );
});

test('a dynamic group is made for pods that no group suits, and for no hopeless pod', async () => {
  const { spec } = parse(await readFile('examples/autoscaler-config.yaml', 'utf8'));
  await configure({
    ...spec,
    nodeGroupDefaults: { ...spec.nodeGroupDefaults, namespace: 'default' },
  });
  const tolerations = [{ key: 'dedicated', value: 'batch', effect: 'NoSchedule' }];
  await stage.deploy('huge', 1, { cpu: '999', nodeSelector: { pool: 'huge' } });
  await stage.deploy('batch', 1, { nodeSelector: { pool: 'batch' }, tolerations });
  await stage.untilRunning('batch', 1);
  await stage.untilPlanned();
  expect((await stage.api.list(GROUPS)).map(({ spec }) => spec)).toMatchObject([
    { minNodes: 0, maxNodes: 5, labels: { pool: 'batch' }, taints: tolerations },
  ]);
  expect(stage.adds.map(({ offering }) => offering)).toEqual(['small']);
});

test('adopt fills a group with workers that exist, and the group can then remove them', async () => {
  const run = (...args) => runCli([...args, '--kubeconfig', stage.sandbox.kubeconfig]);
  const names = [Size.small, Size.medium].map((size) => stage.vpsie.someoneAdds(size).nodeName);
  await stage.applyGroup('web', { minNodes: 2, paused: true, scaleDownPolicy: NEVER }, MANAGED);
  await until('both Nodes to be Ready', async () => {
    const conditions = (await stage.nodes()).flatMap(({ status }) => status.conditions);
    return conditions.filter(({ type, status }) => type === 'Ready' && status === 'True')[1];
  });

  const [refused, overview] = await Promise.all([
    run('adopt', 'web', names[0], 'typo'),
    run('status', '-o', 'json'),
  ]);
  const bill = stage.vpsie.billed().reduce((sum, { monthlyPrice }) => sum + monthlyPrice, 0);
  expect(JSON.parse(overview.stdout).unmanaged).toMatchObject({ monthlyCost: bill, unpriced: [] });
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('no Node typo') });

  const [rehearsed, adopted] = await followEach(
    'docs/migration.md#adopting-other-workers',
    stage.sh,
    {
      fill: { 'kube-system': 'default', 'hel-kubernetes-49ab-slave-11cc': names.join(' ') },
      after: { 0: async () => expect(await stage.records()).toEqual([]) },
    },
  );
  expect(rehearsed).toContain('Would adopt 2 workers into default/web');
  expect(adopted).toContain(`${names[1]} has a size that`);
  await stage.patchGroup('web', { paused: false });
  const records = await stage.untilReady(2);
  await stage.untilPlanned();
  expect([stage.adds, stage.deletes]).toEqual([[], []]);
  await until("the group's label", async () => {
    const { metadata } = await stage.api.get(`${NODES}/${names[0]}`);
    return metadata.labels[Label.nodeGroup] === 'web';
  });

  await stage.patchGroup('web', { minNodes: 0 });
  const { metadata } = records.find(({ status }) => status.nodeName === names[0]);
  await stage.api.delete(`${RECORDS}/${metadata.name}`);
  await stage.untilGone(`${RECORDS}/${metadata.name}`);
  expect(stage.deletes.map(({ nodeName }) => nodeName)).toEqual([names[0]]);

  expect((await run('hand-back', 'web')).stdout).toContain('Handed back 1 machine.');
  const kept = await stage.api.get(`${NODES}/${names[1]}`);
  expect(Object.keys(kept.metadata.labels)).not.toContain(Label.nodeGroup);
  expect([await stage.records(), stage.deletes.length]).toEqual([[], 1]);
});
