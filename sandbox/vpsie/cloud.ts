import { randomBytes, randomUUID } from 'node:crypto';
import type { Kubelets } from '../kubelets.js';
import type { Host } from '../node-objects.js';
import type { Timers } from '../timers.js';
import { resourcesOf, type Size } from './catalogue.js';
import { nodePlugin } from './csi.js';
import type { MachineBehaviour, Switches } from './switches.js';

export const CLUSTER = {
  id: 49,
  identifier: '5b7c1f0e-49ab-4c6d-9e21-7d3a8f60c2b4',
  name: 'HEL-Kubernetes-49ab',
  datacenter: 'a1d2c3e4-0b5f-4a67-8c90-de1f2a3b4c5d',
  datacenterId: 6,
  projectId: 12,
} as const;

export type Actor = 'api' | 'someone else';

export interface Group {
  id: number;
  identifier: string;
  name: string;
  size: Size;
  createdAt: number;
}

export interface Server {
  id: number;
  identifier: string;
  hostname: string;
  address: string;
  addedAt: number;
}

export interface Machine extends Server {
  nodeName: string;
  size: Size;
  group: Group;
  addedBy: Actor;
  behaviour: MachineBehaviour;
  listed: boolean;
  counted: boolean;
  joined: boolean;
  deleting: boolean;
}

interface AuditEntry extends Pick<Machine, 'identifier' | 'nodeName'> {
  at: number;
  by: Actor;
  sizeId: number;
  offering: string;
}

/** A refusal by VPSie, with its message. */
export class Refusal extends Error {
  override name = 'Refusal';
}

export type Hosts = Pick<Kubelets, 'join' | 'stopNode' | 'removeNode'> &
  Partial<Pick<Kubelets, 'storage'>>;

const RETRY_MS = 1000;

/** One managed cluster: its groups, its machines, and a log of every add and delete. */
export class Cloud {
  readonly groups: Group[] = [];
  /** Every machine that is being billed, listed or not. */
  readonly machines: Machine[] = [];
  readonly adds: AuditEntry[] = [];
  readonly deletes: AuditEntry[] = [];
  /** The deletions of machines with volumes attached, each of which crashes the CSI controller. */
  readonly crashes: (AuditEntry & { volumes: string[] })[] = [];
  /** One entry is used up by each add. */
  readonly scripted: Partial<MachineBehaviour>[] = [];
  readonly master: Server;
  private readonly hostnames = new Set<string>();
  private lastId = 1000;

  constructor(
    readonly sizes: Size[],
    readonly switches: Switches,
    private readonly timers: Timers,
    private readonly hosts?: Hosts,
  ) {
    this.master = this.newServer(`${CLUSTER.name}-master-main`);
  }

  addGroup(name: string, sizeId: unknown): Group {
    const size = this.sizes.find(({ id }) => id === sizeId);
    if (!size) throw new Refusal('Size not found');
    const twin = this.groups.find((group) => group.size === size);
    if (twin) {
      throw new Refusal(`Group ${twin.name} has same selected Size, please select another size`);
    }
    const group = {
      id: ++this.lastId,
      identifier: randomUUID(),
      name,
      size,
      createdAt: Date.now(),
    };
    this.groups.push(group);
    return group;
  }

  deleteGroup(group: Group): void {
    for (const machine of this.machinesOf(group)) this.deleteMachine(machine, 'api');
    this.groups.splice(this.groups.indexOf(group), 1);
  }

  machinesOf(group: Group): Machine[] {
    return this.machines.filter((machine) => machine.group === group);
  }

  addMachine(group: Group, by: Actor, overrides?: Partial<MachineBehaviour>): Machine {
    const { switches } = this;
    const { size } = group;
    if (this.machines.length >= switches.workerCap) {
      throw new Refusal('Worker nodes count exceeds the allowed limit');
    }
    const behaviour = {
      ...switches,
      ...switches.sizes[size.id],
      ...(overrides ?? this.scripted.shift()),
    };
    if (behaviour.outOfStock) throw new Refusal(`Size ${size.name} is out of stock`);

    const server = this.newServer(this.newHostname());
    const machine: Machine = {
      ...server,
      nodeName: server.hostname.toLowerCase(),
      size,
      group,
      addedBy: by,
      behaviour,
      listed: false,
      counted: false,
      joined: false,
      deleting: false,
    };
    this.machines.push(machine);
    this.adds.push(entry(machine, by));
    this.timers.after(behaviour.listedAfterMs, () => (machine.listed = true));
    this.timers.after(behaviour.countedAfterMs, () => (machine.counted = true));
    this.timers.after(behaviour.joinsAfterMs, () => this.join(machine));
    return machine;
  }

