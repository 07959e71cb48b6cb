// Compares one pool's instances in one zone with our records, and says what must be written down.
import { groupBy } from '../collections.js';
import { phaseOf } from '../fleet/machine.js';
import { mergeFindings, type Findings, type Lapse } from '../ledger/findings.js';
import { hasOpenAdd, isWatchOver, lateness, type LedgerTimings } from '../ledger/requests.js';
import type { Problem } from '../lifecycle/transitions.js';
import { Annotation, Label, refOf } from '../resources/names.js';
import type { MachineRequest, VpsieNode } from '../resources/vpsie-node.js';
import type { Node } from '../scheduling/node.js';
import { SECOND } from '../time.js';
import type { ManagedInstance, Operation } from './api.js';
import { GoogleError, reasonOfCode } from './failures.js';
import { isUnderWay, mayHaveReplaced } from './upkeep.js';

export interface ZoneListing {
  instances: ManagedInstance[];
  listedAt: number;
  /** GKE's repairs and upgrades of the pool. Needed only where `hasAilingMachine`. */
  upkeep: Operation[];
}

/** When each of our instances was last listed, by name, as far as is known. */
export type LastSeen = Map<string, number>;

export interface ZoneBooks {
  records: VpsieNode[];
  /** By name, which is the instance's. */
  nodes: Map<string, Node>;
  timings: LedgerTimings;
}

const STOPPED = ['STOPPING', 'STOPPED', 'TERMINATED', 'SUSPENDING', 'SUSPENDED'];
const REPEAT_AFTER = 5 * SECOND;

export function auditZone(listing: ZoneListing, books: ZoneBooks, lastSeen: LastSeen): Findings {
  return new Audit(listing, books, lastSeen).run();
}

/** Names that no record holds any more are dropped. */
export function lastSeenAfter(
  { instances, listedAt }: ZoneListing,
  { records }: ZoneBooks,
  before?: LastSeen,
): LastSeen {
  const listed = new Set(instances.filter(isStaying).map(({ name }) => name));
  const seenAt = (name: string): number => (listed.has(name) ? listedAt : (before?.get(name) ?? 0));
  return new Map(records.map(nameOf).map((name) => [name, seenAt(name)]));
}

/** It has had a Node, and has no Ready one now. */
export function isAiling(record: VpsieNode, nodes: ZoneBooks['nodes']): boolean {
  const hasJoined = ['Provisioned', 'Joining', 'Ready'].includes(phaseOf(record));
  return hasJoined && !nodes.get(record.status?.hostname ?? '')?.ready;
}

/** Only GKE's operations can tell what has become of such a machine. */
export function hasAilingMachine(instances: ManagedInstance[], books: ZoneBooks): boolean {
  const running = new Set(instances.filter(isRunning).map(({ name }) => name));
  return books.records.some(
    (record) =>
      isAiling(record, books.nodes) &&
      (phaseOf(record) === 'Ready' || !running.has(nameOf(record))),
  );
}

export function nameOf({ status }: VpsieNode): string {
  return status?.hostname ?? status?.request?.name ?? '';
}

function isRunning({ currentAction, instanceStatus }: ManagedInstance): boolean {
  return currentAction === 'NONE' && instanceStatus === 'RUNNING';
}

function isStaying({ currentAction }: ManagedInstance): boolean {
  return currentAction !== 'DELETING';
}

class Audit {
  private readonly found = mergeFindings([]);
  /** Those that are being deleted count as gone. */
  private readonly instances: Map<string, ManagedInstance>;
  private readonly unowned: Set<string>;
  private readonly unanswered: VpsieNode[] = [];

  constructor(
    private readonly listing: ZoneListing,
    private readonly books: ZoneBooks,
    private readonly lastSeen: LastSeen,
  ) {
    const staying = listing.instances.filter(isStaying);
    this.instances = new Map(staying.map((instance) => [instance.name, instance]));
    const owned = new Set(books.records.map(nameOf));
    this.unowned = new Set([...this.instances.keys()].filter((name) => !owned.has(name)).sort());
  }

  run(): Findings {
    for (const record of this.books.records) {
      const request = record.status?.request;
      if (request && hasOpenAdd(record)) this.checkRequest(record, request);
      else this.checkMachine(record);
    }
    const requests = groupBy(this.unanswered, ({ status }) => status?.request?.id);
    const repeats = [...requests.values()].map((records) => records.map(refOf));
    return { ...this.found, repeats, strangers: [...this.unowned] };
  }

  private checkRequest(record: VpsieNode, request: MachineRequest): void {
    const [ref, hostname] = [refOf(record), nameOf(record)];
    const instance = this.instances.get(hostname);
    const failed = phaseOf(record) === 'Failed';
    const problem = instance && !failed && this.lossOf(record, instance);
    if (problem) {
      this.found.losses.push({ record: ref, problem, hostname });
    } else if (instance && (failed || this.books.nodes.has(hostname))) {
      this.found.claims.push({ record: ref, machine: { hostname }, node: { name: hostname } });
    } else {
      const lapse = this.lapseOf(record, request, instance);
      if (lapse) this.found.lapses.push({ record: ref, lapse });
      else if (!instance && !failed) this.checkUnlisted(record, request);
    }
  }

