// Reads a run's signals, updates and activities from its history, without running its code.
import { defaultPayloadConverter, type Payload } from '@temporalio/common';
import type { Client, WorkflowHandle } from '@temporalio/client';
import { UNDECODABLE } from '../../core/json.js';

export type History = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>;

interface RunStart {
  args: unknown[];
  memo: Record<string, unknown>;
  /** The first of the runs that continue-as-new has linked to this one. */
  firstRunId: string;
  isContinued: boolean;
}

export function startOf({ events }: History): RunStart {
  const started = events?.[0]?.workflowExecutionStartedEventAttributes;
  const memo = Object.entries(started?.memo?.fields ?? {});
  return {
    args: started?.input?.payloads?.map(decode) ?? [],
    memo: Object.fromEntries(memo.map(([key, value]) => [key, decode(value)])),
    firstRunId: started?.firstExecutionRunId ?? '',
    isContinued: Boolean(started?.continuedExecutionRunId),
  };
}

/** The signals and the accepted updates, in order of arrival. */
export function messagesIn({ events }: History): { name: string; payload?: unknown }[] {
  return (events ?? []).flatMap((event) => {
    const signal = event.workflowExecutionSignaledEventAttributes;
    const update = event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest?.input;
    const name = signal?.signalName ?? update?.name;
    const payload = (signal?.input ?? update?.args)?.payloads?.[0];
    return name ? { name, payload: payload && decode(payload) } : [];
  });
}

/** How many activities of this type have succeeded, local ones included. */
export function countCompleted({ events }: History, activityType: string): number {
  const scheduled = new Set<string>();
  let count = 0;
  for (const event of events ?? []) {
    const completed = event.activityTaskCompletedEventAttributes;
    const marker = event.markerRecordedEventAttributes;
    const markerData = marker?.details?.data?.payloads?.[0];
    const local = markerData && (decode(markerData) as { activity_type?: string });
    if (event.activityTaskScheduledEventAttributes?.activityType?.name === activityType) {
      scheduled.add(String(event.eventId));
    }
    if (completed && scheduled.has(String(completed.scheduledEventId))) count++;
    if (local?.activity_type === activityType && !marker?.failure) count++;
  }
  return count;
}

/** What each activity that succeeded has returned, local ones included, in order. */
export function activityResults({ events }: History): { at: number; result: unknown }[] {
  return (events ?? []).flatMap((event) => {
    const remote = event.activityTaskCompletedEventAttributes?.result;
    const payload = (remote ?? event.markerRecordedEventAttributes?.details?.result)?.payloads?.[0];
    return payload ? { at: millisecondsOf(event.eventTime), result: decode(payload) } : [];
  });
}

/** Undefined unless the run ended by returning. */
export function completedAt({ events }: History): number | undefined {
  const last = events?.at(-1);
  return last?.workflowExecutionCompletedEventAttributes
    ? millisecondsOf(last.eventTime)
    : undefined;
}

/** False for a run that no worker has executed yet, which any release can therefore take. */
export async function hasBegun(
  client: Client,
  workflowId: string,
  runId: string,
): Promise<boolean> {
  const { events } = await client.workflow.getHandle(workflowId, runId).fetchHistory();
  return events?.some((event) => event.workflowTaskCompletedEventAttributes) ?? false;
}

/** Takes a timestamp or a duration of Temporal's API. */
export function millisecondsOf(time?: { seconds?: unknown; nanos?: number | null } | null): number {
  return Number(time?.seconds ?? 0) * 1000 + Math.floor((time?.nanos ?? 0) / 1e6);
}

function decode(payload: Payload): unknown {
  try {
    return defaultPayloadConverter.fromPayload(payload);
  } catch {
    return UNDECODABLE;
  }
}
