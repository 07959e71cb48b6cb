import { LRUCache } from 'lru-cache';
import { messageOf } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';
import { monotonicNow } from '../clock.js';
import type { KubeClient } from '../kubernetes/client.js';
import { Resource } from '../kubernetes/paths.js';
import type { Caller } from './front-proxy.js';
import { MetricError } from './reader.js';

/** The `resourceAttributes` of a SubjectAccessReview. */
export type Action = Record<'namespace' | 'verb' | 'group' | 'version' | 'resource', string>;

/** Asks the API server what a caller may do, and caches the answer briefly. */
export class Authorizer {
  private readonly answers = new LRUCache<string, Promise<boolean>>({
    max: 10_000,
    ttl: 10 * SECOND,
    perf: { now: monotonicNow },
  });

  constructor(private readonly kube: Pick<KubeClient, 'create'>) {}

  async allows(caller: Caller, action: Action): Promise<boolean> {
    // No authorizer can refuse this group.
    if (caller.groups.includes('system:masters')) return true;
    // The HPA controller may read everything, so one answer covers all of its metrics.
    const everywhere = { ...action, namespace: '', resource: '*' };
    return (await this.cachedReview(caller, everywhere)) || this.cachedReview(caller, action);
  }

  private cachedReview(caller: Caller, action: Action): Promise<boolean> {
    const spec = { ...caller, resourceAttributes: action };
    const key = JSON.stringify(spec);
    const known = this.answers.get(key);
    if (known) return known;
    const allowed = this.review(spec);
    this.answers.set(key, allowed);
    allowed.catch(() => this.answers.delete(key));
    return allowed;
  }

  private async review(spec: object): Promise<boolean> {
    const review = { metadata: { name: '' }, spec };
    try {
      type Answer = { status: { allowed: boolean } };
      return (await this.kube.create<Answer>(Resource.subjectReviews, review)).status.allowed;
    } catch (error) {
      throw new MetricError(503, `Could not check the caller's rights: ${messageOf(error)}`);
    }
  }
}