  private lapseOf(
    record: VpsieNode,
    request: MachineRequest,
    instance: ManagedInstance | undefined,
  ): Lapse | undefined {
    const { timings } = this.books;
    const { listedAt } = this.listing;
    const late = lateness(request, { listedAt, hasMachine: Boolean(instance) }, timings);
    if (phaseOf(record) === 'Failed') {
      if (isWatchOver(record, listedAt, timings)) return 'closed';
      return request.stalled ? late : undefined;
    }
    const waited = listedAt - Date.parse(request.sentAt);
    const isTraceless = !instance && request.outcome === 'Unclear';
    return isTraceless && waited >= timings.unclearAddTimeout ? 'unresolved' : late;
  }

  private checkUnlisted(record: VpsieNode, { outcome, sentAt, repeatedAt }: MachineRequest): void {
    const { unclearAddTimeout } = this.books.timings;
    const waited = this.listing.listedAt - Date.parse(repeatedAt ?? sentAt);
    if (outcome === 'Unclear' && waited >= Math.min(REPEAT_AFTER, unclearAddTimeout / 4)) {
      this.unanswered.push(record);
    } else if (outcome === 'Accepted' && waited >= unclearAddTimeout) {
      const message = `Google accepted the request for ${nameOf(record)}, and does not list it.`;
      const problem = { code: 'ProvisioningTimeout', message };
      this.found.losses.push({ record: refOf(record), problem });
    }
  }

  /** A Ready Node outweighs a listing, which may be an old one. */
  private checkMachine(record: VpsieNode): void {
    const hostname = nameOf(record);
    const instance = this.instances.get(hostname);
    const ailing = isAiling(record, this.books.nodes);
    const problem = ailing && instance && this.preemptionOf(record, instance);
    if (problem) return void this.found.losses.push({ record: refOf(record), problem, hostname });
    if (phaseOf(record) !== 'Ready') return;
    if (ailing && !instance && this.followSuccessor(record)) return;

    const { vanished: hadVanished = false, rebuildingSince } = record.status ?? {};
    const isRebuilt = instance && (!isRunning(instance) || rebuildingSince !== undefined);
    const rebuilding = ailing && Boolean(isRebuilt || this.listing.upkeep.some(isUnderWay));
    const vanished = ailing && !instance && !rebuilding;
    if (vanished !== hadVanished || rebuilding !== Boolean(rebuildingSince)) {
      this.found.sightings.push({ record: refOf(record), vanished, rebuilding });
    }
  }

  /** The group would go on trying for ever, so the first failed attempt ends the wait. */
  private lossOf(record: VpsieNode, instance: ManagedInstance): Problem | undefined {
    const { currentAction, instanceStatus, errors } = instance;
    const isRetried = currentAction === 'CREATING' && instanceStatus !== 'RUNNING';
    const [error] = isRetried || !instanceStatus ? errors : [];
    if (!error) return this.preemptionOf(record, instance);
    const message = `Google could not create ${instance.name}: ${error.message} (${error.code})`;
    return { code: new GoogleError(reasonOfCode(error.code), message).kind, message };
  }

  private preemptionOf({ spec }: VpsieNode, instance: ManagedInstance): Problem | undefined {
    const { name, currentAction, instanceStatus = '' } = instance;
    const isDown = currentAction === 'RECREATING' || STOPPED.includes(instanceStatus);
    if (!spec.grant?.spot || !isDown || this.listing.upkeep.some(isUnderWay)) return undefined;
    return { code: 'Preempted', message: `Google has taken back the Spot VM ${name}.` };
  }

  /** A surge upgrade leaves an instance of another name in the place of each that it deletes. */
  private followSuccessor(record: VpsieNode): boolean {
    const since = Date.parse(record.metadata.creationTimestamp);
    const lastSeenAt = this.lastSeen.get(nameOf(record));
    const hostname = [...this.unowned].find((name) => {
      const node = this.books.nodes.get(name);
      if (!node || Label.vpsieNode in node.labels || Annotation.retained in node.annotations) {
        return false;
      }
      const times = { registeredAt: node.createdAt, lastSeenAt };
      return (
        node.createdAt >= since && this.listing.upkeep.some((op) => mayHaveReplaced(op, times))
      );
    });
    if (!hostname) return false;
    this.unowned.delete(hostname);
    const successor = { machine: { hostname }, node: { name: hostname } };
    this.found.claims.push({ record: refOf(record), ...successor, succeeds: nameOf(record) });
    return true;
  }
}
