// Picks the step to take. One that is refused or blocked is passed over, so that it holds up no other.
import { drainUnderWay, planDrain, type WorkerFacts } from './drain-plan.js';
import type { Intent, Obstacle } from './intent.js';
import { holdOn, isPassing, type RetryTiming, type Retry } from './retry.js';
import { isDisruptive, type Situation, type Step } from './steps.js';
import type { Member } from './survey.js';

export type Next =
  | { act: 'send'; step: string }
  /** Drain the nodes that the step disturbs, and then send it. */
  | { act: 'drain'; step: string }
  /** GKE is working on the pool. */
  | { act: 'await' }
  | { act: 'rest'; until?: number }
  | { act: 'release' };

export interface Circumstances extends RetryTiming, WorkerFacts {
  /** The stop switch is set. */
  stopped: boolean;
}

export interface Choice {
  next: Next;
  /** The one to take, or else the first that waits. */
  step?: Step;
  /** The instances to drain first. */
  members?: Member[];
  /** Missing if the pool is as declared. */
  synced?: Obstacle;
}

interface Options extends Situation, Circumstances {
  /** Turns GKE's autoscaler on again. */
  resume?: Step;
  retries: Retry[];
}

export function choose(options: Options): Choice {
  const { resource, intent, steps, resume, now, stopped } = options;
  const first = steps[0] ?? resume;
  if (!first) return withNoStep(intent, now);
  if (stopped) {
    const message = `The stop switch holds this back: ${first.message}`;
    return { next: { act: 'rest' }, step: first, synced: { reason: 'Stopped', message } };
  }
  const begun = steps.filter(({ id }) => id === resource.status?.drain?.step);
  const choice = firstPossible([...new Set([...begun, ...steps])], options);
  const isDraining = choice?.members !== undefined || (choice?.synced && isPassing(choice.synced));
  if (!resume || (choice && isDraining)) return choice ?? withNoStep(intent, now);
  const resuming = consider(resume, options);
  return resuming.next.act === 'rest' && choice?.next.act === 'send' ? choice : resuming;
}

function withNoStep(intent: Intent, now: number): Choice {
  if (intent.action === 'release') {
    const synced = { reason: 'Released', message: 'The pool is gone, or retained.' };
    return { next: { act: 'release' }, synced };
  }
  if (intent.action === 'adopt') {
    const message = `Taking over node pool ${intent.found.ref.pool}.`;
    return { next: { act: 'rest', until: now }, synced: { reason: 'Adopting', message } };
  }
  return { next: { act: 'rest' }, synced: intent.action === 'keep' ? intent.obstacle : undefined };
}

/** If every step waits, the result names the first, and rests until any of them may be tried. */
function firstPossible(steps: Step[], options: Options): Choice | undefined {
  const times: number[] = [];
  let waiting: Choice | undefined;
  for (const step of steps) {
    const choice = consider(step, options);
    if (choice.next.act !== 'rest') return choice;
    waiting ??= choice;
    if (choice.next.until !== undefined) times.push(choice.next.until);
  }
  const until = times.length > 0 ? Math.min(...times) : undefined;
  return waiting && { ...waiting, next: { act: 'rest', until } };
}

function consider(step: Step, options: Options): Choice {
  const hold = holdOn(step.id, options.retries, options.now);
  if (hold) return { next: { act: 'rest', until: Date.parse(hold.at) }, step, synced: hold };
  const send: Choice = { next: { act: 'send', step: step.id }, step, synced: step };
  if (!isDisruptive(step)) return send;
  const members = drainUnderWay(step, options);
  const plan = members ? { members } : planDrain(step, options);
  if ('obstacle' in plan) return { next: { act: 'rest' }, step, synced: plan.obstacle };
  // GKE drains the nodes that it recreates.
  if (step.disruption.kind === 'roll') return send;
  return { next: { act: 'drain', step: step.id }, step, members: plan.members, synced: step };
}
