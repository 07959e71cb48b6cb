import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { StoragePath } from '../../sandbox/csi/objects.js';
import { projectPath } from '../../sandbox/manifests.js';
import { isTrue, Path } from '../../sandbox/objects.js';
import { PodAnnotation } from '../../sandbox/pod-runner.js';
import { startSandbox } from '../../sandbox/sandbox.js';
import { until } from '../../sandbox/until.js';
import { childrenOf, stillAlive, useFolder } from '../programs/support.js';

describe('a sandbox with no worker', () => {
  let sandbox;
  beforeAll(async () => void (sandbox = await startSandbox({ worker: false, bootSeconds: 0 })));
  afterAll(() => sandbox?.stop());

  let usualSwitches;
  beforeEach(() => void (usualSwitches = { ...sandbox.kubelets.switches }));
  afterEach(() => void Object.assign(sandbox.kubelets.switches, usualSwitches));

  const podPath = (name) => `/api/v1/namespaces/default/pods/${name}`;
  const statusOf = async (name) => (await sandbox.api.get(podPath(name))).status;
  const reaches = (name, phase) => until(phase, async () => (await statusOf(name)).phase === phase);
  const isGone = async (name) => !(await sandbox.api.find(podPath(name)));
  const addPod = (name, spec, annotations?) =>
    sandbox.api.apply({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, annotations },
      spec: { containers: [{ name: 'app', image: 'app' }], ...spec },
    });
  const addNode = async (name, more?) => {
    await sandbox.kubelets.join({ name, allocatable: { cpu: '2', memory: '4Gi' }, ...more });
    return { nodeName: name };
  };

  test('the real scheduler runs a pod on a machine of the simulated cloud', async () => {
    const { nodeName } = sandbox.vpsie.someoneAdds(1);
    await addPod('plain', { nodeSelector: { 'kubernetes.io/hostname': nodeName } });
    await sandbox.kubectl('wait', 'pod/plain', '--for=condition=Ready', '--timeout=90s');
    expect(await sandbox.kubectl('get', 'pods', '-o', 'wide')).toMatch(/1\/1 +Running.*-slave-/);

    await sandbox.api.delete(podPath('plain'));
    await until('the pod to go', () => isGone('plain'));
  });

  test("VPSie's driver waits for a taint to lift, attaches volumes, and crashes on a deleted machine", async () => {
    const { api, vpsie, kubelets } = sandbox;
    const startupTaints = [{ key: 'held', effect: 'NoSchedule' }];
    const { nodeName, identifier } = vpsie.someoneAdds(1, { startupTaints });
    const csiNode = (name) => api.find(`${StoragePath.csiNodes}/${name}`);
    const later = vpsie.someoneAdds(1).nodeName;
    await until('the driver on a node with no taint', () => csiNode(later));
    expect(await csiNode(nodeName)).toBeUndefined();

    await sandbox.kubectl('taint', 'node', nodeName, 'held-');
    expect((await until('the driver', () => csiNode(nodeName))).spec.drivers).toMatchObject([
      { nodeID: identifier, topologyKeys: ['region'], allocatable: { count: 7 } },
    ]);
    await api.create('/api/v1/namespaces/default/persistentvolumeclaims', {
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    });
    const runOn = async (node) => {
      const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
      await addPod('db', { volumes, nodeSelector: { 'kubernetes.io/hostname': node } });
      await reaches('db', 'Running');
      expect(kubelets.storage.attachedTo(node)).toHaveLength(1);
    };
    await runOn(nodeName);
    const [volume] = await api.list(StoragePath.volumes);
    expect(volume.spec.nodeAffinity.required.nodeSelectorTerms).toEqual([
      { matchExpressions: [{ key: 'region', operator: 'In', values: [vpsie.datacenterId] }] },
    ]);
    await api.delete(podPath('db'));
    await until('the detach', () => kubelets.storage.attachedTo(nodeName).length === 0);
    vpsie.someoneDeletes(nodeName);
    expect(vpsie.crashes).toEqual([]);

    await runOn(later);
    vpsie.someoneDeletes(later);
    expect(vpsie.crashes).toMatchObject([{ nodeName: later, volumes: [volume.metadata.name] }]);
    await kubelets.removeNode(later, { drain: true });
    const [stuck] = await api.list(StoragePath.attachments);
    await api.delete(`${StoragePath.attachments}/${stuck.metadata.name}`);
    await until('the detach to fail', async () =>
      (await api.list(StoragePath.attachments)).some(({ status }) => status.detachError),
    );
  });

  test('a node can stay NotReady, with a start-up taint, and still renew its Lease', async () => {
    const taint = { key: 'cni', effect: 'NoSchedule' };
    const switches = {
      neverReady: true,
      readyAfterMs: 0,
      startupTaints: [taint],
      leaseEveryMs: 200,
    };
    Object.assign(sandbox.kubelets.switches, switches);
    await addNode('stuck');

    const lease = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/stuck';
    const renewedAt = async () => (await sandbox.api.get(lease)).spec.renewTime;
    const { metadata, spec, status } = await sandbox.api.get(`${Path.nodes}/stuck`);
    expect(isTrue(status.conditions, 'Ready')).toBe(false);
    expect(spec.taints).toContainEqual(taint);
    await sandbox.api.patch(lease, { spec: { renewTime: '2000-01-01T00:00:00.000000Z' } });
    await until('a renewal', async () => (await renewedAt()) >= metadata.creationTimestamp);
  });

  test('pods do what their annotations say', async () => {
    const onNode = await addNode('annotated');
    await addPod('unready', onNode, { [PodAnnotation.neverReady]: 'true' });
    await addPod('slow', onNode, { [PodAnnotation.terminateAfter]: '1h' });
    await sandbox.api.delete(podPath('slow'));
    await addPod('job', onNode, { [PodAnnotation.completeAfter]: '100ms' });

    await Promise.all([reaches('job', 'Succeeded'), reaches('unready', 'Running')]);
    expect(isTrue((await statusOf('unready')).conditions, 'Ready')).toBe(false);
    expect(await isGone('slow')).toBe(false);
  });

  test('a stopped kubelet runs nothing until it is started again', async () => {
    const onStopped = await addNode('stopped');
    const onLive = await addNode('live');
    sandbox.kubelets.stopNode('stopped');
    await addPod('stranded', onStopped);
    await addPod('later', onLive);
    await reaches('later', 'Running');
    expect((await statusOf('stranded')).phase).toBe('Pending');

    await sandbox.kubelets.restartNode('stopped');
    await reaches('stranded', 'Running');
  });

  test("the worker's account has only the rights that it has in a real cluster", async () => {
    const { command } = sandbox.worker;
    const kubeconfig = command[command.indexOf('--kubeconfig') + 1];
    const asWorker = (...args) => sandbox.kubectl('--kubeconfig', kubeconfig, ...args);
    await asWorker('get', 'secret', 'vpsie-secret', '-n', 'kube-system');
    await expect(asWorker('get', 'secrets')).rejects.toThrow(/Forbidden.*:vpsie-autoscaler/);
  });

  test('Temporal keeps histories for 30 days, over a restart unless its data is lost', async () => {
    const start = ['workflow', 'start', '--type', 'any', '--task-queue', 'idle', '-w', 'kept'];
    const look = () => sandbox.temporal('workflow', 'describe', '-w', 'kept');
    await sandbox.temporal(...start);
    await sandbox.temporalServer.restart();
    expect(await look()).toContain('kept');

    await sandbox.temporalServer.restart({ loseData: true });
    await expect(look()).rejects.toThrow('not found');
    const namespace = await sandbox.temporal('operator', 'namespace', 'describe', '-n', 'default');
    expect(namespace).toMatch(/RetentionTtl +720h/);
    expect((await fetch(sandbox.temporalUi)).status).toBe(200);
  });
});

