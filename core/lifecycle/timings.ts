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
