// Applies the effects that steer scale-in: the taint on nodes, and the deletion cost on pods.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { patchDeletionCost } from '../../../adapters/kubernetes/deletion-cost.js';
import { isRefused } from '../../../adapters/kubernetes/refusals.js';
import { keyOf } from '../../../core/api/names.js';
import { effectsOfKind } from '../../../core/decisions/effects.js';
import type { Effect, SetDeletionCost, SetScaleInTaint } from '../../../core/decisions/effects.js';
import { RETRY_PERIOD } from '../../../core/decisions/scale-up.js';
import { messageOf } from '../../../core/errors.js';
import { withScaleInTaint } from '../../../core/lifecycle/scale-in-taint.js';
import { isOurCost } from '../../../core/scale-down/deletion-costs.js';
import { MINUTE, SECOND } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { PodRefusals } from './pod-refusals.js';

type Kind = 'taint' | 'deletion_cost';
/** `skipped` means that no write was needed or allowed. */
type Result = 'written' | 'skipped' | 'gone' | 'conflict' | 'refused' | 'error';

interface Write {
  kind: Kind;
  /** The key of the node or the pod. */
  subject: string;
  /** It puts a mark on, as opposed to taking one off. */
  adds: boolean;
  send: () => Promise<Result>;
}

const PARALLEL_WRITES: Record<Kind, number> = { taint: 2, deletion_cost: 4 };
export const STEERING_CONNECTIONS = PARALLEL_WRITES.taint + PARALLEL_WRITES.deletion_cost;
/** A write that has not begun by then is left to a later decision. */
const BEGIN_WITHIN = 10 * SECOND;
const LONGEST_WAIT = SECOND;
const RETRY_AFTER: Partial<Record<Result, number>> = {
  conflict: RETRY_PERIOD,
  error: MINUTE,
  refused: 5 * MINUTE,
};

/** Steering only saves evictions, so no write of it may fail a decision or hold one up. */
export class SteeringWriter {
  readonly refusals: PodRefusals;
  private readonly limits = {
    taint: pLimit(PARALLEL_WRITES.taint),
    deletion_cost: pLimit(PARALLEL_WRITES.deletion_cost),
  };
  private readonly underWay = new Set<string>();
  /** Until when each subject is left alone after a write to it has failed. */
  private readonly retryAt = new Map<string, number>();
  /** A failure is logged only if the last write of its kind did not fail too. */
  private readonly failing = new Set<Kind>();

  constructor(private readonly dependencies: Dependencies) {
    this.refusals = new PodRefusals(dependencies);
  }

  get isBusy(): boolean {
    return this.underWay.size > 0;
  }

  /**
   * Resolves to the time at which to decide again, which is Infinity if nothing is left to write.
   * The writes that take longer than a moment carry on in the background.
   *
   * @param isUrgent The caller has a removal to request, and waits for no write.
   */
  async writeAll(effects: Effect[], isUrgent: boolean): Promise<number> {
    const { clock, stopSwitch } = this.dependencies;
    const now = clock.now();
    for (const [subject, at] of this.retryAt) if (at <= now) this.retryAt.delete(subject);
    const writes = [
      ...effectsOfKind(effects, 'SetScaleInTaint').map((effect) => this.taintWrite(effect)),
      ...effectsOfKind(effects, 'SetDeletionCost').map((effect) => this.costWrite(effect)),
    ];
    if (writes.length === 0) return Infinity;
    let reading: Promise<boolean> | undefined;
    const isStopped = async (): Promise<boolean> =>
      (await (reading ??= stopSwitch.isSet())) || stopSwitch.lastSeenSet;
    const written = Promise.all(writes.map((write) => this.enqueue(write, isStopped)));
    const later = now + RETRY_PERIOD;
    if (isUrgent) return later;
    const times = await Promise.race([written, sleep(LONGEST_WAIT, [later], { ref: false })]);
    return Math.min(...times);
  }

  /** Resolves to the time at which the write is worth another try, and never rejects. */
  private async enqueue(write: Write, isStopped: () => Promise<boolean>): Promise<number> {
    const { clock } = this.dependencies;
    const { kind, subject } = write;
    const queuedAt = clock.now();
    if (this.underWay.has(subject)) return queuedAt + RETRY_PERIOD;
    const retryAt = this.retryAt.get(subject);
    if (retryAt !== undefined) return retryAt;
    this.underWay.add(subject);
    const result = await this.limits[kind](async () =>
      clock.now() - queuedAt < BEGIN_WITHIN ? this.attempt(write, isStopped) : undefined,
    );
    this.underWay.delete(subject);
    if (!result) return queuedAt + RETRY_PERIOD;
    const again = clock.now() + (RETRY_AFTER[result] ?? Infinity);
    if (result === 'error' || result === 'refused') this.retryAt.set(subject, again);
    return again;
  }

  private async attempt(write: Write, isStopped: () => Promise<boolean>): Promise<Result> {
    const { metrics, log } = this.dependencies;
    const { kind, subject, adds, send } = write;
    let result: Result;
    try {
      result = adds && (await isStopped()) ? 'skipped' : await send();
    } catch (error) {
      result = isRefused(error) ? 'refused' : 'error';
      if (!this.failing.has(kind)) {
        log.warn({ kind }, `Could not mark ${subject} for scale-in: ${messageOf(error)}`);
      }
      this.failing.add(kind);
    }
    if (result === 'written') this.failing.delete(kind);
    if (result !== 'skipped') metrics.steeringWritesTotal.inc({ kind, result });
    return result;
  }

  private taintWrite({ node, isOn }: SetScaleInTaint): Write {
    const send = async (): Promise<Result> => {
      const edited = await this.dependencies.nodes.edit(node, (current) =>
        withScaleInTaint(current, isOn),
      );
      if (!edited) return 'gone';
      return edited.changed ? 'written' : 'skipped';
    };
    return { kind: 'taint', subject: node.name, adds: isOn, send };
  }

  private costWrite(effect: SetDeletionCost): Write {
    const send = (): Promise<Result> => this.setCost(effect);
    const adds = effect.cost !== undefined;
    return { kind: 'deletion_cost', subject: keyOf(effect.pod), adds, send };
  }

  private async setCost({ pod: ref, cost }: SetDeletionCost): Promise<Result> {
    const { kube, cache } = this.dependencies;
    // The pod may have changed since the decision, so its cost and its version are read together.
    const pod = cache.cluster.pods.get(keyOf(ref));
    const resourceVersion = cache.cluster.pods.versionOf(keyOf(ref));
    if (!pod || pod.uid !== ref.uid) return 'skipped';
    const { namespace, deletionCost } = pod;
    const isTheirs = deletionCost !== undefined && !isOurCost(deletionCost);
    if (isTheirs || deletionCost === cost || !this.refusals.allows(namespace)) return 'skipped';
    try {
      const result = await patchDeletionCost(kube, { ...ref, resourceVersion }, cost);
      if (result === 'written') this.refusals.noteSuccess(namespace);
      return result;
    } catch (error) {
      if (!isRefused(error)) throw error;
      await this.refusals.noteRefusal(namespace, error);
      return 'refused';
    }
  }
}
