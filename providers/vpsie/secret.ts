import { ProviderError } from '../../core/fleet/provider.js';
import { keyOf, type ObjectName } from '../../core/api/names.js';
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { watchSecret, type SecretWatch } from '../../adapters/kubernetes/secret.js';
import type { Logger } from '../../adapters/telemetry/logger.js';
import { parseSecret, VPSIES_OWN_SECRET, type VpsieCredentials } from './credentials.js';

/** Read in place of VPSie's own Secret, on a cluster that does not have that one. */
const OUR_SECRET = 'vpsie-autoscaler-credentials';

/** The Secret with the VPSie credentials, as it stands now. */
export class VpsieSecret {
  /** The first whose Secret exists is the one that counts. */
  private readonly watches: SecretWatch[] = [];
  private readonly names: string[];

  constructor(
    private readonly kube: KubeClient,
    private readonly name: ObjectName,
    private readonly log: Logger,
  ) {
    this.names = name.name === VPSIES_OWN_SECRET ? [name.name, OUR_SECRET] : [name.name];
  }

  async start(onChange: () => void): Promise<void> {
    const { namespace } = this.name;
    for (const name of this.names) {
      if (name !== this.name.name && !(await this.mayWatch(name))) continue;
      const watch = watchSecret(this.kube, { namespace, name }, this.log);
      watch.onChange(onChange);
      this.watches.push(watch);
      await watch.start();
    }
  }

  stop(): void {
    for (const watch of this.watches) watch.stop();
  }

  get exists(): boolean {
    return this.watches.some((watch) => watch.all().length > 0);
  }

  credentials(): VpsieCredentials {
    const { namespace } = this.name;
    for (const key of this.names.map((name) => keyOf({ namespace, name }))) {
      const data = this.watches.map((watch) => watch.get(key)).find(Boolean);
      if (data) return parseSecret(data, key);
    }
    const create = `kubectl create secret generic ${this.names.at(-1)} -n ${namespace} --from-literal=token=YOUR_TOKEN`;
    throw new ProviderError(
      'Refused',
      `The Secret ${keyOf(this.name)} does not exist. Give the autoscaler a token: ${create}`,
    );
  }

  private async mayWatch(name: string): Promise<boolean> {
    const secret = { type: Resource.secrets, namespace: this.name.namespace, name };
    const rights = ['list', 'watch'].map((verb) => this.kube.may({ ...secret, verb }));
    return (await Promise.all(rights)).every(Boolean);
  }
}
