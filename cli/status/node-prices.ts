// Prices Nodes that have no record. Each source is loaded only once a Node needs it.
import { Command } from 'commander';
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import type { ClusterCache } from '../../adapters/kubernetes/cluster-cache.js';
import type { WorkerStatus } from '../../adapters/kubernetes/worker-status.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import type { NodeGroupSpec } from '../../core/api/node-group.js';
import { pick } from '../../core/collections.js';
import { mayBeFrom } from '../../core/fleet/node-template.js';
import type { Offering } from '../../core/fleet/offering.js';
import type { PricedSize } from '../../core/groups/unmanaged.js';
import { sizeOfWorker } from '../../core/migration/adopted-size.js';
import type { Node } from '../../core/scheduling/node.js';
import type { OfflinePrices } from '../../providers/provider.js';
import { moduleFor, PROVIDERS } from '../../providers/registry.js';
import { inheritFlags } from '../../workers/inherited-flags.js';
import { Clouds } from '../../workers/nodes/clouds.js';
import { addClusterFlags, clusterOptions } from '../../workers/options.js';

/** A spec that names no provider selects the one that is on by default. */
const DEFAULT_SPEC: NodeGroupSpec = { minNodes: 0, maxNodes: 1 };

export class NodePrices {
  private builtIn: OfflinePrices[] = [];
  private onSale: Offering[] = [];
  private readonly loads: { builtIn?: Promise<void>; onSale?: Promise<void> } = {};

  constructor(
    private readonly kube: KubeClient,
    private readonly cache: ClusterCache,
    private readonly secretNamespace: string,
    private readonly worker?: WorkerStatus,
  ) {}

  /** Never rejects: a source that fails leaves its Nodes without a price. */
  async loadFor(nodes: Node[], specs: NodeGroupSpec[]): Promise<void> {
    if (nodes.length === 0) return;
    await (this.loads.builtIn ??= this.loadBuiltIn());
    if (!nodes.some(isOfDefaultProvider)) return;
    await (this.loads.onSale ??= this.loadOnSale(specs).catch(() => {}));
  }

  /** A group's spec holds the user's own prices and discounts. */
  sizeOf(node: Node, specs: NodeGroupSpec[]): PricedSize | undefined {
    const spec = specs.find((one) => mayBeFrom({ spec: one }, node));
    const known = this.builtIn.map((prices) => prices.offeringOfNode(node, spec)).find(Boolean);
    if (known ?? !isOfDefaultProvider(node)) return known;
    const { id } = sizeOfWorker(
      { key: '', spec: DEFAULT_SPEC, status: {}, catalogue: this.onSale },
      node,
    );
    return this.onSale.find((offering) => offering.id === id);
  }

  private async loadBuiltIn(): Promise<void> {
    this.builtIn = await Promise.all(PROVIDERS.flatMap((module) => module.offlinePrices?.() ?? []));
  }

  /** Without the worker's record, it asks the default provider, if the user may read its Secret. */
  private async loadOnSale(specs: NodeGroupSpec[]): Promise<void> {
    this.onSale = Object.values(this.worker?.catalogues ?? {}).flatMap((one) =>
      'error' in one || moduleFor(one.location) !== moduleFor(DEFAULT_SPEC) ? [] : one.offerings,
    );
    if (this.onSale.length > 0) return;
    const { kube, cache, secretNamespace } = this;
    const flags = ['--vpsie-secret-namespace', secretNamespace];
    const command = addClusterFlags(new Command()).parse(flags, { from: 'user' });
    inheritFlags(command, this.worker?.flags ?? {});
    const all = clusterOptions(command);
    const options = { ...all, providers: pick(all.providers, [moduleFor(DEFAULT_SPEC).name]) };
    const clouds = new Clouds({ kube, cache, options, log: silentLogger() });
    try {
      await clouds.start();
      const spec = specs.find((one) => moduleFor(one) === moduleFor(DEFAULT_SPEC)) ?? DEFAULT_SPEC;
      this.onSale = (await clouds.providerFor(spec).catalogue(spec)).offerings;
    } finally {
      clouds.stop();
    }
  }
}

function isOfDefaultProvider(node: Node): boolean {
  return mayBeFrom({ spec: DEFAULT_SPEC }, node);
}
