import { failureOf } from '../../../core/drain/drain-failure.js';
import { contextOf, whyNotStart } from '../../../core/drain/drain-step.js';
import { HOUR, MINUTE } from '../../../core/time.js';
import { NOW, rawPod } from '../../support/builders.js';
import { leaving, podBudget, Scene } from '../scale-down/scene.js';

const web = { labels: { app: 'web' }, cpu: 0.5 };
const job = { owner: { kind: 'Job', name: 'report' } };
const LATER = NOW + 20 * HOUR;

/** Node `a`, whose drain has just been undone because of its first pod. */
function undone(
  pod,
  blocker,
  { evictedPods = [], drain = {}, node = {}, budget = podBudget('web', 0) } = {},
) {
  const scene = new Scene({ disruption: { drain } }).node('a', { pods: [pod], node }).foreign('x');
  const [machine] = scene.add(budget).fleet.machines;
  const context = contextOf({ ...scene.world(), machine: { ...machine, evictedPods } });
  machine.drainFailure = failureOf({ reason: 'why', pod: 'default/a-0', ...blocker }, context);
  machine.drainFailedAt = NOW;
  return Object.assign(scene, { budget, machine });
}
const codeOf = (scene, now = LATER) => scene.plan({ now }).verdict('a').code;
const remove = (scene, name) =>
  (scene.objects = scene.objects.filter(({ metadata }) => metadata.name !== name));

describe('a drain that a budget held', () => {
  const byBudget = { code: 'PodDisruptionBudget' };
  /** The evicted pod stayed Pending, and landed on its old node when that was uncordoned. */
  const bounced = () => {
    const scene = undone(web, byBudget, { evictedPods: ['default/a-1'] });
    scene.budget.status.disruptionsAllowed = 1;
    return scene.add(rawPod('a-2', { ...web, nodeName: 'a' }));
  };

  it('is tried again as soon as the budget allows, and no sooner', () => {
    const scene = undone(web, byBudget);
    expect(codeOf(scene)).toBe('DrainFailed');
    scene.budget.status.disruptionsAllowed = 1;
    expect(codeOf(scene, NOW)).toBe('Underused');
  });

  it('is not tried again when the budget has recovered only because its pod came back', () => {
    expect(bounced().plan({ now: LATER }).verdict('a')).toMatchObject({
      removable: false,
      reason: 'its last drain failed, and the cause has not changed: why',
    });
  });

  it.each([
    ['the budget is loosened', (scene) => (scene.budget.status.desiredHealthy = 1)],
    ['the budget is deleted', (scene) => remove(scene, 'web')],
    ['a node is added', (scene) => scene.foreign('y', { node: { createdAt: NOW + HOUR } })],
    ['force is set', (scene) => (scene.group.spec.disruption.drain.force = true)],
  ])('is tried again when %s', (_, change) => {
    const scene = bounced();
    change(scene);
    expect(codeOf(scene)).toBe('Underused');
  });

  it('holds the deletion of a dead node while the budget still refuses', () => {
    const scene = undone(web, byBudget, { node: { ready: false } });
    const machine = { ...scene.machine, ...leaving('Deleted') };
    expect(whyNotStart({ ...scene.world(LATER), machine }).code).toBe('DrainFailed');
  });

  it.each(['Deleted', 'Unhealthy'])('holds a %s machine too, if it was its own drain', (code) => {
    const scene = bounced();
    const machine = { ...scene.machine, ...leaving(code) };
    const world = scene.world(LATER);
    expect(whyNotStart({ ...world, machine }).code).toBe('DrainFailed');
    expect(
      whyNotStart({ ...world, machine: { ...machine, drainFailedAt: NOW - 1 } }),
    ).toBeUndefined();
  });
});

it('a drain that ran out of time waiting for a Job is tried again once that pod is gone', () => {
  const scene = undone(job, { code: 'DrainFailed' }, { drain: { waitForJobs: true } });
  expect(codeOf(scene)).toBe('DrainFailed');
  remove(scene, 'a-0');
  expect(codeOf(scene, NOW)).toBe('Empty');
});

it('a drain that a webhook refused is tried again once a dry run has passed', () => {
  const scene = undone({}, { code: 'DrainFailed', refused: true });
  expect(codeOf(scene)).toBe('DrainFailed');
  scene.machine.drainFailure.refused = false;
  expect(codeOf(scene, NOW)).toBe('Underused');
});

it('a drain that found no room rests before the planner may find some again', () => {
  const scene = undone({}, { code: 'NoRoom', pod: undefined });
  expect([codeOf(scene, NOW), codeOf(scene, NOW + 3 * MINUTE)]).toEqual([
    'DrainFailed',
    'Underused',
  ]);
});
