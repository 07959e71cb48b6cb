import { setTimeout as sleep } from 'node:timers/promises';
import { keyOf } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import { admitted } from '../../core/provisioning-requests/admission.js';
import {
  isOpen,
  isOurs,
  storedPhase,
  type PodTemplate,
  type ProvisioningRequest,
} from '../../core/provisioning-requests/resource.js';
import {
  toQuotaLimits,
  type QuotaLimit,
  type RawQuota,
} from '../../core/provisioning-requests/quota.js';
import { toRequest, type Provisioning } from '../../core/provisioning-requests/request.js';
import type { RawPodTemplate, RuntimeClass } from '../../core/scheduling/objects.js';
import type { LimitRange } from '../../core/scheduling/templates.js';
import { SECOND } from '../../core/time.js';
import type { Logger } from '../telemetry/logger.js';
import type { KubeClient } from './client.js';
import { Informer } from './informer.js';
import { Resource } from './paths.js';

/** Pending pods are planned for in the same decision, so they wait no longer than this. */
const LONGEST_CATCH_UP = 2 * SECOND;

type RequestWatch = Informer<ProvisioningRequest, ProvisioningRequest | undefined>;

/** Holds only the requests that are ours to serve, and none while the cluster lacks the CRD. */
export function watchRequests(kube: KubeClient, instance: string, log: Logger): RequestWatch {
  const convert = (raw: ProvisioningRequest): ProvisioningRequest | undefined =>
    isOurs(raw, instance) ? raw : undefined;
  return new Informer(kube, Resource.provisioningRequests, { convert, log, isOptional: true });
}

/** A broken API of someone else's must not keep the worker from starting. */
export async function startOrKeepTrying(
  watch: Pick<RequestWatch, 'start' | 'startOnceAllowed' | 'type'>,
): Promise<void> {
  await watch.start().catch(() => void watch.startOnceAllowed(watch.type.plural));
}

/** The ProvisioningRequests, and what a plan must know to serve them. */
export class RequestCache {
  readonly requests: RequestWatch;
  readonly templates: Informer<PodTemplate, RawPodTemplate>;
  readonly quotas: Informer<RawQuota, QuotaLimit[]>;
  readonly runtimeClasses: Informer<RuntimeClass, RuntimeClass>;
  private readonly all: Pick<
    RequestWatch,
    'start' | 'startOnceAllowed' | 'stop' | 'healthy' | 'isRefused' | 'type'
  >[];

  constructor(kube: KubeClient, instance: string, log: Logger) {
    const options = { log, isOptional: true };
    this.requests = watchRequests(kube, instance, log);
    this.templates = new Informer(kube, Resource.podTemplates, {
      ...options,
      convert: ({ template = {} }) => template,
    });
    this.quotas = new Informer(kube, Resource.resourceQuotas, {
      ...options,
      convert: toQuotaLimits,
    });
    this.runtimeClasses = new Informer(kube, Resource.runtimeClasses, {
      ...options,
      convert: (raw) => raw,
    });
    this.all = [this.requests, this.templates, this.quotas, this.runtimeClasses];
  }

  async start(): Promise<void> {
    await Promise.all(this.all.map(startOrKeepTrying));
  }

  stop(): void {
    for (const watch of this.all) watch.stop();
  }

  /** Whether a request in the namespace, or in any, is waiting or booked. */
  hasOpenRequest(namespace?: string): boolean {
    return this.resources().some(
      (one) => isOpen(storedPhase(one)) && (!namespace || one.metadata.namespace === namespace),
    );
  }

  /** Resolves to whether the cache shows every earlier write. It never rejects. */
  async catchUp(): Promise<boolean> {
    const watches = this.hasOpenRequest()
      ? [this.requests, this.templates, this.quotas]
      : [this.requests];
    const done = Promise.all(watches.map((watch) => watch.catchUp())).then(
      () => true,
      () => false,
    );
    return Promise.race([done, sleep(LONGEST_CATCH_UP, false, { ref: false })]);
  }

  /** Undefined while the cluster has no such API, or we may not read it. */
  snapshot(context: {
    groups: NodeGroup[];
    limitRanges: LimitRange[];
    now: number;
  }): Provisioning | undefined {
    if (this.requests.isRefused) return undefined;
    const requests = this.resources().map((resource) => {
      const { namespace } = resource.metadata;
      const findTemplate = (name: string): RawPodTemplate | undefined => {
        const template = this.templates.get(keyOf({ namespace, name }));
        return template && admitted(template, this.runtimeClasses.all(), context.groups);
      };
      return toRequest(resource, findTemplate, context);
    });
    const unread = this.all.find(({ healthy, isRefused }) => !healthy || isRefused);
    const pause = unread && `The autoscaler cannot read the cluster's ${unread.type.plural}.`;
    return { requests, quotas: this.quotas.all().flat(), pause };
  }

  private resources(): ProvisioningRequest[] {
    return this.requests.all().filter((request) => request !== undefined);
  }
}
