// The real workflows on a real Temporal, with the activities that a test gives them.
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime } from '@temporalio/worker';
import { findPrograms } from '../../programs/find.js';
import { startTemporalServer } from '../../programs/temporal-server.js';
import { quickTemporalLauncher } from './quick-temporal.js';
import { SharedWorker } from './shared-worker.js';

const SETTINGS = [
  // By default no timer fires in less than a second.
  'history.timerProcessorMaxTimeShift="100ms"',
  // By default each task queue has four partitions to load and to poll.
  'matching.numTaskqueueReadPartitions=1',
  'matching.numTaskqueueWritePartitions=1',
];

/** One server for a file. `start` runs a workflow, on its own task queue, until its test ends. */
export function useWorkflows() {
  let server, connection, client;
  const workers: SharedWorker[] = [];
  const cleanUps = [];

  beforeAll(async () => {
    Runtime.install({ logger: new DefaultLogger('ERROR', () => {}) });
    const { temporal: program } = await findPrograms(['temporal']);
    const extraArgs = SETTINGS.map((setting) => `--dynamic-config-value=${setting}`);
    server = await startTemporalServer({
      program,
      launcher: await quickTemporalLauncher(),
      extraArgs,
    });
    connection = await NativeConnection.connect({ address: server.address });
    client = new Client({ connection: await Connection.connect({ address: server.address }) });
  });
  afterEach(async () => {
    for (const cleanUp of cleanUps.splice(0)) await cleanUp();
  });
  afterAll(async () => {
    await Promise.all(workers.map((worker) => worker.stop()));
    await Promise.all([connection?.close(), client?.connection.close()]);
    await server?.stop();
  });

  async function workerWith(activities) {
    const free = workers.find((worker) => !worker.activities);
    if (free) return Object.assign(free, { activities });
    const worker = Object.assign(new SharedWorker(), { activities });
    await worker.start(connection);
    workers.push(worker);
    return worker;
  }

  async function startAs(workflowId, type, args, activities) {
    const worker = await workerWith(activities);
    const { taskQueue } = worker;
    const handle = await client.workflow.start(type, { workflowId, taskQueue, args });
    cleanUps.push(() => worker.release(handle));
    return handle;
  }

  return {
    client: () => client,
    start: (type, activities, ...args) => startAs(type, type, args, activities),
    startAs,
  };
}
