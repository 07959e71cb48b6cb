import { Annotation, TaintKey } from '../../core/api/names.js';
import { GROUPS, NEVER, NODES, PODS, Size, until, useStage } from '../support/stage.js';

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
/** Holds are lifted one by one, so the scheduler may give two replicas each other's places. */
const placesByApp = (places) => places.map(([pod, node]) => `${pod.split('-')[0]} ${node}`).sort();

/** Every hold, with its deadline, and every nomination from now on. */
async function watchHolds() {
  const seen = { held: new Map(), nominated: new Map() };
  const watches = [
    stage.api.watch(NODES, (_, { metadata, spec }) => {
      const deadline = Date.parse(metadata.annotations?.[Annotation.holdUntil]);
      if (isHeld({ spec })) seen.held.set(metadata.name, deadline);
    }),
    stage.api.watch(PODS, (_, { metadata, status }) => {
      if (status.nominatedNodeName) seen.nominated.set(metadata.name, status.nominatedNodeName);
    }),
  ];
  await Promise.all(watches.map(({ synced }) => synced));
  return seen;
}

async function restartWorker(...args) {
  await stage.killWorker();
  return stage.startWorker(args);
}

test('a tight plan is held, nominated and opened together, and comes true in one round', async () => {
  const seen = await watchHolds();
  await deployPending(TIGHT);
  // Nodes register bare. Readied by hand, none can take a pod before its hold is on.
  const { kubelets } = stage.sandbox;
  kubelets.switches.neverReady = true;
  await stage.applyGroup('web', { scaleDownPolicy: NEVER });
  await until('three held nodes', () => seen.held.size === 3);
  kubelets.switches.neverReady = false;

  const [last, ...early] = seen.held.keys();
  for (const name of early) await kubelets.setReady(name, true);
  await until('two of the machines to be Ready', async () => {
    return (await stage.records()).filter(({ status }) => status?.phase === 'Ready').length === 2;
  });
  await stage.untilPlanned();
  expect((await stage.nodes()).map(isHeld)).toEqual([true, true, true]);
  expect(seen.nominated.size).toBe(0);

  await kubelets.setReady(last, true);
  const pods = await untilPlaced(TIGHT_PODS);
  const bound = pods.map(({ metadata, spec }) => [metadata.name, spec.nodeName]);
  expect(placesByApp(bound)).toEqual(placesByApp([...seen.nominated]));
  expect((await stage.nodes()).filter(isHeld)).toEqual([]);
  expect(plansOf(await stage.records()).size).toBe(1);
  expect(stage.adds).toHaveLength(3);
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

test('a slow node does not hold the rest past --hold-timeout', async () => {
  await restartWorker('--hold-timeout=2s');
  const seen = await watchHolds();
  await deployPending(TIGHT);
  stage.vpsie.nextMachine({ joinsAfterMs: Infinity });
  await stage.applyGroup('web', { scaleDownPolicy: NEVER });
  await until('two held nodes', () => seen.held.size >= 2);
  const deadline = Math.min(...seen.held.values());
  expect(deadline).toBeLessThanOrEqual(Date.now() + 2000);

  await until('them to open', async () => !(await stage.nodes()).some(isHeld));
  expect(Date.now()).toBeGreaterThanOrEqual(deadline);
  await untilPlaced(4);
  expect(await stage.api.find(`${NODES}/${stage.adds[0].nodeName}`)).toBeUndefined();
});

test('--hold-timeout=0 sets no hold and no nomination', async () => {
  await restartWorker('--hold-timeout=0');
  const seen = await watchHolds();
  await deployPending(TIGHT);
  await stage.applyGroup('web', { scaleDownPolicy: NEVER });
  await untilPlaced(TIGHT_PODS);
  expect(seen).toEqual({ held: new Map(), nominated: new Map() });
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
