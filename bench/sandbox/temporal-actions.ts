// What a Temporal server has seen of the things that Temporal Cloud bills.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { optionalTsToMs, optionalTsToDate } from '@temporalio/common';
import { LOOPBACK } from '../../programs/ports.js';
import type { Sandbox } from '../../sandbox/sandbox.js';

/** Counts by the server's name for each kind of action. */
export type Actions = Map<string, number>;

export interface LongWaits {
  /** The duration of each timer. */
  timers: number[];
  activities: number;
}

/** The server's own `action` counter, since it started. */
export async function countActions({ logDir }: Sandbox): Promise<Actions> {
  const log = await readFile(join(logDir, 'temporal.log'), 'utf8');
  const [, port] = /Metrics: +http:\/\/[^:]+:(\d+)/.exec(log) ?? [];
  if (!port) throw new Error("Temporal's log does not name its metrics port");
  const text = await (await fetch(`http://${LOOPBACK}:${port}/metrics`)).text();
  const actions: Actions = new Map();
  for (const [, labels = '', count] of text.matchAll(/^action(?:_total)?\{(.*)\} (\S+)$/gm)) {
    const [, kind = ''] = /action_type="([^"]*)"/.exec(labels) ?? [];
    // The local activities of one workflow task are billed as one, which `BatchMarkers` counts.
    if (!labels.includes('namespace="default"') || kind.includes('RecordMarker')) continue;
    actions.set(kind, (actions.get(kind) ?? 0) + Number(count));
  }
  if (actions.size === 0) throw new Error("Temporal's metrics have no `action` counter");
  return actions;
}

/** The timers and activities that began before `since` and have still not ended. */
export async function findLongWaits(sandbox: Sandbox, since: Date): Promise<LongWaits> {
  const connection = await Connection.connect({ address: sandbox.temporalAddress });
  const { workflow } = new Client({ connection });
  const waits: LongWaits = { timers: [], activities: 0 };
  try {
    for await (const { workflowId } of workflow.list({ query: "ExecutionStatus = 'Running'" })) {
      const handle = workflow.getHandle(workflowId);
      const timers = new Map<unknown, number>();
      for (const event of (await handle.fetchHistory()).events ?? []) {
        const started = event.timerStartedEventAttributes;
        const ended = event.timerFiredEventAttributes ?? event.timerCanceledEventAttributes;
        if (started && (optionalTsToDate(event.eventTime) ?? since) < since) {
          timers.set(started.timerId, optionalTsToMs(started.startToFireTimeout) ?? Infinity);
        }
        if (ended) timers.delete(ended.timerId);
      }
      waits.timers.push(...timers.values());
      for (const { scheduledTime } of (await handle.describe()).raw.pendingActivities ?? []) {
        if ((optionalTsToDate(scheduledTime) ?? since) < since) waits.activities++;
      }
    }
    return waits;
  } finally {
    await connection.close();
  }
}
