// The workflows that scale workloads or ask room for them, on a real Temporal, with fake activities.
import { ApplicationFailure } from '@temporalio/common';
import { handoverOf } from '../../activities/handover.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { until } from '../../sandbox/until.js';
import { createPublisher } from '../../workers/external-metrics/publisher.js';
import { requestStatusQuery } from '../../workflows/provisioning-requests/provisioning-request.js';
import { monitorStatusQuery } from '../../workflows/state-monitor/state-monitor.js';
import {
  pauseWatermarkSignal,
  pauseWatermarkUpdate,
  resumeWatermarkSignal,
  resumeWatermarkUpdate,
} from '../../workflows/watermark/pauses.js';
import { watermarkStatusQuery } from '../../workflows/watermark/watermark.js';
import { useWorkflows } from '../support/workflows.js';

const workflows = useWorkflows();
const refused = () => ApplicationFailure.nonRetryable('denied by a policy');
const detailsOf = async (handle) =>
  (await handle.query('__temporal_workflow_metadata')).currentDetails ?? '';
const eventsOf = async (handle, attributes) =>
  (await handle.fetchHistory()).events.filter((event) => event[attributes]);

describe('watermark', () => {
  const ref = { namespace: 'shop', name: 'web', uid: 'first' };

  async function start(resource = {}) {
    const state = { replicas: 2, paused: false, edits: [], cycles: [], ...resource };
    const activities = {
      async reconcileWatermark({ uid }) {
        state.cycles.push(uid);
        const result = state.results?.shift();
        if (result instanceof Error) throw result;
        const { replicas, paused } = state;
        const report = { phase: 'Steady', replicas, paused, summary: `At ${replicas}` };
        return result ?? { outcome: 'done', report };
      },
      async setWatermarkPaused(_, paused) {
        if (state.isRefusing) throw refused();
        state.edits.push((state.paused = paused));
        return !state.isGone;
      },
    };
    const handle = await workflows.start('watermark', activities, ref);
    const untilReport = (fields) =>
      until(JSON.stringify(fields), async () => {
        // A query can fail while its run continues as new.
        const report = await handle.query(watermarkStatusQuery).catch(() => undefined);
        return report && Object.entries(fields).every(([key, value]) => report[key] === value);
      });
    return { state, handle, untilReport };
  }

  test('has a history entry for each change, and no timer or activity in between', async () => {
    const { state, handle, untilReport } = await start();
    await untilReport({ replicas: 2 });
    state.replicas = 3;
    await handle.signal('changed');
    await untilReport({ replicas: 3 });
    expect(await detailsOf(handle)).toBe('At 3');
    expect(await eventsOf(handle, 'markerRecordedEventAttributes')).toHaveLength(2);
    expect(await eventsOf(handle, 'timerStartedEventAttributes')).toEqual([]);
    expect(await eventsOf(handle, 'activityTaskScheduledEventAttributes')).toEqual([]);
  });

  test('applies signals and updates once each, in order of arrival', async () => {
    const { state, handle, untilReport } = await start();
    await handle.signal(pauseWatermarkSignal);
    await handle.signal(resumeWatermarkSignal);
    await handle.executeUpdate(pauseWatermarkUpdate);
    expect(state.edits).toEqual([true, false, true]);
    await untilReport({ paused: true });
    expect(handoverOf(await handle.fetchHistory()).unapplied).toEqual([]);
  });

  test('keeps the order of the commands that arrive before its first task', async () => {
    const { state, handle } = await start();
    const { taskQueue } = await handle.describe();
    const options = { workflowId: 'delayed', taskQueue, args: [ref], startDelay: '2s' };
    const delayed = await workflows.client().workflow.start('watermark', options);
    for (const name of ['resume', 'unknown', 'pause']) await delayed.signal(name);
    await until('both edits', () => state.edits.length === 2);
    await delayed.terminate();
    expect(state.edits).toEqual([false, true]);
  });

  test('keeps a pause whose step fails for good, and scales nothing until it is applied', async () => {
    const { state, handle, untilReport } = await start({ isRefusing: true });
    await untilReport({ paused: false });
    await expect(handle.executeUpdate(pauseWatermarkUpdate)).rejects.toMatchObject({
      cause: { message: expect.stringContaining('will be tried again') },
    });
    await expect(handle.executeUpdate(resumeWatermarkUpdate)).rejects.toThrow();
    expect(await eventsOf(handle, 'workflowExecutionUpdateAcceptedEventAttributes')).toHaveLength(
      1,
    );
    expect(await detailsOf(handle)).toContain('A pause or resume failed');
    expect(await eventsOf(handle, 'timerStartedEventAttributes')).toHaveLength(1);
    expect(handoverOf(await handle.fetchHistory()).unapplied).toEqual([{ name: 'pause' }]);
    expect(state.cycles).toHaveLength(1);

    state.isRefusing = false;
    await handle.signal('changed');
    await untilReport({ paused: true });
    expect(state.edits).toEqual([true]);
  });

  test('hands a pause that is still refused to its next run', async () => {
    const { state, handle, untilReport } = await start({ isRefusing: true });
    await handle.signal(pauseWatermarkSignal);
    await until('the refusal', async () => (await detailsOf(handle)).includes('failed'));
    // Signals that nothing handles lengthen the history at the least cost.
    while ((await handle.describe()).historyLength <= 1000) {
      await Promise.all(Array.from({ length: 50 }, () => handle.signal('filler')));
    }
    await handle.signal('changed');
    await until('a new run', async () => {
      return (await handle.describe()).runId !== handle.firstExecutionRunId;
    });
    state.isRefusing = false;
    await handle.signal('changed');
    await untilReport({ paused: true });
    expect(state.edits).toEqual([true]);
  });

  test('shows a cycle that fails for good, and still takes a pause', async () => {
    const { handle, untilReport } = await start({ results: [refused()] });
    await until('the failure', async () => (await detailsOf(handle)).includes('last cycle failed'));
    await handle.executeUpdate(pauseWatermarkUpdate);
    await untilReport({ paused: true });
    expect((await handle.describe()).runId).toBe(handle.firstExecutionRunId);
  });

  test('runs the cycle again by itself after a conflict', async () => {
    const { state, untilReport } = await start({ results: [{ outcome: 'conflict' }] });
    await untilReport({ replicas: 2 });
    expect(state.cycles).toHaveLength(2);
  });

  test('follows a resource that is recreated, and ends with one that is gone', async () => {
    const recreated = { ...ref, uid: 'second' };
    const { state, handle, untilReport } = await start({
      results: [{ outcome: 'gone', recreated }],
    });
    await untilReport({ replicas: 2 });
    expect(state.cycles).toEqual(['first', 'second']);

    Object.assign(state, { isGone: true, results: [{ outcome: 'gone' }] });
    await expect(handle.executeUpdate(pauseWatermarkUpdate)).rejects.toMatchObject({
      cause: { message: 'The resource is gone' },
    });
    await expect(handle.result()).resolves.toBeUndefined();
  });
});

