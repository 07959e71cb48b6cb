// The commands of an operator, as the built program, against one group of two machines.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { MINUTE } from '../../core/time.js';
import { supervise } from '../../programs/process.js';
import { installCrds, installSecret } from '../../sandbox/install.js';
import { startSandbox } from '../support/sandbox.js';
import { until } from '../../sandbox/until.js';
import { MAIN, runCli } from '../support/cli.js';
import { listen } from '../support/http-server.js';
import { follow, followEach } from '../support/manual.js';
import { startPrometheus } from '../support/prometheus.js';
import { GROUPS, NEVER, Stage } from '../support/stage.js';

const FIRST_START = '/api/v1/namespaces/kube-system/configmaps/vpsie-autoscaler-first-start';

const stage = new Stage([]);
let exporter, prometheus;
beforeAll(async () => {
  // A Prometheus with no data yet takes samples from the past, if one scrape brings them all.
  const series = 'kube_deployment_spec_replicas{namespace="default",deployment="shop"}';
  const scrapes = [[10, 5, 0].map((ago) => `${series} 3 ${Date.now() - ago * MINUTE}\n`).join('')];
  exporter = await listen((_, response) => response.end(scrapes.pop()));
  prometheus = await startPrometheus({ targets: [exporter.host], interval: '3s' });
  stage.sandbox = await startSandbox({ bootSeconds: 0.3, gke: true });
  await stage.applyGroup('web', { maxNodes: 2, scaleDownPolicy: NEVER });
  await stage.deploy('shop', 3);
  await stage.untilReady(2);
});
afterAll(() => Promise.all([stage.sandbox, prometheus, exporter].map((part) => part?.stop())));

const run = (line, variables = {}) =>
  runCli(line.split(' '), '', {
    ...stage.sandbox.worker.env,
    KUBECONFIG: stage.sandbox.kubeconfig,
    ...variables,
  });
const json = async (line) => JSON.parse((await run(`${line} -o json`)).stdout);

function write(name, content) {
  writeFileSync(join(stage.sandbox.dir, name), content);
  return join(stage.sandbox.dir, name);
}

describe('status', () => {
  test('shows the groups, machines, cost and blockers, in colour only where wanted', async () => {
    await stage.untilCondition('web', 'Ready', ({ status }) => status === 'True');
    const status = await until('the third pod to be refused', async () => {
      const seen = await json('status');
      const judged = seen.machines.every(({ code }) => code === 'Disabled');
      return judged && seen.pendingPods.length === 1 && seen.pendingPods[0].reason && seen;
    });
    expect(status).toMatchObject({
      stopped: false,
      monthlyCost: 40,
      groups: [{ name: 'default/web', state: 'Ready', blockers: [{ code: 'AtMaxCapacity' }] }],
      machines: Array(2).fill({ nodeGroup: 'default/web', phase: 'Ready', monthlyPrice: 20 }),
      pendingPods: [{ reason: expect.stringContaining('at its cap of 2 nodes') }],
    });

    const [coloured, plain, elsewhere] = await Promise.all([
      run('status nodegroup/web', { FORCE_COLOR: '1' }),
      run('status', { FORCE_COLOR: '1', NO_COLOR: '1' }),
      json('status -n kube-system'),
    ]);
    expect(coloured.stdout).toContain('\x1b[32mReady\x1b[39m');
    expect(plain.stdout).toMatch(/default\/web +Ready +2\/2 +0\.\.2 +- +40\.00/);
    expect(plain.stdout).toContain('1 group, 2 machines (2 Ready), 40.00 a month.');
    expect(plain.stdout).not.toContain('\x1b');
    expect(elsewhere).toMatchObject({ groups: [], machines: [], pendingPods: [] });
  });
});

test("savings takes an installation's groups, and the prices that its worker has seen", async () => {
  const savings = await until('the worker to publish its prices', async () => {
    const seen = await json('savings');
    return seen.unpriced.length === 0 && seen;
  });
  expect(savings).toMatchObject({
    monthlyCost: { now: 40 },
    adoptions: [{ nodeGroup: 'default/web', pools: [], nodes: [] }],
  });
});

