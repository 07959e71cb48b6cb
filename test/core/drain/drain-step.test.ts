import { nextDrainStep } from '../../../core/drain/drain-step.js';
import { drainSettings } from '../../../core/scale-down/settings.js';
import { Annotation } from '../../../core/api/names.js';
import { MINUTE, SECOND, toTimestamp } from '../../../core/time.js';
import { machine, NOW, rawPod } from '../../support/builders.js';
import { leaving, podBudget, Scene } from '../scale-down/scene.js';

const daemon = { owner: { kind: 'DaemonSet', name: 'logs' } };
const critical = { priorityClassName: 'system-cluster-critical' };
const pinned = { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } };
const stopping = (at) => ({ metadata: { deletionTimestamp: toTimestamp(at) } });
const young = { metadata: { creationTimestamp: toTimestamp(NOW + SECOND) } };

function draining(pods, { code = 'Underused', drain = {}, node = {} } = {}) {
  return new Scene({ disruption: { drain } })
    .node('a', { pods, node, machine: leaving(code) })
    .foreign('x');
}

describe('a drain', () => {
  it('evicts by tier, the largest first', () => {
    const tiers = [{ ...daemon, ...critical }, critical, daemon, 1, 2];
    const evicted = (count) => draining(tiers.slice(0, count)).drain('a').evict;
    expect([5, 3, 2, 1].map(evicted)).toEqual([['a-4', 'a-3'], ['a-2'], ['a-1'], ['a-0']]);
  });

  it('waits for a tier to stop before the next', () => {
    expect(draining([critical, stopping(NOW)]).drain('a')).toMatchObject({
      evict: [],
      waitingFor: 'pod default/a-1 to stop',
    });
  });

  it.each([
    ['a static pod', { annotations: { 'kubernetes.io/config.mirror': 'x' }, owner: null }],
    ['a finished pod', { status: { phase: 'Succeeded' }, owner: null }],
    ['a daemon that would come back', { ...daemon, tolerations: [{ operator: 'Exists' }] }],
    [
      'a daemon that opts out',
      {
        ...daemon,
        annotations: { 'cluster-autoscaler.kubernetes.io/enable-ds-eviction': 'false' },
      },
    ],
    ['a pod that came back', { ...young, tolerations: [{ operator: 'Exists' }] }],
    ['a pod a minute past its deadline', stopping(NOW - MINUTE)],
  ])('is not held by %s', (_, pod) => {
    expect(draining([pod]).drain('a')).toEqual({ kind: 'done' });
  });

  it('on a dead node, evicts with no room and waits for nothing to stop', () => {
    const dead = { code: 'Unhealthy', node: { ready: false } };
    expect(draining([{ ...pinned, cpu: 5 }], dead).drain('a').evict).toEqual(['a-0']);
    expect(draining([stopping(NOW + MINUTE), daemon], dead).drain('a')).toEqual({ kind: 'done' });
  });

  it('is undone when a protected pod landed before the taint', () => {
    expect(draining([1, pinned]).drain('a')).toEqual({
      kind: 'abort',
      code: 'ProtectedPod',
      pod: 'default/a-1',
      reason: 'pod default/a-1 is marked karpenter.sh/do-not-disrupt=true',
    });
  });

  it('is undone when the room has gone', () => {
    const scene = draining([3]).add(rawPod('late', { nodeName: 'x', cpu: 2 }));
    expect(scene.drain('a')).toMatchObject({ kind: 'abort', code: 'NoRoom' });
  });

  it('is undone by the brake, a pause, a new mark or a rollback', () => {
    const dead = { node: { ready: false } };
    expect(draining([]).node('b', dead).node('c', dead).drain('a').code).toBe('Brake');
    const paused = draining([1]);
    paused.group.halted = { code: 'Paused', reason: 'is paused' };
    expect(paused.drain('a').code).toBe('Halted');
    const node = { annotations: { [Annotation.protected]: 'true' } };
    expect(draining([1], { node }).drain('a').code).toBe('ProtectedNode');
    expect(draining([1], { code: 'Drifted' }).drain('a').reason).toBe('its rollout was taken back');
  });

  it('needs no room for a deletion, and does for a resize', () => {
    expect(draining([5], { code: 'Deleted' }).drain('a').evict).toEqual(['a-0']);
    expect(draining([5], { code: 'Resized' }).drain('a').code).toBe('NoRoom');
  });

  it('for a deletion, evicts nothing while a protected pod is there', () => {
    expect(draining([1, pinned], { code: 'Deleted' }).drain('a')).toMatchObject({
      evict: [],
      waitingFor: expect.stringContaining('pod default/a-1 is marked'),
      cause: { code: 'ProtectedPod', pod: 'default/a-1' },
    });
  });

  it('evicts nothing until the room that it needs is usable', () => {
    const scene = new Scene().node('a', { pods: [3], machine: leaving('Expired') });
    scene.fleet.machines.push(machine('new', { state: 'arriving' }));
    expect(scene.drain('a')).toMatchObject({
      evict: [],
      waitingFor: 'a new node for pod default/a-0',
    });
  });

  it('resumes from the resources alone, and its node is never room for another', () => {
    const scene = draining([stopping(NOW), 1]);
    expect(scene.drain('a').evict).toEqual(['a-1']);
    scene.add(rawPod('filler', { nodeName: 'x', cpu: 3 })).node('b', { pods: [0.5] });
    scene.group.spec.costOptimization = { enabled: false };
    expect(scene.plan({ ignoreWaits: true }).steps).toEqual([]);
  });

  it('names the PodDisruptionBudget that it hangs on, and has a deadline but no force', () => {
    const scene = draining([{ labels: { app: 'web' } }]).add(podBudget('web', 0));
    expect(scene.drain('a').waitingFor).toContain('PodDisruptionBudget default/web');
    expect(drainSettings({})).toMatchObject({ timeoutMs: 10 * MINUTE, force: false });
    const drain = { timeout: '90s', force: true };
    expect(drainSettings({ disruption: { drain } })).toMatchObject({
      timeoutMs: 90 * SECOND,
      force: true,
    });
  });

  it('lets Jobs finish when asked to', () => {
    const pods = [{ owner: { kind: 'Job', name: 'report' }, cpu: 2 }, 1];
    expect(draining(pods).drain('a').evict).toEqual(['a-0', 'a-1']);
    expect(draining(pods, { drain: { waitForJobs: true } }).drain('a')).toMatchObject({
      evict: ['a-1'],
      waitingFor: 'pod default/a-0 of a Job to finish',
    });
  });

  it('takes the nodes of one merge in turn under the default budget', () => {
    const merged = { pods: [1], machine: leaving('Consolidated', ['kube-system/new']) };
    const scene = new Scene().node('a', merged).node('b', merged).node('new');
    expect([scene.drain('a').evict, scene.drain('b').evict]).toEqual([['a-0'], []]);
    scene.objects = scene.objects.filter(({ metadata }) => metadata.name !== 'a-0');
    expect(scene.drain('b').evict).toEqual(['b-0']);
  });
});

