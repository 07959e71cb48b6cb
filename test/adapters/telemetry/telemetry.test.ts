import { setImmediate } from 'node:timers/promises';
import { withLogContext } from '../../../adapters/telemetry/logger.js';
import { createMetrics } from '../../../adapters/telemetry/metrics.js';
import { recordingLogger } from '../../support/logs.js';

test('a line has a level, an ISO time and the id of its own request', async () => {
  const { log, entries } = recordingLogger({ level: 'info' });
  const handle = (requestId: string) =>
    withLogContext({ requestId }, () => setImmediate().then(() => log.child({}).info(requestId)));
  await Promise.all([handle('a'), handle('b')]);
  log.debug('hidden');
  const time = expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/);
  expect(entries()).toEqual(
    ['a', 'b'].map((id) => ({ level: 'info', time, requestId: id, msg: id })),
  );
});

test('an error has its caller, stack and cause, and nothing that was hung on it', () => {
  const { log, entries, lines } = recordingLogger();
  const err = Object.assign(new Error('outer', { cause: new Error('inner') }), { key: 'hunter2' });
  log.error({ err, login: { clientSecret: 'hunter2' } }, 'Broke');
  expect(entries()[0]).toMatchObject({
    caller: expect.stringMatching(/^telemetry\/telemetry.test.ts:\d+$/),
    err: { stack: expect.stringContaining('telemetry.test.ts'), cause: { message: 'inner' } },
  });
  expect(lines.join()).not.toContain('hunter2');
});

test('the console format is a line for people', () => {
  const { log, lines } = recordingLogger({ format: 'console' });
  log.warn({ group: 'web' }, 'Full');
  expect(lines).toEqual([expect.stringMatching(/^\[\d{4}-.*Z\] .*WARN.*Full.*"group":"web".*\n$/)]);
});

test('gauges are refreshed for each scrape', async () => {
  const metrics = createMetrics();
  let pending = 0;
  metrics.onScrape(() => metrics.pendingPodsCurrent.set({ namespace: 'shop' }, ++pending));
  await metrics.scrape();
  expect(await metrics.scrape()).toContain(
    'vpsie_autoscaler_pending_pods_current{namespace="shop"} 2',
  );
});
