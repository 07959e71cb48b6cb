import { join } from 'node:path';
import { Annotation, TaintKey } from '../../core/api/names.js';
import { sumOf } from '../../core/collections.js';
import { installRequestCrd } from '../../sandbox/install.js';
import { follow, followEach } from '../support/manual.js';
import { conditionsOf, rawRequest, rawTemplate } from '../support/requests.js';
import { GROUPS, NEVER, NODES, PODS, Size, until, useStage } from '../support/stage.js';
import { deviceClass, DRIVER, fromTemplate, template } from '../support/devices.js';

const stage = useStage();

/**
 * Three small machines hold these exactly, as 1200m + 700m, the same again, and 700m + 700m + 500m.
 * Left alone, the scheduler spreads the smaller pods and leaves no room for a large one.
 */
const TIGHT = { small: [1, '500m'], medium: [4, '700m'], large: [2, '1200m'] } as const;
const TIGHT_PODS = 7;

async function deployPending(apps) {
  for (const [app, [replicas, cpu]] of Object.entries<[number, string]>(apps)) {
    await stage.deploy(app, replicas, { cpu });
    await until(`the pods of ${app} to be pending`, async () => {
      const pods = await stage.pods(app);
      return pods.filter(({ status }) => status.conditions?.length).length === replicas;
    });
  }
}

function untilPlaced(count) {
  return until(`${count} placed pods`, async () => {
    const placed = (await stage.api.list(PODS)).filter(({ spec }) => spec.nodeName);
    return placed.length >= count && placed;
  });
}

const isHeld = ({ spec }) => spec.taints?.some(({ key }) => key === TaintKey.hold) ?? false;
const plansOf = (records) => new Set(records.map(({ spec }) => spec.grant.plan));
const holdIn = (list) => list?.find(({ key }) => key === TaintKey.hold);

/** Every hold, with its deadline, and every toleration of one and nomination from now on. */
async function watchHolds() {
  const seen = { held: new Map(), admitted: new Map(), nominated: new Map() };
  const watches = [
    stage.api.watch(NODES, (_, { metadata, spec }) => {
      const deadline = Date.parse(metadata.annotations?.[Annotation.holdUntil]);
      if (isHeld({ spec })) seen.held.set(metadata.name, deadline);
    }),
    stage.api.watch(PODS, (_, { metadata, spec, status }) => {
      if (holdIn(spec.tolerations))
        seen.admitted.set(metadata.name, holdIn(spec.tolerations).value);
      if (status.nominatedNodeName) seen.nominated.set(metadata.name, status.nominatedNodeName);
    }),
  ];
  await Promise.all(watches.map(({ synced }) => synced));
  return seen;
}

/** Nodes register bare. Readied by hand, none can take a pod before its hold is on. */
async function untilTightPlanIsHeld() {
  const seen = await watchHolds();
  await deployPending(TIGHT);
  const { kubelets } = stage.sandbox;
  kubelets.switches.neverReady = true;
  await stage.applyGroup('web', { scaleDownPolicy: NEVER });
  await until('three held nodes', () => seen.held.size === 3);
  kubelets.switches.neverReady = false;
  await until('them to be matched', async () => {
    return (await stage.records()).every(({ status }) => status?.nodeName);
  });
  return seen;
}

const untilNoHolds = () =>
  until('the holds to be lifted', async () => !(await stage.nodes()).some(isHeld));

async function restartWorker(...args) {
  await stage.killWorker();
  return stage.startWorker(args);
}

test('each node of a tight plan takes its own pods once it is Ready, so one round is enough', async () => {
  const seen = await untilTightPlanIsHeld();
  for (const name of [...seen.held.keys()]) {
    const { spec } = (await stage.records()).find(({ status }) => status?.nodeName === name);
    const planned = sumOf(spec.grant.pods, ({ count }) => count);
    await stage.sandbox.kubelets.setReady(name, true);
    await until(`${name} to have its pods and no hold`, async () => {
      const bound = (await stage.api.list(PODS)).filter((pod) => pod.spec.nodeName === name);
      return bound.length >= planned && !isHeld(await stage.api.get(`${NODES}/${name}`));
    });
  }

  const pods = await untilPlaced(TIGHT_PODS);
  const names = new Map((await stage.nodes()).map(({ metadata }) => [metadata.uid, metadata.name]));
  expect(pods.map(({ spec }) => names.get(holdIn(spec.tolerations)?.value))).toEqual(
    pods.map(({ spec }) => spec.nodeName),
  );
  expect(plansOf(await stage.records()).size).toBe(1);
  expect(stage.adds).toHaveLength(3);
});

