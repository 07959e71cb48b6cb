// Judges each write of a worker by whose machine it touches, and by the pods that run there.
import { TaintKey } from '../../core/api/names.js';
import type { Api } from '../../sandbox/api.js';
import type { Node, Pod } from '../../sandbox/objects.js';
import { isServing, PODS, persist } from './stages.js';
import type { BilledMachine, FaultyCloud } from './cloud.js';
import type { Answer, Call } from './proxy.js';

/** Kubernetes sets these itself, and a worker's write only repeats them. */
const NODE_CONTROLLER_TAINT = /^node\.kubernetes\.io\/(not-ready|unreachable)$/;

type Pass = () => Promise<Answer>;

export class WriteChecker {
  private readonly auditedDeletions = new Set<string>();

  constructor(
    private readonly api: Api,
    private readonly cloud: Pick<FaultyCloud, 'machines'>,
    private readonly report: (violation: string) => void,
  ) {}

  /** Sends the call on. A call that removes pods is judged by the pods as they were before it. */
  async watch(name: string, call: Call, pass: Pass): Promise<Answer> {
    const isDryRun = call.url.searchParams.has('dryRun') || call.body.includes('"dryRun"');
    const isRemoval = /^(POST pods\/eviction|DELETE (pods|nodes)|cloud delete)$/.test(name);
    // The API server may be restarting. The worker waits too, since it has no answer yet.
    const pods = isRemoval && !isDryRun ? await persist(() => this.api.list<Pod>(PODS)) : [];
    const answer = await pass();
    if (name === 'cloud delete') this.checkDeletions(pods);
    if (isDryRun || answer.status >= 300) return answer;

    const [, subject = ''] = /\/(?:pods|nodes)\/([^/]+)/.exec(call.url.pathname) ?? [];
    const pod = pods.find(({ metadata }) => metadata.name === subject);
    if (name === 'POST pods/eviction' && pod) this.checkOwner(pod.spec?.nodeName, 'drained');
    if (name === 'DELETE pods' && pod && this.living(pod.spec?.nodeName)) {
      this.report(`${subject} was deleted, not evicted, and so past its budget`);
    }
    if (name === 'DELETE nodes' && this.living(subject)) {
      this.checkOwner(subject, 'taken out of the cluster');
      this.checkEmpty(subject, pods, 'taken out of the cluster');
    }
    if (/^(PUT|PATCH) nodes$/.test(name)) await this.checkMarks(JSON.parse(answer.body) as Node);
    return answer;
  }

  private checkDeletions(pods: Pod[]): void {
    for (const { nodeName, ours, deletedBy } of this.cloud.machines()) {
      if (deletedBy !== 'us' || this.auditedDeletions.has(nodeName)) continue;
      this.auditedDeletions.add(nodeName);
      if (!ours) this.report(`${nodeName} is someone else's, and was deleted`);
      this.checkEmpty(nodeName, pods, 'deleted');
    }
  }

  private async checkMarks({ metadata: { name }, spec }: Node): Promise<void> {
    const { taints = [], unschedulable } = spec ?? {};
    if (unschedulable || taints.some(({ key }) => key === TaintKey.draining)) {
      this.checkOwner(name, 'cordoned');
    }
    const evicts = taints.some(
      ({ key, effect }) => effect === 'NoExecute' && !NODE_CONTROLLER_TAINT.test(key),
    );
    if (!evicts || !this.living(name)) return;
    this.checkOwner(name, 'tainted NoExecute');
    this.checkEmpty(name, await persist(() => this.api.list<Pod>(PODS)), 'tainted NoExecute');
  }

  private checkOwner(nodeName: string | undefined, deed: string): void {
    if (this.living(nodeName)?.ours === false) {
      this.report(`${nodeName} is someone else's, and was ${deed}`);
    }
  }

  /** The API server checks a budget only for evictions, so other removals are checked here. */
  private checkEmpty(nodeName: string, pods: Pod[], deed: string): void {
    if (pods.some((pod) => pod.spec?.nodeName === nodeName && isServing(pod))) {
      this.report(`${nodeName} was ${deed} under a running pod, and so past its budget`);
    }
  }

  private living(nodeName: string | undefined): BilledMachine | undefined {
    return this.cloud.machines().find((one) => one.nodeName === nodeName && !one.deletedBy);
  }
}