describe('the sandbox command', () => {
  const at = useFolder();
  const started = [];
  afterEach(() => started.splice(0).forEach((child) => child.kill('SIGKILL')));

  function run(...args) {
    const main = projectPath('dist/cli/main.js');
    const child = spawn(process.execPath, [main, 'sandbox', '--dir', at(), ...args]);
    started.push(child);
    let output = '';
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => (output += text));
    const says = (text) =>
      until(
        text,
        () =>
          output.includes(text) || (child.exitCode !== null && Promise.reject(new Error(output))),
        170_000,
      );
    return {
      child,
      says,
      output: () => output,
      status: once(child, 'close').then(([code]) => code),
    };
  }

  test('the demo grows and shrinks the cluster, and its commands work when pasted', async () => {
    const { child, says, status, output } = run('--boot-seconds', '0');
    await says('Ctrl-C stops');
    expect(output()).toMatch(/30 running, 0 waiting.*0 running, 0 waiting. Machines billed: 0/s);

    const commands = output().match(/^ {2}(export|kubectl|temporal) .*$/gm);
    await promisify(execFile)('sh', ['-ec', commands.join('\n')]);
    const { machinesUrl } = JSON.parse(readFileSync(at('sandbox.json'), 'utf8'));
    await until('a machine', async () => (await (await fetch(machinesUrl)).json()).length > 0);

    const children = childrenOf(child.pid);
    child.kill('SIGINT');
    expect([await status, stillAlive(children)]).toEqual([0, []]);
    expect(existsSync(at('sandbox.json'))).toBe(false);
  });

  test('the demo runs on GKE too, where a volume gets its pod a machine from zero', async () => {
    const { child, says, status, output } = run('--provider', 'gke', '--boot-seconds', '0');
    await says('2/5');
    expect(output()).toMatch(/StatefulSet.*1 running, 0 waiting. Machines billed: 1,/s);
    const { machinesUrl } = JSON.parse(readFileSync(at('sandbox.json'), 'utf8'));
    const machines = await (await fetch(machinesUrl)).json();
    expect(new Set(machines.map(({ provider }) => provider))).toEqual(new Set(['gke']));
    child.kill('SIGINT');
    expect(await status).toBe(0);
  });

  test('Ctrl-C during the start leaves no process', async () => {
    const { child, says, status, output } = run();
    await says('Starting etcd');
    const children = await until(
      'etcd',
      () => childrenOf(child.pid).length > 2 && childrenOf(child.pid),
    );
    child.kill('SIGINT');
    expect([await status, stillAlive(children)]).toEqual([0, []]);
    expect(output()).not.toMatch(/error/i);
  });

  test('describes itself in sandbox.json, and kill -9 leaves no process', async () => {
    const { child, says } = run('--no-worker');
    await says('Ctrl-C stops');
    const description = JSON.parse(readFileSync(at('sandbox.json'), 'utf8'));
    expect(Object.keys(description)).toEqual(
      expect.arrayContaining([
        'temporalAddress',
        'temporalUi',
        'metricsUrl',
        'healthUrl',
        'worker',
      ]),
    );
    expect(existsSync(description.kubeconfig)).toBe(true);
    expect(await (await fetch(description.machinesUrl)).json()).toEqual([]);

    const children = childrenOf(child.pid);
    child.kill('SIGKILL');
    expect(children).toHaveLength(6);
    await until('all to end', () => stillAlive(children).length === 0);
  });

  test.each([
    [['--provider', 'gke', '--offerings', 'sizes.yaml'], 'the node pools are the sizes'],
    [['--boot-seconds', 'soon'], 'Give a number of seconds'],
    [['--offerings', 'absent.json'], 'Cannot read the offerings in absent.json'],
  ])('refuses %j', async (args, message) => {
    const { status, output } = run(...args);
    expect(await status).toBe(2);
    expect(output()).toContain(message);
    expect(output().trim().split('\n')).toHaveLength(1);
  });
});
