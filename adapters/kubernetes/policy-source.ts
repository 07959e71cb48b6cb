import { CONFIG_NAME, type Policy } from '../../core/config/policy.js';
import { fromData, inheritanceOf, toData } from '../../core/migration/inheritance.js';
import { NO_INHERITANCE, type Inheritance } from '../../core/migration/inheritance.js';
import type { AutoscalerConfig } from '../../core/api/autoscaler-config.js';
import type { ObjectName } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import type { ConfigMap, KubeObject } from '../../core/api/object.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import type { Logger } from '../telemetry/logger.js';
import { unlessStatus, type KubeClient } from './client.js';
import { Informer } from './informer.js';
import { Resource } from './paths.js';

export interface PolicyOptions {
  requireManagedLabel: boolean;
  /** The ConfigMap that says what our first start found. */
  memory: ObjectName;
  /** The Lease that the Go autoscaler would have left. */
  lease: ObjectName;
  /** Only the worker's start counts as the first; a command or a dry run just looks. */
  remember: boolean;
}

/** The AutoscalerConfig as it is now, and what was inherited from the Go autoscaler. */
export class PolicySource {
  readonly watch: Informer<AutoscalerConfig, AutoscalerConfig>;
  private inheritance = NO_INHERITANCE;

  constructor(
    private readonly kube: KubeClient,
    private readonly options: PolicyOptions,
    log: Logger,
  ) {
    this.watch = new Informer(kube, Resource.autoscalerConfigs, { convert: (raw) => raw, log });
  }

  get current(): Policy {
    const { requireManagedLabel } = this.options;
    const config = this.watch.get(CONFIG_NAME);
    return { requireManagedLabel, inheritance: this.inheritance, config };
  }

  async start(): Promise<void> {
    await this.watch.start();
    this.inheritance = await this.recall();
  }

  stop(): void {
    this.watch.stop();
  }

  /** If replicas start together, they all use what the first of them wrote. */
  private async recall(): Promise<Inheritance> {
    const { memory, remember } = this.options;
    const stored = await this.kube.get<ConfigMap>(Resource.configMaps, memory);
    if (stored) return fromData(stored.data);
    const found = await this.survey();
    if (!remember) return found;
    const configMap = { metadata: memory, data: toData(found) };
    const created = await unlessStatus(this.kube.create(Resource.configMaps, configMap), 409);
    return created ? found : this.recall();
  }

  private async survey(): Promise<Inheritance> {
    const [lease, groups, records] = await Promise.all([
      this.kube.get<KubeObject>(Resource.leases, this.options.lease),
      this.kube.list<NodeGroup>(Resource.nodeGroups),
      this.kube.list<VpsieNode>(Resource.vpsieNodes),
    ]);
    return inheritanceOf({ lease, groups, records, configs: this.watch.all() });
  }
}
