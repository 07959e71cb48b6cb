import { isDeepStrictEqual } from 'node:util';
import { toAutoscaler } from '../../core/replicas/autoscalers.js';
import type { Autoscaler, RawAutoscaler } from '../../core/replicas/autoscalers.js';
import type { Logger } from '../telemetry/logger.js';
import { isStatus, type KubeClient } from './client.js';
import { Informer } from './informer.js';
import { AUTOSCALER_TYPES } from './paths.js';

/** Every autoscaler of workloads in the cluster, of whichever kinds are installed. */
export class AutoscalerCache {
  private readonly watches: Informer<RawAutoscaler, Autoscaler | undefined>[];

  constructor(kube: KubeClient, log: Logger) {
    const options = { convert: toAutoscaler, log };
    this.watches = AUTOSCALER_TYPES.map((type) => new Informer(kube, type, options));
  }

  async start(): Promise<void> {
    const starts = this.watches.map((watch) =>
      watch.start().catch((error: unknown) => {
        if (!isStatus(error, 403, 404)) throw error;
        const risk = 'a workload that one of them scales may be scaled by us too';
        void watch.startOnceAllowed(`${watch.type.kind}s, so ${risk}`);
      }),
    );
    await Promise.all(starts);
  }

  all(): Autoscaler[] {
    return this.watches.flatMap((watch) => watch.all()).filter((one) => one !== undefined);
  }

  /** Called with a target whose autoscalers have changed. */
  onChange(listener: (target: string) => void): void {
    for (const watch of this.watches) {
      watch.onChange((before, after) => {
        if (isDeepStrictEqual(before, after)) return;
        for (const one of [before, after]) if (one) listener(one.target);
      });
    }
  }

  stop(): void {
    for (const watch of this.watches) watch.stop();
  }
}
