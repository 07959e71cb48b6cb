// Compares what the workers did with what the simulated cloud has recorded.
import { isUnproven } from '../../core/fleet/machine.js';
import { hasOpenAdd } from '../../core/inventory/requests.js';
import { API_GROUP } from '../../core/api/names.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import type { Api } from '../../sandbox/api.js';
import { isTrue, Path, type Node } from '../../sandbox/objects.js';
import { MAX_NODES, type Snapshot } from './stages.js';
import type { BilledMachine, FaultyCloud } from './cloud.js';
import type { Answer, Call } from './proxy.js';
import { WriteChecker } from './write-checker.js';

export class Auditor {
  readonly violations = new Set<string>();
  /** The VPSieNodes that were ever marked as sent, by UID. */
  private readonly marked = new Set<string>();
  private readonly writeChecker: WriteChecker;
  private blindPurchases = 0;

  /** @param preexisting Someone else's machine from before the run, which no record may ever hold. */
  constructor(
    private readonly api: Api,
    private readonly cloud: FaultyCloud,
    private readonly preexisting: string,
  ) {
    this.writeChecker = new WriteChecker(api, cloud, (violation) => this.violations.add(violation));
  }

  /** Sends a call on to its server, and reads the answer before the worker does. */
  async observe(name: string, call: Call, pass: () => Promise<Answer>): Promise<Answer> {
    const answer = await this.writeChecker.watch(name, call, pass);
    if (answer.status < 300 && name === 'PUT vpsienodes/status') {
      const { metadata, status } = JSON.parse(answer.body) as VpsieNode;
      if (status?.request) this.marked.add(metadata.uid);
      if (status?.hostname === this.preexisting)
        this.violations.add('a machine older than us was taken');
    }
    if (name === 'cloud buy') this.checkPurchases();
    return answer;
  }

  /** Is told of every call to the cloud, whether it arrived or not. */
  count(call: Call, answer: Answer | undefined): void {
    this.blindPurchases += this.cloud.blindPurchases(call, answer);
    this.checkPurchases();
    this.checkPools();
  }

  /** What is wrong with a snapshot that has settled. An Event or a taint may just be a moment late. */
  async problemsIn({ group, records, nodes }: Snapshot): Promise<string[]> {
    this.checkPools();
    const events = await this.api.list<{ reason: string; message: string }>(Path.events);
    const reports = events.filter(({ reason }) => /^(Surplus|Unmanaged)Workers$/.test(reason));
    const proven = records.filter((record) => !isUnproven(record));
    const recorded = new Set(
      records.flatMap((record) => {
        const { hostname, doubt } = record.status ?? {};
        return [hostname?.toLowerCase(), ...(isUnproven(record) ? (doubt?.candidates ?? []) : [])];
      }),
    );
    const awaited = records.filter(hasOpenAdd).length;
    const machines = this.cloud.machines();
    const unrecorded = machines.filter(({ billed, nodeName }) => billed && !recorded.has(nodeName));
    const unreported = unrecorded
      .filter((machine) => machine.ours || buysBeside(group, machine))
      .filter(({ nodeName }) => !reports.some(({ message }) => message.includes(nodeName)));
    const taken = machines.filter(
      ({ nodeName, ours, billed }) =>
        !ours && billed && proven.some(({ status }) => status?.hostname === nodeName),
    );
    const left = unrecorded.filter(({ ours }) => ours);
    const closed = nodes.filter(isClosed).map(({ metadata }) => metadata.name);
    return [
      unreported.length > awaited &&
        `billed, but neither recorded nor reported: ${names(unreported)}`,
      left.length > awaited && `bought, and then lost track of: ${names(left)}`,
      taken.length > 0 && `someone else's, and taken for ours: ${names(taken)}`,
      closed.length > 0 && `left tainted or cordoned: ${closed.join(', ')}`,
      ...(this.cloud.pools?.problems(group !== undefined) ?? []),
    ].filter((problem) => problem !== false);
  }

  private checkPools(): void {
    for (const violation of this.cloud.pools?.violations() ?? []) this.violations.add(violation);
  }

  private checkPurchases(): void {
    const ours = this.cloud.machines().filter((machine) => machine.ours);
    const bought = ours.filter(({ succeeds }) => !succeeds).length;
    if (Math.max(bought, this.blindPurchases) > this.marked.size) {
      this.violations.add(
        'a VPSieNode bought twice: there were more purchases than marked records',
      );
    }
    // During an upgrade, GKE runs a machine and its successor side by side for a moment.
    const counted = ours.filter(({ deletedBy }) => !deletedBy);
    if (new Set(counted.map(({ nodeName, succeeds }) => succeeds ?? nodeName)).size > MAX_NODES) {
      this.violations.add(`the cap of ${MAX_NODES} was broken: ${names(counted)}`);
    }
  }
}

/** Someone else's machine is reported on a NodeGroup, so only if the group buys in its pool. */
function buysBeside(group: Snapshot['group'], { pool }: BilledMachine): boolean {
  if (!group || pool === undefined) return Boolean(group);
  const [type] = group.spec.requirements?.[0]?.values ?? [];
  const own = group.status?.ownPools?.filter(
    ({ name, retiredAt }) => name.startsWith(`${type}-`) && !retiredAt,
  );
  return (group.spec.gke?.nodePools ?? own?.map(({ name }) => name) ?? []).includes(pool);
}

function isClosed({ spec, status }: Node): boolean {
  const tainted = spec?.taints?.some(({ key }) => key.startsWith(API_GROUP));
  return isTrue(status?.conditions, 'Ready') && Boolean(tainted || spec?.unschedulable);
}

function names(machines: BilledMachine[]): string {
  return machines.map(({ nodeName }) => nodeName).join(', ');
}
