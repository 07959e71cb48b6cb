// What a fault command asks of a running sandbox, and where the two find each other.
import { join } from 'node:path';

/** The faults that go on until they are ended. */
export type LastingFault = 'stock-out' | 'kill-node' | 'outage' | 'kill-worker';

export type FaultRequest =
  | { command: 'preempt'; node?: string; noticeMs: number }
  | { command: 'stock-out'; names: string[] }
  | { command: 'kill-node'; node?: string }
  | { command: 'outage' | 'kill-worker' }
  | { command: 'restore'; fault?: LastingFault };

/** The file, in a sandbox's state folder, that holds the URL at which it takes requests. */
export function urlFileIn(stateDir: string): string {
  return join(stateDir, 'faults-url');
}
