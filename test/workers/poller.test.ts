import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { until } from '../../sandbox/until.js';
import { Poller } from '../../workers/poller.js';
import { recordingLogger } from '../support/logs.js';

let term: AbortController;
beforeEach(() => void (term = new AbortController()));
afterEach(() => term.abort());

function pollerOf(options) {
  const { log, lines } = recordingLogger();
  const metrics = createMetrics();
  const polled = [];
  const poller = new Poller({
    type: 'watermark',
    until: term.signal,
    exists: () => true,
    log,
    metrics,
    poll: (key) => (polled.push(key), key === 'hung' ? new Promise(() => {}) : Promise.resolve()),
    ...options,
  });
  const count = (key) => polled.filter((each) => each === key).length;
  return { poller, count, lines, metrics };
}

test('a poll that hangs is logged, counted and tried again, and delays no other key', async () => {
  const { poller, count, lines, metrics } = pollerOf({ period: 1, timeout: 100 });
  poller.add('hung');
  poller.add('healthy');
  await until('a second try', () => count('hung') >= 2);
  expect(count('healthy')).toBeGreaterThan(count('hung'));
  expect(lines[0]).toContain('A periodic check failed: it took over');
  expect((await metrics.controllerReconcileErrorsTotal.get()).values).toMatchObject([
    { labels: { controller: 'watermark', error_type: 'TimeoutError' } },
  ]);
});

test('a wake during a poll is not lost, and adding a key again does not poll it', async () => {
  const { poller, count } = pollerOf({ period: 3_600_000 });
  for (const key of ['added', 'added', 'woken']) poller.add(key);
  poller.wake('woken');
  await until('a second poll', () => count('woken') === 2);
  expect(count('added')).toBe(1);
});

test('a key is no longer polled once it is gone, and none once the term has ended', async () => {
  const keys = new Set(['kept', 'gone']);
  const { poller, count } = pollerOf({ period: 1, exists: (key) => keys.has(key) });
  keys.forEach((key) => poller.add(key));
  keys.delete('gone');
  await until('more polls of the other', () => count('kept') > 3);
  term.abort();
  poller.add('gone');
  keys.add('late');
  poller.add('late');
  expect([count('gone'), count('late')]).toEqual([1, 0]);
});
