import type { DeviceSet } from '../core/api/device-fields.js';
import { ignoring, type Api, type Watch } from './api.js';
import { canRunPlugin, registerPlugin, type NodePlugin } from './csi/node-plugin.js';
import { Storage } from './csi/storage.js';
import { publishDevices } from './device-driver.js';
import { microTime, newLease, newNode, nodeConditions, type Host } from './node-objects.js';
import { isTrue, Path, type Node, type Taint } from './objects.js';
import { PodRunner } from './pod-runner.js';
import { Timers } from './timers.js';

interface Kubelet {
  ready: boolean;
  /** When its graceful node shutdown began. */
  shutdownAt?: number;
  /** Stopped along with the kubelet. */
  timers: Timers;
}

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
const RETRY_MS = 500;

/** Simulated kubelets for any number of nodes, at the cost of five watches and a timer a node. */
export class Kubelets {
  readonly switches = {
    /** From registering to Ready. */
    readyAfterMs: 500,
    /** Nodes that register from now on stay NotReady, until `setReady`. */
    neverReady: false,
    /** Nodes that register from now on carry these, and nothing here takes them off. */
    startupTaints: [] as Taint[],
    /** From when a CSI driver's DaemonSet can run on a node until the driver has registered. */
    pluginAfterMs: 200,
    /** From Ready until a node's devices are published. With Infinity, only `publishDevices` does it. */
    devicesAfterMs: 1500,
    /** A real kubelet renews every 10 s; the node controller waits for 50. */
    leaseEveryMs: 15_000,
  };
  private readonly running = new Map<string, Kubelet>();
  /** The CSI plugins that have yet to register, by node. */
  private readonly plugins = new Map<string, NodePlugin>();
  /** The devices that have yet to be published, by node. */
  private readonly devices = new Map<string, DeviceSet[]>();
  readonly storage: Storage;
  private readonly pods: PodRunner;
  private readonly timers = new Timers();
  private readonly watches: Watch[];

  private constructor(private readonly api: Api) {
    this.storage = new Storage(api, this.timers, () => this.pods.syncVolumes());
    this.pods = new PodRunner(api, this.timers, (name) => this.running.get(name), this.storage);
    const nodes = api.watch<Node>(Path.nodes, (type, node) => {
      // Like the real one, a kubelet whose Node is deleted does not register again.
      if (type === 'DELETED') return this.stopNode(node.metadata.name);
      this.correctUnknown(node);
      this.startPlugin(node);
      if (this.switches.devicesAfterMs < Infinity)
        this.startDriver(node, this.switches.devicesAfterMs);
    });
    this.watches = [nodes, this.pods.watch, ...this.storage.watches];
  }

  static async start(api: Api): Promise<Kubelets> {
    const kubelets = new Kubelets(api);
    await Promise.all(kubelets.watches.map(({ synced }) => synced));
    return kubelets;
  }

  /** Registers a Node, NotReady at first. Returns once it is registered. */
  async join(host: Host): Promise<void> {
    const { name } = host;
    const { startupTaints, neverReady, readyAfterMs } = this.switches;
    const kubelet = this.boot(name);
    if (host.csiPlugin) this.plugins.set(name, host.csiPlugin);
    if (host.devices) this.devices.set(name, host.devices);
    const taints = [...(host.taints ?? []), ...startupTaints];
    const node = await this.api.create<Node>(Path.nodes, newNode({ ...host, taints }));
    await this.api.create(LEASES, newLease(node)).catch(ignoring(409));
    if (neverReady || host.neverReady) return;
    kubelet.timers.after(readyAfterMs, () => this.keepReporting(name, kubelet, true));
  }

  /** The kubelet goes on running, and reports this. */
  async setReady(name: string, ready: boolean): Promise<void> {
    const kubelet = this.running.get(name);
    if (!kubelet) throw new Error(`No kubelet runs on ${name}`);
    kubelet.ready = ready;
    const status = { conditions: nodeConditions(ready) };
    await this.api.patch(`${Path.nodes}/${name}/status`, { status }, 'strategic');
  }

