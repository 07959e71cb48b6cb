// An upgrade puts an instance of another name in the place of each that it deletes, and Google does
// not say which stands in for which. So each record notes whose instances were there beforehand,
// and a successor is proven only if the new instances are as many as the ones that we lost.
import { phaseOf } from '../../../core/fleet/machine.js';
import { doubtOf, isSameDoubt, applyAnswers } from '../../../core/inventory/answers.js';
import { mayHaveMachine, wasOursBefore } from '../../../core/inventory/claims.js';
import {
  mergeAudits,
  type AuditResult,
  type FoundMachine,
} from '../../../core/inventory/audit-result.js';
import {
  fingerprint,
  fingerprints,
  splitFingerprints,
} from '../../../core/inventory/fingerprints.js';
import { refOf } from '../../../core/api/names.js';
import type { Doubt, VpsieNode } from '../../../core/api/vpsie-node.js';
import type { ManagedInstance, Operation } from './api.js';
import { isUpgrade, lastsUntil, LATE_REGISTRATION, mayHaveMade } from './maintenance.js';
import { isStaying, nameOf, unownedOf, type ZoneAuditInput, type ZoneListing } from './zone.js';

/** Doubts that the end of the upgrade, or an answer about another record, may still remove. */
const TEMPORARY: Doubt['reason'][] = ['UpgradeRunning', 'OtherMachines'];

function canBeSucceeded(record: VpsieNode): boolean {
  return record.spec.gke !== undefined && mayHaveMachine(record);
}

/** We deleted its instance ourselves, or it may never have had a VM for an upgrade to replace. */
function mayHaveNoSuccessor({ status = {} }: VpsieNode): boolean {
  const { deletionSentAt, failure, provisionedAt, hostname, request } = status;
  const isUnanswered = !hostname && request?.outcome !== 'Accepted';
  return Boolean(deletionSentAt ?? (failure && !provisionedAt)) || isUnanswered;
}

/** Whether the zone has an instance that no record holds, and that this one does not know to be unmanaged. */
export function mayHaveSuccessor(
  record: VpsieNode,
  listed: string[],
  records: VpsieNode[],
): boolean {
  const known = new Set(knownUnmanagedOf(record));
  return unownedOf(listed, records).some((name) => !known.has(fingerprint(name)));
}

/** Whether anything has changed that only GKE's operations can explain. */
export function needsOperations(instances: ManagedInstance[], records: VpsieNode[]): boolean {
  const names = instances.filter(isStaying).map(({ name }) => name);
  const unmanaged = fingerprints(unownedOf(names, records));
  return records
    .filter(canBeSucceeded)
    .some((record) => doubtOf(record) ?? unmanaged !== (record.status?.strangers ?? ''));
}

function knownUnmanagedOf({ status }: VpsieNode): string[] {
  return splitFingerprints(status?.strangers);
}

export class Succession {
  private readonly found = mergeAudits([]);
  private readonly records: VpsieNode[];
  private readonly upgrades: Operation[];
  /** The fingerprint of each instance that stays, by name. */
  private readonly listed: Map<string, string>;
  private readonly free: Map<string, FoundMachine>;
  private readonly waiting = new Set<VpsieNode>();
  private present?: Set<string>;

  constructor(
    private readonly listing: ZoneListing,
    private readonly input: ZoneAuditInput,
  ) {
    const names = listing.instances.filter(isStaying).map(({ name }) => name);
    this.records = input.records.filter(canBeSucceeded);
    this.upgrades = listing.maintenance?.filter(isUpgrade) ?? [];
    this.listed = new Map(names.map((name) => [name, fingerprint(name)]));
    this.free = new Map(
      unownedOf(names, input.records).map((name) => [
        name,
        { machine: { hostname: name }, node: { name } },
      ]),
    );
  }

  follow(): AuditResult {
    if (this.listing.maintenance) this.review();
    return { ...this.found, unmanaged: [...this.free.keys()] };
  }

  /** Whether an instance that has yet to register may be the record's successor. */
  awaits(record: VpsieNode): boolean {
    return this.waiting.has(record);
  }

  private review(): void {
    const { proofs, reassignments } = applyAnswers(this.records, {
      free: this.free,
      isGone: (one) =>
        this.isLost(one) && !this.wasUpgrading() && this.candidatesOf(one).length === 0,
      mayStillCome: () => false,
    });
    Object.assign(this.found, { proofs, reassignments });
    const settled = new Set([...proofs, ...reassignments].map(({ record }) => record.uid));
    const open = this.records.filter(({ metadata }) => !settled.has(metadata.uid));

    // A record that may have no successor takes only what the others leave.
    const lost = open.filter((record) => this.isLost(record));
    const taken = this.takeSuccessors(lost.filter((record) => !mayHaveNoSuccessor(record)));
    const left = lost.filter(
      (record) => mayHaveNoSuccessor(record) && this.candidatesOf(record).length > 0,
    );
    if (this.wasUpgrading()) for (const record of left) this.waiting.add(record);
    else for (const record of left) taken.push(...this.takeSuccessors([record]));

    const followed = new Set(taken);
    for (const record of open.filter((one) => !followed.has(one) && !this.waiting.has(one))) {
      const doubt = doubtOf(record);
      if (doubt) this.judgeAgain(record, doubt);
      else this.noteUnmanaged(record);
    }
    this.found.isUpgrading = this.wasUpgrading();
  }

