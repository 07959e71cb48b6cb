// Adds instances under names of our choosing, a zone's share of a burst in one call.
import { randomInt, randomUUID } from 'node:crypto';
import { ProviderError } from '../../core/fleet/provider.js';
import type { GroupRef } from './core/api.js';
import { nameOf } from './core/audit.js';
import { hasReason } from './core/failures.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import type { ComputeApi } from './google/compute.js';
import type { Evidence } from '../provider.js';
import { committed, type Member } from './batches.js';
import { failureOf } from './operations.js';
import { FRESH, poolZoneOf, RECENT, type PoolZone, type Readings } from './readings.js';

export interface Order {
  record: VpsieNode;
  commit: (evidence: Evidence) => Promise<void>;
}

/** Four letters or digits, as on the instances that GKE names. */
const SUFFIX = { length: 4, radix: 36 };

export class Launcher {
  constructor(
    private readonly compute: ComputeApi,
    private readonly readings: Readings,
    private readonly records: () => VpsieNode[],
  ) {}

  /** The orders are all for one zone of one pool. */
  async launch(members: Member<Order>[]): Promise<void> {
    const poolZone = poolZoneOf(members[0]!.item.record);
    const group = await this.readings.growingGroupAt(poolZone);
    if (!group) throw new ProviderError('Transient', noGroup(poolZone));
    const newName = await this.namer(poolZone, group);
    const names = new Map(members.map(({ item }) => [item, newName()]));
    const id = randomUUID();
    const senders = await committed(members, (order) =>
      order.commit({ name: names.get(order), id }),
    );
    if (senders.length === 0) return;

    const sent = senders.map(({ item }) => names.get(item)!);
    const operation = await this.compute
      .createInstances(group, sent, id)
      .catch((error: unknown) => {
        throw hasReason(error, 'Unavailable') ? unclear(error) : error;
      });
    const refusal = await failureOf(this.compute, { group, action: 'add instances to' }, operation);
    if (!refusal) return;
    // A failed operation may have made some of its instances, and only a listing says which.
    const { value } = await this.readings.instancesAt(poolZone, FRESH).catch(() => {
      throw unclear(refusal);
    });
    for (const member of senders) {
      if (!value.some(({ name }) => name === names.get(member.item))) member.reject(refusal);
    }
  }

  /** Google ignores it if the first request did arrive. */
  async repeat(records: VpsieNode[]): Promise<void> {
    const [first] = records;
    const id = first?.status?.request?.id;
    if (!first || !id) return;
    for (const group of await this.readings.groupsAt(poolZoneOf(first))) {
      if (!nameOf(first).startsWith(`${await this.readings.baseNameOf(group)}-`)) continue;
      await this.compute.createInstances(group, records.map(nameOf), id);
      return;
    }
  }

  /** A name that is in use would make another's instance seem to be ours. */
  private async namer(poolZone: PoolZone, group: GroupRef): Promise<() => string> {
    const [base, { value: instances }] = await Promise.all([
      this.readings.baseNameOf(group),
      this.readings.instancesAt(poolZone, RECENT),
    ]);
    const taken = new Set([...instances.map(({ name }) => name), ...this.records().map(nameOf)]);
    return () => {
      for (;;) {
        const suffix = randomInt(SUFFIX.radix ** SUFFIX.length).toString(SUFFIX.radix);
        const name = `${base}-${suffix.padStart(SUFFIX.length, '0')}`;
        if (taken.has(name)) continue;
        taken.add(name);
        return name;
      }
    };
  }
}

export function noGroup({ pool, zone }: PoolZone): string {
  return `Node pool ${pool} has no instance group to add to in ${zone}.`;
}

function unclear(error: unknown): ProviderError {
  return new ProviderError('Unclear', (error as Error).message);
}
