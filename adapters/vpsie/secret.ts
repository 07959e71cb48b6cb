import { ProviderError } from '../../core/fleet/provider.js';
import { keyOf, type ObjectName } from '../../core/resources/names.js';
import type { KubeClient } from '../kubernetes/client.js';
import { watchSecret, type SecretWatch } from '../kubernetes/secret.js';
import type { Logger } from '../telemetry/logger.js';
import { parseSecret, type VpsieCredentials } from './credentials.js';

/** The VPSie Secret as it stands now. */
export class VpsieSecret {
  readonly watch: SecretWatch;

  constructor(
    kube: KubeClient,
    private readonly name: ObjectName,
    log: Logger,
  ) {
    this.watch = watchSecret(kube, name, log);
  }

  credentials(): VpsieCredentials {
    const { namespace, name } = this.name;
    const data = this.watch.get(keyOf(this.name));
    if (data) return parseSecret(data, keyOf(this.name));
    throw new ProviderError(
      'Refused',
      `The Secret ${keyOf(this.name)} does not exist. Create it: kubectl create secret generic ${name} -n ${namespace} --from-literal=token=YOUR_TOKEN`,
    );
  }
}