  /** Starts the DRA driver of a Ready node now. */
  async publishDevices(name: string): Promise<void> {
    this.startDriver(await this.api.get<Node>(`${Path.nodes}/${name}`), 0);
  }

  /** A graceful node shutdown: the kubelet reports NotReady, and stops its pods, which then fail. */
  async shutDown(name: string): Promise<void> {
    const kubelet = this.running.get(name);
    if (!kubelet) return;
    Object.assign(kubelet, { ready: false, shutdownAt: Date.now() });
    const status = { conditions: nodeConditions(false, 'node is shutting down') };
    await this.api.patch(`${Path.nodes}/${name}/status`, { status }, 'strategic');
    this.pods.syncNode(name);
  }

  /** The machine goes silent: no Lease is renewed, and its pods neither start nor finish. */
  stopNode(name: string): void {
    this.running.get(name)?.timers.stop();
    this.running.delete(name);
  }

  /** Undoes `stopNode`. */
  async restartNode(name: string): Promise<void> {
    this.boot(name);
    await this.renewLease(name);
    await this.setReady(name, true);
  }

  /** Stops the kubelet and deletes its Node, and with `drain` its pods first. */
  async removeNode(name: string, { drain = false } = {}): Promise<void> {
    this.stopNode(name);
    if (drain) {
      const cordon = { spec: { unschedulable: true } };
      await this.api.patch(`${Path.nodes}/${name}`, cordon).catch(ignoring(404));
      await this.pods.deleteAllOn(name);
    }
    await this.api.delete(`${Path.nodes}/${name}`);
  }

  stop(): void {
    for (const watch of this.watches) watch.stop();
    this.timers.stop();
    for (const name of this.running.keys()) this.stopNode(name);
  }

  private boot(name: string): Kubelet {
    this.stopNode(name);
    const kubelet = { ready: false, timers: new Timers() };
    this.running.set(name, kubelet);
    const beat = (): void => {
      // A failed renewal is retried at the next heartbeat.
      this.renewLease(name).catch(() => {});
      kubelet.timers.after(this.switches.leaseEveryMs, beat);
    };
    // Nodes that join together should not all renew together.
    kubelet.timers.after(this.switches.leaseEveryMs * (0.5 + Math.random() / 2), beat);
    this.pods.syncNode(name);
    return kubelet;
  }

  private renewLease(name: string): Promise<unknown> {
    return this.api.patch(`${LEASES}/${name}`, { spec: { renewTime: microTime() } });
  }

  private keepReporting(name: string, kubelet: Kubelet, ready: boolean): void {
    this.setReady(name, ready).catch(() => {
      kubelet.timers.after(RETRY_MS, () => this.keepReporting(name, kubelet, kubelet.ready));
    });
  }

  private startPlugin(node: Node): void {
    const { name } = node.metadata;
    const kubelet = this.running.get(name);
    const plugin = this.plugins.get(name);
    if (!kubelet || !plugin || !canRunPlugin(node)) return;
    this.plugins.delete(name);
    kubelet.timers.after(this.switches.pluginAfterMs, () =>
      kubelet.timers.retry(RETRY_MS, () => registerPlugin(this.api, plugin, node)),
    );
  }

  private startDriver(node: Node, afterMs: number): void {
    const { name } = node.metadata;
    const kubelet = this.running.get(name);
    const sets = this.devices.get(name);
    if (!kubelet || !sets || !isTrue(node.status?.conditions, 'Ready')) return;
    this.devices.delete(name);
    kubelet.timers.after(afterMs, () =>
      kubelet.timers.retry(RETRY_MS, () => publishDevices(this.api, sets, node)),
    );
  }

  /** The node controller gives up on every node when this process is suspended for a while. */
  private correctUnknown({ metadata: { name }, status }: Node): void {
    const kubelet = this.running.get(name);
    const unknown = status?.conditions?.some((c) => c.type === 'Ready' && c.status === 'Unknown');
    if (kubelet && unknown) this.keepReporting(name, kubelet, kubelet.ready);
  }
}