test('the three commands of troubleshooting.md say why a pod waits, and what was bought', async () => {
  const { metadata } = (await stage.pods('shop')).find(({ spec }) => !spec.nodeName);
  const [status, explanation, history] = await followEach(
    'docs/troubleshooting.md#troubleshooting',
    stage.sh,
    { fill: { 'shop/web-0': `default/${metadata.name}` } },
  );
  for (const output of [status, explanation]) expect(output).toContain('at its cap of 2 nodes');
  expect(history.match(/ Bought /g)).toHaveLength(2);
});

describe('pause, resume and resize', () => {
  test('a paused group buys nothing until it is resumed, as status --watch shows', async () => {
    const watch = supervise({
      command: process.execPath,
      args: [MAIN, 'status', '--watch', '-o', 'json', '--kubeconfig', stage.sandbox.kubeconfig],
    });
    const untilShown = (what, matches) =>
      until(what, () => {
        const latest = watch.logs().split('\n').at(-2);
        return latest && matches(JSON.parse(latest).groups[0]);
      });
    try {
      expect((await run('pause web')).stdout).toBe('default/web: Paused.\n');
      expect(await run('resize default/web 3 --max 4')).toEqual({
        status: 0,
        stdout: 'default/web: Set the bounds to 0..4. Pinned the size at 3.\n',
        stderr: 'note: The group is paused, so nothing happens yet.\n',
      });
      await untilShown('the pin', ({ state, replicas }) => state === 'Paused' && replicas === 3);
      await stage.untilPlanned();
      expect(stage.adds).toHaveLength(2);

      await run('resume web');
      await untilShown('a third', ({ state, readyNodes }) => state === 'Ready' && readyNodes === 3);
    } finally {
      await watch.stop(0);
    }
    await run('resize web auto');
    expect((await stage.group('web')).spec).not.toHaveProperty('replicas');
  });

  test('resize --dry-run shows what would be bought, and changes nothing', async () => {
    const before = (await stage.group('web')).spec;
    const { status, stdout } = await run('resize web 4 --dry-run');
    expect(stdout).toContain('The group goes from 3 machines to 4, which adds 20.00 a month.');
    expect([status, (await stage.group('web')).spec]).toEqual([0, before]);
  });

  test('--all sets and clears the stop switch, and waits for the worker to see it', async () => {
    await stage.applyGroup('batch');
    await stage.untilCondition('batch', 'Ready', () => true);
    const [paused, stopped, resumed] = await followEach(
      'docs/commands.md#pause-and-resume',
      stage.sh,
      {
        fill: { shop: 'default' },
        after: {
          1: async () =>
            expect(await json('status')).toMatchObject({
              stopped: true,
              groups: Array(2).fill({ state: 'Stopped' }),
            }),
        },
      },
    );
    expect(paused).toBe('default/web: Paused.\ndefault/batch: Paused.\n');
    expect(stopped).toContain('The worker confirms');
    expect(resumed).toMatch(/default\/batch, default\/web/);
    expect(resumed).not.toContain('warning');
    await stage.api.delete(`${GROUPS}/batch`);
    await stage.untilGone(`${GROUPS}/batch`);
    await stage.untilCondition('web', 'Paused', ({ reason }) => reason === 'Paused');
  });

  test('resize pins, unpins and widens, and previews a paused group as if it were resumed', async () => {
    await stage.patchGroup('web', { maxNodes: 5 });
    const sizes = [];
    const note = async () => {
      const { replicas, maxNodes } = (await stage.group('web')).spec;
      sizes.push(`${replicas} of ${maxNodes}`);
    };
    const outputs = await followEach('docs/commands.md#resize', stage.sh, {
      after: Array(4).fill(note),
    });
    expect(sizes).toEqual(['5 of 5', 'undefined of 5', '30 of 30', '30 of 30']);
    expect(outputs[3]).toContain('would find no other node');
    await stage.patchGroup('web', { replicas: null, maxNodes: 4, paused: false });
  });

  test("a mistake changes nothing, and a name is looked for in the context's namespace", async () => {
    const config = parse(readFileSync(stage.sandbox.kubeconfig, 'utf8'));
    const context = { ...config.contexts[0].context, namespace: 'kube-system' };
    config.contexts.push({ name: 'system', context });
    const KUBECONFIG = write('two-contexts', stringify(config));
    const before = (await stage.group('web')).spec;

    const refusals = await Promise.all([
      run('pause web --context system', { KUBECONFIG }),
      run('pause web wbe'),
      run('resize web 9 --max 5'),
    ]);
    expect(refusals.map(({ status, stderr }) => `${status} ${stderr}`)).toEqual([
      '2 error: There is no NodeGroup web in the namespace kube-system. Did you mean -n default?\n',
      '2 error: There is no NodeGroup wbe in the namespace default. Choose from: default/web.\n',
      '2 error: 9 is outside minNodes 0 and maxNodes 5; change the bounds first\n',
    ]);
    expect((await stage.group('web')).spec).toEqual(before);
  });
});

