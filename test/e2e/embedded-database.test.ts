// The real Temporal server on databases in every state.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { connectTemporal } from '../../adapters/temporal/client.js';
import { startEmbeddedServer } from '../../adapters/temporal/embedded-server.js';
import { deleteOldestRuns } from '../../adapters/temporal/history-limit.js';
import { CLAIM_WORKFLOW_ID } from '../../adapters/temporal/namespace.js';
import { HOUR } from '../../core/time.js';
import { findPrograms } from '../../programs/find.js';
import { until } from '../../sandbox/until.js';
import { soundDatabase, withoutTable, withRuinedTable } from '../support/databases.js';
import { recordingLogger } from '../support/logs.js';

let program: string;
let dir: string;
let cleanUps: (() => unknown)[];

beforeAll(async () => ({ temporal: program } = await findPrograms(['temporal'])));
beforeEach(async () => {
  dir = await mkdtemp(join(tmpdir(), 'embedded-'));
  cleanUps = [() => rm(dir, { recursive: true })];
});
afterEach(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

const store = (content, name = 'temporal.db') => writeFile(join(dir, name), content);
const copies = async () => (await readdir(dir)).filter((name) => name.startsWith('damaged-'));

async function start(options = {}) {
  const server = await startEmbeddedServer({ program, ...options }, dir, recordingLogger().log);
  const client = await connectTemporal({ address: server.address, namespace: 'default' });
  cleanUps.push(server.stop, () => client.connection.close());
  return client;
}

test.each([
  ['is garbage', () => randomBytes(9000)],
  ['is empty', () => Buffer.alloc(0)],
  ['is cut short', () => soundDatabase().subarray(0, 100_000)],
  ['has half of a schema', () => withoutTable(soundDatabase(), 'cluster_metadata_info')],
  ['has a corrupt page', () => withRuinedTable(soundDatabase(), 'namespaces')],
  // SQLite calls a database with this format version read-only, and not corrupt.
  ['fails in unknown words', () => soundDatabase().fill(3, 18, 19)],
])('a database that %s is set aside, and a new one is made', async (_, damaged) => {
  const content = damaged();
  await store(content);
  const client = await start();
  expect(await client.workflow.count()).toMatchObject({ count: 0 });
  const [copy, ...others] = await copies();
  expect(others).toEqual([]);
  const kept = await readFile(join(dir, copy, 'temporal.db'));
  expect(kept.length).toBeGreaterThanOrEqual(content.length);
});

test('a sound database outlives a port in use, a server that fails once, and a bad log', async () => {
  await store(soundDatabase());
  await store(randomBytes(50_000), 'temporal.db-wal');
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  cleanUps.push(() => listener.close());
  await expect(start({ port: listener.address().port })).rejects.toThrow(/in use|can't set/);

  const flaky = join(dir, 'flaky');
  const script = `#!/bin/sh\nmkdir "$0.ran" 2>/dev/null && exit 1\nexec "${program}" "$@"\n`;
  await writeFile(flaky, script, { mode: 0o700 });
  const client = await start({ program: flaky });
  expect(await client.workflow.getHandle(CLAIM_WORKFLOW_ID).describe()).toMatchObject({
    status: { name: 'RUNNING' },
  });
  expect(await copies()).toEqual([]);
});

test('room is made by deleting the oldest closed runs, and never an open one', async () => {
  const client = await start();
  const run = (workflowId) => client.workflow.start('any', { workflowId, taskQueue: 'unpolled' });
  const untilListed = (expected: string) =>
    until(expected, async () => {
      const runs = [];
      for await (const { workflowId, status } of client.workflow.list()) {
        runs.push(`${workflowId} ${status.name}`);
      }
      return runs.sort().join() === expected;
    });
  const older = await run('older');
  const newer = await run('newer');
  await run('open');
  await older.terminate();
  await untilListed('newer RUNNING,older TERMINATED,open RUNNING');
  const between = Date.now() + 1;
  await until('the clock to move on', () => Date.now() > between);
  await newer.terminate();
  await untilListed('newer TERMINATED,older TERMINATED,open RUNNING');

  // The server takes half a minute to drop a run that has only just closed, so the calls are read.
  const deletions = jest.spyOn(client.workflowService, 'deleteWorkflowExecution');
  const deleted = () => deletions.mock.calls.map(([call]) => call.workflowExecution.workflowId);
  await deleteOldestRuns(client, between + 48 * HOUR);
  expect(deleted()).toEqual(['older']);
  await deleteOldestRuns(client, between + 1000 * HOUR);
  expect(new Set(deleted())).toEqual(new Set(['older', 'newer']));
});
