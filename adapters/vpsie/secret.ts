import { ProviderError } from '../../core/fleet/provider.js';
import { keyOf, type ObjectName } from '../../core/resources/names.js';
import type { KubeObject } from '../../core/resources/object.js';
import type { KubeClient } from '../kubernetes/client.js';
import { Informer } from '../kubernetes/informer.js';
import { Resource } from '../kubernetes/paths.js';
import type { Logger } from '../telemetry/logger.js';
import { parseSecret, type VpsieCredentials } from './credentials.js';

type Secret = KubeObject & { data?: Record<string, string> };

/** The VPSie Secret as it stands now. */
export class VpsieSecret {
  readonly watch: Informer<Secret, Record<string, string>>;

  constructor(
    kube: KubeClient,
    private readonly name: ObjectName,
    log: Logger,
  ) {
    this.watch = new Informer(kube, Resource.secrets, {
      namespace: name.namespace,
      fieldSelector: `metadata.name=${name.name}`,
      convert: decode,
      log,
    });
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

function decode({ data = {} }: Secret): Record<string, string> {
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]),
  );
}
