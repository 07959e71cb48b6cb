import { ensure, tally } from '../collections.js';
import type { DeviceLedger, DeviceMisfit } from '../devices/ledger.js';
import type { Mount } from './mounts.js';
import type { Node } from './node.js';
import type { PodClass } from './pod-class.js';
import type { Pod } from './pod.js';
import { hasLabels, matchesNodeTerms } from './selectors.js';
import type { HostPort, Shape } from './shape.js';
import { isSoftTaint } from './taints.js';

export function selectsNode({ nodeSelector, nodeAffinity }: Shape, node: Node): boolean {
  return (
    hasLabels(node.labels, nodeSelector) && (!nodeAffinity || matchesNodeTerms(nodeAffinity, node))
  );
}

/** A node in a simulation, with what its pods take up. Change it only through the simulation. */
export class SimulatedNode {
  readonly name: string;
  readonly pods = new Set<Pod>();
  /** Pods that the scheduler has nominated to this node. */
  readonly nominees: Pod[] = [];
  /** It takes no more pods, though those on it still count for affinity and spread. */
  excluded = false;
  /** It has yet to be bought, or its drivers may still be starting. */
  isNew = false;
  /** The ids of pod classes that the real scheduler has kept off nodes of this size. */
  unhelpfulClasses?: ReadonlySet<string>;
  /** It has a PreferNoSchedule taint, so the scheduler takes it only if no other node fits. */
  isLastResort: boolean;
  readonly ports: HostPort[] = [];
  /** For each driver, how many pods use each claim. */
  private attached?: Map<string, Map<string, number>>;

  constructor(
    readonly node: Node,
    /** Allocatable less requests, by slot. */
    readonly free: number[],
    readonly attachLimits: Record<string, number>,
    /** The simulation's, since a claim or a device may reach beyond one node. */
    readonly devices: DeviceLedger,
  ) {
    this.name = node.name;
    this.isLastResort = node.taints.some(isSoftTaint);
  }

  /** The first resource slot with too little left for the pod, or -1. */
  insufficientSlot({ needs }: PodClass): number {
    for (let slot = 0; slot < needs.length; slot++) {
      const amount = needs[slot] ?? 0;
      if (amount > 0 && amount > (this.free[slot] ?? 0)) return slot;
    }
    return -1;
  }

  whyNoDevices({ devices }: PodClass): DeviceMisfit | undefined {
    return devices && this.devices.whyNot(devices, this.node);
  }

  canAttach(mounts: Mount[]): boolean {
    const fresh = mounts.filter(
      ({ driver, claim }) => driver && !this.attached?.get(driver)?.has(claim),
    );
    return fresh.every(
      ({ driver = '' }) =>
        fresh.filter((other) => other.driver === driver).length <= this.freeAttachments(driver),
    );
  }

  freeAttachments(driver: string): number {
    return (this.attachLimits[driver] ?? Infinity) - (this.attached?.get(driver)?.size ?? 0);
  }

  /** Adds (1) or takes away (-1) the resources, ports and attachments that one pod uses. */
  addUsage(podClass: PodClass, mounts: Mount[], sign: number, needs = podClass.needs): void {
    while (this.free.length < needs.length) this.free.push(0);
    for (let slot = 0; slot < needs.length; slot++) this.free[slot]! -= sign * needs[slot]!;
    for (const port of podClass.shape.hostPorts) {
      if (sign > 0) this.ports.push(port);
      else this.ports.splice(this.ports.indexOf(port), 1);
    }
    for (const { driver, claim } of mounts) {
      if (!driver) continue;
      this.attached ??= new Map();
      const users = ensure(this.attached, driver, () => new Map<string, number>());
      tally(users, claim, sign);
    }
  }
}
