// Holds what the workers did against the simulator's own books.
import { hasOpenAdd } from '../../core/ledger/requests.js';
import { API_GROUP } from '../../core/resources/names.js';
import type { VpsieNode } from '../../core/resources/vpsie-node.js';
import type { Api } from '../../sandbox/api.js';
import { isTrue, Path, type Node, type Pod } from '../../sandbox/objects.js';
import { until } from '../../sandbox/until.js';
import { isServing, MAX_NODES, type Scene } from './acts.js';
import type { BookedMachine, FaultyCloud } from './cloud.js';
import type { Answer, Call } from './tap.js';

export class Auditor {
  readonly violations = new Set<string>();
  /** The VPSieNodes that were ever marked as sent, by UID. */
  private readonly marked = new Set<string>();
  private readonly claimed = new Set<string | undefined>();
  private readonly auditedDeletions = new Set<string>();
  private blindPurchases = 0;

  /** @param elder Someone else's machine from before the run, which nothing may touch. */
  constructor(
    private readonly api: Api,
    private readonly cloud: FaultyCloud,
    private readonly elder: string,
  ) {}

  /** Hears of every call that reached its server, before the worker does. */
  async witness(name: string, answer: Answer): Promise<void> {
    if (answer.status < 300 && name === 'PUT vpsienodes/status') {
      const { metadata, status } = JSON.parse(answer.body) as VpsieNode;
      if (status?.request) this.marked.add(metadata.uid);
      this.claimed.add(status?.hostname?.toLowerCase());
    }
    if (answer.status < 300 && name === 'DELETE pods') this.checkPodDeletion(answer);
    if (name === 'cloud buy') this.checkPurchases();
    if (name === 'cloud delete') await this.checkDeletions();
  }

  /** Hears of every call to the cloud, whether it arrived or not. */
  count(call: Call, answer: Answer | undefined): void {
    this.blindPurchases += this.cloud.blindPurchases(call, answer);
    this.checkPurchases();
  }

  /** What is wrong with a scene that has settled. An Event or a taint may just be a moment late. */
  async looseEnds({ group, records, nodes }: Scene): Promise<string[]> {
    const events = await this.api.list<{ reason: string; message: string }>(Path.events);
    const reports = events.filter(({ reason }) => /^(Surplus|Unmanaged)Workers$/.test(reason));
    const recorded = new Set(records.map(({ status }) => status?.hostname?.toLowerCase()));
    const awaited = records.filter(hasOpenAdd).length;
    const books = this.cloud.books();
    const unrecorded = books.filter(({ billed, nodeName }) => billed && !recorded.has(nodeName));
    const unreported = unrecorded
      .filter((machine) => machine.ours || buysBeside(group, machine))
      .filter(({ nodeName }) => !reports.some(({ message }) => message.includes(nodeName)));
    // Workers of one size are interchangeable, so for one of theirs we may leave one of ours.
    const taken = books.filter(
      (one) => !one.ours && (one.deletedBy === 'us' || recorded.has(one.nodeName)),
    );
    const left = unrecorded.filter(({ ours }) => ours);
    const unseen = this.marked.size - books.filter(wasOursToKeep).length;
    const closed = nodes.filter(isClosed).map(({ metadata }) => metadata.name);
    return [
      unreported.length > awaited &&
        `billed, but neither recorded nor reported: ${names(unreported)}`,
      left.length > taken.length + awaited && `bought, and then lost track of: ${names(left)}`,
      taken.length > (this.cloud.interchangeable ? left.length + unseen : 0) &&
        `someone else's, and taken: ${names(taken)}`,
      taken.some(({ nodeName }) => nodeName === this.elder) && 'a machine older than us was taken',
      closed.length > 0 && `left tainted or cordoned: ${closed.join(', ')}`,
    ].filter((problem) => problem !== false);
  }

  private checkPurchases(): void {
    const ours = this.cloud.books().filter((machine) => machine.ours);
    if (Math.max(ours.length, this.blindPurchases) > this.marked.size) {
      this.violations.add(
        'a VPSieNode bought twice: there were more purchases than marked records',
      );
    }
    // Having claimed a person's machine for ours, we rightly no longer count ours.
    const swaps = this.cloud.books().filter((one) => !one.ours && this.claimed.has(one.nodeName));
    const counted = ours.filter(({ deletedBy, overdue }) => !deletedBy && !overdue);
    if (counted.length > MAX_NODES + swaps.length) {
      this.violations.add(`the cap of ${MAX_NODES} was broken: ${names(counted)}`);
    }
  }

  /** The API server guards a budget against evictions, but not against these two. */
  private checkPodDeletion({ body }: Answer): void {
    const pod = JSON.parse(body) as Pod;
    const host = this.cloud.books().find(({ nodeName }) => nodeName === pod.spec?.nodeName);
    if (host && !host.deletedBy)
      this.violations.add(`${pod.metadata.name} was deleted, not evicted`);
  }

  private async checkDeletions(): Promise<void> {
    for (const { nodeName, deletedBy } of this.cloud.books()) {
      if (deletedBy !== 'us' || this.auditedDeletions.has(nodeName)) continue;
      this.auditedDeletions.add(nodeName);
      const onNode = `${Path.pods}?fieldSelector=spec.nodeName%3D${nodeName}`;
      // The API server may be restarting. The worker waits too, since it has no answer yet.
      const pods = await until('a list of pods', () =>
        this.api.list<Pod>(onNode).catch(() => undefined),
      );
      if (pods.some(isServing)) this.violations.add(`${nodeName} was deleted under a running pod`);
    }
  }
}

/** Someone else's machine is reported on a NodeGroup, so only where one could buy its like. */
function buysBeside(group: Scene['group'], { pool }: BookedMachine): boolean {
  return Boolean(group && (pool === undefined || group.spec.gke?.nodePools?.includes(pool)));
}

/** An add of ours that made no lasting machine is the case that cannot be told from a person's. */
function wasOursToKeep({ ours, deletedBy }: BookedMachine): boolean {
  return ours && deletedBy !== 'someone else';
}

function isClosed({ spec, status }: Node): boolean {
  const tainted = spec?.taints?.some(({ key }) => key.startsWith(API_GROUP));
  return isTrue(status?.conditions, 'Ready') && Boolean(tainted || spec?.unschedulable);
}

function names(machines: BookedMachine[]): string {
  return machines.map(({ nodeName }) => nodeName).join(', ');
}
