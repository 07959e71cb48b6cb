// The fault commands against both simulated clouds. test/e2e/tour.test.ts shows the recoveries.
import { jest } from '@jest/globals';
import { join } from 'node:path';
import { claimDirectory } from '../../sandbox/directory.js';
import { Faults } from '../../sandbox/faults/faults.js';
import { FaultServer } from '../../sandbox/faults/server.js';
import { GkeSimulator } from '../../sandbox/gke/simulator.js';
import { Path } from '../../sandbox/objects.js';
import { until } from '../../sandbox/until.js';
import { VpsieSimulator } from '../../sandbox/vpsie/simulator.js';
import { useFolder } from '../programs/support.js';
import { runCli } from '../support/cli.js';

let sandbox, nodes, pods, vpsie, gke, onVpsie, onGke;

beforeEach(async () => {
  [nodes, pods] = [[], []];
  [vpsie, gke] = await Promise.all([VpsieSimulator.start(), GkeSimulator.start()]);
  gke.addPool({ name: 'small', config: { machineType: 'e2-standard-2' } });
  gke.addPool({ name: 'cheap', config: { machineType: 'e2-standard-2', spot: true } });
  gke.addPool({ name: 'large', config: { machineType: 'e2-standard-8' } });
  const api = {
    list: async (path) => (path === Path.nodes ? nodes : pods),
    find: async (path) => nodes.find(({ metadata }) => path.endsWith(`/${metadata.name}`)),
  };
  const kubelets = { setReady: jest.fn(), stopNode: jest.fn(), restartNode: jest.fn() };
  sandbox = { api, kubelets, vpsie, gke, workers: [] };
  [onVpsie, onGke] = [new Faults(sandbox, 'vpsie'), new Faults(sandbox, 'gke')];
});
afterEach(() => Promise.all([vpsie.stop(), gke.stop()]));

function addNode(name, ...owners) {
  const conditions = [{ type: 'Ready', status: 'True' }];
  nodes.push({ metadata: { name, uid: crypto.randomUUID() }, status: { conditions } });
  for (const kind of owners) {
    const metadata = { ownerReferences: [{ kind }] };
    pods.push({ metadata, spec: { nodeName: name }, status: { phase: 'Running' } });
  }
  return name;
}

const stockOut = (faults, ...names) => faults.carryOut({ command: 'stock-out', names });
const restore = (faults, fault?) => faults.carryOut({ command: 'restore', fault });

describe('stock-out', () => {
  const soldOutPools = () =>
    gke.cluster.pools.flatMap(({ settings, groups }) => {
      const zones = groups.filter((group) => gke.cloud.instances.shortageIn(group));
      return zones.length > 0 ? `${settings.name} in ${zones.length}` : [];
    });

  test('takes a VPSie size by its name or id, until it is ended', async () => {
    expect(await stockOut(onVpsie, 'small', '2')).toContain('size small and of the size medium');
    expect(() => vpsie.someoneAdds(1)).toThrow('out of stock');
    expect(() => vpsie.someoneAdds(2)).toThrow('out of stock');
    vpsie.someoneAdds(3);
    await restore(onVpsie);
    expect(vpsie.someoneAdds(1).size.name).toBe('small');
  });

  test('takes every size when none is named, and none when a name is wrong', async () => {
    await expect(stockOut(onVpsie, 'small', 'huge')).rejects.toThrow(/'huge'.*small, medium/);
    vpsie.someoneAdds(1);
    await stockOut(onVpsie);
    for (const { id } of vpsie.cloud.sizes) expect(() => vpsie.someoneAdds(id)).toThrow('stock');
  });

  test.each([
    [['spot'], ['cheap in 3']],
    [['small'], ['small in 3']],
    [['e2-standard-2'], ['small in 3', 'cheap in 3']],
    [['us-central1-b'], ['small in 1', 'cheap in 1', 'large in 1']],
    [[], ['small in 3', 'cheap in 3', 'large in 3']],
  ])('of %j on GKE empties %j', async (names, pools) => {
    await stockOut(onGke, ...names);
    expect(soldOutPools()).toEqual(pools);
    await restore(onGke, 'stock-out');
    expect(soldOutPools()).toEqual([]);
  });
});