test('offerings lists the sizes, cheapest first, and its JSON is what plan and simulate read', async () => {
  await until('the scrape', async () => (await prometheus.query('up == 1')).length > 0);
  await follow('docs/plan.md#manifests', stage.sh);
  const [table, allowed, simulation] = await Promise.all([
    run('offerings'),
    json('offerings web'),
    follow('docs/simulate.md#from-prometheus', stage.sh, {
      'http://localhost:9090': prometheus.url,
    }),
  ]);
  const file = join(stage.sandbox.dir, 'terminal/sizes.json');
  const all = JSON.parse(readFileSync(file, 'utf8'));
  expect(table.stdout).toMatch(/^ +1 \(small\) +- +2 +4Gi +1920m, 3.7Gi +20.00 +default\/web$/m);
  expect(all.map(({ monthlyPrice }) => monthlyPrice)).toEqual([20, 38, 58, 74, 86, 152, 600]);
  expect(allowed).toEqual([all[0]]);

  expect(simulation).toMatch(/^Over \d+m.*:\n.*\n +baseline +0\.0[1-9] /m);
  const plan = await json(`plan -f examples/plan/shop.yaml --offerings ${file}`);
  expect(plan.launch.length).toBeGreaterThan(0);
});

async function doctor(flags = '') {
  const address = `--temporal-address ${stage.sandbox.temporalAddress}`;
  const { status, stdout } = await run(`doctor -o json ${address} ${flags}`.trim());
  const { checks } = JSON.parse(stdout);
  const lines = checks.map(({ check, result, message }) => [check, `${result}: ${message}`]);
  return { status, ...Object.fromEntries(lines) };
}
const says = (pattern) => expect.stringMatching(pattern);
/** The worker has Google's flags, which doctor takes from its status. */
const GOOGLE_UNUSED = {
  'Google permissions': says(/^skipped/),
  'GKE cluster': says(/^skipped/),
  'Google prices': says(/^skipped/),
};

