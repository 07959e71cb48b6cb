import { backoffs } from '../../../../core/planning/purchases/backoff.js';
import { HOUR, MINUTE, SECOND } from '../../../../core/time.js';
import { fleet, group, machine, NOW, rawPod } from '../../../support/builders.js';
import { failed, grant, inZones, plan, sizes, zonesOf } from './support.js';

const waits = (machines) => backoffs(fleet({ machines }), NOW).map(({ until }) => until - NOW);
const rounds = (count) =>
  Array.from({ length: count }, (_, at) => failed(`f${at}`, 'OutOfStock', NOW - at));
const pod = rawPod('a', { cpu: 3 });

test('the wait doubles with each failed round, up to half an hour', () => {
  expect([1, 2, 3, 20].flatMap((count) => waits(rounds(count)))).toEqual([
    30 * SECOND,
    MINUTE,
    2 * MINUTE,
    30 * MINUTE,
  ]);
});

test('failures of one plan are one round, and old or unrelated ones are none', () => {
  const together = ['a', 'b'].map((name) => failed(name, 'OverQuota', NOW, { plan: 'same' }));
  const others = [failed('old', 'OutOfStock', NOW - 4 * HOUR), failed('lost', 'Vanished', NOW)];
  expect(waits([...together, ...others])).toEqual([30 * SECOND]);
});

test('a later success clears it, but not one from the same round', () => {
  const success = (round) =>
    machine('ok', { createdAt: NOW, readyAt: NOW + 1, grant: grant({ plan: round }) });
  expect(waits([...rounds(1), success('later')])).toEqual([]);
  expect(waits([...rounds(1), success('f0')])).toEqual([30 * SECOND]);
});

test('the next best is bought at once', () => {
  expect(sizes(plan([pod], { machines: rounds(1) }))).toEqual(['large']);
  const machines = [failed('f', 'OutOfStock', NOW, { offering: 'large', zone: 'a' })];
  expect(zonesOf(plan([pod], { groups: [group('web', {}, inZones('a', 'b'))], machines }))).toEqual(
    ['b'],
  );
});

test('an untried size comes before one whose wait has ended', () => {
  const machines = [
    failed('first', 'OutOfStock', NOW - 16 * MINUTE, { offering: 'small' }),
    failed('second', 'ProvisioningTimeout', NOW),
  ];
  expect(sizes(plan([rawPod('a')], { machines }))).toEqual(['large']);
  expect(sizes(plan([rawPod('a')], { machines, now: NOW + HOUR }))).toEqual(['small']);
});

test('with nothing else on sale, the plan says when to try again', () => {
  const stuck = { groups: [group('web', { offeringIDs: ['medium'] })], machines: rounds(1) };
  const { unschedulable, recheckAt } = plan([pod], stuck);
  expect(unschedulable).toMatchObject([
    { code: 'BackOff', reason: 'kube-system/web waits to try medium again, as it is out of stock' },
  ]);
  expect(recheckAt).toBe(NOW + 30 * SECOND);
  expect(sizes(plan([pod], { ...stuck, now: recheckAt }))).toEqual(['medium']);
});
