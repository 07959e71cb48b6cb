// Writes down what a plan has decided. Every write here may be repeated.
import { activityInfo } from '@temporalio/activity';
import pLimit from 'p-limit';
import { isStatus } from '../../../adapters/kubernetes/client.js';
import { Resource } from '../../../adapters/kubernetes/paths.js';
import { isRefused } from '../../../adapters/kubernetes/refusals.js';
import { groupBy } from '../../../core/collections.js';
import { messageOf } from '../../../core/errors.js';
import { groupKeyOf } from '../../../core/fleet/machine.js';
import { confirmation } from '../../../core/groups/authority.js';
import { refusalsAfter, type RefusedWrite } from '../../../core/groups/blocked-purchases.js';
import { toRecord, type NewMachine } from '../../../core/groups/grants.js';
import { Finalizer, keyOf, refOf, type ObjectRef } from '../../../core/api/names.js';
import type { Retirement, VpsieNode } from '../../../core/api/vpsie-node.js';
import type { Dependencies } from '../dependencies.js';
import { addGroupFinalizer } from '../group/ownership.js';
import { updateStatus } from '../machine/status.js';
import { isRunOpen, isStillValid, type Validity } from '../validity.js';
import { announceGrowth, announceShrinkage } from './announcements.js';

interface Removal {
  record: ObjectRef;
  retirement: Retirement;
}

export interface Grants {
  purchases: NewMachine[];
  removals: Removal[];
  validity: Validity;
}

export interface Recorded {
  refusals: RefusedWrite[];
  /** Some of the decision was not written, so the plan must be made again. */
  incomplete: boolean;
  /** Why not, if the cause is not that of one group. */
  problem?: string;
}

export interface GrantActivities {
  recordGrants: (grants: Grants, refusals: RefusedWrite[]) => Promise<Recorded>;
}

const PARALLEL_WRITES = 16;
/** A burst's first machines are requested while its later records are still being written. */
const PURCHASES_AT_ONCE = 32;
/** After so many, a write that keeps failing must not hold up the decisions that follow. */
const MOST_ATTEMPTS = 5;
const EXPIRED = 'the decision was over 30 s old before it could be written';

export function createGrantActivities(dependencies: Dependencies): GrantActivities {
  return {
    recordGrants: (grants, refusals) => new Recording(dependencies, grants).run(refusals),
  };
}

/** One attempt at writing one decision. */
class Recording {
  private readonly limit = pLimit(PARALLEL_WRITES);
  private readonly failures: { group?: string; error: unknown }[] = [];
  private readonly bought: VpsieNode[] = [];
  private readonly retired: VpsieNode[] = [];
  private isVoid = false;

  constructor(
    private readonly dependencies: Dependencies,
    private readonly grants: Grants,
  ) {}

  async run(earlier: RefusedWrite[]): Promise<Recorded> {
    const { purchases, removals } = this.grants;
    await this.protectGroups();
    if (removals.length > 0) {
      await this.grant(purchases, removals);
    } else {
      for (let first = 0; first < purchases.length; first += PURCHASES_AT_ONCE) {
        await this.grant(purchases.slice(first, first + PURCHASES_AT_ONCE), []);
      }
    }
    await Promise.all([
      ...[...groupBy(this.bought, groupKeyOf)].map(([key, records]) =>
        announceGrowth(this.dependencies, key, records),
      ),
      ...[...groupBy(this.retired, groupKeyOf)].map(([key, records]) =>
        announceShrinkage(this.dependencies, key, records),
      ),
    ]);
    return this.outcome(earlier);
  }

  /**
   * A record buys nothing until it is confirmed, and counts against caps from its creation. So if
   * our run is still open after the creations, any run that follows it will count them.
   */
  private async grant(purchases: NewMachine[], removals: Removal[]): Promise<void> {
    const created = await this.limit.map(purchases, (purchase) =>
      this.attempt(groupOf(purchase), () => this.create(purchase)),
    );
    this.isVoid ||= !(await isRunOpen());
    const records = created.filter((record) => record !== undefined);
    const exists = new Set(records.map(({ metadata }) => keyOf(metadata)));
    const unwanted = new Set<string>();
    await this.limit.map(removals, async (removal) => {
      const { replacements = [] } = removal.retirement;
      const isReplaced = replacements.every((key) => exists.has(key));
      if (isReplaced && (await this.retire(removal))) return;
      for (const key of replacements) unwanted.add(key);
    });
    await this.limit.map(records, (record) =>
      unwanted.has(keyOf(record.metadata)) ? this.withdraw(record) : this.confirm(record),
    );
  }

