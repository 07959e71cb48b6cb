// The leader keeps each AutoscalerConfig's status true. Every replica applies it from its watch.
import type { Dependencies } from '../../activities/nodes/dependencies.js';
import { pause } from '../../adapters/abort.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { configStatus } from '../../core/config/status.js';
import { messageOf } from '../../core/errors.js';
import type { AutoscalerConfig } from '../../core/api/autoscaler-config.js';
import { SECOND } from '../../core/time.js';

/** It compares with the cache, so it calls the API server only when there is something to write. */
export async function reportOnConfigs(
  { kube, policy, log }: Dependencies,
  until: AbortSignal,
): Promise<void> {
  const configs = new Store<AutoscalerConfig>(kube, Resource.autoscalerConfigs);
  const statusOf = (config: AutoscalerConfig): AutoscalerConfig['status'] =>
    configStatus(config, policy.current, Date.now());
  while (!until.aborted) {
    try {
      for (const config of policy.watch.all()) {
        await configs.editStatus(config.metadata, statusOf, config);
      }
      await pause(SECOND, until);
    } catch (error) {
      log.warn(`Could not write the status of an AutoscalerConfig: ${messageOf(error)}`);
      await pause(15 * SECOND, until);
    }
  }
}