test('the last place under maxNodes replaces a small machine, whose pod gets in before a flood', async () => {
  const sizes = { kubeSizeID: undefined, offeringIDs: ['small', 'large'] };
  await stage.applyGroup('web', { ...sizes, maxNodes: 2 });
  await stage.deploy('shop', 1);
  await untilPlaced(1);
  await stage.patchGroup('web', { paused: true });
  await deployPending({ flood: [12, '1500m'] });
  await stage.patchGroup('web', { paused: false });

  await untilPlaced(10);
  await untilNoHolds();
  expect(stage.adds.map(({ offering }) => offering)).toEqual(['small', 'large', 'large']);
  const { status } = (await stage.records()).find(({ spec }) => spec.grant.replaces);
  expect((await stage.pods('shop')).map(({ spec }) => spec.nodeName)).toEqual([status.nodeName]);
});

test("a ProvisioningRequest's nodes wait for its pods, in a cluster that gains the CRD", async () => {
  const path = '/apis/autoscaling.x-k8s.io/v1/namespaces/default/provisioningrequests';
  const untilCondition = (type, value) =>
    until(type, async () => conditionsOf(await stage.api.get(`${path}/job`))[type] === value);
  await installRequestCrd(stage.api);
  await stage.applyGroup('web');
  const counts = {};
  for (const [app, [count, cpu]] of Object.entries(TIGHT)) {
    await stage.api.apply(rawTemplate(app, cpu));
    counts[app] = count;
  }
  await stage.api.create(path, { ...rawRequest('job', counts), metadata: { name: 'job' } });
  await untilCondition('Provisioned', 'True CapacityIsProvisioned');
  expect((await stage.nodes()).map(isHeld)).toEqual([true, true, true]);

  const annotations = { 'autoscaling.x-k8s.io/consume-provisioning-request': 'job' };
  for (const [app, [count, cpu]] of Object.entries(TIGHT)) {
    await stage.deploy(app, count, { cpu, memory: '0', annotations });
  }
  await untilCondition('BookingExpired', 'True CapacityBookingConsumed');
  await untilNoHolds();
  expect(stage.adds).toHaveLength(3);
  await stage.api.delete(`${path}/job`);
});

test("the manual's training job starts on the machines of its request", async () => {
  await installRequestCrd(stage.api);
  const outputs = await followEach(
    'docs/gpu-and-batch.md#all-or-nothing-provisioningrequest',
    stage.sh,
  );
  expect(outputs.at(-1)).toMatch(/^provisioningrequest\S+\/training .*True/m);
  const bought = stage.adds.length;
  await untilPlaced(6);
  expect(stage.adds).toHaveLength(bought);
  await stage.sandbox.kubectl('delete', '-f', 'examples/provisioning-request.yaml');
});

test('real allocatable is learned from a joined node, and a useless purchase is not repeated', async () => {
  // A small machine is sold with 4096 MB and is thought to leave 3588Mi; these leave 3076Mi.
  stage.vpsie.switches.visibleMemory = 0.8;
  const sizes = { kubeSizeID: undefined, offeringIDs: ['small', 'medium'] };
  await stage.applyGroup('web', { ...sizes, scaleDownPolicy: NEVER });
  await stage.deploy('shop', 1, { memory: '3400Mi' });
  await untilPlaced(1);

  expect(stage.adds.map(({ offering }) => offering)).toEqual(['small', 'medium']);
  expect((await stage.group('web')).status.learned).toContainEqual(
    expect.objectContaining({
      offering: String(Size.small),
      allocatable: expect.objectContaining({ memory: '3076Mi' }),
    }),
  );
});