  /** Returns the records that got a successor. */
  private takeSuccessors(records: VpsieNode[]): VpsieNode[] {
    const successors = new Map<VpsieNode, FoundMachine>();
    for (const record of records) {
      const names = this.candidatesOf(record);
      const hasNode = (name: string): boolean => this.input.nodes.has(name);
      const isTooSoon = this.wasUpgrading(LATE_REGISTRATION);
      const name = names.find(hasNode) ?? (isTooSoon ? undefined : names[0]);
      if (name === undefined) {
        if (names.length > 0) this.waiting.add(record);
        continue;
      }
      successors.set(record, this.free.get(name)!);
      this.free.delete(name);
    }
    for (const [record, successor] of successors) {
      const doubt = this.doubtAbout(record, this.isUnclear(record, successor.machine.hostname));
      this.found.claims.push({
        record: refOf(record),
        ...successor,
        succeeds: nameOf(record),
        doubt,
      });
    }
    return [...successors.keys()];
  }

  private isUnclear(record: VpsieNode, successor: string): boolean {
    const registeredAt = this.input.nodes.get(successor)?.createdAt ?? Infinity;
    const cameInTime = this.upgrades.some(
      (upgrade) => mayHaveMade(upgrade, registeredAt) && lastsUntil(upgrade, registeredAt),
    );
    const before = doubtOf(record)?.reason;
    const wasUnclear = before !== undefined && before !== 'UpgradeRunning';
    return !cameInTime || wasUnclear || mayHaveNoSuccessor(record);
  }

  private judgeAgain(record: VpsieNode, before: Doubt): void {
    // Even a doubt that only a person can end gains candidates, as the upgrade goes on.
    const isLasting = !TEMPORARY.includes(before.reason);
    const found = this.doubtAbout(record, isLasting);
    const doubt = found && isLasting ? { ...found, reason: before.reason } : found;
    if (isSameDoubt(doubt, before)) return;
    this.found.proofs.push({ record: refOf(record), hostname: record.status?.hostname, doubt });
  }

  private doubtAbout(record: VpsieNode, isUnclear: boolean): Doubt | undefined {
    const noted = doubtOf(record)?.candidates.filter((name) => !this.isRuledOut(name)) ?? [];
    const candidates = [...new Set([...noted, ...this.candidatesOf(record)])].sort();
    if (isUnclear || this.hasLostUnmanaged(record)) return { reason: 'UpgradeUnclear', candidates };
    // The successor of an unmanaged instance is listed before that instance goes.
    const mayChange = candidates.length > 0 || knownUnmanagedOf(record).length > 0;
    if (mayChange && this.wasUpgrading()) return { reason: 'UpgradeRunning', candidates };
    return candidates.length > 0 ? { reason: 'OtherMachines', candidates } : undefined;
  }

  /** A candidate that has gone is not ruled out, since it may have been ours. */
  private isRuledOut(name: string): boolean {
    const holder = this.input.records.find((record) => nameOf(record) === name);
    if (holder) return doubtOf(holder)?.reason !== 'UpgradeUnclear';
    return wasOursBefore(this.input.nodes.get(name));
  }

  /** Records the zone's unmanaged instances. During an upgrade none is dropped, and no possible successor is added. */
  private noteUnmanaged(record: VpsieNode): void {
    const isListed = this.listed.has(nameOf(record));
    if (!isListed && !this.isLost(record)) return;
    const successors = new Set(this.wasUpgrading() ? this.candidatesOf(record) : []);
    const certain = [...this.free.keys()].filter((name) => !successors.has(name));
    const listed = new Set(this.listed.values());
    const missing = this.wasUpgrading()
      ? knownUnmanagedOf(record).filter((one) => !listed.has(one))
      : [];
    const updated = [...new Set([...certain.map(fingerprint), ...missing])].sort().join(' ');
    if (updated === (record.status?.strangers ?? '')) return;
    this.found.unmanagedUpdates.push({ record: refOf(record), fingerprints: updated });
  }

  /** The free instances that an upgrade may have put in the place of the record's. */
  private candidatesOf(record: VpsieNode): string[] {
    const known = new Set(knownUnmanagedOf(record));
    const since = Date.parse(record.metadata.creationTimestamp);
    return [...this.free.keys()].filter((name) => {
      const node = this.input.nodes.get(name);
      if (known.has(this.listed.get(name)!) || wasOursBefore(node)) return false;
      const registeredAt = node?.createdAt;
      if (registeredAt === undefined) return this.wasUpgrading(this.input.timings.provisionTimeout);
      return registeredAt >= since && this.upgrades.some((one) => mayHaveMade(one, registeredAt));
    });
  }

  /** An unlisted instance is not lost if its Node is Ready, or if it is too new to be listed. */
  private isLost(record: VpsieNode): boolean {
    const name = nameOf(record);
    if (this.listed.has(name) || this.input.nodes.get(name)?.ready) return false;
    if (phaseOf(record) !== 'Provisioning') return true;
    const waited = this.listing.listedAt - Date.parse(record.status?.request?.sentAt ?? '');
    const isBeingDeleted = this.listing.instances.some((instance) => instance.name === name);
    return isBeingDeleted || waited >= this.input.timings.unclearAddTimeout;
  }

  /** A listing may be partial, so an instance with a Ready Node still counts as present. */
  private hasLostUnmanaged(record: VpsieNode): boolean {
    if (!record.status?.strangers) return false;
    const ready = [...this.input.nodes.values()].filter((node) => node.ready);
    this.present ??= new Set([
      ...this.listed.values(),
      ...ready.map(({ name }) => fingerprint(name)),
    ]);
    return knownUnmanagedOf(record).some((print) => !this.present?.has(print));
  }

  /** Whether an upgrade was under way when the instances were listed, or so long before. */
  private wasUpgrading(within = 0): boolean {
    return this.upgrades.some((upgrade) => lastsUntil(upgrade, this.listing.listedAt - within));
  }
}
