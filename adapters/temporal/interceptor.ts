import type { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { messageOf } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';
import { withLogContext, type Logger } from '../telemetry/logger.js';
import type { Metrics } from '../telemetry/metrics.js';
import { classified } from './failures.js';

export interface InterceptorOptions {
  log: Logger;
  metrics: Metrics;
  /** While it says no, every activity fails before its first step. */
  mayAct?: () => boolean;
}

/** The language's own errors mean a bug. Every failure that we foresee has a class of its own. */
const BUGS: unknown[] = [TypeError, RangeError, ReferenceError, SyntaxError];

/** Gives every activity a request id in its logs, and metrics. */
export function activityInterceptor(options: InterceptorOptions): ActivityInterceptorsFactory {
  return (context) => ({
    inbound: {
      execute: (input, next) =>
        withLogContext(logFields(context), () => observe(context, options, () => next(input))),
    },
  });
}

function logFields({ info }: Context): object {
  const { workflowExecution, activityId, activityType, attempt } = info;
  return {
    requestId: `${workflowExecution?.runId}/${activityId}`,
    workflowId: workflowExecution?.workflowId,
    runId: workflowExecution?.runId,
    activity: activityType,
    attempt,
  };
}

async function observe(
  context: Context,
  { log, metrics, mayAct = () => true }: InterceptorOptions,
  run: () => Promise<unknown>,
): Promise<unknown> {
  const controller = context.info.workflowType?.toLowerCase() ?? 'none';
  const stopTimer = metrics.controllerReconcileDurationSeconds.startTimer({ controller });
  let result = 'success';
  try {
    if (!mayAct()) throw ApplicationFailure.retryable('The lease is not held', 'NotLeader');
    return await run();
  } catch (error) {
    // A poll fails on purpose while its condition does not hold yet.
    const isNotYet = error instanceof ApplicationFailure && error.category === 'BENIGN';
    result = context.cancellationSignal.aborted || isNotYet ? 'requeue' : 'error';
    if (result === 'error') {
      metrics.controllerReconcileErrorsTotal.inc({ controller, error_type: typeOf(error) });
      report(log, error);
    }
    throw classified(error);
  } finally {
    metrics.controllerReconcileTotal.inc({ controller, result });
    log.debug({ result, ms: Math.round(stopTimer() * SECOND) }, 'Activity ended');
  }
}

function typeOf(error: unknown): string {
  if (error instanceof ApplicationFailure && error.type) return error.type;
  return error instanceof Error ? error.name : 'unknown';
}

function report(log: Logger, error: unknown): void {
  const foreseen = error instanceof Error && ![Error, ...BUGS].includes(error.constructor);
  if (foreseen) log.warn({ errorType: typeOf(error) }, `Activity failed: ${error.message}`);
  else log.error({ err: error }, `Activity failed unexpectedly: ${messageOf(error)}`);
}
