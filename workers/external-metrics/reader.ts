import { setTimeout as sleep } from 'node:timers/promises';
import type { Demand } from '../../adapters/external-metrics/demand.js';
import { storeKey, type MetricStore } from '../../adapters/external-metrics/store.js';
import { MetricError, type MetricReader } from '../../adapters/metrics-api/reader.js';
import { readingOf } from '../../core/external-metrics/entries.js';
import { identityOf } from '../../core/external-metrics/request.js';
import { SECOND } from '../../core/time.js';

/** The HPA controller asks as soon as an HPA exists, and after an error not for another 15 s. */
const WAIT = { forOwner: SECOND / 4, forValue: 3 * SECOND };
const POLL = 25;

/** Answers from this replica's watched copies, and so needs neither Temporal nor a source. */
export function createReader(demand: Demand, store: MetricStore): MetricReader {
  return async (request) => {
    const key = storeKey(identityOf(request));
    for (let waited = 0; ; waited += POLL) {
      const want = demand.wants().get(key);
      const reading = want && readingOf(want.query, store.get(key), Date.now());
      if (reading && 'error' in reading) throw new MetricError(503, reading.error);
      if (reading) return reading;
      if (!want && waited >= WAIT.forOwner) {
        throw new MetricError(
          404,
          `No autoscaler in ${request.namespace} has this metric and selector`,
        );
      }
      if (waited >= WAIT.forValue) throw new MetricError(503, 'The metric has no value yet');
      await sleep(POLL);
    }
  };
}
