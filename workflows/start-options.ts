// How our workflows are started, whether by the leader or by another workflow.
import { escapeMarkdown } from '../core/text.js';

/** A workflow whose step has failed for good starts again, and reads its resource afresh. */
export const RESTART = { initialInterval: '1s', maximumInterval: '30s' } as const;

/** Temporal's default is 3, so these tasks go behind those of the workflows that decide. */
export const LOW_PRIORITY = { priorityKey: 4 };

/** Temporal refuses a summary of over 400 bytes. */
const LONGEST_SUMMARY = 190;

/** The one line that the Temporal UI shows for a workflow or an activity. */
export function toSummary(text: string): string {
  return escapeMarkdown(text).slice(0, LONGEST_SUMMARY);
}

export function describeMachine(size: string, boughtFor: string | undefined): string {
  return `A machine of size ${size}${boughtFor ? `, ${boughtFor}` : ''}`;
}
