import pLimit, { type LimitFunction } from 'p-limit';
import { groupBy } from '../../core/collections.js';
import { toBatches } from '../../core/external-metrics/datadog-query.js';
import type { Answer } from '../../core/external-metrics/query.js';
import { OUT_OF_TIME, type MetricSource, type Question } from '../external-metrics/source.js';
import type { DatadogApi } from './endpoint.js';

export interface Batching {
  chunkSize: number;
  maxParallelQueries: number;
}

/** Sends queries in batches, and keeps a bad one from spoiling its batch. */
export class DatadogSource implements MetricSource {
  readonly name = 'Datadog';
  private readonly limit: LimitFunction;

  constructor(
    private readonly api: DatadogApi,
    private readonly batching: Batching,
  ) {
    this.limit = pLimit(batching.maxParallelQueries);
  }

  async fetch(questions: Question[], signal: AbortSignal): Promise<Answer[]> {
    const alike = groupBy(questions, ({ window, suspect = false }) => `${window} ${suspect}`);
    // Suspects go last, so that they cannot use up the rate limit or the time of the others.
    const batches = [...alike.values()]
      .flatMap((group) => toBatches(group, this.batching.chunkSize))
      .sort(([a], [b]) => Number(a?.suspect ?? false) - Number(b?.suspect ?? false));
    const answers = (await Promise.all(batches.map((batch) => this.ask(batch, signal)))).flat();
    const byQuestion = new Map(batches.flat().map((question, index) => [question, answers[index]]));
    return questions.map((question) => byQuestion.get(question) ?? OUT_OF_TIME);
  }

  /** Datadog refuses a batch whole, so a refused one is halved until the culprits stand alone. */
  private async ask(batch: Question[], signal: AbortSignal): Promise<Answer[]> {
    const texts = batch.map(({ text }) => text);
    const window = batch[0]?.window ?? 0;
    const outcome = await this.limit(() =>
      signal.aborted ? undefined : this.api.query(texts, window, signal),
    );
    if (!outcome) return batch.map(() => OUT_OF_TIME);
    if (outcome.kind === 'answered') return outcome.answers;
    if (outcome.kind === 'failed') {
      return batch.map(() => ({ error: `Datadog could not be queried: ${outcome.message}` }));
    }
    if (batch.length === 1) {
      return [{ error: `Datadog refused the query: ${outcome.message}`, refused: true }];
    }
    const middle = Math.ceil(batch.length / 2);
    const halves = [batch.slice(0, middle), batch.slice(middle)];
    return (await Promise.all(halves.map((half) => this.ask(half, signal)))).flat();
  }
}
