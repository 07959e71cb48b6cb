import { HOUR, toTimestamp } from '../../../core/time.js';
import { NOW, rawPod } from '../../support/builders.js';
import { boundClaim, HOST, near, prefersNodes, ZONE } from '../../support/constraints.js';
import { leaving, Scene } from './scene.js';

const anchor = { cpu: '2500m', annotations: { 'karpenter.sh/do-not-disrupt': 'true' } };
const NO_REPLACEMENT = { costOptimization: { enabled: false } };
const stepsFor = (pod, ...objects) =>
  new Scene(NO_REPLACEMENT)
    .node('n1', { pods: [pod], node: { zone: 'a' } })
    .node('n2', { pods: [anchor], node: { zone: 'b' } })
    .add(...objects)
    .plan().steps;

describe('a pod that is smaller than its template', () => {
  const controller = (kind, status = {}) => ({
    kind,
    metadata: { name: 'app' },
    spec: { template: rawPod('app', { cpu: 3 }) },
    status,
  });
  const pod = (kind, options) => ({ cpu: '300m', owner: { kind, name: 'app' }, ...options });

  test('keeps its node if it was resized in place', () => {
    const resized = pod('ReplicaSet', { metadata: { generation: 2 } });
    expect(stepsFor(resized, controller('ReplicaSet'))).toEqual([]);
  });

  test('moves if admission made it so, even after we let it onto a held node', () => {
    const tolerations = [{ key: 'autoscaler.vpsie.com/hold', value: 'n1' }];
    const admitted = pod('ReplicaSet', { metadata: { generation: 2 }, tolerations });
    expect(stepsFor(admitted, controller('ReplicaSet'))).toEqual(['Underused n1']);
  });

  test("keeps its node if its StatefulSet's template has changed since", () => {
    const old = pod('StatefulSet', { labels: { 'controller-revision-hash': 'one' } });
    const stepsAt = (updateRevision) =>
      stepsFor(old, controller('StatefulSet', { updateRevision }));
    expect([stepsAt('two'), stepsAt('one')]).toEqual([[], ['Underused n1']]);
  });

  test("keeps its node if its StatefulSet's newer template rules the others out", () => {
    const old = pod('StatefulSet', { labels: { 'controller-revision-hash': 'one' } });
    const stepsIn = (zone) => {
      const template = rawPod('app', { nodeSelector: { [ZONE]: zone } });
      return stepsFor(old, {
        ...controller('StatefulSet', { updateRevision: 'two' }),
        spec: { template },
      });
    };
    expect([stepsIn('a'), stepsIn('b')]).toEqual([[], ['Underused n1']]);
  });

  test('keeps its node if a later LimitRange would give it requests that fit no other', () => {
    const limits = [{ type: 'Container', defaultRequest: { cpu: 2 } }];
    const limitRange = { kind: 'LimitRange', metadata: { name: 'defaults' }, spec: { limits } };
    const unsized = {
      ...controller('ReplicaSet'),
      spec: { template: { spec: { containers: [{}] } } },
    };
    expect(stepsFor(pod('ReplicaSet'), unsized, limitRange)).toEqual([]);
    expect(stepsFor(pod('ReplicaSet'), limitRange)).toEqual(['Underused n1']);
    const bestEffort = { containers: [{ name: 'app' }] };
    expect([stepsFor(bestEffort, limitRange), stepsFor(bestEffort)]).toEqual([
      [],
      ['Underused n1'],
    ]);
  });

  test('takes only what it asks for now of its own node', () => {
    const resized = {
      ...pod('ReplicaSet', { metadata: { generation: 2 } }),
      annotations: anchor.annotations,
    };
    const scene = new Scene(NO_REPLACEMENT)
      .node('n1', { pods: [resized] })
      .node('n2', { pods: [1.5] });
    expect(scene.add(controller('ReplicaSet')).plan().steps).toEqual(['Underused n2']);
  });
});

