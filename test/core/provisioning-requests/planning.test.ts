import { Annotation, Label, TaintKey } from '../../../core/api/names.js';
import { groupBy } from '../../../core/collections.js';
import { NO_MEMORY } from '../../../core/decisions/memory.js';
import { preview } from '../../../core/decisions/preview.js';
import {
  holdFor,
  keptHolds,
  releaseBookedHold,
} from '../../../core/provisioning-requests/holds.js';
import { REQUEST_KINDS } from '../../../core/provisioning-requests/manifests.js';
import { describeOutcomes } from '../../../core/provisioning-requests/outcomes.js';
import { dueForPlanning } from '../../../core/provisioning-requests/turns.js';
import { planHoldRelease } from '../../../core/scale-up/hold-release.js';
import { planPurchases } from '../../../core/scale-up/plan-purchases.js';
import { MINUTE, SECOND, toTimestamp } from '../../../core/time.js';
import { group, NOW, offering, rawPod, rawPods } from '../../support/builders.js';
import { CHECK, rawRequest, rawTemplate } from '../../support/requests.js';
import { inZones, worldOf } from '../scale-up/support.js';
import { Scene } from './scene.js';

const WORKER = rawTemplate('worker', '3');
const FOUND = 'True CapacityIsFound';
const PROVISIONED = 'True CapacityIsProvisioned';
const ON_ITS_WAY = 'False CapacityIsBeingProvisioned';
const NOT_FOUND = 'False CapacityIsNotFound';

const mediumOnly = (spec = {}) => ({
  groups: [group('web', spec, { catalogue: [offering('medium')] })],
});
const mediums = (count) => Array(count).fill('medium');
const job = (count, options = {}) => [WORKER, rawRequest('job', { worker: count }, options)];
const provisioned = (scene, name = 'job') => scene.conditions(name).Provisioned;

/** They differ from their template as a Job's pods do. */
const consumers = (name, count, options = {}) =>
  rawPods(name, count, {
    cpu: '3',
    memory: '0',
    labels: { app: name, 'job-name': 'job' },
    tolerations: [{ key: 'node.kubernetes.io/not-ready', operator: 'Exists' }],
    annotations: { 'autoscaling.x-k8s.io/consume-provisioning-request': 'job' },
    ...options,
  });

function booked(objects, fleet = mediumOnly()) {
  const scene = new Scene(objects, fleet);
  scene.scaleUp();
  scene.join();
  expect(scene.scaleUp()).toEqual([]);
  expect(provisioned(scene)).toBe(PROVISIONED);
  return scene;
}