  private async protectGroups(): Promise<void> {
    const buyers = new Set(this.grants.purchases.map(({ groupUid }) => groupUid));
    const groups = this.dependencies.cache.groups.all();
    await this.limit.map(
      groups.filter(({ metadata }) => buyers.has(metadata.uid)),
      (group) =>
        this.attempt(keyOf(group.metadata), () => addGroupFinalizer(this.dependencies, group)),
    );
  }

  private async create(purchase: NewMachine): Promise<VpsieNode | undefined> {
    const { kube, records } = this.dependencies;
    try {
      return await kube.create<VpsieNode>(Resource.vpsieNodes, toRecord(purchase));
    } catch (error) {
      // An earlier attempt made it.
      if (isStatus(error, 409)) return records.read(purchase);
      throw error;
    }
  }

  private async confirm(record: VpsieNode): Promise<void> {
    const edited = await this.attempt(groupKeyOf(record), () =>
      updateStatus(this.dependencies, record, ['Pending'], ({ status }) => ({
        ...confirmation(record),
        ...status,
      })),
    );
    if (!edited?.changed) return;
    const message = `Size ${record.spec.instanceType}, ${record.spec.grant?.reason}`;
    this.dependencies.events.record(record, { reason: 'Initializing', message });
    this.bought.push(edited.after);
  }

  /** Takes back a replacement for a machine that is not leaving after all. */
  private async withdraw(record: VpsieNode): Promise<void> {
    const { records } = this.dependencies;
    if (record.status) return;
    await this.attempt(undefined, async () => {
      await records.removeFinalizer(refOf(record), Finalizer.vpsieNode);
      await records.delete(refOf(record));
    });
  }

  private async retire({ record, retirement }: Removal): Promise<boolean> {
    const { dependencies } = this;
    const edited = await this.attempt(undefined, () =>
      updateStatus(dependencies, record, ['Ready'], ({ status }) => ({
        retirement,
        ...status,
      })).catch((error: unknown) => {
        const message = `Could not start its removal: ${messageOf(error)}`;
        const subject = dependencies.cache.records.get(keyOf(record));
        if (subject) {
          dependencies.events.record(subject, {
            reason: 'ScaleDownFailed',
            message,
            warning: true,
          });
        }
        throw error;
      }),
    );
    if (edited?.changed) this.retired.push(edited.after);
    return edited?.after.status?.retirement !== undefined;
  }

  /** A failure ends the purchases of its own group, and leaves every other write alone. */
  private async attempt<T>(
    group: string | undefined,
    write: () => Promise<T>,
  ): Promise<T | undefined> {
    this.isVoid ||= !isStillValid(this.grants.validity);
    const isRefusing =
      group && this.failures.some((one) => one.group === group && isRefused(one.error));
    if (this.isVoid || isRefusing) return undefined;
    try {
      return await write();
    } catch (error) {
      this.failures.push({ group, error });
      return undefined;
    }
  }

  private outcome(earlier: RefusedWrite[]): Recorded {
    const { cache, events, log, metrics } = this.dependencies;
    const passing = this.failures.find(({ error }) => !isRefused(error));
    if (passing && !this.isVoid && activityInfo().attempt < MOST_ATTEMPTS) throw passing.error;

    const outcomes = new Map<string, string | undefined>();
    for (const record of this.bought) outcomes.set(groupKeyOf(record), undefined);
    for (const { group, error } of this.failures) {
      // An API server that gave no answer says nothing about the group.
      if (!group || isStatus(error, 0) || outcomes.get(group)) continue;
      const message = `Could not record a purchase: ${messageOf(error)}`;
      outcomes.set(group, message);
      const resource = cache.groups.get(group);
      if (resource) events.record(resource, { reason: 'ScaleUpFailed', message, warning: true });
    }
    const hasExpired = this.isVoid && Date.now() >= this.grants.validity.until;
    if (hasExpired) {
      metrics.decisionsExpiredTotal.inc();
      log.warn(`Planning again, since ${EXPIRED}`);
    }
    return {
      refusals: refusalsAfter(earlier, outcomes, Date.now()),
      incomplete: this.isVoid || this.failures.length > 0,
      problem: passing ? messageOf(passing.error) : hasExpired ? EXPIRED : undefined,
    };
  }
}

function groupOf({ namespace, spec }: NewMachine): string {
  return keyOf({ namespace, name: spec.nodeGroupName });
}
