import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { historyFromJSON } from '@temporalio/common/proto-utils';
import { moment } from '../../cli/history/moment.js';
import { toText } from '../../cli/history/output.js';
import { logsIn } from '../../cli/history/read.js';
import { forwardTo, throughKubectl } from '../../cli/history/temporal.js';
import { parseSubject } from '../../cli/subject.js';
import { eventsOf } from '../../core/history/events.js';
import { HOUR } from '../../core/time.js';
import { runCli } from '../support/cli.js';
import { runsOf } from '../support/releases.js';

describe('the histories of release 0.1.0', () => {
  const runs = runsOf('0.1.0').filter(({ type }) => type === 'vpsieNode');
  const historyOf = (name) =>
    historyFromJSON(runs.find(({ workflowId }) => workflowId.includes(name)).history);
  const eventsIn = (...histories) => logsIn('node/default/a', histories).flatMap(eventsOf);

  test('each tells its machine’s story', () => {
    const stories = runs.map(({ workflowId, history }) => {
      const types = eventsIn(historyFromJSON(history)).map(({ type }) => type);
      return `${workflowId.split('/')[2].split('-')[0]}: ${types.join(' ')}`;
    });
    expect(stories).toEqual([
      'deleting: Bought Removing',
      'failed: NotDelivered',
      'google: Bought',
      'joining: Bought',
      'paused: Bought',
      'pending: Requested',
      'pinned: Bought Removed',
      'pinned: Bought',
      'provisioned: Bought',
      'provisioning: Requested',
      'terminating: Bought Removing',
    ]);
  });

  test('a removal is printed with its time, price and reason', () => {
    const events = eventsIn(historyOf('pinned-2368fe86'));
    const text = toText({ events, gaps: [], span: { since: 0, until: events[1].at } });
    expect(text).toMatch(/23:49:37Z +Bought +default\/pinned +\S+-8d00 +1 +\+20.00 +- +to reach/);
    expect(text).toMatch(/23:49:41Z +Removed .* -20.00 .*Resized: .*Asked by a change to the/);
    expect(text).toContain('Bought 1 machine, removed 1, and evicted 0 pods.');
  });

  test('runs that continue each other are one life, and a name that is used again is two', () => {
    const whole = historyOf('pinned-2368fe86');
    const halves = [whole.events.slice(0, 25), whole.events.slice(25)].map((events) => ({
      events,
    }));
    expect(eventsIn(halves[0], undefined, halves[1])).toEqual(eventsIn(whole));
    expect(logsIn('node/default/a', [whole, whole])).toHaveLength(2);
  });

  test('failed purchases in a row take one line', () => {
    const [failure] = eventsIn(historyOf('failed'));
    const text = toText({
      events: Array(13).fill(failure),
      gaps: [],
      span: { since: 0, until: 1 },
    });
    expect(text.match(/out of stock/g)).toHaveLength(1);
    expect(text).toContain('13 purchases brought no machine');
  });
});

describe('a time', () => {
  const now = Date.parse('2026-03-10T12:00:00Z');
  test.each([
    ['90m', now - 1.5 * HOUR],
    ['7d', now - 168 * HOUR],
    ['1d12h', now - 36 * HOUR],
    ['2026-03-01T02:00:00Z', Date.parse('2026-03-01T02:00:00Z')],
    ['2026-03-01 02:00 +01:00', Date.parse('2026-03-01T01:00:00Z')],
    ['2026-03-01T02:00', new Date(2026, 2, 1, 2).getTime()],
    ['2026-03-01', new Date(2026, 2, 1).getTime()],
  ])('%s', (text, expected) => expect(moment(text, now)).toBe(expected));

  test.each(['', '12', 'yesterday', '2026-02-30', '2026-03-01T25:00', '-1h'])(
    '"%s" is refused',
    (text) => expect(() => moment(text, now)).toThrow('Expected an age'),
  );
});

test.each([
  ['web', { kind: 'NodeGroup', name: 'web' }],
  ['shop/web', { kind: 'NodeGroup', namespace: 'shop', name: 'web' }],
  ['ng/shop/web', { kind: 'NodeGroup', namespace: 'shop', name: 'web' }],
  ['node worker-3', { kind: 'Node', name: 'worker-3' }],
  ['deployment.apps/web', { kind: 'Workload', workloadKind: 'Deployment', name: 'web' }],
  ['sts/shop/db', { kind: 'Workload', workloadKind: 'StatefulSet', namespace: 'shop', name: 'db' }],
])('the subject %s', (line, subject) => {
  expect(parseSubject(line.split(' '), undefined, 'explain')).toEqual(subject);
});

test.each([
  ['history --since 1h --until 2h', '--since must be earlier than --until'],
  ['history a/b/c/d', 'Cannot tell the history of "a/b/c/d"'],
  ['history deployment/shop/web -n other', 'name different namespaces'],
])('"%s" is refused', async (line, cause) => {
  const stderr = expect.stringContaining(cause);
  expect(await runCli(line.split(' '))).toEqual({ status: 2, stdout: '', stderr });
});

describe("the way to the worker's Temporal", () => {
  const status = (address, more) => ({
    host: 'worker-0',
    podNamespace: 'ops',
    temporal: { address },
    ...more,
  });

  test.each([
    ['127.0.0.1:7233', { namespace: 'ops', target: 'pod/worker-0', port: '7233' }],
    ['temporal:7233', { namespace: 'ops', target: 'service/temporal', port: '7233' }],
    ['front.db.svc.cluster.local:7', { namespace: 'db', target: 'service/front', port: '7' }],
    ['temporal.example.com:7233', undefined],
  ])('%s', (address, forward) => expect(forwardTo(status(address), 'laptop')).toEqual(forward));

  test("another host's loopback is never taken for ours", () => {
    const local = status('127.0.0.1:7233', { podNamespace: undefined });
    expect(forwardTo(local, 'worker-0')).toBeUndefined();
    expect(() => forwardTo(local, 'laptop')).toThrow("only on the worker's own host, worker-0");
  });

  describe('through kubectl', () => {
    const path = process.env.PATH;
    const dir = mkdtempSync(join(tmpdir(), 'kubectl-'));
    afterAll(() => {
      process.env.PATH = path;
      rmSync(dir, { recursive: true });
    });

    function forward(script) {
      writeFileSync(join(dir, 'kubectl'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
      process.env.PATH = `${dir}:${path}`;
      const command = { opts: () => ({ context: 'prod' }) };
      const target = { namespace: 'ops', target: 'pod/worker-0', port: '7233' };
      return throughKubectl(target, command, async (address) => address);
    }

    test('it is the port that kubectl has opened', async () => {
      const script = 'echo "Forwarding from 127.0.0.1:40123 -> 7233"; exec sleep 60';
      expect(await forward(script)).toBe('127.0.0.1:40123');
    });

    test("a failure has kubectl's words", async () => {
      await expect(forward('echo "no: $*" >&2; exit 1')).rejects.toThrow(
        'no: port-forward --context=prod --namespace=ops --address=127.0.0.1 pod/worker-0 :7233',
      );
    });
  });
});
