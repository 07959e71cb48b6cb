import pLimit, { type LimitFunction } from 'p-limit';
import { groupBy } from '../../core/collections.js';
import { toBatches } from '../../core/external-metrics/datadog-query.js';
import type { Answer } from '../../core/external-metrics/query.js';
import { OUT_OF_TIME } from '../external-metrics/source.js';
import type { FetchOptions, MetricSource, Question } from '../external-metrics/source.js';
import type { DatadogApi } from './endpoint.js';

export interface Batching {
  chunkSize: number;
  maxParallelQueries: number;
}

/** One call of `fetch`. */
interface Round extends FetchOptions {
  /** Datadog has answered at least one request in this call. */
  answered: boolean;
}

type Answers = (Answer | undefined)[];

/** Each split waits out a whole timeout. With six parts, two splits isolate one query in 35. */
const PARTS_AFTER_TIMEOUT = 6;

/** Sends queries in batches, and keeps a bad one from failing the rest of its batch. */
export class DatadogSource implements MetricSource {
  readonly name = 'Datadog';
  private readonly limit: LimitFunction;

  constructor(
    private readonly api: DatadogApi,
    private readonly batching: Batching,
  ) {
    this.limit = pLimit(batching.maxParallelQueries);
  }

  async fetch(questions: Question[], options: FetchOptions): Promise<Answers> {
    const byWindow = groupBy(questions, ({ window }) => window);
    const batches = [...byWindow.values()].flatMap((each) =>
      toBatches(each, this.batching.chunkSize),
    );
    const round = { ...options, answered: false };
    const answers = await this.askEach(batches, round, true);
    const byQuestion = new Map(batches.flat().map((question, index) => [question, answers[index]]));
    return questions.map((question) => byQuestion.get(question));
  }

  private async askEach(batches: Question[][], round: Round, whole = false): Promise<Answers> {
    return (await Promise.all(batches.map((batch) => this.ask(batch, round, whole)))).flat();
  }

  /** A batch is refused or times out as one, so it is split until each bad query is alone. */
  private async ask(batch: Question[], round: Round, whole: boolean): Promise<Answers> {
    const { signal, suspect } = round;
    const texts = batch.map(({ text }) => text);
    const window = batch[0]?.window ?? 0;
    const outcome = await this.limit(() =>
      signal.aborted
        ? undefined
        : this.api.query({ texts, window, suspect, isPart: !whole }, signal),
    );
    if (!outcome) return batch.map(() => OUT_OF_TIME);
    if (outcome.kind === 'skipped') return batch.map(() => undefined);
    if (outcome.kind === 'answered') {
      round.answered = true;
      return outcome.answers;
    }
    if (outcome.kind === 'refused') {
      if (batch.length > 1) return this.askEach(split(batch, 2), round);
      return [{ error: `Datadog refused the query: ${outcome.message}`, refused: true }];
    }
    // While nothing is answered Datadog itself is slow, and more requests would only spend the quota.
    const worthSplitting = batch.length > 1 && !signal.aborted && (whole || round.answered);
    if (outcome.timedOut && worthSplitting) {
      return this.askEach(split(batch, PARTS_AFTER_TIMEOUT), round);
    }
    const error = `Datadog could not be queried: ${outcome.message}`;
    return batch.map(() => ({ error, slow: outcome.timedOut }));
  }
}

function split(batch: Question[], parts: number): Question[][] {
  return toBatches(batch, Math.ceil(batch.length / parts));
}