test('pods with claims wait for the devices of one machine, which the group then remembers', async () => {
  const { kubelets } = stage.sandbox;
  const usualDelay = kubelets.switches.devicesAfterMs;
  kubelets.switches.devicesAfterMs = Infinity;
  for (const object of [deviceClass(), template('gpu')]) await stage.api.apply(object);
  await stage.deploy('lost', 1, fromTemplate('missing'));
  await stage.deploy('infer', 2, fromTemplate('gpu'));
  const devices = [{ driver: DRIVER, count: 2 }];
  await stage.applyGroup('gpus', { kubeSizeID: 10, devices, scaleDownPolicy: NEVER });
  const { status } = await stage.untilRecord(
    'a joining node',
    ({ phase, nodeName }) => phase === 'Joining' && nodeName,
  );
  await until('the node to be Ready', async () => {
    const node = await stage.api.find(`${NODES}/${status.nodeName}`);
    return node?.status.conditions.some((one) => one.type === 'Ready' && one.status === 'True');
  });
  await stage.untilPlanned();
  expect((await stage.records()).map((record) => record.status.phase)).toEqual(['Joining']);

  await kubelets.publishDevices(status.nodeName);
  kubelets.switches.devicesAfterMs = usualDelay;
  await stage.untilRunning('infer', 2);
  await stage.untilReady(1);
  const learned = await until('the devices to be learned', async () => {
    return (await stage.group('gpus')).status.learned?.[0]?.devices;
  });
  expect(learned).toMatchObject([{ count: 2, attributes: { model: { string: 'sim-24' } } }]);
  expect(stage.adds).toHaveLength(1);
  const [lost] = await stage.pods('lost');
  const { message } = await stage.untilEvent(lost.metadata.name, 'NotTriggerScaleUp');
  expect(message).toContain('ResourceClaimTemplate default/missing does not exist');
});

test("the manual's six pods get their five GPUs on three machines", async () => {
  expect(await follow('docs/gpu-and-batch.md#devices', stage.sh)).toMatch(/shared-gpu +pending/);
  await untilPlaced(6);
  expect(stage.adds.map(({ offering }) => offering)).toEqual(['gpu', 'gpu', 'gpu']);
});

test('a size whose nodes turn out to refuse a pod is not bought for it again', async () => {
  const taint = { key: 'example.com/surprise', effect: 'NoSchedule' };
  stage.vpsie.switches.sizes[Size.small] = { startupTaints: [taint] };
  const sizes = { kubeSizeID: undefined, offeringIDs: ['small', 'medium'] };
  await stage.applyGroup('web', { ...sizes, scaleDownPolicy: NEVER });
  await stage.deploy('shop', 1);
  await untilPlaced(1);

  expect(stage.adds.map(({ offering }) => offering)).toEqual(['small', 'medium']);
  expect((await stage.group('web')).status.unhelpful).toMatchObject([
    { offering: String(Size.small) },
  ]);
});

test('a node that never becomes usable is held no longer than --hold-timeout', async () => {
  await restartWorker('--hold-timeout=2s');
  const seen = await untilTightPlanIsHeld();
  const deadline = Math.max(...seen.held.values());
  expect(deadline).toBeLessThanOrEqual(Date.now() + 2000);

  await untilNoHolds();
  expect(Date.now()).toBeGreaterThanOrEqual(deadline);
  expect(seen.admitted.size).toBe(0);
});

test('--hold-timeout=0 sets no hold, toleration or nomination', async () => {
  await restartWorker('--hold-timeout=0');
  const seen = await watchHolds();
  await deployPending(TIGHT);
  await stage.applyGroup('web', { scaleDownPolicy: NEVER });
  await untilPlaced(TIGHT_PODS);
  expect(seen).toEqual({ held: new Map(), admitted: new Map(), nominated: new Map() });
});

test('--dry-run reports what it would buy, and changes nothing', async () => {
  await stage.killWorker();
  await deployPending(TIGHT);
  const group = await stage.applyGroup('trial');
  const earlier = stage.vpsie.requests.length;
  const worker = await stage.startWorker(['--dry-run']);

  const report = await until('the report', () => {
    const lines = worker.logs().split('\n');
    return lines.find((line) => line.includes('Dry run: would buy 3 and remove 0'));
  });
  const machine = { nodeGroup: 'default/trial', offering: String(Size.small), monthlyPrice: 20 };
  expect(JSON.parse(report).launch).toMatchObject([machine, machine, machine]);
  await worker.stop();
  // The sandbox runs the worker outside the cluster, and keeps its log in a file.
  const log = join(stage.sandbox.logDir, `worker-${stage.sandbox.workers.length}.log`);
  const fill = { 'kubectl logs -n kube-system deployment/vpsie-autoscaler': `cat "${log}"` };
  expect(await follow('docs/worker.md#the-dry-run', stage.sh, fill)).toContain('60.00');

  expect(await stage.api.list(GROUPS)).toMatchObject([
    { metadata: { resourceVersion: group.metadata.resourceVersion } },
  ]);
  expect(await stage.records()).toEqual([]);
  expect(await stage.events('trial')).toEqual([]);
  const writes = stage.vpsie.requests
    .slice(earlier)
    .filter(({ method, route }) => method !== 'GET' && !['login', 'listOffers'].includes(route));
  expect(writes).toEqual([]);
});
