import { eventsOf, withKeptMachines } from '../../../core/history/events.js';
import { gapsIn, withTerm } from '../../../core/history/gaps.js';
import { isPodOf, samplePods } from '../../../core/history/pod-names.js';
import { selectEvents } from '../../../core/history/selection.js';
import { HOUR, toTimestamp } from '../../../core/time.js';

const base = {
  group: 'shop/web',
  offering: 'large',
  monthlyPrice: 74,
  boughtFor: 'bought for 3 pods of shop/api',
  createdAt: 10,
  billed: false,
};
const pending = { phase: 'Pending' };
const ready = { phase: 'Ready', billed: true, nodeName: 'n1', step: 'serving' };
const retirement = {
  code: 'Underused',
  reason: 'it is underused',
  requestedBy: 'the autoscaler',
  requestedAt: toTimestamp(30),
};
const draining = { ...ready, phase: 'Terminating', retirement };
const moved = { evicted: ['shop/api-77bd95b976-rn748'], evictedCount: 1 };
const deleted = { ...draining, ...moved, phase: 'Deleting', billed: false };

/** The views are seen at 10, 20, 30 and so on. */
const log = (views, endedAt = undefined) => ({
  key: 'shop/web-1',
  endedAt,
  sightings: views.map((view, index) => {
    const at = 10 * (index + 1);
    return { at, view: { ...base, since: at, ...view } };
  }),
});
const story = (...args) => eventsOf(log(...args)).map(({ at, type }) => `${at} ${type}`);

test('a machine whose VPSieNode went unseen is not counted as removed if its Node says that it was kept', () => {
  const ending = (one, kept) => eventsOf(withKeptMachines([one], new Set(kept))[0]).at(-1).type;
  expect(ending(log([ready], 25), ['shop/web-1'])).toBe('Retained');
  expect(ending(log([ready], 25), ['shop/web-2'])).toBe('Removed');
  expect(ending(log([ready]), ['shop/web-1'])).toBe('Bought');
  expect(ending(log([ready, draining, deleted], 45), ['shop/web-1'])).toBe('Removed');
});

describe("a machine's events", () => {
  const failed = (failure, more) => ({ phase: 'Failed', failure, note: 'No.', ...more });

  test.each([
    ['on its way', [pending], undefined, ['10 Requested']],
    ['called off', [pending], 15, ['15 Withdrawn']],
    ['serving', [pending, ready, ready], undefined, ['10 Bought']],
    ['being drained', [pending, ready, draining], undefined, ['10 Bought', '30 Removing']],
    ['removed', [pending, ready, draining, deleted], 99, ['10 Bought', '40 Removed']],
    ['adopted', [{ ...ready, adoptedAt: 12 }], undefined, ['12 Adopted']],
    ['kept by its owner', [ready, { ...ready, retained: true }], 25, ['10 Bought', '25 Retained']],
    ['refused', [pending, failed('OutOfStock')], 99, ['20 NotDelivered']],
    [
      'named by its provider, and then out of stock',
      [pending, failed('OutOfStock', { nodeName: 'n1', billed: true })],
      undefined,
      ['20 NotDelivered'],
    ],
    [
      'preempted',
      [
        pending,
        ready,
        failed('Preempted', { billed: true }),
        failed('Preempted', { deletedAt: 35 }),
      ],
      9999,
      ['10 Bought', '30 Failed', '35 Removed'],
    ],
    [
      'drained twice',
      [ready, draining, ready, draining, deleted],
      99,
      ['10 Bought', '30 Kept', '50 Removed'],
    ],
  ])('%s', (_, views, endedAt, expected) => {
    expect(story(views, endedAt)).toEqual(expected);
  });

  test('a removal has its reason, its price and its pods', () => {
    expect(eventsOf(log([ready, draining, deleted], 99)).at(-1)).toMatchObject({
      node: 'n1',
      monthlyPrice: 74,
      code: 'Underused',
      reason: 'it is underused',
      requestedBy: 'the autoscaler',
      ...moved,
    });
  });

  test('an undone drain says why, and which pods it had moved', () => {
    const undone = { ...ready, ...moved, step: 'serving again. The drain was undone: a budget' };
    expect(eventsOf(log([draining, undone])).at(-1)).toMatchObject({
      reason: 'it was to go, as it is underused. The drain was undone: a budget',
      ...moved,
    });
  });

  test('a removal that this Temporal did not see is given no reason', () => {
    expect(eventsOf(log([ready], 50)).at(-1)).toMatchObject({ type: 'Removed', code: 'Unknown' });
  });

  test("the rest of an older release's history does not date the purchase", () => {
    expect(story([{ ...ready, createdAt: undefined }])).toEqual([]);
  });
});