describe('an atomic request', () => {
  test('uses the room that exists, buys the cheapest mix for the rest, and is Provisioned only once all is usable', () => {
    const catalogue = [offering('medium'), offering('large', { cpu: 8, monthlyPrice: 70 })];
    const scene = new Scene(job(4), { groups: [group('web', {}, { catalogue })] }).addNode('old');
    expect(scene.scaleUp()).toEqual(['large', 'medium']);
    expect(scene.conditions('job')).toEqual({ Accepted: 'True Accepted', Provisioned: ON_ITS_WAY });
    scene.join(scene.arriving.slice(1));
    expect(scene.scaleUp()).toEqual([]);
    expect(provisioned(scene)).toBe(ON_ITS_WAY);
    scene.join();
    expect(scene.scaleUp()).toEqual([]);
    expect(provisioned(scene)).toBe(PROVISIONED);
  });

  test.each([
    ['maxNodes', mediumOnly({ maxNodes: 2 }), 'cap of 2 nodes'],
    ['a cost cap', { ...mediumOnly(), limits: { monthlyCost: 100 } }, 'cap of 100 a month'],
    ['a limit on arrivals', { ...mediumOnly(), pace: { arriving: 2 } }, '2 machines on their way'],
  ])('buys nothing if %s allows only some', (_, fleet, words) => {
    const scene = new Scene(job(3), fleet);
    expect(scene.scaleUp()).toEqual([]);
    expect(provisioned(scene)).toBe(NOT_FOUND);
    expect(scene.message('job')).toContain(words);
  });

  test('waits until the pace allows all of its machines, and keeps its place in line', () => {
    const objects = [
      ...job(3, { age: MINUTE }),
      rawRequest('later', { worker: 1 }),
      rawPod('web', { cpu: '3' }),
    ];
    const scene = new Scene(objects, { ...mediumOnly(), pace: { arriving: 3 } });
    expect(scene.scaleUp()).toEqual(mediums(1));
    expect(scene.message('job')).toContain('pace');
    scene.join();
    expect(scene.scaleUp()).toEqual(mediums(3));
    expect(scene.message('later')).toContain('pace');
  });

  test('leaves a cap to pending pods first, then to the oldest request that fits', () => {
    const objects = [
      WORKER,
      rawRequest('young', { worker: 2 }),
      rawRequest('old', { worker: 2 }, { age: MINUTE }),
      rawRequest('hopeless', { worker: 50 }, { age: 2 * MINUTE }),
      rawPod('web', { cpu: '3' }),
    ];
    const scene = new Scene(objects, mediumOnly({ maxNodes: 4 }));
    expect(scene.scaleUp()).toEqual(mediums(3));
    expect(['hopeless', 'old', 'young'].map((name) => provisioned(scene, name))).toEqual([
      NOT_FOUND,
      ON_ITS_WAY,
      NOT_FOUND,
    ]);
    expect(scene.plan.unschedulable).toEqual([]);
  });

  test("follows its template's rules, and its namespace's defaults", () => {
    const spread = {
      maxSkew: 1,
      topologyKey: Label.zone,
      labelSelector: { matchLabels: { app: 'bare' } },
    };
    const template = rawTemplate('bare', '1', {
      containers: [{ name: 'app' }],
      topologySpreadConstraints: [spread],
    });
    const limits = [{ type: 'Container', defaultRequest: { cpu: '3' } }];
    const range = { kind: 'LimitRange', metadata: { name: 'defaults' }, spec: { limits } };
    const groups = [group('web', {}, inZones('a', 'b', 'c'))];
    const scene = new Scene([template, range, rawRequest('job', { bare: 3 })], { groups });
    expect(scene.scaleUp()).toEqual(['large', 'large', 'large']);
    expect(scene.arriving.map(({ zone }) => zone).sort()).toEqual(['a', 'b', 'c']);
  });

  test("counts its RuntimeClass's overhead", () => {
    const runtime = {
      kind: 'RuntimeClass',
      metadata: { name: 'vm' },
      overhead: { podFixed: { cpu: '500m' } },
    };
    const template = rawTemplate('worker', '2', { runtimeClassName: 'vm' });
    const scene = new Scene([runtime, template, rawRequest('job', { worker: 2 })], mediumOnly());
    expect(scene.scaleUp()).toEqual(mediums(2));
  });

  test('promises and buys nothing while the autoscaler is stopped', () => {
    const scene = new Scene(job(1), mediumOnly()).addNode('old');
    scene.pause = 'It is stopped.';
    expect(scene.scaleUp()).toEqual([]);
    expect(provisioned(scene)).toBe('False FailedToCheckCapacity');
  });
});

