import { PATCH_PODS } from '../../../adapters/kubernetes/deletion-cost.js';
import { isStatus } from '../../../adapters/kubernetes/errors.js';
import { messageOf } from '../../../core/errors.js';
import { formatDuration, MINUTE } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';

const PAUSE = 30 * MINUTE;
/** No namespace can have this name. */
const EVERYWHERE = '*';

/** Remembers where patches of pods were refused, so that they are not tried there for a while. */
export class PodRefusals {
  /** An entry stays until a patch succeeds there, so that a lasting refusal is logged once. */
  private readonly pausedUntil = new Map<string, number>();

  constructor(
    private readonly dependencies: Pick<Dependencies, 'kube' | 'clock' | 'log' | 'mayPatchPods'>,
  ) {}

  get allowsAny(): boolean {
    return this.dependencies.mayPatchPods && !this.isPaused(EVERYWHERE);
  }

  get namespaces(): string[] {
    return [...this.pausedUntil.keys()].filter((one) => one !== EVERYWHERE && this.isPaused(one));
  }

  allows(namespace: string): boolean {
    return this.allowsAny && !this.isPaused(namespace);
  }

  noteSuccess(namespace: string): void {
    this.pausedUntil.delete(namespace);
    this.pausedUntil.delete(EVERYWHERE);
  }

  async noteRefusal(namespace: string, error: unknown): Promise<void> {
    const { kube, clock, log } = this.dependencies;
    // A webhook can answer 403 too, so only the API server can say whether the right is missing.
    const lacksRight = isStatus(error, 403) && !(await kube.may(PATCH_PODS).catch(() => true));
    const place = lacksRight ? EVERYWHERE : namespace;
    const isNew = !this.pausedUntil.has(place);
    this.pausedUntil.set(place, clock.now() + PAUSE);
    if (!isNew) return;
    const cause = lacksRight
      ? "The worker's account may not patch pods: upgrade the chart, apply deploy/rbac, or pass --patch-pods=false"
      : `A patch of a pod in ${namespace} was refused: ${messageOf(error)}`;
    log.warn(`Deletion costs are not set, and are tried every ${formatDuration(PAUSE)}. ${cause}`);
  }

  private isPaused(place: string): boolean {
    return (this.pausedUntil.get(place) ?? 0) > this.dependencies.clock.now();
  }
}