  join(machine: Machine): void {
    if (machine.joined || machine.deleting) return;
    machine.joined = true;
    this.hosts?.join(this.hostOf(machine)).catch(() => {
      machine.joined = false;
      this.timers.after(RETRY_MS, () => this.join(machine));
    });
  }

  deleteMachine(machine: Machine, by: Actor): void {
    if (machine.deleting) return;
    machine.deleting = true;
    this.deletes.push(entry(machine, by));
    const volumes = this.hosts?.storage?.attachedTo(machine.nodeName) ?? [];
    if (volumes.length > 0) this.crashes.push({ ...entry(machine, by), volumes });
    this.powerOff(machine);
    const { goneAfterMs } = { ...this.switches, ...this.switches.sizes[machine.size.id] };
    this.timers.after(Math.max(goneAfterMs, machine.behaviour.goneAfterMs), () => {
      this.machines.splice(this.machines.indexOf(machine), 1);
    });
  }

  private powerOff(machine: Machine): void {
    const { nodeOnDelete } = this.switches;
    if (nodeOnDelete === 'leave') return this.hosts?.stopNode(machine.nodeName);
    this.hosts
      ?.removeNode(machine.nodeName, { drain: nodeOnDelete === 'drain' })
      .catch(() => this.timers.after(RETRY_MS, () => this.powerOff(machine)));
  }

  private newHostname(): string {
    const hostname = `${CLUSTER.name}-slave-${randomBytes(2).toString('hex')}`;
    if (this.hostnames.has(hostname)) return this.newHostname();
    this.hostnames.add(hostname);
    return hostname;
  }

  private newServer(hostname: string): Server {
    const id = ++this.lastId;
    const address = `10.0.${(id >> 8) & 255}.${id & 255}`;
    return { id, identifier: randomUUID(), hostname, address, addedAt: Date.now() };
  }

  private hostOf({ id, identifier, nodeName, address, size, behaviour }: Machine): Host {
    const providerIds = {
      none: undefined,
      server: `vpsie://${id}`,
      path: `vpsie://${CLUSTER.datacenter}/${CLUSTER.identifier}/${identifier}`,
      uuid: identifier,
    };
    const csiNodeIds = {
      uuid: storageIdentifier(identifier, this.switches),
      placeholder: 'vmIdentifier',
      none: undefined,
    };
    const csiNodeId = csiNodeIds[this.switches.csiNodeId];
    const vpsieLabels = {
      'vpsie.com/cluster-id': CLUSTER.identifier,
      'vpsie.com/datacenter-id': CLUSTER.datacenter,
      'vpsie.com/project-id': String(CLUSTER.projectId),
    };
    return {
      name: nodeName,
      address,
      ...resourcesOf(size, behaviour.visibleMemory),
      labels: { ...size.labels, ...(this.switches.vpsieLabels && vpsieLabels) },
      providerID: providerIds[this.switches.providerId],
      taints: [...(size.taints ?? []), ...behaviour.startupTaints],
      neverReady: behaviour.neverReady,
      devices: size.devices,
      csiPlugin: csiNodeId ? nodePlugin(CLUSTER.datacenter, csiNodeId) : undefined,
    };
  }
}

/** What `/storages/vms`, and so the CSI driver, calls a machine. */
export function storageIdentifier(identifier: string, switches: Switches): string {
  return switches.storageIdentifiers === 'same' ? identifier : `00000000${identifier.slice(8)}`;
}

function entry({ identifier, nodeName, size }: Machine, by: Actor): AuditEntry {
  return { at: Date.now(), by, identifier, nodeName, sizeId: size.id, offering: size.name };
}
