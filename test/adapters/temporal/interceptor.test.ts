import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { MockActivityEnvironment } from '@temporalio/testing';
import { silentLogger } from '../../../adapters/telemetry/logger.js';
import { createMetrics } from '../../../adapters/telemetry/metrics.js';
import { KubeError } from '../../../adapters/kubernetes/errors.js';
import { ProviderError } from '../../../core/fleet/provider.js';
import { activityInterceptor } from '../../../adapters/temporal/interceptor.js';
import { temporalLogger } from '../../../adapters/temporal/runtime.js';
import { recordingLogger } from '../../support/logs.js';

function setUp(mayAct?: () => boolean) {
  const { log, entries } = recordingLogger({ level: 'info' });
  const metrics = createMetrics();
  const info = {
    workflowType: 'nodeGroup',
    workflowExecution: { workflowId: 'nodegroup/shop/web', runId: 'run' },
    activityType: 'survey',
    activityId: '7',
  };
  const env = new MockActivityEnvironment(info, {
    interceptors: [activityInterceptor({ log, metrics, mayAct })],
    logger: temporalLogger(silentLogger()),
  });
  return { env, log, entries, scrape: () => metrics.scrape() };
}

test('an activity is counted, timed, and named in what it logs', async () => {
  const { env, log, entries, scrape } = setUp();
  await env.run(async () => log.info('Inside'));
  expect(entries()).toMatchObject([
    { requestId: 'run/7', workflowId: 'nodegroup/shop/web', activity: 'survey' },
  ]);
  expect(await scrape()).toContain('reconcile_total{controller="nodegroup",result="success"} 1');
  expect(await scrape()).toContain('reconcile_duration_seconds_count{controller="nodegroup"} 1');
});

test('being cancelled is no error', async () => {
  const { env, entries, scrape } = setUp();
  const waiting = env.run(() => Context.current().cancelled);
  env.cancel();
  await expect(waiting).rejects.toThrow();
  expect(entries()).toEqual([]);
  expect(await scrape()).toContain('result="requeue"} 1');
});

test.each([
  [ApplicationFailure.retryable('No stock', 'OutOfStock'), 'OutOfStock', 'warn'],
  [new TypeError('x is undefined'), 'TypeError', 'error'],
])('only a bug is logged with a stack: %s', async (error, type, level) => {
  const { env, entries, scrape } = setUp();
  await expect(env.run(() => Promise.reject(error))).rejects.toBe(error);
  expect(entries()).toMatchObject([{ level, requestId: 'run/7' }]);
  expect('err' in entries()[0]).toBe(level === 'error');
  expect(await scrape()).toContain(`errors_total{controller="nodegroup",error_type="${type}"} 1`);
});

test.each([
  [new KubeError(403, 'Forbidden', 'denied'), { nonRetryable: true }],
  [
    new KubeError(429, 'TooManyRequests', 'later', 7),
    { nonRetryable: false, nextRetryDelay: 7000 },
  ],
  [new ProviderError('Refused', 'no such size'), { nonRetryable: true }],
  [new ProviderError('Transient', 'busy', 3), { nonRetryable: false, nextRetryDelay: 3000 }],
])('Temporal is told whether and when to try again after %s', async (error, advice) => {
  const failed = setUp().env.run(() => Promise.reject(error));
  await expect(failed).rejects.toMatchObject({ ...advice, message: error.message });
});

test('a poll that is not done yet is no error', async () => {
  const { env, entries, scrape } = setUp();
  const notYet = ApplicationFailure.create({ message: 'Still listed', category: 'BENIGN' });
  await expect(env.run(() => Promise.reject(notYet))).rejects.toBe(notYet);
  expect(entries()).toEqual([]);
  expect(await scrape()).toContain('result="requeue"} 1');
});

test('no activity starts while the replica may not act', async () => {
  const { env, log, entries } = setUp(() => false);
  await expect(env.run(async () => log.info('Acted'))).rejects.toMatchObject({ type: 'NotLeader' });
  expect(entries().map(({ msg }) => msg)).not.toContain('Acted');
});
