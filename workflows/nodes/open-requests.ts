import { condition, setHandler, sleep, workflowInfo } from '@temporalio/workflow';
import { keyOf } from '../../core/api/names.js';
import { refusalsAfter, type RefusedWrite } from '../../core/decisions/blocked-groups.js';
import type { Memory } from '../../core/decisions/memory.js';
import type { ScaleRequest, ScaleResult } from '../../core/decisions/scale-requests.js';
import { timeUntil, type Changes } from '../changes.js';
import { inBackground, unlessFailed } from '../steps.js';
import { backOff, type IndependentSteps } from './independent-steps.js';
import { groupWorkflow, isScaleResult, scaleRequestSignal, scaleResultSignal } from './messages.js';

const STEP = 'Recording a decision';
const NO_ANSWER = "The group's workflow gave no answer within 30 s";

/**
 * The requests that groups have yet to answer. Later decisions count their machines and do not wait
 * for them, so a slow or broken group holds up no other.
 */
export class OpenRequests {
  private readonly open = new Map<string, ScaleRequest>();
  private readonly results = new WeakMap<ScaleRequest, ScaleResult>();
  private closedCount = 0;
  private problemsInARow = 0;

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
    const open = [...this.open.values()];
    const retiring = open.flatMap(({ retire }) => retire.map(({ record }) => keyOf(record)));
    return {
      refusals: this.refusals,
      unwritten: open.flatMap(({ create }) => create),
      ...(retiring.length > 0 && { retiring }),
    };
  }

  /**
   * Changes when a request is answered or expires, and in each new run. The next decision must then
   * catch up with the API server, since `memory` no longer lists those machines.
   */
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
    const sending = groupWorkflow(group).signal(scaleRequestSignal, request);
    if (await unlessFailed(sending.then(() => true))) return inBackground(this.expire(request));
    const problem = `the workflow of ${group} is not running`;
    this.settle({ id, purchases: [], isIncomplete: true, problem });
  }

  private async expire({ id, group, validity }: ScaleRequest): Promise<void> {
    const summary = `Wait for ${group} to write its share`;
    if (await condition(() => !this.open.has(id), timeUntil(validity.until), { summary })) return;
    const purchases = [{ group, refusal: NO_ANSWER }];
    this.settle({ id, purchases, isIncomplete: true }, { isUnanswered: true });
  }

  private settle(result: ScaleResult, { isUnanswered = false } = {}): void {
    const { id, purchases, isIncomplete, problem } = result;
    const request = this.open.get(id);
    const outcomes = new Map(purchases.map(({ group, refusal }) => [group, refusal]));
    // A late answer shows that the group's workflow is back.
    const earlier = this.refusals.filter(
      (one) => request || !one.isUnanswered || !id.endsWith(`/${one.group}`),
    );
    this.refusals = refusalsAfter(earlier, outcomes, Date.now(), isUnanswered);
    if (request) this.results.set(request, result);
    this.open.delete(id);
    this.closedCount++;
    this.steps.report(STEP, problem);
    const wait = backOff(this.problemsInARow);
    this.problemsInARow = problem ? this.problemsInARow + 1 : 0;
    // A failure whose cause is not one group's would only be repeated if we decided again at once.
    if (problem) inBackground(sleep(wait).then(() => this.changes.note()));
    // Pods whose group has just turned out to refuse go to another at once.
    else if (isIncomplete) this.changes.note();
  }
}
