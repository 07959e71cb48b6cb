// The Markdown that the Temporal UI shows under User Metadata. It is not kept in the history.
import { workflowInfo } from '@temporalio/workflow';
import { toTimestamp } from '../core/time.js';
import { plain } from './display.js';

/** What has happened lately, oldest first. It is plain data, so that the next run can take it over. */
export type RecentLog = { at: number; text: string }[];

const LOG_LENGTH = 10;

/** Adds a line, unless the last one says the same. */
export function appendToLog(log: RecentLog, text: string): void {
  if (log.at(-1)?.text === text) return;
  log.push({ at: Date.now(), text });
  log.splice(0, log.length - LOG_LENGTH);
}

export function formatLog(log: RecentLog, title = 'Lately'): string {
  const lines = log.map(({ at, text }) => `- \`${clock(at).slice(5, -4)}\` ${inLine(text)}`);
  return [`**${title}** (UTC)`, ...lines].join('\n');
}

export function clock(time: number): string {
  return `${toTimestamp(time).slice(0, 19).replace('T', ' ')} UTC`;
}

/** Keeps the text on one line, since a line break would end a Markdown list item. */
export function inLine(text: string): string {
  return plain(text).replace(/\s+/g, ' ');
}

export function linkTo(workflowId: string, text: string): string {
  const [namespace, id] = [workflowInfo().namespace, workflowId].map(encodeURIComponent);
  return `[${plain(text)}](/namespaces/${namespace}/workflows/${id})`;
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
