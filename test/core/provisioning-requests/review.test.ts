import { consumedBy } from '../../../core/provisioning-requests/consumers.js';
import { cannotCreatePods, isOurs } from '../../../core/provisioning-requests/resource.js';
import { reviewConditions, viewOf } from '../../../core/provisioning-requests/review.js';
import { statusAfter, withConditions } from '../../../core/provisioning-requests/status.js';
import { HOUR, MINUTE, SECOND } from '../../../core/time.js';
import { NOW } from '../../support/builders.js';
import { ATOMIC, CHECK, conditionsOf, rawRequest } from '../../support/requests.js';

const request = (options = {}) => rawRequest('job', { worker: 2 }, options);
const PROMISE = { type: 'Provisioned', holds: true, reason: 'CapacityIsFound' };

function reviewed(resource, after = 0, problem = undefined) {
  const now = NOW + after;
  return {
    ...resource,
    status: withConditions(resource, reviewConditions(resource, problem, now), now),
  };
}

test.each([
  [ATOMIC, undefined, '', true],
  [ATOMIC, 'other', 'ours', true],
  [CHECK, undefined, '', true],
  [CHECK, 'ours', 'ours', true],
  [CHECK, 'other', '', false],
  [CHECK, undefined, 'ours', false],
  ['queued-provisioning.gke.io', undefined, '', false],
])(
  '%s for the instance %s is served by the instance "%s": %s',
  (className, processorInstance, instance, is) => {
    expect(isOurs(request({ className, parameters: { processorInstance } }), instance)).toBe(is);
  },
);

test('acceptance is a standard condition, is written once, and names the parameters that have no effect', () => {
  const accepted = reviewed(request({ parameters: { noRetry: 'true' } }));
  expect(accepted.status.conditions).toEqual([
    {
      type: 'Accepted',
      status: 'True',
      reason: 'Accepted',
      message: expect.stringContaining('no effect: noRetry.'),
      lastTransitionTime: expect.any(String),
    },
  ]);
  expect(reviewed(accepted, MINUTE)).toEqual(accepted);
});

test.each([
  [{ ValidUntilSeconds: '90' }, 90 * SECOND],
  [undefined, 7 * 24 * HOUR],
])('with %j, a request that is still waiting expires after %i ms', (parameters, limit) => {
  const waiting = reviewed(request({ parameters }), limit - 1);
  expect(viewOf(waiting, false)).toMatchObject({ phase: 'Waiting', reviewAt: NOW + limit });
  expect(conditionsOf(reviewed(waiting, limit)).Failed).toBe('True Expired');
  expect(
    statusAfter(waiting, { phase: 'Waiting', conditions: [PROMISE] }, NOW + limit),
  ).toBeUndefined();
});

test('a booking lasts ten minutes from Provisioned, whatever ValidUntilSeconds says', () => {
  const waiting = request({ parameters: { ValidUntilSeconds: '90' } });
  const booked = { ...waiting, status: withConditions(waiting, [PROMISE], NOW + MINUTE) };
  expect(viewOf(reviewed(booked, 11 * MINUTE - 1), false).phase).toBe('Booked');
  expect(conditionsOf(reviewed(booked, 11 * MINUTE))).toEqual({
    Accepted: 'True Accepted',
    Provisioned: 'True CapacityIsFound',
    BookingExpired: 'True CapacityReservationTimeExpired',
  });
});

test('a missing template gets a few seconds to appear', () => {
  const problem = cannotCreatePods('It is missing.');
  const early = reviewed(request(), SECOND, problem);
  expect(viewOf(early, true)).toMatchObject({ phase: 'Waiting', reviewAt: NOW + 5 * SECOND });
  expect(conditionsOf(reviewed(early, 5 * SECOND, problem)).Failed).toBe('True FailedToCreatePods');
});

test.each([
  [rawRequest('job', { a: 6000, b: 6000 }), 'FailedToCreatePods'],
  [request({ parameters: { ValidUntilSeconds: '1h' } }), 'InvalidParameter'],
  [request({ className: CHECK, parameters: { noRetry: 'yes' } }), 'InvalidParameter'],
])('bad input fails at once: %#', (resource, reason) => {
  expect(conditionsOf(reviewed(resource)).Failed).toBe(`True ${reason}`);
});

test.each(['autoscaling.x-k8s.io', 'cluster-autoscaler.kubernetes.io'])(
  'a pod names its request under %s',
  (prefix) => {
    const annotations = { [`${prefix}/consume-provisioning-request`]: 'job' };
    expect(consumedBy({ namespace: 'team', annotations })).toBe('team/job');
  },
);
