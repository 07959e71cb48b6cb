// Writes a group's share of a decision to the VPSieNodes. Every write here may be repeated.
import { activityInfo } from '@temporalio/activity';
import pLimit from 'p-limit';
import { isStatus } from '../../../adapters/kubernetes/client.js';
import { Resource } from '../../../adapters/kubernetes/paths.js';
import { isRefused } from '../../../adapters/kubernetes/refusals.js';
import { Finalizer, keyOf, refOf, type ObjectRef } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { EXPIRED } from '../../../core/decisions/scale-requests.js';
import type {
  RetiringMachine,
  ScaleRequest,
  ScaleResult,
} from '../../../core/decisions/scale-requests.js';
import { messageOf } from '../../../core/errors.js';
import { groupKeyOf } from '../../../core/fleet/machine.js';
import { isConfirmed } from '../../../core/groups/authority.js';
import { toNewMachine, toRecord, type GrantedMachine } from '../../../core/groups/grants.js';
import type { Dependencies } from '../dependencies.js';
import { confirmGrant, updateStatus } from '../machine/status.js';
import { isDeciderRunning, isFresh } from '../validity.js';
import { addGroupFinalizer } from './ownership.js';

export interface Written extends Omit<ScaleResult, 'id'> {
  created: ObjectRef[];
  /** The keys of the VPSieNodes that are now leaving. */
  retired: string[];
}

const PARALLEL_WRITES = 16;
/** After this many attempts the group reports its failure, so that another group can be asked. */
const MOST_ATTEMPTS = 5;

export function scaleGroup(dependencies: Dependencies, request: ScaleRequest): Promise<Written> {
  return new Attempt(dependencies, request).run();
}

class Attempt {
  private readonly limit = pLimit(PARALLEL_WRITES);
  private readonly failures: { group?: string; error: unknown }[] = [];
  private readonly created: VpsieNode[] = [];
  private readonly retired: string[] = [];
  private isVoid = false;

  constructor(
    private readonly dependencies: Dependencies,
    private readonly request: ScaleRequest,
  ) {}

  /**
   * Creates the records, checks that the deciding `autoscaler` run is still open, and only then
   * confirms them. In that order, any later run counts every record that can buy against the caps.
   */
  async run(): Promise<Written> {
    const { create, retire, owners, validity } = this.request;
    await this.limit.map(Object.entries(owners), async ([key, { uid }]) => {
      const group = this.dependencies.cache.groups.get(key);
      if (group?.metadata.uid !== uid) return;
      await this.write(key, () => addGroupFinalizer(this.dependencies, group));
    });
    const results = await this.limit.map(create, (machine) =>
      this.write(machine.group, () => this.create(machine)),
    );
    const records = results.filter((record) => record !== undefined);
    this.isVoid ||= !(await isDeciderRunning(validity));

    const existing = new Set(records.map(({ metadata }) => keyOf(metadata)));
    const unwanted = new Set<string>();
    await this.limit.map(retire, async (machine) => {
      const { replacements = [] } = machine.retirement;
      const isReplaced = replacements.every((key) => existing.has(key));
      if (isReplaced && (await this.retire(machine))) return;
      for (const key of replacements) unwanted.add(key);
    });
    await this.limit.map(records, (record) =>
      unwanted.has(keyOf(record.metadata)) ? this.withdraw(record) : this.confirm(record),
    );
    return this.outcome();
  }

  private async create(machine: GrantedMachine): Promise<VpsieNode | undefined> {
    const { kube, records } = this.dependencies;
    const wanted = toNewMachine(machine, this.request.owners[machine.group]!);
    try {
      return await kube.create<VpsieNode>(Resource.vpsieNodes, toRecord(wanted));
    } catch (error) {
      // An earlier attempt made it.
      if (isStatus(error, 409)) return records.read(wanted);
      throw error;
    }
  }

  private async confirm(record: VpsieNode): Promise<void> {
    const edited = await this.write(groupKeyOf(record), () =>
      confirmGrant(this.dependencies, record),
    );
    if (edited && isConfirmed(edited.after)) this.created.push(edited.after);
    if (!edited?.changed) return;
    const message = `Size ${record.spec.instanceType}, ${record.spec.grant?.reason}`;
    this.dependencies.events.record(record, { reason: 'Initializing', message });
  }

  /** Takes back a replacement for a machine that is not leaving after all. */
  private async withdraw(record: VpsieNode): Promise<void> {
    const { records } = this.dependencies;
    if (record.status) return;
    await this.write(undefined, async () => {
      await records.removeFinalizer(refOf(record), Finalizer.vpsieNode);
      await records.delete(refOf(record));
    });
  }

  private async retire({ record, retirement }: RetiringMachine): Promise<boolean> {
    const { cache, events } = this.dependencies;
    const edited = await this.write(undefined, () =>
      updateStatus(this.dependencies, record, ['Ready'], ({ status }) => ({
        retirement,
        ...status,
      })).catch((error: unknown) => {
        const subject = cache.records.get(keyOf(record));
        const message = `Could not start its removal: ${messageOf(error)}`;
        if (subject) events.record(subject, { reason: 'ScaleDownFailed', message, warning: true });
        throw error;
      }),
    );
    const stored = edited?.after.status?.retirement;
    if (stored?.requestedAt === retirement.requestedAt) this.retired.push(keyOf(record));
    return stored !== undefined;
  }

  /** A refusal ends the purchases of its own group, and leaves every other write alone. */
  private async write<T>(
    group: string | undefined,
    send: () => Promise<T>,
  ): Promise<T | undefined> {
    this.isVoid ||= !isFresh(this.request.validity, this.dependencies.clock.now());
    const isRefusing =
      group && this.failures.some((one) => one.group === group && isRefused(one.error));
    if (this.isVoid || isRefusing) return undefined;
    try {
      return await send();
    } catch (error) {
      this.failures.push({ group, error });
      return undefined;
    }
  }

  private outcome(): Written {
    const { cache, events, log, metrics, clock } = this.dependencies;
    const transient = this.failures.find(({ error }) => !isRefused(error));
    if (transient && !this.isVoid && activityInfo().attempt < MOST_ATTEMPTS) throw transient.error;

    const refusals = new Map<string, string | undefined>();
    for (const record of this.created) refusals.set(groupKeyOf(record), undefined);
    for (const { group, error } of this.failures) {
      // An API server that gave no answer says nothing about the group.
      if (!group || isStatus(error, 0) || refusals.get(group)) continue;
      const message = `Could not record a purchase: ${messageOf(error)}`;
      refusals.set(group, message);
      const resource = cache.groups.get(group);
      if (resource) events.record(resource, { reason: 'ScaleUpFailed', message, warning: true });
    }
    let problem = transient && messageOf(transient.error);
    if (this.isVoid && clock.now() >= this.request.validity.until) {
      metrics.decisionsExpiredTotal.inc();
      log.warn(`Planning again, since ${EXPIRED}`);
      problem ??= EXPIRED;
    }
    return {
      created: this.created.map(refOf),
      retired: this.retired,
      purchases: [...refusals].map(([group, refusal]) => ({ group, refusal })),
      isIncomplete: this.isVoid || this.failures.length > 0,
      problem,
    };
  }
}