describe('pods that must share a node', () => {
  const term = { topologyKey: Label.hostname, labelSelector: { matchLabels: { app: 'worker' } } };
  const affinity = { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  const together = (count) => [
    rawTemplate('worker', '2', { affinity }),
    rawRequest('job', { worker: count }),
  ];

  test('get a machine for them all, and the node that could take only some is kept from them', () => {
    const scene = new Scene(together(3)).addNode('old');
    expect(scene.scaleUp()).toEqual(['large']);
    scene.join();
    expect(scene.scaleUp()).toEqual([]);
    expect(scene.plan.requests[0].hold.map(({ name }) => name)).toEqual([
      scene.fleet.machines[1].nodeName,
      'old',
    ]);
  });

  test('find the node that has room for them all', () => {
    const scene = new Scene([...together(2), rawPod('web', { cpu: '1', nodeName: 'a' })]);
    expect(scene.addNode('a').addNode('b').scaleUp()).toEqual([]);
    expect(provisioned(scene)).toBe(FOUND);
    expect(scene.scaleUp()).toEqual([]);
  });
});

describe('when the cloud runs out', () => {
  test('the rest is sought in another size', () => {
    const catalogue = [offering('medium'), offering('large', { cpu: 8, monthlyPrice: 100 })];
    const scene = new Scene(job(3), { groups: [group('web', {}, { catalogue })] });
    expect(scene.scaleUp()).toEqual(mediums(3));
    scene.runOut(scene.arriving.slice(1));
    expect(scene.scaleUp()).toEqual(['large']);
    scene.join();
    scene.scaleUp();
    expect(provisioned(scene)).toBe(PROVISIONED);
  });

  test('what was bought goes back at once, each retry waits twice as long, and the fifth is the last', () => {
    const scene = new Scene(job(4), mediumOnly());
    for (const minutes of [1, 2, 4, 8, 16]) {
      expect(scene.conditions('job').Failed).toBeUndefined();
      expect(scene.scaleUp()).toEqual(mediums(4));
      scene.runOut(scene.arriving.slice(3));
      scene.join();
      expect(scene.scaleDown().removed).toEqual([]);
      expect(scene.scaleUp()).toEqual([]);
      expect(scene.scaleDown().removed).toHaveLength(3);
      scene.fleet.machines = [];
      scene.objects = scene.objects.filter(({ kind }) => kind !== 'Node');
      scene.now += minutes * MINUTE - SECOND;
      expect(scene.scaleUp()).toEqual([]);
      expect(scene.message('job')).toContain('out of stock');
      scene.now += SECOND;
    }
    expect(scene.conditions('job').Failed).toBe('True CapacityIsNotFound');
    expect(scene.scaleUp()).toEqual([]);
  });

  test('under a tight cap, the rest is sought once the failed machine has been deleted', () => {
    const catalogue = [offering('medium'), offering('large', { cpu: 8, monthlyPrice: 100 })];
    const scene = new Scene(job(3), { groups: [group('web', { maxNodes: 3 }, { catalogue })] });
    scene.scaleUp();
    const [failed] = scene.arriving;
    scene.runOut([failed]);
    failed.state = 'leaving';
    expect(scene.scaleUp()).toEqual([]);
    expect(provisioned(scene)).toBe(ON_ITS_WAY);
    failed.state = 'gone';
    expect(scene.scaleUp()).toEqual(['large']);
  });

  test('a size whose node turns out to refuse the pods is not bought again', () => {
    const scene = new Scene(job(1), mediumOnly());
    scene.scaleUp();
    scene.join(scene.arriving, { taints: [{ key: 'surprise', effect: 'NoSchedule' }] });
    expect(scene.scaleUp()).toEqual([]);
    expect(scene.scaleDown().removed).toHaveLength(1);
  });
});

describe('check-capacity', () => {
  const check = (name, count, options = {}) =>
    rawRequest(name, { worker: count }, { className: CHECK, ...options });

  test('buys nothing, promises no room twice, and with noRetry fails at a miss', () => {
    const once = check('once', 1, { parameters: { noRetry: 'true' } });
    const scene = new Scene([WORKER, check('first', 2, { age: MINUTE }), check('second', 1), once]);
    scene.addNode('a').addNode('b');
    expect(scene.scaleUp()).toEqual([]);
    expect(provisioned(scene, 'first')).toBe(FOUND);
    expect(scene.plan.bookedNodes).toEqual(['a', 'b']);
    expect(scene.conditions('second')).toEqual({
      Accepted: 'True Accepted',
      Provisioned: NOT_FOUND,
    });
    expect(scene.conditions('once').Failed).toBe('True CapacityIsNotFound');

    scene.objects.push(check('older', 1, { age: 2 * MINUTE }));
    scene.scaleUp();
    expect(provisioned(scene, 'older')).toBe(NOT_FOUND);
    expect(scene.plan.recheckAt).toBe(NOW + 10 * MINUTE);
    scene.now += 10 * MINUTE;
    scene.scaleUp();
    expect([provisioned(scene, 'older'), provisioned(scene, 'second')]).toEqual([FOUND, FOUND]);
  });

  test('does not count a node whose removal has just been granted', () => {
    const scene = new Scene([WORKER, check('job', 1)]).addNode('a');
    scene.memory = { ...NO_MEMORY, retiring: ['kube-system/a'] };
    scene.scaleUp();
    expect(provisioned(scene)).toBe(NOT_FOUND);
  });

  test('holds shared nodes only if the scheduler could misplace the pods', () => {
    const holdsFor = (counts) => {
      const request = rawRequest('job', counts, { className: CHECK });
      const scene = new Scene([WORKER, rawTemplate('helper', '1'), request])
        .addNode('a')
        .addNode('b');
      scene.scaleUp();
      return scene.plan.requests[0].hold.map(({ name }) => name);
    };
    expect(holdsFor({ worker: 2 })).toEqual([]);
    expect(holdsFor({ worker: 1, helper: 5 })).toEqual(['a', 'b']);
  });
});

test('a request takes over the machines that are on their way for a deleted one', () => {
  const scene = new Scene(job(2), mediumOnly());
  scene.scaleUp();
  scene.remove(scene.request('job'));
  scene.objects.push(rawRequest('next', { worker: 2 }));
  expect(scene.scaleUp()).toEqual([]);
  scene.join(scene.arriving.slice(1));
  expect(scene.scaleDown().removed).toEqual([]);
  scene.join();
  expect(scene.scaleUp()).toEqual([]);
  expect(provisioned(scene, 'next')).toBe(FOUND);
});

test('the hold on a shared node gives way to a pod that could preempt', () => {
  const scene = new Scene(job(1, { className: CHECK })).addNode('a');
  scene.scaleUp();
  scene.objects.push(holdFor(scene.objects.pop(), 'uid-job', NOW + 10 * MINUTE));
  expect([...keptHolds(scene.world).keys()]).toEqual(['a']);
  scene.objects.push(rawPod('urgent', { priority: 100 }));
  expect([...keptHolds(scene.world).keys()]).toEqual([]);
});

describe('a booking', () => {
  const AT_ONCE = { scaleDownPolicy: { stabilizationWindowSeconds: 0 } };

  test('survives scale-down, and is no room for other pods', () => {
    const scene = booked(job(2), mediumOnly(AT_ONCE));
    expect(scene.scaleDown()).toMatchObject({
      removed: [],
      verdicts: Array(2).fill({ reason: 'it is kept for ProvisioningRequest default/job' }),
    });
    scene.objects.push(rawPod('web', { cpu: '3' }));
    expect(scene.scaleUp()).toEqual(mediums(1));
  });

  test.each([
    ['expires', (scene) => (scene.now += 10 * MINUTE)],
    ['is deleted', (scene) => scene.remove(scene.request('job'))],
  ])('that %s gives its machines back at once, down to minNodes', (_, end) => {
    const scene = booked(job(4), mediumOnly());
    scene.fleet.groups[0].spec.minNodes = 1;
    end(scene);
    expect(scene.scaleDown().removed).toHaveLength(3);
  });

  test('gives back no machine past a PodDisruptionBudget', () => {
    const scene = booked(job(2)).addNode('spare');
    const { nodeName } = scene.fleet.machines[0];
    const spec = { selector: { matchLabels: { app: 'db' } } };
    const budget = {
      kind: 'PodDisruptionBudget',
      metadata: { name: 'db' },
      spec,
      status: { currentHealthy: 1, desiredHealthy: 1 },
    };
    scene.objects.push(...rawPods('db', 1, { nodeName }), budget);
    scene.remove(scene.request('job'));
    expect(scene.scaleDown().removed).toEqual([scene.fleet.machines[1].nodeName]);
  });

  test('is taken by its consumers with no second purchase, and ends once they are bound', () => {
    const scene = booked(job(2));
    const pods = consumers('worker', 3);
    scene.objects.push(...pods);
    expect(scene.scaleUp()).toEqual([]);
    expect(scene.plan.waiting).toHaveLength(2);
    expect(scene.plan.unschedulable).toMatchObject([{ code: 'ProvisioningRequest' }]);

    for (const [at, { nodeName }] of scene.fleet.machines.entries()) {
      expect(scene.conditions('job').BookingExpired).toBeUndefined();
      pods[at].spec.nodeName = nodeName;
      expect(scene.scaleUp()).toEqual([]);
    }
    expect(scene.conditions('job').BookingExpired).toBe('True CapacityBookingConsumed');
    expect(scene.scaleUp()).toEqual([]);

    // The third pod now stands for one that was lost with its node.
    scene.remove(pods[0]);
    scene.fleet.machines[0].state = 'leaving';
    expect(scene.scaleUp()).toEqual(mediums(1));
  });

  test('gets a machine again for one that it loses', () => {
    const scene = booked(job(2));
    scene.fleet.machines[0].state = 'leaving';
    expect(scene.scaleUp()).toEqual(mediums(1));
    expect(scene.scaleUp()).toEqual([]);
  });

  test('of mixed pods keeps its nodes held, and lets each consumer onto the node that was planned for it', () => {
    const templates = [rawTemplate('big', '2500m'), rawTemplate('small', '1500m')];
    const scene = booked([...templates, rawRequest('job', { big: 2, small: 4 })]);
    const hold = (node) => holdFor(node, 'uid-job', NOW + 10 * MINUTE);
    scene.objects = scene.objects.map((each) => (each.kind === 'Node' ? hold(each) : each));
    const awaiting = () => [...keptHolds(scene.world).values()].map(({ awaitsPods }) => awaitsPods);
    expect(awaiting()).toEqual([true, true, true]);

    const small = consumers('small', 4, { cpu: '1500m' });
    scene.objects.push(...small);
    const { admit } = planHoldRelease(scene.world);
    expect(
      [...groupBy(admit, ({ value }) => value).values()].map(({ length }) => length).sort(),
    ).toEqual([1, 1, 2]);
    for (const { pod, value } of admit) {
      small.find(({ metadata }) => metadata.name === pod.name).spec.nodeName = value.slice(
        'uid-'.length,
      );
    }
    scene.objects.push(...consumers('big', 2, { cpu: '2500m' }));
    expect(planHoldRelease(scene.world).admit).toHaveLength(2);
    expect(scene.scaleUp()).toEqual([]);
    expect(awaiting()).toEqual([false, false, false]);

    const held = scene.objects.find(({ kind }) => kind === 'Node');
    expect(held.spec.taints).toEqual([
      { key: TaintKey.hold, value: held.metadata.uid, effect: 'NoSchedule' },
    ]);
    expect(held.metadata.annotations[Annotation.holdUntil]).toBe(toTimestamp(NOW + 10 * MINUTE));
    expect(releaseBookedHold(held).metadata.annotations).toEqual({});
  });
});

test('a consumer gets no machine before its request does, but does where requests are not served', () => {
  const scene = new Scene([...job(3), ...consumers('worker', 1)], mediumOnly({ maxNodes: 2 }));
  expect(scene.scaleUp()).toEqual([]);
  expect(scene.plan.unschedulable[0].reason).toContain('not provisioned yet');
  expect(planPurchases(worldOf(consumers('worker', 1))).launch).toHaveLength(1);
});

describe('a ResourceQuota', () => {
  const quota = (spec, used = {}) => {
    return {
      kind: 'ResourceQuota',
      metadata: { namespace: 'default', name: 'team' },
      spec,
      status: { used },
    };
  };

  test.each([
    [quota({ hard: { 'requests.cpu': '8' } }, { 'requests.cpu': '3' }), 0],
    [quota({ hard: { 'limits.cpu': '5' } }), 0],
    [quota({ hard: { pods: '1' }, scopes: ['NotBestEffort'] }), 0],
    [quota({ hard: { pods: '1' }, scopes: ['Terminating'] }), 2],
    [quota({ hard: { cpu: '6', services: '0' } }), 2],
  ])('%j leaves %i machines to buy', (limit, count) => {
    expect(new Scene([...job(2), limit], mediumOnly()).scaleUp()).toEqual(mediums(count));
  });

  test('is shared by the requests of its namespace', () => {
    const objects = [
      ...job(2, { age: MINUTE }),
      rawRequest('later', { worker: 2 }),
      quota({ hard: { pods: '3' } }),
    ];
    const scene = new Scene(objects, mediumOnly());
    expect(scene.scaleUp()).toEqual(mediums(2));
    expect(scene.scaleUp()).toEqual([]);
    expect(scene.message('later')).toContain('ResourceQuota team');
  });
});

test('a bad request is told why, and stops no other', () => {
  const bad = [
    rawRequest('missing', { nowhere: 1 }),
    rawRequest('huge', { worker: 2 ** 31 - 1 }),
    rawRequest('unreadable', { odd: 1 }),
    rawTemplate('odd', '1', { tolerations: 'all' }),
    rawRequest('queued', { worker: 1 }, { className: 'queued-provisioning.gke.io' }),
  ];
  const scene = new Scene([...bad, ...job(1)], mediumOnly());
  expect(scene.scaleUp()).toEqual(mediums(1));
  expect(scene.message('missing')).toContain('"nowhere", which is not in the namespace default');
  expect(scene.message('huge')).toContain('the limit is 10000');
  expect(scene.message('unreadable')).toContain('"odd", which cannot be read');
  expect(scene.request('queued').status).toBeUndefined();
  expect([...scene.notes]).toEqual([expect.stringContaining('default/queued is left out')]);
});

test('large requests that were refused take turns, and a new one waits for none of them', () => {
  const request = (key, count, wasRefused) => ({
    key,
    createdAt: 0,
    podSets: [{ count }],
    wasRefused,
  });
  const waiting = [request('a', 9000, true), request('b', 9000, true), request('new', 5, false)];
  const due = (now) => dueForPlanning(waiting, now).map(({ key }) => key);
  expect([due(0), due(15 * SECOND)]).toEqual([
    ['a', 'new'],
    ['b', 'new'],
  ]);
});

test('a preview prices a request, and says where it stands', () => {
  const objects = job(2);
  for (const object of objects) REQUEST_KINDS[object.kind].schema.parse(object);
  const plan = preview(new Scene(objects, mediumOnly()).world);
  expect(plan.launch).toMatchObject(
    Array(2).fill({ reason: 'bought for 1 pod of ProvisioningRequest default/job', hold: true }),
  );
  expect(describeOutcomes(plan.requests)).toEqual([
    'ProvisioningRequest default/job: CapacityIsBeingProvisioned. Its pods need 2 nodes. Usable so far: 0.',
  ]);
});
