import { backoffs, failuresAfter } from '../../../core/forecast/backoff.js';
import { HOUR, MINUTE, SECOND } from '../../../core/time.js';
import { fleet, group, machine, NOW, rawPod } from '../../support/builders.js';
import { failed, grant, inZones, plan, sizes, zonesOf } from '../scale-up/support.js';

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
    {
      code: 'BackOff',
      reason: 'kube-system/web waits to try the size medium again, as it is out of stock',
    },
  ]);
  expect(recheckAt).toBe(NOW + 30 * SECOND);
  expect(sizes(plan([pod], { ...stuck, now: recheckAt }))).toEqual(['medium']);
});

test('no group buys a size while a purchase of it is not accounted for', () => {
  const lost = failed('f', 'ProvisioningTimeout', NOW - 5 * HOUR, {
    state: 'leaving',
    unmatched: true,
  });
  const groups = ['web', 'other'].map((name) => group(name, { offeringIDs: ['medium'] }));
  const { launch, unschedulable } = plan([pod], { groups, machines: [lost] });
  expect([launch, unschedulable]).toMatchObject([[], [{ code: 'BackOff' }]]);
  expect(sizes(plan([pod], { machines: [lost] }))).toEqual(['large']);
});

test("a request that came to nothing after the provider's error is a failed round at once", () => {
  expect(waits([machine('m', { state: 'unresolved', erredAt: NOW })])).toEqual([30 * SECOND]);
});

describe('once Failed records expire', () => {
  const JOIN_TIMEOUT = 15 * MINUTE;
  const TTL = 30 * MINUTE;

  /** When each machine is bought in a day in which none becomes Ready. */
  function purchasesInADay(spec) {
    const times = [];
    let [machines, failures] = [[], undefined];
    for (let now = NOW; now < NOW + 24 * HOUR; now += 30 * SECOND) {
      machines = machines.map((one) =>
        one.state === 'arriving' && now >= one.createdAt + JOIN_TIMEOUT
          ? { ...one, state: 'gone', failure: { code: 'JoiningTimeout', at: now } }
          : one,
      );
      for (const dropped of machines.filter(({ failure }) => now >= failure?.at + TTL)) {
        failures = failuresAfter(failures, { dropped, deleted: false, members: machines }, now);
        machines = machines.filter((one) => one !== dropped);
      }
      if (machines.some(({ state }) => state === 'arriving')) continue;
      const groups = [{ ...group('web', spec), status: { failures } }];
      const [offering] = sizes(plan([rawPod('a')], { groups, machines, now }));
      if (!offering) continue;
      const bought = { state: 'arriving', createdAt: now, readyAt: undefined, offering };
      machines.push(machine(`m${now}`, { ...bought, grant: grant({ plan: `p${now}` }) }));
      times.push(now);
    }
    return times;
  }

  test.each([
    ['one size', { offeringIDs: ['medium'] }],
    ['several sizes', {}],
  ])('the wait still reaches half an hour and stays there, with %s', (_, spec) => {
    const times = purchasesInADay(spec);
    const pauses = times.slice(1).map((at, index) => at - times[index] - JOIN_TIMEOUT);
    expect(new Set(pauses.slice(6))).toEqual(new Set([30 * MINUTE]));
    expect(times.length).toBeLessThanOrEqual(36);
  });

  const dropping = (remembered, dropped, deleted = false) =>
    failuresAfter(remembered, { dropped, deleted, members: [] }, NOW + HOUR);
  const remembered = dropping(undefined, failed('first', 'JoiningTimeout', NOW));

  test('a success ends the run for good, though its machine goes again', () => {
    const success = machine('ok', { createdAt: NOW, readyAt: NOW + 1, grant: grant() });
    expect([remembered.length, dropping(remembered, success)]).toEqual([1, undefined]);
  });

  test('a person ends it by deleting the Failed record, but our own deletion does not', () => {
    const second = failed('second', 'JoiningTimeout', NOW + MINUTE);
    expect(dropping(remembered, second, true)).toBeUndefined();
    expect(dropping(dropping(remembered, second), second, true)).toHaveLength(2);
  });
});
