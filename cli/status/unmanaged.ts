// The part of `status` about the nodes that are in no group.
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import { ClusterCache } from '../../adapters/kubernetes/cluster-cache.js';
import type { WorkerStatus } from '../../adapters/kubernetes/worker-status.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import type { NodeGroup, NodeGroupSpec } from '../../core/api/node-group.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { unmanagedNodes, unmanagedOverview, type Unmanaged } from '../../core/groups/unmanaged.js';
import type { Node } from '../../core/scheduling/node.js';
import { NodePrices } from './node-prices.js';

interface Sources {
  groups: { all(): NodeGroup[] };
  records: { all(): VpsieNode[] };
  /** Set if those two hold only one namespace's. */
  namespace?: string;
  secretNamespace: string;
  /** Its flags name the Secret, and may give prices. */
  worker?: WorkerStatus;
}

export class UnmanagedWatch {
  /** Only its watch of Nodes is started. */
  private readonly cache: ClusterCache;
  private readonly prices: NodePrices;
  private hasStarted = false;

  constructor(
    kube: KubeClient,
    private readonly sources: Sources,
  ) {
    this.cache = new ClusterCache(kube, silentLogger());
    this.prices = new NodePrices(kube, this.cache, sources.secretNamespace, sources.worker);
  }

  async start(): Promise<void> {
    await this.cache.cluster.nodes.start();
    this.hasStarted = true;
  }

  stop(): void {
    this.cache.cluster.nodes.stop();
  }

  /** Call it once the groups and the records have been listed. */
  loadPrices(): Promise<void> {
    return this.prices.loadFor(this.nodes(), this.specs());
  }

  /** Undefined if the user may not list Nodes. */
  read(): Unmanaged | undefined {
    if (!this.hasStarted) return undefined;
    // Under --watch, a Node may come that is the first to need a price.
    void this.loadPrices();
    const specs = this.specs();
    return unmanagedOverview(this.nodes(), (node) => this.prices.sizeOf(node, specs), Date.now());
  }

  private nodes(): Node[] {
    const { records, namespace } = this.sources;
    return unmanagedNodes(this.cache.cluster.nodes.all(), records.all(), namespace === undefined);
  }

  private specs(): NodeGroupSpec[] {
    return this.sources.groups.all().map(({ spec }) => spec);
  }
}