describe('selecting events', () => {
  const ever = { since: 0, until: Infinity };
  const deployment = (name, namespace) => ({
    kind: 'Workload',
    workloadKind: 'Deployment',
    namespace,
    name,
  });
  const types = (subject, span = ever, views = [pending, ready, draining, deleted]) =>
    selectEvents([log(views, 99)], span, subject).events.map(({ type }) => type);

  test.each([
    [{ kind: 'NodeGroup', name: 'web' }, ['Bought', 'Removed']],
    [{ kind: 'NodeGroup', namespace: 'other', name: 'web' }, []],
    [{ kind: 'Node', name: 'n1' }, ['Bought', 'Removed']],
    [{ kind: 'Node', name: 'web-1' }, ['Bought', 'Removed']],
    [{ kind: 'Pod', namespace: 'shop', name: 'api-77bd95b976-rn748' }, ['Removed']],
    [deployment('api', 'shop'), ['Bought', 'Removed']],
    [deployment('api', 'other'), []],
    [deployment('ap'), []],
  ])('of %j', (subject, expected) => expect(types(subject)).toEqual(expected));

  test('a machine that was bought for a workload is followed to its end, though it evicted nothing', () => {
    const views = [pending, ready, { ...deleted, evicted: [], evictedCount: 0 }];
    expect(types(deployment('api'), ever, views)).toEqual(['Bought', 'Removed']);
    expect(types(deployment('api'), { since: 11, until: 99 }, views)).toEqual(['Removed']);
    expect(types(deployment('mail'), ever, views)).toEqual([]);
  });

  test('in a span', () => {
    expect(types(undefined, { since: 11, until: 40 })).toEqual(['Removed']);
    expect(types(undefined, { since: 0, until: 39 })).toEqual(['Bought']);
  });

  test('a purchase counts for each of its workloads, or is said to be uncertain', () => {
    const boughtFor = 'bought for 3 pods of shop/api and 1 other workload';
    const listed = { ...pending, boughtFor, workloads: ['shop/api', 'shop/mail'] };
    const views = [listed, { ...ready, boughtFor }];
    const select = (seen) => selectEvents([log(seen)], ever, deployment('mail'));
    expect(select(views)).toMatchObject({ events: [{ type: 'Bought' }], uncertain: 0 });
    expect(select(views.slice(1))).toEqual({ events: [], uncertain: 1 });
  });
});

describe("a pod's name", () => {
  const long = 'a'.repeat(52);
  test.each([
    ['web-77bd95b976-rn748', 'Deployment', 'web', true],
    ['web-api-77bd95b976-rn748', 'Deployment', 'web', false],
    ['web-0', 'Deployment', 'web', false],
    ['web-12', 'StatefulSet', 'web', true],
    ['web-db-0', 'StatefulSet', 'web', false],
    ['mail-29012345-rn748', 'CronJob', 'mail', true],
    ['mail-rn748', 'Job', 'mail', true],
    [`${long}-77bd9rn748`, 'Deployment', long, true],
    [`${long}bcdefgrn748`, 'Deployment', `${long}bcdefghij`, true],
  ])('%s of the %s %s: %s', (pod, workloadKind, name, expected) => {
    expect(isPodOf(pod, { name, workloadKind })).toBe(expected);
  });

  test('a long list that is cut keeps a pod of each workload', () => {
    const many = Array.from({ length: 60 }, (_, index) => `shop/web-${index}`);
    const sample = samplePods([...many, 'shop/db-0']);
    expect(sample).toHaveLength(20);
    expect(sample).toContain('shop/db-0');
  });
});

describe('gaps', () => {
  const now = 1000 * HOUR;
  const gaps = (hoursBack, coverage, facts = {}) =>
    gapsIn(
      { since: now - hoursBack * HOUR, until: now },
      { beganAt: 0, installedAt: 0, retentionMs: 72 * HOUR, standbyTerms: [], ...coverage },
      { now, ...facts },
    ).map(({ code, from, until }) => `${code} ${(now - from) / HOUR} ${(now - until) / HOUR}`);
  const young = { beganAt: now - 5 * HOUR };

  test('there is none in a span that is kept', () => expect(gaps(24, {})).toEqual([]));

  test('retention, and a full disk', () => {
    expect(gaps(100, {})).toEqual(['Retention 100 72']);
    expect(gaps(24, { trimmedUntil: now - 12 * HOUR })).toEqual(['DiskFull 24 12']);
  });

  test('a database that is younger than the autoscaler, or than a machine, was lost', () => {
    const fresh = { ...young, installedAt: young.beganAt - 5000 };
    expect(gaps(100, young)).toEqual(['DatabaseLost 100 5']);
    expect(gaps(24, fresh)).toEqual(['Beginning 24 5']);
    expect(gaps(24, fresh, { oldestMachineAt: young.beganAt - 1 })).toEqual(['DatabaseLost 24 5']);
    expect(gaps(4, young)).toEqual([]);
  });

  test("a standby's term is one once it has ended", () => {
    const leading = withTerm([], { isStandby: true, since: now - 3 * HOUR });
    const ended = withTerm(leading, { isStandby: false, since: now - 2 * HOUR });
    expect(gaps(24, { standbyTerms: leading })).toEqual([]);
    expect(gaps(24, { standbyTerms: ended })).toEqual(['Standby 3 2']);
    expect(withTerm(ended, { isStandby: false, since: now })).toEqual(ended);
  });
});