describe('doctor', () => {
  test('finds a sound installation sound', async () => {
    expect(await doctor()).toEqual({
      status: 0,
      Kubeconfig: says(/^ok/),
      CRDs: says(/^ok: Installed and current/),
      RBAC: says(/^ok: The service account kube-system\/vpsie-autoscaler/),
      'VPSie credentials': says(/^ok/),
      'VPSie cluster id': says(`^ok.*${stage.vpsie.clusterId}`),
      'Admission policy': says(/^ok/),
      'VPSie worker ids': says(/^(ok|skipped): .*resize a group to 1/),
      NodeGroups: says(/^ok/),
      Temporal: says(/^ok/),
      Worker: says(/^ok/),
      ...GOOGLE_UNUSED,
    });
  });

  test('names every fault at once, each with its fix', async () => {
    const { api, vpsie } = stage;
    await stage.worker.stop();
    await api.delete(FIRST_START);
    await installSecret(api, { ...vpsie.secret(), resourceIdentifier: 'no-such-cluster' });
    await stage.sandbox.kubectl('create', 'serviceaccount', 'powerless');
    await stage.sandbox.kubectl(
      ...['patch', 'crd', 'nodegroups.autoscaler.vpsie.com', '--type=json', '-p'],
      '[{"op":"remove","path":"/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/optimizeFor"}]',
    );
    expect(await doctor('-n default --service-account powerless --temporal-namespace x')).toEqual({
      status: 1,
      Kubeconfig: says(/^ok/),
      CRDs: says(/^failed.*NodeGroup.spec.optimizeFor.*kubectl apply -f deploy\/crds/),
      RBAC: says(/^failed.*may not get nodegroups.*deploy\/rbac/),
      'VPSie credentials': says(/^ok/),
      'VPSie cluster id': says(`^failed.*no-such-cluster.*clusters: ${vpsie.clusterId}`),
      'Admission policy': says(/^ok/),
      'VPSie worker ids': says(/^skipped/),
      NodeGroups: says(/^failed: default\/web/),
      Temporal: says(/^failed.*no namespace "x": create it/),
      Worker: says(/^warning: Nobody holds the Lease/),
      ...GOOGLE_UNUSED,
    });
    expect(await api.find(FIRST_START)).toBeUndefined();
    await installCrds(api);
  });

  test('tells wrong credentials, and does not repeat them', async () => {
    await installSecret(stage.api, { ...stage.vpsie.secret('token'), token: 'hunter2' });
    const checks = await doctor();
    expect(checks).toMatchObject({
      'VPSie credentials': says(/^failed.*Secret kube-system\/vpsie-secret are current/),
      'VPSie cluster id': says(/^skipped/),
    });
    expect(JSON.stringify(checks)).not.toContain('hunter2');
  });

  test("tells another cluster's id, and another cluster's Temporal namespace", async () => {
    await installSecret(stage.api, stage.vpsie.secret());
    for (const { metadata } of await stage.nodes()) {
      await stage.sandbox.kubelets.removeNode(metadata.name);
    }
    await stage.sandbox.temporal(
      ...['workflow', 'start', '-w', 'cluster-claim', '--type', 'clusterClaim', '-t', 'unpolled'],
      ...['--memo', 'clusterUid="theirs"', '--id-conflict-policy', 'TerminateExisting'],
    );
    expect(await doctor()).toMatchObject({
      'VPSie cluster id': says(/^failed.*is it another cluster/),
      Temporal: says(/^failed.*serves another Kubernetes cluster/),
    });
  });
});

describe('on GKE', () => {
  const flags = () =>
    ['--vpsie=false', '--google-secret-name=google-credentials', ...stage.sandbox.gke.flags()].join(
      ' ',
    );

  test("offerings lists each pool's zones, and doctor asks Google what is missing", async () => {
    const { gke } = stage.sandbox;
    const config = { machineType: 'e2-standard-4', spot: true };
    gke.addPool({ name: 'cheap', locations: gke.zones.slice(0, 2), config });
    const location = { project: gke.project, cluster: gke.clusterName, nodePools: ['cheap'] };
    await stage.applyGroup('pools', { kubeSizeID: undefined, gke: location });
    const [table, sound] = await Promise.all([run(`offerings pools ${flags()}`), doctor(flags())]);
    const row = /^ +cheap +us-central1-[ab] +4 +16Gi .*default\/pools +e2-standard-4, spot$/gm;
    expect(table.stdout.match(row)).toHaveLength(2);
    expect(table.stdout).toMatch(/Prices come from Google's Cloud Billing Catalog for us-central1/);
    expect(sound).toMatchObject({
      'Google permissions': says(/^ok/),
      'Google prices': says(/^ok/),
      'GKE cluster': says(/^ok: Found sandbox in us-central1/),
    });

    gke.switches.deniedPermissions = ['container.clusters.update'];
    await stage.patchGroup('pools', { gke: { cluster: 'elsewhere' } });
    const [forGroups, forAll] = await Promise.all([
      doctor(flags()),
      doctor(`${flags()} --google-project ${gke.project}`),
    ]);
    expect(forGroups['GKE cluster']).toMatch(/^failed.*no cluster named elsewhere.*gcloud/);
    expect(forAll['Google permissions']).toMatch(/^failed: Grant .*: container.clusters.update\.$/);
  });
});
