// Adds and deletes instances by name, with one call for a zone's share of a burst.
import { randomInt, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/errors.js';
import { phaseOf } from '../../core/fleet/machine.js';
import { ProviderError } from '../../core/fleet/provider.js';
import type { Phase } from '../../core/api/phases.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { SECOND } from '../../core/time.js';
import type { Evidence } from '../provider.js';
import { Batches, committed, type Member } from './batches.js';
import type { GroupRef, ZoneOperation } from './core/api.js';
import { lastingGroups } from './core/blue-green.js';
import { GoogleError, hasReason, reasonOfCode, unlessMissing } from './core/failures.js';
import { isStaying, nameOf } from './core/zone.js';
import type { ComputeApi } from './google/compute.js';
import { FRESH, listingOf, poolZoneKey, poolZoneOf, RECENT } from './readings.js';
import type { PoolZone, Readings } from './readings.js';

export interface Order {
  record: VpsieNode;
  commit: (evidence: Evidence) => Promise<void>;
}

export interface Deletion {
  record: VpsieNode;
  name: string;
  commit: () => Promise<void>;
}

/** Four letters or digits, as on the instances that GKE names. */
const SUFFIX = { length: 4, radix: 36 };
const OPERATION_POLLS = [100, 200, 500, SECOND, 2 * SECOND, 4 * SECOND];

export class InstanceWriter {
  private readonly launches = new Batches<Order>(
    (members) => this.launchTogether(members),
    (orders) => this.areAll(orders, ['Pending']),
  );
  private readonly deletions = new Batches<Deletion>(
    (members) => this.deleteTogether(members),
    (deletions) => this.areAll(deletions, ['Terminating', 'Deleting', 'Failed']),
  );

  constructor(
    private readonly compute: ComputeApi,
    private readonly readings: Readings,
    private readonly records: () => VpsieNode[],
  ) {}

  launch(order: Order): Promise<void> {
    return this.launches.add(poolZoneKey(poolZoneOf(order.record)), order);
  }

  delete(deletion: Deletion): Promise<void> {
    return this.deletions.add(poolZoneKey(poolZoneOf(deletion.record)), deletion);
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

  private async launchTogether(members: Member<Order>[]): Promise<void> {
    const poolZone = poolZoneOf(members[0]!.item.record);
    // The pool is read afresh, since an upgrade may just have begun.
    const pool = await this.readings.poolAt(poolZone, FRESH);
    const group = pool && lastingGroups(pool).find(({ zone }) => zone === poolZone.zone);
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
    const refusal = await this.failureOf(operation, 'add instances to', group);
    if (!refusal) return;
    // A failed operation may have made some of its instances, and only a listing says which.
    const { value } = await this.readings.instancesAt(poolZone, FRESH).catch(() => {
      throw unclear(refusal);
    });
    for (const member of senders) {
      if (!value.some(({ name }) => name === names.get(member.item))) member.reject(refusal);
    }
  }

  private async deleteTogether(members: Member<Deletion>[]): Promise<void> {
    const poolZone = poolZoneOf(members[0]!.item.record);
    const groups = await this.readings.groupsAt(poolZone);
    const senders = await committed(members, ({ commit }) => commit());
    const names = senders.map(({ item }) => item.name);
    if (names.length === 0) return;
    const failures = await Promise.all(
      groups.map(async (group) => {
        const operation = await unlessMissing(this.compute.deleteInstances(group, names));
        return operation && this.failureOf(operation, 'delete instances of', group);
      }),
    );
    const failure = failures.find(Boolean);
    if (!failure) return;
    // A failed operation may have deleted some of its instances, and only a listing says which.
    const { value } = await this.readings.instancesAt(poolZone, FRESH).catch(() => {
      throw failure;
    });
    const staying = value.filter(isStaying);
    for (const member of senders) {
      if (staying.some(({ name }) => name === member.item.name)) member.reject(failure);
    }
  }

  /** Whether no other record of their pool and zone is about to make the same call. */
  private areAll(callers: { record: VpsieNode }[], phases: Phase[]): boolean {
    const poolZone = listingOf(callers[0]!.record);
    const present = new Set(callers.map(({ record }) => record.metadata.uid));
    const isComing = (record: VpsieNode): boolean =>
      phases.includes(phaseOf(record)) &&
      !record.status?.deletionSentAt &&
      !present.has(record.metadata.uid) &&
      listingOf(record) === poolZone;
    return !this.records().some(isComing);
  }

  /**
   * Google accepts a write to an instance group at once, and reports its failure in the operation.
   * One that is slow or cannot be read counts as no failure, since a listing will show its result.
   *
   * @param action Follows "could not ...".
   */
  private async failureOf(
    begun: ZoneOperation,
    action: string,
    group: GroupRef,
  ): Promise<GoogleError | undefined> {
    let operation = begun;
    for (const wait of OPERATION_POLLS) {
      if (operation.status === 'DONE') break;
      await sleep(wait);
      operation = await this.compute.getOperation(group, begun.name).catch(() => begun);
    }
    const [error] = operation.errors;
    if (!error) return undefined;
    const message = `Google could not ${action} ${group.name}: ${error.message}`;
    return new GoogleError(reasonOfCode(error.code), message);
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
  return new ProviderError('Unclear', messageOf(error));
}
