import { monotonicNow } from '../../adapters/clock.js';
import { DecisionHealth, troubleOf } from '../../workers/nodes/decision-health.js';

test.each([
  [1000, undefined],
  [9000, 'Temporal cannot record changes to the cluster: database or disk is full'],
])('signals that have been failing for %d ms: %s', (ms, problem) => {
  const failure = { message: 'database or disk is full', since: monotonicNow() - ms };
  const health = new DecisionHealth({ failures: new Map([['autoscaler', failure]]) });
  expect(health.problem()).toBe(problem);
});

test.each([
  [10, undefined],
  [90, 'The autoscaler workflow has made no progress for 1m30s'],
])('a workflow task that has waited for %d s: %s', (seconds, problem) => {
  const raw = { pendingWorkflowTask: { originalScheduledTime: { seconds: 1000 } } };
  expect(troubleOf({ raw }, (1000 + seconds) * 1000)).toBe(problem);
});
