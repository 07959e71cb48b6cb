import { UserError } from '../../../core/errors.js';
import { allowedOfferings } from '../../../core/fleet/group.js';
import { requestRoll, requestRollback, reviewRollout } from '../../../core/scale-down/rollout.js';
import { MINUTE } from '../../../core/time.js';
import { group, machine, NOW } from '../../support/builders.js';
import { leaving } from './scene.js';

const old = [machine('a'), machine('b')];
const large = (name, overrides = {}) =>
  machine(name, { offering: 'large', createdAt: NOW, ...overrides });
const failed = (name, code, overrides = {}) =>
  large(name, { state: 'gone', readyAt: undefined, failure: { code, at: NOW + 1 }, ...overrides });
const sizes = (subject) => allowedOfferings(subject).map(({ id }) => id);

/** Reviews the group and stores the result on it, as the group's workflow does. */
function review(subject, machines, now = NOW) {
  const {
    rollout,
    conditionUpdates: conditions,
    events,
  } = reviewRollout({ group: subject, machines, now });
  subject.status = JSON.parse(JSON.stringify({ rollout }));
  const condition = (type) => conditions.find((one) => one.type === type);
  return { rollout, condition, events: events.map(({ reason }) => reason) };
}

function settled(spec = {}) {
  const subject = group('web', { offeringIDs: ['medium'], ...spec });
  review(subject, old);
  return subject;
}

function rollingToLarge(spec = {}) {
  const subject = settled(spec);
  subject.spec.offeringIDs = ['large'];
  expect(review(subject, old).events).toEqual(['RolloutStarted']);
  return subject;
}

describe('a rollout', () => {
  it('is not complete while an outdated machine is unproven, and names it', () => {
    const verdict = { removable: false, code: 'Unproven', reason: "it may be someone else's" };
    const machines = [machine('a', { unproven: true, verdict }), large('b')];
    const { rollout, condition } = review(rollingToLarge(), machines);
    expect(rollout).toMatchObject({ phase: 'Progressing', outdatedNodes: 1 });
    expect(condition('RollingOut').message).toContain(
      "kube-system/a stays: it may be someone else's",
    );
  });

  it('reports progress until the last old machine has gone', () => {
    const subject = rollingToLarge();
    expect(review(subject, [machine('b', leaving('Drifted')), large('c')]).rollout).toMatchObject({
      phase: 'Progressing',
      updatedNodes: 1,
      outdatedNodes: 1,
      lastGood: { offeringIDs: ['medium'] },
    });
    const done = review(subject, [large('c'), large('d')]);
    expect(done.events).toEqual(['RolloutCompleted']);
    expect(done.rollout.lastGood).toEqual({ offeringIDs: ['large'] });
    expect(review(subject, [large('c'), large('d')], NOW + MINUTE).rollout).toEqual(done.rollout);
  });

  it.each([
    ['the sizes are widened', { offeringIDs: ['medium', 'large'] }, {}],
    ['labels or the version change', { labels: { a: 'b' }, kubernetesVersion: 'v1.35.0' }, {}],
    ['the only size is a typo', { offeringIDs: ['lrage'] }, {}],
    ['the catalogue cannot be read', { offeringIDs: ['large'] }, { catalogue: [] }],
  ])('does not start when %s', (_, spec, overrides) => {
    const subject = Object.assign(settled(), overrides);
    Object.assign(subject.spec, spec);
    expect(review(subject, old).rollout).toMatchObject({ phase: 'Complete', outdatedNodes: 0 });
  });

  it('spares a size that is off sale, unless the spec names others', () => {
    const retired = [machine('a', { offering: 'legacy' })];
    expect(review(group(), retired).rollout.outdatedNodes).toBe(0);
    expect(review(group('web', { offeringIDs: ['large'] }), retired).rollout.outdatedNodes).toBe(1);
  });

  it('rolls back when a new machine fails, until the spec changes', () => {
    const subject = rollingToLarge();
    const machines = [...old, failed('c', 'JoinTimeout')];
    const result = review(subject, machines);
    expect(result.events).toEqual(['RollbackStarted']);
    expect(result.condition('RolledBack').message).toContain(
      'kube-system/c (large) failed with JoinTimeout',
    );
    expect(sizes(subject)).toEqual(['medium']);
    expect(review(subject, machines).events).toEqual([]);

    subject.spec.offeringIDs = ['small'];
    expect(sizes(subject)).toEqual(['small']);
    expect(review(subject, machines).rollout.phase).toBe('Progressing');
  });

  it('rolls back even when the last old machine went first', () => {
    const subject = rollingToLarge({ minNodes: 1 });
    review(subject, []);
    expect(review(subject, [failed('c', 'JoinTimeout')]).rollout.phase).toBe('RolledBack');
  });

  it('outlasts a brief shortage', () => {
    const subject = rollingToLarge();
    const soldOut = ['c', 'd', 'e'].map((name) => failed(name, 'OutOfStock'));
    expect(review(subject, [...old, ...soldOut.slice(1)]).rollout.phase).toBe('Progressing');
    expect(review(subject, [...old, ...soldOut]).rollout.phase).toBe('RolledBack');
  });

  it('outlasts a lost request', () => {
    const lost = { ...failed('c', 'ProvisioningTimeout'), requestLost: true };
    expect(review(rollingToLarge(), [...old, lost]).rollout.phase).toBe('Progressing');
  });

  it('tries again on roll, whatever failed before', () => {
    const subject = rollingToLarge();
    const machines = [...old, failed('c', 'JoinTimeout')];
    review(subject, machines);
    subject.status.rollout = requestRoll(subject, NOW + MINUTE);
    expect(review(subject, machines, NOW + MINUTE).rollout.phase).toBe('Progressing');
    expect(sizes(subject)).toEqual(['large']);
  });

  it('replaces only machines older than a roll, and stops on rollback', () => {
    const subject = settled();
    subject.status.rollout = requestRoll(subject, NOW + 400);
    const machines = [...old, machine('c', { createdAt: NOW })];
    expect(review(subject, machines).rollout).toMatchObject({ updatedNodes: 1, outdatedNodes: 2 });
    subject.status.rollout = requestRollback(subject, NOW + MINUTE);
    expect(review(subject, machines).rollout.outdatedNodes).toBe(0);
  });

  it('can be undone by hand after it has completed, once', () => {
    const subject = rollingToLarge();
    review(subject, [large('c')]);
    subject.status.rollout = requestRollback(subject, NOW);
    expect(review(subject, [large('c')]).rollout.outdatedNodes).toBe(1);
    expect(review(subject, old).events).toEqual(['RollbackCompleted']);
    expect(() => requestRollback(subject, NOW)).toThrow('already rolled back');
  });

  it('refuses a rollback with nothing to go back to', () => {
    expect(() => requestRollback(settled(), NOW)).toThrow(UserError);
  });

  it('says when maxNodes leaves no room to surge', () => {
    const subject = rollingToLarge({ maxNodes: 2 });
    expect(review(subject, old).condition('RollingOut').reason).toBe('NoRoomToSurge');
  });

  it('reports an invalid budget', () => {
    const subject = group('web', { disruption: { budgets: [{ nodes: 'many' }] } });
    expect(review(subject, old).condition('BudgetsValid')).toMatchObject({
      holds: false,
      message: expect.stringContaining('"many" is not a count'),
    });
  });
});