test('stateMonitor sets a timer only for a deadline that its step names', async () => {
  let count = 0;
  const reconcileStateMonitor = async () => ({
    status: { phase: 'Ready', currentReplicas: ++count },
    summary: [],
    recheckAt: count === 1 ? Date.now() : undefined,
  });
  const handle = await workflows.start('stateMonitor', { reconcileStateMonitor }, { name: 'a' });
  await until('the second step', async () => {
    return (await handle.query(monitorStatusQuery))?.currentReplicas === 2;
  });
  expect(await eventsOf(handle, 'timerStartedEventAttributes')).toHaveLength(1);
});

test('externalMetrics is told each new summary once, and again after a Terminate', async () => {
  const term = new AbortController();
  const metrics = createMetrics();
  const temporal = workflows.client();
  const show = createPublisher({ temporal, until: term.signal, log: silentLogger(), metrics }, 20);
  const polls = async () => (await metrics.controllerReconcileTotal.get()).values[0]?.value ?? 0;
  async function untilMorePolls() {
    const before = await polls();
    await until('more polls', async () => (await polls()) > before + 3);
  }
  const untilShown = (handle, text) => until(text, async () => (await detailsOf(handle)) === text);
  try {
    const workflowId = 'external-metrics';
    const first = await workflows.startAs(workflowId, 'externalMetrics', [], {});
    await first.signal('summary', { not: 'text' });
    show('Serving 1 of 1');
    await untilShown(first, 'Serving 1 of 1');
    // A poll that began before the summary was shown may still send it once more.
    await untilMorePolls();
    const signals = await eventsOf(first, 'workflowExecutionSignaledEventAttributes');
    await untilMorePolls();
    expect(await eventsOf(first, 'workflowExecutionSignaledEventAttributes')).toEqual(signals);

    const { taskQueue } = await first.describe();
    await first.terminate();
    const second = await temporal.workflow.start('externalMetrics', { workflowId, taskQueue });
    await untilShown(second, 'Serving 1 of 1');
    await second.terminate();
  } finally {
    term.abort();
  }
});

describe('provisioningRequest', () => {
  const ref = { namespace: 'team', name: 'job', uid: 'first' };
  const view = (phase, message, wait = 3_600_000) => {
    return { phase, message, asksFor: 'Room for 2 pods', reviewAt: Date.now() + wait };
  };

  /** Each review gives the next of these results. */
  async function start(...results) {
    const reviewed = [];
    const reviewRequest = async ({ uid }) => results[reviewed.push(uid) - 1];
    const handle = await workflows.start('provisioningRequest', { reviewRequest }, ref);
    const untilPhase = (phase) =>
      until(phase, async () => (await handle.query(requestStatusQuery))?.phase === phase);
    return { handle, reviewed, untilPhase };
  }

  test('takes one step for each change, and tells its story', async () => {
    const { handle, reviewed, untilPhase } = await start(
      view('Waiting', 'No room *yet*.'),
      view('Booked', 'There is room.'),
      view('Consumed', 'They came.'),
    );
    await untilPhase('Waiting');
    await handle.signal('changed');
    await untilPhase('Booked');
    expect(await detailsOf(handle)).toMatch(
      /The room is kept until.*Waiting: No room \\\*yet\\\*.*Booked: There is room/s,
    );
    await handle.signal('changed');
    expect(await handle.result()).toBe('Its pods have their nodes.');
    expect(reviewed).toHaveLength(3);
    expect(await eventsOf(handle, 'timerStartedEventAttributes')).toHaveLength(2);
  });

  test('goes on from a booking that an earlier run made, and keeps its deadline with no signal', async () => {
    const { handle } = await start(view('Booked', 'There is room.', 0), view('Expired', ''));
    expect(await handle.result()).toContain('Its booking has expired');
  });

  test('serves a later request of the same name', async () => {
    const recreated = { ...ref, uid: 'second' };
    const { handle, reviewed } = await start({ phase: 'Deleted', recreated }, view('Failed', ''));
    expect(await handle.result()).toContain('It has failed');
    expect(reviewed).toEqual(['first', 'second']);
  });
});
