import { MONITOR_POD_SELECTOR, toMonitorPod } from '../../core/replicas/monitor-objects.js';
import type { MonitorPod } from '../../core/replicas/monitor-objects.js';
import { toCountedNode, type CountedNode } from '../../core/replicas/proportional.js';
import type { StateMonitor } from '../../core/resources/state-monitor.js';
import type { RawNode, RawPod } from '../../core/scheduling/objects.js';
import { SECOND } from '../../core/time.js';
import { pause } from '../abort.js';
import type { Logger } from '../telemetry/logger.js';
import type { KubeClient } from './client.js';
import { Informer } from './informer.js';
import { Resource } from './paths.js';

const NAMESPACE_RETRY = 5 * SECOND;

/** The watches behind StateMonitors. Pods are watched only in the listed namespaces. */
export class MonitorCache {
  readonly monitors: Informer<StateMonitor, StateMonitor>;
  readonly nodes: Informer<RawNode, CountedNode>;
  readonly pods: Informer<RawPod, MonitorPod>[];
  private readonly stopped = new AbortController();

  constructor(
    private readonly kube: KubeClient,
    namespaces: string[],
    log: Logger,
  ) {
    this.monitors = new Informer(kube, Resource.stateMonitors, { convert: (raw) => raw, log });
    this.nodes = new Informer(kube, Resource.nodes, { convert: toCountedNode, log });
    const pods = { labelSelector: MONITOR_POD_SELECTOR, convert: toMonitorPod, log };
    this.pods = namespaces.map(
      (namespace) => new Informer(kube, Resource.pods, { ...pods, namespace }),
    );
  }

  get healthy(): boolean {
    return this.monitors.healthy && this.nodes.healthy;
  }

  async start(): Promise<void> {
    await Promise.all([this.monitors.start(), this.nodes.start()]);
    for (const pods of this.pods) void this.startOnceAllowed(pods);
  }

  /**
   * The replica that acts may not be the one whose watch saw the change. Listing a thousand nodes
   * takes most of a second, so the cache is trusted while it has the right number of them.
   */
  async currentNodes(): Promise<CountedNode[]> {
    const count = await this.kube.count(Resource.nodes);
    if (!this.nodes.healthy || count !== this.nodes.all().length) await this.nodes.catchUp();
    return this.nodes.all();
  }

  stop(): void {
    this.stopped.abort();
    for (const informer of [this.monitors, this.nodes, ...this.pods]) informer.stop();
  }

  /** A namespace, and our rights in it, may come later. Until then its StateMonitors say so. */
  private async startOnceAllowed(pods: Informer<RawPod, MonitorPod>): Promise<void> {
    const { signal } = this.stopped;
    while (!signal.aborted) {
      try {
        return await pods.start();
      } catch {
        await pause(NAMESPACE_RETRY, signal);
      }
    }
  }
}
