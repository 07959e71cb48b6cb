import { jest } from '@jest/globals';
import { PodNotifier } from '../../activities/nodes/autoscaler/pod-notifier.js';
import { toPod } from '../../core/scheduling/pod.js';
import { NOW, rawPod } from '../support/builders.js';

/** The reasons of the Events that each of these plans brings a pod. */
function reasonsAfter(plans, pendingSince) {
  const record = jest.fn();
  const metrics = { unschedulablePodsTotal: { inc: jest.fn() } };
  const notifier = new PodNotifier({ events: { record }, metrics, startedAt: NOW });
  const pod = { ...toPod(rawPod('web', { cpu: 1 })), unschedulableAt: pendingSince };
  const outcomes = {
    refused: { unschedulable: [{ pod, reason: 'at the cap', constraint: 'cpu' }] },
    launched: { launch: [{ pods: [pod] }] },
    waiting: { waiting: [{ pod }] },
  };
  return plans.map((plan) => {
    record.mockClear();
    const empty = { launch: [], waiting: [], unschedulable: [], capped: [], faults: [] };
    notifier.explain({ ...empty, ...outcomes[plan] }, { cluster: { pods: [pod] } });
    return record.mock.calls.map(([, { reason }]) => reason).join();
  });
}

test('a pod that was never refused gets no Event', () => {
  expect(reasonsAfter(['launched', 'waiting'], NOW + 1)).toEqual(['', '']);
});

test('a refusal is withdrawn once, and told again if it returns', () => {
  expect(reasonsAfter(['refused', 'refused', 'launched', 'waiting', 'refused'], NOW + 1)).toEqual([
    'NotTriggerScaleUp',
    '',
    'TriggeredScaleUp',
    '',
    'NotTriggerScaleUp',
  ]);
});

test('a refusal that an earlier worker may have given is withdrawn too', () => {
  expect(reasonsAfter(['launched', 'waiting'], NOW - 1)).toEqual(['TriggeredScaleUp', '']);
});