test('an outage fails the calls to either cloud, and outlasts the end of another fault', async () => {
  const statuses = () =>
    Promise.all(
      [vpsie.url, gke.urls.container].map(async (url) => (await fetch(`${url}/any`)).status),
    );
  await onGke.carryOut({ command: 'outage' });
  await stockOut(onGke);
  await restore(onGke, 'stock-out');
  expect(await statuses()).toEqual([503, 503]);
  await restore(onGke);
  expect(await statuses()).toEqual([404, 404]);
  expect(await restore(onGke)).toBe('There is no fault to end.');
});

test('preempt takes the Spot node with the most pods of its own, and no other kind', async () => {
  const preempt = (faults, node?) => faults.carryOut({ command: 'preempt', node, noticeMs: 0 });
  const onDemand = addNode(gke.someoneAdds('small').name, 'Job', 'Job');
  await expect(preempt(onGke)).rejects.toThrow('no Ready Spot node');
  addNode(gke.someoneAdds('cheap').name, 'DaemonSet', 'DaemonSet');
  const busy = addNode(gke.someoneAdds('cheap').name, 'Job');
  await until('three VMs', () => gke.billed().length === 3);

  await expect(preempt(onVpsie)).rejects.toThrow('--provider gke');
  await expect(preempt(onGke, onDemand)).rejects.toThrow(`Choose one of: ${busy}`);
  expect(await preempt(onGke)).toContain(`Preempted ${busy}, which ran 1 pod.`);
  expect(gke.instances.filter(({ status }) => status === 'TERMINATED')).toMatchObject([
    { name: busy },
  ]);
});

test('a dead node comes back only if its machine and its Node are still the same', async () => {
  const names = [1, 2, 3].map(() => addNode(vpsie.someoneAdds(1).nodeName));
  for (const node of names) await onVpsie.carryOut({ command: 'kill-node', node });
  expect(sandbox.kubelets.stopNode.mock.calls.flat()).toEqual(names);
  expect(vpsie.billed()).toHaveLength(3);

  vpsie.someoneDeletes(names[0]);
  nodes[1].metadata.uid = 'another';
  expect((await restore(onVpsie)).match(/already been removed/g)).toHaveLength(2);
  expect(sandbox.kubelets.restartNode.mock.calls).toEqual([[names[2]]]);
});

test('kill-worker says so when there is no worker to kill', async () => {
  await expect(onVpsie.carryOut({ command: 'kill-worker' })).rejects.toThrow('not running');
  sandbox.workers.push({ exited: Promise.resolve({ code: 1 }) });
  await expect(onVpsie.carryOut({ command: 'kill-worker' })).rejects.toThrow('not running');
});

describe('the command line', () => {
  const at = useFolder();
  const run = (line, env?) => runCli(['sandbox', ...line.split(' ')], '', env);
  const refusal = (text) => ({ status: 2, stderr: expect.stringContaining(text) });

  test('finds the sandbox by --dir or KUBECONFIG, once it takes requests', async () => {
    const outage = () => runCli(['sandbox', '--dir', at(), 'outage']);
    expect(await outage()).toMatchObject(refusal('No sandbox is running in'));
    const { state } = await claimDirectory(at());
    expect(await outage()).toMatchObject(refusal('playing its demo'));

    const server = await FaultServer.start(onVpsie, state);
    try {
      expect((await outage()).stdout).toMatch(/503.*Watch it: .*End it: .*restore outage\n$/s);
      const env = { KUBECONFIG: join(state, 'kubeconfig') };
      expect(await run('stock-out huge', env)).toMatchObject(refusal("no size 'huge'"));
      expect(vpsie.switches.outage).toBe(true);
    } finally {
      await server.stop();
    }
  });

  test.each([
    ['outage', 'needs a running sandbox'],
    ['premt', "Unknown command 'premt'"],
    ['--provider gke outage', 'does not take --provider'],
  ])('refuses `sandbox %s`', async (line, message) => {
    expect(await run(line, { KUBECONFIG: at('config') })).toMatchObject(refusal(message));
  });
});
