import { MINUTE, SECOND } from '../time.js';

/** The worker's deadlines, in milliseconds. */
export interface Timings {
  syncPeriod: number;
  provisionTimeout: number;
  joinTimeout: number;
  unclearAddTimeout: number;
  /** 0 keeps failed records for ever. */
  failedVpsienodeTtl: number;
  /** 0 turns holding off. */
  holdTimeout: number;
  drainSettle: number;
  detachTimeout: number;
  sweepPeriod: number;
}

/** The worker waits for this much quiet before it decides, so that a burst is planned as one. */
export const QUIET_PERIOD = SECOND / 2;

export const DEFAULT_TIMINGS = {
  failedVpsienodeTtl: 30 * MINUTE,
  holdTimeout: 30 * SECOND,
  drainSettle: 5 * SECOND,
} satisfies Partial<Timings>;