describe('surging a single replica', () => {
  const replica = (hash, more = {}) => ({
    owner: { kind: 'ReplicaSet', name: `shop-${hash}` },
    labels: { 'pod-template-hash': hash },
    cpu: 3,
    ...more,
  });
  const surging = (pod = replica('old')) =>
    draining([pod], { drain: { surgeSingleReplica: true } });
  const successor = (more) => rawPod('next', replica('new', { nodeName: 'x', ...young, ...more }));

  it('holds the old pod until the new one is Ready', () => {
    expect(surging().drain('a')).toMatchObject({ evict: [], surge: ['a-0'] });
    expect(
      surging()
        .add(successor({ status: { conditions: [] } }))
        .drain('a'),
    ).toMatchObject({
      evict: [],
      surge: [],
      waitingFor: 'a new pod of default/shop to be Ready',
    });
    expect(surging().add(successor()).drain('a')).toMatchObject({ evict: ['a-0'], surge: [] });
  });

  it('is not for a Deployment with more replicas', () => {
    const twin = rawPod('twin', replica('old', { nodeName: 'x', cpu: 1 }));
    expect(surging().add(twin).drain('a')).toMatchObject({ evict: ['a-0'], surge: [] });
  });
});

describe('force', () => {
  const forced = (scene) =>
    nextDrainStep({ ...scene.world(NOW), machine: scene.fleet.machines[0], force: true });

  it.each([
    ['a Job', { owner: { kind: 'Job', name: 'report' } }],
    ['a protected pod', pinned],
    ['a single replica', { owner: { kind: 'ReplicaSet', name: 'shop-1' } }],
  ])('stops waiting for %s', (_, pod) => {
    const drain = { waitForJobs: true, surgeSingleReplica: true };
    const scene = draining([pod], { code: 'Deleted', drain });
    expect(scene.drain('a').evict).toEqual([]);
    expect(forced(scene).evict).toHaveLength(1);
  });

  it('still respects a protected pod, and the need for room, when we chose the removal', () => {
    expect(forced(draining([pinned]))).toMatchObject({ kind: 'abort', code: 'ProtectedPod' });
    const scene = new Scene().node('a', { pods: [3], machine: leaving('Expired') });
    scene.fleet.machines.push(machine('new', { state: 'arriving' }));
    expect(forced(scene)).toMatchObject({ kind: 'proceed', evict: [] });
  });
});

describe('the autoscaler and its Temporal', () => {
  const ours = { cpu: 1, labels: { 'autoscaler.vpsie.com/essential': 'true' } };
  const temporal = { cpu: 1, labels: { 'app.kubernetes.io/name': 'temporal' } };
  const alone = (pods, code) => new Scene().node('a', { pods, machine: leaving(code) });

  it.each([
    ['Deleted', ours],
    ['Deleted', temporal],
  ])('stop a %s drain that has no room for them, before any pod is evicted', (code, pod) => {
    const reason = 'pod default/a-1 would find no other node';
    expect(alone([0.5, pod], code).drain('a')).toEqual({ kind: 'abort', code: 'NoRoom', reason });
  });

  it('are not forced out either', () => {
    const scene = alone([ours], 'Deleted');
    const drain = { ...scene.world(), machine: scene.fleet.machines[0], force: true };
    expect(nextDrainStep(drain)).toMatchObject({ kind: 'abort', code: 'NoRoom' });
  });

  it('go first, to room that the other pods would have taken', () => {
    const scene = alone([1, ours], 'Deleted').foreign('x', { node: { cpu: 1 } });
    expect(scene.drain('a').evict).toEqual(['a-1']);
  });

  it("do not include someone else's Temporal that is labelled so", () => {
    const labels = { ...temporal.labels, 'autoscaler.vpsie.com/essential': 'false' };
    expect(alone([{ labels }], 'Deleted').drain('a').evict).toEqual(['a-0']);
  });

  it('keep their node when a resize can take another', () => {
    const scene = new Scene({ replicas: 1 }).node('a', { pods: [{ ...ours, cpu: 0.1 }] });
    expect(scene.node('b', { pods: [1.5] }).plan().steps[0]).toBe('Resized b');
  });
});
