import {
  condition,
  continueAsNew,
  defineSignal,
  setCurrentDetails,
  setHandler,
  upsertMemo,
} from '@temporalio/workflow';
import { digest } from '../../core/digest.js';
import { historyIsLong } from '../changes.js';
import { plain } from '../display.js';

/** Sent by the leader when a metric comes, goes, fails or recovers. */
export const metricSummarySignal = defineSignal<[summary: string]>('summary');

/** Shows the state of the external metrics, which the leader refreshes, and keeps their history. */
export async function externalMetrics(summary?: string): Promise<never> {
  function show(text: unknown): void {
    if (typeof text !== 'string') return;
    summary = text;
    setCurrentDetails(plain(text).replaceAll('\n', '\n\n'));
    // The leader reads this to learn what is shown. A query would do too, but each one is billed.
    upsertMemo({ summaryDigest: digest(text) });
  }
  show(summary);
  setHandler(metricSummarySignal, show, { description: 'Show this summary of the metrics' });
  await condition(historyIsLong);
  return continueAsNew<typeof externalMetrics>(summary);
}
