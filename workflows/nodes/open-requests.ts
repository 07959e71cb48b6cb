import {
  condition,
  getExternalWorkflowHandle,
  setHandler,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import { nameFromKey } from '../../core/api/names.js';
import { refusalsAfter, type RefusedWrite } from '../../core/decisions/blocked-groups.js';
import type { Memory } from '../../core/decisions/memory.js';
import type { ScaleRequest, ScaleResult } from '../../core/decisions/scale-requests.js';
import { SECOND } from '../../core/time.js';
import { timeUntil, type Changes } from '../changes.js';
import { WorkflowId } from '../ids.js';
import { unlessFailed } from '../steps.js';
import type { IndependentSteps } from './independent-steps.js';
import { isScaleResult, scaleRequestSignal, scaleResultSignal } from './messages.js';

const STEP = 'Recording a decision';
const NO_ANSWER = "Could not record a purchase: the group's workflow gave no answer within 30 s";
/** A failure whose cause is not one group's would only be repeated if we decided again at once. */
const WAIT_AFTER_PROBLEM = SECOND;

/**
 * The requests that groups have yet to answer. Later decisions count their machines and do not wait
 * for them, so a slow or broken group holds up no other.
 */
export class OpenRequests {
  private readonly open = new Map<string, ScaleRequest>();
  private readonly results = new WeakMap<ScaleRequest, ScaleResult>();
  private closedCount = 0;

  constructor(
    private refusals: RefusedWrite[],
    private readonly changes: Changes,
    private readonly steps: IndependentSteps,
  ) {
    const description = 'From a nodeGroup workflow: what became of its share of a decision';
    const receive = (result: ScaleResult): void => {
      if (isScaleResult(result)) this.settle(result);
    };
    setHandler(scaleResultSignal, receive, { description });
  }

  isEmpty(): boolean {
    return this.open.size === 0;
  }

  memory(): Memory {
    return {
      refusals: this.refusals,
      unwritten: [...this.open.values()].flatMap(({ create }) => create),
    };
  }

  /** It changes whenever machines leave the memory, which the next decision must then find in Kubernetes. */
  epoch(): string {
    return `${workflowInfo().runId}/${this.closedCount}`;
  }

  async send(requests: ScaleRequest[]): Promise<void> {
    if (requests.length + this.open.size === 0) this.steps.report(STEP, undefined);
    await Promise.all(requests.map((request) => this.sendOne(request)));
  }

  /** Resolves once each is answered or has expired. */
  async allWritten(requests: ScaleRequest[]): Promise<boolean> {
    await condition(() => requests.every(({ id }) => !this.open.has(id)));
    return requests.every((request) => this.results.get(request)?.isIncomplete === false);
  }

  private async sendOne(request: ScaleRequest): Promise<void> {
    const { id, group } = request;
    this.open.set(id, request);
    const workflow = getExternalWorkflowHandle(WorkflowId.nodeGroup(nameFromKey(group)));
    const isSent = await unlessFailed(
      workflow.signal(scaleRequestSignal, request).then(() => true),
    );
    if (isSent) void this.expire(request);
    else
      this.settle({
        id,
        purchases: [],
        isIncomplete: true,
        problem: `the workflow of ${group} is not running`,
      });
  }

  private async expire({ id, group, create, validity }: ScaleRequest): Promise<void> {
    const summary = `Wait for ${group} to write its share`;
    if (await condition(() => !this.open.has(id), timeUntil(validity.until), { summary })) return;
    const purchases = create.length > 0 ? [{ group, refusal: NO_ANSWER }] : [];
    this.settle({ id, purchases, isIncomplete: true });
  }

  private settle(result: ScaleResult): void {
    const { id, purchases, isIncomplete, problem } = result;
    const request = this.open.get(id);
    const outcomes = new Map(purchases.map(({ group, refusal }) => [group, refusal]));
    // A late answer shows that the group's workflow is back.
    const earlier = this.refusals.filter(
      ({ group, message }) => request || message !== NO_ANSWER || !id.endsWith(`/${group}`),
    );
    this.refusals = refusalsAfter(earlier, outcomes, Date.now());
    if (request) this.results.set(request, result);
    this.open.delete(id);
    this.closedCount++;
    this.steps.report(STEP, problem);
    if (!isIncomplete) return;
    // Pods whose group has just turned out to refuse go to another at once.
    if (problem) void sleep(WAIT_AFTER_PROBLEM).then(() => this.changes.note());
    else this.changes.note();
  }
}
