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

/** False for a run that no worker has executed yet, which any release can therefore take. */
export async function hasBegun(
  client: Client,
  workflowId: string,
  runId: string,
): Promise<boolean> {
  const { events } = await client.workflow.getHandle(workflowId, runId).fetchHistory();
  return events?.some((event) => event.workflowTaskCompletedEventAttributes) ?? false;
}

function decode(payload: Payload): unknown {
  try {
    return defaultPayloadConverter.fromPayload(payload);
  } catch {
    return UNDECODABLE;
  }
}
