// Today's worker starts on all that a release left behind: its resources, its machines, and its
// embedded database, with the workflows that were running.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { startSandbox } from '../support/sandbox.js';
import { HISTORY_FORMAT } from '../../workflows/history-format.js';
import { runCli } from '../support/cli.js';
import { RELEASES, runsOf, unpackDatabase } from '../support/releases.js';
import { restoreRelease } from '../support/restore-release.js';
import { describeOnFailure, GROUPS, PODS, RECORDS, Stage, until } from '../support/stage.js';

describe.each(RELEASES)('the upgrade from %s', (release) => {
  const runs = runsOf(release);
  let sandbox, before, worker, temporal, dataDir;

  const recordsOf = async (group) =>
    (await sandbox.api.list(RECORDS)).filter(({ spec }) => spec.nodeGroupName === group);
  const stored = (group) => before.resources.find(({ spec }) => spec.nodeGroupName === group);
  const untilPhase = (group, phase) =>
    until(`${group} to be ${phase}`, async () =>
      (await recordsOf(group)).find(({ status }) => status?.phase === phase),
    );
  const untilEmpty = (group) =>
    until(`${group} to be empty`, async () => (await recordsOf(group)).length === 0);
  const specOf = async (group) => (await sandbox.api.get(`${GROUPS}/${group}`)).spec;
  const byApi = (entries) => entries.filter(({ by }) => by === 'api');

  beforeAll(async () => {
    sandbox = await startSandbox({
      worker: false,
      gke: true,
      stateMonitor: true,
      externalMetrics: true,
      watermark: true,
    });
    describeOnFailure(Object.assign(new Stage([]), { sandbox }));
    await sandbox.temporalServer.stop();
    before = await restoreRelease(sandbox, release);
    for (const { metadata } of before.nodes) {
      const isJoining = metadata.name === stored('joining').status.nodeName;
      const isStopped = [stored('deleting'), stored('terminating')].some(
        ({ status }) => status.nodeName === metadata.name,
      );
      if (!isJoining && !isStopped) await sandbox.kubelets.restartNode(metadata.name);
    }
    dataDir = join(sandbox.stateDir, 'released');
    await unpackDatabase(release, dataDir);
    const flags = [`--temporal-data-dir=${dataDir}`, '--temporal-port=0', '--temporal-ui-port=0'];
    worker = await sandbox.startWorker([...flags, '--drain-settle=300ms'], {
      embeddedTemporal: true,
    });
    const [, address] = await until('the embedded Temporal', () =>
      /"address":"([^"]+)".*"Polling Temporal"/.exec(worker.logs()),
    );
    temporal = new Client({ connection: await Connection.connect({ address }) });
  });

  afterAll(async () => {
    await temporal?.connection.close();
    await sandbox?.stop();
  });

  test('starts every running workflow again, and leaves every old history readable', async () => {
    for (const { workflowId, runId, type, status, history } of runs) {
      if (status === 'RUNNING' && type !== 'clusterClaim') {
        await until(`a new run of ${workflowId}`, async () => {
          const { memo } = await temporal.workflow.getHandle(workflowId).describe();
          return memo?.historyFormat === HISTORY_FORMAT && memo.replacesRun === runId;
        });
      }
      const { events } = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
      // The last event may be a task that was yet to be tried again, which Temporal does not store.
      const ids = history.events.slice(0, -1).map(({ taskId }) => taskId);
      expect(events.slice(0, ids.length).map(({ taskId }) => String(taskId))).toEqual(ids);
    }
    const closed = runs.find(({ status }) => status === 'COMPLETED');
    const result = await temporal.workflow.getHandle(closed.workflowId, closed.runId).result();
    expect(result).toMatchObject({ code: 'Resized' });
  });

  test('applies the signals that were waiting, in order, and none that was refused', async () => {
    await until('the signals to be applied', async () => {
      const watermark = await sandbox.kubectl(
        'get',
        'wpa/web',
        '-o',
        'jsonpath={.status.conditions[?(@.type=="Paused")].status}',
      );
      const [paused, failed] = [await specOf('paused'), await specOf('failed')];
      return paused.maxNodes === 7 && failed.paused && watermark === 'False';
    });
    // An update is answered only after every command before it.
    const pinned = temporal.workflow.getHandle('nodegroup/default/pinned');
    await pinned.executeUpdate('resume');
    expect(await specOf('pinned')).toMatchObject({ replicas: 1, maxNodes: 6 });
    expect(await specOf('paused')).toMatchObject({ paused: true, minNodes: 2, maxNodes: 7 });
  });

  test('takes each machine on from its phase, under its old record', async () => {
    const { vpsie, kubelets, api } = sandbox;
    vpsie.arrive(before.machines.find(({ joined }) => !joined).identifier);
    await kubelets.restartNode(stored('joining').status.nodeName);
    for (const group of ['pending', 'provisioning', 'provisioned', 'joining']) {
      const record = await untilPhase(group, 'Ready');
      expect(record.metadata.uid).toBe(stored(group).metadata.uid);
      expect(record.status.unproven).toBeFalsy();
    }

    await api.delete(`${PODS}/slow`, { gracePeriodSeconds: 0 });
    await untilEmpty('terminating');
    const going = before.machines.find(({ deleting }) => deleting);
    vpsie.cloud.machines.splice(vpsie.cloud.machines.indexOf(going), 1);
    await untilEmpty('deleting');
  });

  test('buys and deletes only what the release had decided on', async () => {
    const { vpsie, gke } = sandbox;
    expect(byApi(vpsie.cloud.adds).map(({ sizeId }) => String(sizeId))).toEqual([
      stored('pending').spec.instanceType,
    ]);
    expect(byApi(vpsie.cloud.deletes).map(({ nodeName }) => nodeName)).toEqual([
      stored('terminating').status.nodeName,
    ]);
    const writes = gke.requests.filter(
      ({ method, route }) => method !== 'GET' && !/^(token|list|wait|test)/.test(route),
    );
    expect(writes).toEqual([]);
    for (const group of ['paused', 'pinned', 'google', 'failed']) {
      const { metadata, status } = stored(group);
      expect(await recordsOf(group)).toMatchObject([
        { metadata: { uid: metadata.uid }, status: { phase: status.phase } },
      ]);
    }
    expect((await readdir(dataDir)).filter((name) => name.startsWith('damaged'))).toEqual([]);
    expect(worker.logs()).not.toMatch(/"level":"(error|fatal)"|nondeterminism/i);
  });

  test("history tells of the release's machines, across its runs and ours", async () => {
    const args = ['history', '--since', '2020-01-01', '-o', 'json', '--kubeconfig'];
    const { events } = JSON.parse((await runCli([...args, sandbox.kubeconfig])).stdout);
    const storyOf = (group) =>
      events.filter(({ nodeGroup }) => nodeGroup === `default/${group}`).map(({ type }) => type);
    expect(storyOf('terminating')).toEqual(['Bought', 'Removed']);
    expect(storyOf('pending')).toEqual(['Bought']);
  });

  test('can still delete the machines that the release bought', async () => {
    await sandbox.api.delete(`${GROUPS}/pinned`);
    await sandbox.api.delete(`${GROUPS}/google`);
    await untilEmpty('pinned');
    await untilEmpty('google');
    const billed = [...sandbox.vpsie.billed(), ...sandbox.gke.billed()].map(({ id }) => id);
    expect(billed).not.toContain(stored('pinned').spec.vpsieNodeIdentifier);
    expect(billed).not.toContain(stored('google').status.nodeName);
  });
});