describe('a generic ephemeral volume', () => {
  const pod = { volumes: [{ name: 'tmp', ephemeral: {} }] };
  const claim = boundClaim('n1-0-tmp', { zone: 'a', storageClassName: 'disk' });
  const storageClass = (fields) => ({
    kind: 'StorageClass',
    metadata: { name: 'disk' },
    provisioner: 'disk',
    volumeBindingMode: 'WaitForFirstConsumer',
    ...fields,
  });

  test('is made anew where its pod lands', () => {
    expect(stepsFor(pod, ...claim, storageClass())).toEqual(['Underused n1']);
  });

  test('still needs a zone that its class allows', () => {
    const allowedTopologies = [{ matchLabelExpressions: [{ key: ZONE, values: ['a'] }] }];
    expect(stepsFor(pod, ...claim, storageClass({ allowedTopologies }))).toEqual([]);
  });

  test('keeps its node if its class chooses the zone before the pod is scheduled', () => {
    expect(stepsFor(pod, ...claim, storageClass({ volumeBindingMode: 'Immediate' }))).toEqual([]);
  });
});

test('pods that must share a node stay if the first could land where the rest do not fit', () => {
  const member = { cpu: '500m', labels: { app: 'team' }, ...near(HOST, 'team') };
  const stepsBeside = (...anchors) => {
    const scene = new Scene(NO_REPLACEMENT).node('n1', { pods: [member, member] });
    anchors.forEach((cpu, at) => scene.node(`other-${at}`, { pods: [{ ...anchor, cpu }] }));
    return scene.plan().steps;
  };
  expect(stepsBeside('2500m', '3900m')).toEqual(['Underused n1']);
  expect(stepsBeside('2500m', '3400m')).toEqual([]);
});

describe('an expired node whose pods must share a node', () => {
  const member = { cpu: '500m', labels: { app: 'team' }, ...near(HOST, 'team') };
  const expiring = () => new Scene({ ...NO_REPLACEMENT, disruption: { maxNodeAge: '720h' } });
  const old = { createdAt: NOW - 1000 * HOUR };
  const beside = (scene, cpu) => scene.node('other', { pods: [{ ...anchor, cpu }] });

  test('is replaced, since the first pod prefers the empty node to one that fits only itself', () => {
    const scene = expiring().node('n1', { pods: [member, member], machine: old });
    expect(beside(scene, '3400m').plan().steps).toEqual(['Expired n1 -> small']);
  });

  test('stays if a preference could draw the first pod to a node that fits only itself', () => {
    const drawn = {
      ...member,
      affinity: { ...member.affinity, ...prefersNodes([100, HOST, 'other']).affinity },
    };
    const plan = beside(
      expiring().node('n1', { pods: [drawn, drawn], machine: old }),
      '3400m',
    ).plan();
    expect(plan.steps).toEqual([]);
    expect(plan.verdict('n1').code).toBe('Affinity');
  });

  const draining = (pods, onReplacement = []) =>
    beside(expiring(), '3400m')
      .node('n1', { pods, machine: leaving('Expired', ['kube-system/new']) })
      .node('new', { pods: onReplacement });

  test('evicts them before the pods that would make the new node less attractive', () => {
    expect(draining([3, member, member]).drain('n1').evict).toEqual(['n1-1', 'n1-2']);
  });

  test('evicts the other pods once the last of them is bound', () => {
    const waiting = rawPod('second', member);
    waiting.metadata.creationTimestamp = toTimestamp(NOW);
    expect(draining([3], [member]).add(waiting).drain('n1').evict).toEqual([]);
    expect(draining([3], [member, member]).drain('n1').evict).toEqual(['n1-0']);
  });

  test('is not drained once other pods have made the new node no better than a full one', () => {
    const step = draining([member, member], [{ ...anchor, cpu: 3 }]);
    expect(step.node('third', { pods: [{ ...anchor, cpu: '3100m' }] }).drain('n1')).toMatchObject({
      kind: 'abort',
      code: 'Affinity',
    });
  });
});
