import { isDeepStrictEqual } from 'node:util';
import { MONITOR_POD_SELECTOR, toMonitorPod } from '../../core/replicas/monitor-objects.js';
import type { MonitorPod } from '../../core/replicas/monitor-objects.js';
import { targetOf, type Target } from '../../core/replicas/monitor-target.js';
import { toCountedNode, type CountedNode } from '../../core/replicas/proportional.js';
import type { KubeObject } from '../../core/api/object.js';
import type { StateMonitor } from '../../core/api/state-monitor.js';
import type { RawNode, RawPod } from '../../core/scheduling/objects.js';
import type { Logger } from '../telemetry/logger.js';
import { AutoscalerCache } from './autoscaler-cache.js';
import type { KubeClient } from './client.js';
import { Informer } from './informer.js';
import { Resource } from './paths.js';

export const TARGET_TYPES = {
  Deployment: Resource.deployments,
  StatefulSet: Resource.statefulSets,
};

interface Workload extends KubeObject {
  spec: { replicas?: number };
  status?: { replicas?: number };
}

/** What StateMonitors read. Pods are watched only in the listed namespaces, and targets by name. */
export class MonitorCache {
  readonly monitors: Informer<StateMonitor, StateMonitor>;
  readonly nodes: Informer<RawNode, CountedNode>;
  readonly autoscalers: AutoscalerCache;
  readonly pods: Informer<RawPod, MonitorPod>[];
  /** The key is the target's title. */
  private readonly targets = new Map<string, { stop(): void }>();
  private readonly targetListeners: ((title: string) => void)[] = [];

  constructor(
    private readonly kube: KubeClient,
    private readonly namespaces: string[],
    private readonly log: Logger,
  ) {
    this.monitors = new Informer(kube, Resource.stateMonitors, { convert: (raw) => raw, log });
    const count = (raw: RawNode): CountedNode =>
      toCountedNode(raw, this.nodes.get(raw.metadata.name));
    this.nodes = new Informer(kube, Resource.nodes, { convert: count, log });
    this.autoscalers = new AutoscalerCache(kube, log);
    const pods = { labelSelector: MONITOR_POD_SELECTOR, convert: toMonitorPod, log };
    this.pods = namespaces.map(
      (namespace) => new Informer(kube, Resource.pods, { ...pods, namespace }),
    );
  }

  get healthy(): boolean {
    return this.monitors.healthy && this.nodes.healthy;
  }

  async start(): Promise<void> {
    await Promise.all([this.monitors.start(), this.nodes.start(), this.autoscalers.start()]);
    for (const [index, pods] of this.pods.entries()) {
      void pods.startOnceAllowed(`pods in ${this.namespaces[index]}`);
    }
    this.monitors.onChange(() => this.followTargets());
    this.followTargets();
  }

  /** Called when a target comes or goes, or its replicas change. */
  onTargetChange(listener: (title: string) => void): void {
    this.targetListeners.push(listener);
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
    const { monitors, nodes, autoscalers, pods, targets } = this;
    for (const watch of [monitors, nodes, autoscalers, ...pods, ...targets.values()]) watch.stop();
  }

  private followTargets(): void {
    const named = this.monitors.all().flatMap((monitor) => targetOf(monitor) ?? []);
    for (const [title, watch] of this.targets) {
      if (named.some((target) => target.title === title)) continue;
      watch.stop();
      this.targets.delete(title);
    }
    for (const target of named) if (!this.targets.has(target.title)) this.watchTarget(target);
  }

  private watchTarget({ kind, namespace, name, title }: Target): void {
    const informer = new Informer(this.kube, TARGET_TYPES[kind], {
      namespace,
      fieldSelector: `metadata.name=${name}`,
      convert: ({ spec, status }: Workload) => [spec.replicas, status?.replicas],
      log: this.log,
    });
    informer.onChange((before, after) => {
      if (isDeepStrictEqual(before, after)) return;
      for (const listener of this.targetListeners) listener(title);
    });
    this.targets.set(title, informer);
    void informer.startOnceAllowed(title);
  }
}
