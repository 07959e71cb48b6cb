import { reviewRollout } from '../../../core/scale-down/rollout.js';
import { toTimestamp } from '../../../core/time.js';
import { group, NOW } from '../../support/builders.js';
import { leaving, podBudget, Scene } from './scene.js';

const web = { labels: { app: 'web' }, cpu: 0.5 };
const bare = { owner: null };
const pinnedAt = (replicas, spec = {}) =>
  new Scene({ replicas, scaleDownPolicy: {}, disruption: { budgets: [{ nodes: 0 }] }, ...spec });

describe('a group above its bounds', () => {
  it('loses at once the nodes with the fewest pods to move', () => {
    const plan = pinnedAt(2)
      .node('a', { pods: [0.1, 0.1, 0.1] })
      .node('b', { pods: [bare] })
      .node('c', { pods: [2] })
      .node('d')
      .plan();
    expect(plan.steps).toEqual(['Resized d', 'Resized c']);
    expect(plan.actions[0].reason).toBe('kube-system/web is above its replicas of 2');
  });

  it('takes an empty node whose last drain a pause undid', () => {
    const machine = { drainFailedAt: NOW, drainFailure: { code: 'Halted', reason: 'paused' } };
    const scene = pinnedAt(1)
      .node('a', { pods: [1] })
      .node('b', { machine });
    expect(scene.plan().steps).toEqual(['Resized b']);
  });

  it('takes what can go, and says why each of the others stays', () => {
    const plan = pinnedAt(0)
      .node('a', { pods: [bare] })
      .node('b', { pods: [web] })
      .node('c', { pods: [4] })
      .node('d')
      .add(podBudget('web', 0))
      .plan();
    expect(plan.steps).toEqual(['Resized d']);
    expect(['a', 'b', 'c'].map((name) => plan.verdict(name).code)).toEqual([
      'BarePod',
      'PodDisruptionBudget',
      'NoRoom',
    ]);
    expect(plan.verdict('c')).toMatchObject({
      removal: 'Resized',
      reason:
        'kube-system/web is above its replicas of 0, but pod default/c-0 would find no other node',
    });
  });

  it('grants all its removals together, though they share a budget', () => {
    const scene = pinnedAt(1).add(podBudget('web', 1));
    for (const name of ['a', 'b', 'c']) scene.node(name, { pods: [web] });
    expect(scene.plan().steps).toEqual(['Resized a', 'Resized b']);
  });

  it('moves its pods to a new machine of another group, bought first', () => {
    const scene = pinnedAt(0).node('a', { pods: [1] });
    scene.fleet.groups.push(group('other'));
    const [{ code, launch }] = scene.plan().actions;
    expect([code, launch.map((one) => one.group)]).toEqual(['Resized', ['kube-system/other']]);
  });

  it('is not held by its headroom, by a dead node, or by what force may pass', () => {
    const headroom = { pods: [{ count: 1, requests: { cpu: '3' } }] };
    expect(pinnedAt(0, { headroom }).node('a').plan().steps).toEqual(['Resized a']);
    const dead = { pods: [bare], node: { ready: false } };
    expect(pinnedAt(1).node('a').node('b', dead).plan().steps).toEqual(['Resized b']);
    const forced = pinnedAt(0, { disruption: { drain: { force: true } } });
    forced.node('a', { pods: [web] }).add(podBudget('web', 0));
    expect(forced.plan().steps).toEqual(['Resized a']);
    Object.assign(forced.fleet.machines[0], leaving('Resized'));
    expect(forced.drain('a').evict).toEqual(['a-0']);
  });

  it('counts the machines that are leaving already', () => {
    const scene = new Scene({ minNodes: 1, maxNodes: 1 }).node('a', { pods: [4] });
    expect(scene.node('b', { machine: leaving('Resized') }).plan().steps).toEqual([]);
  });

  it('shows the wait in a condition of the group, until it is over', () => {
    const scene = pinnedAt(0).node('a', { pods: [bare] });
    const finding = () =>
      reviewRollout({
        group: scene.group,
        machines: scene.fleet.machines,
        now: NOW,
      }).conditionUpdates.find(({ type }) => type === 'ResizeBlocked');
    expect(finding()).toBeUndefined();
    scene.fleet.machines[0].verdict = { ...scene.plan().verdict('a'), since: toTimestamp(NOW) };
    expect(finding()).toMatchObject({ holds: true, reason: 'BarePod' });
    scene.group.status.conditions = [{ type: 'ResizeBlocked', status: 'True' }];
    scene.fleet.machines = [];
    expect(finding().holds).toBe(false);
  });
});
